// What a tick costs, by its counters, in scenes that are old, large or crowded.
#include <numbers>

#include "absl/strings/str_cat.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/scene_model.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using scene::Change;

class Endurance : public testing::Test {
 protected:
  void Open(const std::shared_ptr<const World>& world, const Limits& limits = {}) {
    scene_ = nullptr;
    engine_.emplace(world, CullerMode::kCpu, PipelineOptions{.threads = 2, .limits = limits});
    scene_ = Must((*engine_)->OpenScene(Frame::Working()));
  }
  void Apply(const Change& change) { ASSERT_EQ(scene_->Apply(change), absl::OkStatus()); }
  Vector3 Anywhere() {
    const Aabb box = scene_->world()->ground().box().GrownInPlan(-200);
    return {dice_.Between(box.low.x, box.high.x), dice_.Between(box.low.y, box.high.y), 2};
  }
  void Put(scene::EntitySpec spec, const Vector3& at, const Vector3& velocity, Change& change) {
    spec.id = places_.size();
    places_.Add(at);
    change.entities.push_back(spec);
    change.motions.emplace_back(spec.id, scene::Motion{scene_->time_s(), {at, {}, true}, velocity});
  }
  void Scatter(int count, int one_mover_in, const scene::EntitySpec& spec = {}) {
    Change change;
    for (int i = 1; i <= count; ++i)
      Put(spec, Anywhere(), i % one_mover_in == 0 ? Vector3{6, 8} : Vector3{}, change);
    Apply(change);
  }
  void Pile(int count, const std::string& group) {
    Change change;
    for (int i = 0; i < count; ++i)
      Put({.group = group, .size = {1, 0, 0, 0}}, {300, 300, 50}, {}, change);
    Apply(change);
  }
  WorldEdit Battlefield(int craters, int wrecks) {
    WorldEdit edit;
    for (int i = 0; i < craters; ++i)
      edit.put_patches.emplace_back(absl::StrCat(edits_++), GroundPatch{{Anywhere()}, 30, 0, -0.5});
    for (int i = 0; i < wrecks; ++i)
      edit.put_features.push_back(Wreck(absl::StrCat(edits_++), Anywhere(), 6, 2.5));
    return edit;
  }

  scene::Report Tick() { return Must(scene_->Advance(static_cast<double>(scene_->tick()) / 15)); }
  // Of so many ticks.
  scene::PairTally Work(int ticks) {
    const scene::PairTally before = scene_->tally();
    for (int i = 0; i < ticks; ++i) {
      for (const scene::Answer& answer : Tick().answers) EXPECT_EQ(answer.status, absl::OkStatus());
    }
    const scene::PairTally& after = scene_->tally();
    return {0, after.proved - before.proved, after.tested - before.tested,
            after.area_edges - before.area_edges, after.swept - before.swept};
  }
  uint64_t LinesLeftToTheTester() {
    const uint64_t before = engine_->tally().exact;
    Must((*engine_)->Ask(scene_->world(),
                         MatrixQuery{places_.view(), places_.view(), WorkingFrameWith(true)}));
    return engine_->tally().exact - before;
  }
  MemoryUsage Memory() { return (*engine_)->memory()->usage(); }

  Dice dice_{TestSeed()};
  std::optional<TestEngine> engine_;
  std::unique_ptr<scene::Scene> scene_;
  Points places_;
  int edits_ = 0;
};

TEST_F(Endurance, OldEditsLeaveTicksAndMatricesToTheCullers) {
  Open(Hills());
  Scatter(500, 10);
  Apply({.questions = {{"q", scene::SightQuestion()}}});
  Work(3);
  const scene::PairTally bare = Work(20);
  const uint64_t bare_lines = LinesLeftToTheTester();
  Apply({.edit = Battlefield(500, 500)});
  Work(3);
  const scene::PairTally worn = Work(20);
  EXPECT_LT(worn.proved + worn.tested, 1.5 * (bare.proved + bare.tested));
  EXPECT_LT(LinesLeftToTheTester(), bare_lines + places_.size() * places_.size() / 200);
}

