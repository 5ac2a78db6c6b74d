#include "engine/sight/viewshed.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "engine/checks.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Among features or on an inset, a default grid is fine enough to show streets, and no finer than a
// wall.
constexpr double kMinRadiusCells = 256;
constexpr double kFinestDefaultM = 0.25;

std::array<double, 2> CellSize(const World& world, const ViewshedQuery& query) {
  if (query.cell_size_m.has_value()) return {*query.cell_size_m, *query.cell_size_m};
  const Aabb grid = world.ground().box();
  const double radius_m =
      std::min(query.radius_m.value_or(HUGE_VAL), PlanLength(grid.high - grid.low) / 2);
  const Ground& ground = world.ground();
  const PostLayout posts =
      ground.LayoutOver(Aabb{query.observer, query.observer}.GrownInPlan(radius_m));
  const bool has_detail =
      world.features().size() > 0 ||
      ground.LayoutOver({query.observer, query.observer}).spacing_x_m < posts.spacing_x_m;
  const double spacing_m = std::min(posts.spacing_x_m, posts.spacing_y_m);
  double share = 1;
  while (has_detail && radius_m < kMinRadiusCells * share * spacing_m &&
         share * spacing_m >= 2 * kFinestDefaultM) {
    share /= 2;
  }
  return {share * posts.spacing_x_m, share * posts.spacing_y_m};
}

// The first and the number of the cells, counted from the first post, that are on the terrain and
// within the radius on one axis. There is always the one nearest the observer.
std::array<double, 2> CellsOnAxis(double observer_m, double radius_m, double spacing_m, int posts,
                                  double cell_m) {
  const double least = std::ceil(-spacing_m / 2 / cell_m);
  const double most = std::floor((posts - 0.5) * spacing_m / cell_m);
  const double own = std::clamp(std::round(observer_m / cell_m), least, most);
  const double first = std::clamp(std::ceil((observer_m - radius_m) / cell_m), least, own);
  const double last = std::clamp(std::floor((observer_m + radius_m) / cell_m), own, most);
  return {first, last - first + 1};
}

absl::StatusOr<ViewshedPlan> PlanViewshed(const World& world, ViewshedQuery query,
                                          size_t max_cells) {
  Points observer;
  observer.Add(query.observer);
  query.observer = query.frame.ToWorking(observer.view()).view()[0];
  query.frame = Frame::Working(query.frame.above_ground() ? HeightReference::kAboveGround
                                                          : HeightReference::kAbsolute);
  const PlacedPoint placed = Place(world, query.observer, query.frame.above_ground(), query.way_id);
  const PointStatus status = placed.status;
  if (status != PointStatus::kOk) {
    return absl::InvalidArgumentError(absl::StrFormat("the observer %s", FaultOf(status)));
  }

  if (!query.way_id.empty()) {
    query.observer = placed.point;
    query.frame = Frame::Working();
  }
  const double radius_m = query.radius_m.value_or(HUGE_VAL);
  const Ground& ground = world.ground();
  const PostLayout& posts = ground.layout();
  const auto [cell_x_m, cell_y_m] = CellSize(world, query);
  const auto [first_column, columns] = CellsOnAxis(query.observer.x - posts.west_m, radius_m,
                                                   posts.spacing_x_m, ground.columns(), cell_x_m);
  const auto [first_row, rows] = CellsOnAxis(posts.north_m - query.observer.y, radius_m,
                                             posts.spacing_y_m, ground.rows(), cell_y_m);
  if (!(columns * rows <= static_cast<double>(max_cells))) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the viewshed has %.4g cells, over the limit of %d (max_viewshed_cells); give a smaller "
        "radius or larger cells",
        columns * rows, max_cells));
  }
  return ViewshedPlan{query,
                      {posts.west_m + first_column * cell_x_m, posts.north_m - first_row * cell_y_m,
                       cell_x_m, cell_y_m},
                      static_cast<int>(columns),
                      static_cast<int>(rows)};
}

}  // namespace

CellRange ViewshedPlan::Tile(size_t tile) const {
  const auto column = static_cast<int>(tile % TilesIn(columns)) * kTileSide;
  const auto row = static_cast<int>(tile / TilesIn(columns)) * kTileSide;
  return {column, row, std::min(kTileSide, columns - column), std::min(kTileSide, rows - row)};
}

absl::Status Validate(const QueryContext& context, ViewshedQuery& query) {
  const double height_m = query.target_height_m;
  RETURN_IF_ERROR(
      Check(height_m >= 0 && std::isfinite(height_m), "target_height_m", height_m, "0 or more"));
  RETURN_IF_ERROR(ValidateSight(context, query.curvature, query.options));
  RETURN_IF_ERROR(CheckPositive("radius_m", query.radius_m));
  return CheckPositive("cell_size_m", query.cell_size_m);
}

void Run(const QueryContext& context, const ViewshedQuery& query, const Done<ViewshedPlan>& done) {
  done(PlanViewshed(context.world, query, context.limits().viewshed_cells));
}

}  // namespace ridgeline
