#include "engine/sight/viewshed.h"

#include <cmath>
#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/feature_lookup.h"
#include "cpu_exact/placement.h"
#include "cull/sight/cull_input.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/line_judge.h"

namespace ridgeline {
namespace {

// Two bytes and two floats, twice over for the reply.
constexpr size_t kBytesPerCell = 20;

// Each query is a cell of one tile, and those within the radius become lines.
class ViewshedJob final : public Job {
 public:
  ViewshedJob(const World& world, const ViewshedTileQuery& query, Done<ViewshedTile> done)
      : world_(world),
        plan_(query.plan),
        judge_{world, plan_.query.frame.above_ground(), plan_.query.curvature, plan_.query.options},
        observer_(Place(world, plan_.query.observer, judge_.above_ground, plan_.query.way_id)),
        done_(std::move(done)),
        tile_{plan_.Tile(query.tile)} {
    tile_.statuses.assign(queries(), SightStatus::kOutOfRange);
    if (judge_.options.want_transmittances) tile_.transmittances.assign(queries(), NAN);
    if (!plan_.query.want_relief) return;
    tile_.elevations_m.assign(queries(), NAN);
    tile_.surfaces.resize(queries());
  }

  size_t queries() const override { return tile_.cells.size(); }
  size_t bytes() const override { return queries() * kBytesPerCell; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    const ViewshedQuery& query = plan_.query;
    const double radius_m = query.radius_m.value_or(HUGE_VAL);
    workspace.query_of_line.resize(slice.first_line + slice.size());
    workspace.from.Grow(slice.first_line + slice.size());
    workspace.to.Grow(slice.first_line + slice.size());
    size_t line = slice.first_line;
    int column = static_cast<int>(slice.begin % tile_.cells.columns);
    int row = static_cast<int>(slice.begin / tile_.cells.columns);
    for (size_t cell = slice.begin; cell < slice.end; ++cell) {
      Vector3 target =
          plan_.CentreOf(tile_.cells.first_column + column, tile_.cells.first_row + row);
      target.z = query.target_height_m;
      if (++column == tile_.cells.columns) {
        column = 0;
        ++row;
      }
      if (query.want_relief) Describe(target, cell);
      const Vector3 offset = target - query.observer;
      if (PlanDot(offset, offset) > radius_m * radius_m) continue;
      if (!judge_.above_ground && !Lift(target, cell)) continue;
      workspace.query_of_line[line] = cell;
      workspace.to.Set(line++, target);
    }
    workspace.from.Fill(slice.first_line, line,
                        observer_.is_covered() ? observer_.ForCulling() : query.observer);
    workspace.tally.by_ends += slice.size() - (line - slice.first_line);
    AppendLines(world_,
                {workspace.from.view().Slice(slice.first_line, line),
                 workspace.to.view().Slice(slice.first_line, line), judge_.above_ground,
                 query.curvature, query.options},
                workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    for (size_t line = slice.first_line; line < slice.end_line; ++line) {
      const size_t cell = workspace.query_of_line[line];
      const Verdict verdict = workspace.lines.verdicts[line];
      double transmittance = 0;
      if (judge_.Suffices(verdict)) {
        workspace.tally.Count(verdict);
        tile_.statuses[cell] =
            verdict == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked;
      } else {
        const Judgement judgement =
            judge_.Judge(observer_, Place(world_, workspace.to.view()[line], judge_.above_ground),
                         verdict, workspace.tally);
        tile_.statuses[cell] = judgement.status;
        transmittance = judgement.transmittance;
      }
      if (!tile_.transmittances.empty())
        tile_.transmittances[cell] = static_cast<float>(transmittance);
    }
  }

  void Finish(absl::Status status) override { Deliver(done_, status, tile_); }

 private:
  // A line's ends share a height reference, so an absolute observer needs absolute targets.
  bool Lift(Vector3& target, size_t cell) {
    const PlacedPoint placed = Place(world_, target, /*above_ground=*/true);
    const std::optional<SightStatus> settled = StatusFromEnds(PointStatus::kOk, placed.status);
    if (settled.has_value()) tile_.statuses[cell] = *settled;
    target.z = placed.point.z;
    return !settled.has_value();
  }

  void Describe(const Vector3& centre, size_t cell) {
    const PlacedPoint ground = Place(world_, {centre.x, centre.y, 0}, /*above_ground=*/true);
    if (ground.status == PointStatus::kOutside) return;
    tile_.elevations_m[cell] = static_cast<float>(ground.point.z);
    tile_.surfaces[cell] = world_.features().ClassOf(SurfaceAt(world_, centre));
  }

  const World& world_;
  const ViewshedPlan plan_;
  const LineJudge judge_;
  const PlacedPoint observer_;
  const Done<ViewshedTile> done_;
  ViewshedTile tile_;
};

}  // namespace

absl::Status Validate(const QueryContext& /*context*/, ViewshedTileQuery& query) {
  return Check(query.tile < query.plan.tiles(), "tile", query.tile,
               "under the plan's number of tiles");
}

void Run(const QueryContext& context, const ViewshedTileQuery& query, Done<ViewshedTile> done) {
  context.pipeline.Enqueue(std::make_unique<ViewshedJob>(context.world, query, std::move(done)),
                           context.control);
}

}  // namespace ridgeline
