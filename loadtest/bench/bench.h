// What the workloads share. docs/performance.md gives the method.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/engine.h"
#include "loadtest/bench/embree_peer.h"
#include "terrain/demo/sample_lines.h"
#include "terrain/world.h"

namespace ridgeline::bench {

struct Settings {
  uint64_t seed = 1;
  int threads = AvailableCores();
  int rounds = 7;
  size_t lines = 1'000'000;
  size_t matrix_points = 2'500;
  size_t buildings = 1'000'000;
  CullerMode culler = CullerMode::kAuto;
};

struct Result {
  std::string peer;
  std::string culler;
  std::string unit;
  double ours = 0;
  double theirs = 0;
  double ratio = 0;  // above 1 when we are ahead
  size_t disagreements = 0;
  std::vector<std::pair<std::string, double>> beside;
};

inline void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}
template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

double Seconds(const std::function<void()>& work);
double Median(std::vector<double> values);

// Runs the two sides in turn. Each returns its cost; the ratio is the median of the rounds' ratios.
Result Race(int rounds, const std::function<double()>& ours, const std::function<double()>& theirs);

// Tries every form of query on the whole workload, and those that come near the best once more.
EmbreePeer::Form FastestForm(const std::function<void(EmbreePeer::Form)>& trace);

// One terrain, with what is costly to make for it.
class Site {
 public:
  using Observer = std::function<void(const BatchReport&)>;

  Site(std::shared_ptr<const World> world, const Settings& settings)
      : world_(std::move(world)), settings_(settings) {}

  const World& world() const { return *world_; }
  const Settings& settings() const { return settings_; }
  EmbreePeer& embree();

  // Null if it is the GPU that is asked for, and there is none.
  std::unique_ptr<Engine> MakeEngine(CullerMode culler, int threads,
                                     Observer observer = nullptr) const;
  // With the culler and threads of the settings.
  std::unique_ptr<Engine> MakeEngine(Observer observer = nullptr) const;

 private:
  std::shared_ptr<const World> world_;
  Settings settings_;
  std::unique_ptr<EmbreePeer> embree_;
};

// The same inputs as the peer gets: the working frame, absolute heights, a flat earth, and of
// the features only the buildings.
SightQuery AsQuery(const LineSample& sample, size_t begin, size_t end);

struct MatrixSample {
  explicit MatrixSample(const Site& site);
  MatrixQuery AsQuery() const;

  Points observers;
  Points targets;
};

Result RunLines(Site& site, const LineShape& shape);
Result RunSrtmLines(Site& site);
Result RunHits(Site& site, const LineShape& shape);
Result RunRays(Site& site);
Result RunTownRays(Site& site);
Result RunTownLines(Site& site);
Result RunMatrix(Site& site);
Result RunSightCeiling(Site& site, bool want_hits);
Result RunMatrixCeiling(Site& site);
Result RunViewshed(Site& site);
Result RunBuildings(Site& site);
Result RunRouteCost(Site& site);
Result RunRoutePlan(Site& site);
Result RunTravelTimes(Site& site);
Result RunCollideTown(Site& site);
Result RunCollideSpheres(Site& site);
Result RunScene(Site& site);
Result RunMovingScene(Site& site);
Result RunMemory(Site& site);
Result RunScale(Site& site);
Result RunWire(Site& site);
Result RunLatency(Site& site);

}  // namespace ridgeline::bench
