// A hillside with a road that goes over a bridge, through a tunnel and under a building.
#pragma once

#include <deque>

#include "tests/support/samples/drafts.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {

// It rises to the north, by 0.3. The road runs east along y = 200, at a height of 60: over a gully
// at x = 200, through a ridge at 500, where the tunnel is two ways, and under an arch at 700. A
// lane goes round the arch to the north.
inline std::shared_ptr<const World> HillRoads() {
  const auto height = [](double x, double y) {
    return 0.3 * y - std::max(0.0, 20 - std::abs(x - 200) / 2) +
           std::max(0.0, 50 - std::abs(x - 500) / 2);
  };
  return Terrain::FromFunction(101, 41, 10, height)
      .MakeWorld(
          {Road("west", {{0, 200}, {160, 200}}), RoadBridge("bridge", {{160, 200}, {240, 200}}),
           Road("middle", {{240, 200}, {400, 200}}),
           Tunnel("tunnel", {{400, 200}, {450, 200}, {500, 200}}),
           Tunnel("tunnel 2", {{500, 200}, {600, 200}}),
           Road("east", {{600, 200}, {650, 200}, {800, 200}, {1'000, 200}}),
           Road("lane", {{650, 200}, {650, 260}, {800, 260}, {800, 200}}),
           Building("arch", {Rectangle(690, 180, 710, 220)}, 25), Tree("oak", {300, 100}, 0.5)});
}

// Points, each of which may name its way.
class Places {
 public:
  struct Place {
    Vector3 at;
    std::string way;
  };

  Places(std::initializer_list<Place> places) {
    for (const Place& place : places) Add(place);
  }
  Places(const Places&) = delete;

  void Add(const Place& place) {
    points_.Add(place.at);
    way_ids_.push_back(&ids_.emplace_back(place.way));
  }
  PointColumns view() const { return {points_.x, points_.y, points_.z, way_ids_}; }

 private:
  Points points_;
  std::deque<std::string> ids_;
  std::vector<const std::string*> way_ids_;
};

}  // namespace ridgeline
