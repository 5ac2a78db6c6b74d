// A tile is two jobs: one settles what the sweep has proved, and the next makes lines of the rest.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <utility>

#include "cpu_exact/feature_lookup.h"
#include "cpu_exact/radio/link.h"
#include "cpu_exact/sight/solid_tester.h"
#include "cull/sight/cull_input.h"
#include "cull/sight/sweep.h"
#include "engine/checks.h"
#include "engine/scheduler/pipeline.h"
#include "engine/sight/line_judge.h"
#include "engine/sight/viewshed_steps.h"
#include "geometry/field_of_view.h"

namespace ridgeline {
namespace {

// Three bytes and three floats, twice over for the reply; a number and a height.
constexpr size_t kBytesPerCell = 42;
// No cell ends with it.
constexpr SightStatus kOpenCell = SightStatus::kInvalid;

struct TileWork {
  TileWork(const World& terrain, const ViewshedTileQuery& asked, Done<ViewshedTile> then)
      : world(terrain),
        plan(asked.plan),
        judge{world, plan.query.frame.above_ground(), plan.query.curvature, plan.query.options},
        observer(ObserverOf(world, plan.query)),
        done(std::move(then)),
        tile{plan.Tile(asked.tile)} {
    const size_t cells = tile.cells.size();
    tile.statuses.assign(cells, SightStatus::kOutOfRange);
    if (judge.options.want_transmittances) tile.transmittances.assign(cells, NAN);
    if (plan.query.on_roofs) roofs_m.resize(cells);
    if (plan.query.radio.has_value()) {
      tile.losses_db.assign(cells, NAN);
      tile.radio_statuses.assign(cells, RadioStatus::kOutOfRange);
    }
    if (!plan.query.want_relief) return;
    tile.elevations_m.assign(cells, NAN);
    tile.surfaces.resize(cells);
  }

  // With its height above the ground.
  Vector3 TargetOf(uint32_t cell) const {
    const CellRange& cells = tile.cells;
    return plan.CentreOf(cells.first_column + static_cast<int>(cell % cells.columns),
                         cells.first_row + static_cast<int>(cell / cells.columns)) +
           Vector3{0, 0, plan.query.target_height_m + (roofs_m.empty() ? 0 : roofs_m[cell])};
  }

  const World& world;
  const ViewshedPlan plan;
  const LineJudge judge;
  const PlacedPoint observer;
  const Done<ViewshedTile> done;
  ViewshedTile tile;
  std::vector<double> roofs_m;
};

// Each query is an open cell.
class CellLinesJob final : public Job {
 public:
  CellLinesJob(std::shared_ptr<TileWork> work, std::vector<uint32_t> cells)
      : work_(std::move(work)), cells_(std::move(cells)) {}

  size_t queries() const override { return cells_.size(); }
  size_t bytes() const override { return work_->tile.cells.size() * kBytesPerCell; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    const ViewshedQuery& query = work_->plan.query;
    const bool above_ground = work_->judge.above_ground;
    const size_t end = slice.first_line + slice.size();
    workspace.from.Grow(end);
    workspace.to.Grow(end);
    for (size_t i = 0; i < slice.size(); ++i) {
      // A line's ends share a height reference, so an absolute observer needs absolute targets.
      const Vector3 target = work_->TargetOf(cells_[slice.begin + i]);
      workspace.to.Set(
          slice.first_line + i,
          above_ground ? target : Place(work_->world, target, /*above_ground=*/true).ForCulling());
    }
    workspace.from.Fill(
        slice.first_line, end,
        work_->observer.is_covered() ? work_->observer.ForCulling() : query.observer);
    AppendLines(work_->world,
                {workspace.from.view().Slice(slice.first_line, end),
                 workspace.to.view().Slice(slice.first_line, end), above_ground, query.curvature,
                 query.options},
                workspace.lines);
  }

  void Complete(const Slice& slice, Workspace& workspace) override {
    ViewshedTile& tile = work_->tile;
    for (size_t i = 0; i < slice.size(); ++i) {
      const uint32_t cell = cells_[slice.begin + i];
      const Verdict verdict = workspace.lines.verdicts[slice.first_line + i];
      double transmittance = 0;
      if (work_->judge.Suffices(verdict)) {
        workspace.tally.Count(verdict);
        tile.statuses[cell] =
            verdict == Verdict::kClear ? SightStatus::kVisible : SightStatus::kBlocked;
      } else {
        const Judgement judgement = work_->judge.Judge(
            work_->observer, Place(work_->world, work_->TargetOf(cell), /*above_ground=*/true),
            verdict, workspace.tally);
        tile.statuses[cell] = judgement.status;
        transmittance = judgement.transmittance;
      }
      if (!tile.transmittances.empty())
        tile.transmittances[cell] = static_cast<float>(transmittance);
    }
  }

