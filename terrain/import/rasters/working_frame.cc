#include "terrain/import/rasters/working_frame.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <numbers>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "terrain/import/input_file.h"

namespace ridgeline {
namespace {

using Eigen::Vector2d;

constexpr double kMaxScaleError = 0.005;

// Longitude and latitude in radians, on the CRS's own ellipsoid.
Plane RadiansOf(const OGRSpatialReference& crs) {
  Plane plane;
  plane.crs.CopyGeogCSFrom(&crs);
  plane.crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  plane.to_crs = Eigen::Scaling(1 / plane.crs.GetAngularUnits());
  return plane;
}

Eigen::Vector3d EarthCentred(const OGRSpatialReference& crs, const Vector2d& radians) {
  const double sine = std::sin(radians.y());
  const double e2 = crs.GetSquaredEccentricity();
  const double radius = crs.GetSemiMajor() / std::sqrt(1 - e2 * sine * sine);
  const double across = radius * std::cos(radians.y());
  return {across * std::cos(radians.x()), across * std::sin(radians.x()), radius * (1 - e2) * sine};
}

struct ScaleRange {
  double least = HUGE_VAL;
  double most = 0;
};

// Of true lengths over those in a projected plane, in any direction, at some of its points. The
// least is 0 if one of them is not on the earth.
absl::StatusOr<ScaleRange> TrueScaleAt(const Plane& plane, std::span<const Vector2d> points) {
  ASSIGN_OR_RETURN(const PixelMap to_radians, PixelMap::Between(plane, RadiansOf(plane.crs)));
  const Eigen::Matrix2d metre_steps = plane.to_crs.linear().inverse() / plane.crs.GetLinearUnits();
  ScaleRange range;
  for (const Vector2d& point : points) {
    const auto true_step = [&](int axis) -> Eigen::Vector3d {
      return EarthCentred(plane.crs, to_radians(point + metre_steps.col(axis))) -
             EarthCentred(plane.crs, to_radians(point));
    };
    const Eigen::Vector3d east = true_step(0);
    const Eigen::Vector3d north = true_step(1);
    if (!east.allFinite() || !north.allFinite()) return ScaleRange{0, HUGE_VAL};
    // The squared axes of Tissot's ellipse are mean ± spread.
    const double mean = (east.squaredNorm() + north.squaredNorm()) / 2;
    const double spread = std::hypot(east.squaredNorm() - mean, east.dot(north));
    range = {std::min(range.least, std::sqrt(mean - spread)),
             std::max(range.most, std::sqrt(mean + spread))};
  }
  return range;
}

// The most that a length in a projected plane differs from the truth between (0, 0) and `size`.
absl::StatusOr<double> ScaleError(const Plane& plane, const Vector2d& size) {
  ASSIGN_OR_RETURN(const ScaleRange range, TrueScaleAt(plane, CornersEdgesAndCentre(size)));
  return std::max(range.most - 1, 1 - range.least);
}

// The same over all the mosaics, in a CRS in metres. Their insides count, since the rim of a world
// map is a single meridian.
absl::StatusOr<double> ScaleError(const std::vector<Mosaic>& mosaics,
                                  const OGRSpatialReference& crs) {
  if (crs.IsEmpty()) return 0;
  constexpr int kSteps = 16;
  Eigen::AlignedBox2d box;
  for (const Mosaic& mosaic : mosaics) {
    ASSIGN_OR_RETURN(const PixelMap to_crs, MapFrom(mosaic, {crs}));
    for (int row = 0; row <= kSteps; ++row) {
      for (int column = 0; column <= kSteps; ++column) {
        const Vector2d point =
            to_crs(LastPixel(mosaic).cwiseProduct(Vector2d(column, row)) / kSteps);
        if (!point.allFinite()) return HUGE_VAL;
        box.extend(point);
      }
    }
  }
  return ScaleError({crs, Eigen::Affine2d(Eigen::Translation2d(box.min()))}, box.sizes());
}

// Rounded, so that the frame is easy to quote and does not depend on the last bit of a sine.
double RoundedDegrees(double radians) {
  return std::round(radians * 180 / std::numbers::pi * 1e4) / 1e4;
}

// In radians, all over each tile.
absl::StatusOr<std::vector<Vector2d>> PointsOver(const std::vector<Mosaic>& mosaics,
                                                 const Plane& radians) {
  std::vector<Vector2d> points;
  for (const Mosaic& mosaic : mosaics) {
    ASSIGN_OR_RETURN(const PixelMap to_radians, MapFrom(mosaic, radians));
    const int steps = mosaic.tiles().size() > 16 ? 1 : 16;
    for (const auto& [file, pixels] : mosaic.tiles()) {
      for (int row = 0; row <= steps; ++row) {
        for (int column = 0; column <= steps; ++column)
          points.push_back(to_radians(
              pixels.min().cast<double>() +
              pixels.sizes().cast<double>().cwiseProduct(Vector2d(column, row)) / steps));
      }
    }
  }
  return points;
}

// Of the least circle round them, by ever shorter steps towards the farthest (Bădoiu and Clarkson).
Vector2d MiddleOf(const OGRSpatialReference& crs, const std::vector<Vector2d>& radians) {
  constexpr int kSteps = 2000;
  Eigen::Matrix3Xd points(3, radians.size());
  for (size_t i = 0; i < radians.size(); ++i)
    points.col(static_cast<int>(i)) = EarthCentred(crs, radians[i]);
  Eigen::Vector3d middle = points.col(0);
  for (int step = 2; step < kSteps; ++step) {
    Eigen::Index farthest = 0;
    (points.colwise() - middle).colwise().squaredNorm().maxCoeff(&farthest);
    middle += (points.col(farthest) - middle) / step;
  }
  return {std::atan2(middle.y(), middle.x()),
          std::atan2(middle.z(), middle.head<2>().norm() * (1 - crs.GetSquaredEccentricity()))};
}

// For a wide terrain: a projection that is as much too small in its middle as too large at its rim.
// The stereographic suits a round terrain, and the transverse Mercator one that runs north and
// south.
absl::StatusOr<OGRSpatialReference> SecantProjection(const std::vector<Mosaic>& mosaics,
                                                     const Plane& radians) {
  ASSIGN_OR_RETURN(std::vector<Vector2d> points, PointsOver(mosaics, radians));
  const bool is_mapped =
      std::ranges::all_of(points, [](const Vector2d& point) { return point.allFinite(); });
  const Vector2d middle = is_mapped ? MiddleOf(radians.crs, points) : Vector2d::Zero();
  points.push_back(middle);
  for (const bool is_round : {true, false}) {
    const auto projection = [&](double scale) {
      OGRSpatialReference crs;
      crs.CopyGeogCSFrom(&radians.crs);
      crs.SetProjCS(is_round ? "centred secant Stereographic"
                             : "centred secant Transverse Mercator");
      const double latitude = RoundedDegrees(middle.y());
      // The double projection has the more even scale, but fails at a pole.
      const auto set = !is_round                 ? &OGRSpatialReference::SetTM
                       : std::abs(latitude) < 85 ? &OGRSpatialReference::SetOS
                                                 : &OGRSpatialReference::SetStereographic;
      (crs.*set)(latitude, RoundedDegrees(middle.x()), scale, 0, 0);
      crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
      return crs;
    };
    const Plane tangent{projection(1)};
    ASSIGN_OR_RETURN(const PixelMap to_plane, PixelMap::Between(radians, tangent));
    std::vector<Vector2d> projected(points.size());
    std::ranges::transform(points, projected.begin(), std::cref(to_plane));
    ASSIGN_OR_RETURN(const ScaleRange range, TrueScaleAt(tangent, projected));
    const double scale = std::round(1e6 * 2 / (1 / range.least + 1 / range.most)) / 1e6;
    if (std::max(scale / range.least - 1, 1 - scale / range.most) <= kMaxScaleError)
      return projection(scale);
  }
  // The stereographic's scale grows by r² / 4R² at r from its centre.
  const double widest_km = 4 * std::sqrt(2 * kMaxScaleError) * radians.crs.GetSemiMajor() / 1000;
  return Refuse(
      mosaics.front().tiles().front().file.path,
      absl::StrFormat("the terrain is too wide for one flat frame that keeps lengths true to %g%%; "
                      "load a part of up to %.0f km "
                      "from corner to corner with --bounds, or check the CRS (--terrain-crs)",
                      100 * kMaxScaleError, std::floor(widest_km * 0.98)));
}

// Transverse Mercator, true to scale at the middle of all the mosaics, if that will do. Users keep
// positions in it, so it must stay as it is.
absl::StatusOr<OGRSpatialReference> CentredProjection(const std::vector<Mosaic>& mosaics) {
  const Plane radians = RadiansOf(mosaics.front().crs());
  Eigen::Vector3d sum = Eigen::Vector3d::Zero();
  for (const Mosaic& mosaic : mosaics) {
    ASSIGN_OR_RETURN(const PixelMap to_radians, MapFrom(mosaic, radians));
    const Vector2d centre = to_radians(LastPixel(mosaic) / 2);
    if (!centre.allFinite() || std::abs(centre.y()) > std::numbers::pi / 2)
      return NotOnEarth(mosaic);
    sum += Eigen::Vector3d(std::cos(centre.x()), std::sin(centre.x()), centre.y());
  }
  OGRSpatialReference crs;
  crs.CopyGeogCSFrom(&radians.crs);
  crs.SetProjCS("centred Transverse Mercator");
  crs.SetTM(RoundedDegrees(sum.z() / static_cast<double>(mosaics.size())),
            RoundedDegrees(std::atan2(sum.y(), sum.x())), 1, 0, 0);
  crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  ASSIGN_OR_RETURN(const double error, ScaleError(mosaics, crs));
  if (error <= kMaxScaleError) return crs;
  return SecantProjection(mosaics, radians);
}

// The first file's own CRS, in metres, if it is fit to work in.
absl::StatusOr<std::optional<OGRSpatialReference>> OwnCrsInMetres(
    const std::vector<Mosaic>& mosaics) {
  const Mosaic& first = mosaics.front();
  OGRSpatialReference crs = first.crs();
  if (crs.IsEmpty()) return crs;
  if (crs.IsProjected() == 0) return std::nullopt;
  ASSIGN_OR_RETURN(const double error, ScaleError(PixelsOf(first), LastPixel(first)));
  // Some CRSs count west or south, and the working frame must not.
  for (const int axis : {0, 1}) {
    OGRAxisOrientation towards = OAO_Other;
    crs.GetAxis(nullptr, axis, &towards);
    if (towards == OAO_West) return std::nullopt;
  }
  if (error > kMaxScaleError) return std::nullopt;
  if (crs.GetLinearUnits() != 1) {
    const std::string name = NameOf(crs) + " in metres";
    crs.SetLinearUnitsAndUpdateParameters(SRS_UL_METER, 1);
    crs.SetProjCS(name.c_str());
  }
  if (mosaics.size() == 1) return crs;
  ASSIGN_OR_RETURN(const double error_over_all, ScaleError(mosaics, crs));
  return error_over_all <= kMaxScaleError ? std::optional(crs) : std::nullopt;
}

}  // namespace

absl::StatusOr<WorkingFrame> ChooseWorkingFrame(const std::vector<Mosaic>& mosaics) {
  ASSIGN_OR_RETURN(const std::optional<OGRSpatialReference> own, OwnCrsInMetres(mosaics));
  if (own.has_value()) return WorkingFrame{*own, mosaics.front().crs()};
  ASSIGN_OR_RETURN(OGRSpatialReference crs, CentredProjection(mosaics));
  return WorkingFrame{std::move(crs)};
}

}  // namespace ridgeline
