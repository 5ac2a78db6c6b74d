#include "terrain/frames/pixel_map.h"

#include <gdal_alg.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numbers>
#include <numeric>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

constexpr double kRowTolerance = 1e-4;

double FullTurn(const OGRSpatialReference& crs) {
  return 2 * std::numbers::pi / crs.GetAngularUnits();
}

}  // namespace

void ApplyAffine(const Eigen::Affine2d& affine, std::span<double> x, std::span<double> y) {
  for (size_t i = 0; i < x.size(); ++i) {
    const Eigen::Vector2d point = affine * Eigen::Vector2d(x[i], y[i]);
    x[i] = point.x();
    y[i] = point.y();
  }
}

absl::StatusOr<PixelMap> PixelMap::Between(const Plane& from, const Plane& to) {
  PixelMap map;
  map.before_ = from.to_crs;
  map.after_ = to.to_crs.inverse();
  if (from.crs.IsEmpty() || from.crs.IsSame(&to.crs) != 0) return map;
  std::optional<Place> place;
  if (from.centre.has_value()) {
    const Eigen::Vector2d centre = from.to_crs * *from.centre;
    place = {Place::In::kSource, centre.x(), centre.y()};
  }
  ASSIGN_OR_RETURN(map.transform_, MakeTransform(from.crs, to.crs, place));
  if (from.crs.IsGeographic() != 0) map.source_pole_ = FullTurn(from.crs) / 4;
  if (to.crs.IsGeographic() != 0) {
    map.target_turn_ = FullTurn(to.crs);
    map.target_longitude_ = (to.to_crs * to.centre.value_or(Eigen::Vector2d::Zero())).x();
  }
  return map;
}

Eigen::Vector2d PixelMap::operator()(Eigen::Vector2d point) const {
  Map({&point.x(), 1}, {&point.y(), 1});
  return point;
}

void PixelMap::Map(std::span<double> x, std::span<double> y) const {
  ApplyAffine(before_, x, y);
  if (transform_ != nullptr) {
    // The outer half pixel of a tile at a pole lies beyond it.
    for (double& latitude : y) latitude = std::clamp(latitude, -source_pole_, source_pole_);
    Apply(*transform_, x, y);
  }
  if (target_turn_ != 0) {
    for (double& longitude : x) {
      longitude -= target_turn_ * std::round((longitude - target_longitude_) / target_turn_);
    }
  }
  ApplyAffine(after_, x, y);
}

void PixelMap::MapRow(int first_column, int row, std::span<double> x, std::span<double> y) const {
  std::iota(x.begin(), x.end(), first_column);
  std::ranges::fill(y, row);
  if (is_affine()) return Map(x, y);

  const auto exact = [](void* self, int /*inverse*/, int count, double* xs, double* ys,
                        double* /*zs*/, int* mapped) {
    const auto size = static_cast<size_t>(count);
    static_cast<const PixelMap*>(self)->Map({xs, size}, {ys, size});
    std::transform(xs, xs + count, mapped, [](double value) { return !std::isnan(value); });
    return TRUE;
  };
  const std::unique_ptr<void, decltype(&GDALDestroyApproxTransformer)> approximate(
      GDALCreateApproxTransformer(exact, const_cast<PixelMap*>(this), kRowTolerance),
      GDALDestroyApproxTransformer);
  std::vector<double> z(x.size());
  std::vector<int> mapped(x.size());
  GDALApproxTransform(approximate.get(), FALSE, static_cast<int>(x.size()), x.data(), y.data(),
                      z.data(), mapped.data());
}

}  // namespace ridgeline
