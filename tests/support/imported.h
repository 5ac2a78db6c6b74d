#pragma once

#include "terrain/io/coordinate_systems.h"
#include "terrain/io/import_terrain.h"
#include "tests/support/worlds.h"

namespace ridgeline {

// An imported terrain, asked about as a request would: by default in the first file's CRS.
struct Imported {
  explicit Imported(const ImportOptions& options, CullerMode mode = CullerMode::kCpu)
      : terrain(Must(ImportTerrain(options))),
        systems(terrain.world->georeference()),
        engine(terrain.world, mode) {}

  ElevationAnswer Elevation(const Vector3& point, const FrameSpec& spec = {}) {
    const Points points = PointsOf({point});
    return Must(engine->Ask(ElevationQuery{points.view(), Must(systems.Resolve(spec))}));
  }
  double Height(double x, double y, const FrameSpec& spec = {}) {
    return Elevation({x, y}, spec).elevations_m[0];
  }
  PointStatus Status(double x, double y) { return Elevation({x, y}).statuses[0]; }
  SightStatus Sight(const Vector3& from, const Vector3& to, Curvature curvature,
                    const FrameSpec& spec = {}) {
    return engine.Sight(from, to, curvature, Must(systems.Resolve(spec)));
  }

  ImportedTerrain terrain;
  CoordinateSystems systems;
  TestEngine engine;
};

inline FrameSpec Epsg(uint32_t code, HeightReference heights = HeightReference::kAboveGround) {
  return {FrameSpec::Crs::kEpsg, code, heights};
}

}  // namespace ridgeline
