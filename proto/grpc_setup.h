#pragma once

#include "absl/synchronization/mutex.h"

namespace ridgeline {

// For the start of a program that makes or answers many calls. Debian's Abseil looks for deadlocks
// on every lock that gRPC takes, which is about a fifth of a small call's cost.
inline void TuneGrpc() { absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore); }

}  // namespace ridgeline
