// The Recorder writes what clients ask to a file, on a thread of its own. No call waits for the
// disk: if that falls behind, calls are left out and counted. Safe to share between threads.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "proto/recording/format.h"
#include "server/monitoring/server_state.h"

namespace ridgeline {

class Recorder {
 public:
  using Clock = std::chrono::steady_clock;

  ~Recorder() { Close(); }

  // Until then it is off. An earlier recording at `path` is renamed, and any other file refused.
  absl::Status Open(const std::string& path, uint64_t max_bytes);
  // Writes what is left.
  void Close();

  bool is_on() const { return is_on_; }
  // Asked before any work is spent on recording a call. If it says no, that counts as missed.
  bool TakesCall();
  uint64_t NewRun() { return ++runs_; }
  void Add(Clock::time_point began, recording::Entry entry);

  std::optional<RecordingState> Describe() const;

 private:
  void Run(const std::stop_token& stop);
  // Returns why the recording must end, if it must.
  std::optional<std::string> Write(std::vector<recording::Entry>& entries);
  absl::Status Flush();

  std::string path_;
  uint64_t max_bytes_ = 0;
  Clock::time_point start_;
  std::atomic<bool> is_on_ = false;
  std::atomic<uint64_t> runs_ = 0;
  std::atomic<uint64_t> missed_calls_ = 0;
  std::atomic<uint64_t> written_bytes_ = 0;
  std::atomic<size_t> waiting_bytes_ = 0;

  // The thread's own.
  int file_ = -1;
  std::string unwritten_;
  uint64_t told_of_missed_ = 0;

  Mutex mutex_;
  std::condition_variable_any filling_;
  std::vector<recording::Entry> waiting_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace ridgeline
