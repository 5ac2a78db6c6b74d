// ByteBudget: the memory that calls hold in messages, from a request's arrival until its reply has
// been read. It is a part of the MemoryBudget, with a limit of its own. Safe to use from any
// thread.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "base/mutex.h"
#include "engine/limits.h"
#include "engine/scheduler/job.h"
#include "server/monitoring/metrics.h"

namespace ridgeline {

// A request, what it is converted to, and a reply of about its size.
inline size_t BytesToAnswer(size_t request_bytes) { return 3 * request_bytes; }

class ByteBudget {
 public:
  using Clock = std::chrono::steady_clock;

  // One call's part. It is for one thread at a time.
  class Account {
   public:
    struct Return {
      size_t bytes;
      void operator()(Account* account) const { account->GiveBack(bytes); }
    };
    // Returns its bytes when it is destroyed, which must be before the account is.
    using Share = std::unique_ptr<Account, Return>;

    // When memory is short, `cancel` is called if the call has long been waiting for its client.
    Account(ByteBudget& budget, ClientId client, std::function<void()> cancel);
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account() { Close(); }

    // `already` is what it holds for the same request, which is judged as a whole.
    absl::StatusOr<Share> Take(size_t bytes, size_t already = 0);
    // With true, the wait is counted from the first time since it was false.
    void SetWaitsForClient(bool waits);
    // Returns everything. Afterwards neither `cancel` nor the budget is used.
    void Close();

   private:
    friend ByteBudget;
    static constexpr Clock::time_point kNever = Clock::time_point::max();

    void GiveBack(size_t bytes);

    ByteBudget* budget_;
    const ClientId client_;
    const std::function<void()> cancel_;
    std::atomic<Clock::time_point> waiting_since_ = kNever;
    // Under the budget's lock.
    std::list<Account*>::iterator place_;
    size_t bytes_ = 0;
    Reservation memory_;
    bool is_cancelled_ = false;
  };

  ByteBudget(const Limits& limits, std::shared_ptr<MemoryBudget> memory, Metrics& metrics)
      : limit_(limits.held_bytes),
        timeout_(limits.stall_s),
        memory_(std::move(memory)),
        metrics_(metrics) {}

  size_t used() const;
  size_t calls() const;

 private:
  void Credit(Account& account, size_t bytes) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void CancelStalled(size_t wanted) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const size_t limit_;
  const std::chrono::duration<double> timeout_;
  const std::shared_ptr<MemoryBudget> memory_;
  Metrics& metrics_;

  mutable Mutex mutex_;
  std::list<Account*> accounts_ ABSL_GUARDED_BY(mutex_);
  std::unordered_map<ClientId, size_t> used_by_ ABSL_GUARDED_BY(mutex_);
  size_t used_ ABSL_GUARDED_BY(mutex_) = 0;
  Clock::time_point next_look_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
