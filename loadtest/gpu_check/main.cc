// ridgeline-gpu-check: lists the EGL devices, checks every kernel against the exact testers, and
// prints its throughput. It needs neither gRPC nor GDAL.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cmath>
#include <iostream>
#include <string>
#include <tuple>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "gpu_kernels/gl/egl_context.h"
#include "gpu_kernels/gpu_culler.h"
#include "loadtest/gpu_check/broad_phase_audit.h"
#include "loadtest/gpu_check/cull_audit.h"
#include "loadtest/gpu_check/pair_audit.h"
#include "loadtest/gpu_check/rates.h"
#include "loadtest/posts.h"
#include "loadtest/town_lines.h"
#include "terrain/demo/demo_world.h"

namespace ridgeline {
namespace {

struct Settings {
  GpuOptions gpu;
  size_t lines = 100'000;
  double seconds = 0.5;
  uint64_t seed = 1;
};

// The demo ground far from the origin, with voids scattered over it.
World WithVoids(const Ground& ground) {
  Grid<float> heights(ground.columns(), ground.rows());
  for (int row = 0; row < heights.rows(); ++row) {
    for (int column = 0; column < heights.columns(); ++column) {
      const bool is_void = column % 53 < 1 + row % 3 && row % 47 < 2;
      heights(column, row) = is_void ? kVoid : ground.sheets()[0].PostAt(column + 1, row + 1);
    }
  }
  return World(Ground({612'345.6, 5'432'109.8, 30, 20}, heights));
}

LineColumns AsColumns(const LineSample& sample, bool above_ground = false) {
  return {sample.from.view(), sample.to.view(), above_ground};
}

absl::StatusOr<std::unique_ptr<Culler>> MakeDebugCuller(const World& world,
                                                        const Settings& settings) {
  GpuOptions options = settings.gpu;
  options.debug = true;
  return MakeGpuCuller(world, CullMargin::For(world), options);
}

// Returns whether every verdict was right, and enough lines were settled for that to mean
// something.
absl::StatusOr<bool> CheckSightKernel(const World& world, const char* world_name,
                                      const Settings& settings) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Culler> culler, MakeDebugCuller(world, settings));
  bool passed = true;
  const auto check = [&](const std::string& name, const LineColumns& lines, double least_settled,
                         decltype(&AuditCuller) run = AuditCuller) -> absl::Status {
    ASSIGN_OR_RETURN(const CullAudit audit, run(*culler, world, lines));
    const double settled = static_cast<double>(audit.settled) / static_cast<double>(audit.lines);
    const bool ok = audit.wrong == 0 && settled >= least_settled;
    std::cout << absl::StrFormat(
        "  %-6s %-24s %8d lines, %5.1f%% settled, %d head starts, %d wrong  %s\n", world_name, name,
        audit.lines, 100 * settled, audit.head_starts, audit.wrong, ok ? "ok" : "FAILED");
    passed = passed && ok;
    return absl::OkStatus();
  };
  const double usual_share = world.void_posts() == 0 ? 0.95 : 0.1;
  for (const LineShape& shape : kLineShapes) {
    LineSample sample = SampleLines(world, shape, settings.lines, settings.seed);
    RETURN_IF_ERROR(check(shape.name, AsColumns(sample), usual_share));
    std::ranges::fill(sample.from.z, shape.from_height_m);
    std::ranges::fill(sample.to.z, shape.to_height_m);
    RETURN_IF_ERROR(
        check(std::string(shape.name) + ", above ground", AsColumns(sample, true), usual_share));
  }
  const auto grazing = [&](LineSample sample) {
    return GrazingLines(world, std::move(sample), Curvature(), settings.seed);
  };
  const LineSample low = SampleLines(world, kGroundLines, settings.lines / 10, settings.seed);
  RETURN_IF_ERROR(check("grazing", AsColumns(grazing(low)), 0.01));
  LineColumns sampled = AsColumns(low);
  sampled.options.sample_spacing_m = 100;
  RETURN_IF_ERROR(check("sampled", sampled, usual_share));
  const auto side = static_cast<size_t>(std::sqrt(settings.lines));
  RETURN_IF_ERROR(check("matrix",
                        AsColumns(grazing(SampleLines(world, kGroundLines, side, settings.seed))),
                        usual_share / 2, AuditMatrix));
  if (world.features().size() == 0) return passed;

  RETURN_IF_ERROR(check(
      "los-town", AsColumns(SampleTownLines(world, settings.lines, settings.seed)), usual_share));
  RETURN_IF_ERROR(
      check("grazing, in town",
            AsColumns(grazing(SampleTownLines(world, settings.lines / 10, settings.seed))), 0.01));
  RETURN_IF_ERROR(check("matrix, in town", AsColumns(SampleTownLines(world, side, settings.seed)),
                        usual_share, AuditMatrix));
  return passed;
}

absl::StatusOr<bool> CheckPairKernel(const World& world, const Settings& settings) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Culler> culler, MakeDebugCuller(world, settings));
  const std::vector<Sweep> sweeps = AwkwardSweeps(world, settings.lines / 4, settings.seed);
  bool passed = true;
  for (const bool overflows : {false, true}) {
    ASSIGN_OR_RETURN(
        const PairAudit audit,
        AuditPairs(*culler, world, sweeps, overflows ? sweeps.size() : PairBatch().max_pairs));
    const bool ok = audit.lost == 0 && audit.touching > 0 &&
                    (overflows ? audit.unpaired > 0 : audit.unpaired <= sweeps.size() / 2);
    std::cout << absl::StrFormat(
        "  %-31s %8d footprints, %d unpaired, %d pairs for %d, %d lost  %s\n",
        overflows ? "with too little room" : "in town", sweeps.size(), audit.unpaired,
        audit.offered, audit.touching, audit.lost, ok ? "ok" : "FAILED");
    passed = passed && ok;
  }
  return passed;
}

absl::StatusOr<bool> CheckBroadPhaseKernel(const World& world, const Settings& settings) {
  ASSIGN_OR_RETURN(const std::unique_ptr<Culler> culler, MakeDebugCuller(world, settings));
  const size_t count = std::clamp<size_t>(settings.lines, 3'000, 100'000);
  const size_t ample = BroadPhaseBatch().max_pairs;
  bool passed = true;
  for (const auto& [name, kind, room] :
       {std::tuple("even", Distribution::kEven, ample),
        {"huge among small", Distribution::kMixed, ample},
        {"in a crush", Distribution::kCrush, ample},
        {"with too little room", Distribution::kEven, count / 2}}) {
    ASSIGN_OR_RETURN(const BroadPhaseAudit audit,
                     AuditBroadPhase(*culler, *MakeBroadPhase(kind, count, settings.seed), room));
    const bool overflows = kind == Distribution::kCrush || room != ample;
    const bool ok = audit.wrong == 0 && audit.pairs > 0 && (audit.unpaired > 0) == overflows;
    std::cout << absl::StrFormat("  %-31s %8d boxes, %d unpaired, %d pairs, %d wrong  %s\n", name,
                                 count, audit.unpaired, audit.pairs, audit.wrong,
                                 ok ? "ok" : "FAILED");
    passed = passed && ok;
  }
  return passed;
}

absl::Status Run(const Settings& settings) {
  ASSIGN_OR_RETURN(const std::vector<GpuDevice> devices, ListGpuDevices());
  ASSIGN_OR_RETURN(const int chosen, ChooseDevice(devices, settings.gpu.device));
  std::cout << "EGL devices\n";
  for (int i = 0; i < static_cast<int>(devices.size()); ++i) {
    std::cout << absl::StrFormat("%s %d: %s\n", i == chosen ? "*" : " ", i, Describe(devices[i]));
  }
  std::cout << "\nSight and matrix kernels against the exact tester, seed " << settings.seed
            << '\n';
  const std::shared_ptr<const World> demo = MakeDemoWorld();
  ASSIGN_OR_RETURN(const bool whole_passed, CheckSightKernel(*demo, "demo", settings));
  ASSIGN_OR_RETURN(const bool voids_passed,
                   CheckSightKernel(WithVoids(demo->ground()), "voids", settings));
  ASSIGN_OR_RETURN(const bool bent_passed,
                   CheckSightKernel(World(Bent(demo->ground().sheets()[0])), "degrees", settings));
  std::cout << "\nPair kernel against the exact index\n";
  ASSIGN_OR_RETURN(const bool pairs_passed, CheckPairKernel(*demo, settings));
  std::cout << "\nBroad-phase kernel against a sweep\n";
  ASSIGN_OR_RETURN(const bool broad_phases_passed, CheckBroadPhaseKernel(*demo, settings));
  if (!whole_passed || !voids_passed || !bent_passed || !pairs_passed || !broad_phases_passed) {
    return absl::InternalError("a kernel FAILED on this device; serve with --culler cpu");
  }
  RETURN_IF_ERROR(
      PrintRates(*demo, {settings.gpu, 16 * settings.lines, settings.seconds, settings.seed}));
  std::cout << "\nAll kernels passed.\n";
  return absl::OkStatus();
}

int Main(int argc, char** argv) {
  Settings settings;
  CLI::App app("Checks Ridgeline's GPU kernels on this machine, and measures them.",
               "ridgeline-gpu-check");
  app.set_version_flag("--version", "ridgeline-gpu-check " RIDGELINE_VERSION);
  app.footer("Examples:\n  ridgeline-gpu-check\n  ridgeline-gpu-check --device 1 --lines 1000000");
  app.add_option("--device", settings.gpu.device,
                 "The EGL device (default: the first hardware one)");
  app.option_defaults()->always_capture_default();
  app.add_option("--lines", settings.lines, "In each check")->check(CLI::Range(1'000, 2'000'000));
  app.add_option("--seconds", settings.seconds, "For each rate")->check(CLI::Range(0.0, 60.0));
  app.add_option("--seed", settings.seed, "For the lines");
  CLI11_PARSE(app, argc, argv);
  const absl::Status status = Run(settings);
  if (!status.ok()) std::cerr << "ridgeline-gpu-check: " << status.message() << '\n';
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace ridgeline

int main(int argc, char** argv) {
  try {
    return ridgeline::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "ridgeline-gpu-check: " << error.what() << '\n';
    return 1;
  }
}
