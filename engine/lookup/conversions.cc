#include "engine/lookup/conversions.h"

#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/roadway.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// Three doubles in, and three out, twice over for the reply.
constexpr size_t kBytesPerConversion = 72;
// Converters put a point that has no image far beyond this.
constexpr double kFarthestImageM = 2e7;

void Convert(const World& world, const ConversionQuery& query, size_t begin, size_t end,
             Points& answer) {
  Points points = query.frame.ToWorking(query.points.Slice(begin, end));
  const double lift = (query.frame.above_ground() ? 1 : 0) - (query.target.above_ground() ? 1 : 0);
  const Vector3 origin = world.ground().origin();
  std::vector<Vector3> working(points.size());
  for (size_t i = 0; i < points.size(); ++i) {
    Vector3& point = working[i] = points.view()[i];
    if (!(PlanLength(point - origin) < kFarthestImageM)) {
      point = {NAN, NAN, NAN};
    } else if (lift != 0) {
      point.z += lift * FloorHeight(world, query.points.WayOf(begin + i), point);
    }
    // A height that is not known must not cost a point its place.
    points.Set(i, {point.x, point.y, std::isfinite(point.z) ? point.z : 0});
  }
  query.target.FromWorking(points);
  for (size_t i = 0; i < points.size(); ++i) {
    if (query.target.above_ground() || !std::isfinite(working[i].z)) points.z[i] = working[i].z;
    if (std::isnan(working[i].x)) points.Set(i, working[i]);
  }
  answer.Write(begin, points);
}

void RunBound(const QueryContext& context, const ConversionQuery& query, Done<Points> done) {
  const auto answer = std::make_shared<Points>();
  answer->Assign(query.points.size(), NAN);
  context.pipeline.Submit(std::make_unique<RangeJob>(
                              query.points.size(), query.points.size() * kBytesPerConversion,
                              [&world = context.world, query, answer](size_t begin, size_t end) {
                                Convert(world, query, begin, end, *answer);
                              },
                              [answer, done = std::move(done)](const absl::Status& status) {
                                Deliver(done, status, *answer);
                              }),
                          context.control);
}

}  // namespace

absl::Status Validate(const QueryContext& context, ConversionQuery& query) {
  RETURN_IF_ERROR(CheckColumns(query.points, "points"));
  return CheckLimit(query.points.size(), context.limits().items, "points", "max_items");
}

void Run(const QueryContext& context, const ConversionQuery& query, Done<Points> done) {
  context.Bind(query.target,
               [context, query, done = std::move(done)](absl::StatusOr<Frame> target) {
                 if (!target.ok()) return done(target.status());
                 RunBound(context, {query.points, query.frame, *std::move(target)}, done);
               });
}

}  // namespace ridgeline
