#include "cpu_exact/route/mover.h"

#include <initializer_list>
#include <string_view>

#include "terrain/features/highways.h"

namespace ridgeline {
namespace {

using enum FeatureClass;

constexpr double kBoatMPerS = 2.5;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// As SurfaceOfWay, whoever is admitted.
std::optional<Surface> UsableSurface(const FeatureSet& set, const Feature& feature,
                                     const Mover& mover) {
  const FeatureClass of = feature.feature_class;
  const bool is_line = feature.shape == Shape::kLine;
  const bool is_narrow =
      is_line && !feature.has(Feature::kWidthGuessed) && feature.width_m < mover.width_m;
  if ((MaskOf(of) & mover.classes) == 0 || is_narrow) return std::nullopt;
  Surface surface = Surface::kWaterway;
  if (of == kRoad || (is_line && feature.has(Feature::kHighway))) {
    surface = KindOfHighway(set.TextOf(feature).kind).surface;
    if (feature.has(Feature::kDrivable) && mover.speed(surface) == 0) surface = Surface::kTrack;
  } else if (of == kWater) {
    if (mover.floats && FordingFor(set, feature) == Fording::kStreams) return std::nullopt;
  } else if (!is_line || of != kBridge || set.TextOf(feature).kind.empty()) {
    // A bridge that has a kind and carries no road is an aqueduct.
    return std::nullopt;
  }
  return mover.speed(surface) > 0 ? std::optional(surface) : std::nullopt;
}

}  // namespace

// The figures for bare ground are those of GRASS's r.walk.
Mover Mover::Foot() {
  constexpr double kSecondsPerM = 0.72;
  constexpr double kPace = 1 / kSecondsPerM;
  return {.width_m = 0.5,
          .height_m = 2,
          .off_road = {1, 1},
          .on_road = {1, 1},
          .speeds_m_per_s = {kPace, 1, 0.5, kPace, kPace, kPace, kPace, kBoatMPerS, 1.1, 0.75, 0.7},
          .toll = {6 / kSecondsPerM, -1.9998 / kSecondsPerM, 1.9998 / kSecondsPerM},
          .obeys_oneway = false,
          .access = Access::kFoot};
}

Mover Mover::Wheeled() {
  return {.width_m = 2,
          .height_m = 2.5,
          .off_road = {0.3, 0.3},
          .on_road = {1, 1},
          .speeds_m_per_s = {3, 0, 1, 0, 6, 11, 17, kBoatMPerS, 1.5, 0, 1},
          .toll = {4, 0, 2}};
}

Mover Mover::Tracked() {
  return {.width_m = 3.5,
          .height_m = 3,
          .off_road = {0.6, 0.6},
          .on_road = {1, 1},
          .speeds_m_per_s = {6, 1.5, 2, 0, 8, 11, 12, kBoatMPerS, 4, 1.5, 3},
          .toll = {5, 0, 2}};
}

Mover Mover::Flying() { return {.width_m = 2, .flight = Flight()}; }

Mover Mover::Boat() {
  Mover boat{.width_m = 3,
             .height_m = 2,
             .off_road = {HUGE_VAL, HUGE_VAL},
             .access = Access::kIgnore,
             .floats = true};
  boat.speed(Surface::kWaterway) = kBoatMPerS;
  return boat;
}

bool Admits(const FeatureSet& set, uint32_t index, const Mover& mover) {
  const Feature& feature = set[index];
  if (feature.has(ClosedTo(mover.access))) return false;
  if (feature.has(Feature::kFord) && mover.fording == Fording::kNone) return false;
  const SizeLimit limit = set.rules.LimitOf(index);
  return mover.height_m <= limit.height_m && mover.width_m <= limit.width_m;
}

Fording FordingFor(const FeatureSet& set, const Feature& water) {
  const std::string_view kind = set.TextOf(water).kind;
  if (water.has(Feature::kIntermittent | Feature::kFord) ||
      IsOneOf(kind, {"stream", "ditch", "drain"}))
    return Fording::kStreams;
  if (IsOneOf(kind, {"river", "canal", "tidal_channel", "riverbank"})) return Fording::kRivers;
  return water.shape == Shape::kLine ? Fording::kStreams : Fording::kAll;
}

bool IsObstacle(const FeatureSet& set, uint32_t index, const Mover& mover) {
  const Feature& feature = set[index];
  const FeatureClass of = feature.feature_class;
  if ((MaskOf(of) & mover.classes) == 0 || feature.has(Feature::kUnderground)) return false;
  if (feature.has(Feature::kGate)) {
    const bool is_weir = IsOneOf(set.TextOf(feature).kind, {"dam", "waterfall", "weir"});
    return is_weir ? mover.floats : !Admits(set, index, mover);
  }
  if (of == kWater)
    return !mover.floats &&
           (feature.has(Feature::kSea) || FordingFor(set, feature) > mover.fording);
  if (of == kRoad) return mover.floats;
  if (of == kTree)
    return !mover.floats && feature.trunk_width_m > 0 && feature.shape != Shape::kPolygon;
  if (of == kBridge)
    return !mover.floats && feature.footing == Footing::kDeck &&
           feature.substance == Substance::kSolid;
  if (of != kBuilding && of != kWall && of != kFence && of != kObstacle) return false;
  return feature.footing != Footing::kDraped || feature.bottom_m < mover.height_m;
}

Surface SurfaceOf(Cover kind, const Mover& mover) {
  switch (kind) {
    case Cover::kForest:
      return Surface::kForest;
    case Cover::kWater:
      return mover.floats ? Surface::kWaterway : Surface::kFord;
    case Cover::kScrub:
      return Surface::kScrub;
    case Cover::kWetland:
      return Surface::kWetland;
    case Cover::kSnow:
      return Surface::kSnow;
    default:
      return Surface::kGround;
  }
}

bool IsClosedWay(const FeatureSet& set, uint32_t index, const Mover& mover) {
  return !Admits(set, index, mover) && UsableSurface(set, set[index], mover).has_value();
}

std::optional<Surface> SurfaceOfWay(const FeatureSet& set, uint32_t index, const Mover& mover) {
  const std::optional<Surface> surface = UsableSurface(set, set[index], mover);
  return surface.has_value() && Admits(set, index, mover) ? surface : std::nullopt;
}

}  // namespace ridgeline
