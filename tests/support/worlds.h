// Small worlds and engines for tests.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "cull/culler.h"
#include "engine/engine.h"
#include "terrain/demo/sample_lines.h"
#include "terrain/features/feature_builder.h"
#include "terrain/world.h"

namespace ridgeline {

void PrintTo(SightStatus status, std::ostream* out);
void PrintTo(PointStatus status, std::ostream* out);
void PrintTo(CullerMode mode, std::ostream* out);

// Fails the test, by throwing, on an error.
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

// Matches an absl::Status.
MATCHER_P2(IsError, code, text, "") {
  return arg.code() == code && arg.message().find(text) != absl::string_view::npos;
}

// Heights as they came, which is all that the oracle is told.
struct Terrain {
  // The south-west post is at (0, 0); `height` takes a post's x and y.
  static Terrain FromFunction(int columns, int rows, double spacing_m,
                              const std::function<double(double x, double y)>& height);
  static Terrain Flat(int columns, int rows, double spacing_m, double height_m);

  std::shared_ptr<const World> MakeWorld(const std::vector<FeatureDraft>& drafts = {}) const;

  PostLayout layout;
  Grid<float> heights;
};

inline Frame WorkingFrameWith(bool above_ground) {
  return Frame::Working(above_ground ? HeightReference::kAboveGround : HeightReference::kAbsolute);
}

inline auto EveryCuller() {
  return testing::Values(CullerMode::kGpu, CullerMode::kCpu, CullerMode::kNone);
}

// An engine in which even one line goes through the pool and the chosen culler. The GPU is the real
// driver, with its debug output on, and the test fails if it does.
class TestEngine {
 public:
  TestEngine(const std::shared_ptr<const World>& world, CullerMode mode,
             PipelineOptions options = {.threads = 2});
  // With another culler in the GPU's place.
  TestEngine(const std::shared_ptr<const World>& world, CullerFactory make_culler,
             PipelineOptions options = {.threads = 2});

  Engine* operator->() { return engine_.get(); }
  Engine& operator*() { return *engine_; }
  std::vector<BatchReport> reports() const;
  SightTally tally() const;

  // Absolute heights and a flat earth, unless told otherwise.
  SightStatus Sight(const Vector3& from, const Vector3& to,
                    Curvature curvature = Curvature::FlatEarth(),
                    const Frame& frame = Frame::Working());

 private:
  void Create(const std::shared_ptr<const World>& world, EngineOptions options, bool gpu_may_fail);

  mutable std::mutex mutex_;
  std::vector<BatchReport> reports_;
  std::unique_ptr<Engine> engine_;
};

CullerFactory RealGpu(const std::shared_ptr<const World>& world);

Points PointsOf(const std::vector<Vector3>& points);

// Unlike ==, it takes a NaN to equal itself.
bool SameBits(std::span<const double> a, std::span<const double> b);

inline SightQuery AbsoluteQuery(const LineSample& lines, Curvature curvature = {}) {
  return {.from = lines.from.view(),
          .to = lines.to.view(),
          .frame = Frame::Working(),
          .curvature = curvature};
}

// Rolling hills with some roughness, 200 posts square and 30 m apart.
std::shared_ptr<const World> Hills();

}  // namespace ridgeline
