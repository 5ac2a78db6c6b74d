#include "loadtest/gpu_check/cull_audit.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/sight_tester.h"

namespace ridgeline {
namespace {

SightStatus ExactStatus(const World& world, const Vector3& from, const Vector3& to,
                        bool above_ground, Curvature curvature, const SightOptions& options = {}) {
  const PlacedPoint a = Place(world, from, above_ground);
  const PlacedPoint b = Place(world, to, above_ground);
  if (const auto status = StatusFromEnds(a.status, b.status)) return *status;
  return TestSight(world, LineBetween(a.point, b.point, curvature),
                   {options.classes, SampleSteps(from, to, options), /*find_hit=*/false})
      .status;
}

}  // namespace

absl::StatusOr<CullAudit> AuditCuller(Culler& culler, const World& world,
                                      const LineColumns& lines) {
  // Each goes in twice, since a culler treats one that wants its hit in another way.
  const size_t count = lines.from.size();
  CullBatch batch;
  AppendLines(world, lines, batch.lines);
  LineColumns for_hits = lines;
  for_hits.wants_hits = true;
  AppendLines(world, for_hits, batch.lines);
  RETURN_IF_ERROR(culler.Cull(batch));

  CullAudit audit{.lines = count};
  for (size_t i = 0; i < count; ++i) {
    const std::array verdicts{batch.lines.verdicts[i], batch.lines.verdicts[count + i]};
    if (verdicts[0] != Verdict::kUndecided) ++audit.settled;
    const SightStatus exact = ExactStatus(world, lines.from[i], lines.to[i], lines.above_ground,
                                          lines.curvature, lines.options);
    const PlacedPoint a = Place(world, lines.from[i], lines.above_ground);
    const PlacedPoint b = Place(world, lines.to[i], lines.above_ground);
    const float head_start = batch.lines.head_starts[count + i];
    audit.head_starts += head_start > 0 ? 1 : 0;
    if (!Allows(verdicts[0], exact) || !Allows(verdicts[1], exact) ||
        (!StatusFromEnds(a.status, b.status).has_value() &&
         !AllowsHeadStart(world, LineBetween(a.point, b.point, lines.curvature), head_start)))
      ++audit.wrong;
  }
  return audit;
}

absl::StatusOr<CullAudit> AuditMatrix(Culler& culler, const World& world,
                                      const LineColumns& lines) {
  SightMatrix matrix(lines.from.size(), lines.to.size());
  matrix.curvature = lines.curvature;
  matrix.classes = lines.options.classes;
  for (size_t i = 0; i < lines.from.size(); ++i)
    matrix.observers[i] = MatrixEnd::For(world, lines.from[i]);
  for (size_t i = 0; i < lines.to.size(); ++i)
    matrix.targets[i] = MatrixEnd::For(world, lines.to[i]);
  CullBatch batch;
  for (size_t first = 0, count = 1; first < matrix.words(); first += count, count = 2 * count + 1)
    batch.matrices.parts.push_back({&matrix, first, std::min(count, matrix.words() - first)});
  RETURN_IF_ERROR(culler.Cull(batch));

  CullAudit audit{.lines = lines.from.size() * lines.to.size()};
  for (size_t pair = 0; pair < audit.lines; ++pair) {
    const size_t observer = pair / lines.to.size();
    const size_t target = pair % lines.to.size();
    const auto [hidden, clear] =
        batch.matrices.verdicts[observer * matrix.row_words() + target / SightMatrix::kWordBits];
    const uint32_t bit = 1U << target % SightMatrix::kWordBits;
    if (((hidden | clear) & bit) == 0) continue;
    ++audit.settled;
    const SightStatus exact = ExactStatus(world, lines.from[observer], lines.to[target],
                                          /*above_ground=*/false, lines.curvature, lines.options);
    if (((hidden & bit) != 0 && !Allows(Verdict::kBlockedOrBuried, exact)) ||
        ((clear & bit) != 0 && !Allows(Verdict::kClear, exact)))
      ++audit.wrong;
  }
  return audit;
}

LineSample GrazingLines(const World& world, LineSample sample, Curvature curvature, uint64_t seed) {
  constexpr double kPrecisionM = 1e-4;

  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> exponent(-3.5, 0);
  for (size_t i = 0; i < sample.from.size(); ++i) {
    const auto is_blocked = [&](double raise_m) {
      const Vector3 from{sample.from.x[i], sample.from.y[i], sample.from.z[i] + raise_m};
      const Vector3 to{sample.to.x[i], sample.to.y[i], sample.to.z[i] + raise_m};
      const SightStatus status = ExactStatus(world, from, to, /*above_ground=*/false, curvature);
      return status == SightStatus::kBlocked || status == SightStatus::kBelowGround;
    };
    double low_m = -kGroundLines.from_height_m - 1;
    double high_m = world.ground().highest_m() - world.ground().lowest_m() + 100;
    while (high_m - low_m > kPrecisionM) {
      const double middle_m = (low_m + high_m) / 2;
      (is_blocked(middle_m) ? low_m : high_m) = middle_m;
    }
    const double raise_m = high_m + (i % 2 == 0 ? 1 : -1) * std::pow(10, exponent(random));
    sample.from.z[i] += raise_m;
    sample.to.z[i] += raise_m;
  }
  return sample;
}

}  // namespace ridgeline
