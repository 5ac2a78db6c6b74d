#include "loadtest/gpu_check/rates.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cmath>
#include <functional>
#include <future>
#include <iostream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cull/sight/cull_input.h"
#include "cull/simd_culler.h"
#include "engine/gpu/calibration.h"
#include "loadtest/gpu_check/broad_phase_audit.h"
#include "loadtest/gpu_check/pair_audit.h"
#include "terrain/demo/sample_lines.h"

namespace ridgeline {
namespace {

constexpr std::array<size_t, 5> kBatchSizes{4'096, 8'192, 16'384, 65'536, 262'144};
constexpr size_t kRequestLines = 500'000;

// Each round sorts a broad phase anew, and pairs it in batches of the server's size.
absl::StatusOr<double> BoxesPerSecond(Culler& culler, size_t count, const RateSettings& settings) {
  constexpr size_t kBatchBoxes = 65'536;
  std::chrono::duration<double> elapsed{};
  size_t boxes = 0;
  for (CullBatch batch; boxes == 0 || elapsed.count() < settings.seconds / 2; boxes += count) {
    const std::unique_ptr<BroadPhase> broad_phase =
        MakeBroadPhase(Distribution::kEven, count, settings.seed);
    const auto start = std::chrono::steady_clock::now();
    for (size_t first = 0; first < count; first += kBatchBoxes) {
      batch.broad_phases.parts = {{broad_phase.get(), first, std::min(kBatchBoxes, count - first)}};
      RETURN_IF_ERROR(culler.Cull(batch));
    }
    elapsed += std::chrono::steady_clock::now() - start;
  }
  return static_cast<double>(boxes) / elapsed.count();
}

// Several threads call `cull` on their own copies of the sample. The first round grows the buffers.
absl::StatusOr<double> ItemsPerSecond(
    int threads, const CullBatch& sample, double seconds,
    const std::function<absl::Status(const std::shared_ptr<CullBatch>&)>& cull) {
  using Clock = std::chrono::steady_clock;
  std::vector<std::shared_ptr<CullBatch>> batches(threads);
  for (auto& batch : batches) batch = std::make_shared<CullBatch>(sample);
  double rate = 0;
  for (const double limit_s : {seconds / 4, seconds}) {
    std::atomic<size_t> items = 0;
    const auto elapsed = [start = Clock::now()] {
      return std::chrono::duration<double>(Clock::now() - start).count();
    };
    const auto work = [&](const std::shared_ptr<CullBatch>& batch) -> absl::Status {
      do {
        RETURN_IF_ERROR(cull(batch));
        items += sample.size();
      } while (elapsed() < limit_s);
      return absl::OkStatus();
    };
    std::vector<std::future<absl::Status>> workers;
    workers.reserve(batches.size());
    for (const auto& batch : batches)
      workers.push_back(std::async(std::launch::async, work, batch));
    for (auto& worker : workers) RETURN_IF_ERROR(worker.get());
    rate = static_cast<double>(items) / elapsed();
  }
  return rate;
}

// With the device fed as a server feeds it, and both transfers included.
absl::StatusOr<double> ItemsPerSecond(GpuThread& gpu, const CullBatch& sample, double seconds) {
  return ItemsPerSecond(std::min(AvailableCores(), Culler::kMaxInFlight), sample, seconds,
                        [&](const std::shared_ptr<CullBatch>& batch) -> absl::Status {
                          const auto done = std::make_shared<std::promise<absl::Status>>();
                          gpu.Cull(batch, [done](const absl::Status& status, auto /*taken*/) {
                            done->set_value(status);
                          });
                          RETURN_IF_ERROR(done->get_future().get());
                          gpu.Unpack(*batch);
                          return absl::OkStatus();
                        });
}

// From the smallest, up to `most`, or the settings' own limit.
std::span<const size_t> SizesUpTo(size_t most, const RateSettings& settings) {
  return {kBatchSizes.begin(),
          std::ranges::upper_bound(kBatchSizes, std::min(most, settings.largest_batch))};
}

void PrintRate(const std::string& name, size_t size, double gpu_rate, double cpu_rate) {
  std::cout << absl::StrFormat("  %-10s %8d at a time: %8.2f beside %7.2f, %6.2fx\n", name, size,
                               gpu_rate / 1e6, cpu_rate / 1e6, gpu_rate / cpu_rate)
            << std::flush;
}

CullBatch BatchOfLines(const World& world, const LineShape& shape, size_t size, bool wants_hits,
                       uint64_t seed) {
  const LineSample sample = SampleLines(world, shape, size, seed);
  CullBatch batch;
  AppendLines(world,
              {.from = sample.from.view(),
               .to = sample.to.view(),
               .above_ground = false,
               .wants_hits = wants_hits},
              batch.lines);
  return batch;
}

SightMatrix MatrixOf(const World& world, size_t side, uint64_t seed) {
  constexpr double kSideM = 10'000;
  const Points points = SamplePoints(world, kSideM, kGroundLines.from_height_m, 2 * side, seed);
  SightMatrix matrix(side, side);
  for (size_t i = 0; i < side; ++i) {
    matrix.observers[i] = MatrixEnd::For(world, points.view()[i]);
    matrix.targets[i] = MatrixEnd::For(world, points.view()[side + i]);
  }
  return matrix;
}

absl::Status PrintKernelRates(const World& world, const RateSettings& settings) {
  const CullMargin margin = CullMargin::For(world);
  const auto make_gpu = [&] { return MakeGpuCuller(world, margin, settings.gpu); };
  ASSIGN_OR_RETURN(const std::unique_ptr<GpuThread> gpu, GpuThread::Start(make_gpu));
  SimdCuller cpu(world, margin);
  std::cout << "\nKernels in M lines, pairs, footprints or boxes a second, transfers included, on "
            << gpu->hardware() << ", beside one " << cpu.hardware() << " core\n";
  const auto print = [&](const std::string& name, const CullBatch& batch) -> absl::Status {
    ASSIGN_OR_RETURN(const double gpu_rate, ItemsPerSecond(*gpu, batch, settings.seconds));
    ASSIGN_OR_RETURN(const double cpu_rate,
                     ItemsPerSecond(1, batch, settings.seconds / 4,
                                    [&](const auto& own) { return cpu.Cull(*own); }));
    PrintRate(name, batch.size(), gpu_rate, cpu_rate);
    return absl::OkStatus();
  };
  const size_t size = SizesUpTo(PipelineOptions().gpu_batch_queries, settings).back();
  for (const LineShape& shape : kLineShapes)
    RETURN_IF_ERROR(print(shape.name, BatchOfLines(world, shape, size, false, settings.seed)));
  RETURN_IF_ERROR(print("los-hits", BatchOfLines(world, kGroundLines, size, true, settings.seed)));
  const SightMatrix matrix =
      MatrixOf(world, 4 * static_cast<size_t>(std::sqrt(size)), settings.seed);
  RETURN_IF_ERROR(print("matrix", {.matrices = {{{&matrix, 0, matrix.words()}}}}));
  RETURN_IF_ERROR(print("pairs", BatchOf(world, AwkwardSweeps(world, size, settings.seed))));
  ASSIGN_OR_RETURN(const std::unique_ptr<Culler> own_gpu, make_gpu());
  for (const size_t boxes : {kBatchSizes[0], SizesUpTo(SIZE_MAX, settings).back()}) {
    ASSIGN_OR_RETURN(const double gpu_rate, BoxesPerSecond(*own_gpu, boxes, settings));
    ASSIGN_OR_RETURN(const double cpu_rate, BoxesPerSecond(cpu, boxes, settings));
    PrintRate("boxes", boxes, gpu_rate, cpu_rate);
  }

  std::cout << "\nTransfers, as M lines a second that the kernel reads and at once gives up\n";
  for (const size_t lines : SizesUpTo(SIZE_MAX, settings)) {
    CullBatch batch;
    batch.lines.Resize(lines);
    for (size_t line = 0; line < lines; ++line) batch.lines.Withdraw(line);
    ASSIGN_OR_RETURN(const double rate, ItemsPerSecond(*gpu, batch, settings.seconds));
    std::cout << absl::StrFormat("  %19d at a time: %8.2f, and %.0f us a batch\n", lines,
                                 rate / 1e6, 1e6 * static_cast<double>(lines) / rate);
  }
  return absl::OkStatus();
}

absl::StatusOr<CullerRace> RacePipeline(const World& world, const RateSettings& settings,
                                        Kernel kernel, size_t queries, size_t batch_queries) {
  const CullMargin margin = CullMargin::For(world);
  ASSIGN_OR_RETURN(std::unique_ptr<GpuThread> gpu,
                   GpuThread::Start([&] { return MakeGpuCuller(world, margin, settings.gpu); }));
  Pipeline pipeline(world, {.gpu_batch_queries = batch_queries},
                    std::make_shared<SimdCuller>(world, margin));
  pipeline.AdoptGpu(std::move(gpu), GpuRouting::Never());
  const CullerRace race = RaceCullers(pipeline, world, kernel, queries);
  if (!pipeline.gpu_culls_all()) return absl::InternalError("the GPU FAILED in the pipeline");
  return race;
}

absl::Status PrintPipelineRates(const World& world, const RateSettings& settings) {
  std::cout << "\nThe whole pipeline in M lines, pairs, legs or bodies a second, beside the CPU's "
            << AvailableCores() << " threads alone\n";
  const std::span<const size_t> sizes = SizesUpTo(SIZE_MAX, settings);
  const size_t usual_size = PipelineOptions().gpu_batch_queries;
  std::pair<double, size_t> best;
  // Four such requests are in flight.
  const size_t lines = std::min(kRequestLines, settings.largest_batch / 2);
  for (const size_t size : sizes) {
    ASSIGN_OR_RETURN(const CullerRace race,
                     RacePipeline(world, settings, Kernel::kSight, lines, size));
    PrintRate("los-ground", size, race.gpu_per_s, race.cpu_per_s);
    best = std::max(best, {race.gpu_per_s, size});
  }
  ASSIGN_OR_RETURN(const CullerRace of_words,
                   RacePipeline(world, settings, Kernel::kMatrix, lines / 4, usual_size));
  PrintRate("matrix", lines / 4 * SightMatrix::kWordBits,
            of_words.gpu_per_s * SightMatrix::kWordBits,
            of_words.cpu_per_s * SightMatrix::kWordBits);
  const size_t dear_size = SizesUpTo(16'384, settings).back();
  for (const auto& [name, kernel] :
       {std::pair("legs", Kernel::kPairs), {"bodies", Kernel::kBroadPhase}}) {
    ASSIGN_OR_RETURN(const CullerRace race,
                     RacePipeline(world, settings, kernel, dear_size, usual_size));
    PrintRate(name, dear_size, race.gpu_per_s, race.cpu_per_s);
  }
  std::cout << "  The best batch is " << best.second << " lines; a server's is " << usual_size
            << ".\n";
  return absl::OkStatus();
}

}  // namespace

absl::Status PrintRates(const World& world, const RateSettings& settings) {
  RETURN_IF_ERROR(PrintKernelRates(world, settings));
  return PrintPipelineRates(world, settings);
}

}  // namespace ridgeline