  void Finish(absl::Status status) override { Deliver(work_->done, status, work_->tile); }

 private:
  const std::shared_ptr<TileWork> work_;
  const std::vector<uint32_t> cells_;
};

// Each query is a row of the tile.
class CellRowsJob final : public Job {
 public:
  CellRowsJob(const QueryContext& context, std::shared_ptr<TileWork> work)
      : context_(context),
        work_(std::move(work)),
        query_(work_->plan.query),
        tile_(work_->tile),
        sweep_(context.pipeline.cpu_culls() ? work_->plan.sweep.get() : nullptr) {
    if (query_.sector.has_value())
      lookout_.emplace(FieldOfView{query_.sector->from_deg, query_.sector->to_deg}, Attitude());
    const FeatureIndex& index = context.world.index();
    const bool has_solids =
        query_.options.classes != 0 && !(index.solids.empty() && index.opaque.empty());
    if (!has_solids && work_->judge.Suffices(Verdict::kClear)) if_clear_ = SightStatus::kVisible;
  }

  size_t queries() const override { return tile_.cells.rows; }
  Kernel kernel() const override { return Kernel::kNone; }
  size_t weight() const override {
    const size_t columns = tile_.cells.columns;
    return query_.radio.has_value() ? 64 * columns : LooksAtEachCell() ? columns : 1;
  }
  size_t bytes() const override { return tile_.cells.size() * kBytesPerCell; }

  void Prepare(const Slice& slice, Workspace& workspace) override {
    const int columns = tile_.cells.columns;
    for (auto row = static_cast<int>(slice.begin); row < static_cast<int>(slice.end); ++row) {
      const std::span statuses(&tile_.statuses[static_cast<size_t>(row) * columns], columns);
      const auto [begin, end] = ColumnsInRange(row);
      Settle(row, begin, statuses.subspan(begin, end - begin));
      for (int column = 0; LooksAtEachCell() && column < columns; ++column)
        LookAt(row * columns + column);
      uint16_t seen = 0;
      uint16_t hidden = 0;
      uint16_t beyond = 0;
      for (const SightStatus status : statuses) {
        seen += static_cast<uint16_t>(status == SightStatus::kVisible);
        hidden += static_cast<uint16_t>(status == SightStatus::kBlocked);
        beyond += static_cast<uint16_t>(status == SightStatus::kOutOfRange);
      }
      workspace.tally += {beyond, seen, hidden};
    }
  }
  void Complete(const Slice& /*slice*/, Workspace& /*workspace*/) override {}

  void Finish(absl::Status status) override {
    std::vector<uint32_t> open;
    const SightStatus* const first = tile_.statuses.data();
    for (size_t cell = 0; status.ok() && cell < tile_.statuses.size(); ++cell) {
      const void* next =
          std::memchr(first + cell, static_cast<int>(kOpenCell), tile_.statuses.size() - cell);
      if (next == nullptr) break;
      cell = static_cast<const SightStatus*>(next) - first;
      open.push_back(cell);
    }
    if (open.empty()) return Deliver(work_->done, status, tile_);
    context_.pipeline.Enqueue(std::make_unique<CellLinesJob>(work_, std::move(open)),
                              context_.control);
  }

 private:
  bool LooksAtEachCell() const {
    return query_.want_relief || query_.on_roofs || query_.radio.has_value() ||
           lookout_.has_value() || !tile_.transmittances.empty();
  }

