// A ProgressLog tells, every two seconds, how far a long load has come. A quicker one says nothing.
#pragma once

#include <condition_variable>
#include <string>
#include <thread>

#include "base/mutex.h"

namespace ridgeline {

class ProgressLog {
 public:
  ProgressLog() : teller_([this](const std::stop_token& stopped) { Tell(stopped); }) {}

  // A fraction of 0 is for a step that cannot measure itself.
  void Note(const std::string& step, double fraction);

 private:
  void Tell(const std::stop_token& stopped);

  Mutex mutex_;
  std::string step_ ABSL_GUARDED_BY(mutex_) = "opening the files";
  double fraction_ ABSL_GUARDED_BY(mutex_) = 0;
  std::jthread teller_;
};

}  // namespace ridgeline
