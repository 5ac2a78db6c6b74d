// Spill lets an import be larger than memory. While one lives, the large Arrays that its thread
// makes lie in unnamed files, and only their pages in recent use stay in the process.
//
//   const Spill spill("/var/terrain");
//   Grid<float> heights(40'000, 40'000);  // 6.4 GB of disk, and little memory
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "base/mutex.h"

namespace ridgeline {

class Spill {
 public:
  explicit Spill(std::string folder);
  Spill(const Spill&) = delete;
  Spill& operator=(const Spill&) = delete;
  ~Spill();

  static bool IsInUse();
  // Null if this thread has none, or that is too little for a file. Throws std::system_error where
  // the heap would throw std::bad_alloc.
  static std::shared_ptr<void> Allocate(size_t bytes);
  // A thread of its own drops the pages. A pass that could outrun it, as one down a column can,
  // calls this for each row.
  static void KeepUp();

 private:
  void Trim();

  const std::string folder_;
  const size_t most_resident_bytes_;
  Mutex mutex_;
  std::vector<std::pair<std::weak_ptr<void>, size_t>> mappings_ ABSL_GUARDED_BY(mutex_);
  std::jthread trimmer_;
};

}  // namespace ridgeline
