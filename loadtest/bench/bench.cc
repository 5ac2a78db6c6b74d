#include "loadtest/bench/bench.h"

#include <algorithm>

namespace ridgeline::bench {

double Seconds(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Result Race(int rounds, const std::function<double()>& ours,
            const std::function<double()>& theirs) {
  std::vector<double> our_costs;
  std::vector<double> their_costs;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    our_costs.push_back(ours());
    their_costs.push_back(theirs());
    ratios.push_back(their_costs.back() / our_costs.back());
  }
  return {.ours = Median(our_costs), .theirs = Median(their_costs), .ratio = Median(ratios)};
}

EmbreePeer::Form FastestForm(const std::function<void(EmbreePeer::Form)>& trace) {
  const std::vector<EmbreePeer::Form> forms = EmbreePeer::Forms();
  std::vector<double> seconds;
  seconds.reserve(forms.size());
  for (const auto form : forms) seconds.push_back(Seconds([&] { trace(form); }));
  const double near_best = 1.5 * std::ranges::min(seconds);
  for (size_t i = 0; i < seconds.size(); ++i) {
    if (seconds[i] < near_best)
      seconds[i] = std::min(seconds[i], Seconds([&] { trace(forms[i]); }));
  }
  return forms[std::ranges::min_element(seconds) - seconds.begin()];
}

EmbreePeer& Site::embree() {
  if (embree_ == nullptr) embree_ = std::make_unique<EmbreePeer>(*world_, settings_.threads);
  return *embree_;
}

std::unique_ptr<Engine> Site::MakeEngine(CullerMode culler, int threads, Observer observer) const {
  EngineOptions options{.culler = culler};
  options.pipeline.limits.items = 1 << 24;  // `scale` asks for ten million lines at once.
  options.pipeline.threads = threads;
  options.pipeline.on_batch = std::move(observer);
  return Engine::Create(world_, std::move(options)).value_or(nullptr);
}

std::unique_ptr<Engine> Site::MakeEngine(Observer observer) const {
  std::unique_ptr<Engine> engine =
      MakeEngine(settings_.culler, settings_.threads, std::move(observer));
  if (engine == nullptr)
    throw std::runtime_error("there is no usable GPU; ridgeline-gpu-check says why");
  return engine;
}

SightQuery AsQuery(const LineSample& sample, size_t begin, size_t end) {
  return {.from = sample.from.view().Slice(begin, end),
          .to = sample.to.view().Slice(begin, end),
          .frame = Frame::Working(),
          .curvature = Curvature::FlatEarth(),
          .options = {.classes = MaskOf(FeatureClass::kBuilding)}};
}

}  // namespace ridgeline::bench
