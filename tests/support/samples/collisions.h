// Entities for tests.
#pragma once

#include <gmock/gmock.h>

#include <ostream>
#include <random>
#include <vector>

#include "geometry/convex/moving_hull.h"
#include "loadtest/entities.h"
#include "tests/support/worlds.h"

namespace ridgeline {

void PrintTo(const Contact& contact, std::ostream* out);
void PrintTo(const Proximity& proximity, std::ostream* out);
void PrintTo(const PairKey& pair, std::ostream* out);

Entity Sphere(const Vector3& at, double radius_m);
Entity Cylinder(const Vector3& at, double radius_m, double height_m);
// It lies along its heading.
Entity Rod(const Vector3& at, double radius_m, double length_m, Attitude attitude = {90});
// Heading east, its sides are along x, y and z.
Entity Crate(const Vector3& at, const Vector3& sides_m, Attitude attitude = {90});
Entity MovingTo(Entity entity, const Vector3& to);
Entity TurningTo(Entity entity, const Attitude& attitude);

// Of any shape, and from thin to fat. With `step_m`, most move and some turn.
Entity RandomEntity(std::mt19937_64& random, const Vector3& at, double size_m, double step_m = 0);

BoundingSphere BallOf(const Entity& entity);
Core CoreOf(const Entity& entity);
inline MovingHull HullOf(const Entity& entity, const Vector3& origin = {}) {
  return MovingHull::Of(BallOf(entity), CoreOf(entity), origin);
}

struct Collisions {
  bool operator==(const Collisions&) const = default;

  std::vector<EntityStatus> statuses;
  std::vector<Contact> contacts;
  std::vector<Proximity> proximities;
};
Collisions Collide(Engine& engine, const CollisionQuery& query);
Collisions Collide(Engine& engine, const std::vector<Entity>& entities,
                   const ContactRules& rules = {});

MATCHER_P2(IsNear, expected, tolerance, "") {
  *result_listener << "which is " << arg.x << ", " << arg.y << ", " << arg.z;
  return Length(arg - expected) <= tolerance;
}

}  // namespace ridgeline
