#include "absl/strings/str_cat.h"
#include "cpu_exact/feature_lookup.h"
#include "geometry/area_index.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/scene_model.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/drafts.h"

namespace ridgeline {
namespace {

using scene::Change;
using scene::Collision;
using scene::IdPair;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;
using enum absl::StatusCode;

auto IsEvent(bool ends, double time_s) {
  return testing::AllOf(testing::Field(&Collision::ends, ends),
                        testing::Field(&Collision::time_s, DoubleNear(time_s, 1e-5)));
}

class Scenes : public testing::Test {
 protected:
  // A ridge 40 m high runs north from the southern edge to y = 1000, at x = 1000.
  static Terrain Ridge() {
    return Terrain::FromFunction(101, 101, 20, [](double x, double y) {
      return y <= 1'000 ? std::max(0.0, 40 - std::abs(x - 1'000) / 5) : 0;
    });
  }

  void Load(const std::vector<FeatureDraft>& drafts = {},
            PipelineOptions options = {.threads = 2}) {
    const std::shared_ptr<const World> world = Ridge().MakeWorld(drafts);
    scene_ = nullptr;
    engine_.emplace(world, CullerMode::kCpu, std::move(options));
    scene_ = Must((*engine_)->OpenScene(Frame::Working()));
  }
  void Apply(const Change& change) { ASSERT_EQ(scene_->Apply(change), absl::OkStatus()); }
  void Put(scene::EntitySpec spec, const Vector3& at, const Vector3& velocity = {}) {
    Apply(
        {.entities = {spec}, .motions = {{spec.id, {scene_->time_s(), {at, {}, true}, velocity}}}});
  }
  void PutBall(uint64_t id, const Vector3& at, const Vector3& velocity = {}) {
    Put({.id = id, .size = {1, 0, 0, 0}}, at, velocity);
  }
  template <typename Kind>
  void Ask(const Kind& kind) {
    Apply({.questions = {{"q", kind}}});
  }
  scene::Answer Advance(double to_s) {
    const scene::Report report = Must(scene_->Advance(to_s));
    replay_.Apply(report);
    return report.answers.empty() ? scene::Answer() : report.answers.back();
  }

  std::optional<TestEngine> engine_;
  std::unique_ptr<scene::Scene> scene_;
  Replay replay_;
};

TEST(Areas, ASegmentThatIsBentEnclosesNothing) {
  const Area bent{{{0, 0}, {500, 501}, {1'000, 1'000}}, 50};
  uint64_t edges = 0;
  EXPECT_FALSE(AreaIndex(bent).Holds({100, 900}, edges));
  EXPECT_TRUE(AreaIndex(bent).Holds({100, 140}, edges));
  const auto world = Terrain::Flat(101, 101, 10, 0)
                         .MakeWorld({Building("far", {Rectangle(90, 890, 110, 910)}, 5),
                                     Building("near", {Rectangle(90, 130, 110, 150)}, 5)});
  EXPECT_THAT(FeaturesIn(*world, bent, kAllClasses), ElementsAre(1));
}

