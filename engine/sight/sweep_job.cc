#include <atomic>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "cpu_exact/sight/ground_tester.h"
#include "cull/allowed_proofs.h"
#include "cull/sight/sweep.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/viewshed_steps.h"

namespace ridgeline {
namespace {

struct HeldSweep {
  Reservation memory;
  std::unique_ptr<ViewSweep> sweep;
};

// Each query is a wedge. Whoever ends the last one makes the spot checks.
class SweepJob final : public Job {
 public:
  SweepJob(const QueryContext& context, ViewshedPlan plan, std::shared_ptr<HeldSweep> held,
           Done<ViewshedPlan> done)
      : world_(context.world),
        share_(context.pipeline.spot_check_share()),
        plan_(std::move(plan)),
        held_(std::move(held)),
        done_(std::move(done)),
        left_(queries()) {}

  size_t queries() const override { return held_->sweep->wedges(); }
  size_t weight() const override { return 1 + plan_.size() / queries() / kCellsInALine; }
  Kernel kernel() const override { return Kernel::kNone; }
  size_t bytes() const override { return kBytesOfWedges; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    for (size_t wedge = slice.begin; wedge < slice.end; ++wedge) held_->sweep->Run(wedge);
    if (left_.fetch_sub(slice.size()) > slice.size()) return;
    ForSome(plan_.size(), share_ >= 1 ? 1 : share_ / kDearerChecks,
            [&](size_t cell) { Check(cell, workspace.own_check); });
    if (workspace.own_check.mismatch.empty()) plan_.sweep = {held_, held_->sweep.get()};
  }
  void Complete(const Slice& /*slice*/, Workspace& /*workspace*/) override {}
  void Finish(absl::Status status) override { Deliver(done_, status, plan_); }

 private:
  static constexpr size_t kCellsInALine = 16;  // for what they cost
  // Long lines are dear to test and cells are cheap, so at the usual share checks would cost more
  // than the sweep.
  static constexpr double kDearerChecks = 128;
  static constexpr size_t kBytesOfWedges = size_t{1} << 20;

  void Check(size_t cell, SpotCheck& check) const {
    const ViewshedQuery& query = plan_.query;
    const Verdict verdict = held_->sweep->verdicts().values()[cell];
    Vector3 target = plan_.CentreOf(static_cast<int>(cell % plan_.columns),
                                    static_cast<int>(cell / plan_.columns));
    target.z = query.target_height_m;
    if (verdict == Verdict::kUndecided ||
        PlanLength(target - query.observer) >= query.radius_m.value_or(HUGE_VAL))
      return;
    const uint64_t failed_reads = world_.failed_reads();
    const PlacedPoint placed = Place(world_, target, /*above_ground=*/true);
    const bool is_right =
        placed.status == PointStatus::kOk &&
        Allows(verdict, TestGround(world_, LineBetween(ObserverOf(world_, query).point,
                                                       placed.point, query.curvature))
                            .status);
    check.Note(
        is_right || world_.failed_reads() != failed_reads
            ? ""
            : absl::StrFormat("a sweep from (%.4f, %.4f, %.4f) was wrong about (%.4f, %.4f, %.4f)",
                              query.observer.x, query.observer.y, query.observer.z, target.x,
                              target.y, target.z));
  }

  const World& world_;
  const double share_;
  ViewshedPlan plan_;
  const std::shared_ptr<HeldSweep> held_;
  const Done<ViewshedPlan> done_;
  std::atomic<size_t> left_;
};

}  // namespace

void RunSweep(const QueryContext& context, ViewshedPlan plan, Done<ViewshedPlan> done) {
  const ViewshedQuery& query = plan.query;
  const PlacedPoint observer = ObserverOf(context.world, query);
  const auto held = std::make_shared<HeldSweep>(HeldSweep{context.Reserve(MemoryUse::kQueries)});
  // Lines give the same answers in next to no memory.
  if (context.pipeline.cpu_culls() && AllowedProofs(context.world, query.options).horizons &&
      !observer.is_covered() && held->memory.Grow(ViewSweep::BytesFor(plan)).ok()) {
    // Clearing a verdict for every cell is work too, and no batch counts it.
    const SearchTimer timer(context.control.meter.get());
    held->sweep = ViewSweep::Create(context.world.ground(),
                                    {observer.point, plan, query.target_height_m,
                                     query.radius_m.value_or(HUGE_VAL), query.curvature});
  }
  if (held->sweep == nullptr) return done(std::move(plan));
  context.pipeline.Enqueue(
      std::make_unique<SweepJob>(context, std::move(plan), held, std::move(done)), context.control);
}

}  // namespace ridgeline
