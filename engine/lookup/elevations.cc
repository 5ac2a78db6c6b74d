#include "engine/lookup/elevations.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/feature_lookup.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/roadway.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"

namespace ridgeline {
namespace {

// Three doubles in, and a status and up to four doubles out, twice over for the reply.
constexpr size_t kBytesPerElevation = 96;

// A known post amid voids is in no triangle, but its height is not lost. Nor is one on a void's rim
// to the rounding of its longitude and latitude.
GroundPoint GroundOrPostAt(const Ground& ground, const Vector3& place) {
  constexpr double kAtPostCells = 1e-3;
  GroundPoint under = ground.Find(place);
  if (!std::isnan(under.at.z) || under.sheet == GroundPoint::kOffTerrain) return under;
  const GridPoint post{std::round(under.at.u), std::round(under.at.v)};
  if (std::max(std::abs(post.u - under.at.u), std::abs(post.v - under.at.v)) > kAtPostCells)
    return under;
  under.at = {
      post.u, post.v,
      ground.sheets()[under.sheet].PostAt(static_cast<int>(post.u), static_cast<int>(post.v))};
  return under;
}

// Gives `place` the roadway's height.
void FindOnWay(const World& world, const ElevationQuery& query, size_t row, Vector3& place,
               ElevationAnswer& answer) {
  const std::string_view id = query.points.WayOf(row);
  const PlacedPoint placed = PlaceOnWay(world, place, /*above_ground=*/true, id);
  answer.statuses[row] = placed.status;
  place.z = placed.status == PointStatus::kOk ? placed.point.z : NAN;
  if (placed.status != PointStatus::kOk) return;
  if (query.want_surfaces)
    answer.surfaces[row] = FindRoadway(world, id, place).value_or(WayPoint()).segment.index;
  if (!query.want_normals) return;
  const auto slope = [&](const Vector3& step) {
    const double ahead_m = FloorHeight(world, id, place + step) - place.z;
    return (std::isnan(ahead_m) ? place.z - FloorHeight(world, id, place - step) : ahead_m) /
           Length(step);
  };
  constexpr double kStepM = 1e-3;
  answer.normals.Set(row, Normalised({-slope({kStepM, 0}), -slope({0, kStepM}), 1}));
}

void FindElevations(const World& world, const ElevationQuery& query, size_t begin, size_t end,
                    ElevationAnswer& answer) {
  const Ground& ground = world.ground();
  Points points = query.frame.ToWorking(query.points.Slice(begin, end));
  for (size_t i = 0; i < points.size(); ++i) {
    Vector3 place{points.x[i], points.y[i], 0};
    if (!query.points.WayOf(begin + i).empty()) {
      FindOnWay(world, query, begin + i, place, answer);
      points.z[i] = place.z;
      continue;
    }
    const GroundPoint under = GroundOrPostAt(ground, place);
    const PointStatus status = !place.is_finite()       ? PointStatus::kInvalid
                               : !ground.Covers(under)  ? PointStatus::kOutside
                               : std::isnan(under.at.z) ? PointStatus::kNoData
                                                        : PointStatus::kOk;
    answer.statuses[begin + i] = status;
    points.z[i] = status == PointStatus::kOk ? under.at.z : NAN;
    if (query.want_surfaces && status >= PointStatus::kNoData)
      answer.surfaces[begin + i] = SurfaceAt(world, place);
    if (status != PointStatus::kOk) continue;
    const Sheet& sheet = ground.sheets()[under.sheet];
    if (query.want_normals) answer.normals.Set(begin + i, sheet.NormalAt(under.at.u, under.at.v));
    if (query.want_files) answer.files[begin + i] = sheet.FileAt(under.at);
  }
  query.frame.HeightsFromWorking(points);
  std::ranges::copy(points.z, std::span(answer.elevations_m).subspan(begin).begin());
}

}  // namespace

absl::Status Validate(const QueryContext& context, ElevationQuery& query) {
  RETURN_IF_ERROR(ValidatePlaces(query.frame, query.points, "points"));
  return CheckLimit(query.points.size(), context.limits().items, "points", "max_items");
}

void Run(const QueryContext& context, const ElevationQuery& query, Done<ElevationAnswer> done) {
  const size_t count = query.points.size();
  const auto answer = std::make_shared<ElevationAnswer>();
  answer->statuses.resize(count);
  answer->elevations_m.resize(count);
  if (query.want_normals) answer->normals.Assign(count, NAN);
  if (query.want_files) answer->files.resize(count);
  if (query.want_surfaces) answer->surfaces.assign(count, kNothing);
  context.pipeline.Submit(
      std::make_unique<RangeJob>(
          count,
          count * (kBytesPerElevation + (query.want_surfaces ? kBytesPerId : 0) +
                   (query.want_files ? kBytesPerId : 0)),
          [&world = context.world, query, answer](size_t begin, size_t end) {
            FindElevations(world, query, begin, end, *answer);
          },
          [answer, done = std::move(done)](const absl::Status& status) {
            Deliver(done, status, *answer);
          }),
      context.control);
}

}  // namespace ridgeline