TEST_F(Endurance, AnEditReopensOnlyThePairsThatItCanChange) {
  Open(Terrain::FromFunction(201, 201, 10, [](double x, double) {
         return std::max(0.0, 80 - std::abs(x - 500));
       }).MakeWorld());
  Change change{
      .questions = {{"q", scene::SightQuestion{{{"eye"}}, {{"mark"}}, Curvature::FlatEarth()}}}};
  Put({.group = "eye"}, {1500, 1000, 2}, {}, change);
  // All in one line over (1000, 1000): on the near side, high above it, and behind the ridge.
  for (const Vector3& mark : {Vector3{800, 1000, 2}, {800, 1000, 300}, {200, 1000, 2}})
    Put({.group = "mark"}, mark, {}, change);
  Put({.group = "mark"}, {800, 1200, 2}, {}, change);
  Apply(change);
  Work(3);
  const auto reopened_by = [&](const WorldEdit& edit) {
    Apply({.edit = edit});
    const scene::PairTally work = Work(1);
    return work.proved + work.tested;
  };
  EXPECT_EQ(reopened_by({.put_patches = {{"crater", {{{1000, 1000}}, 20, 0, -3}}}}), 0);
  EXPECT_EQ(reopened_by({.put_features = {Wreck("low", {1100, 1000}, 6, 1)}}), 0);
  EXPECT_EQ(reopened_by({.put_features = {Wreck("tall", {1200, 1000}, 6, 3)}}), 1);
  // It is in the way of both that are hidden, though the ridge still hides one.
  EXPECT_EQ(reopened_by({.remove_features = {"tall"}}), 2);
  EXPECT_EQ(reopened_by({.put_patches = {{"notch", {{{500, 1000}}, 20, 0, -3}}}}), 0);
}