  std::pair<int, int> ColumnsInRange(int row) const {
    const double radius_m = query_.radius_m.value_or(HUGE_VAL);
    const CellRange& cells = tile_.cells;
    const auto offset_of = [&](int column) {
      return work_->plan.CentreOf(cells.first_column + column, cells.first_row + row) -
             query_.observer;
    };
    const auto is_beyond = [&](int column) {
      return PlanDot(offset_of(column), offset_of(column)) > radius_m * radius_m;
    };
    const Vector3 first = offset_of(0);
    const double chord_m = std::sqrt(std::max(radius_m * radius_m - first.y * first.y, 0.0));
    const auto column_at = [&](double x_m, int spare) {
      return static_cast<int>(std::clamp<double>(
          (x_m - first.x) / work_->plan.cells.spacing_x_m + spare, 0, cells.columns));
    };
    int begin = column_at(-chord_m, 0);
    int end = column_at(chord_m, 2);
    while (begin < end && is_beyond(begin)) ++begin;
    while (begin < end && is_beyond(end - 1)) --end;
    return {begin, end};
  }

  void Settle(int row, int column, std::span<SightStatus> statuses) const {
    if (sweep_ == nullptr || statuses.empty()) return void(std::ranges::fill(statuses, kOpenCell));
    const Verdict* verdicts =
        &sweep_->verdicts()(tile_.cells.first_column + column, tile_.cells.first_row + row);
    std::transform(verdicts, verdicts + statuses.size(), statuses.begin(),
                   [if_clear = if_clear_](Verdict verdict) {
                     return verdict == Verdict::kBlocked ? SightStatus::kBlocked
                            : verdict == Verdict::kClear ? if_clear
                                                         : kOpenCell;
                   });
  }

  void LookAt(uint32_t cell) {
    const World& world = work_->world;
    Vector3 centre = work_->TargetOf(cell);
    centre.z = 0;
    if (query_.want_relief) Describe(centre, cell);
    SightStatus& status = tile_.statuses[cell];
    if (lookout_.has_value() && status != SightStatus::kOutOfRange &&
        !lookout_->Covers({centre.x - query_.observer.x, centre.y - query_.observer.y}, 0))
      status = SightStatus::kOutOfRange;
    if (status == SightStatus::kOutOfRange) return;
    if (query_.on_roofs) {
      work_->roofs_m[cell] = RoofHeightAt(world, centre, query_.options.classes);
      if (work_->roofs_m[cell] > 0) status = kOpenCell;
    }
    if (!tile_.transmittances.empty()) tile_.transmittances[cell] = 0;
    if (!query_.radio.has_value()) return;
    const RadioLoss loss =
        LinkTester{world, *query_.radio, query_.curvature, query_.options.classes}.Test(
            work_->observer, Place(world, work_->TargetOf(cell), /*above_ground=*/true));
    tile_.losses_db[cell] = static_cast<float>(loss.total_db());
    tile_.radio_statuses[cell] = loss.status;
  }

  void Describe(const Vector3& centre, uint32_t cell) {
    const World& world = work_->world;
    const PlacedPoint ground = Place(world, centre, /*above_ground=*/true);
    if (ground.status == PointStatus::kOutside) return;
    tile_.elevations_m[cell] = static_cast<float>(ground.point.z);
    tile_.surfaces[cell] = world.features().ClassOf(SurfaceAt(world, centre));
  }

  const QueryContext context_;
  const std::shared_ptr<TileWork> work_;
  const ViewshedQuery& query_;
  ViewshedTile& tile_;
  const ViewSweep* const sweep_;
  std::optional<Lookout> lookout_;
  SightStatus if_clear_ = kOpenCell;
};

}  // namespace

double RoofHeightAt(const World& world, const Vector3& place, ClassMask classes) {
  constexpr double kAboveAllM = 2'000;
  const double ground_m = world.ground().HeightAt(place);
  if (std::isnan(ground_m)) return 0;
  const SightLine down{{place.x, place.y, ground_m + kAboveAllM}, {place.x, place.y, ground_m}};
  const std::optional<Hit> top = FindSolid(
      world, down, classes & (MaskOf(FeatureClass::kBuilding) | MaskOf(FeatureClass::kBridge)),
      /*first=*/true, 1);
  return top.has_value() ? kAboveAllM * (1 - top->fraction) : 0;
}

absl::Status Validate(const QueryContext& /*context*/, ViewshedTileQuery& query) {
  return Check(query.tile < query.plan.tiles(), "tile", query.tile,
               "under the plan's number of tiles");
}

void Run(const QueryContext& context, const ViewshedTileQuery& query, Done<ViewshedTile> done) {
  context.pipeline.Enqueue(
      std::make_unique<CellRowsJob>(
          context, std::make_shared<TileWork>(context.world, query, std::move(done))),
      context.control);
}

}  // namespace ridgeline
