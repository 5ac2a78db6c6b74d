// The queue has no threads, so these play the workers and say how long each batch took.
#include "engine/scheduler/job_queue.h"

#include <map>
#include <random>

#include "engine/scheduler/admission.h"
#include "engine/scheduler/machine.h"
#include "engine/scheduler/range_job.h"
#include "tests/support/files.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using enum absl::StatusCode;

constexpr ClientId kFlood = 1;
constexpr ClientId kTick = 2;

class Queue {
 public:
  explicit Queue(const Limits& limits = {})
      : queue_(limits, /*threads=*/1, std::make_shared<MemoryBudget>()) {}

  JobQueue* operator->() { return &queue_; }

  absl::Status Add(const CallControl& control, size_t queries, size_t bytes = 0) {
    std::unique_ptr<Job> job = std::make_unique<RangeJob>(queries, bytes, nullptr, nullptr);
    return queue_.Admit(job, control);
  }
  absl::Status Add(ClientId client, size_t queries, size_t bytes = 0) {
    return Add({.client = client}, queries, bytes);
  }

  std::vector<Part> WorkOneBatch(const BatchShape& shape = {2'048, 0.002, false}) {
    std::vector<Part> parts;
    queue_.Take(shape, parts);
    for (const Part& part : parts) {
      const ClientId client = part.ticket->control.client;
      const double seconds = static_cast<double>(part.slice.size()) * seconds_per_query[client];
      now_s += seconds;
      worked_s[client] += seconds;
      finished[client] += queue_.Retire(part, seconds) ? 1 : 0;
    }
    return parts;
  }

  std::map<ClientId, double> seconds_per_query{{kFlood, 1e-6}, {kTick, 1e-6}};
  std::map<ClientId, double> worked_s;
  std::map<ClientId, int> finished;
  double now_s = 0;

 private:
  JobQueue queue_;
};

TEST(JobQueue, ATickTakesTwiceItsOwnTimeHoweverManyAndDearTheFloodsQueriesAre) {
  for (const double flood_s : {1e-7, 1e-6, 3e-5}) {
    Queue queue;
    queue.seconds_per_query = {{kFlood, flood_s}, {kTick, 2e-7}};
    for (int i = 0; i < 3'000; ++i) ASSERT_TRUE(queue.Add(kFlood, 10'000).ok());
    for (int i = 0; i < 20; ++i) queue.WorkOneBatch();
    const double start_s = queue.now_s;
    ASSERT_TRUE(queue.Add(kTick, 100'000).ok());
    while (queue.finished[kTick] == 0) queue.WorkOneBatch();
    EXPECT_NEAR(queue.now_s - start_s, 2 * 0.02, 0.004) << flood_s;
  }
}

TEST(JobQueue, TimeSpentIdleIsNotSavedUp) {
  Queue queue;
  ASSERT_TRUE(queue.Add(kFlood, 10'000'000).ok());
  while (queue.now_s < 1) queue.WorkOneBatch();
  ASSERT_TRUE(queue.Add(kTick, 10'000'000).ok());
  while (queue.now_s < 1.2) queue.WorkOneBatch();
  EXPECT_NEAR(queue.worked_s[kTick], 0.1, 0.005);
}

TEST(JobQueue, OnlyAGpuBatchMixesClients) {
  for (const bool mixes : {false, true}) {
    Queue queue;
    for (ClientId client = 1; client <= 5; ++client) ASSERT_TRUE(queue.Add(client, 100).ok());
    EXPECT_EQ(queue.WorkOneBatch({65'536, 1, mixes}).size(), mixes ? 5 : 1);
  }
}

TEST(JobQueue, AClientIsRefusedOnceItsOwnBacklogIsTooLong) {
  Queue queue({.queue_wait_s = 0.1});
  for (int i = 0; i < 21; ++i) ASSERT_TRUE(queue.Add(kFlood, 1'000).ok());
  for (int i = 0; i < 10; ++i) queue.WorkOneBatch();
  while (queue->CheckWait({.client = kFlood}).ok()) ASSERT_TRUE(queue.Add(kFlood, 1'000).ok());
  EXPECT_NEAR(queue->load().jobs, 100, 3);
  EXPECT_EQ(BusyLimit(queue->CheckWait({.client = kFlood})), "max_queue_wait_s");
  EXPECT_TRUE(queue->CheckWait({.client = kTick}).ok());
  for (int i = 0; i < 2; ++i) queue.WorkOneBatch();
  EXPECT_TRUE(queue->CheckWait({.client = kFlood}).ok());
}

TEST(JobQueue, AFloodsCallThatWouldMissItsDeadlineIsRefused) {
  Queue queue({.queue_wait_s = 1'000});
  queue.seconds_per_query = {{kFlood, 1e-3}};
  for (int i = 0; i < 110; ++i) ASSERT_TRUE(queue.Add(kFlood, 1'000).ok());
  while (queue.finished[kFlood] < 10) queue.WorkOneBatch();
  const auto within = [](ClientId client, int seconds) {
    return CallControl{.deadline = std::chrono::system_clock::now() + std::chrono::seconds(seconds),
                       .client = client};
  };
  EXPECT_EQ(BusyLimit(queue->CheckWait(within(kFlood, 100))), "max_queue_wait_s");
  EXPECT_TRUE(queue->CheckWait(within(kFlood, 900)).ok());
  EXPECT_TRUE(queue->CheckWait(within(kTick, 1)).ok());
}

TEST(JobQueue, AFewLongRequestsAreNoFlood) {
  Queue queue({.queue_wait_s = 0.001});
  for (size_t i = 1; i < kFewRequests; ++i) ASSERT_TRUE(queue.Add(kFlood, 10'000'000).ok());
  queue.WorkOneBatch();
  EXPECT_TRUE(queue->CheckWait({.client = kFlood}).ok());
}

TEST(JobQueue, ThoseWhoFloodLeaveRoomForOneWhoDoesNot) {
  for (const Limits& limits : {Limits{.queued_requests = 1'000}, Limits{.queued_queries = 100'000},
                               Limits{.queued_bytes = 1'000'000}}) {
    Queue queue(limits);
    for (ClientId flood = 10; flood < 20; ++flood) {
      absl::Status status;
      while (status.ok()) status = queue.Add(flood, 100, 1'000);
      EXPECT_TRUE(BusyLimit(status).has_value()) << status;
    }
    EXPECT_LT(queue->load().jobs, 1'000);
    EXPECT_GT(queue->load().jobs, 900);
    EXPECT_TRUE(queue.Add(kTick, 100, 1'000).ok());
  }
}

TEST(JobQueue, ARequestThatCouldNeverFitIsNotCalledBusy) {
  Queue queue({.queued_bytes = 1'000});
  const absl::Status too_large = queue.Add(kTick, 1, 1'001);
  EXPECT_THAT(too_large, IsError(kResourceExhausted, "(max_queued_bytes); split it"));
  EXPECT_FALSE(BusyLimit(too_large).has_value());
  EXPECT_TRUE(queue.Add(kTick, 1, 1'000).ok());
}

TEST(JobQueue, UnwantedJobsLeaveWithoutWaitingForTheirTurn) {
  Queue queue;
  std::stop_source cancel;
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(queue.Add(kFlood, 30'000).ok());
  ASSERT_TRUE(queue.Add({.cancelled = cancel.get_token(), .client = kFlood}, 5, 700).ok());
  ASSERT_TRUE(queue.Add({.deadline = {}, .client = kFlood}, 5, 300).ok());
  cancel.request_stop();
  const std::vector<Part> dropped = queue.WorkOneBatch();
  ASSERT_EQ(dropped.size(), 2);
  EXPECT_EQ(dropped[0].ticket->status.code(), kCancelled);
  EXPECT_EQ(dropped[1].ticket->status.code(), kDeadlineExceeded);
  EXPECT_EQ(queue->load().bytes, 0);
  EXPECT_EQ(queue->waiting_queries()[Kernel::kNone], 100 * 30'000);
}

TEST(JobQueue, EveryQueryIsTakenOnceAndInOrder) {
  std::mt19937 random(1);
  Queue queue;
  std::map<std::shared_ptr<Ticket>, size_t> taken;
  size_t admitted = 0;
  for (int round = 0; round < 3'000 || !queue->empty(); ++round) {
    if (round < 3'000 && random() % 2 == 0) {
      const ClientId client = random() % 5;
      queue.seconds_per_query[client] = 1e-7 * static_cast<double>(1 + random() % 100);
      admitted +=
          queue.Add(client, random() % 3 == 0 ? random() % 50'000 : random() % 20).ok() ? 1 : 0;
    } else if (!queue->empty()) {
      for (const Part& part : queue.WorkOneBatch({4'096, 0.002, random() % 2 == 0}))
        EXPECT_EQ(std::exchange(taken[part.ticket], part.slice.end), part.slice.begin);
    }
  }
  EXPECT_EQ(taken.size(), admitted);
  for (const auto& [ticket, end] : taken) EXPECT_EQ(end, ticket->job->queries());
  EXPECT_EQ(queue->load().jobs + queue->load().queries + queue->waiting_queries()[Kernel::kNone],
            0);
}

void WriteAll(const Scratch& root, const std::map<std::string, std::string>& files) {
  for (const auto& [name, content] : files) {
    std::filesystem::create_directories(std::filesystem::path(root.Path(name)).parent_path());
    root.Write(name, content);
  }
}

int CoresOn64(const std::map<std::string, std::string>& files) {
  const Scratch root;
  WriteAll(root, files);
  return CoresWithinQuota(64, root.Path(""));
}

TEST(Memory, FollowsTheContainersLimitInEitherVersion) {
  const auto of_9000 = [](const std::map<std::string, std::string>& files) {
    const Scratch root;
    WriteAll(root, files);
    return MemoryWithinQuota(9'000, root.Path(""));
  };
  EXPECT_EQ(of_9000({{"proc/self/cgroup", "0::/a/b\n"},
                     {"sys/fs/cgroup/a/memory.max", "4000\n"},
                     {"sys/fs/cgroup/a/b/memory.max", "max\n"}}),
            4'000);
  for (const auto& [limit, bytes] :
       {std::pair("3000\n", 3'000), {"9223372036854771712\n", 9'000}}) {
    EXPECT_EQ(of_9000({{"proc/self/cgroup", "5:memory:/docker/5f2c\n"},
                       {"sys/fs/cgroup/memory/memory.limit_in_bytes", limit}}),
              bytes);
  }
}

TEST(Cores, FollowTheContainersLimit) {
  const auto in_container = [](const char* limit) {
    return CoresOn64({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", limit}});
  };
  EXPECT_EQ(in_container("200000 100000\n"), 2);
  EXPECT_EQ(in_container("250000 100000\n"), 3);
  EXPECT_EQ(in_container("10000 100000\n"), 1);
  for (const char* none : {"max 100000\n", "9900000 100000\n", "", "5 0\n"})
    EXPECT_EQ(in_container(none), 64) << none;
  EXPECT_EQ(CoresOn64({}), 64);
}

TEST(Cores, FollowTheTightestGroupAboveInEitherVersion) {
  EXPECT_EQ(CoresOn64({{"proc/self/cgroup", "0::/a.slice/b.service\n"},
                       {"sys/fs/cgroup/a.slice/cpu.max", "300000 100000\n"},
                       {"sys/fs/cgroup/a.slice/b.service/cpu.max", "800000 100000\n"},
                       {"sys/fs/cgroup/other.slice/cpu.max", "100000 100000\n"}}),
            3);
  for (const auto& [quota, cores] : {std::pair("400000\n", 4), {"-1\n", 64}}) {
    EXPECT_EQ(CoresOn64({{"proc/self/cgroup", "4:cpuset:/x\n3:cpu,cpuacct:/docker/5f2c\n"},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", quota},
                         {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
              cores);
  }
}

}  // namespace
}  // namespace ridgeline
