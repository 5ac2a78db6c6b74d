// Steps that have too many contacts.
#include "tests/support/dice.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

absl::StatusOr<CollisionAnswer> Step(Engine& engine, const std::vector<Entity>& entities,
                                     size_t max_contacts = SIZE_MAX) {
  const EntitySet set(entities);
  CollisionQuery query = set.Query();
  query.options.max_contacts = max_contacts;
  return engine.Ask(query);
}

TEST(Crowds, AreRefusedBeforeAnyPairIsLookedFor) {
  Dice dice(TestSeed());
  for (const double side_m : {0.0, 10.0}) {
    TestEngine engine(Hills(), CullerMode::kCpu);
    std::vector<Entity> spheres(100'000);
    for (Entity& sphere : spheres)
      sphere =
          Sphere(Vector3{500, 500, 3'000} +
                     side_m * Vector3{dice.Between(0, 1), dice.Between(0, 1), dice.Between(0, 1)},
                 1);
    EXPECT_THAT(Step(*engine, spheres).status(),
                IsError(absl::StatusCode::kResourceExhausted, "max_contacts"));
    for (const BatchReport& report : engine.reports()) EXPECT_EQ(report.boxes.total(), 0);
  }
}

TEST(Crowds, OneThatJustFitsIsAnswered) {
  Dice dice(TestSeed());
  TestEngine engine(Hills(), CullerMode::kCpu);
  for (const double side_m : {0.0, 0.3, 3.0}) {
    std::vector<Entity> bodies(300);
    for (Entity& body : bodies)
      body = RandomEntity(
          dice.engine(),
          Vector3{500, 500, 3'000} + side_m * Vector3{dice.Between(0, 1), dice.Between(0, 1)}, 2);
    const size_t contacts = Must(Step(*engine, bodies)).contacts.size();
    EXPECT_TRUE(Step(*engine, bodies, contacts).ok());
    EXPECT_FALSE(Step(*engine, bodies, contacts - 1).ok());
  }
}

}  // namespace

}  // namespace ridgeline
