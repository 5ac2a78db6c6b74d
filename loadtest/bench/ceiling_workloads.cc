// The most that any GPU could gain: the pipeline with a culler that costs nothing, beside the
// CPU's.
#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "cull/simd_culler.h"
#include "loadtest/bench/bench.h"

namespace ridgeline::bench {
namespace {

// It culls a batch that is new to it, and repeats its verdicts for one that it has seen.
class ReplayedCuller final : public Culler {
 public:
  ReplayedCuller(const World& world, std::atomic<size_t>& new_batches)
      : real_(world, CullMargin::For(world)), new_batches_(new_batches) {}

  std::string hardware() const override { return "replayed verdicts"; }
  absl::Status Submit(CullBatch& /*batch*/) override { return absl::OkStatus(); }
  absl::Status Collect(CullBatch& /*batch*/) override { return absl::OkStatus(); }
  void Unpack(CullBatch& batch) override {
    SightBatch& lines = batch.lines;
    const Recorded& recorded = Find(batch);
    std::ranges::copy(recorded.verdicts, lines.verdicts.begin());
    std::ranges::copy(recorded.head_starts, lines.head_starts.begin());
    batch.matrices.verdicts = recorded.words;
  }

 private:
  struct Recorded {
    std::vector<Verdict> verdicts;
    std::vector<float> head_starts;
    std::vector<MatrixBatch::Verdicts> words;
  };
  // A batch's size, and its first line or word.
  using Key = std::array<int64_t, 5>;

  static Key KeyOf(const CullBatch& batch) {
    const SightBatch& lines = batch.lines;
    const auto size = static_cast<int64_t>(lines.size() + batch.matrices.size());
    if (lines.size() == 0) return {size, static_cast<int64_t>(batch.matrices.parts[0].first)};
    return {size, lines.from_u[0], lines.from_v[0], lines.to_u[0], lines.to_v[0]};
  }

  const Recorded& Find(CullBatch& batch) {
    const std::lock_guard lock(mutex_);
    const auto [found, is_new] = recorded_.try_emplace(KeyOf(batch));
    auto& [verdicts, head_starts, words] = found->second;
    if (!is_new) return found->second;
    ++new_batches_;
    Require(real_.Cull(batch));
    const SightBatch& lines = batch.lines;
    std::copy_n(lines.verdicts.begin(), lines.size(), std::back_inserter(verdicts));
    std::copy_n(lines.head_starts.begin(), lines.size(), std::back_inserter(head_starts));
    words = batch.matrices.verdicts;
    return found->second;
  }

  SimdCuller real_;
  std::atomic<size_t>& new_batches_;
  std::mutex mutex_;
  std::map<Key, Recorded> recorded_;
};

bool Agree(const SightAnswer& a, const SightAnswer& b) {
  return a.statuses == b.statuses &&
         std::ranges::equal(std::as_bytes(std::span(a.hit_distances_m)),
                            std::as_bytes(std::span(b.hit_distances_m)));
}
bool Agree(const MatrixAnswer& a, const MatrixAnswer& b) { return a.visible == b.visible; }

template <typename Query>
Result RaceCeiling(Site& site, const Query& query, size_t lines) {
  std::atomic<size_t> new_batches = 0;
  const std::unique_ptr<Engine> cpu = site.MakeEngine(CullerMode::kCpu, site.settings().threads);
  EngineOptions options{.culler = CullerMode::kGpu, .make_gpu_culler = [&] {
                          return std::make_unique<ReplayedCuller>(site.world(), new_batches);
                        }};
  options.pipeline.threads = site.settings().threads;
  options.pipeline.gpu_batch_s = HUGE_VAL;  // Every round must be cut into the same batches.
  const std::unique_ptr<Engine> ideal = Require(Engine::Create(cpu->shared_world(), options));
  Require(ideal->Ask(query));
  new_batches = 0;

  const auto time = [&](Engine& engine) {
    return Seconds([&] { Require(engine.Ask(query)); }) * 1e9 / static_cast<double>(lines);
  };
  Result result =
      Race(site.settings().rounds, [&] { return time(*ideal); }, [&] { return time(*cpu); });
  result.disagreements = Agree(Require(ideal->Ask(query)), Require(cpu->Ask(query))) ? 0 : 1;
  if (new_batches > 0 || ideal->culler().kind != CullerKind::kGpu)
    throw std::runtime_error("the verdicts were not all replayed");
  result.peer = "our own " + cpu->culler().Summary();
  result.culler = "replayed verdicts: a ceiling, and no GPU's result";
  result.unit = "ns/line";
  return result;
}

}  // namespace

Result RunSightCeiling(Site& site, bool want_hits) {
  const size_t count = site.settings().lines;
  const LineSample sample = SampleLines(site.world(), kGroundLines, count, site.settings().seed);
  SightQuery query = AsQuery(sample, 0, count);
  query.want_hits = want_hits;
  return RaceCeiling(site, query, count);
}

Result RunMatrixCeiling(Site& site) {
  const MatrixSample sample(site);
  return RaceCeiling(site, sample.AsQuery(), sample.observers.size() * sample.targets.size());
}

}  // namespace ridgeline::bench
