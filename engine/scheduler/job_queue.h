// The JobQueue admits jobs and cuts them into batches, by fair queueing between clients.
#pragma once

#include <chrono>
#include <cstddef>
#include <deque>
#include <memory>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "engine/limits.h"
#include "engine/scheduler/job.h"

namespace ridgeline {

// An admitted job and its progress.
struct Ticket {
  std::unique_ptr<Job> job;
  CallControl control;
  std::chrono::steady_clock::time_point admitted;
  Reservation memory;
  absl::Status status;
  size_t next_query = 0;
  size_t turn_work = 0;
  int open_parts = 0;
};

// One job's share of a batch. The slice of a dropped job is empty.
struct Part {
  size_t work() const { return slice.size() * ticket->job->weight(); }

  std::shared_ptr<Ticket> ticket;
  Slice slice;
  double charged_s = 0;  // to its client, in advance
};

struct BatchShape {
  size_t work;     // queries times their weights
  double seconds;  // that one client's part may be expected to take
  bool mixes_clients;
};

// OK while the caller still wants an answer.
absl::Status CheckWanted(const CallControl& control);

// Admission and batching, with no threads or locks of its own. A batch is whatever is waiting, up
// to a size: small requests merge when the workers are busy, and none waits when they are not.
//
// Each client has a lane, and the next batch comes from the lane that has had the least of the
// workers' time. One line can cost a hundred times another, so that time is measured.
class JobQueue {
 public:
  // A job goes to the back of its lane after this much, so that it cannot hold up the rest.
  static constexpr size_t kTurnWork = 32'768;

  JobQueue(const Limits& limits, int threads, std::shared_ptr<MemoryBudget> memory)
      : limits_(limits), threads_(threads), memory_(std::move(memory)) {}

  bool empty() const { return busy_lanes_.empty(); }
  const PerKernel<size_t>& waiting_queries() const { return waiting_queries_; }
  const QueueLoad& load() const { return load_; }

  // The first of the next batch. The queue must not be empty.
  const Job& NextJob() const;

  // An error if this client's next job would wait too long for its first turn.
  absl::Status CheckWait(const CallControl& control) const;
  // Takes the job only if it returns OK.
  absl::Status Admit(std::unique_ptr<Job>& job, const CallControl& control);

  // Fills `parts`, which must be empty, with one batch of one kernel's jobs. Jobs that are no
  // longer wanted leave the queue here.
  void Take(const BatchShape& shape, std::vector<Part>& parts);

  // Returns true if that was the last of its job, which the caller must then finish.
  bool Retire(const Part& part, double seconds_taken);

 private:
  // It lasts while the client has a job.
  struct Lane {
    double SecondsFor(size_t work) const;

    std::deque<std::shared_ptr<Ticket>> waiting;
    QueueLoad load;
    size_t round_work = 0;  // of one turn for each that is waiting
    double served_s = 0;
    // Of the latest batches.
    double recent_s = 0;
    double recent_work = 0;
  };

  void TakeFrom(Lane& lane, const BatchShape& shape, Kernel kernel, size_t& room,
                std::vector<Part>& parts);
  Part Cut(Lane& lane, const std::shared_ptr<Ticket>& ticket, size_t max_queries);
  void DropUnwanted(std::vector<Part>& parts);

  const Limits limits_;
  const int threads_;
  const std::shared_ptr<MemoryBudget> memory_;
  std::unordered_map<ClientId, Lane> lanes_;
  std::vector<Lane*> busy_lanes_;  // in which a job is waiting

  QueueLoad load_;
  PerKernel<size_t> waiting_queries_;
  double served_s_ = 0;  // where a lane that has been idle starts from
  std::chrono::steady_clock::time_point next_sweep_;
};

}  // namespace ridgeline
