// Finds ways, and places on them, for the legs that name one.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "cpu_exact/route/leg.h"
#include "terrain/world.h"

namespace ridgeline {

// A leg may stray this far beyond the side of the way that it names, as rounding may make it do.
inline constexpr double kWaySlackM = 0.01;
// A mover can step on or off a deck that is this near to the ground.
inline constexpr double kDeckStepM = 1;

struct WayPoint {
  Vector3 place;  // with the height of the deck, if it is on one
  BvhItem segment;
  double away_m = HUGE_VAL;
};

WayPoint NearestOnSegment(const FeatureSet& set, BvhItem segment, const Vector3& point);
// Takes a feature that is a line.
WayPoint NearestOnWay(const FeatureSet& set, uint32_t way, const Vector3& point);

// The one of its feature's paths that holds a segment.
PathRange PathOf(const FeatureSet& set, BvhItem segment);

bool HasVertexAt(const FeatureSet& set, const Feature& feature, const Vector3& place,
                 double within_m = 0);
// Whether a mover can go from one leg to the next, as it cannot off the side of a deck.
bool LegsJoin(const World& world, const Leg& leg, const Leg& next);

// Makes it follow the way with this id at its start, or else kUnknownWay. An empty id is no way.
void NameWay(const World& world, std::string_view id, Leg& leg);
std::string WayIdOf(const FeatureSet& set, const Leg& leg);

}  // namespace ridgeline
