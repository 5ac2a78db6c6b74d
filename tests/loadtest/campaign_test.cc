#include "loadtest/load/campaign.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace ridgeline::load {
namespace {

using testing::HasSubstr;

// A queue that serves 1,000 calls a second, with a p99 of 10 ms at 800.
std::optional<Step> Model(const Pacing& pacing) {
  const double offered = pacing.rate.value_or(std::min(1'000.0, 50.0 * pacing.in_flight));
  Step step{.rate = pacing.rate, .concurrency = pacing.in_flight, .elapsed_s = 1};
  for (int call = 0; call < offered; ++call) {
    step.total.Add(call < 1'000 ? absl::OkStatus() : absl::ResourceExhaustedError(""),
                   2'000 / std::max(1'000 - offered, 10.0), 1, false);
  }
  return step;
}

TEST(Campaign, FindsThePeakWithNoMoreInFlightThanItTakes) {
  Results results;
  Conduct({}, Model, results);
  EXPECT_EQ(results.headline().concurrency, 32);
  EXPECT_EQ(results.headline().answered_per_s(), 1'000);
}

TEST(Campaign, ASweepEndsJustUnderTheHighestRateThatIsGoodEnough) {
  for (const auto& [p99_ms, highest] : {std::pair(10.0, 800), {2.1, 47}, {1e6, 1'000}}) {
    Results results;
    Conduct({.sweeps = true, .thresholds = {.p99_ms = p99_ms}}, Model, results);
    EXPECT_LE(results.highest_rate.value(), highest);
    EXPECT_GT(results.highest_rate.value(), highest - 25);
    EXPECT_EQ(results.headline().rate, results.highest_rate);
    EXPECT_THAT(results.missed, testing::IsEmpty());
  }
  Results hopeless;
  Conduct({.sweeps = true, .thresholds = {.p99_ms = 1}}, Model, hopeless);
  EXPECT_THAT(hopeless.missed, testing::ElementsAre(HasSubstr("no rate")));
}

TEST(Campaign, ASoakMissesIfItsTickOrMemoryGrowsAfterItsSecondMinute) {
  const auto missed = [](double tick_growth, double memory_growth) {
    Results results;
    Conduct(
        {.rates = {150}, .is_soak = true},
        [&](const Pacing& pacing) {
          std::optional<Step> step = Model(pacing);
          for (int second = 0; second < 1'200; ++second) {
            const double warmth = std::min(second / 60.0, 1.0);
            step->timeline.push_back(
                {.server_bytes = 1e8 * (warmth + memory_growth * second / 1'200),
                 .tick_p50_ms = 10 * (warmth + tick_growth * second / 1'200)});
          }
          return step;
        },
        results);
    return results.missed;
  };
  EXPECT_THAT(missed(0.1, 0.1), testing::IsEmpty());
  EXPECT_THAT(missed(1, 0), testing::ElementsAre(HasSubstr("tick grew")));
  EXPECT_THAT(missed(0, 0.5), testing::ElementsAre(HasSubstr("memory grew")));
}

TEST(Campaign, ASweepThatLosesItsServerFindsNoRate) {
  Results results;
  Conduct(
      {.sweeps = true, .thresholds = {.p99_ms = 10}},
      [](const Pacing& pacing) {
        std::optional<Step> step = Model(pacing);
        if (pacing.rate > 200) step->total.Add(absl::UnavailableError(""), 1, 1, false);
        return step;
      },
      results);
  EXPECT_FALSE(results.highest_rate.has_value());
  EXPECT_THAT(results.missed, testing::ElementsAre(HasSubstr("became unavailable")));
}

TEST(Campaign, AnAnswerThatChangesFailsTheTestWithoutAnyThreshold) {
  Results results;
  Conduct(
      {.rates = {10}},
      [](const Pacing& pacing) {
        std::optional<Step> step = Model(pacing);
        step->total.Add(absl::OkStatus(), 1, 1, /*differs=*/true);
        return step;
      },
      results);
  EXPECT_THAT(results.missed, testing::ElementsAre(HasSubstr("1 replies differed")));
}

TEST(Histogram, IsWithinHalfAPercentOfTheSortedTimes) {
  std::mt19937 random(1);
  std::vector<double> times(10'000);
  Histogram histogram;
  for (double& time : times) histogram.Add(time = std::lognormal_distribution(1.0, 2.0)(random));
  std::ranges::sort(times);
  for (const size_t rank : {100, 5'000, 9'900, 9'990, 10'000})
    EXPECT_NEAR(histogram.Quantile(rank / 1e4) / times[rank - 1], 1, 0.005) << rank;
  EXPECT_TRUE(std::isnan(Histogram().Quantile(0.5)));
}

TEST(Report, WhatAServerSaysStaysText) {
  const std::string text = "<script>\"&";
  Results results{text, text, text};
  Step& step = results.steps.emplace_back(*Model({.rate = 1'001}));
  step.first_errors["RESOURCE_EXHAUSTED"] = text;
  results.missed = {text};
  EXPECT_THAT(AsHtml(results), testing::AllOf(HasSubstr("&lt;script&gt;&quot;&amp;"),
                                              testing::Not(HasSubstr("<script"))));
}

}  // namespace
}  // namespace ridgeline::load
