#include "tests/support/oracles/edits.h"

#include <random>

#include "absl/strings/str_cat.h"
#include "terrain/features/feature_draft.h"
#include "terrain/ground/ground.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using SightStatus::kBlocked, SightStatus::kObscured, SightStatus::kVisible;
using testing::ElementsAre;

EditedWorld Unedited(const std::shared_ptr<const World>& world) {
  return EditedWorld(std::make_shared<OriginalWorld>(world));
}

std::string IdOf(const World& world, uint32_t feature) {
  const FeatureSet& set = world.features();
  return feature < set.size() ? std::string(set.TextOf(set[feature]).id) : "";
}

// Every kind of answer, in words, with features by their ids.
std::vector<std::string> Answers(Engine& engine, const std::shared_ptr<const World>& world,
                                 uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
  };
  const Aabb area = world->ground().box();
  LineSample lines;
  Points legs;
  std::vector<Entity> bodies;
  for (int i = 0; i < 600; ++i) {
    const Vector3 at{between(area.low.x, area.high.x), between(area.low.y, area.high.y),
                     between(0, 25)};
    const Vector3 step{between(-300, 300), between(-300, 300)};
    lines.from.Add(at);
    lines.to.Add(at + step);
    legs.Add(at);
    legs.Add(at + 0.3 * step);
    bodies.push_back(RandomEntity(random, at, 12, 25));
  }
  std::vector<std::string> said;
  SightQuery sight{lines.from.view(), lines.to.view()};
  for (const SightStatus status : Must(engine.Ask(world, sight)).statuses) {
    said.push_back(testing::PrintToString(status));
  }
  sight.want_hits = true;
  sight.options.want_transmittances = true;
  const SightAnswer hits = Must(engine.Ask(world, sight));
  for (size_t i = 0; i < hits.statuses.size(); ++i) {
    said.push_back(absl::StrCat("hit ", IdOf(*world, hits.hit_features[i]), " ",
                                hits.hit_distances_m[i], " ", hits.transmittances[i]));
  }
  for (const Mover& mover : {Mover::Foot(), Mover::Flying()}) {
    const CostQuery costs{.routes = {legs.view()}, .options = {.mover = mover}};
    for (const RouteCost& cost : Must(engine.Ask(world, costs)).routes) {
      said.push_back(
          absl::StrCat("route ", static_cast<int>(cost.status), " ", cost.effort.time_s));
    }
  }
  const EntitySet set(bodies);
  CollisionQuery step = set.Query();
  step.frame.heights = HeightReference::kAboveGround;
  const CollisionAnswer met = Must(engine.Ask(world, step));
  for (const Contact& contact : met.contacts.span()) {
    if (contact.pair.kind == ContactKind::kEntity) continue;
    said.push_back(absl::StrCat("contact ", contact.pair.a, " ", IdOf(*world, contact.pair.b), " ",
                                std::round(1e4 * contact.time)));
  }
  return said;
}

class Edits : public testing::TestWithParam<CullerMode> {
 protected:
  void Load(const std::vector<FeatureDraft>& drafts,
            const Terrain& terrain = Terrain::Flat(101, 101, 10, 100)) {
    original_ = terrain.MakeWorld(drafts);
    engine_.emplace(original_, GetParam());
    edited_.emplace(Unedited(original_));
  }
  void Edit(const WorldEdit& edit) { Must(edited_->Apply(edit)); }
  const World& world() const { return *edited_->world(); }

  // From 2 m above the ground to the same.
  SightAnswer Look(const std::shared_ptr<const World>& in, const Vector3& from, const Vector3& to) {
    const Points eye = PointsOf({from + Vector3{0, 0, 2}});
    const Points mark = PointsOf({to + Vector3{0, 0, 2}});
    return Must(
        (*engine_)->Ask(in, SightQuery{eye.view(),
                                       mark.view(),
                                       {},
                                       Curvature::FlatEarth(),
                                       false,
                                       {.min_transmittance = 0.1, .want_transmittances = true}}));
  }
  SightStatus Across(double y) { return Look(edited_->world(), {100, y}, {900, y}).statuses[0]; }

