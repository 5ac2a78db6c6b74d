// A Script is a recording, indexed in the order in which to play it. Requests stay in the file
// until they are wanted. Safe to share between threads.
#pragma once

#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "proto/recording/format.h"

namespace ridgeline::load {

struct Cue {
  double time_s = 0;  // from the first entry
  uint64_t offset = 0;
  uint64_t edit_number = 0;
  bool is_step = false;
  recording::SceneStep::Kind kind = recording::SceneStep::CHANGE;
  bool is_on_terrain = false;
};

// One life of a scene: its steps in their order, and among them the calls that saw its edits.
using SceneScript = std::vector<Cue>;

class Script {
 public:
  // Throws if it is not a recording, or has nothing to play. If a part of it is on the terrain with
  // that hash, what is on any other is left out.
  Script(const std::string& path, const std::string& terrain_hash);

  // Those in no scene. Both lists are in the order of their first times.
  const std::vector<Cue>& calls() const { return calls_; }
  const std::vector<SceneScript>& scenes() const { return scenes_; }
  // What it lacks, a sentence each.
  const std::vector<std::string>& notes() const { return notes_; }

  // Throws if the file has changed.
  recording::Entry Read(const Cue& cue) const;

 private:
  void KeepToTerrain();
  void PutInOrderFromZero();

  const std::string path_;
  uint64_t size_ = 0;
  std::vector<Cue> calls_;
  std::vector<SceneScript> scenes_;
  std::vector<std::string> notes_;

  mutable Mutex mutex_;
  mutable std::ifstream file_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline::load
