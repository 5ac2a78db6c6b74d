#include "engine/gpu/calibration.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "engine/sight/lines.h"
#include "terrain/demo/sample_lines.h"

namespace ridgeline {
namespace {

constexpr std::array<size_t, 4> kSizes{256, 2'048, 16'384, 131'072};
constexpr int kRounds = 3;
// A race must not read a whole country from its database.
constexpr double kSideCells = 2048;
constexpr uint64_t kSeed = 1;

double LinesPerSecond(Pipeline& pipeline, const World& world, const SightQuery& query) {
  const auto start = std::chrono::steady_clock::now();
  const bool answered = QueryContext{pipeline, world}.RunAndWait(query).ok();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return answered ? static_cast<double>(query.from.size()) / elapsed.count() : 0;
}

}  // namespace

std::vector<CullerRace> RaceCullers(Pipeline& pipeline, const World& world) {
  const LineSample sample = SampleLines(world, kGroundLines, kSizes.back(), kSeed, kSideCells);
  std::vector<CullerRace> races;
  for (const size_t lines : kSizes) {
    const SightQuery query{.from = sample.from.view().Slice(0, lines),
                           .to = sample.to.view().Slice(0, lines),
                           .frame = Frame::Working()};
    CullerRace race{.lines = lines};
    // The best round counts, so the first may warm caches and compile the kernel.
    for (int round = 0; round < kRounds; ++round) {
      pipeline.Route(GpuRouting::Never());
      race.cpu_lines_per_s = std::max(race.cpu_lines_per_s, LinesPerSecond(pipeline, world, query));
      pipeline.Route(GpuRouting::Always());
      race.gpu_lines_per_s = std::max(race.gpu_lines_per_s, LinesPerSecond(pipeline, world, query));
    }
    races.push_back(race);
    // By now the fixed costs are spread thin, and no larger batch will close such a gap.
    if (lines >= kSizes[2] && race.gpu_lines_per_s < race.cpu_lines_per_s / 4) break;
  }
  return races;
}

GpuRouting RoutingFrom(std::span<const CullerRace> races) {
  GpuRouting routing = GpuRouting::Never();
  for (const CullerRace& race : races) {
    if (race.gpu_lines_per_s <= race.cpu_lines_per_s) {
      routing = GpuRouting::Never();
    } else {
      routing.min_queries = std::min(routing.min_queries, race.lines);
    }
  }
  return routing;
}

}  // namespace ridgeline
