#include "tests/support/oracles/scene_model.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "tests/support/samples/collisions.h"

namespace ridgeline {
namespace {

using Body = SceneModel::Body;
using scene::Collision;

scene::Pose PoseAt(const scene::Motion& motion, double time_s) {
  const double t = time_s - motion.time_s.value_or(0);
  const Attitude& rates = motion.turn_per_s;
  return {motion.pose.position + t * motion.velocity + t * t / 2 * motion.acceleration,
          Turned(motion.pose.attitude,
                 {t * rates.heading_deg, t * rates.pitch_deg, t * rates.roll_deg}),
          motion.pose.above_ground};
}

Vector3 Absolute(const World& world, const scene::Pose& pose, double raised_m = 0) {
  Vector3 point = pose.position + Vector3{0, 0, raised_m};

  if (pose.above_ground) point.z += world.ground().HeightAt(point);
  return point;
}

// How far outside the shape a point is, or less than 0 by how far inside.
double Outside(const Core& core, const Vector3& point) {
  const Vector3& half = core.half_axes[0];
  if (core.disc_m > 0) return std::max(PlanLength(point) - core.disc_m, std::abs(point.z) - half.z);
  if (core.axes < 3) {
    const double along =
        half == Vector3{} ? 0 : std::clamp(Dot(point, half) / Dot(half, half), -1.0, 1.0);
    return Length(point - along * half) - core.rounding_m;
  }
  double most_m = -HUGE_VAL;
  for (const Vector3& axis : core.half_axes) {
    most_m = std::max(most_m, std::abs(Dot(point, Normalised(axis))) - Length(axis));
  }
  return most_m;
}

// That measure is convex along a line, so a ternary search finds its least.
bool Hides(const World& world, const Body& body, const Vector3& from, const Vector3& to) {
  const Vector3 centre = Absolute(world, body.end);
  const Core core =
      *Core::Of(body.spec.body_shape(), body.spec.size, body.end.attitude, body.end.attitude);
  if (std::isnan(centre.z) || DistanceToSegment(centre, from, to) > core.BallRadiusM())
    return false;
  const auto outside = [&](double t) { return Outside(core, Between(from, to, t) - centre); };
  double low = 0;
  double high = 1;
  while (high - low > 1e-11) {
    const double third = (high - low) / 3;
    outside(low + third) < outside(high - third) ? high -= third : low += third;
  }
  return outside(low) < -1e-3;
}

template <typename Map>
typename Map::mapped_type Of(const Map& map, const std::string& question) {
  return map.contains(question) ? map.at(question) : typename Map::mapped_type();
}

}  // namespace

void Replay::Apply(const scene::Report& report) {
  for (const scene::Answer& answer : report.answers) {
    const std::string& name = answer.question;
    for (const auto& pair : answer.lost) EXPECT_EQ(sight[name].erase(pair), 1);
    for (const auto& pair : answer.gained) EXPECT_TRUE(sight[name].insert(pair).second);
    for (const uint64_t id : answer.left) EXPECT_EQ(areas[name].erase(id), 1);
    for (const uint64_t id : answer.entered) EXPECT_TRUE(areas[name].insert(id).second);
    for (const Collision& event : answer.collisions) {
      const auto [open, is_new] = collisions[name].emplace(event.key(), event.id);
      EXPECT_TRUE(is_new != event.ends && open->second == event.id);
      if (event.ends) collisions[name].erase(open);
    }
    EXPECT_TRUE(std::ranges::is_sorted(answer.lost) && std::ranges::is_sorted(answer.gained));
  }
  for (const auto& [id, status] : report.placements) misplaced[id] = status;
  std::erase_if(misplaced, [](const auto& named) { return named.second == PointStatus::kOk; });
  const auto is_empty = [](const auto& named) { return named.second.empty(); };
  std::erase_if(sight, is_empty);
  std::erase_if(collisions, is_empty);
  std::erase_if(areas, is_empty);
}

bool Replay::Agrees(const Replay& other) const {
  return sight == other.sight && collisions == other.collisions && areas == other.areas &&
         misplaced == other.misplaced;
}

void SceneModel::Apply(const scene::Change& change) {
  if (change.is_whole) {
    std::erase_if(bodies, [&](const auto& named) { return named.second.owner == change.member; });
  }
  for (const uint64_t id : change.remove_entities) bodies.erase(id);
  for (const scene::EntitySpec& spec : change.entities) {
    bodies[spec.id].spec = spec;
    bodies[spec.id].owner = change.member;
  }
  for (const auto& [id, motion] : change.motions) {
    bodies.at(id).motion = motion;
    bodies.at(id).appears |= motion.jumps;
  }
  for (const std::string& name : change.remove_questions) questions.erase(name);
  for (const scene::Question& question : change.questions) questions[question.name] = question;
}

void SceneModel::Advance(double to_s) {
  tick = {tick.to_s, to_s};
  for (auto& [id, body] : bodies) {
    body.start =
        std::exchange(body.appears, false)
            ? PoseAt(body.motion, std::clamp(body.motion.time_s.value_or(0), tick.from_s, to_s))
            : body.end;
    body.end = PoseAt(body.motion, to_s);
  }
}

std::vector<const Body*> SceneModel::BodiesOf(const scene::Groups& groups) const {
  std::vector<const Body*> members;
  for (const auto& [id, body] : bodies) {
    if (groups.names.empty() || std::ranges::count(groups.names, body.spec.group) > 0) {
      members.push_back(&body);
    }
  }
  return members;
}

std::set<scene::IdPair> SceneModel::Seen(Engine& stateless,
                                         const scene::SightQuestion& question) const {
  const World& world = stateless.world();
  LineSample lines;
  std::vector<scene::IdPair> pairs;
  const std::vector<const Body*> targets = BodiesOf(question.targets);
  for (const Body* observer : BodiesOf(question.observers)) {
    const Vector3 eye = Absolute(world, observer->end, observer->spec.sensor_height_m);
    for (const Body* target : targets) {
      const Vector3 mark = Absolute(world, target->end, target->spec.target_height_m);
      if (observer == target || !(Length(mark - eye) <= observer->spec.sensor_range_m)) continue;
      lines.from.Add(eye);
      lines.to.Add(mark);
      pairs.emplace_back(observer->spec.id, target->spec.id);
    }
  }
  SightQuery query = AbsoluteQuery(lines, question.curvature);
  query.options = question.options;
  const SightAnswer answer = Must(stateless.Ask(query));
  const auto blockers =
      question.blockers ? BodiesOf(*question.blockers) : std::vector<const Body*>();
  std::set<scene::IdPair> seen;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto hides = [&](const Body* body) {
      return body->spec.id != pairs[i].first && body->spec.id != pairs[i].second &&
             Hides(world, *body, query.from[i], query.to[i]);
    };
    if (answer.statuses[i] == SightStatus::kVisible && std::ranges::none_of(blockers, hides)) {
      seen.insert(pairs[i]);
    }
  }
  return seen;
}

