#include "loadtest/load/campaign.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ridgeline::load {
namespace {

constexpr int kMaxConcurrency = 1'024;
constexpr int kBisections = 3;

std::vector<std::string> Judge(const Step& step, const Thresholds& thresholds) {
  const Tally& tally = step.total;
  std::vector<std::string> missed;
  const auto at_most = [&](const char* what, double value, std::optional<double> most,
                           const char* unit) {
    if (most.has_value() && value > *most)
      missed.push_back(absl::StrCat(what, " was ", Figure(value), unit, ", over ", *most, unit));
  };
  if (tally.calls == tally.errors) missed.emplace_back("no call succeeded");
  if (tally.mismatches > 0)
    missed.push_back(absl::StrCat(
        tally.mismatches, " of ", tally.calls,
        step.speed.has_value() ? " answers differed from the recording's"
                               : " replies differed from earlier ones to the same requests"));
  at_most("p50", tally.latency.Quantile(0.5), thresholds.p50_ms, " ms");
  at_most("p99", tally.latency.Quantile(0.99), thresholds.p99_ms, " ms");
  // A server that refuses is quick with the rest, so a limit on time allows no errors by default.
  const bool limits_time = thresholds.p50_ms.has_value() || thresholds.p99_ms.has_value();
  const double error_share = thresholds.error_share.value_or(limits_time ? 0 : 1);
  if (static_cast<double>(tally.errors) > error_share * static_cast<double>(tally.calls)) {
    missed.push_back(absl::StrCat(tally.errors, " of ", tally.calls,
                                  " calls failed, over the share ", error_share));
  }
  if (const double rate = step.PerSecond(tally.queries);
      rate < thresholds.queries_per_s.value_or(0)) {
    missed.push_back(
        absl::StrCat(Figure(rate), " queries/s is under ", Figure(*thresholds.queries_per_s)));
  }
  return missed;
}

void JudgeWear(const Step& step, std::vector<std::string>& missed) {
  const auto at_most = [&](const char* what, double Moment::* figure, double factor) {
    if (const auto [early, late] = WearOf(step.timeline, figure); late > factor * early)
      missed.push_back(absl::StrCat(what, " grew ", Figure(late / early), " times, over ", factor));
  };
  at_most("the exercise's tick", &Moment::tick_p50_ms, 1.5);
  at_most("the server's memory", &Moment::server_bytes, 1.2);
}

// Short trials double the calls in flight until twice running it has not paid.
int BestConcurrency(const Campaign& campaign, const Runner& run) {
  int best = campaign.least_concurrency;
  double best_rate = 0;
  for (int in_flight = best; in_flight <= std::min(4 * best, kMaxConcurrency); in_flight *= 2) {
    const std::optional<Step> trial =
        run({std::clamp(campaign.duration_s / 10, 0.1, 1.0), std::nullopt, in_flight, true});
    if (!trial.has_value() || trial->total.errors > 0) break;
    if (trial->answered_per_s() <= 1.03 * best_rate) continue;
    best = in_flight;
    best_rate = trial->answered_per_s();
  }
  return best;
}

class Conductor {
 public:
  Conductor(const Campaign& campaign, const Runner& run, Results& results)
      : campaign_(campaign), run_(run), results_(results) {}

  // These return whether the step was made and met the thresholds.
  bool Peak(const Thresholds& thresholds) {
    const int in_flight = campaign_.concurrency.has_value() ? *campaign_.concurrency
                                                            : BestConcurrency(campaign_, run_);
    return Keep(run_({campaign_.duration_s, std::nullopt, in_flight}), thresholds);
  }
  bool At(double rate, const Thresholds& thresholds) {
    return Keep(run_({campaign_.duration_s, rate, campaign_.max_in_flight}), thresholds);
  }

  void Sweep() {
    if (!Peak({})) return;
    const double peak = results_.steps.back().answered_per_s();
    Thresholds thresholds = campaign_.thresholds;
    thresholds.queries_per_s.reset();
    double passed = 0;
    std::optional<double> failed;
    const auto attempt = [&](double rate) {
      if (!At(rate, thresholds)) {
        failed = rate;
        return;
      }
      results_.highest_rate = passed = rate;
      results_.headline_step = results_.steps.size() - 1;
    };
    for (const double share : {0.1, 0.3, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 3.0, 5.0, 10.0}) {
      if (!failed.has_value()) attempt(share * peak);
    }
    for (int i = 0; i < kBisections && failed.has_value() && !HasLostTheServer(); ++i)
      attempt((passed + *failed) / 2);
    if (!HasLostTheServer()) return;
    results_.highest_rate.reset();
    results_.missed.emplace_back("the server became unavailable during the sweep");
  }

 private:
  bool HasLostTheServer() const {
    return results_.steps.back().total.errors_by_code.contains("UNAVAILABLE");
  }

  bool Keep(std::optional<Step> step, const Thresholds& thresholds) {
    if (!step.has_value()) return false;
    step->missed = Judge(*step, thresholds);
    return results_.steps.emplace_back(*std::move(step)).missed.empty();
  }

  const Campaign& campaign_;
  const Runner& run_;
  Results& results_;
};

}  // namespace

void Conduct(const Campaign& campaign, const Runner& run, Results& results) {
  Conductor conductor(campaign, run, results);
  results.is_sweep = campaign.sweeps;
  results.is_soak = campaign.is_soak;
  if (campaign.sweeps) {
    conductor.Sweep();
  } else if (campaign.rates.empty()) {
    conductor.Peak(campaign.thresholds);
  }
  for (const double rate : campaign.rates) conductor.At(rate, campaign.thresholds);
  if (results.steps.empty()) return;

  if (!campaign.sweeps) results.headline_step = results.steps.size() - 1;
  if (campaign.is_soak) JudgeWear(results.headline(), results.missed);
  if (campaign.sweeps && !results.highest_rate.has_value() && results.missed.empty())
    results.missed.emplace_back("no rate that was tried met the thresholds");
  for (const Step& step : results.steps) {
    // A sweep is meant to go too far, but a wrong answer counts at any rate.
    const bool counts =
        !campaign.sweeps || (results.highest_rate.has_value() && &step == &results.headline());
    if (!counts && step.total.mismatches == 0) continue;
    for (const std::string& missed : Judge(step, counts ? campaign.thresholds : Thresholds()))
      results.missed.push_back(absl::StrCat(Pace(step), ", ", missed));
  }
}

}  // namespace ridgeline::load
