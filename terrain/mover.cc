#include "terrain/mover.h"

#include <initializer_list>
#include <string_view>

namespace ridgeline {
namespace {

using enum FeatureClass;

constexpr double kBoatMPerS = 2.5;

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

Surface SurfaceOfHighway(std::string_view kind) {
  if (kind.ends_with("_link")) kind.remove_suffix(5);
  if (IsOneOf(kind, {"motorway", "trunk", "primary", "secondary"})) return Surface::kMainRoad;
  if (IsOneOf(kind, {"track", "service", "living_street"})) return Surface::kTrack;
  const bool is_path =
      IsOneOf(kind, {"path", "footway", "steps", "pedestrian", "cycleway", "bridleway", "corridor",
                     "platform", "elevator", "via_ferrata"});
  return is_path ? Surface::kPath : Surface::kRoad;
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
          .speeds_m_per_s = {kPace, 1, 0.5, kPace, kPace, kPace, kPace, kBoatMPerS},
          .toll = {6 / kSecondsPerM, -1.9998 / kSecondsPerM, 1.9998 / kSecondsPerM},
          .obeys_oneway = false};
}

Mover Mover::Wheeled() {
  return {.width_m = 2,
          .height_m = 2.5,
          .off_road = {0.3, 0.3},
          .on_road = {1, 1},
          .speeds_m_per_s = {3, 0, 1, 0, 6, 11, 17, kBoatMPerS},
          .toll = {4, 0, 2}};
}

Mover Mover::Tracked() {
  return {.width_m = 3.5,
          .height_m = 3,
          .off_road = {0.6, 0.6},
          .on_road = {1, 1},
          .speeds_m_per_s = {6, 1.5, 2, 0, 8, 11, 12, kBoatMPerS},
          .toll = {5, 0, 2}};
}

Mover Mover::Flying() { return {.width_m = 2, .flight = Flight()}; }

Fording FordingFor(const FeatureSet& set, const Feature& water) {
  if (IsOneOf(set.TextOf(water).kind, {"river", "canal", "tidal_channel", "riverbank"})) {
    return Fording::kRivers;
  }
  return water.shape == Shape::kLine ? Fording::kStreams : Fording::kAll;
}

bool IsObstacle(const FeatureSet& set, const Feature& feature, const Mover& mover) {
  const FeatureClass of = feature.feature_class;
  if ((MaskOf(of) & mover.classes) == 0 || feature.has(Feature::kUnderground)) return false;
  if (of == kWater) return FordingFor(set, feature) > mover.fording;
  if (of != kBuilding && of != kWall && of != kFence && of != kObstacle) return false;
  return feature.footing != Footing::kDraped || feature.bottom_m < mover.height_m;
}

std::optional<Surface> SurfaceOfWay(const FeatureSet& set, const Feature& feature,
                                    const Mover& mover) {
  const FeatureClass of = feature.feature_class;
  const bool is_line = feature.shape == Shape::kLine;
  const bool is_narrow =
      is_line && !feature.has(Feature::kWidthGuessed) && feature.width_m < mover.width_m;
  if ((MaskOf(of) & mover.classes) == 0 || is_narrow) return std::nullopt;
  Surface surface = Surface::kWaterway;
  if (of == kRoad || (is_line && feature.has(Feature::kHighway))) {
    surface = SurfaceOfHighway(set.TextOf(feature).kind);
  } else if (!is_line || (of != kWater && (of != kBridge || set.TextOf(feature).kind.empty()))) {
    // A bridge that has a kind and carries no road is an aqueduct.
    return std::nullopt;
  }
  return mover.speed(surface) > 0 ? std::optional(surface) : std::nullopt;
}

}  // namespace ridgeline