std::map<Collision::Key, double> SceneModel::Touches(Engine& stateless,
                                                     const scene::CollisionQuestion& question,
                                                     bool at_end) const {
  const World& world = stateless.world();
  const std::vector<const Body*> members = BodiesOf(question.groups);
  std::vector<Entity> entities;
  for (const Body* body : members) {
    const scene::Pose& start = at_end ? body->end : body->start;
    const bool is_tested = !std::isnan(Absolute(world, body->start).z);
    entities.push_back({body->spec.body_shape(), body->spec.size,
                        is_tested ? Absolute(world, start) : Vector3{NAN}, start.attitude,
                        Absolute(world, body->end), body->end.attitude, body->spec.layers,
                        body->spec.mask});
  }
  const EntitySet set(entities);
  const CollisionQuery query{set.Query().entities, Frame::Working(), question.options};
  std::map<Collision::Key, double> touches;
  for (const Contact& contact : Collide(stateless, query).contacts) {
    const auto [a, kind, b] = contact.pair;
    const FeatureSet& features = world.features();
    touches[{members[a]->spec.id, kind, kind == ContactKind::kEntity ? members[b]->spec.id : 0,
             std::string(kind == ContactKind::kFeature ? features.TextOf(features[b]).id : "")}] =
        tick.from_s + contact.time * tick.length_s();
  }
  return touches;
}

