#include "tests/support/samples/collisions.h"

#include "absl/strings/str_format.h"

namespace ridgeline {
namespace {

std::string Describe(const PairKey& pair, double time, double metres, const Vector3& normal,
                     const Vector3& on_b) {
  return absl::StrFormat("%s at t = %.9g, %.9g m along (%.6g, %.6g, %.6g), at (%.6f, %.6f, %.6f)",
                         testing::PrintToString(pair), time, metres, normal.x, normal.y, normal.z,
                         on_b.x, on_b.y, on_b.z);
}

}  // namespace

void PrintTo(const PairKey& pair, std::ostream* out) {
  *out << pair.a << " with "
       << std::array{"entity ", "feature ", "ground "}[static_cast<int>(pair.kind)] << pair.b;
}
void PrintTo(const Contact& contact, std::ostream* out) {
  *out << Describe(contact.pair, contact.time, contact.depth_m, contact.normal, contact.on_b);
}
void PrintTo(const Proximity& proximity, std::ostream* out) {
  *out << Describe(proximity.pair, proximity.time, proximity.separation_m, proximity.normal,
                   proximity.on_b);
}

Entity Sphere(const Vector3& at, double radius_m) { return {BodyShape::kSphere, {radius_m}, at}; }

Entity Cylinder(const Vector3& at, double radius_m, double height_m) {
  return {BodyShape::kCylinder, {.radius_m = radius_m, .height_m = height_m}, at};
}

Entity Rod(const Vector3& at, double radius_m, double length_m, Attitude attitude) {
  return {BodyShape::kCapsule, {radius_m, length_m}, at, attitude};
}

Entity Crate(const Vector3& at, const Vector3& sides_m, Attitude attitude) {
  return {BodyShape::kBox, {NAN, sides_m.x, sides_m.y, sides_m.z}, at, attitude};
}

Entity MovingTo(Entity entity, const Vector3& to) {
  entity.to = to;
  return entity;
}

Entity TurningTo(Entity entity, const Attitude& attitude) {
  entity.end_attitude = attitude;
  return entity;
}

Entity RandomEntity(std::mt19937_64& random, const Vector3& at, double size_m, double step_m) {
  std::uniform_real_distribution<double> either(-1, 1);
  const auto size = [&] { return size_m * std::pow(10, (either(random) - 1) / 2); };
  const auto attitude = [&] {
    return random() % 3 == 0
               ? Attitude{180 * either(random)}
               : Attitude{180 * either(random), 90 * either(random), 180 * either(random)};
  };
  Entity entity{static_cast<BodyShape>(random() % 4), {size() / 2}, at, attitude()};
  if (entity.shape == BodyShape::kCylinder) entity.size.height_m = size();
  if (entity.shape == BodyShape::kBox) entity.size = {NAN, size(), size(), size()};
  if (entity.shape == BodyShape::kCapsule) {
    entity.size.radius_m /= 2;
    (random() % 2 == 0 ? entity.size.length_m : entity.size.height_m) =
        2 * entity.size.radius_m + size();
  }
  if (step_m > 0 && random() % 4 != 0) {
    entity.to = at + step_m * Vector3{either(random), either(random), either(random) / 3};
  }
  if (step_m > 0 && random() % 2 == 0) entity.end_attitude = attitude();
  return entity;
}

Core CoreOf(const Entity& entity) {
  return Core::Of(entity.shape, entity.size, entity.attitude,
                  entity.end_attitude.value_or(entity.attitude))
      .value();
}

BoundingSphere BallOf(const Entity& entity) {
  return {entity.from, entity.to.value_or(entity.from) - entity.from, CoreOf(entity).BallRadiusM(),
          entity.layers, entity.mask};
}

Collisions Collide(Engine& engine, const CollisionQuery& query) {
  const CollisionAnswer answer = Must(engine.Ask(query));
  return {answer.statuses,
          {answer.contacts.span().begin(), answer.contacts.span().end()},
          {answer.proximities.span().begin(), answer.proximities.span().end()}};
}

Collisions Collide(Engine& engine, const std::vector<Entity>& entities, const ContactRules& rules) {
  const EntitySet set(entities);
  CollisionQuery query = set.Query();
  query.options.rules = rules;
  return Collide(engine, query);
}

}  // namespace ridgeline
