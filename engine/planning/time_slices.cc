#include "engine/planning/time_slices.h"

#include <algorithm>
#include <utility>

#include "engine/scheduler/job_queue.h"

namespace ridgeline {
namespace {

constexpr std::chrono::milliseconds kTimeSlice{5};
constexpr std::chrono::milliseconds kBetweenChecks{50};

}  // namespace

TimeSlices::Runner::Runner(TimeSlices& slices, CallControl control)
    : slices_(slices), control_(std::move(control)) {
  MutexLock lock(slices_.mutex_);
  // A slice behind, or a run of newcomers could shut out those who are waiting.
  ++slices_.shares_.try_emplace(control_.client, Share{slices_.served_ + kTimeSlice})
        .first->second.runners;
  Await(lock);
}

TimeSlices::Runner::~Runner() {
  const MutexLock lock(slices_.mutex_);
  EndTurn();
  if (--slices_.shares_.at(control_.client).runners == 0) slices_.shares_.erase(control_.client);
  slices_.WakeNext();
}

void TimeSlices::Runner::Pause() {
  if (Clock::now() - began_ < kTimeSlice) return;
  MutexLock lock(slices_.mutex_);
  EndTurn();
  Await(lock);
}

void TimeSlices::Runner::Await(MutexLock& lock) {
  may_run_ = false;
  slices_.waiting_.push_back(this);
  slices_.WakeNext();
  while (!may_run_ && CheckWanted(control_).ok()) woken_.wait_for(lock, kBetweenChecks);
  if (!may_run_) {
    std::erase(slices_.waiting_, this);
    --slices_.free_;
  }
  began_ = Clock::now();
}

void TimeSlices::Runner::EndTurn() {
  const Clock::duration taken = Clock::now() - began_;
  served_ += taken;
  slices_.shares_.at(control_.client).served += taken;
  ++slices_.free_;
}

void TimeSlices::WakeNext() {
  if (free_ <= 0 || waiting_.empty()) return;
  const auto next = std::ranges::min_element(waiting_, {}, [this](const Runner* runner) {
    mutex_.AssertHeld();
    return std::pair(shares_.at(runner->control_.client).served, runner->served_);
  });
  Runner& runner = **next;
  waiting_.erase(next);
  --free_;
  // It moves on even while only newcomers run.
  served_ = std::max(served_, shares_.at(runner.control_.client).served);
  runner.may_run_ = true;
  runner.woken_.notify_one();
}

}  // namespace ridgeline
