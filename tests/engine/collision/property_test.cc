// Seeded scenes against brute force, under every culler.
#include <gmock/gmock.h>

#include <future>
#include <random>
#include <set>

#include "cpu_exact/collision/terrain_collider.h"
#include "cull/simd_culler.h"
#include "engine/collision/contact_buffer.h"
#include "loadtest/gpu_check/broad_phase_audit.h"
#include "terrain/ground/ground.h"
#include "tests/support/gate.h"
#include "tests/support/oracles/collision_oracle.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using testing::IsEmpty;

// Small bodies in the air, with clumps, a few huge ones and a few very fast ones.
std::vector<Entity> Swarm(size_t count, bool only_spheres, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> share;
  std::vector<Entity> entities;
  while (entities.size() < count) {
    const size_t row = entities.size();
    const double spread_m = row % 10 == 0 ? 4 : 90;
    const Vector3 at = Vector3{100, 100, 5000} +
                       spread_m * Vector3{share(random), share(random), share(random) / 4};
    const double size_m = row % 200 == 7 ? 150 : row % 3 == 0 ? 0.2 : 3;
    Entity entity = RandomEntity(random, at, size_m, row % 50 == 3 ? 300 : 1.5);
    if (only_spheres && entity.shape != BodyShape::kSphere) continue;
    if (row % 4 == 0) entity.layers = random() % 4;
    if (row % 5 == 0) entity.mask = random() % 4;
    entities.push_back(entity);
  }
  return entities;
}

Collisions TestEveryPair(const std::vector<Entity>& entities, double within_m) {
  std::vector<std::pair<BoundingSphere, Core>> bodies;
  bodies.reserve(entities.size());
  for (const Entity& entity : entities) bodies.emplace_back(BallOf(entity), CoreOf(entity));
  ContactBuffer found;
  for (uint32_t a = 0; a < bodies.size(); ++a) {
    for (uint32_t b = a + 1; b < bodies.size(); ++b) {
      if ((entities[a].layers & entities[b].mask) == 0 ||
          (entities[b].layers & entities[a].mask) == 0)
        continue;
      const auto met = MeetBodies(bodies[a].first, bodies[a].second, bodies[b].first,
                                  bodies[b].second, within_m);
      if (met.has_value()) found.Add({a, ContactKind::kEntity, b}, *met);
    }
  }
  return {{}, found.contacts, found.proximities};
}

class Swarms : public testing::TestWithParam<CullerMode> {};
INSTANTIATE_TEST_SUITE_P(Cullers, Swarms, EveryCuller(), testing::PrintToStringParamName());

TEST_P(Swarms, GiveWhatTestingEveryPairGivesInAnyBatches) {
  TestEngine usual(Hills(), GetParam());
  TestEngine cramped(
      Hills(), GetParam(),
      {.threads = 3, .cpu_batch_queries = 300, .gpu_batch_queries = 900, .batch_pairs = 400});
  for (const auto& [only_spheres, within_m] : {std::pair(true, 0.7), {false, 0.0}, {false, 0.4}}) {
    const std::vector<Entity> entities = Swarm(1200, only_spheres, TestSeed());
    const Collisions expected = TestEveryPair(entities, within_m);
    EXPECT_GT(expected.contacts.size(), 300);
    for (TestEngine* engine : {&usual, &cramped}) {
      const Collisions answer = Collide(**engine, entities, {within_m});
      EXPECT_EQ(answer.contacts, expected.contacts);
      EXPECT_EQ(answer.proximities, expected.proximities);
    }
  }
  PairingTally tally;
  for (const BatchReport& batch : cramped.reports()) tally += batch.boxes;
  EXPECT_GT(tally.unpaired, 0);
  EXPECT_EQ(tally.paired > 0, GetParam() != CullerMode::kNone);
}

