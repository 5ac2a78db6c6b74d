// A SceneWindow lets the console look at a scene without holding it up. A viewer never waits for
// the scene's thread: it gets the last picture, and that thread takes the next when it has time.
#pragma once

#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "engine/scene/overview.h"

namespace ridgeline {

struct ScenePicture {
  scene::Overview overview;
  std::vector<std::string> members;
  // The latest that began, which may have ended before any picture was taken.
  std::vector<scene::Collision> recent_collisions;
};

class SceneWindow {
 public:
  using Clock = std::chrono::steady_clock;

  // Null until the first picture. The next will have the pairs of `focus`.
  std::shared_ptr<const ScenePicture> Look(std::optional<uint64_t> focus) {
    const MutexLock lock(mutex_);
    if (focus.has_value()) {
      std::erase(focus_, *focus);
      if (focus_.size() == kMaxFocus) focus_.erase(focus_.begin());
      focus_.push_back(*focus);
    }
    if (wanted_since_ == kNever) wanted_since_ = Clock::now();
    return picture_;
  }

  // For the scene's thread, between requests. It calls `take(focus)` if a picture is due, and
  // returns when it should be called again, at the latest.
  template <typename Take>
  Clock::time_point Serve(bool is_idle, Take take) {
    MutexLock lock(mutex_);
    const Clock::time_point start = Clock::now();
    if (wanted_since_ == kNever) {
      if (picture_ != nullptr && start < rest_until_ + kKept) return rest_until_ + kKept;
      picture_ = nullptr;  // It holds a world.
      return kNever;
    }
    const Clock::time_point due =
        is_idle ? rest_until_ : std::max(rest_until_, wanted_since_ + kPatience);
    if (start < due) return due;
    const std::vector<uint64_t> focus = focus_;
    wanted_since_ = kNever;
    lock.unlock();
    auto picture = std::make_shared<const ScenePicture>(take(focus));
    lock.lock();
    std::swap(picture_, picture);
    rest_until_ = start + kRestFactor * (Clock::now() - start);
    return rest_until_ + kKept;
  }

  void Close() {
    const MutexLock lock(mutex_);
    picture_ = nullptr;
  }

 private:
  static constexpr Clock::time_point kNever = Clock::time_point::max();
  static constexpr size_t kMaxFocus = 4;
  // Pictures take at most a hundredth of the thread's time, however many are looking.
  static constexpr int kRestFactor = 100;
  // With a scene that is never idle.
  static constexpr std::chrono::milliseconds kPatience{500};
  static constexpr std::chrono::seconds kKept{5};

  Mutex mutex_;
  std::shared_ptr<const ScenePicture> picture_ ABSL_GUARDED_BY(mutex_);
  std::vector<uint64_t> focus_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point wanted_since_ ABSL_GUARDED_BY(mutex_) = kNever;
  Clock::time_point rest_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
