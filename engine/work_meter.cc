#include "engine/work_meter.h"

#include <ctime>

namespace ridgeline {
namespace {

thread_local int search_timers = 0;

WorkMeter::Seconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

SearchTimer::SearchTimer(WorkMeter* meter) : meter_(meter), start_(ThreadTime()) {
  ++search_timers;
}

SearchTimer::~SearchTimer() {
  if (--search_timers == 0 && meter_ != nullptr)
    meter_->Add(WorkStage::kSearch, ThreadTime() - start_);
}

bool SearchTimer::IsRunning() { return search_timers > 0; }

}  // namespace ridgeline
