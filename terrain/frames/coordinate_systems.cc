#include "terrain/frames/coordinate_systems.h"

#include <array>
#include <cmath>
#include <memory>
#include <numbers>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "base/status_macros.h"
#include "geometry/polynomial_map.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Clients choose the codes, so the cache needs a bound.
constexpr size_t kMaxFrames = 64;
// Finite, so that the point reads as `outside` and not as `invalid`.
constexpr double kNowhere = 1e300;

// A transform that many threads can use: each borrows a copy.
class SharedTransform {
 public:
  static absl::StatusOr<std::unique_ptr<SharedTransform>> Of(absl::StatusOr<Transform> transform) {
    auto shared = std::make_unique<SharedTransform>();
    ASSIGN_OR_RETURN(shared->original_, std::move(transform));
    return shared;
  }
  static absl::StatusOr<std::unique_ptr<SharedTransform>> Make(
      const std::string& from, const std::string& to, const std::optional<Place>& place = {}) {
    ASSIGN_OR_RETURN(const OGRSpatialReference from_crs, ParseCrs(from));
    ASSIGN_OR_RETURN(const OGRSpatialReference to_crs, ParseCrs(to));
    return Of(MakeTransform(from_crs, to_crs, place));
  }

  void Run(std::span<double> x, std::span<double> y, std::span<double> z = {}) {
    MutexLock lock(mutex_);
    if (idle_.empty()) idle_.emplace_back(original_->Clone());
    Transform transform = std::move(idle_.back());
    idle_.pop_back();
    lock.unlock();
    Apply(*transform, x, y, z);
    lock.lock();
    idle_.push_back(std::move(transform));
  }

 private:
  Transform original_;  // only ever cloned
  Mutex mutex_;

  std::vector<Transform> idle_ ABSL_GUARDED_BY(mutex_);
};

// A step that is not needed is null.
struct Steps {
  using Step = std::unique_ptr<SharedTransform>;

  // Between earth-centred coordinates and longitude, latitude and ellipsoid height.
  Step to_geodetic, from_geodetic;
  // Horizontal only.
  Step to_working, from_working;
  // `to_working` over the terrain, if it is smooth there.
  std::optional<PolynomialMap> fitted;
  // From the working frame to the geoid's height there.
  Step working_to_degrees, ellipsoid_to_geoid;
};

class ProjConverter final : public PositionConverter {
 public:
  explicit ProjConverter(Steps steps) : steps_(std::move(steps)) {}

  void ToWorking(Points& points) const override {
    if (!steps_.fitted.has_value()) return ToWorkingByProj(points);
    const std::vector<size_t> outside = steps_.fitted->Apply(points.x, points.y);
    if (outside.empty()) return;
    Points rest;
    for (const size_t i : outside) rest.Add(points.view()[i]);
    ToWorkingByProj(rest);
    for (size_t i = 0; i < rest.size(); ++i) points.Set(outside[i], rest.view()[i]);
  }

  void FromWorking(Points& points) const override {
    HeightsFromWorking(points);
    if (steps_.from_working != nullptr) steps_.from_working->Run(points.x, points.y);
    if (steps_.from_geodetic != nullptr) steps_.from_geodetic->Run(points.x, points.y, points.z);
  }

  void HeightsFromWorking(Points& points) const override { AddGeoidHeights(points, 1); }

  // North is the way in which the request's x does not change, and its y rises.
  std::vector<double> NorthBearings(const Points& working) const override {
    std::vector<double> bearings(working.size());
    if (steps_.from_working == nullptr) return bearings;
    std::array<Points, 3> steps{working, working, working};
    auto& [here, east, north] = steps;
    for (double& x : east.x) x += 1;
    for (double& y : north.y) y += 1;
    for (Points& points : steps) steps_.from_working->Run(points.x, points.y);
    for (size_t i = 0; i < working.size(); ++i) {
      // A metre changes no coordinate by much, but for longitude at the date line.
      const auto change = [&](const Points& step) {
        const double x = step.x[i] - here.x[i];
        return Vector3{std::abs(x) > 359 ? std::remainder(x, 360) : x, step.y[i] - here.y[i]};
      };
      const double sign = std::copysign(1, PlanCross(change(east), change(north)));
      bearings[i] =
          std::atan2(-sign * change(north).x, sign * change(east).x) * 180 / std::numbers::pi;
    }
    return bearings;
  }

