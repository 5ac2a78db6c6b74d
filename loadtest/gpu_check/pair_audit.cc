#include "loadtest/gpu_check/pair_audit.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "base/status_macros.h"
#include "cpu_exact/plan_crossing.h"

namespace ridgeline {

CullBatch BatchOf(const World& world, std::span<const Sweep> sweeps) {
  CullBatch batch;
  for (const auto& [from, to, reach_m] : sweeps) {
    batch.pairs.footprints.push_back(FootprintFor(world, from, to, reach_m, kAllClasses));
  }
  return batch;
}

absl::StatusOr<PairAudit> AuditPairs(Culler& culler, const World& world,
                                     std::span<const Sweep> sweeps, size_t max_pairs) {
  CullBatch batch = BatchOf(world, sweeps);
  batch.pairs.max_pairs = max_pairs;
  RETURN_IF_ERROR(culler.Cull(batch));
  PairAudit audit;
  for (size_t i = 0; i < sweeps.size(); ++i) {
    const PairBatch::Range range = batch.pairs.ranges[i];
    if (!range.is_paired()) {
      ++audit.unpaired;
      continue;
    }
    std::vector<BvhItem> offered;
    for (const uint32_t item :
         std::span(batch.pairs.items).subspan(range.first, range.count_plus_one - 1)) {
      offered.push_back(world.coverage().items[item]);
    }
    std::ranges::sort(offered);
    audit.offered += std::unique(offered.begin(), offered.end()) - offered.begin();
    const PlanLine line(sweeps[i].from, sweeps[i].to);
    line.SearchBeside(world.index().plans, sweeps[i].reach_m, [&](BvhItem item) {
      if (OverItem(world, line, item, sweeps[i].reach_m).empty()) return;
      ++audit.touching;
      audit.lost += std::ranges::count(offered, item) == 0 ? 1 : 0;
    });
  }
  return audit;
}

std::vector<Sweep> AwkwardSweeps(const World& world, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto draw = [&random](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const Path vertices = world.features().vertices.imported.span();
  const Aabb terrain = world.ground().box();
  std::vector<Sweep> sweeps;
  while (sweeps.size() < count) {
    const Vector3& vertex = vertices[random() % vertices.size()];
    const double angle =
        random() % 3 == 0 ? std::numbers::pi / 4 * (random() % 8) : draw(0, 2 * std::numbers::pi);
    const Vector3 ahead{std::cos(angle), std::sin(angle)};
    const double reach_m = std::pow(10, draw(-3, 1));
    const double length_m = random() % 8 == 0 ? 0 : std::pow(10, draw(-1, 2.7));
    const double aside_m = random() % 2 == 0 ? reach_m * (1 - 1e-6) : draw(0, 40);
    const Vector3 from =
        Vector3{vertex.x, vertex.y} + aside_m * LeftOf(ahead) - draw(0, 1) * length_m * ahead;
    const Vector3 to = from + length_m * ahead;
    if (terrain.MeetsInPlan({from, from}) && terrain.MeetsInPlan({to, to}))
      sweeps.push_back({from, to, reach_m});
  }
  return sweeps;
}

}  // namespace ridgeline