TEST_P(Swarms, StepsThatShareABatchDoNotMeet) {
  TestEngine engine(Hills(), GetParam(), {.threads = 1});
  std::vector<std::vector<Entity>> swarms;
  std::vector<std::unique_ptr<EntitySet>> sets;
  std::vector<std::promise<CollisionAnswer>> answers(6);
  {
    const BusyWorker busy(*engine);
    for (std::promise<CollisionAnswer>& answer : answers) {
      swarms.push_back(Swarm(40 + 9 * swarms.size(), false, swarms.size()));
      sets.push_back(std::make_unique<EntitySet>(swarms.back()));
      engine->Start(sets.back()->Query(), {}, [&answer](absl::StatusOr<CollisionAnswer> given) {
        answer.set_value(*std::move(given));
      });
    }
  }
  for (size_t i = 0; i < answers.size(); ++i) {
    const CollisionAnswer answer = answers[i].get_future().get();
    EXPECT_THAT(answer.contacts.span(),
                testing::ElementsAreArray(TestEveryPair(swarms[i], 0).contacts));
  }
  EXPECT_TRUE(std::ranges::any_of(engine.reports(), [](const BatchReport& batch) {
    return batch.jobs > 1 && batch.boxes.total() > 0;
  }));
}

TEST_P(Swarms, AFewHugeBodiesAddOnlyTheirOwnPairs) {
  TestEngine engine(Hills(), GetParam());
  std::vector<Entity> entities = ScatterSpheres(20'000, {0, 0, 5000}, TestSeed());
  for (int i = 0; i < 3; ++i) entities.push_back(Sphere({50, 50, 5050.0 + i}, 1000));
  const size_t contacts = Collide(*engine, entities).contacts.size();
  EXPECT_NEAR(contacts, 3 * 20'000 + 10'000, 1000);
  PairingTally tally;
  for (const BatchReport& batch : engine.reports()) tally += batch.boxes;
  EXPECT_LT(tally.pairs, contacts + 12'000);
}

TEST(BroadPhases, BothCullersFindExactlyTheBoxesThatMeet) {
  const std::shared_ptr<const World> world = Hills();
  SimdCuller cpu(*world, CullMargin::For(*world));
  const std::unique_ptr<Culler> gpu = Must(RealGpu(world)());
  for (Culler* culler : {static_cast<Culler*>(&cpu), gpu.get()}) {
    for (const Distribution kind :
         {Distribution::kEven, Distribution::kMixed, Distribution::kCrush}) {
      // Round the sizes at which a level, or the prefix sum, takes another form.
      for (const size_t count : {2, 8, 9, 15, 16, 17, 48, 255, 256, 768, 4097, 13'000}) {
        const BroadPhaseAudit audit =
            Must(AuditBroadPhase(*culler, *MakeBroadPhase(kind, count, TestSeed() + count)));
        EXPECT_EQ(audit.wrong, 0) << count;
        EXPECT_TRUE(audit.unpaired == 0 || kind == Distribution::kCrush) << count;
        EXPECT_TRUE(audit.pairs > 0 || count < 255) << count;
      }
    }
  }
}

TEST(BroadPhases, StepsThatTakeTurnsOnTheGpuKeepTheirOwnPairs) {
  constexpr size_t kBoxes = 900;
  const std::shared_ptr<const World> world = Hills();
  SimdCuller cpu(*world, CullMargin::For(*world));
  const std::unique_ptr<Culler> gpu = Must(RealGpu(world)());
  // Fewer than the device keeps, and more.
  for (const size_t count : {3, 6}) {
    std::vector<std::unique_ptr<BroadPhase>> steps;
    while (steps.size() < count)
      steps.push_back(MakeBroadPhase(Distribution::kEven, kBoxes + 99 * steps.size(), TestSeed()));
    CullBatch expected;
    for (size_t first = 0; first < kBoxes; first += kBoxes / 3) {
      for (const auto& step : steps)
        expected.broad_phases.parts.push_back({step.get(), first, kBoxes / 3});
    }
    CullBatch got = expected;
    ASSERT_TRUE(cpu.Cull(expected).ok() && gpu->Cull(got).ok());
    EXPECT_GT(got.broad_phases.rows.size(), kBoxes);
    for (size_t i = 0; i < got.broad_phases.size(); ++i) {
      const auto rows_in = [i](const CullBatch& batch) {
        const auto rows = batch.broad_phases.RowsOf(batch.broad_phases.ranges[i]);
        return std::multiset(rows.begin(), rows.end());
      };
      ASSERT_EQ(rows_in(got), rows_in(expected)) << i;
    }
  }
}

// Round the features' vertices, from the ground to above the roofs.
std::vector<Entity> Traffic(const World& world, const CollisionOracle& oracle, double within_m) {
  std::mt19937_64 random(TestSeed());
  std::uniform_real_distribution<double> either(-1, 1);
  const Path vertices = world.features().vertices.imported.span();
  std::vector<Entity> entities;
  while (entities.size() < 500) {
    Vector3 at = vertices[random() % vertices.size()] + 5 * Vector3{either(random), either(random)};
    at.z = world.ground().HeightNearest(at) + 14 * std::pow(either(random), 2);
    const Entity entity = RandomEntity(random, at, 6, entities.size() % 4 == 0 ? 0 : 8);
    if (at.is_finite() && oracle.CanJudge(entity, within_m)) entities.push_back(entity);
  }
  return entities;
}

TEST(BroadPhases, AVolleyOfFastBodiesSharesNoCells) {
  Array<BroadPhaseBox> boxes(10'000, {});
  for (uint32_t row = 0; row < boxes.size(); ++row) {
    const auto [y, z] = std::div(static_cast<int>(row), 100);
    boxes[row] = BroadPhaseBox::Round({{0, 1.0 * y, 1.0 * z}, {500, y + 0.02, z + 0.02}}, row);
  }
  const BroadPhase broad_phase(boxes, boxes.size(), /*sort_at_once=*/true);
  size_t looks = 0;
  for (const BroadPhaseBox& box : broad_phase.boxes()) {
    looks += broad_phase.grid().ForEachClaimed(box, [](uint32_t) { ADD_FAILURE(); });
  }
  EXPECT_LT(looks, 20 * boxes.size());
}

TEST(HugeBodies, AreGivenUpOnceTheyAreNotWanted) {
  const auto world = Terrain::Flat(2000, 2000, 1, 0).MakeWorld();
  const Entity lid = MovingTo(Crate({1000, 1000, 6}, {1900, 1900, 2}), {1000, 1000, 5});
  int questions = 0;
  WorkBudget budget([&questions] { return ++questions < 3; });
  TerrainCollider(*world, {.within_m = 10}, BallOf(lid), CoreOf(lid), {}, budget).Meet({});
  EXPECT_EQ(questions, 3);

  TestEngine engine(world, CullerMode::kCpu);
  const EntitySet set(std::vector{lid});
  CollisionQuery query = set.Query();
  query.options.rules.within_m = 10;
  const CallControl control{std::chrono::system_clock::now() + std::chrono::milliseconds(50)};
  EXPECT_EQ(Await<CollisionAnswer>([&](const auto& done) { engine->Start(query, control, done); })
                .status()
                .code(),
            absl::StatusCode::kDeadlineExceeded);
}

TEST(Drops, OnPostsAndEdgesGiveWhatBruteForceFinds) {
  const std::shared_ptr<const World> world = Hills();
  std::mt19937_64 random(TestSeed());
  std::vector<Entity> drops;
  for (int i = 0; i < 200; ++i) {
    Vector3 at = 15 * Vector3{10.0 + random() % 300, 10.0 + random() % 300};
    at.z = world->ground().HeightNearest(at) + 50;
    drops.push_back(MovingTo(RandomEntity(random, at, 4), at - Vector3{0, 0, 100}));
    drops.back().layers = 0;
  }
  TestEngine engine(world, CullerMode::kCpu);
  EXPECT_THAT(CollisionOracle(*world).Mistakes(drops, 0, Collide(*engine, drops)), IsEmpty());
}

TEST(Walls, AWideOnesTopFollowsEveryBendOfTheGround) {
  const Terrain terrain =
      Terrain::FromFunction(40, 30, 3, [](double x, double y) { return 2 * std::sin(x * y); });
  const Vector3 from{-5, 30};
  const Vector3 to{80, 55};
  const auto world = terrain.MakeWorld({Wall("", {from, to}, 3, 22)});
  std::mt19937_64 random(TestSeed());
  std::uniform_real_distribution<double> share;
  std::vector<Entity> hail;
  for (int i = 0; i < 1000; ++i) {
    const Vector3 at{118 * share(random) - 1, 88 * share(random) - 1, 20};
    hail.push_back(MovingTo(Sphere(at, 0), {at.x, at.y, -20}));
  }
  TestEngine engine(world, CullerMode::kCpu);
  std::vector<double> tops_m(hail.size(), -HUGE_VAL);
  for (const Contact& contact : Collide(*engine, hail).contacts) {
    if (contact.pair.kind == ContactKind::kFeature) tops_m[contact.pair.a] = 20 - 40 * contact.time;
  }
  for (size_t i = 0; i < hail.size(); ++i) {
    const double beyond_m = DistanceToSegment(hail[i].from, from, to) - 11;
    if (beyond_m > 0) {
      EXPECT_EQ(tops_m[i], -HUGE_VAL);
    } else if (beyond_m < -1e-3) {
      EXPECT_NEAR(tops_m[i], world->ground().HeightNearest(hail[i].from) + 3, 1e-5);
    }
  }
}

class CollisionTowns : public testing::TestWithParam<NamedTerrain> {};
INSTANTIATE_TEST_SUITE_P(Grounds, CollisionTowns, testing::ValuesIn(TownGrounds()),
                         testing::PrintToStringParamName());

TEST_P(CollisionTowns, EveryCullerGivesWhatBruteForceFinds) {
  constexpr double kWithinM = 1.5;
  const Terrain terrain = GetParam().make(TestSeed());
  const auto world = terrain.MakeWorld(AwkwardTown(terrain, TestSeed()));
  const CollisionOracle oracle(*world);
  const std::vector<Entity> entities = Traffic(*world, oracle, kWithinM);
  const EntitySet set(entities);
  CollisionQuery exact = set.Query();
  exact.options.rules = {.within_m = kWithinM, .support_tolerance_m = 0};
  exact.options.between_entities = false;
  CollisionQuery resting = set.Query();
  resting.options.rules = {.within_m = kWithinM, .support_tolerance_m = 0.6};

  TestEngine none(world, CullerMode::kNone);
  const Collisions expected = Collide(*none, exact);
  EXPECT_THAT(oracle.Mistakes(entities, kWithinM, expected), IsEmpty());
  EXPECT_GT(expected.contacts.size(), 250);
  EXPECT_GT(expected.proximities.size(), 100);
  const Collisions expected_resting = Collide(*none, resting);
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
    for (const size_t room : {size_t{50}, PairBatch().max_pairs}) {
      TestEngine engine(world, mode, {.threads = 2, .batch_pairs = room});
      EXPECT_TRUE(Collide(*engine, exact) == expected);
      EXPECT_TRUE(Collide(*engine, resting) == expected_resting);
    }
  }
  // Resting only ever puts a contact off.
  for (const Contact& contact : expected_resting.contacts) {
    if (contact.pair.kind == ContactKind::kEntity) continue;
    const auto earlier = std::ranges::find(expected.contacts, contact.pair, &Contact::pair);
    ASSERT_NE(earlier, expected.contacts.end()) << testing::PrintToString(contact);
    EXPECT_LE(earlier->time, contact.time + 1e-5) << testing::PrintToString(contact);
  }
}

}  // namespace
}  // namespace ridgeline