 private:
  void ToWorkingByProj(Points& points) const {
    std::vector<bool> was_finite(points.size());
    for (size_t i = 0; i < points.size(); ++i) was_finite[i] = points.view()[i].is_finite();
    if (steps_.to_geodetic != nullptr) steps_.to_geodetic->Run(points.x, points.y, points.z);
    if (steps_.to_working != nullptr) steps_.to_working->Run(points.x, points.y);
    AddGeoidHeights(points, -1);
    for (size_t i = 0; i < points.size(); ++i) {
      if (was_finite[i] && !points.view()[i].is_finite()) points.Set(i, {kNowhere, kNowhere, 0});
    }
  }

  void AddGeoidHeights(Points& working, double sign) const {
    if (steps_.ellipsoid_to_geoid == nullptr) return;
    Points ellipsoid(PointColumns{working.x, working.y, {}});
    steps_.working_to_degrees->Run(ellipsoid.x, ellipsoid.y);
    steps_.ellipsoid_to_geoid->Run(ellipsoid.x, ellipsoid.y, ellipsoid.z);
    // That is the ellipsoid's height above the geoid, which is minus the geoid's above it.
    for (size_t i = 0; i < working.size(); ++i) working.z[i] -= sign * ellipsoid.z[i];
  }

  Steps steps_;
};

absl::Status CheckIsHorizontal(const std::string& code) {
  ASSIGN_OR_RETURN(const OGRSpatialReference crs, ParseCrs(code));
  if (crs.IsCompound() != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        code,
        " includes a vertical datum; give its horizontal part's code, and set heights apart"));
  }
  if (crs.IsProjected() == 0 && crs.IsGeographic() == 0) {
    return absl::InvalidArgumentError(
        absl::StrCat(code, " is not a projected or geographic CRS, nor earth-centred EPSG:",
                     Frame::kEarthCentredEpsg));
  }
  return absl::OkStatus();
}

absl::Status AddGeoidSteps(const Georeference& world, Steps& steps) {
  const bool is_egm96 = world.datum == VerticalDatum::kEgm96;
  auto geoid = SharedTransform::Make("EPSG:4979", is_egm96 ? "EPSG:4326+5773" : "EPSG:4326+3855");
  if (!geoid.ok()) {
    return absl::FailedPreconditionError(
        is_egm96 ? "ellipsoid heights need the EGM96 geoid, which the server lacks; install "
                   "proj-data there"
                 : "ellipsoid heights need the EGM2008 geoid, which the server lacks; put the grid "
                   "us_nga_egm08_25.tif in PROJ's data folder there");
  }
  steps.ellipsoid_to_geoid = *std::move(geoid);
  // A geoid changes by millimetres over the length of a datum shift.
  ASSIGN_OR_RETURN(const OGRSpatialReference working, ParseCrs(world.working_crs));
  ASSIGN_OR_RETURN(const OGRSpatialReference degrees, ParseCrs("EPSG:4326"));
  ASSIGN_OR_RETURN(steps.working_to_degrees,
                   SharedTransform::Of(MakeRoughTransform(working, degrees)));
  return absl::OkStatus();
}

absl::Status CheckIsTiedDown(const Georeference& world, const Planet& planet, const Frame& frame,
                             bool ellipsoid) {
  if (world.working_crs.empty() && (ellipsoid || frame.crs == Frame::Crs::kEpsg)) {
    return absl::FailedPreconditionError(
        "the terrain has no CRS, so it takes neither an EPSG code nor ellipsoid heights; start the "
        "server with --terrain-crs");
  }
  if (!planet.is_earth() && frame.crs == Frame::Crs::kEpsg) {
    return absl::FailedPreconditionError(
        "the terrain is not on the earth, so it takes no EPSG code; use its own CRS or the working "
        "frame");
  }
  if (ellipsoid && world.datum == VerticalDatum::kLocal) {
    return absl::FailedPreconditionError(
        "the terrain's heights have a local datum, so it takes neither ellipsoid heights nor "
        "earth-centred positions; the server's --height-datum names another");
  }
  return absl::OkStatus();
}

