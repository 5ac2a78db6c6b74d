#include <gtest/gtest.h>

#include <map>

#include "absl/strings/str_cat.h"
#include "server/monitoring/caller.h"
#include "server/monitoring/name_table.h"

namespace ridgeline {
namespace {

using Counts = NameTable<int>;

std::map<std::string, int> RowsOf(const Counts& table) {
  std::map<std::string, int> rows;
  table.ForEach([&](const std::string& name, int count) { rows[name] = count; });
  return rows;
}

TEST(NameTable, AHeavyLatecomerGetsANameAmongEndlessLightOnes) {
  Counts table;
  Counts::Clock::time_point now = Counts::Clock::now();
  for (int step = 0; step < 3'000; ++step, now += std::chrono::milliseconds(10)) {
    ++table.Find(absl::StrCat("steady-", step % 64), 1, now);
    if (step < 64) continue;
    ++table.Find(absl::StrCat("passing-", step), 0.1, now);
    ++table.Find("heavy", 0.5, now);
    ASSERT_EQ(RowsOf(table).size(), Counts::kMaxNames + 1);
  }
  EXPECT_EQ(RowsOf(table)["heavy"], 2'000);
}

TEST(NameTable, IdleNamesMakeWayAtOnceButOnlyWhenTheyMust) {
  Counts table;
  const Counts::Clock::time_point start = Counts::Clock::now();
  for (size_t i = 0; i < Counts::kMaxNames; ++i) ++table.Find(absl::StrCat(i), 1, start);
  const Counts::Clock::time_point later = start + 2 * Counts::kIdle;
  ++table.Find("7", 1, later);
  EXPECT_EQ(RowsOf(table).size(), Counts::kMaxNames + 1);
  ++table.Find("new", 1, later);
  EXPECT_EQ(RowsOf(table), (std::map<std::string, int>{{"7", 2}, {"new", 1}, {"(other)", 0}}));
}

TEST(Caller, OneWithNoNameIsKnownByItsAddress) {
  EXPECT_EQ(Caller::Of({}, "ipv4:10.0.0.7:5123").name, "10.0.0.7");
  const Caller caller = Caller::Of({.client = "/"}, "ipv6:%5B::1%5D:5123");
  EXPECT_EQ(caller.client, "[::1]/5123");
  EXPECT_EQ(caller.peer, "[::1]:5123");
}

TEST(Caller, OnlyAValidTraceparentIsTakenUp) {
  const std::string trace = "4bf92f3577b34da6a3ce929d0e0e4736";
  const std::string ids = "-" + trace + "-00f067aa0ba902b7-";
  for (const std::string& good : {"00" + ids + "01", "00" + ids + "00", "cc" + ids + "01-more-yet"})
    EXPECT_EQ(Caller::Of({.traceparent = good}, "").trace_id, trace) << good;
  for (const std::string& bad :
       {"ff" + ids + "01", "00" + ids + "01-more", "00" + ids + "1", "0G" + ids + "01", ids,
        "00-" + std::string(32, '0') + "-00f067aa0ba902b7-01",
        "00-" + trace + "-0000000000000000-01", std::string()}) {
    const Caller caller = Caller::Of({.traceparent = bad}, "");
    EXPECT_EQ(caller.trace_id, "") << bad;
    EXPECT_EQ(caller.request_id.size(), 16);
  }
}

}  // namespace
}  // namespace ridgeline