  PlannedRoute Plan(const Mover& mover, PlanMode mode, const Points& ends) {
    const PlanQuery query{
        .waypoints = {ends.view()}, .options = {.mover = mover}, .search = {.mode = mode}};
    return Must((*engine_)->Ask(edited_->world(), query)).routes.at(0);
  }

  std::shared_ptr<const World> original_;
  std::optional<TestEngine> engine_;
  std::optional<EditedWorld> edited_;
};
INSTANTIATE_TEST_SUITE_P(Scenes, Edits, EveryCuller(), testing::PrintToStringParamName());

TEST_P(Edits, AnEditedWorldAnswersAsOneBuiltFromNothing) {
  const Countryside land(12, TestSeed());
  TestEngine engine(land.world, GetParam());
  RandomEditor editor(land, TestSeed());
  EditedWorld edited = Unedited(land.world);
  const std::vector<std::string> at_first = Answers(*engine, land.world, 0);
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 12; ++i) edited.Apply(editor.Next()).IgnoreError();
    const std::shared_ptr<const World> rebuilt = editor.Rebuild(*edited.world());
    TestEngine exact(rebuilt, CullerMode::kNone);
    const std::vector<std::string> said = Answers(*engine, edited.world(), round);
    const std::vector<std::string> expected = Answers(*exact, rebuilt, round);
    ASSERT_EQ(said.size(), expected.size());
    for (size_t i = 0; i < said.size(); ++i) ASSERT_EQ(said[i], expected[i]) << round << ", " << i;
    EXPECT_TRUE(said != Answers(*engine, land.world, round));

    std::set<std::string> listed;
    for (const uint32_t index : Must(engine->Ask(edited.world(), FeatureQuery())).features) {
      listed.insert(IdOf(*edited.world(), index));
    }
    EXPECT_EQ(listed, editor.feature_ids());
  }
  EXPECT_TRUE(Answers(*engine, land.world, 0) == at_first);
}

TEST_P(Edits, AWreckBlocksWhereverItIsMovedUntilItIsRemoved) {
  Load({});
  Edit({.put_features = {Wreck("wreck", {500, 500}, 6, 3)}});
  EXPECT_THAT((std::array{Across(500), Across(540)}), ElementsAre(kBlocked, kVisible));
  EXPECT_EQ(Look(original_, {100, 500}, {900, 500}).statuses[0], kVisible);
  for (int twice = 0; twice < 2; ++twice) Edit({.move_features = {{"wreck", {0, 40}}}});
  EXPECT_THAT((std::array{Across(500), Across(540)}), ElementsAre(kVisible, kBlocked));
  Edit({.remove_features = {"wreck"}});
  EXPECT_EQ(edited_->world(), original_);
}

TEST_P(Edits, SmokeDimsSightAndStopsNothing) {
  Load({});
  Edit({.put_features = {Smoke("smoke", {500, 500}, 100, 0.03)}});
  const SightAnswer answer = Look(edited_->world(), {100, 500}, {900, 500});
  EXPECT_EQ(answer.statuses[0], kObscured);
  EXPECT_NEAR(answer.transmittances[0], std::exp(-3), 1e-9);
  const Points ends = PointsOf({{400, 500, 10}, {600, 500, 10}});
  for (const Mover& mover : {Mover::Foot(), Mover::Flying()}) {
    const CostQuery query{.routes = {ends.view()}, .options = {.mover = mover}};
    EXPECT_EQ(Must((*engine_)->Ask(edited_->world(), query)).routes[0].status, RouteStatus::kOk);
  }
  const EntitySet inside(std::array{Sphere({500, 500, 105}, 1)});
  EXPECT_TRUE(Must((*engine_)->Ask(edited_->world(), inside.Query())).contacts.empty());
}

