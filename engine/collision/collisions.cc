// A step is two jobs, since any entity may meet any other: one places them all, and the next tests
// them.
#include "engine/collision/collisions.h"

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "cpu_exact/candidates.h"
#include "cpu_exact/collision/terrain_collider.h"
#include "cpu_exact/roadway.h"
#include "cull/pairs/pair_batch.h"
#include "engine/collision/bodies.h"
#include "engine/collision/contact_buffer.h"
#include "engine/collision/crowd.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "terrain/features/sea.h"

namespace ridgeline {
namespace {

// In a slice, in the answer and in the reply.
constexpr size_t kBytesOfAContact = 3 * sizeof(Proximity);
constexpr size_t kWorkOfAPair = 16;
constexpr ClassMask kNeverSolid = MaskOf(FeatureClass::kRoad) | MaskOf(FeatureClass::kWater);

struct Step {
  Step(const World& world, CollisionQuery asked) : query(std::move(asked)), bodies(world, query) {}

  size_t bytes() const { return Bodies::BytesFor(query); }

  const CollisionQuery query;
  Bodies bodies;
};

// Of a body's candidates: what a scene has put there. Only a mesh can be put in a tunnel.
std::span<const BvhItem> WhatStandsOnWays(const World& world, std::array<uint32_t, 2> ways,
                                          std::span<const BvhItem> items,
                                          std::vector<BvhItem>& kept) {
  const FeatureSet& set = world.features();
  const bool is_underground = std::ranges::any_of(
      ways, [&](uint32_t way) { return way != kNoFeature && set[way].has(Feature::kUnderground); });
  kept.clear();
  std::ranges::copy_if(items, std::back_inserter(kept), [&](BvhItem item) {
    return !set.IsImported(item.index) && std::ranges::count(ways, item.index) == 0 &&
           set[item.index].footing != Footing::kDeck &&
           (!is_underground || set[item.index].shape == Shape::kMesh);
  });
  return kept;
}

// Query i is both row i, against the terrain, and the broad phase's box i, against other entities.
class CollisionJob final : public Job {
 public:
  CollisionJob(const QueryContext& context, std::shared_ptr<Step> step, Done<CollisionAnswer> done)
      : world_(context.world),
        step_(std::move(step)),
        query_(step_->query),
        bodies_(step_->bodies),
        max_contacts_(std::min(query_.options.max_contacts, context.limits().contacts)),
        max_neighbours_(context.limits().neighbour_pairs),
        control_(context.control),
        done_(std::move(done)),
        classes_(query_.options.classes & ~kNeverSolid),
        features_top_m_(
            std::max({world_.index().solids.HighestM(), world_.index().opaque.HighestM(),
                      world_.index().glass.HighestM()})),
        crowd_(query_.options.between_entities
                   ? Crowd::Of(bodies_, std::min(max_contacts_, max_neighbours_))
                   : Crowd()),
        weight_(Weight()),
        memory_(context.Reserve(MemoryUse::kQueries)) {}

  // An error if the step is sure to pass a limit.
  absl::Status CheckCrowd() const {
    if (crowd_.least_contacts > max_contacts_) return TooManyContacts();
    return crowd_.least_neighbours > max_neighbours_ ? TooCrowded() : absl::OkStatus();
  }

  size_t queries() const override { return query_.entities.size(); }
  size_t weight() const override { return weight_; }
  Kernel kernel() const override { return Kernel::kBroadPhase; }
  size_t bytes() const override { return step_->bytes(); }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    if (is_stopped_) return;
    for (size_t row = slice.begin; row < slice.end; ++row) {
      if (!MayMeetFeatures(row)) continue;
      const BoundingSphere& ball = bodies_.ball(row);
      workspace.pairs.footprints.push_back(FootprintFor(
          world_, ball.from, ball.from + ball.step, query_.options.rules.ReachM(ball), classes_));
    }
    if (const BroadPhaseBatch::Part part = PartOf(slice); part.count > 0) {
      workspace.broad_phases.parts.push_back(part);
      workspace.owners.push_back(step_);
    }
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    ContactBuffer found;
    WorkBudget budget([this] {
      Stop(CheckWanted(control_));
      return !is_stopped_;
    });
    MeetEntities(slice, workspace, budget, found);
    MeetTerrain(slice, workspace, budget, found);
    if (found.size() > found.reserved) Reserve(found);
    if (is_stopped_ || found.size() == 0) return;
    found.ConvertFromWorking(query_.frame);
    const MutexLock lock(mutex_);
    found_ += found.size();
    slices_.push_back(std::move(found));
  }

