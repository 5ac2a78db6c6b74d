#include "loadtest/load/scoreboard.h"

#include <gmock/gmock.h>

#include <atomic>

#include "tests/support/waiting.h"

namespace ridgeline::load {
namespace {

TEST(Scoreboard, FailuresInTheLastSliverAreOnTheTimelineAndInThePlots) {
  std::atomic<int> seconds = 0;
  Scoreboard scores([&](Moment& /*moment*/, size_t /*in_flight*/) { ++seconds; }, [] { return 0; });
  const std::string workload = "lines";
  scores.Add({workload, absl::OkStatus(), 1});
  AwaitThat([&] { return seconds > 0; });
  for (int i = 0; i < 37; ++i) scores.Add({workload, absl::UnavailableError("gone"), 1});
  const Results results{.steps = {scores.Finish()}};

  double last_s = 0;
  double answered = 0;
  double failed = 0;
  for (const Moment& moment : results.headline().timeline) {
    const double span_s = moment.time_s - std::exchange(last_s, moment.time_s);
    answered += span_s * moment.answered_per_s;
    failed += span_s * moment.errors_per_s;
  }
  EXPECT_NEAR(answered, 1, 1e-9);
  EXPECT_NEAR(failed, 37, 1e-9);
  EXPECT_THAT(AsHtml(results), testing::ContainsRegex("Failed calls so far.*<title>37</title>"));
}

}  // namespace
}  // namespace ridgeline::load