TEST_P(Edits, ABuildingCanBeDestroyedMovedAndRestored) {
  Load({Building("barn", {Rectangle(490, 490, 510, 510)}, 8)});
  Edit({.remove_features = {"barn"}});
  EXPECT_EQ(Across(500), kVisible);
  Edit({.restore_features = {"barn"}, .move_features = {{"barn", {0, 100}}}});
  EXPECT_THAT((std::array{Across(500), Across(600)}), ElementsAre(kVisible, kBlocked));
  EXPECT_EQ(world().features()[1].top_m, 108);
  Edit({.restore_features = {"barn"}});
  EXPECT_THAT((std::array{Across(500), Across(600)}), ElementsAre(kBlocked, kVisible));
}

TEST_P(Edits, ABermHidesAndACraterLowersWhatStandsInIt) {
  Load({});
  Edit({.put_patches = {{"berm", {{{500, 300}, {500, 450}}, 20, 5, 3}},
                        {"crater", {{{900, 700}}, 30, 0, -6}}}});
  EXPECT_THAT((std::array{Across(400), Across(500), Across(700)}),
              ElementsAre(kBlocked, kVisible, kBlocked));
  const Points places = PointsOf({{500, 400}, {510, 400}, {520, 400}, {900, 700}, {890, 700}});
  EXPECT_THAT(Must((*engine_)->Ask(edited_->world(), ElevationQuery{places.view()})).elevations_m,
              ElementsAre(103, 102, 100, 94, 96));
  Edit({.remove_patches = {"berm"}});
  EXPECT_EQ(Across(400), kVisible);
}

TEST_P(Edits, AWallRisesWithTheGroundUnderIt) {
  Load({Wall("wall", {{500, 0}, {500, 1000}}, 3, 1)});
  Edit({.put_patches = {{"mound", {{{500, 500}}, 50, 40, 20}}}});
  EXPECT_EQ(Look(edited_->world(), {100, 500, 19.5}, {900, 500, 19.5}).statuses[0], kBlocked);
  EXPECT_EQ(Look(edited_->world(), {100, 500, 21.5}, {900, 500, 21.5}).statuses[0], kVisible);
}

TEST_P(Edits, RoutesGoRoundByTheBridgeThatIsLeft) {
  Load({Waterway("river", {{500, -10}, {500, 1010}}, "river", 20),
        RoadBridge("near", {{470, 500}, {530, 500}}), RoadBridge("far", {{470, 900}, {530, 900}})});
  const Points ends = PointsOf({{400, 500}, {600, 500}});
  const auto length_m = [&] {
    const PlannedRoute route = Plan(Mover::Foot(), PlanMode::kCrossCountry, ends);
    return route.cost.status == RouteStatus::kOk ? route.cost.effort.length_m : -1;
  };
  EXPECT_NEAR(length_m(), 200, 1);
  Edit({.remove_features = {"near"}});
  EXPECT_NEAR(length_m(), 60 + 2 * std::hypot(70, 400), 25);
  Edit({.remove_features = {"far"}});
  EXPECT_EQ(length_m(), -1);
  Edit({.put_features = {RoadBridge("pontoon", {{470, 600}, {530, 600}})}});
  EXPECT_NEAR(length_m(), 60 + 2 * std::hypot(70, 100), 15);
  Edit({.put_features = {Wreck("wreck", {500, 600}, 14, 3)}});
  EXPECT_EQ(length_m(), -1);
}

TEST_P(Edits, AWreckUnderAViaductDoesNotCloseIt) {
  Load({RoadBridge("viaduct", {{400, 500}, {600, 500}})},
       Terrain::FromFunction(
           101, 101, 10, [](double x, double) { return std::min(std::abs(x - 500) / 4, 20.0); }));
  const Points ends = PointsOf({{400, 500}, {600, 500}});
  Edit({.put_features = {Wreck("wreck", {500, 500}, 14, 3)}});
  EXPECT_EQ(Plan(Mover::Wheeled(), PlanMode::kNetwork, ends).cost.status, RouteStatus::kOk);
  Edit({.put_features = {Wreck("wreck", {500, 500}, 14, 22)}});
  EXPECT_NE(Plan(Mover::Wheeled(), PlanMode::kNetwork, ends).cost.status, RouteStatus::kOk);
}