  void Finish(absl::Status status) override {
    MutexLock lock(mutex_);
    status.Update(stop_);
    std::vector<ContactBuffer> slices = std::move(slices_);
    lock.unlock();
    if (found_ > max_contacts_) status.Update(TooManyContacts());
    const std::span<const uint64_t> ids = query_.entities.ids;
    CollisionAnswer answer{{ids.begin(), ids.end()}, std::move(bodies_.statuses())};
    const size_t entities = answer.statuses.size();
    step_.reset();
    if (status.ok() && entities > 0) Collate(std::exchange(slices, {}), answer);
    Deliver(done_, status, answer);
  }

 private:
  // An entity weighs about four sight lines, one more for each cell of the ground that it meets,
  // and one for every four neighbours.
  size_t Weight() const {
    const PostLayout& posts = world_.ground().layout();
    const double cell_m = std::min({posts.spacing_x_m, posts.spacing_y_m, 32.0});
    const size_t stride = 1 + queries() / 1024;
    double cells = 0;
    for (size_t row = 0; row < queries(); row += stride) {
      if (!bodies_.is_tested(row)) continue;
      const BoundingSphere& ball = bodies_.ball(row);
      const double across = 2 * query_.options.rules.ReachM(ball) / cell_m;
      cells += std::min(across * across + PlanLength(ball.step) / cell_m, 1e5);
    }
    return 4 + static_cast<size_t>(crowd_.usual_neighbours / 4) +
           static_cast<size_t>(cells) * stride / std::max<size_t>(queries(), 1);
  }

  BroadPhaseBatch::Part PartOf(const Slice& slice) const {
    const size_t boxes = bodies_.broad_phase().boxes().size();
    const size_t first = std::min(slice.begin, boxes);
    return {&bodies_.broad_phase(), first, std::min(slice.end, boxes) - first};
  }

  bool MayMeet(size_t row, uint32_t layers, double top_m) const {
    if (!bodies_.is_tested(row) || bodies_.is_settled(row)) return false;
    const BoundingSphere& ball = bodies_.ball(row);
    return (ball.mask & layers) != 0 &&
           ball.from.z + std::min(ball.step.z, 0.0) - query_.options.rules.ReachM(ball) <= top_m;
  }
  bool MayMeetFeatures(size_t row) const {
    return MayMeet(row, query_.options.feature_layers, features_top_m_);
  }

