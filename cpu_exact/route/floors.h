// The floors, stairs and ramps of a mesh, as ways. One is named by the mesh's id and a height, as
// in "house@103.1", and at each point is the mesh's highest surface within a metre of that height.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cpu_exact/route/leg.h"
#include "cpu_exact/route/mover.h"
#include "terrain/ground/walk.h"

namespace ridgeline {

// A walker steps over what is lower than the one, and up or down a stair as high as the other.
inline constexpr double kSillM = 0.5;
inline constexpr double kStairM = 0.3;

struct Floor {
  // To the tenth of a metre that its id has.
  static Floor Near(uint32_t mesh, double height_m) {
    return {mesh, std::round(height_m * 10) / 10};
  }

  uint32_t mesh;
  double near_m;
};

// Such a leg has its floor's height for those of both its ends.
inline bool IsIndoors(const FeatureSet& set, const Leg& leg) {
  return leg.way < set.size() && set[leg.way].shape == Shape::kMesh;
}
inline Floor FloorOf(const Leg& indoors) { return {indoors.way, indoors.from.z}; }
inline Leg LegOn(const Floor& floor, const Vector3& from, const Vector3& to) {
  return {{from.x, from.y, floor.near_m}, {to.x, to.y, floor.near_m}, floor.mesh};
}

std::string IdOf(const FeatureSet& set, const Floor& floor);
// Empty unless that is the id of a floor, of a mesh that is at the point.
std::optional<Floor> FindFloor(const World& world, std::string_view id, const Vector3& point);

// The ground counts as a surface too. NaN if there is none.
double HeightOf(const World& world, const Floor& floor, const Vector3& point);
// The highest surface of any mesh under the point, and no more than `depth_m` under.
std::optional<std::pair<uint32_t, double>> MeshUnder(const World& world, const Vector3& point,
                                                     double depth_m);

struct FloorWalk {
  std::vector<GroundPiece> pieces;  // up to any stop
  Obstruction stop;
};

FloorWalk WalkFloor(const World& world, const Leg& indoors, const Mover& mover);

}  // namespace ridgeline
