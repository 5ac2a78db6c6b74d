// The Stage is what the players of one replay share: its connections, its clock, and the judging of
// answers. Safe to share between threads.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <functional>
#include <string>
#include <vector>

#include "clients/cpp/connection.h"
#include "loadtest/load/scoreboard.h"
#include "proto/recording/format.h"

namespace ridgeline::load {

struct ReplayOptions {
  double speed = 1;  // If it is infinite, each call goes as soon as there is room for it.
  int copies = 1;    // at once
  int repeats = 1;   // one after another
  int max_in_flight = 1;
};

// What a replayed request got.
struct Reply {
  absl::Status status;
  uint64_t digest = 0;
  std::string terrain_hash;
};

class Stage {
 public:
  using Clock = std::chrono::steady_clock;

  Stage(std::vector<Connection> connections, const ReplayOptions& options, const Watcher& watcher,
        const std::atomic<bool>& interrupted)
      : connections_(std::move(connections)),
        options_(options),
        interrupted_(interrupted),
        scores_(watcher, [this] { return in_flight(); }) {}

  // Each copy of a recorded client is a client of its own.
  Connection ConnectionFor(const std::string& client, int copy) const;
  // The longest to wait for an answer.
  Clock::duration Patience(const recording::RecordedAnswer& recorded) const;

  // The recording's time 0 is now.
  void Rewind();
  // Returns false if the replay has been interrupted.
  bool AwaitTime(double time_s) const;

  // Waits for room, and returns once it has been sent. `done` runs when it has been judged.
  void Play(const recording::RecordedCall& call, double time_s, const std::string& scene, int copy,
            std::function<void()> done = nullptr);
  void AwaitCalls();
  size_t in_flight() const;

  // `describe` says which request it was. If it is null, a difference is only counted. Returns
  // whether there was one.
  bool Judge(const std::string& workload, const recording::RecordedAnswer& recorded,
             const Reply& reply, Clock::time_point since,
             const std::function<std::string()>& describe);
  std::pair<Step, ReplayCheck> Finish();

 private:
  Clock::time_point Due(double time_s) const;

  const std::vector<Connection> connections_;
  const ReplayOptions options_;
  const std::atomic<bool>& interrupted_;
  std::atomic<Clock::time_point> start_;

  mutable Mutex mutex_;
  std::condition_variable changed_;
  int in_flight_ ABSL_GUARDED_BY(mutex_) = 0;
  ReplayCheck check_ ABSL_GUARDED_BY(mutex_);
  bool has_noted_terrain_ ABSL_GUARDED_BY(mutex_) = false;
  Scoreboard scores_;
};

}  // namespace ridgeline::load
