#include "loadtest/load/driver.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "clients/cli/failure.h"

namespace ridgeline::load {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::milliseconds kPauseAfterError{20};
constexpr std::chrono::milliseconds kLongestNap{100};

Clock::time_point After(Clock::time_point start, double seconds) {
  return start + std::chrono::duration_cast<Clock::duration>(Seconds(seconds));
}

double MillisecondsSince(Clock::time_point then) {
  return 1e3 * Seconds(Clock::now() - then).count();
}

}  // namespace

std::vector<Connection> Connect(const ClientOptions& options, int connections) {
  std::vector<Connection> made;
  made.reserve(connections);
  for (int i = 0; i < connections; ++i) {
    const Connection& connection = made.emplace_back(options);
    if (!connection.channel()->WaitForConnected(connection.NextDeadline() +
                                                std::chrono::seconds(5)))
      throw cli::Failure("connection ", i + 1, " to ", options.address, " cannot be made");
  }
  return made;
}

Driver::Driver(std::vector<Connection> connections, const std::vector<Workload>& workloads,
               const std::atomic<bool>& interrupted)
    : workloads_(workloads),
      interrupted_(interrupted),
      connections_(std::move(connections)),
      credits_(workloads.size()),
      orders_made_(workloads.size()),
      sends_(workloads.size()),
      callers_(workloads.size()) {
  for (size_t i = 0; i < connections_.size(); ++i) {
    for (size_t j = 0; j < workloads.size(); ++j) {
      if (i > 0 && workloads[j].is_exercise) continue;
      callers_[j].push_back(
          MakeCaller(connections_[i], workloads[j], std::bind_front(&Driver::Hear, this)));
    }
  }
}

// The last answer can come before its Send has returned.
Driver::~Driver() {
  MutexLock lock(mutex_);
  while (sending_ > 0) changed_.wait_for(lock, std::chrono::milliseconds(1));
}

Step Driver::Run(const Pacing& pacing, const Watcher& watcher) {
  Scoreboard scores(watcher, [this] {
    const MutexLock lock(mutex_);
    return in_flight_;
  });
  {
    const MutexLock lock(mutex_);
    scores_ = &scores;
    has_rate_ = pacing.rate.has_value();
    ended_in_time_ = 0;
    start_ = Clock::now();
    end_ = After(start_, pacing.duration_s);
  }
  {
    const std::jthread checking(std::bind_front(&Driver::CheckTimeouts, this));
    Pace(pacing);
  }
  Step step = scores.Finish();
  step.rate = pacing.rate;
  step.concurrency = pacing.in_flight;
  const MutexLock lock(mutex_);
  scores_ = nullptr;
  // One slow call at the end must not thin out the rate of all the others.
  const double sending_s =
      std::max(Seconds(end_ - start_).count(),
               static_cast<double>(step.total.calls) / pacing.rate.value_or(HUGE_VAL));
  const double share_in_time =
      static_cast<double>(ended_in_time_) / static_cast<double>(step.total.calls);
  step.elapsed_s = std::max(sending_s, std::fmin(step.elapsed_s, sending_s / share_in_time));
  return step;
}

void Driver::Pace(const Pacing& pacing) {
  MutexLock lock(mutex_);
  for (int i = 0; !pacing.rate.has_value() && i < pacing.in_flight; ++i)
    Send(NextOrder(Clock::now()), lock);
  for (double sent = 0;;) {
    const Clock::time_point now = Clock::now();
    if (interrupted_) end_ = std::min(end_, now);
    const Clock::time_point due =
        pacing.rate.has_value() ? After(start_, std::min(sent / *pacing.rate, pacing.duration_s))
                                : end_;
    const bool has_more = due < end_;
    if (!has_more && in_flight_ == 0 && (pacing.rate.has_value() || now >= end_)) break;
    is_full_ = std::cmp_greater_equal(in_flight_, pacing.in_flight) && has_more;

    if (!delayed_.empty() && delayed_.begin()->first <= now) {
      Send(delayed_.extract(delayed_.begin()).mapped(), lock);
    } else if (has_more && due <= now && !is_full_) {
      ++sent;
      scores_->AddSendLag(MillisecondsSince(due));
      Send(NextOrder(due), lock);
    } else {
      Clock::time_point wake =
          has_more && !is_full_ ? std::min(due, now + kLongestNap) : now + kLongestNap;
      if (!delayed_.empty()) wake = std::min(wake, delayed_.begin()->first);
      changed_.wait_until(lock, wake);
    }
  }
}

// Each workload comes round as evenly as its weight allows.
Order Driver::NextOrder(Clock::time_point due) {
  double total = 0;
  for (size_t i = 0; i < workloads_.size(); ++i) {
    credits_[i] += workloads_[i].weight;
    total += workloads_[i].weight;
  }
  const size_t chosen = std::ranges::max_element(credits_) - credits_.begin();
  credits_[chosen] -= total;
  ++in_flight_;
  return {chosen, orders_made_[chosen]++ % std::max<size_t>(workloads_[chosen].requests.size(), 1),
          due};
}

// It lets go of the lock meanwhile: the answer may come at once.
void Driver::Send(Order order, Lock& lock) {
  ++order.attempts;
  Caller& caller =
      *callers_[order.workload][sends_[order.workload]++ % callers_[order.workload].size()];
  ++sending_;
  lock.unlock();
  caller.Send(order);
  lock.lock();
  --sending_;
}

void Driver::Hear(const Order& order, const Outcome& outcome) {
  MutexLock lock(mutex_);
  const Clock::time_point now = Clock::now();
  if (!outcome.grpc_has_retried && MayPass(outcome.status) &&
      order.attempts < connections_.front().options().max_attempts) {
    delayed_.emplace(now + (kPauseAfterError * (1 << 2 * (order.attempts - 1))), order);
    return changed_.notify_one();
  }
  Count(order, outcome);
  --in_flight_;
  if (has_rate_ || now >= end_) {
    if (is_full_ || in_flight_ == 0) changed_.notify_one();
  } else if (outcome.status.ok()) {
    Send(NextOrder(now), lock);
  } else {
    delayed_.emplace(now + kPauseAfterError, NextOrder(now + kPauseAfterError));
    changed_.notify_one();
  }
}

void Driver::Count(const Order& order, const Outcome& outcome) {
  const Connection& connection = connections_.front();
  const Workload& workload = workloads_[order.workload];
  absl::Status status = outcome.status.ok()
                            ? absl::OkStatus()
                            : connection.Explain(outcome.status, outcome.request_id);
  bool differs = false;
  if (status.ok() && !outcome.terrain_hash.empty()) {
    status = connection.CheckTerrain(outcome.terrain_hash);
    differs =
        digests_.try_emplace({order.workload, order.request, outcome.terrain_hash}, outcome.digest)
            .first->second != outcome.digest;
  }
  scores_->Add({workload.name, status, MillisecondsSince(order.due), workload.queries,
                outcome.terrain_hash, differs, workload.is_exercise});
  ended_in_time_ += Clock::now() <= end_ ? 1 : 0;
}

void Driver::CheckTimeouts(const std::stop_token& stop) {
  std::condition_variable_any never;
  Mutex own;
  MutexLock lock(own);
  while (!never.wait_for(lock, stop, kLongestNap, [&stop] { return stop.stop_requested(); })) {
    for (const auto& of_workload : callers_) {
      for (const std::unique_ptr<Caller>& caller : of_workload) caller->CheckTimeouts();
    }
  }
}

}  // namespace ridgeline::load
