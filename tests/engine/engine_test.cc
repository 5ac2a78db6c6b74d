// The engine as a simulator that links it sees it: through its public header, with no server.
#include "engine/engine.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/support/files.h"
#include "tests/support/serving/process.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using enum absl::StatusCode;

class EngineTest : public testing::Test {
 protected:
  template <typename Query>
  absl::Status ErrorOf(const Query& query) {
    return engine_->Ask(query).status();
  }

  const std::unique_ptr<Engine> engine_ =
      Must(Engine::Create(Hills(), {.pipeline = {.threads = 1, .limits = {.items = 3}}}));
  const Points one_ = PointsOf({{100, 100, 2}});
  const Points two_ = PointsOf({{100, 100, 2}, {200, 100, 2}});
  const Points four_ = PointsOf(std::vector<Vector3>(4));
};

TEST_F(EngineTest, EveryKindOfQueryIsValidated) {
  const PointColumns one = one_.view();
  const PointColumns ragged{two_.x, one_.y, one_.z};
  const auto invalid = [](const char* text) { return IsError(kInvalidArgument, text); };
  EXPECT_THAT(ErrorOf(SightQuery{one, two_.view()}), invalid("1 observers and 2 targets"));
  EXPECT_THAT(ErrorOf(SightQuery{four_.view(), four_.view()}),
              IsError(kResourceExhausted, "max_items"));
  EXPECT_THAT(ErrorOf(SightQuery{one, one, {}, Curvature(2)}), invalid("refraction is 2"));
  EXPECT_THAT(ErrorOf(SightQuery{one, one, Frame::Epsg(4326)}),
              IsError(kFailedPrecondition, "no CRS"));
  EXPECT_THAT(ErrorOf(MatrixQuery{.observers = one, .targets = one, .max_range_m = -1}),
              invalid("max_range_m"));
  EXPECT_THAT(ErrorOf(RayQuery{one}), invalid("0 azimuths"));
  EXPECT_THAT(ErrorOf(ProfileQuery{.from = one, .to = one, .samples = 1}), invalid("samples"));
  EXPECT_THAT(ErrorOf(ViewshedQuery{.observer = one[0], .radius_m = 0}), invalid("radius_m"));
  EXPECT_THAT(ErrorOf(ViewshedTileQuery{Must(engine_->Ask(ViewshedQuery{one[0]})), 1}),
              invalid("tile"));
  EXPECT_THAT(ErrorOf(ElevationQuery{ragged}), invalid("unequal length"));
  EXPECT_THAT(ErrorOf(ConversionQuery{one, {}, Frame::Epsg(4326)}),
              IsError(kFailedPrecondition, "no CRS"));
  EXPECT_THAT(ErrorOf(FeatureQuery{.within_m = -1}), invalid("within_m"));
  EXPECT_THAT(ErrorOf(CostQuery{{one}}), invalid("segments need two"));
  EXPECT_THAT(ErrorOf(CollisionQuery{{.start = {one}}}), invalid("radii_m"));

  PlanQuery plan{{two_.view()}};
  plan.options.mover.speed(Surface::kGround) = -1;
  EXPECT_THAT(ErrorOf(plan), invalid("speed_m_per_s"));
  plan.options.mover = Mover::Flying();
  EXPECT_EQ(Must(engine_->Ask(plan)).routes.size(), 1);
}

TEST_F(EngineTest, SoIsAllThatIsAskedOfAScene) {
  const std::unique_ptr<scene::Scene> scene = Must(engine_->OpenScene());
  EXPECT_THAT(scene->Apply({.entities = {{.id = 7, .size = {0, 4, 2, 1}}}, .motions = {{7, {}}}}),
              IsError(kInvalidArgument, "entity 7: it has a length"));
  EXPECT_THAT(scene->Apply({.entities = {{7}}, .motions = {{7, {.velocity = {NAN}}}}}),
              IsError(kInvalidArgument, "velocity_m_per_s"));
  EXPECT_THAT(scene->Apply({.questions = {{"area", scene::AreaQuestion()}}}),
              IsError(kInvalidArgument, "number of corners"));
  EXPECT_THAT(scene->Apply({.edit = WorldEdit{.put_features = {{.id = "what"}}}}),
              IsError(kInvalidArgument, "feature_class"));
  EXPECT_TRUE(scene->Advance(2).ok());
  EXPECT_THAT(scene->Advance(1).status(), IsError(kInvalidArgument, "already at 2"));
}

