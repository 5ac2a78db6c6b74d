// A batch holds its questions rounded. Whatever a culler proves holds for every question that
// rounds to the same numbers, so the numbers themselves can be tested, with no help from the jobs.
#include "engine/scheduler/spot_check.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "absl/strings/str_format.h"
#include "cpu_exact/candidates.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/sight_tester.h"

namespace ridgeline {
namespace {

// Comparing a box with so many others takes about as long as testing a line.
constexpr double kBoxesPerLine = 256;

float HeadStartOf(const SightBatch& lines, size_t i) {
  return (lines.options[i] & SightBatch::kWantsHit) != 0 ? lines.head_starts[i] : 0;
}

std::string CheckLine(const World& world, const SightBatch& lines, size_t i) {
  const Sheet& sheet = world.ground().sheets()[lines.sheet[i]];
  const BoundMaps& bounds = sheet.bounds();
  const double cells_per_unit = std::ldexp(1.0, -FractionBits(bounds));
  const uint64_t failed_reads = world.failed_reads();
  const bool above_ground = lines.lift[i] != 0;
  const auto end = [&](int32_t u, int32_t v, float z) {
    // They were truncated, so the middle of the unit rounds to them.
    return sheet.map().ToWorking(
        {(u + 0.5) * cells_per_unit, (v + 0.5) * cells_per_unit,
         (z - (above_ground ? 0 : bounds.ToLevels(0))) / bounds.levels_per_m()});
  };
  const Vector3 from = end(lines.from_u[i], lines.from_v[i], lines.from_z[i]);
  const Vector3 to = end(lines.to_u[i], lines.to_v[i], lines.to_z[i]);
  const PlacedPoint a = Place(world, from, above_ground);
  const PlacedPoint b = Place(world, to, above_ground);
  const std::optional<SightStatus> by_ends = StatusFromEnds(a.status, b.status);
  if (by_ends == SightStatus::kOutside) return "";  // The rounding moved an end over the edge.
  const SightTest test{static_cast<ClassMask>(lines.options[i] & SightBatch::kClassBits),
                       lines.options[i] >> SightBatch::kStepsShift, /*find_hit=*/false};
  const SightLine line{a.point, b.point, lines.sag[i] / bounds.levels_per_m()};
  const SightStatus exact = by_ends.has_value() ? *by_ends : TestSight(world, line, test).status;
  const bool skips_too_far = !by_ends.has_value() && HeadStartOf(lines, i) > 0 &&
                             !AllowsHeadStart(world, line, HeadStartOf(lines, i));
  if ((Allows(lines.verdicts[i], exact) && !skips_too_far) || world.failed_reads() != failed_reads)
    return "";
  return absl::StrFormat("it %s the line from (%.4f, %.4f, %.4f) to (%.4f, %.4f, %.4f), %s",
                         skips_too_far                          ? "missed the first hit of"
                         : lines.verdicts[i] == Verdict::kClear ? "called clear"
                                                                : "called blocked",
                         from.x, from.y, from.z, to.x, to.y, to.z,
                         above_ground ? "above the ground" : "at absolute heights");
}

std::string CheckPair(const World& world, const SightMatrix& matrix, const MatrixEnd& from,
                      const MatrixEnd& to, bool is_clear) {
  const uint64_t failed_reads = world.failed_reads();
  const Vector3 step = to.point() - from.point();
  if (!is_clear && PlanDot(step, step) > matrix.max_range_m * matrix.max_range_m) return "";
  const PlacedPoint a = Place(world, from.point(), /*above_ground=*/false);
  const PlacedPoint b = Place(world, to.point(), /*above_ground=*/false);
  const std::optional<SightStatus> by_ends = StatusFromEnds(a.status, b.status);
  const SightStatus exact = by_ends.has_value()
                                ? *by_ends
                                : TestSight(world, LineBetween(a.point, b.point, matrix.curvature),
                                            {.classes = matrix.classes, .find_hit = false})
                                      .status;
  if (Allows(is_clear ? Verdict::kClear : Verdict::kBlockedOrBuried, exact) ||
      world.failed_reads() != failed_reads)
    return "";
  return absl::StrFormat(
      "it called %s the pair (%.4f, %.4f, %.4f) and (%.4f, %.4f, %.4f), at absolute heights",
      is_clear ? "clear" : "blocked", from.x, from.y, from.z, to.x, to.y, to.z);
}

void CheckMatrices(const World& world, const MatrixBatch& batch, double share, SpotCheck& result) {
  const MatrixBatch::Verdicts* verdicts = batch.verdicts.data();
  for (const MatrixBatch::Part& part : batch.parts) {
    ForSome(part.count * SightMatrix::kWordBits, share, [&](size_t pair) {
      const size_t word = pair / SightMatrix::kWordBits;
      const size_t bit = pair % SightMatrix::kWordBits;
      const auto [hidden, clear] = verdicts[word];
      if (((hidden | clear) >> bit & 1) == 0) return;
      result.Note(CheckPair(world, *part.matrix, part.matrix->ObserverOf(part.first + word),
                            part.matrix->TargetsOf(part.first + word)[bit],
                            (clear >> bit & 1) != 0));
    });
    verdicts += part.count;
  }
}

bool Fits(PairBatch::Range range, size_t listed) {
  return size_t{range.first} + range.count_plus_one - 1 <= listed || range.count_plus_one == 1;
}

std::string CheckFootprint(const World& world, const PairBatch& pairs, size_t i) {
  const CoverageMap::Layout& layout = world.coverage().layout;
  const auto& [shape, classes] = pairs.footprints[i];
  const Vector3 from = layout.origin + layout.pixel_m * Vector3{shape.x0, shape.y0};
  const Vector3 to = layout.origin + layout.pixel_m * Vector3{shape.x1, shape.y1};
  const double reach_m = layout.pixel_m * std::max(shape.reach - 1.01 * layout.margin_pixels, 0.0);
  if (!Fits(pairs.ranges[i], pairs.items.size())) return "a footprint's pairs are out of bounds";

  const PlanLine line(from, to);
  Candidates offered(world);
  Candidates near(world);
  const std::span<const BvhItem> paired = offered.FromPairs(pairs, i);
  for (const BvhItem item : near.FromIndex(line, reach_m, classes)) {
    if (std::ranges::count(paired, item) > 0 || OverItem(world, line, item, reach_m).empty())
      continue;
    return absl::StrFormat("it missed a feature within %.4f m of (%.4f, %.4f) to (%.4f, %.4f)",
                           reach_m, from.x, from.y, to.x, to.y);
  }
  return "";
}

std::string CheckBox(const BroadPhaseBatch& broad_phases, PairBatch::Range range,
                     const BroadPhase& broad_phase, const BroadPhaseBox& box) {
  if (!Fits(range, broad_phases.rows.size())) return "a box's pairs are out of bounds";
  std::vector<uint32_t> claimed;
  for (const BroadPhaseBox& other : broad_phase.boxes()) {
    if (box.Claims(other)) claimed.push_back(other.row);
  }
  const std::span<const uint32_t> rows = broad_phases.RowsOf(range);
  std::vector<uint32_t> offered(rows.begin(), rows.end());
  std::ranges::sort(claimed);
  std::ranges::sort(offered);
  if (offered == claimed) return "";
  return absl::StrFormat("it gave an entity %d neighbours that are not its %d true ones",
                         offered.size(), claimed.size());
}

}  // namespace

void ForSome(size_t count, double share, absl::FunctionRef<void(size_t)> visit) {
  if (share >= 1) {
    for (size_t i = 0; i < count; ++i) visit(i);
    return;
  }
  if (count == 0) return;
  thread_local std::minstd_rand random(std::random_device{}());
  const double wanted =
      share * static_cast<double>(count) + std::uniform_real_distribution()(random);
  for (auto left = static_cast<size_t>(wanted); left > 0; --left) visit(random() % count);
}

std::string CheckBlocked(const World& world, const SightLine& line) {
  const uint64_t failed_reads = world.failed_reads();
  if (TestSight(world, line, {.classes = 0, .find_hit = false}).status == SightStatus::kBlocked ||
      world.failed_reads() != failed_reads)
    return "";
  const Vector3 from = line.from;
  const Vector3 to = line.to;
  return absl::StrFormat(
      "a horizon hid the line from (%.4f, %.4f, %.4f) to (%.4f, %.4f, %.4f), at absolute heights",
      from.x, from.y, from.z, to.x, to.y, to.z);
}

SpotCheck CheckSpots(const World& world, const CullBatch& batch, double share) {
  SpotCheck result;
  ForSome(batch.lines.size(), share, [&](size_t i) {
    if (batch.lines.verdicts[i] == Verdict::kUndecided && HeadStartOf(batch.lines, i) == 0) return;
    const World* edited = batch.lines.EditOf(i);
    result.Note(CheckLine(edited != nullptr ? *edited : world, batch.lines, i));
  });
  CheckMatrices(world, batch.matrices, share, result);
  ForSome(batch.pairs.size(), share, [&](size_t i) {
    if (batch.pairs.ranges[i].is_paired()) result.Note(CheckFootprint(world, batch.pairs, i));
  });
  size_t first = 0;
  for (const BroadPhaseBatch::Part& part : batch.broad_phases.parts) {
    const double cost = 1 + static_cast<double>(part.broad_phase->boxes().size()) / kBoxesPerLine;
    ForSome(part.count, share >= 1 ? 1 : share / cost, [&](size_t i) {
      const PairBatch::Range range = batch.broad_phases.ranges[first + i];
      if (range.is_paired())
        result.Note(CheckBox(batch.broad_phases, range, *part.broad_phase, part.boxes()[i]));
    });
    first += part.count;
  }
  return result;
}

}  // namespace ridgeline
