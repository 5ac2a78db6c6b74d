#include "engine/route/leg_job.h"

#include <algorithm>
#include <map>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "cpu_exact/route/leg_tester.h"
#include "engine/route/cost_model.h"
#include "engine/scheduler/pipeline.h"

namespace ridgeline {
namespace {

constexpr size_t kBytesPerLeg = sizeof(Leg) + sizeof(LegCost);
constexpr size_t kBytesOfACrossing = 2 * sizeof(Crossing) + kBytesPerId;
// Crossings cannot be counted before they are found, so admission allows for a usual number.
constexpr size_t kBytesOfCrossings = 8 * kBytesOfACrossing;

// A leg weighs about a sight line for each cell of the ground, or 32 m among features.
size_t WeightOf(const World& world, const LegQuery& query) {
  const PostLayout& posts = world.ground().layout();
  const double longest_m = world.ground().columns() * posts.spacing_x_m;
  double metres = 0;
  for (const Leg& leg : query.legs) {
    metres +=
        std::fmin(std::abs(leg.to.x - leg.from.x) + std::abs(leg.to.y - leg.from.y), longest_m);
  }
  const double cell_m = std::min({posts.spacing_x_m, posts.spacing_y_m, 32.0});
  double cells = metres / cell_m;
  // A flyer looks at every cell under its width, if only for an instant.
  if (const Mover& mover = query.cost_model->travel().mover; mover.flight.has_value()) {
    const double across = mover.width_m / cell_m;
    cells += (cells + across * static_cast<double>(query.legs.size())) * across / 4;
  }
  size_t corners = 0;
  for (const AvoidedArea& area : query.cost_model->travel().areas) corners += area.ring.size();
  return 1 + corners / 256 + static_cast<size_t>(cells) / std::max<size_t>(query.legs.size(), 1);
}

// Each query is one swept footprint of the batch, in order.
class LegJob final : public Job {
 public:
  LegJob(const QueryContext& context, const LegQuery& query, Done<LegAnswer> done)
      : world_(context.world),
        query_(query),
        max_crossings_(context.limits().crossings),
        done_(std::move(done)),
        weight_(WeightOf(world_, query)),
        memory_(context.Reserve(MemoryUse::kQueries)) {
    answer_.costs.resize(queries());
    if (query_.crossed != 0) answer_.crossing_counts.resize(queries());
  }

  size_t queries() const override { return query_.legs.size(); }
  size_t weight() const override { return weight_; }
  Kernel kernel() const override { return Kernel::kPairs; }
  size_t bytes() const override {
    return queries() * (kBytesPerLeg + (query_.crossed != 0 ? kBytesOfCrossings : 0));
  }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    const LegTester tester(world_, query_.cost_model->travel(), query_.crossed);
    for (const Leg& leg : query_.legs.subspan(slice.begin, slice.size())) {
      workspace.pairs.footprints.push_back(tester.FootprintFor(leg));
    }
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    LegTester tester(world_, query_.cost_model->travel(), query_.crossed);
    std::vector<Crossing> crossings;
    for (size_t i = slice.begin, footprint = slice.first_footprint; i < slice.end;
         ++i, ++footprint) {
      const Leg& leg = query_.legs[i];
      const std::span<const BvhItem> candidates = tester.LookUp(leg, workspace.pairs, footprint);
      workspace.footprint_tally.Count(workspace.pairs.ranges[footprint].is_paired(),
                                      candidates.size());
      answer_.costs[i] = query_.passable_only ? tester.CostIfPassable(leg, candidates)
                                              : tester.Cost(leg, candidates);
      if (query_.crossed == 0 || answer_.costs[i].status < RouteStatus::kImpassable) continue;
      const size_t before = crossings.size();
      tester.FindCrossings(leg, candidates, crossings);
      answer_.crossing_counts[i] = crossings.size() - before;
    }
    if (crossings.empty()) return;
    const MutexLock lock(mutex_);
    crossing_count_ += crossings.size();
    if (crossing_count_ > max_crossings_ || !reserved_.ok()) return;
    reserved_ = memory_.Grow(crossings.size() * kBytesOfACrossing);
    if (reserved_.ok()) crossings_of_slice_[slice.begin] = std::move(crossings);
  }

  void Finish(absl::Status status) override {
    MutexLock lock(mutex_);
    if (status.ok() && crossing_count_ > max_crossings_) {
      status = absl::ResourceExhaustedError(absl::StrFormat(
          "the routes cross features %d times, over the limit of %d (max_crossings); split them",
          crossing_count_, max_crossings_));
    }
    status.Update(reserved_);
    if (status.ok()) answer_.crossings.reserve(crossing_count_);
    for (const auto& [first, crossings] : std::exchange(crossings_of_slice_, {})) {
      answer_.crossings.insert(answer_.crossings.end(), crossings.begin(), crossings.end());
    }
    lock.unlock();
    Deliver(done_, status, answer_);
  }

 private:
  const World& world_;
  const LegQuery query_;
  const size_t max_crossings_;
  const Done<LegAnswer> done_;
  const size_t weight_;
  Reservation memory_;  // for crossings
  LegAnswer answer_;

  Mutex mutex_;
  absl::Status reserved_ ABSL_GUARDED_BY(mutex_);
  size_t crossing_count_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<size_t, std::vector<Crossing>> crossings_of_slice_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void Run(const QueryContext& context, const LegQuery& query, Done<LegAnswer> done) {
  query.cost_model->Expose(
      context, query.legs, [context, query, done = std::move(done)](const absl::Status& exposed) {
        if (!exposed.ok()) return done(exposed);
        auto job = std::make_unique<LegJob>(context, query, done);
        // After looking for threats, this is a worker's thread and not the planner's.
        if (query.for_planner && query.cost_model->travel().exposure == nullptr) {
          context.pipeline.SubmitForPlanner(std::move(job), context.control);
        } else {
          context.pipeline.Submit(std::move(job), context.control);
        }
      });
}

}  // namespace ridgeline
