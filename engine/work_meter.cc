#include "engine/work_meter.h"

#include <ctime>
#include <utility>

namespace ridgeline {
namespace {

thread_local SearchTimer* running = nullptr;

WorkMeter::Seconds ThreadTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

SearchTimer::SearchTimer(WorkMeter* meter) : meter_(meter) {
  if (meter == nullptr || running != nullptr) return;
  running = this;
  start_ = ThreadTime();
}

SearchTimer::~SearchTimer() {
  if (running != this) return;
  Flush();
  running = nullptr;
}

bool SearchTimer::IsRunning() { return running != nullptr; }

void SearchTimer::Flush() {
  if (running == nullptr) return;
  const WorkMeter::Seconds now = ThreadTime();
  running->meter_->Add(WorkStage::kSearch, now - std::exchange(running->start_, now));
}

}  // namespace ridgeline