  absl::Status TooManyContacts() const {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the step has more than %d contacts%s (max_contacts), so none is given; "
        "narrow it with masks, "
        "or check for entities that share a position",
        max_contacts_, query_.options.rules.within_m > 0 ? " and proximities" : ""));
  }

  absl::Status TooCrowded() const {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the step is too crowded: the boxes round more than %d pairs of entities meet "
        "(max_neighbour_pairs); send groups that cannot collide in separate requests",
        max_neighbours_));
  }

  bool GoesOn(ContactBuffer& found) {
    if (found_ + found.size() > max_contacts_) Stop(TooManyContacts());
    if (constexpr size_t kAtOnce = 1'024; found.size() > found.reserved + kAtOnce) Reserve(found);
    return !is_stopped_;
  }

  void Reserve(ContactBuffer& found) {
    Stop(memory_.Grow((found.size() - found.reserved) * kBytesOfAContact));
    found.reserved = found.size();
  }

  void Stop(const absl::Status& status) {
    if (status.ok()) return;
    const MutexLock lock(mutex_);
    stop_.Update(status);
    is_stopped_ = true;
  }

  void MeetEntities(const Slice& slice, Workspace& workspace, WorkBudget& budget,
                    ContactBuffer& found) {
    if (is_stopped_) return;
    const BroadPhaseBatch::Part part = PartOf(slice);
    const BroadPhaseBatch& culled = workspace.broad_phases;
    const std::span<const BroadPhaseBox> boxes = part.boxes();
    const auto ranges = std::span(culled.ranges).subspan(slice.first_box, boxes.size());
    std::vector<uint32_t> looked_up;
    size_t neighbours = 0;

    for (size_t i = 0; i < boxes.size(); ++i) {
      if (constexpr size_t kAhead = 24; i + kAhead < boxes.size()) {
        Prefetch(boxes[i + kAhead], culled.RowsOf(ranges[i + kAhead]));
      }
      std::span<const uint32_t> others = culled.RowsOf(ranges[i]);
      if (!ranges[i].is_paired()) {
        looked_up.clear();
        budget.Spend(part.broad_phase->grid().ForEachClaimed(
            boxes[i], [&](uint32_t b) { looked_up.push_back(b); }));
        others = looked_up;
      }
      workspace.box_tally.Count(ranges[i].is_paired(), others.size());
      for (const uint32_t other : others) {
        if (budget.Spend(kWorkOfAPair)) MeetPair(std::minmax(boxes[i].row, other), found);
      }
      neighbours += others.size();
      if (neighbours > max_neighbours_ || !GoesOn(found)) break;
    }
    neighbours_ += neighbours;
    if (neighbours_ > max_neighbours_) Stop(TooCrowded());
  }

  // Neighbours in space are anywhere among the rows. GCC drops a call that only prefetches, unless
  // it is inlined first.
  [[gnu::always_inline]] void Prefetch(const BroadPhaseBox& box,
                                       std::span<const uint32_t> others) const {
    if (others.empty()) return;
    __builtin_prefetch(&bodies_.ball(box.row));
    for (const uint32_t other : others.first(std::min<size_t>(others.size(), 4))) {
      __builtin_prefetch(&bodies_.ball(other));
    }
  }

  void MeetPair(std::pair<uint32_t, uint32_t> rows, ContactBuffer& found) const {
    const auto [a, b] = rows;
    if (bodies_.is_settled(a) && bodies_.is_settled(b)) return;
    const BoundingSphere& a_ball = bodies_.ball(a);
    const BoundingSphere& b_ball = bodies_.ball(b);
    if (!MayCollide(a_ball, b_ball)) return;
    const double within_m = query_.options.rules.within_m;
    const std::optional<Encounter> met =
        bodies_.are_spheres()
            ? MeetSpheres(a_ball, b_ball, within_m)
            : MeetBodies(a_ball, bodies_.core(a), b_ball, bodies_.core(b), within_m);
    if (met.has_value()) found.Add({a, ContactKind::kEntity, b}, *met);
  }

  // A body on a road meets the ground only where a scene's patch has cut that road.
  void MeetCut(uint32_t row, ContactBuffer& found) const {
    const BoundingSphere& ball = bodies_.ball(row);
    const auto [first_way, last_way] = bodies_.ways(row);
    const auto cut = [&](uint32_t way) {
      return way == kNoFeature ? 0 : FirstCut(world_, way, ball.from, ball.from + ball.step);
    };
    const double time = std::max(cut(first_way), cut(last_way));
    if (time == HUGE_VAL) return;
    Vector3 point = ball.from + time * ball.step;
    point.z = world_.ground().HeightNearest(point);
    found.Add({row, ContactKind::kGround, kNoFeature},
              {{time, {0, world_.ground().NormalAt(point), point}}});
  }

  void MeetTerrain(const Slice& slice, Workspace& workspace, WorkBudget& budget,
                   ContactBuffer& found) {
    Candidates candidates(world_);
    std::vector<BvhItem> on_ways;
    size_t footprint = slice.first_footprint;

    for (uint32_t row = slice.begin; row < slice.end && GoesOn(found); ++row) {
      const BoundingSphere& ball = bodies_.ball(row);
      std::span<const BvhItem> items;
      if (MayMeetFeatures(row)) {
        if (constexpr size_t kRun = 32; (footprint - slice.first_footprint) % kRun == 0) {
          candidates.Prefetch(workspace.pairs, footprint,
                              std::min(kRun, workspace.pairs.size() - footprint));
        }
        const PairBatch::Range range = workspace.pairs.ranges[footprint];
        items = range.is_paired()
                    ? candidates.FromPairs(workspace.pairs, footprint)
                    : candidates.FromIndex({ball.from, ball.from + ball.step},
                                           query_.options.rules.ReachM(ball), classes_);
        workspace.footprint_tally.Count(range.is_paired(), items.size());
        ++footprint;
      }
      bool meets_ground = MayMeet(row, query_.options.ground_layers, world_.ground().highest_m());
      const std::array ways = bodies_.ways(row);
      const bool is_on_way = std::ranges::min(ways) != kNoFeature;
      if (is_on_way) items = WhatStandsOnWays(world_, ways, items, on_ways);
      if (is_on_way && std::exchange(meets_ground, false)) MeetCut(row, found);
      if (items.empty() && !meets_ground) continue;
      TerrainCollider collider(world_, query_.options.rules, ball, bodies_.core(row), items,
                               budget);
      while (!items.empty()) {
        const TerrainCollider::Obstacle feature = TerrainCollider::TakeFeature(items);
        if (LetsThrough(world_.features(), feature[0].index, ball, bodies_.core(row))) continue;
        if (const std::optional<Encounter> met = collider.Meet(feature)) {
          found.Add({row, ContactKind::kFeature, feature[0].index}, *met);
        }
      }
      if (const std::optional<Encounter> met = meets_ground ? collider.Meet({}) : std::nullopt) {
        found.Add({row, ContactKind::kGround, SeaAt(world_, met->separation.on_b)}, *met);
      }
    }
  }

  const World& world_;
  std::shared_ptr<Step> step_;
  const CollisionQuery query_;
  Bodies& bodies_;
  const size_t max_contacts_;
  // It bounds the work on a dense group whose masks let nothing collide.
  const size_t max_neighbours_;
  const CallControl control_;
  const Done<CollisionAnswer> done_;
  const ClassMask classes_;
  const double features_top_m_;
  const Crowd crowd_;
  const size_t weight_;
  Reservation memory_;  // for contacts

  std::atomic<bool> is_stopped_ = false;
  std::atomic<size_t> found_ = 0;
  std::atomic<size_t> neighbours_ = 0;
  Mutex mutex_;
  absl::Status stop_ ABSL_GUARDED_BY(mutex_);
  std::vector<ContactBuffer> slices_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

void Run(const QueryContext& context, const CollisionQuery& query, Done<CollisionAnswer> done) {
  auto step = std::make_shared<Step>(context.world, query);
  const size_t bytes = step->bytes();
  auto place = [&bodies = step->bodies](size_t begin, size_t end) { bodies.Place(begin, end); };
  auto test = [context, step = std::move(step),
               done = std::move(done)](const absl::Status& placed) mutable {
    if (!placed.ok()) return done(placed);
    step->bodies.Gather(
        /*sort_at_once=*/!context.pipeline.GpuTakes(Kernel::kBroadPhase, step->bodies.size()));
    auto job = std::make_unique<CollisionJob>(context, std::move(step), done);
    if (const absl::Status fits = job->CheckCrowd(); !fits.ok()) return done(fits);
    context.pipeline.Submit(std::move(job), context.control);
  };
  context.pipeline.Submit(
      std::make_unique<RangeJob>(query.entities.size(), bytes, place, std::move(test)),
      context.control);
}

}  // namespace ridgeline
