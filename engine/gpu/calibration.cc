#include "engine/gpu/calibration.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <latch>
#include <memory>

#include "engine/collision/collisions.h"
#include "engine/route/costs.h"
#include "engine/sight/lines.h"
#include "engine/sight/matrix.h"
#include "terrain/demo/sample_lines.h"

namespace ridgeline {
namespace {

constexpr std::array<size_t, 4> kSizes{256, 2'048, 16'384, 131'072};
// A word, a leg or a body costs tens of lines, so the last size would take seconds.
constexpr size_t kLargestDearSize = kSizes[2];
// One at a time would charge a device for its latency, which a busy server hides.
constexpr int kRequestsInFlight = 4;
constexpr int kRounds = 3;
// A race must not read a whole country from its database.
constexpr double kSideCells = 2048;
constexpr uint64_t kSeed = 1;

template <typename Query>
double RequestsPerSecond(const QueryContext& context, const Query& query) {
  struct Flight {
    std::latch landed{kRequestsInFlight};
    std::atomic<int> answered = 0;
  };
  // Shared, since the last worker is still in the latch when the wait ends.
  const auto flight = std::make_shared<Flight>();
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kRequestsInFlight; ++i) {
    Run(context, query, [flight](const absl::StatusOr<typename Query::Answer>& answer) {
      flight->answered += answer.ok() ? 1 : 0;
      flight->landed.count_down();
    });
  }
  flight->landed.wait();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  return flight->answered / elapsed.count();
}

template <typename Query>
CullerRace RaceWith(const QueryContext& context, const Query& query, size_t queries) {
  const auto rate = [&](const GpuRouting& routing) {
    context.pipeline.Route(routing);
    return static_cast<double>(queries) * RequestsPerSecond(context, query);
  };
  CullerRace race{.queries = queries};
  // The best round counts, so the first may warm caches and grow buffers.
  for (int round = 0; round < kRounds; ++round) {
    race.cpu_per_s = std::max(race.cpu_per_s, rate(GpuRouting::Never()));
    race.gpu_per_s = std::max(race.gpu_per_s, rate(GpuRouting::Always()));
  }
  return race;
}

CullerRace RaceLines(const QueryContext& context, size_t lines) {
  const LineSample sample = SampleLines(context.world, kGroundLines, lines, kSeed, kSideCells);
  return RaceWith(
      context,
      SightQuery{.from = sample.from.view(), .to = sample.to.view(), .frame = Frame::Working()},
      lines);
}

CullerRace RaceMatrix(const QueryContext& context, size_t words) {
  constexpr double kSideM = 10'000;
  // In whole words.
  const size_t row_words = std::max<size_t>(std::sqrt(words / SightMatrix::kWordBits), 1);
  const auto sample = [&](size_t count, uint64_t seed) {
    const double side_m =
        std::min(kSideM, kSideCells * context.world.ground().sheets()[0].map().least_cell_m());
    return SamplePoints(context.world, side_m, kGroundLines.from_height_m, count, seed);
  };
  const Points observers = sample((words + row_words - 1) / row_words, kSeed);
  const Points targets = sample(row_words * SightMatrix::kWordBits, ~kSeed);
  return RaceWith(
      context,
      MatrixQuery{
          .observers = observers.view(), .targets = targets.view(), .frame = Frame::Working()},
      words);
}

CullerRace RaceLegs(const QueryContext& context, size_t legs) {
  const LineSample sample =
      SampleLines(context.world, {.name = "legs", .range_m = 200}, legs, kSeed, kSideCells);
  Points ends;
  for (size_t i = 0; i < legs; ++i) {
    ends.Add(sample.from.view()[i]);
    ends.Add(sample.to.view()[i]);
  }
  return RaceWith(context, CostQuery{.routes = {{ends.x, ends.y, {}}}, .frame = Frame::Working()},
                  legs);
}

CullerRace RaceBodies(const QueryContext& context, size_t bodies) {
  constexpr double kApartM = 10;
  constexpr double kHeightM = 2;
  const double side_m = kApartM * std::sqrt(bodies);
  const Points centres = SamplePoints(context.world, side_m, kHeightM, bodies, kSeed);
  // On a small terrain they shrink, so as not to be a crush.
  const Aabb& box = context.world.ground().box();
  const double room_m = std::min(box.high.x - box.low.x, box.high.y - box.low.y);
  const std::vector<double> radii_m(bodies, std::min(1.0, room_m / side_m));
  return RaceWith(context,
                  CollisionQuery{.entities = {.radii_m = radii_m, .start = {centres.view()}},
                                 .frame = Frame::Working()},
                  bodies);
}

}  // namespace

CullerRace RaceCullers(Pipeline& pipeline, const World& world, Kernel kernel, size_t queries) {
  const QueryContext context{pipeline, world};
  if (kernel == Kernel::kSight) return RaceLines(context, queries);
  if (kernel == Kernel::kMatrix) return RaceMatrix(context, queries);
  return kernel == Kernel::kPairs ? RaceLegs(context, queries) : RaceBodies(context, queries);
}

std::vector<CullerRace> RaceCullers(Pipeline& pipeline, const World& world, Kernel kernel) {
  const bool is_dear = kernel != Kernel::kSight;
  std::vector<CullerRace> races;
  for (const size_t queries : kSizes) {
    races.push_back(RaceCullers(pipeline, world, kernel, queries));
    // By now the fixed costs are spread thin.
    if (queries >= kLargestDearSize && (is_dear || races.back().is_rout())) break;
  }
  return races;
}

size_t BreakEven(std::span<const CullerRace> races) {
  size_t least = SIZE_MAX;
  for (const CullerRace& race : races)
    least = race.gpu_per_s <= race.cpu_per_s ? SIZE_MAX : std::min(least, race.queries);
  return least;
}

}  // namespace ridgeline
