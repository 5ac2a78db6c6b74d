#include "engine/planning/planner.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <functional>
#include <optional>
#include <system_error>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "engine/scheduler/admission.h"
#include "engine/scheduler/job_queue.h"

namespace ridgeline {
namespace {

// On a busy core a planner then gets about a tenth of the time.
constexpr int kNiceness = 10;
constexpr std::chrono::milliseconds kSweepInterval{50};
// Beyond those that can run at once, searches that may be under way: for one client, and for all.
constexpr int kMoreForAClient = 4;
constexpr size_t kMoreForAll = 256;

}  // namespace

struct Planner::Call {
  bool has_more() const { return status.ok() && next_task < work.tasks; }

  CallControl control;
  PlannerWork work;
  size_t next_task = 0;
  int working = 0;
  absl::Status status;
  std::chrono::steady_clock::time_point admitted = std::chrono::steady_clock::now();
};

Planner::Planner(int threads, const Limits& limits)
    : threads_per_client_(threads),
      limits_(limits),
      niceness_(getpriority(PRIO_PROCESS, gettid()) + kNiceness),
      slices_(threads),
      sweeper_(std::bind_front(&Planner::Sweep, this)) {}

Planner::~Planner() {
  MutexLock lock(mutex_);
  while (unfinished_ > 0) changed_.wait(lock);
  const std::vector<std::jthread> threads = std::move(threads_);
  lock.unlock();
}

size_t Planner::unfinished_requests() const {
  const MutexLock lock(mutex_);
  return unfinished_;
}

void Planner::Start(const CallControl& control, PlannerWork work) {
  MutexLock lock(mutex_);
  if (const absl::Status room = CheckRoom(control.client); !room.ok()) {
    lock.unlock();
    return work.finish(room);
  }
  Lane& lane = lanes_[control.client];
  ++unfinished_;
  // A newcomer goes behind those who are waiting, or a run of newcomers could shut them out.
  if (lane.unfinished++ == 0) lane.last_turn = turns_;
  lane.waiting.push_back(std::make_shared<Call>(Call{control, std::move(work)}));
  AddThreadIfNeeded();
  changed_.notify_all();
}

absl::Status Planner::CheckRoom(ClientId client) const {
  const auto found = lanes_.find(client);
  const size_t own = found == lanes_.end() ? 0 : found->second.unfinished;
  if (!HasRoom(limits_.route_requests, unfinished_, own, 1))
    return NoRoom("max_route_requests", limits_.route_requests, 1, "requests for routes");
  if (own < kFewRequests) return absl::OkStatus();
  // While this lane goes round, each of the others gets as many turns, if it can use them.
  double wait_s = 0;
  for (const auto& [other, lane] : lanes_) {
    const size_t turns = std::min(lane.waiting.size(), found->second.waiting.size());
    wait_s += static_cast<double>(turns) * lane.task_s / threads_per_client_;
  }
  if (wait_s <= limits_.queue_wait_s) return absl::OkStatus();
  return Busy("max_queue_wait_s",
              absl::StrFormat("behind this client's other routes, this one would wait over %g s",
                              limits_.queue_wait_s));
}

std::shared_ptr<Planner::Call> Planner::NextCall() const {
  const auto place = [](const Lane& lane) { return std::tuple(lane.working, lane.last_turn); };
  const Lane* best = nullptr;
  std::shared_ptr<Call> next;
  for (const auto& [client, lane] : lanes_) {
    if (lane.working == threads_per_client_ + kMoreForAClient ||
        (best != nullptr && place(*best) <= place(lane)))
      continue;
    // More searches gain a request nothing, but let one that has none go ahead.
    const auto call = std::ranges::find_if(lane.waiting, [&](const std::shared_ptr<Call>& waiting) {
      return lane.working < threads_per_client_ || waiting->working == 0;
    });
    if (call == lane.waiting.end()) continue;
    best = &lane;
    next = *call;
  }
  return next;
}

void Planner::AddThreadIfNeeded() {
  if (busy_threads_ < threads_.size() || threads_.size() == threads_per_client_ + kMoreForAll ||
      NextCall() == nullptr)
    return;
  try {
    threads_.emplace_back(std::bind_front(&Planner::Work, this));
  } catch (const std::system_error&) {
    return;  // The system allows no more, so the call waits for one that there is.
  }
}

void Planner::Work(const std::stop_token& stop) {
  // On Linux this is the thread's own.
  setpriority(PRIO_PROCESS, gettid(), niceness_);
  std::shared_ptr<Call> call;
  std::optional<TimeSlices::Runner> runner;
  PlannerWork::Worker worker;  // of `call`
  // It is held from the end of one task to the start of the next. Otherwise an idle thread would
  // take this one's place, and cost the same ground again.
  MutexLock lock(mutex_);
  while (true) {
    if (call != nullptr && NextCall() != call) {
      lock.unlock();
      worker = nullptr;
      runner.reset();
      call.reset();
      lock.lock();
      continue;
    }
    if (!changed_.wait(lock, stop, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
          return NextCall() != nullptr;
        }))
      return;
    call = NextCall();
    Lane& lane = lanes_.at(call->control.client);
    std::erase(lane.waiting, call);
    lane.last_turn = ++turns_;
    const size_t task = call->next_task++;
    ++call->working;
    ++lane.working;
    if (call->has_more()) lane.waiting.push_back(call);
    ++busy_threads_;
    AddThreadIfNeeded();
    lock.unlock();

    WorkMeter* const meter = call->control.meter.get();
    std::optional<SearchTimer> timer(meter);
    if (worker == nullptr) {
      runner.emplace(slices_, call->control);
      if (task == 0 && meter != nullptr)
        meter->NoteWait(std::chrono::steady_clock::now() - call->admitted);
      worker = call->work.make_worker([&runner] { runner->Pause(); });
    }
    const auto start = std::chrono::steady_clock::now();
    const absl::Status wanted = CheckWanted(call->control);
    const absl::Status status = wanted.ok() ? worker(task) : wanted;
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    timer.reset();
    lock.lock();
    --busy_threads_;
    if (!Record(*call, status, taken.count())) continue;
    lock.unlock();
    std::exchange(call->work.finish, nullptr)(call->status);
    lock.lock();
  }
}