TEST(EditedWorlds, AMovedFeatureIsAsItWasButForItsPlace) {
  const Countryside land(25, TestSeed());
  const FeatureSet& set = land.world->features();
  for (uint32_t i = 0; i < set.size(); ++i) {
    EditedWorld moved = Unedited(land.world);
    Must(moved.Apply({.move_features = {{IdOf(*land.world, i), {}}}}));
    const FeatureSet& after = moved.world()->features();
    const Feature& again = after[set.size()];
    EXPECT_NEAR(again.top_m, set[i].top_m, 1e-9);
    EXPECT_TRUE(again.bottom_m == set[i].bottom_m ||
                std::abs(again.bottom_m - set[i].bottom_m) < 1e-9);
    EXPECT_EQ(
        std::tuple(again.shape, again.footing, again.paths, again.triangles, again.trunk_width_m),
        std::tuple(set[i].shape, set[i].footing, set[i].paths, set[i].triangles,
                   set[i].trunk_width_m));
  }
}

TEST(EditedWorlds, AnEditCopiesOnlyWhatIsUnderIt) {
  EditedWorld edited = Unedited(Hills());
  Must(edited.Apply({.put_features = {Wreck("a", {900, 900}, 6, 3)},
                     .put_patches = {{"a", {{{500, 500}}, 60, 0, 5}}}}));
  const std::shared_ptr<const World> first = edited.world();
  Must(edited.Apply({.put_features = {Wreck("b", {950, 900}, 6, 3)},
                     .put_patches = {{"b", {{{4'300, 500}}, 60, 0, 5}}}}));
  const auto level_under = [](const World& world, const Vector3& place) {
    const GridPoint at = world.ground().Find(place).at;
    return world.ground().sheets()[0].bounds().posts().overlay()->Find(static_cast<int>(at.u),
                                                                       static_cast<int>(at.v));
  };
  const World& second = *edited.world();
  EXPECT_NE(level_under(second, {4'300, 500}), nullptr);
  EXPECT_EQ(level_under(second, {2'500, 500}), nullptr);
  EXPECT_EQ(level_under(second, {500, 500}), level_under(*first, {500, 500}));
  EXPECT_EQ(&second.features()[0], &first->features()[0]);
  EXPECT_EQ(first->features().size(), 1);
}

TEST(EditedWorlds, WhatComesAndGoesLeavesNothingBehind) {
  const Countryside land(12, TestSeed());
  TestEngine engine(land.world, CullerMode::kCpu);
  RandomEditor editor(land, TestSeed());
  EditedWorld edited = Unedited(land.world);
  for (int i = 0; i < 30; ++i) edited.Apply(editor.Next()).IgnoreError();
  const std::vector<std::string> before = Answers(*engine, edited.world(), 0);
  const size_t bytes = edited.bytes();
  size_t most_records = 0;
  for (int i = 0; i < 3'000; ++i) {
    const Vector3 at =
        land.world->ground().box().low + Vector3{300 + i % 41 * 7.0, 300 + i % 37 * 9.0};
    Must(edited.Apply({.put_features = {Smoke("passing", at, 30, 0.1)}}));
    if (i % 10 == 0) edited.Apply({.put_patches = {{"passing", {{at}, 40, 0, -3}}}}).IgnoreError();
    most_records = std::max(most_records, edited.world()->features().features.added.size());
  }
  Must(edited.Apply({.remove_features = {"passing"}, .remove_patches = {"passing"}}));
  EXPECT_LT(most_records, 600);
  EXPECT_LT(edited.bytes(), bytes + 20'000);
  EXPECT_TRUE(Answers(*engine, edited.world(), 0) == before);
}

TEST(EditedWorlds, ABridgeTakesTheGradeOfThoseThatLaterJoinIt) {
  EditedWorld edited = Unedited(Terrain::FromFunction(101, 101, 10, [](double x, double) {
                                  return std::abs(x - 500) / 10;
                                }).MakeWorld());
  const auto middle_m = [&]() -> double {
    const FeatureSet& set = edited.world()->features();
    for (uint32_t i = 0; i < set.size(); ++i) {
      if (!set.IsRemoved(i) && set.TextOf(set[i]).id == "west")
        return set.VerticesOf(set.PathsOf(set[i])[0]).back().z;
    }
    return NAN;
  };
  Must(edited.Apply({.put_features = {RoadBridge("west", {{300, 500}, {500, 500}})}}));
  EXPECT_NEAR(middle_m(), 0, 1e-6);
  Must(edited.Apply({.put_features = {RoadBridge("span", {{500, 500}, {600, 500}})}}));
  Must(edited.Apply({.put_features = {RoadBridge("east", {{600, 500}, {700, 500}})}}));
  EXPECT_NEAR(middle_m(), 20, 1e-6);
  Must(edited.Apply({.put_patches = {{"ramp", {{{700, 500}}, 20, 10, 8}}}}));
  EXPECT_NEAR(middle_m(), 24, 1e-6);
  Must(edited.Apply({.remove_features = {"span"}}));
  EXPECT_NEAR(middle_m(), 0, 1e-6);
}

TEST(EditedWorlds, BadEditsAreRefusedByName) {
  FeatureDraft sunk = Building("sunk", {Rectangle(10, 10, 30, 30)}, 8);
  sunk.flags = Feature::kInTerrain;
  EditedWorld world =
      Unedited(Terrain::Flat(2'200, 2'200, 10, 0)
                   .MakeWorld({Building("barn", {Rectangle(50, 50, 70, 70)}, 8), sunk}));
  const auto refusal = [&](const WorldEdit& edit) {
    return world.Apply(edit, {{100, 1'000, 1'000'000}}).status();
  };
  using enum absl::StatusCode;
  EXPECT_THAT(refusal({.remove_features = {"a\nb"}}), IsError(kNotFound, "no feature \"a\\nb\""));
  EXPECT_THAT(refusal({.remove_patches = {"hole"}}), IsError(kNotFound, "no patch \"hole\""));
  EXPECT_THAT(refusal({.remove_features = {"barn"}, .move_features = {{"barn", {}}}}),
              IsError(kNotFound, "barn"));
  EXPECT_THAT(refusal({.remove_features = {"sunk"}}),
              IsError(kInvalidArgument, "patch the ground"));
  EXPECT_THAT(refusal({.put_features = {Wreck("barn", {}, 1, 1)}}),
              IsError(kAlreadyExists, "barn"));
  EXPECT_THAT(refusal({.move_features = {{"barn", {-500, 0}}}}),
              IsError(kInvalidArgument, "off the terrain"));
  EXPECT_THAT(refusal({.put_patches = {{"dent", {{{105, 105}}, 3, 0, -1}}}}),
              IsError(kInvalidArgument, "posts are 10 m apart"));
  EXPECT_THAT(refusal({.put_patches = {{"sea", {{{}}, 30'000, 0, -1}}}}),
              IsError(kResourceExhausted, "max_edited_posts"));
  const GroundPatch dip{{{}}, 30, 0, -1};
  EXPECT_THAT(refusal({.put_patches = {{"dip", dip}, {"dip", dip}}}),
              IsError(kInvalidArgument, "twice"));
  WorldEdit many;
  for (size_t i = 0; i <= 100; ++i) many.put_features.push_back(Wreck(absl::StrCat(i), {}, 1, 1));
  EXPECT_THAT(refusal(many), IsError(kResourceExhausted, "max_edits"));
}

}  // namespace
}  // namespace ridgeline
