// Small scenes whose answers can be worked out by hand, under every culler.
#include <gmock/gmock.h>

#include "tests/support/samples/collisions.h"
#include "tests/support/samples/drafts.h"

namespace ridgeline {
namespace {

using enum ContactKind;
using enum EntityStatus;
using testing::ElementsAre;
using testing::Field;
using testing::IsEmpty;
using testing::SizeIs;

constexpr Vector3 kUp{0, 0, 1};
constexpr Vector3 kEast{1, 0, 0};
constexpr Vector3 kWest{-1, 0, 0};

MATCHER_P4(Touches, kind, time, depth_m, normal, "") {
  return arg.pair.kind == kind && std::abs(arg.time - time) < 1e-5 &&
         std::abs(arg.depth_m - depth_m) < 1e-5 && Length(arg.normal - normal) < 1e-4;
}

class CollisionCases : public testing::TestWithParam<CullerMode> {
 protected:
  void Load(const std::vector<FeatureDraft>& features = {},
            const Terrain& terrain = Terrain::Flat(21, 21, 10, 0)) {
    engine_.emplace(terrain.MakeWorld(features), GetParam());
  }
  Collisions Ask(const std::vector<Entity>& entities, const ContactRules& rules = {}) {
    return Collide(**engine_, entities, rules);
  }
  std::vector<Contact> ContactsOf(const Entity& entity, const ContactRules& rules = {}) {
    return Ask({entity}, rules).contacts;
  }