// Every search may be deep in somebody's long route.
void Planner::Sweep(const std::stop_token& stop) {
  std::condition_variable_any never;
  MutexLock lock(mutex_);
  while (changed_.wait(lock, stop, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return unfinished_ > 0;
  }) && !stop.stop_requested()) {
    never.wait_for(lock, stop, kSweepInterval, [] { return false; });
    std::vector<std::shared_ptr<Call>> dropped;
    for (auto& [client, lane] : lanes_) {
      std::erase_if(lane.waiting, [&](const std::shared_ptr<Call>& call) {
        call->status = CheckWanted(call->control);
        if (!call->status.ok() && call->working == 0) dropped.push_back(call);
        return !call->status.ok();
      });
    }
    for (const std::shared_ptr<Call>& call : dropped) Retire(*call);
    lock.unlock();
    for (const std::shared_ptr<Call>& call : dropped)
      std::exchange(call->work.finish, nullptr)(call->status);
    lock.lock();
  }
}

bool Planner::Record(Call& call, const absl::Status& status, double seconds) {
  Lane& lane = lanes_.at(call.control.client);
  --lane.working;
  changed_.notify_all();
  call.status.Update(status);
  if (status.ok()) lane.task_s += (seconds - lane.task_s) / (lane.task_s == 0 ? 1 : 8);
  if (!call.status.ok())
    std::erase_if(lane.waiting, [&](const auto& other) { return other.get() == &call; });
  const bool is_finished = --call.working == 0 && !call.has_more();
  if (is_finished) Retire(call);
  return is_finished;
}

void Planner::Retire(const Call& call) {
  if (--unfinished_ == 0) changed_.notify_all();
  if (--lanes_.at(call.control.client).unfinished == 0) lanes_.erase(call.control.client);
}

}  // namespace ridgeline
