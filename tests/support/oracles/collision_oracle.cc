#include "tests/support/oracles/collision_oracle.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "geometry/convex/epa.h"
#include "terrain/ground/ground_range.h"

namespace ridgeline {
namespace {

constexpr int kInstants = 24;

Aabb Reach(const Entity& entity, double within_m) {
  const BoundingSphere ball = BallOf(entity);
  return AabbOf({{ball.from, ball.from + ball.step}}).GrownInPlan(ball.radius_m + within_m + 1);
}

template <typename Row>
const Row* Find(const std::vector<Row>& rows, const PairKey& pair) {
  const auto found = std::ranges::find(rows, pair, &Row::pair);
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

// One entity and one thing.
struct CollisionOracle::Trial {
  const Entity& entity;
  uint32_t feature;
  std::vector<const Part*> parts;
};

CollisionOracle::CollisionOracle(const World& world) : world_(world) {
  const auto add = [this](uint32_t feature, std::span<const Vector3> corners) {
    parts_.push_back({feature, AabbOf(corners), {{corners.begin(), corners.end()}}});
  };
  for (const SolidMesh& solid : MeshSolids(world)) {
    const size_t each = solid.is_convex ? solid.points.size() : 3;
    for (size_t i = 0; i < solid.points.size(); i += each) {
      add(solid.feature, std::span(solid.points).subspan(i, each));
    }
  }
  const Sheet& ground = world.ground().sheets()[0];
  const auto post = [&](int column, int row) {
    return ground.map().ToWorking({1.0 * column, 1.0 * row, ground.PostAt(column, row)});
  };
  for (int row = 1; row < ground.rows(); ++row) {
    for (int column = 1; column < ground.columns(); ++column) {
      add(kNoFeature, {{post(column, row), post(column + 1, row), post(column + 1, row + 1)}});
      add(kNoFeature, {{post(column, row), post(column, row + 1), post(column + 1, row + 1)}});
    }
  }
}

bool CollisionOracle::CanJudge(const Entity& entity, double within_m) const {
  const PostLayout& posts = world_.ground().layout();
  const Aabb inner = world_.ground().box().GrownInPlan(-posts.spacing_x_m / 2);
  const Aabb reach = Reach(entity, within_m);
  return inner.MeetsInPlan({reach.low, reach.low}) && inner.MeetsInPlan({reach.high, reach.high}) &&
         !GroundUnder(world_.ground(), reach.GrownInPlan(1)).has_void;
}

// −∞ if its centre is in the ground or in a solid that was cut into triangles.
double CollisionOracle::GapAt(const Trial& trial, double t) const {
  const MovingHull body = HullOf(trial.entity).StoppedAt(t);
  if (trial.feature == kNoFeature) {
    if (body.centre.z < world_.ground().HeightNearest(body.centre)) return -HUGE_VAL;
  } else if (const Feature& feature = world_.features()[trial.feature];
             feature.shape == Shape::kPolygon && trial.parts[0]->hull.corners.size() == 3) {
    bool inside = false;
    for (const PathRange& ring : world_.features().PathsOf(feature)) {
      inside ^= Encloses(world_.features().VerticesOf(ring), body.centre);
    }
    if (inside && body.centre.z > feature.bottom_m && body.centre.z < feature.top_m)
      return -HUGE_VAL;
  }
  const MovingHull local = HullOf(trial.entity, body.centre).StoppedAt(t);
  double least_m = HUGE_VAL;
  for (const Part* part : trial.parts) {
    Hull hull = part->hull;
    hull.Move(-1 * body.centre);
    least_m = std::min(least_m, SeparationBetween(local.start, hull, {0, 0, 1}).distance_m);
  }
  return least_m;
}

std::string CollisionOracle::MistakeIn(const Trial& trial, const Contact* contact,
                                       const Proximity* proximity, double within_m) const {
  const Feature* feature =
      trial.feature == kNoFeature ? nullptr : &world_.features()[trial.feature];
  // A hull of points on a wide wall's top is not near enough to the ground's own bends.
  if (feature != nullptr && feature->feature_class == FeatureClass::kWall && feature->width_m > 1)
    return "";
  const bool is_faceted =
      feature != nullptr && feature->shape != Shape::kMesh && feature->shape != Shape::kPolygon;
  // A turning body's nearest approach is found to within 0.02% of its arc.
  const double slack_m = (is_faceted ? 2 * kFacetErrorM : 1e-5) +
                         2e-4 * Length(CoreOf(trial.entity).turn) * CoreOf(trial.entity).ArmM() +
                         (proximity != nullptr ? 1e-4 : 0);
  const double floor_m = contact != nullptr     ? 0
                         : proximity != nullptr ? proximity->separation_m
                                                : within_m;
  const double until = contact != nullptr ? contact->time : 1;
  for (int i = 0; i <= kInstants && until > 0; ++i) {
    const double t = until * i / kInstants;
    if (const double gap_m = GapAt(trial, t); gap_m < floor_m - slack_m) {
      return absl::StrCat("the gap is ", gap_m, " at t = ", t);
    }
  }
  if (contact == nullptr && proximity == nullptr) return "";
  const double gap_m = GapAt(trial, contact != nullptr ? contact->time : proximity->time);
  const double claimed_m = contact != nullptr ? -contact->depth_m : proximity->separation_m;
  // Only a sphere's depth, or that in a convex solid, is the same whatever the pieces are.
  const bool is_convex_solid = feature != nullptr && feature->shape == Shape::kPolygon &&
                               trial.parts[0]->hull.corners.size() > 3;
  const bool is_exact =
      claimed_m >= 0 || is_convex_solid ||
      (trial.entity.shape == BodyShape::kSphere && gap_m > -trial.entity.size.radius_m);
  if (is_exact ? std::abs(gap_m - claimed_m) > slack_m : gap_m > slack_m) {
    return absl::StrCat("the gap then is ", gap_m);
  }
  // The point is on the thing, and the normal is a unit vector.
  const Entity point = Sphere(contact != nullptr ? contact->on_b : proximity->on_b, 0);
  if (!point.from.is_finite() ||
      (is_exact && GapAt({point, trial.feature, trial.parts}, 0) > slack_m))
    return "its point is off";
  const Vector3& normal = contact != nullptr ? contact->normal : proximity->normal;
  return std::abs(Length(normal) - 1) < 1e-9 ? "" : "its normal is no unit";
}

std::vector<std::string> CollisionOracle::Mistakes(const std::vector<Entity>& entities,
                                                   double within_m,
                                                   const Collisions& answer) const {
  std::vector<std::string> mistakes;
  size_t seen = 0;
  for (uint32_t row = 0; row < entities.size(); ++row) {
    std::map<uint32_t, std::vector<const Part*>> near;
    const Aabb reach = Reach(entities[row], within_m);
    for (const Part& part : parts_) {
      if (part.box.MeetsInPlan(reach)) near[part.feature].push_back(&part);
    }
    for (const auto& [feature, parts] : near) {
      const PairKey pair{row, feature == kNoFeature ? ContactKind::kGround : ContactKind::kFeature,
                         feature};
      const Contact* contact = Find(answer.contacts, pair);
      const Proximity* proximity = Find(answer.proximities, pair);
      seen += contact != nullptr || proximity != nullptr ? 1 : 0;
      const std::string mistake =
          MistakeIn({entities[row], feature, parts}, contact, proximity, within_m);
      if (mistake.empty()) continue;
      mistakes.push_back(absl::StrCat(contact != nullptr     ? testing::PrintToString(*contact)
                                      : proximity != nullptr ? testing::PrintToString(*proximity)
                                                             : testing::PrintToString(pair),
                                      ", but ", mistake));
    }
  }
  if (seen != answer.contacts.size() + answer.proximities.size()) {
    mistakes.emplace_back("some pairs are repeated, or are with things that are nowhere near");
  }
  return mistakes;
}

}  // namespace ridgeline
