#include "loadtest/gpu_check/rates.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <iostream>
#include <string>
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

constexpr std::array<size_t, 5> kBatchSizes{4'096, 16'384, 65'536, 262'144, 1'048'576};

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

// With the device kept fed as the server feeds it, and both transfers included.
absl::StatusOr<double> ItemsPerSecond(Culler& culler, const CullBatch& sample, double seconds) {
  std::vector<CullBatch> batches(Culler::kMaxInFlight, sample);
  for (CullBatch& batch : batches) RETURN_IF_ERROR(culler.Cull(batch));
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [start] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  size_t submitted = 0;
  size_t collected = 0;
  do {
    while (submitted - collected < batches.size() && (submitted == 0 || elapsed() < seconds)) {
      RETURN_IF_ERROR(culler.Submit(batches[submitted++ % batches.size()]));
    }
    RETURN_IF_ERROR(culler.Collect(batches[collected % batches.size()]));
    culler.Unpack(batches[collected++ % batches.size()]);
  } while (collected < submitted);
  return static_cast<double>(collected * (sample.lines.size() + sample.pairs.size())) / elapsed();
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

absl::Status PrintKernelRates(const World& world, const RateSettings& settings) {
  const CullMargin margin = CullMargin::For(world);
  ASSIGN_OR_RETURN(const std::unique_ptr<Culler> gpu, MakeGpuCuller(world, margin, settings.gpu));
  SimdCuller cpu(world, margin);
  std::cout << "\nKernels in M lines, footprints or boxes a second, transfers included, on "
            << gpu->hardware() << ", beside one " << cpu.hardware() << " core\n";
  const auto print = [&](const std::string& name, const CullBatch& batch) -> absl::Status {
    ASSIGN_OR_RETURN(const double gpu_rate, ItemsPerSecond(*gpu, batch, settings.seconds));
    ASSIGN_OR_RETURN(const double cpu_rate, ItemsPerSecond(cpu, batch, settings.seconds / 4));
    PrintRate(name, batch.lines.size() + batch.pairs.size(), gpu_rate, cpu_rate);
    return absl::OkStatus();
  };
  const auto batch_of = [&](const LineShape& shape, size_t size, bool wants_hits) {
    const LineSample sample = SampleLines(world, shape, size, settings.seed);
    CullBatch batch;
    AppendLines(world,
                {.from = sample.from.view(),
                 .to = sample.to.view(),
                 .above_ground = false,
                 .wants_hits = wants_hits},
                batch.lines);
    return batch;
  };
  const std::span<const size_t> sizes = SizesUpTo(SIZE_MAX, settings);
  for (const size_t size : {sizes.front(), sizes.back()}) {
    for (const LineShape& shape : kLineShapes)
      RETURN_IF_ERROR(print(shape.name, batch_of(shape, size, /*wants_hits=*/false)));
    RETURN_IF_ERROR(print("los-hits", batch_of(kGroundLines, size, /*wants_hits=*/true)));
    const size_t footprints = std::min<size_t>(size, 65'536);
    RETURN_IF_ERROR(
        print("pairs", BatchOf(world, AwkwardSweeps(world, footprints, settings.seed))));
    ASSIGN_OR_RETURN(const double gpu_rate, BoxesPerSecond(*gpu, size, settings));
    ASSIGN_OR_RETURN(const double cpu_rate, BoxesPerSecond(cpu, size, settings));
    PrintRate("boxes", size, gpu_rate, cpu_rate);
  }

  std::cout << "\nTransfers, as M lines a second that the kernel reads and at once gives up\n";
  for (const size_t size : sizes) {
    CullBatch batch;
    batch.lines.Resize(size);
    for (size_t line = 0; line < size; ++line) batch.lines.Withdraw(line);
    ASSIGN_OR_RETURN(const double rate, ItemsPerSecond(*gpu, batch, settings.seconds));
    std::cout << absl::StrFormat("  %19d at a time: %8.2f, and %.0f us a batch\n", size, rate / 1e6,
                                 1e6 * static_cast<double>(size) / rate);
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
  std::cout << "\nThe whole pipeline in M lines, legs or bodies a second, beside the CPU's "
            << AvailableCores() << " threads alone\n";
  const std::span<const size_t> sizes = SizesUpTo(SIZE_MAX, settings);
  const size_t usual_size = PipelineOptions().gpu_batch_queries;
  std::pair<double, size_t> best;
  for (const size_t size : sizes) {
    // Four such requests are in flight.
    const size_t lines = sizes.back() / 2;
    ASSIGN_OR_RETURN(const CullerRace race,
                     RacePipeline(world, settings, Kernel::kSight, lines, size));
    PrintRate("los-ground", size, race.gpu_per_s, race.cpu_per_s);
    best = std::max(best, {race.gpu_per_s, size});
  }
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