  std::optional<TestEngine> engine_;
};
INSTANTIATE_TEST_SUITE_P(Cullers, CollisionCases, EveryCuller(), testing::PrintToStringParamName());

TEST_P(CollisionCases, AFastSphereDoesNotTunnelThroughTheGround) {
  Load();
  for (const Vector3& at : {Vector3{53, 57}, {50, 50}, {55, 55}, {50, 57}}) {
    const std::vector<Contact> contacts =
        ContactsOf(MovingTo(Sphere(at + 50 * kUp, 1), at - 50 * kUp));
    ASSERT_THAT(contacts, ElementsAre(Touches(kGround, 0.49, 0, kUp)));
    EXPECT_NEAR(contacts[0].time, 0.49, 1e-12);
    EXPECT_THAT(contacts[0].on_b, IsNear(at, 1e-9));
  }
}

TEST_P(CollisionCases, ACourtyardIsOpen) {
  Load({Building("", {Rectangle(0, 0, 30, 30), Rectangle(10, 10, 20, 20, /*is_hole=*/true)}, 10)});
  EXPECT_THAT(ContactsOf(Sphere({15, 15, 2}, 1)), IsEmpty());
  EXPECT_THAT(ContactsOf(MovingTo(Crate({15, 15, 50}, {9, 9, 1}), {15, 15, 2})), IsEmpty());
  EXPECT_THAT(ContactsOf(Sphere({19.5, 15, 2}, 1)), ElementsAre(Touches(kFeature, 0, 0.5, kWest)));
  EXPECT_THAT(ContactsOf(MovingTo(Sphere({15, 15, 2}, 1), {-25, 15, 2})),
              ElementsAre(Touches(kFeature, 0.1, 0, kEast)));
  // Wholly inside the solid, and nearest to the courtyard.
  EXPECT_THAT(ContactsOf(Sphere({8, 15, 3}, 1)), ElementsAre(Touches(kFeature, 0, 3, kEast)));
  // In an inner corner, the deeper wall counts.
  EXPECT_THAT(ContactsOf(Crate({19.3, 19.1, 2}, {2, 2, 2})),
              ElementsAre(Touches(kFeature, 0, 0.3, kWest)));
}

TEST_P(CollisionCases, TheWayOutOfABuildingIsTheShortest) {
  Load({Building("", {Rectangle(20, 20, 120, 120)}, 10)});
  EXPECT_THAT(ContactsOf(Crate({70, 70, 3}, {2, 2, 2})), ElementsAre(Touches(kFeature, 0, 8, kUp)));
  EXPECT_THAT(ContactsOf(Cylinder({22, 70, 3}, 1, 2)), ElementsAre(Touches(kFeature, 0, 3, kWest)));
  // The building's corner goes into the side of a lorry.
  EXPECT_THAT(ContactsOf(Crate({19.5, 19.5, 3}, {10, 2, 2}, {135})),
              ElementsAre(Touches(kFeature, 0, 1 - M_SQRT1_2, Vector3{-M_SQRT1_2, -M_SQRT1_2})));
}

TEST_P(CollisionCases, BodiesPassOverRoofsAndUnderArchesAndBridges) {
  const Terrain gorge = Terrain::FromFunction(
      21, 21, 10, [](double x, double) { return x > 50 && x < 150 ? 0 : 20; });
  Load({Bridge("", {{50, 100}, {150, 100}}, 8), Building("", {Rectangle(90, 20, 110, 40)}, 12, 5)},
       gorge);
  const auto northward = [&](double z) {
    return ContactsOf(MovingTo(Crate({100, 0, z}, {2, 2, 2}), {100, 200, z}));
  };
  const Vector3 south{0, -1, 0};
  EXPECT_THAT(northward(3.9), IsEmpty());
  EXPECT_THAT(northward(4.1), ElementsAre(Touches(kFeature, 19 / 200.0, 0, south)));
  EXPECT_THAT(northward(13.1), IsEmpty());
  EXPECT_THAT(northward(20), ElementsAre(Touches(kFeature, 95 / 200.0, 0, south)));
  EXPECT_THAT(northward(21.1), IsEmpty());
  EXPECT_THAT(ContactsOf(MovingTo(Sphere({100, 30, 2}, 1), {100, 30, 12})),
              ElementsAre(Touches(kFeature, 0.2, 0, -1 * kUp)));
}

TEST_P(CollisionCases, ABulletHitsAPaperWallAndATrunkButNotLeaves) {
  Load({Wall("", {{100, 0}, {100, 60}}, 3, 0.002), Tree("", {100, 100}, 1),
        Forest("", {Rectangle(80, 150, 120, 190)}, 20, 1)});
  const auto shot = [&](double y, double z) {
    return ContactsOf(MovingTo(Sphere({-900, y, z}, 0), {1100, y, z}));
  };
  EXPECT_THAT(shot(30, 1), ElementsAre(Touches(kFeature, 999.999 / 2000, 0, kWest)));
  EXPECT_THAT(shot(30, 3.01), IsEmpty());
  EXPECT_THAT(shot(100, 1), ElementsAre(Touches(kFeature, 999.75 / 2000, 0, kWest)));
  EXPECT_THAT(shot(100.26, 1), IsEmpty());
  EXPECT_THAT(shot(100, 5), IsEmpty());
  EXPECT_THAT(shot(170, 1), IsEmpty());
}

TEST_P(CollisionCases, WallsAndWalledAreasFollowTheGround) {
  FeatureDraft area = Building("", {Rectangle(20, 100, 180, 120)}, 2);
  area.feature_class = FeatureClass::kWall;
  Load(
      {Wall("", {{20, 50}, {180, 50}}, 2, 1), area},
      Terrain::FromFunction(21, 21, 10, [](double x, double) { return 0.75 * std::abs(x - 100); }));
  for (const double y : {50, 110}) {
    // The top is at 32, and the sphere's centre is 1.25 above it when they touch.
    EXPECT_THAT(ContactsOf(MovingTo(Sphere({140, y, 43.25}, 1), {140, y, 33})),
                ElementsAre(Touches(kFeature, 10 / 10.25, 0, Vector3{-0.6, 0, 0.8})));
  }
}

TEST_P(CollisionCases, AMeshHasRoomsAndItsGlassIsSolid) {
  DraftMesh house{.panes = {{0}}};
  AddBox({40, 40, 4.8}, {60, 60, 5}, house);  // the floor
  AddBox({40, 40, 7}, {60, 60, 7.2}, house);  // the ceiling
  AddBox({50, 40, 0}, {50.2, 60, 5}, house);  // a wall of the storey beneath
  AddBox({59.8, 40, 5}, {60, 60, 7}, house);  // a wall
  AddBox({40, 40, 5}, {40.01, 60, 7}, house, /*pane=*/0);
  Load({Mesh("", house)});
  const auto walk = [&](double z, double to_x, double to_z) {
    return ContactsOf(MovingTo(Cylinder({45, 50, z}, 0.3, 1.9), {to_x, 50, to_z}));
  };
  EXPECT_THAT(walk(5.95, 55, 5.95), IsEmpty());
  EXPECT_THAT(walk(5.85, 55, 5.85), IsEmpty());
  EXPECT_THAT(walk(5.85, 65, 5.85), ElementsAre(Touches(kFeature, 14.5 / 20, 0, kWest)));
  EXPECT_THAT(walk(5.95, 35, 5.95), ElementsAre(Touches(kFeature, 0.469, 0, kEast)));
  EXPECT_THAT(walk(5.95, 45, 6.95), ElementsAre(Touches(kFeature, 0.1, 0, -1 * kUp)));
  EXPECT_THAT(walk(5.95, 45, 4.95), ElementsAre(Touches(kFeature, 0.25, 0.25, kUp)));
}

TEST_P(CollisionCases, AVehicleRestsOnASlopeUntilItSinksPastTheTolerance) {
  Load({}, Terrain::FromFunction(81, 81, 1, [](double x, double) { return 0.75 * x; }));
  const Vector3 normal{-0.6, 0, 0.8};
  const Attitude uphill{90, std::atan(0.75) * 180 / M_PI};
  const auto car = [&](double x, double sunk_m) {
    return Crate(Vector3{x, 40, 0.75 * x} + (0.75 - sunk_m) * normal, {4.5, 1.8, 1.5}, uphill);
  };
  for (const double sunk_m : {-0.2, 0.0, 0.2, 0.25}) {
    EXPECT_THAT(ContactsOf(MovingTo(car(30, sunk_m), car(50, sunk_m).from)), IsEmpty()) << sunk_m;
  }
  for (const double sunk_m : {0.26, 1.0, 12.0}) {
    EXPECT_THAT(ContactsOf(car(30, sunk_m)), ElementsAre(Touches(kGround, 0, sunk_m, normal)));
  }
  EXPECT_THAT(ContactsOf(MovingTo(car(30, 0), car(50, 1).from)),
              ElementsAre(Touches(kGround, 0.25, 0.25, normal)));
  // From above the tolerance it is landing, not resting.
  EXPECT_THAT(ContactsOf(MovingTo(car(30, -0.3), car(50, 0.1).from)),
              ElementsAre(Touches(kGround, 0.75, 0, normal)));
  EXPECT_THAT(ContactsOf(car(30, 0.2), {.support_tolerance_m = 0}),
              ElementsAre(Touches(kGround, 0, 0.2, normal)));
  EXPECT_THAT(ContactsOf(car(30, 0.9), {.support_tolerance_m = 1}), IsEmpty());
}

TEST_P(CollisionCases, RoofsAndDecksBearBodiesButWallsDoNot) {
  const Terrain gorge = Terrain::FromFunction(
      21, 21, 10, [](double x, double) { return x > 50 && x < 150 ? 0 : 20; });
  Load({Bridge("", {{50, 100}, {100, 100}}, 8), Bridge("", {{100, 100}, {150, 100}}, 8),
        Building("", {Rectangle(90, 20, 110, 40)}, 12)},
       gorge);
  EXPECT_THAT(ContactsOf(Sphere({100, 30, 12.9}, 1)), IsEmpty());
  EXPECT_THAT(ContactsOf(Sphere({100, 30, 12.6}, 1)), ElementsAre(Touches(kFeature, 0, 0.4, kUp)));
  EXPECT_THAT(ContactsOf(Sphere({110.9, 30, 1}, 1)), ElementsAre(Touches(kFeature, 0, 0.1, kEast)));
  // From the bank over both spans to the other bank, and from the deck to the bank.
  for (const double x : {20, 70}) {
    EXPECT_THAT(ContactsOf(MovingTo(Crate({x, 100, 20.9}, {4, 2, 2}), {180, 100, 20.9})),
                IsEmpty());
  }
  // The ground that it falls to is no part of the roof.
  EXPECT_THAT(ContactsOf(MovingTo(Sphere({110.6, 30, 12.9}, 1), {130.6, 30, -7.1})),
              ElementsAre(Touches(kGround, 11.9 / 20, 0, kUp)));
}

TEST_P(CollisionCases, AKerbIsSteppedOverAndAnythingHigherIsHit) {
  Load({Building("", {Rectangle(50, 0, 60, 40)}, 0.2), Wall("", {{50, 60}, {50, 100}}, 0.45, 1),
        Building("", {Rectangle(50, 120, 60, 160)}, 0.5)});
  for (const double height_m : {0.1, 0.3, 1.6}) {
    const auto drive = [&](double y, double clear_m) {
      const double z = clear_m + height_m / 2;
      return ContactsOf(MovingTo(Crate({40, y, z}, {1, 1, height_m}), {70, y, z}));
    };
    EXPECT_THAT(drive(20, 0), IsEmpty());
    EXPECT_THAT(drive(80, 0.21), ElementsAre(Touches(kFeature, 0.3, 0, kWest)));
  }
  EXPECT_THAT(ContactsOf(Crate({49.4, 140, 0.75}, {2, 2, 1.5})),
              ElementsAre(Touches(kFeature, 0, 0.4, kWest)));
}

TEST_P(CollisionCases, ALowShelfIsNoFloor) {
  DraftMesh room;
  AddBox({40, 40, 4.9}, {60, 60, 5}, room);
  AddBox({50, 40, 5.3}, {60, 60, 5.3}, room);
  Load({Mesh("", room)});
  EXPECT_THAT(ContactsOf(MovingTo(Crate({45, 50, 5.06}, {0.3, 0.3, 0.12}), {55, 50, 5.06})),
              IsEmpty());
  for (const double z : {5.05, 5.15}) {
    EXPECT_THAT(ContactsOf(MovingTo(Sphere({55, 50, z}, 0.05), {55, 50, z + 1})),
                ElementsAre(Touches(kFeature, 5.25 - z, 0, -1 * kUp)));
  }
}

TEST_P(CollisionCases, TheWayOutOfTheGroundSuitsItsShape) {
  const auto height = [](double x, double) {
    return x >= 60 ? 100 : std::max(0.0, 5 - std::abs(x - 20) / 2);
  };
  Load({}, Terrain::FromFunction(81, 81, 1, height));
  // Across a ridge, into a cliff, and buried.
  EXPECT_THAT(ContactsOf(Crate({20, 40, 5.5}, {8, 2, 2})),
              ElementsAre(Touches(kGround, 0, 0.5, kUp)));
  const Vector3 cliff = Normalised({-100, 0, 1});
  EXPECT_THAT(ContactsOf(Sphere(Vector3{59.5, 40, 50} + 0.6 * cliff, 1)),
              ElementsAre(Touches(kGround, 0, 0.4, cliff)));
  EXPECT_THAT(ContactsOf(Sphere({45, 40, -50}, 1)), ElementsAre(Touches(kGround, 0, 51, kUp)));
  EXPECT_THAT(ContactsOf(Cylinder({45.2, 40.1, 0}, 0.1, 8)),
              ElementsAre(Touches(kGround, 0, 4, kUp)));
}

TEST_P(CollisionCases, PathsThatCrossAtDifferentTimesDoNotCollide) {
  Load();
  for (const Entity& shape :
       {Sphere({}, 1), Crate({}, {2, 2, 2}), Cylinder({}, 1, 2), Rod({}, 1, 2)}) {
    Entity east = MovingTo(shape, {100, 50, 10});
    east.from = {0, 50, 10};
    Entity north = MovingTo(shape, {80, 150, 10});
    north.from = {80, 30, 10};
    EXPECT_THAT(Ask({east, north}).contacts, IsEmpty());
    Entity west = MovingTo(shape, {0, 50, 10});
    west.from = {100, 50, 10};
    const std::vector<Contact> head_on = Ask({east, west}).contacts;
    ASSERT_THAT(head_on, ElementsAre(Touches(kEntity, 0.49, 0, kWest)));
    EXPECT_NEAR(head_on[0].on_b.x, 50, 1e-5);
  }
}

TEST_P(CollisionCases, EntitiesNeverRestOnEachOtherAndMayShareAPlace) {
  Load();
  EXPECT_THAT(Ask({Sphere({50, 50, 11.9}, 1), Sphere({50, 50, 10}, 1)}).contacts,
              ElementsAre(Touches(kEntity, 0, 0.1, kUp)));
  EXPECT_THAT(Ask({Sphere({50, 50, 10}, 1), Sphere({50, 50, 10}, 2)}).contacts,
              ElementsAre(Touches(kEntity, 0, 3, kUp)));
  EXPECT_THAT(Ask({Sphere({50, 50, 10}, 1), Crate({52, 50, 10}, {2, 2, 2})}).contacts,
              ElementsAre(Touches(kEntity, 0, 0, kWest)));
}

TEST_P(CollisionCases, ProximityIsTheNearestApproach) {
  Load({Building("", {Rectangle(100, 100, 120, 120)}, 10)});
  const Collisions near = Ask({MovingTo(Sphere({0, 95, 4}, 1), {200, 95, 4}),
                               Crate({50, 90, 4}, {2, 2, 8}, {45}), Sphere({150, 150, 30}, 1)},
                              {.within_m = 5});
  EXPECT_THAT(near.contacts, IsEmpty());
  // The crate rests on the ground, and so is not near it.
  ASSERT_THAT(near.proximities, SizeIs(3));
  const auto& [crate, building, ground] =
      std::tie(near.proximities[0], near.proximities[1], near.proximities[2]);
  EXPECT_EQ(crate.pair, (PairKey{0, kEntity, 1}));
  EXPECT_NEAR(crate.time, 0.25, 1e-6);
  EXPECT_NEAR(crate.separation_m, 4 - M_SQRT2, 1e-9);
  EXPECT_THAT(crate.on_a, IsNear(Vector3{50, 94, 4}, 1e-5));
  EXPECT_THAT(crate.on_b, IsNear(Vector3{50, 90 + M_SQRT2, 4}, 1e-5));
  EXPECT_NEAR(building.time, 0.5, 1e-4);
  EXPECT_NEAR(building.separation_m, 4, 1e-9);
  EXPECT_EQ(ground.time, 0);
  EXPECT_NEAR(ground.separation_m, 3, 1e-9);
}

TEST_P(CollisionCases, MasksAndOptionsChooseWhatIsTested) {
  Load({Building("", {Rectangle(40, 40, 60, 60)}, 10)});
  std::vector<Entity> three(3, Sphere({50, 50, 0}, 1));
  for (const auto& [row, layers, mask] : {std::tuple(0, 1, 2 | 8), {1, 2, 1 | 4 | 16}, {2, 4, 1}}) {
    three[row].layers = layers;
    three[row].mask = mask;
  }
  const EntitySet set(three);
  CollisionQuery query = set.Query();
  query.options.ground_layers = 8;
  query.options.feature_layers = 16;
  const auto pair = [](uint32_t a, ContactKind kind, uint32_t b) {
    return Field(&Contact::pair, PairKey{a, kind, b});
  };
  EXPECT_THAT(Collide(**engine_, query).contacts,
              ElementsAre(pair(0, kEntity, 1), pair(0, kGround, kNoFeature), pair(1, kFeature, 0)));
  query.options.between_entities = false;
  query.options.classes = ~MaskOf(FeatureClass::kBuilding);
  EXPECT_THAT(Collide(**engine_, query).contacts, ElementsAre(pair(0, kGround, kNoFeature)));
}

TEST_P(CollisionCases, ABadEntityGetsItsOwnStatus) {
  Terrain terrain = Terrain::Flat(21, 21, 10, 100);
  terrain.heights(15, 15) = kVoid;  // at (150, 50)
  Load({}, terrain);
  const Vector3 at{50, 50, 5};
  const std::vector<std::pair<Entity, EntityStatus>> rows{
      {Sphere(at, 1), kOk},
      {Sphere({50, NAN, 5}, 1), kInvalid},
      {MovingTo(Sphere(at, 1), {50, 50, HUGE_VAL}), kInvalid},
      {TurningTo(Crate(at, {1, 1, 1}), {0, NAN}), kInvalid},
      {{static_cast<BodyShape>(9), {1}, at}, kInvalid},
      {Sphere(at, -1), kBadSize},
      {Sphere(at, NAN), kBadSize},
      {Crate(at, {1, 1e6, 1}), kBadSize},
      {Cylinder(at, 1, NAN), kBadSize},
      {Rod(at, 1, 1.9), kBadSize},
      {{BodyShape::kCapsule, {1, 3, NAN, 3}, at}, kBadSize},
      {MovingTo(Sphere(at, 1), {-50, 50, 5}), kOutside},
      {Sphere({50, 50, 1e300}, 1), kOutside},
      {Sphere({150, 50, 5}, 1), kNoData},
      {MovingTo(Sphere({120, 50, 5}, 1), {180, 50, 5}), kUnknownGround},
      {Sphere(at, 1), kRepeatedId},
      {Sphere(at + kEast, 1), kOk}};
  std::vector<Entity> entities;
  std::vector<EntityStatus> statuses;
  std::vector<uint64_t> ids;
  for (const auto& [entity, status] : rows) {
    entities.push_back(entity);
    statuses.push_back(status);
    ids.push_back(status == kRepeatedId ? 100 : 100 - ids.size());
  }
  const EntitySet set(entities);
  CollisionQuery query = set.Query();
  query.entities.ids = ids;
  query.frame.heights = HeightReference::kAboveGround;
  const Collisions answer = Collide(**engine_, query);
  EXPECT_EQ(answer.statuses, statuses);
  ASSERT_THAT(answer.contacts, ElementsAre(Touches(kEntity, 0, 1, kWest)));
  EXPECT_THAT(answer.contacts[0].on_b, IsNear(Vector3{50, 50, 105}, 1e-9));
}

TEST_P(CollisionCases, EntitiesBeyondTheTerrainStillMeetEachOther) {
  Load();
  const Collisions answer = Ask({Sphere({-9e6, 9e6, -5}, 1), Sphere({-9e6 + 1.5, 9e6, -5}, 1)});
  EXPECT_THAT(answer.statuses, ElementsAre(kUnknownGround, kUnknownGround));
  EXPECT_THAT(answer.contacts, ElementsAre(Touches(kEntity, 0, 0.5, kWest)));
  EXPECT_EQ(Ask({}), Collisions());
}

TEST_P(CollisionCases, AStepOverTheLimitIsRefusedWhole) {
  Load();
  const EntitySet pile(std::vector(100, Sphere({50, 50, 10}, 1)));
  CollisionQuery query = pile.Query();
  query.options.max_contacts = 4950;
  EXPECT_THAT(Collide(**engine_, query).contacts, SizeIs(4950));
  query.options.max_contacts = 4949;
  const auto refusal = IsError(absl::StatusCode::kResourceExhausted, "more than 4949 contacts");
  EXPECT_THAT((*engine_)->Ask(query).status(), refusal);
  // Its five thousand million pairs are not all looked at first.
  const EntitySet crush(std::vector(100'000, Sphere({50, 50, 10}, 1)));
  query.entities = crush.Query().entities;
  EXPECT_THAT((*engine_)->Ask(query).status(), refusal);
  uint64_t pairs = 0;
  for (const BatchReport& batch : engine_->reports()) pairs += batch.boxes.pairs;
  EXPECT_LT(pairs, 1'000'000);
}

}  // namespace
}  // namespace ridgeline