std::optional<PolynomialMap> FitOver(const Aabb& terrain, const Steps& steps) {
  Points outline;
  const std::vector<Vector3> ring = terrain.Ring();
  constexpr int kPointsOnASide = 8;
  for (size_t side = 1; side < ring.size(); ++side) {
    for (int i = 0; i < kPointsOnASide; ++i)
      outline.Add(Between(ring[side - 1], ring[side], 1.0 * i / kPointsOnASide));
  }
  steps.from_working->Run(outline.x, outline.y);
  Aabb area;
  for (size_t i = 0; i < outline.size(); ++i) area.Extend(outline.view()[i]);
  constexpr double kMaxErrorM = CoordinateSystems::kMaxFitErrorM;
  const PolynomialMap map = PolynomialMap::Fit(
      [&](std::span<double> x, std::span<double> y) { steps.to_working->Run(x, y); }, area,
      kMaxErrorM);
  return map.error <= kMaxErrorM ? std::optional(map) : std::nullopt;
}

absl::StatusOr<std::shared_ptr<const PositionConverter>> MakeConverter(const Georeference& world,
                                                                       const Planet& planet,
                                                                       const Aabb& terrain,
                                                                       const Frame& frame) {
  const bool earth_centred = frame.is_earth_centred();
  const bool ellipsoid = earth_centred || frame.heights == HeightReference::kEllipsoid;
  RETURN_IF_ERROR(CheckIsTiedDown(world, planet, frame, ellipsoid));

  Steps steps;
  std::string crs = frame.crs == Frame::Crs::kSource ? world.source_crs : world.working_crs;
  if (earth_centred) {
    crs = "EPSG:4326";
    ASSIGN_OR_RETURN(steps.to_geodetic, SharedTransform::Make("EPSG:4978", "EPSG:4979"));
    ASSIGN_OR_RETURN(steps.from_geodetic, SharedTransform::Make("EPSG:4979", "EPSG:4978"));
  } else if (frame.crs == Frame::Crs::kEpsg) {
    crs = absl::StrCat("EPSG:", frame.epsg);
    RETURN_IF_ERROR(CheckIsHorizontal(crs));
  }
  if (crs != world.working_crs) {
    const Vector3 centre = Between(terrain.low, terrain.high, 0.5);
    const auto place = [&centre](Place::In end) { return Place{end, centre.x, centre.y}; };
    ASSIGN_OR_RETURN(steps.to_working,
                     SharedTransform::Make(crs, world.working_crs, place(Place::In::kTarget)));
    ASSIGN_OR_RETURN(steps.from_working,
                     SharedTransform::Make(world.working_crs, crs, place(Place::In::kSource)));
  }
  if (ellipsoid && world.datum != VerticalDatum::kEllipsoid)
    RETURN_IF_ERROR(AddGeoidSteps(world, steps));

  if (steps.to_working != nullptr && !earth_centred && steps.ellipsoid_to_geoid == nullptr) {
    steps.fitted = FitOver(terrain, steps);
  }

  if (steps.to_working == nullptr && steps.ellipsoid_to_geoid == nullptr) return nullptr;
  return std::make_shared<ProjConverter>(std::move(steps));
}

}  // namespace

CoordinateSystems::CoordinateSystems(const World& world)
    : georeference_(world.georeference()),
      planet_(PlanetOf(georeference_.working_crs)),
      terrain_(world.ground().box()) {}

bool CoordinateSystems::TryToBind(Frame& frame) const {
  const bool is_working =
      frame.crs == Frame::Crs::kWorking || (frame.crs == Frame::Crs::kSource && source_is_working_);
  frame.converter = nullptr;
  if (is_working && frame.heights != HeightReference::kEllipsoid) return true;
  const MutexLock lock(mutex_);
  const auto found = frames_.find(frame.key());
  if (found != frames_.end()) frame = found->second;
  return found != frames_.end();
}

absl::Status CoordinateSystems::Bind(Frame& frame) {
  if (TryToBind(frame)) return absl::OkStatus();
  ASSIGN_OR_RETURN(frame.converter, MakeConverter(georeference_, planet_, terrain_, frame));
  const MutexLock lock(mutex_);
  if (frames_.size() == kMaxFrames) frames_.erase(std::prev(frames_.end()));
  frames_.emplace(frame.key(), frame);
  return absl::OkStatus();
}

}  // namespace ridgeline
