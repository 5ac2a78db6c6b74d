#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "server/pipeline/job.h"

namespace ridgeline {

// What may be admitted and unfinished at one time.
struct QueueLimits {
  size_t jobs = 10'000;
  size_t queries = size_t{1} << 30;
  size_t bytes = size_t{1} << 30;
};

// An admitted job and its progress.
struct Ticket {
  std::unique_ptr<Job> job;
  CallControl control;
  std::chrono::steady_clock::time_point admitted;
  absl::Status status;
  size_t next_query = 0;
  size_t turn_queries = 0;
  int open_parts = 0;
};

// One job's share of a batch. The slice of a dropped job is empty.
struct Part {
  std::shared_ptr<Ticket> ticket;
  Slice slice;
};

// OK while the caller still wants an answer.
absl::Status CheckWanted(const CallControl& control);

// Admission and batching, with no threads or locks of its own. A batch is whatever is waiting, up
// to a size: small requests merge when the workers are busy, and none waits when they are not.
class JobQueue {
 public:
  // A job goes to the back after this many queries, so that a large one cannot hold up the rest.
  static constexpr size_t kTurnQueries = 32'768;

  explicit JobQueue(const QueueLimits& limits) : limits_(limits) {}

  bool empty() const { return waiting_.empty(); }
  size_t waiting_queries() const { return waiting_queries_; }
  size_t unfinished_jobs() const { return held_.jobs; }

  // Takes the job only if it returns OK.
  absl::Status Admit(std::unique_ptr<Job>& job, const CallControl& control);

  // Appends parts for up to `max_queries`. Jobs that are no longer wanted leave the queue here.
  void Take(size_t max_queries, std::vector<Part>& parts);

  // Returns true if that was the last of its job, which the caller must then finish.
  bool Retire(const Part& part);

 private:
  QueueLimits limits_;
  QueueLimits held_{0, 0, 0};
  std::deque<std::shared_ptr<Ticket>> waiting_;
  size_t waiting_queries_ = 0;
};

}  // namespace ridgeline