TEST_F(EngineTest, AMotionWithNoTimeBeginsNowAndAChangedQuestionIsANewOne) {
  const std::unique_ptr<scene::Scene> scene = Must(engine_->OpenScene());
  ASSERT_TRUE(scene->Advance(100).ok());
  const auto near = [](double x) {
    return scene::Question{"q", scene::AreaQuestion{{}, {{{x, 100}}, 5}}};
  };
  ASSERT_EQ(scene->Apply({.entities = {{7}},
                          .motions = {{7, {.pose = {{100, 100, 2}}, .velocity = {10}}}},
                          .questions = {near(110)}}),
            absl::OkStatus());
  EXPECT_THAT(Must(scene->Advance(101)).answers.at(0).entered, testing::ElementsAre(7));
  ASSERT_EQ(scene->Apply({.questions = {near(110)}}), absl::OkStatus());
  EXPECT_THAT(Must(scene->Advance(101)).answers, testing::IsEmpty());
  ASSERT_EQ(scene->Apply({.questions = {near(900)}}), absl::OkStatus());
  EXPECT_THAT(Must(scene->Advance(101)).answers.at(0).left, testing::ElementsAre(7));
}

TEST_F(EngineTest, WhatOnlyALibrarysCallerCanGetWrongIsRefused) {
  const auto invalid = [](const char* text) { return IsError(kInvalidArgument, text); };
  EXPECT_THAT(Engine::Create(nullptr).status(), invalid("needs a world"));
  EXPECT_THAT(Engine::Create(Hills(), {.pipeline = {.limits = {.entities = SIZE_MAX}}}).status(),
              invalid("max_entities"));
  EXPECT_THAT(OpenWorld({.demo = true, .files = {.fill_voids = true}}).status(), invalid("whole"));
  EXPECT_THAT(OpenWorld({.files = {.files = {"dem.tif"}, .sea_level_m = NAN}}).status(),
              invalid("sea's level"));
  const auto other = Must(OpenWorld({.demo = true})).world;
  EXPECT_THAT(engine_->Ask(other, ElevationQuery{one_.view()}).status(), invalid("neither"));

  CostQuery cost{{two_.view()}};
  cost.options.mover.toll.climb = NAN;
  EXPECT_THAT(ErrorOf(cost), invalid("toll.climb"));

  const std::unique_ptr<scene::Scene> scene = Must(engine_->OpenScene());
  EXPECT_THAT(scene->RestoreClock(5, NAN, {}), invalid("time_s"));
  ASSERT_TRUE(scene->Advance(1).ok());
  EXPECT_THAT(scene->RestoreEdits({}, 1), IsError(kFailedPrecondition, "had a tick"));
}

TEST_F(EngineTest, ALegWithNoWayLiesOnTheGround) {
  const std::array<const std::string*, 1> none{};
  EXPECT_EQ(Must(engine_->Ask(CostQuery{{two_.view(), {}, none}})).routes.at(0).status,
            Must(engine_->Ask(CostQuery{{two_.view()}})).routes.at(0).status);
}

TEST_F(EngineTest, AQueryKeepsItsWorldThoughTheSceneIsEditedAgain) {
  const std::unique_ptr<scene::Scene> scene = Must(engine_->OpenScene());
  const scene::Change dig{.edit = WorldEdit{.put_patches = {{"pit", {{{150, 100}}, 60, 0, -2}}}}};
  ASSERT_EQ(scene->Apply(dig), absl::OkStatus());
  const std::weak_ptr<const World> asked = scene->world();
  std::promise<void> edited;
  const auto was_kept = std::make_shared<std::promise<bool>>();
  engine_->Start(scene->world(), PlanQuery{{two_.view()}}, {},
                 [&, was_kept](const auto& /*answer*/) {
                   edited.get_future().wait();
                   was_kept->set_value(!asked.expired());
                 });
  EXPECT_EQ(scene->Apply(dig), absl::OkStatus());
  EXPECT_NE(scene->world(), asked.lock());
  edited.set_value();
  EXPECT_TRUE(was_kept->get_future().get());
}

// Read as the working frame's metres, these degrees would be on the terrain too, at another height.
TEST(EngineFrames, ByDefaultPositionsAreInTheFilesOwnCrs) {
  const Scratch scratch;
  const std::string grid = scratch.Write("dem.asc",
                                         "ncols 3\nnrows 3\nxllcorner 1\nyllcorner 42\ncellsize "
                                         "0.01\n100 200 300\n100 200 300\n100 200 300\n");
  const auto world = Must(OpenWorld({.files = {.files = {grid}, .crs = "EPSG:4326"}})).world;
  const Points points = PointsOf({{1.010, 42.015}, {1.020, 42.015}});
  EXPECT_THAT(Must(Must(Engine::Create(world))->Ask(ElevationQuery{points.view()})).elevations_m,
              testing::ElementsAre(testing::DoubleNear(150, 15), testing::DoubleNear(250, 15)));
  EXPECT_THAT(OpenWorld({}).status(), IsError(kInvalidArgument, "exactly one"));
}

TEST(EngineExample, ItRunsOnTheDemoWorld) {
  const Outcome run = Execute({{"embedded-simulator"}});
  EXPECT_EQ(run.exit_status, 0) << run.err;
  EXPECT_THAT(run.out, testing::AllOf(testing::StartsWith("tick 1: the mast sees the car\n"),
                                      testing::HasSubstr("loses the car\n  behind the ground")));
}

}  // namespace
}  // namespace ridgeline