TEST_F(Scenes, ContactsAtRestCountTowardTheLimit) {
  Load();
  Ask(scene::CollisionQuestion{.options = {.max_contacts = 4}});
  for (const int id : {1, 2, 3}) PutBall(id, {100, 1'500, 50});
  for (const int time_s : {1, 2, 3, 4}) EXPECT_EQ(Advance(time_s).status, absl::OkStatus());
  for (const int id : {4, 5, 6}) PutBall(id, {300, 1'500, 50});
  EXPECT_THAT(Advance(5).status, IsError(kResourceExhausted, "max_contacts"));
}

TEST(DeadReckoning, FollowsVelocityAccelerationAndBodyRates) {
  const scene::Motion motion{10, {{1, 2, 3}, {90}}, {4, 0, 1}, {0, 2, -1}, {30}};
  EXPECT_EQ(motion.At(13), (scene::Pose{{13, 11, 1.5}, {180}}));
  const auto angles = [](const Attitude& a) {
    return Vector3{a.heading_deg, a.pitch_deg, a.roll_deg};
  };
  EXPECT_THAT(angles(Turned({40, 10, 0}, {0, 25, 0})), IsNear(Vector3{40, 35, 0}, 1e-9));
  EXPECT_THAT(angles(Turned({40, 10, 5}, {0, 0, 25})), IsNear(Vector3{40, 10, 30}, 1e-9));
  // Banked on its right side, an aircraft turns right by pulling up, and dives by yawing right.
  EXPECT_THAT(angles(Turned({0, 0, 90}, {0, 30, 0})), IsNear(Vector3{30, 0, 90}, 1e-9));
  EXPECT_THAT(angles(Turned({0, 0, 90}, {30, 0, 0})), IsNear(Vector3{0, -30, 90}, 1e-9));
}

TEST_F(Scenes, SightIsGainedPastTheRidgeAndLostOutOfRange) {
  Load();
  Put({.id = 1, .group = "blue", .sensor_range_m = 1'500}, {500, 1'020, 2});
  Put({.id = 2, .group = "red"}, {1'400, 500, 2}, {0, 10});
  Ask(scene::SightQuestion{{{"blue"}}, {{"red"}}});
  std::vector<int> changes;
  for (int second = 0; second < 148; ++second) {
    if (!Advance(second).empty()) changes.push_back(second);
  }
  EXPECT_THAT(changes, ElementsAre(52));
  Put({.id = 1, .group = "blue", .sensor_range_m = 1'000}, {500, 1'020, 2});
  EXPECT_THAT(Advance(148).lost, ElementsAre(IdPair(1, 2)));
  EXPECT_LT(scene_->tally().tested, 110);
}

TEST_F(Scenes, WhatStandsStillOrStaysHiddenIsNotTestedAgain) {
  Load();
  for (uint64_t i = 0; i < 20; ++i) {
    Put({.id = i, .group = "blue"}, {600, 100.0 + 20 * i, 2}, {0, i % 2 * 5.0});
    Put({.id = 100 + i, .group = "red"}, {1'400, 100.0 + 20 * i, 2});
  }
  Ask(scene::SightQuestion{{{"blue"}}, {{"red"}}});
  for (int tick = 0; tick < 150; ++tick) EXPECT_TRUE(Advance(tick / 15.0).empty());
  EXPECT_EQ(scene_->tally().tested, 400);
  EXPECT_LE(scene_->tally().proved, 2 * 200);
  // A cutting through the ridge cancels the proofs that rested on it.
  Apply({.edit = WorldEdit{.put_patches = {{"pass", {{{780, 180}, {1'220, 180}}, 60, 40, -40}}}}});
  EXPECT_THAT(Advance(10).gained, testing::IsSupersetOf({IdPair(1, 104), IdPair(4, 104)}));
}

TEST_F(Scenes, WhatKeepsToItsCourseInSightIsNotTestedAgainUntilItIsHidden) {
  Load({Building("post", {Rectangle(500, 1'495, 500.5, 1'495.5)}, 9)});
  Put({.id = 1, .group = "blue"}, {100, 1'503, 2});
  Put({.id = 2, .group = "red"}, {507, 1'801, 2}, {0, -5});
  Ask(scene::SightQuestion{{{"blue"}}, {{"red"}}});
  int tick = 0;
  const auto ticks_of_changes = [&](int end) {
    std::vector<int> ticks;
    for (; tick < end; ++tick) {
      if (!Advance(tick / 15.0).empty()) ticks.push_back(tick);
    }
    return ticks;
  };
  EXPECT_THAT(ticks_of_changes(600), ElementsAre(0));
  EXPECT_LT(scene_->tally().tested, 100);
  // The post's shadow is from y = 1495.4 to 1494.9, and lies between two lines that are clear.
  EXPECT_THAT(ticks_of_changes(1'000), ElementsAre(917, 919));
  Apply({.edit = WorldEdit{.put_patches = {{"mound", {{{300, 1'490}}, 40, 0, 9}}}}});
  EXPECT_THAT(ticks_of_changes(1'001), ElementsAre(1'000));
}

TEST_F(Scenes, WhatTurnsOffItsCourseAtTheSameSpeedIsTestedAgain) {
  Load({Building("post", {Rectangle(500, 1'495, 500.5, 1'495.5)}, 9)});
  Put({.id = 1, .group = "blue"}, {100, 1'503, 2});
  Put({.id = 2, .group = "red"}, {526, 1'495.9, 2}, {2, 0});
  Ask(scene::SightQuestion{{{"blue"}}, {{"red"}}});
  ASSERT_THAT(Advance(0).gained, ElementsAre(IdPair(1, 2)));
  for (int tick = 1; tick <= 8; ++tick) ASSERT_TRUE(Advance(tick / 8.0).empty());
  ASSERT_EQ(scene_->tally().kept, 7);
  // At x = 528 the post's shadow is from y = 1494.98 to 1494.44.
  Apply({.motions = {{2, {1, {{528, 1'495.9, 2}, {}, true}, {0, -2}}}}});
  for (int tick = 9; tick <= 11; ++tick) ASSERT_TRUE(Advance(tick / 8.0).empty());
  EXPECT_THAT(Advance(1.5).lost, ElementsAre(IdPair(1, 2)));
}

TEST_F(Scenes, EntitiesBlockOnlyOnRequestAndNeverTheirOwnSight) {
  Load();
  const BodySize truck{0, 8, 3, 4};
  for (const uint64_t id : {1, 2, 3}) {
    Put({.id = id, .shape = BodyShape::kBox, .size = truck}, {100.0 * id, 1'500, 2},
        {0, id == 2 ? 1.0 : 0});
  }
  Apply({.questions = {{"open", scene::SightQuestion()},
                       {"blocked", scene::SightQuestion{.blockers = scene::Groups()}}}});
  Advance(0);
  EXPECT_EQ(replay_.sight["open"].size(), 6);
  EXPECT_THAT(replay_.sight["blocked"],
              ElementsAre(IdPair(1, 2), IdPair(2, 1), IdPair(2, 3), IdPair(3, 2)));
  EXPECT_TRUE(Advance(3.99).empty());
  EXPECT_THAT(Advance(4.01).gained, ElementsAre(IdPair(1, 3), IdPair(3, 1)));
}

TEST_F(Scenes, AFarPairIsAtMostOnePeriodLateAndIsCalledApproximate) {
  Load({Building("barn", {Rectangle(600, 1'400, 620, 1'500)}, 9)});
  Put({.id = 1, .group = "blue"}, {100, 1'500, 2});
  Put({.id = 2, .group = "red"}, {900, 1'465, 2}, {0, 10});
  Ask(scene::SightQuestion{
      .observers = {{"blue"}}, .targets = {{"red"}}, .far_range_m = 500, .far_period_s = 2});
  int tick = 0;
  scene::Answer answer;
  while (answer.empty() && tick < 100) answer = Advance(0.1 * ++tick);
  EXPECT_THAT(0.1 * tick, testing::AllOf(testing::Gt(3.7), testing::Le(5.5)));
  EXPECT_TRUE(answer.approximate);
  EXPECT_LE(scene_->tally().tested, 4);
}

TEST_F(Scenes, APairThatComesNearIsNoLongerLate) {
  Load();
  Put({.id = 1, .group = "blue", .sensor_range_m = 400}, {100, 1'500, 2});
  Put({.id = 2, .group = "red"}, {750, 1'500, 2}, {-100, 0});
  Ask(scene::SightQuestion{
      .observers = {{"blue"}}, .targets = {{"red"}}, .far_range_m = 500, .far_period_s = 60});
  for (const double time_s : {0.0, 0.1, 1.0, 2.0}) EXPECT_TRUE(Advance(time_s).empty());
  EXPECT_THAT(Advance(3).gained, ElementsAre(IdPair(1, 2)));
}

TEST_F(Scenes, ACollisionBeginsAndEndsInsideItsTicksWithOneId) {
  Load();
  PutBall(7, {100, 1'500, 5}, {1, 0});
  PutBall(3, {110.5, 1'500, 5});
  Ask(scene::CollisionQuestion());
  EXPECT_TRUE(Advance(8).empty());
  const std::vector<Collision> begun = Advance(9).collisions;
  ASSERT_THAT(begun, ElementsAre(IsEvent(false, 8.5)));
  EXPECT_EQ(begun[0].key(), Collision::Key(3, ContactKind::kEntity, 7, ""));
  EXPECT_THAT(begun[0].normal, IsNear(Vector3{1, 0, 0}, 1e-9));
  EXPECT_TRUE(Advance(12).empty());
  const std::vector<Collision> ended = Advance(13).collisions;
  ASSERT_THAT(ended, ElementsAre(IsEvent(true, 12.5)));
  EXPECT_EQ(ended[0].id, begun[0].id);
}

TEST_F(Scenes, AShotGoesThroughAWallInOneTickButAJumpDoesNot) {
  Load({Wall("wall", {{300, 1'400}, {300, 1'600}}, 9, 2)});
  PutBall(1, {200, 1'500, 5}, {1'000, 0});
  Ask(scene::CollisionQuestion());
  const std::vector<Collision> events = Advance(0.2).collisions;
  ASSERT_THAT(events, ElementsAre(IsEvent(false, 0.098), IsEvent(true, 0.102)));
  EXPECT_EQ(events[0].feature_id, "wall");
  Apply({.motions = {{1, {.time_s = 0.2, .pose = {{200, 1'500, 5}}, .jumps = true}}}});
  EXPECT_TRUE(Advance(0.4).empty());
  PutBall(1, {400, 1'500, 5});
  const std::vector<Collision> again = Advance(0.6).collisions;
  ASSERT_EQ(again.size(), 2);
  EXPECT_NE(again[0].id, events[0].id);
}

TEST_F(Scenes, AnEditBeginsAndEndsTheCollisionsOfWhatStandsStill) {
  Load();
  PutBall(1, {300, 1'500, 2});
  Ask(scene::CollisionQuestion());
  for (const double time_s : {1, 2, 3}) Advance(time_s);
  const size_t batches = engine_->reports().size();
  Advance(4);
  EXPECT_EQ(engine_->reports().size(), batches);
  Apply({.edit = WorldEdit{.put_features = {Wreck("wreck", {302, 1'500}, 4, 5)}}});
  EXPECT_THAT(Advance(5).collisions, ElementsAre(IsEvent(false, 4)));
  Apply({.edit = WorldEdit{.remove_features = {"wreck"}}});
  EXPECT_THAT(Advance(6).collisions, ElementsAre(IsEvent(true, 5)));
}

TEST_F(Scenes, AnEntityEntersAndLeavesAreasAndTheTerrain) {
  Load();
  PutBall(1, {1'800, 1'500, 2}, {10, 0});
  Ask(scene::AreaQuestion{.area = {{{1'900, 1'500}}, 25}});
  EXPECT_TRUE(Advance(7).empty());
  EXPECT_THAT(Advance(8).entered, ElementsAre(1));
  EXPECT_THAT(Advance(13).left, ElementsAre(1));
  EXPECT_THAT(Must(scene_->Advance(22)).placements,
              ElementsAre(testing::Pair(1, PointStatus::kOutside)));
  EXPECT_THAT(Must(scene_->Advance(23)).placements, IsEmpty());
  Apply({.remove_entities = {1}});
  EXPECT_THAT(Must(scene_->Advance(24)).placements,
              ElementsAre(testing::Pair(1, PointStatus::kOk)));
}

TEST_F(Scenes, VerdictsSurviveMostOfASideLeaving) {
  Load();
  Change departure;
  for (uint64_t id = 0; id < 200; ++id) {
    PutBall(id, {100.0 + 5 * id, 1'500, 2});
    if (id % 100 != 99) departure.remove_entities.push_back(id);
  }
  Ask(scene::SightQuestion());
  EXPECT_EQ(Advance(0).gained.size(), 200 * 199);
  Apply(departure);
  EXPECT_THAT(Advance(1).gained, IsEmpty());
  EXPECT_THAT(replay_.sight["q"], ElementsAre(IdPair(99, 199), IdPair(199, 99)));
}

TEST_F(Scenes, AQuestionThatFailsSaysSoAndCatchesUpLater) {
  Load({}, {.threads = 1, .limits = {.queued_queries = 50}});
  for (uint64_t id = 0; id < 10; ++id) PutBall(id, {100, 1'500, 5});
  Apply({.questions = {{"crush", scene::CollisionQuestion{.options = {.max_contacts = 5}}},
                       {"sight", scene::SightQuestion()}}});
  const scene::Report report = Must(scene_->Advance(1));
  ASSERT_EQ(report.answers.size(), 2);
  EXPECT_THAT(report.answers[0].status, IsError(kResourceExhausted, "max_contacts"));
  EXPECT_THAT(report.answers[1].status, IsError(kResourceExhausted, "max_queued_queries"));
  replay_.Apply(report);
  Apply({.remove_entities = {3, 4, 5, 6, 7, 8, 9}});
  Advance(2);
  EXPECT_EQ(replay_.collisions["crush"].size(), 3);
  EXPECT_EQ(replay_.sight["sight"].size(), 6);
}

TEST_F(Scenes, ARefusedChangeChangesNothing) {
  Load();
  Apply({.member = "a", .entities = {{1}}, .motions = {{1, {}}}, .questions = {{"q"}}});
  const auto refusal = [&](Change change) {
    change.member = "b";
    change.entities.push_back({50});
    change.motions.emplace_back(50, scene::Motion());
    if (!change.edit.has_value()) change.edit = {.put_features = {Wreck("wreck", {9, 9}, 1, 1)}};
    return scene_->Apply(change);
  };
  EXPECT_THAT(refusal({.remove_entities = {1}}),
              IsError(kPermissionDenied, "belongs to member \"a\""));
  EXPECT_THAT(refusal({.motions = {{1, {}}}}), IsError(kPermissionDenied, "entity 1"));
  EXPECT_THAT(refusal({.motions = {{2, {}}}}), IsError(kNotFound, "no entity 2"));
  EXPECT_THAT(refusal({.entities = {{2}}}), IsError(kInvalidArgument, "needs a motion"));
  EXPECT_THAT(refusal({.entities = {{50}}}), IsError(kInvalidArgument, "given twice"));
  EXPECT_THAT(refusal({.remove_questions = {"q"}}), IsError(kNotFound, "no question"));
  EXPECT_THAT(refusal({.questions = {{"q", scene::CollisionQuestion()}}}),
              IsError(kAlreadyExists, "different"));
  EXPECT_THAT(refusal({.edit = WorldEdit{.remove_patches = {"x"}}}), IsError(kNotFound, "patch"));
  Change throng;
  for (uint64_t id = 100; id < 6'000; ++id) {
    throng.entities.push_back({id});
    throng.motions.emplace_back(id, scene::Motion());
  }
  EXPECT_THAT(refusal(throng), IsError(kResourceExhausted, "max_scene_pairs"));
  throng.entities.resize(5'000);
  throng.motions.resize(5'000);
  for (int i = 0; i < 110; ++i)
    throng.questions.push_back({absl::StrCat(i), scene::CollisionQuestion()});
  EXPECT_THAT(refusal(throng), IsError(kResourceExhausted, "max_watched_entities"));
  Change inquiry;
  for (int i = 0; i < 256; ++i) inquiry.questions.push_back({absl::StrCat(i)});
  EXPECT_THAT(refusal(inquiry), IsError(kResourceExhausted, "max_questions"));
  EXPECT_EQ(std::pair(scene_->entities(), scene_->edit_number()), std::pair(1UL, 0UL));
}

TEST_F(Scenes, ASharedQuestionStandsUntilItsLastAskerGoes) {
  Load();
  PutBall(1, {100, 1'500, 2});
  for (const char* member : {"a", "b"}) {
    Apply(
        {.member = member, .questions = {{"q", scene::AreaQuestion{.area = {{{100, 1'500}}, 9}}}}});
  }
  EXPECT_THAT(Advance(1).entered, ElementsAre(1));
  Apply({.member = "a", .is_whole = true});
  EXPECT_TRUE(Advance(2).empty());
  Apply({.member = "b", .remove_questions = {"q"}});
  EXPECT_THAT(Advance(3).left, ElementsAre(1));
}

}  // namespace
}  // namespace ridgeline
