// A matrix is two jobs: one places its points, and the next judges their pairs.
#include "engine/sight/matrix.h"

#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "engine/sight/matrix_job.h"

namespace ridgeline {
namespace {

// Three doubles in, the same converted, a placed point and a status.
constexpr size_t kBytesPerMatrixPoint = 104;

// A horizon costs about as much as it saves on this many pairs.
constexpr size_t kMinPairsForHorizon = 192;
constexpr size_t kMaxHorizons = 65'536;
constexpr size_t kWorkOfAHorizon = 32;

bool WantsHorizons(const PointColumns& own, const PointColumns& others) {
  return others.size() >= kMinPairsForHorizon && own.size() <= kMaxHorizons;
}

// Every batch carries its targets to the device, which must then have enough to do with them.
bool GpuTakesWhole(const QueryContext& context, const MatrixQuery& query) {
  constexpr size_t kFewestPoints = 16;
  constexpr size_t kMostTargets = 32'768;
  const size_t observers = query.observers.size();
  const size_t targets = query.targets.size();
  return std::min(observers, targets) >= kFewestPoints && targets <= kMostTargets &&
         !query.want_details && !query.options.sample_spacing_m.has_value() &&
         SightMatrix::Suits(context.world) &&
         context.pipeline.GpuTakes(Kernel::kMatrix, observers * SightMatrix::WordsFor(targets));
}

// Returns whether they are worth having.
bool AddHorizons(const QueryContext& context, const MatrixQuery& query, MatrixPoints& points) {
  const size_t observers = query.observers.size();
  const bool for_observers = WantsHorizons(query.observers, query.targets);
  const bool for_targets = WantsHorizons(query.targets, query.observers);
  if (!(for_observers || for_targets) || observers == 0 || !context.pipeline.cpu_culls() ||
      context.pipeline.gpu_culls_all() ||
      !AllowedProofs(context.world, query.options, query.want_details).horizons)
    return false;
  // A matrix is mostly on one sheet, and points that are on another get no horizons.
  const Ground& ground = context.world.ground();
  const Vector3 middle =
      query.frame.ToWorking(query.observers.Slice(observers / 2, observers / 2 + 1)).view()[0];
  const Sheet& sheet = ground.sheets()[std::max(ground.Find(middle).sheet, 0)];
  points.observers.horizons.emplace(sheet, observers, for_observers);
  points.targets.horizons.emplace(sheet, query.targets.size(), for_targets);
  return true;
}

size_t BytesHeld(const MatrixQuery& query) {
  // Each plane of bits is held twice while it is copied to the reply.
  return (query.observers.size() + query.targets.size()) * kBytesPerMatrixPoint +
         (query.views.empty() ? 0 : query.observers.size() * 4 * sizeof(Lookout)) +
         Horizons::BytesFor(query.observers.size(), WantsHorizons(query.observers, query.targets)) +
         Horizons::BytesFor(query.targets.size(), WantsHorizons(query.targets, query.observers)) +
         query.observers.size() * MatrixJob::RowBytes(query) * (query.want_no_data ? 4 : 2) +
         (query.want_details ? query.observers.size() * query.targets.size() * kBytesPerId : 0);
}

}  // namespace

absl::Status Validate(const QueryContext& context, MatrixQuery& query) {
  RETURN_IF_ERROR(CheckColumns(query.observers, "observers"));
  RETURN_IF_ERROR(CheckColumns(query.targets, "targets"));
  const Limits& limits = context.limits();
  const size_t pairs = query.observers.size() * query.targets.size();
  RETURN_IF_ERROR(CheckLimit(query.observers.size() + query.targets.size(), limits.items,
                             "observers and targets", "max_items"));
  RETURN_IF_ERROR(CheckLimit(pairs, limits.matrix_pairs, "pairs", "max_matrix_pairs"));
  if (query.want_details)
    RETURN_IF_ERROR(CheckLimit(pairs, limits.items, "pairs with details", "max_items"));
  RETURN_IF_ERROR(ValidateSight(context, query.curvature, query.options));
  RETURN_IF_ERROR(Check(query.views.size() <= 1 || query.views.size() == query.observers.size(),
                        "the number of views", query.views.size(),
                        "0, 1 or that of the observers"));
  for (const FieldOfView& view : query.views) RETURN_IF_ERROR(CheckView(view));
  return Check(query.max_range_m >= 0, "max_range_m", query.max_range_m, "0 or more");
}

void Run(const QueryContext& context, const MatrixQuery& query, Done<MatrixAnswer> done) {
  const auto points = std::make_shared<MatrixPoints>(query);
  const size_t count = query.observers.size() + query.targets.size();
  size_t bytes = BytesHeld(query);
  size_t work_of_a_point = 1;
  if (GpuTakesWhole(context, query)) {
    SightMatrix& whole = points->whole.emplace(query.observers.size(), query.targets.size());
    whole.curvature = query.curvature;
    whole.classes = query.options.classes;
    whole.max_range_m = query.max_range_m;
    bytes += count * sizeof(MatrixEnd);
  } else if (AddHorizons(context, query, *points)) {
    work_of_a_point = kWorkOfAHorizon;
  }
  auto place = [&world = context.world, points, query](size_t begin, size_t end) {
    points->Place(world, query, begin, end);
  };
  auto pair_up = [context, query, points, bytes,
                  done = std::move(done)](const absl::Status& status) {
    if (!status.ok()) return done(status);
    const auto make = points->whole.has_value() ? MatrixJob::OfWords : MatrixJob::OfLines;
    context.pipeline.Submit(make({context.pipeline, context.world, query, points, bytes, done}),
                            context.control);
  };
  context.pipeline.Submit(std::make_unique<RangeJob>(count, bytes, std::move(place),
                                                     std::move(pair_up), work_of_a_point),
                          context.control);
}

}  // namespace ridgeline
