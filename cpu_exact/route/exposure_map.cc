#include "cpu_exact/route/exposure_map.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "cpu_exact/route/leg_ends.h"
#include "cpu_exact/route/way_lookup.h"

namespace ridgeline {

// The first post is in the middle of a cell, so that moves between posts do not run along the
// sides.
ExposureMap::ExposureMap(const World& world, const Mover& mover, double cell_m)
    : world_(world),
      flies_(mover.flight.has_value()),
      height_m_(mover.height_m),
      cell_m_(cell_m),
      origin_{world.ground().layout().west_m - cell_m / 2,
              world.ground().layout().north_m + cell_m / 2,
              world.ground().lowest_m() - cell_m / 2} {}

template <typename Visit>
void ExposureMap::Walk(const Leg& leg, Visit visit) const {
  if (StatusOfEnds(world_, leg) != RouteStatus::kOk) return;
  uint32_t layer = kNoFeature;
  if (leg.way < world_.features().size()) {
    const Feature& way = world_.features()[leg.way];
    if (way.has(Feature::kUnderground)) return;
    if (way.footing == Footing::kDeck) layer = leg.way;
  }
  const Vector3 start = (1 / cell_m_) * (leg.from - origin_);
  const Vector3 step = (1 / cell_m_) * (leg.to - leg.from);
  WalkLattice({start.x, start.y, start.z}, {step.x, step.y, flies_ ? step.z : 0}, {},
              [&](const Interval& part, const std::array<double, 3>& cell) {
                if (flies_) layer = static_cast<uint32_t>(std::max(cell[2] + 1, 0.0));
                const auto column = static_cast<int32_t>(cell[0]);
                const auto row = static_cast<int32_t>(cell[1]);
                visit(part, std::array<Corner, 4>{{{column, row, layer},
                                                   {column + 1, row, layer},
                                                   {column, row + 1, layer},
                                                   {column + 1, row + 1, layer}}});
              });
}

size_t ExposureMap::AskFor(const Leg& leg, std::vector<Corner>& corners) {
  size_t cells = 0;
  Walk(leg, [&](const Interval& /*interval*/, const std::array<Corner, 4>& own) {
    ++cells;
    Block* block = nullptr;
    for (size_t i = 0; i < own.size(); ++i) {
      if (i == 0 || KeyOf(own[i]) != KeyOf(own[i - 1])) block = &blocks_[KeyOf(own[i])];
      if ((block->asked & BitOf(own[i])) == 0) corners.push_back(own[i]);
      block->asked |= BitOf(own[i]);
    }
  });
  return cells;
}

Vector3 ExposureMap::PlaceOf(const Corner& corner) const {
  Vector3 place =
      origin_ + cell_m_ * Vector3{1.0 * corner.column, 1.0 * corner.row, 1.0 * corner.layer};
  if (flies_) return place;
  place.z = height_m_ + (corner.layer == kNoFeature
                             ? world_.ground().HeightNearest(place)
                             : NearestOnWay(world_.features(), corner.layer, place).place.z);
  return place;
}

void ExposureMap::MarkSeen(const Corner& corner) { blocks_[KeyOf(corner)].seen |= BitOf(corner); }

Intervals ExposureMap::WhereExposed(const Leg& leg) const {
  Intervals exposed;
  Walk(leg, [&](const Interval& interval, const std::array<Corner, 4>& own) {
    uint64_t seen = 0;
    for (size_t i = 0; i < own.size(); ++i) {
      if (i == 0 || KeyOf(own[i]) != KeyOf(own[i - 1])) seen = blocks_.at(KeyOf(own[i])).seen;
      if ((seen & BitOf(own[i])) != 0) return Append(interval, exposed);
    }
  });
  return exposed;
}

}  // namespace ridgeline
