// CoordinateSystems binds frames to one world: it makes their converters with PROJ, and keeps them.
#pragma once

#include <map>
#include <tuple>

#include "absl/status/status.h"
#include "base/mutex.h"
#include "terrain/frames/frame.h"
#include "terrain/frames/planet.h"
#include "terrain/world.h"

namespace ridgeline {

// Safe to share between threads.
class CoordinateSystems {
 public:
  // Polynomials stand in for PROJ where they keep this near to it.
  static constexpr double kMaxFitErrorM = 2e-8;

  explicit CoordinateSystems(const World& world);

  // Quick, but false for a frame that needs PROJ and has not been bound before.
  bool TryToBind(Frame& frame) const;
  // May search PROJ's database for tens of milliseconds.
  absl::Status Bind(Frame& frame);

  const Planet& planet() const { return planet_; }

 private:
  const Georeference georeference_;
  const Planet planet_;
  const Aabb terrain_;
  const bool source_is_working_ = georeference_.source_crs == georeference_.working_crs;

  mutable Mutex mutex_;
  std::map<decltype(Frame().key()), Frame> frames_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace ridgeline
