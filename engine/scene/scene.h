// A Scene holds entities that move, standing questions about them, and its own edits of the world.
// Each tick reports what has changed in the answers. docs/scenes.md gives the rules.
//
//   std::unique_ptr<Scene> scene = *engine.OpenScene();
//   absl::Status applied = scene->Apply({.entities = ..., .motions = ..., .questions = ...});
//   absl::StatusOr<Report> report = scene->Advance(1.0 / 15);
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "engine/scene/motion.h"
#include "engine/scene/overview.h"
#include "engine/scene/questions.h"
#include "geometry/field_of_view.h"
#include "terrain/edits/world_edit.h"

namespace ridgeline::scene {

// Its view is aimed from the entity's own axes, or if it is stabilised from north and the horizon.
struct Sensor {
  bool operator==(const Sensor&) const = default;

  std::string name;
  FieldOfView view;
  bool is_stabilised = false;
  double scan_deg_per_s = 0;  // which is added to its aim's heading, from the time 0
};

// What a member says an entity is. Its sizes must suit its shape.
struct EntitySpec {
  bool operator==(const EntitySpec&) const = default;

  BodyShape body_shape() const { return shape.value_or(BodyShape::kSphere); }
  // Beyond this it sees nothing.
  double range_m() const {
    double most_m = sensors.empty() ? HUGE_VAL : 0;
    for (const Sensor& sensor : sensors) most_m = std::max(most_m, sensor.view.max_range_m);
    return std::min(most_m, sensor_range_m);
  }

  uint64_t id = 0;
  std::string group;
  std::optional<BodyShape> shape;
  BodySize size{0, 0, 0, 0};
  uint32_t layers = kAllLayers;
  uint32_t mask = kAllLayers;
  double sensor_height_m = 0;
  double sensor_range_m = HUGE_VAL;
  double target_height_m = 0;
  std::vector<Sensor> sensors;  // With none, it sees all round.
};

// What one member asks for at once. Its parts are applied in this order.
struct Change {
  std::string member;
  // Whatever else the member has is removed.
  bool is_whole = false;
  std::vector<uint64_t> remove_entities;
  std::vector<EntitySpec> entities;
  std::vector<std::pair<uint64_t, Motion>> motions;
  std::vector<std::string> remove_questions;
  std::vector<Question> questions;
  // A new feature's substance and flags follow from its class.
  std::optional<WorldEdit> edit;
  // They come after the motions, and each lasts until its entity's next motion or journey.
  std::vector<Journey> journeys;
};

// In the scene's frame. Positions are centres, with absolute heights.
struct EntityPoses {
  std::vector<uint64_t> ids;
  Points positions;
  std::vector<Attitude> attitudes;
  std::vector<std::string> way_ids;
};

// How the verdicts on observers and targets were had.
struct PairTally {
  uint64_t kept = 0;    // from an earlier tick
  uint64_t proved = 0;  // for some time to come
  uint64_t tested = 0;  // by the pipeline, for this tick
  // Not of sight: tests of a point against an edge of an area, and rows of collision steps.
  uint64_t area_edges = 0;
  uint64_t swept = 0;
};

// Its calls block, and must not overlap or be made from a query's Done.
class Scene {
 public:
  virtual ~Scene() = default;

  // All of it or, with an error, none. Answers change at the next tick.
  virtual absl::Status Apply(Change change) = 0;
  // One tick, to a time that is not before the scene's. Questions that it has not answered when
  // `unwanted` is set get errors.
  absl::StatusOr<Report> Advance(double to_s) { return Advance(to_s, {}); }
  virtual absl::StatusOr<Report> Advance(double to_s, std::stop_token unwanted) = 0;
  // What the reports so far add up to, with the errors of the last.
  virtual Report Snapshot() const = 0;
  // As of the last tick, in the order of their ids.
  virtual EntityPoses Poses() const = 0;
  // As of the last tick. `focus` has the ids of a few entities.
  virtual Overview Survey(std::span<const uint64_t> focus) const = 0;
  // Why Advance would refuse that time, if it would.
  virtual absl::Status CheckAdvance(double to_s) const = 0;

  // With every edit so far, whether or not a tick has seen it. Engine::Ask takes it.
  virtual const std::shared_ptr<const World>& world() const = 0;
  virtual uint64_t edit_number() const = 0;
  virtual uint64_t tick() const = 0;
  virtual double time_s() const = 0;
  virtual size_t entities() const = 0;
  virtual const PairTally& tally() const = 0;

  // These two make a scene again from what its members remember. They fail once it has had a tick.
  virtual absl::Status RestoreEdits(WorldEdit edits, uint64_t number) = 0;
  virtual absl::Status RestoreClock(
      uint64_t tick, double time_s,
      const std::map<std::string, std::vector<Collision>>& in_force) = 0;
};

}  // namespace ridgeline::scene
