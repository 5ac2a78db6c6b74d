// An imported terrain, asked about as a request would: by default in the first file's CRS.
#pragma once

#include "terrain/frames/coordinate_systems.h"
#include "terrain/import/import_terrain.h"
#include "tests/support/worlds.h"

namespace ridgeline {

struct Imported {
  explicit Imported(const ImportOptions& options, CullerMode mode = CullerMode::kCpu)
      : terrain(Must(ImportTerrain(options))),
        systems(*terrain.world),
        engine(terrain.world, mode) {}

  ElevationAnswer Elevation(const Vector3& point, const Frame& spec = {}) {
    const Points points = PointsOf({point});
    return Must(engine->Ask(ElevationQuery{points.view(), spec}));
  }
  double Height(double x, double y, const Frame& spec = {}) {
    return Elevation({x, y}, spec).elevations_m[0];
  }
  PointStatus Status(double x, double y) { return Elevation({x, y}).statuses[0]; }
  SightStatus Sight(const Vector3& from, const Vector3& to, Curvature curvature,
                    const Frame& spec = {}) {
    return engine.Sight(from, to, curvature, spec);
  }

  // With hits and transmittances, on a flat earth, in the first file's CRS.
  SightAnswer Look(const Vector3& from, const Vector3& to) {
    const Points eyes = PointsOf({from});
    const Points targets = PointsOf({to});
    return Must(engine->Ask(SightQuery{eyes.view(),
                                       targets.view(),
                                       {},
                                       Curvature::FlatEarth(),
                                       true,
                                       {.want_transmittances = true}}));
  }
  // The id of what blocks the line: "ground", or "" if nothing does.
  std::string Blocker(const Vector3& from, const Vector3& to) {
    const uint32_t by = Look(from, to).hit_features[0];
    return std::string(by == kNothing     ? ""
                       : by == kNoFeature ? "ground"
                                          : features().TextOf(features()[by]).id);
  }

  absl::StatusOr<Frame> Bound(Frame frame) {
    const absl::Status bound = systems.Bind(frame);
    return bound.ok() ? absl::StatusOr<Frame>(frame) : bound;
  }

  const FeatureSet& features() const { return terrain.world->features(); }
  // Throws if there is none.
  const Feature& Named(const std::string& id) const {
    for (const Feature& feature : features().features.imported.span()) {
      if (features().TextOf(feature).id == id) return feature;
    }
    throw std::runtime_error("no feature has the id " + id);
  }
  int64_t Counted(FeatureReport::Action action, const std::string& cause = "") const {
    return terrain.report.features.back().Counted(action, cause);
  }

  ImportedTerrain terrain;
  CoordinateSystems systems;
  TestEngine engine;
};

inline Frame Epsg(uint32_t code, HeightReference heights = HeightReference::kAboveGround) {
  return Frame::Epsg(code, heights);
}

}  // namespace ridgeline