TEST_F(Endurance, AHundredThousandEditsCanBeInForce) {
  Open(Terrain::Flat(1'001, 1'001, 30, 0).MakeWorld());
  for (int i = 0; i < 10; ++i) Apply({.edit = Battlefield(5'000, 5'000)});
  const std::shared_ptr<const World> before = scene_->world();
  Apply({.edit = WorldEdit{.put_features = {Wreck("last", {100, 100}, 6, 3)}}});
  EXPECT_EQ(scene_->world()->features().size(), 50'001);
  EXPECT_EQ(&scene_->world()->features()[0], &before->features()[0])
      << "the others should not be made again";
  const Points eye = PointsOf({{50, 100, 2}});
  const Points mark = PointsOf({{150, 100, 2}});
  const SightQuery across{eye.view(), mark.view()};
  EXPECT_EQ(Must((*engine_)->Ask(before, across)).statuses[0], SightStatus::kVisible);
  EXPECT_EQ(Must((*engine_)->Ask(scene_->world(), across)).statuses[0], SightStatus::kBlocked);
}

TEST_F(Endurance, APileAtRestCostsLaterTicksNothing) {
  Open(Hills());
  Pile(400, "");
  Scatter(1, 1);
  Apply({.questions = {{"q", scene::CollisionQuestion()}}});
  EXPECT_EQ(Tick().answers.at(0).collisions.size(), 400 * 399 / 2);
  Work(2);
  EXPECT_EQ(Work(10).swept, 10);
  Apply({.remove_entities = {7}});
  EXPECT_EQ(Tick().answers.at(0).collisions.size(), 399);
}

TEST_F(Endurance, WhatDoesNotFitIsAnErrorOnItsQuestionUntilItDoes) {
  constexpr size_t kBudget = 24 << 20;
  Open(Hills(), {.memory_bytes = kBudget});
  Pile(1'000, "pile");
  Apply({.questions = {{"hits", scene::CollisionQuestion()},
                       {"sight", scene::SightQuestion()},
                       {"yard", scene::AreaQuestion{{}, {{{300, 300}}, 10}}}}});
  Replay replay;
  for (int tick = 0; tick < 2; ++tick) {
    const scene::Report report = Tick();
    replay.Apply(report);
    for (const int i : {0, 1})
      EXPECT_THAT(report.answers.at(i).status,
                  IsError(absl::StatusCode::kResourceExhausted, "max_memory_bytes"));
  }
  EXPECT_EQ(replay.areas["yard"].size(), 1'000);

  Change fewer;
  for (uint64_t id = 50; id < 1'000; ++id) fewer.remove_entities.push_back(id);
  Apply(fewer);
  replay.Apply(Tick());
  EXPECT_EQ(replay.sight["sight"].size(), 50 * 49);
  EXPECT_EQ(replay.collisions["hits"].size(), 50 * 49 / 2);
  EXPECT_THAT(scene_->Apply({.edit = Battlefield(0, 20'000)}),
              IsError(absl::StatusCode::kResourceExhausted, "max_memory_bytes"));
  EXPECT_LE(Memory().peak, kBudget);
  scene_ = nullptr;
  EXPECT_EQ(Memory().by_use[static_cast<size_t>(MemoryUse::kScenes)], 0);
}

TEST_F(Endurance, AnAreaLooksAtFewOfItsEdges) {
  Open(Hills());
  Scatter(1'000, 1);
  std::vector<Area> stars(24);
  Change change;
  for (Area& star : stars) {
    const Vector3 centre = Anywhere();
    star.reach_m = dice_.OneIn(2) ? 0 : 25;
    for (int i = 0; i < 255; ++i) {
      const double angle = 2 * std::numbers::pi * i / 255;
      star.corners.push_back(centre + dice_.Between(1'500, 2'500) *
                                          Vector3{std::cos(angle), std::sin(angle)});
    }
    star.corners.push_back(star.corners[0]);
    change.questions.push_back(
        {absl::StrCat(change.questions.size()), scene::AreaQuestion{{}, star}});
  }
  Apply(change);
  EXPECT_LT(Work(16).area_edges, 16 * 1'000 * stars.size() * 256 / 20);
  Replay replay;
  replay.Apply(scene_->Snapshot());
  for (size_t i = 0; i < stars.size(); ++i) {
    const auto& [corners, reach_m] = stars[i];
    for (uint64_t id = 0; id < places_.size(); id += 5) {
      const Vector3 at = places_.view()[id] + Vector3{6, 8};
      bool holds = Encloses(corners, at);
      for (size_t j = 1; j < corners.size(); ++j)
        holds = holds || DistanceToSegment(at, corners[j - 1], corners[j]) <= reach_m;
      ASSERT_EQ(replay.areas[absl::StrCat(i)].contains(id), holds) << i << " " << id;
    }
  }
}

TEST_F(Endurance, FiftyThousandSensorsCostThePairsInTheirRanges) {
  constexpr double kRangeM = 50;
  constexpr double kInRange =
      50'000.0 * 50'000 * std::numbers::pi * kRangeM * kRangeM / (5'600 * 5'600);
  Open(Hills());
  Scatter(50'000, 10, {.sensor_range_m = kRangeM});
  Apply({.questions = {{"q", scene::SightQuestion()}}});
  EXPECT_THAT(Work(1).tested,
              testing::AllOf(testing::Gt(0.7 * kInRange), testing::Lt(1.05 * kInRange)));
  EXPECT_LT(Work(1).tested, 0.22 * kInRange);
  EXPECT_LT(Memory().peak, 250 << 20);

  Open(Hills(), {.scene_pairs = 100'000});
  places_ = {};
  Scatter(50'000, 10, {.sensor_range_m = kRangeM});
  Apply({.questions = {{"q", scene::SightQuestion()}}});
  EXPECT_THAT(Tick().answers.at(0).status,
              IsError(absl::StatusCode::kResourceExhausted, "in range (max_scene_pairs)"));
}

}  // namespace

}  // namespace ridgeline
