// WayRules: what a map says of who may use its ways, beyond the flags of each feature. Like
// features, these records are a permanent part of a database file.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "terrain/features/records.h"

namespace ridgeline {

// What a mover goes over. The numbers are one less than the API's.
enum class Surface : uint8_t {
  kGround,
  kForest,
  kFord,
  kPath,
  kTrack,
  kRoad,
  kMainRoad,
  kWaterway,
  // Only land cover has these.
  kScrub,
  kWetland,
  kSnow
};
inline constexpr size_t kSurfaces = 11;

// Whose rules a mover obeys. The numbers are one less than the API's.
enum class Access : uint8_t { kFoot, kMotorcar, kHgv, kIgnore };

// Bits of a feature's or a turn restriction's flags.
constexpr uint32_t ClosedTo(Access mode) {
  return mode == Access::kIgnore ? 0 : 64U << static_cast<unsigned>(mode);
}
// Open only to those who are going somewhere on it, as with access=destination.
constexpr uint32_t LocalTo(Access mode) { return ClosedTo(mode) << 3; }
inline constexpr uint32_t kClosedToVehicles = ClosedTo(Access::kMotorcar) | ClosedTo(Access::kHgv);
inline constexpr uint32_t kClosedToAll = kClosedToVehicles | ClosedTo(Access::kFoot);

// The largest mover that fits along a way, or through a barrier.
struct SizeLimit {
  bool exists() const { return height_m != HUGE_VAL || width_m != HUGE_VAL; }

  double height_m = HUGE_VAL;
  double width_m = HUGE_VAL;
};

// At this vertex of the way that it is on, a manoeuvre goes onto another.
struct TurnStep {
  uint32_t vertex = 0;
  uint32_t onto = 0;
};

// A manoeuvre that is banned or, with kOnly, is the one way on.
struct TurnRestriction {
  static constexpr uint32_t kOnly = 1;

  uint32_t from = 0;   // a feature
  uint32_t flags = 0;  // with ClosedTo each mode that it binds
  uint32_t first_step = 0;
  uint32_t steps = 0;
};

struct WayRules {
  struct LimitedFeature {
    uint64_t feature = 0;
    SizeLimit limit;
  };

  SizeLimit LimitOf(uint32_t feature) const {
    for (const auto part : {limits.imported.span(), limits.added.span()}) {
      const auto found = std::ranges::lower_bound(part, feature, {}, &LimitedFeature::feature);
      if (found != part.end() && found->feature == feature) return found->limit;
    }
    return {};
  }
  std::span<const TurnRestriction> TurnsFrom(uint32_t way) const {
    return std::ranges::equal_range(turns.span(), way, {}, &TurnRestriction::from);
  }

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("limits", self.limits.imported);
    visit("turns", self.turns);
    visit("turn_steps", self.turn_steps);
  }

  Records<LimitedFeature> limits;  // by feature
  Array<TurnRestriction> turns;    // by `from`
  Array<TurnStep> turn_steps;
};

}  // namespace ridgeline
