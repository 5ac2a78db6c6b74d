#include "tests/support/worlds.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "gpu_kernels/gpu_culler.h"

namespace ridgeline {

void PrintTo(SightStatus status, std::ostream* out) {
  *out << std::array{"invalid",  "outside", "below_ground", "blocked", "no_data",
                     "obscured", "visible", "out_of_range", "off_way"}
              .at(static_cast<size_t>(status));
}

void PrintTo(PointStatus status, std::ostream* out) {
  *out << std::array{"invalid", "outside", "off_way", "below_ground", "no_data", "ok"}.at(
      static_cast<size_t>(status));
}

void PrintTo(CullerMode mode, std::ostream* out) {
  for (const auto& [name, named] : CullerModes()) *out << (named == mode ? name : "");
}

Terrain Terrain::FromFunction(int columns, int rows, double spacing_m,
                              const std::function<double(double x, double y)>& height) {
  Terrain terrain{{0, (rows - 1) * spacing_m, spacing_m, spacing_m}, Grid<float>(columns, rows)};
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      terrain.heights(column, row) =
          static_cast<float>(height(column * spacing_m, (rows - 1 - row) * spacing_m));
    }
  }
  return terrain;
}

Terrain Terrain::Flat(int columns, int rows, double spacing_m, double height_m) {
  return FromFunction(columns, rows, spacing_m, [height_m](double, double) { return height_m; });
}

std::shared_ptr<const World> Terrain::MakeWorld(const std::vector<FeatureDraft>& drafts) const {
  Ground ground(layout, heights);
  FeatureBuilder builder(ground);
  for (const FeatureDraft& draft : drafts) builder.Add(draft);
  FeatureSet features = std::move(builder).Finish();
  return std::make_shared<World>(std::move(ground), Georeference(), std::move(features));
}

CullerFactory RealGpu(const std::shared_ptr<const World>& world) {
  return [world] { return MakeGpuCuller(*world, CullMargin::For(*world), {.debug = true}); };
}

TestEngine::TestEngine(const std::shared_ptr<const World>& world, CullerMode mode,
                       PipelineOptions options) {
  // So every test also shows that spot checks accuse no honest culler.
  options.spot_check_share = 0.02;
  Create(world, {mode, RealGpu(world), std::move(options)}, /*gpu_may_fail=*/false);
}

TestEngine::TestEngine(const std::shared_ptr<const World>& world, CullerFactory make_culler,
                       PipelineOptions options) {
  options.spot_check_share = 0;  // Its mistakes are for the test to see.
  Create(world, {CullerMode::kGpu, std::move(make_culler), std::move(options)},
         /*gpu_may_fail=*/true);
}

void TestEngine::Create(const std::shared_ptr<const World>& world, EngineOptions options,
                        bool gpu_may_fail) {
  options.pipeline.inline_queries = 0;
  // Batches are then the same however busy the machine is.
  options.pipeline.cpu_batch_s = options.pipeline.gpu_batch_s = HUGE_VAL;
  options.gpu_timeout_s = 60;
  options.pipeline.on_batch = [this, gpu_may_fail](const BatchReport& report) {
    EXPECT_TRUE(gpu_may_fail || report.gpu_status.ok()) << report.gpu_status;
    EXPECT_TRUE(gpu_may_fail || report.mismatch.empty()) << report.mismatch;
    const std::lock_guard lock(mutex_);
    reports_.push_back(report);
  };
  engine_ = Must(Engine::Create(world, std::move(options)));
}

std::vector<BatchReport> TestEngine::reports() const {
  const std::lock_guard lock(mutex_);
  return reports_;
}

SightTally TestEngine::tally() const {
  SightTally total;
  for (const BatchReport& report : reports()) total += report.sight;
  return total;
}

SightStatus TestEngine::Sight(const Vector3& from, const Vector3& to, Curvature curvature,
                              const Frame& frame) {
  const Points eyes = PointsOf({from});
  const Points targets = PointsOf({to});
  return Must(engine_->Ask(SightQuery{eyes.view(), targets.view(), frame, curvature}))
      .statuses.at(0);
}

Points PointsOf(const std::vector<Vector3>& points) {
  Points columns;
  for (const Vector3& point : points) columns.Add(point);
  return columns;
}

bool SameBits(std::span<const double> a, std::span<const double> b) {
  return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
}

std::shared_ptr<const World> Hills() {
  return Terrain::FromFunction(200, 200, 30,
                               [](double x, double y) {
                                 return 300 + 80 * std::sin(x / 700) * std::cos(y / 450) +
                                        6 * std::sin(x / 53 + y / 71);
                               })
      .MakeWorld();
}

}  // namespace ridgeline
