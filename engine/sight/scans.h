// A Scan is a long run of a query's rays that share their origin, as a lidar's or a depth camera's
// do. Panoramas from there take the place of the culler.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cull/sight/ground_panorama.h"
#include "cull/sight/solid_panorama.h"
#include "engine/sight/ray_aim.h"

namespace ridgeline {

struct Scan {
  static constexpr size_t kLeastRays = 2'048;
  static constexpr size_t kBytesPerRay =
      GroundPanorama::kBytesPerLine + SolidPanorama::kBytesPerLine;

  // In order, and with only `begin` and `end` set.
  static std::vector<Scan> FindAll(const RayQuery& query);

  // Sets the rest.
  void Survey(const World& world, const RayQuery& query);
  // Says what is wrong, if the panoramas change what that ray hits.
  std::string Check(const World& world, const RayQuery& query, size_t ray) const;

  size_t begin;
  size_t end;
  RayOrigin origin;
  std::optional<GroundPanorama> ground;  // Without it, the rays are as any others.
  std::optional<SolidPanorama> solids;
};

}  // namespace ridgeline