std::set<uint64_t> SceneModel::Inside(const World& world,
                                      const scene::AreaQuestion& question) const {
  const std::vector<Vector3>& corners = question.area.corners;
  std::set<uint64_t> inside;
  for (const Body* body : BodiesOf(question.groups)) {
    const Vector3 centre = Absolute(world, body->end);
    const bool is_in = corners.size() == 1
                           ? PlanLength(centre - corners[0]) <= question.area.reach_m
                           : Encloses(corners, centre);
    if (is_in && (question.max_height_m == HUGE_VAL || centre.z <= question.max_height_m)) {
      inside.insert(body->spec.id);
    }
  }
  return inside;
}

// Each of the sweep's contacts either begins in the tick at its time, or holds from the start.
bool SceneModel::CollisionsAgree(Engine& stateless, const scene::Question& question,
                                 const scene::Report& report, const Replay& replay) const {
  const auto& kind = std::get<scene::CollisionQuestion>(question.kind);
  const std::map<Collision::Key, double> expected = Touches(stateless, kind, /*at_end=*/false);
  const auto in_force = Of(replay.collisions, question.name);
  std::map<Collision::Key, double> told;
  for (const auto& [key, id] : in_force) told[key] = tick.from_s;
  bool agree = true;
  for (const scene::Answer& answer : report.answers) {
    if (answer.question != question.name) continue;
    for (const Collision& event : answer.collisions) {
      agree &= event.time_s >= tick.from_s && event.time_s <= tick.to_s;
      if (!event.ends) told[event.key()] = event.time_s;
      if (event.ends && event.time_s > tick.from_s) told.emplace(event.key(), tick.from_s);
      if (event.ends && expected.contains(event.key())) told.emplace(event.key(), tick.from_s);
    }
  }
  agree &= std::ranges::equal(told, expected, [](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second - b.second) < 1e-6;
  });
  const std::map<Collision::Key, double> at_end = Touches(stateless, kind, /*at_end=*/true);
  for (const auto& [key, time_s] : expected)
    agree &= in_force.contains(key) == at_end.contains(key);
  return agree;
}

std::vector<std::string> SceneModel::Mistakes(Engine& stateless, const scene::Report& report,
                                              const Replay& replay) const {
  std::vector<std::string> mistakes;
  for (const auto& [name, question] : questions) {
    if (const auto* sight = std::get_if<scene::SightQuestion>(&question.kind)) {
      std::vector<scene::IdPair> wrong;
      std::ranges::set_symmetric_difference(Seen(stateless, *sight), Of(replay.sight, name),
                                            std::back_inserter(wrong));
      for (const auto& [from, to] : wrong)
        mistakes.push_back(absl::StrCat(name, ": ", from, " to ", to));
    } else if (const auto* area = std::get_if<scene::AreaQuestion>(&question.kind)) {
      if (Inside(stateless.world(), *area) != Of(replay.areas, name)) mistakes.push_back(name);
    } else if (!CollisionsAgree(stateless, question, report, replay)) {
      mistakes.push_back(name);
    }
  }
  const auto check_asked = [&](const auto& answers) {
    for (const auto& [name, answer] : answers) {
      if (!questions.contains(name)) mistakes.push_back(name + " is no longer asked");
    }
  };
  check_asked(replay.sight);
  check_asked(replay.collisions);
  check_asked(replay.areas);
  return mistakes;
}

}  // namespace ridgeline
