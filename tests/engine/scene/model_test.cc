// Whatever happens in a scene, its events add up to what the stateless calls say of each tick.

#include "absl/strings/str_cat.h"
#include "engine/scene/live_scene.h"
#include "terrain/ground/ground.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/scene_model.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using scene::Change;
using scene::Motion;

// Plays several members, who do at random all that members can.
class Players {
 public:
  Players(const World& world, const SceneModel& model, uint64_t seed, bool are_short_sighted)
      : model_(model),
        area_(world.ground().box()),
        dice_(seed),
        are_short_sighted_(are_short_sighted) {}

  bool OneIn(uint64_t count) { return dice_.Below(count) == 0; }
  // Seconds to the next tick.
  double Pause() { return OneIn(100) ? dice_.Between(0, 3) : dice_.Between(0.05, 0.08); }

  Change Join(const std::string& member, int entities) {
    Change change{member};
    for (int i = 0; i < entities; ++i) Add(next_id_++, change);
    return change;
  }

  Change Play(const std::string& member) {
    if (OneIn(600)) return {.member = member, .is_whole = true};
    Change change{member};
    int owned = 0;
    for (const auto& [id, body] : model_.bodies) {
      if (body.owner != member) continue;
      ++owned;
      Play(body, change);
    }
    if (owned < 14 && OneIn(owned < 8 ? 2 : 20)) Add(OneIn(2) ? next_id_++ : ~next_id_++, change);
    return change;
  }

  scene::Question Ask(int number) {
    scene::Question question{absl::StrCat("q", number)};
    const Vector3 at = Place();
    scene::SightQuestion sight{
        {{"blue", "air"}}, {{"red", "air"}}, Curvature(dice_.Between(-10, 1))};
    if (number == 1) sight = {{}, {{"red"}}, Curvature::FlatEarth(), {}, scene::Groups()};
    if (number == 2) {
      sight.options.visibility_m = OneIn(2) ? 3'000 : HUGE_VAL;
      sight.options.min_transmittance = 0.3;
      sight.options.want_transmittances = true;
    }
    if (number == 3) sight.options = {MaskOf(FeatureClass::kObstacle), dice_.Between(20, 200)};
    question.kind = sight;
    if (number == 4) {
      question.kind =
          scene::CollisionQuestion{OneIn(2) ? scene::Groups() : scene::Groups{{"red", "blue"}}};
    }
    if (number == 5) {
      // Both are wide and in the middle, so that entities cross them.
      const Vector3 middle = Between(Between(area_.low, area_.high, 0.5), at, 0.3);
      const Vector3 top = middle + Vector3{50, 500};
      const Area area =
          OneIn(2) ? Area{{middle}, 400}
                   : Area{{top, middle + Vector3{-500, -300}, middle + Vector3{450, -350}, top}};
      question.kind =
          scene::AreaQuestion{{{"blue", "air"}}, area, -HUGE_VAL, OneIn(2) ? 320 : HUGE_VAL};
    }
    return question;
  }

 private:
  Vector3 Place() {
    return {dice_.Between(area_.low.x, area_.high.x), dice_.Between(area_.low.y, area_.high.y)};
  }
  Vector3 Jitter(double most) { return {dice_.Between(-most, most), dice_.Between(-most, most)}; }
  double now_s() const { return model_.tick.to_s; }

  scene::EntitySpec Describe(uint64_t id) {
    const Entity shape = RandomEntity(dice_.engine(), {}, OneIn(4) ? 30 : 4);
    const auto given = [](double metres) { return std::isnan(metres) ? 0 : metres; };
    return {.id = id,
            .group = std::array{"blue", "red", "blue", "red", "air"}[dice_.Below(5)],
            .shape = shape.shape,
            .size = {given(shape.size.radius_m), given(shape.size.length_m),
                     given(shape.size.width_m), given(shape.size.height_m)},
            .mask = OneIn(8) ? 0 : kAllLayers,
            .sensor_height_m = dice_.Between(-1, 6),
            .sensor_range_m = are_short_sighted_ ? dice_.Between(50, 350)
                              : OneIn(3)         ? dice_.Between(100, 900)
                                                 : HUGE_VAL,
            .target_height_m = dice_.Between(0, 2)};
  }

  void Add(uint64_t id, Change& change) {
    change.entities.push_back(Describe(id));
    const bool flies = change.entities.back().group == "air";
    Vector3 at = Place();
    if (!model_.bodies.empty() && OneIn(3))
      at = model_.bodies.begin()->second.end.position + Jitter(30);
    at.z = flies ? dice_.Between(310, 480) : dice_.Between(0.5, 5);
    change.motions.emplace_back(id, Steer({at, {dice_.Between(0, 360)}, !flies}));
  }

  Motion Steer(const scene::Pose& pose) {
    Motion motion{now_s() + (OneIn(4) ? dice_.Between(-0.1, 0.1) : 0), pose};
    if (OneIn(3)) return motion;
    motion.velocity = Jitter(pose.above_ground ? 14 : 50);
    if (!pose.above_ground) motion.velocity.z = dice_.Between(-12, 12);
    if (OneIn(3))
      motion.acceleration = Jitter(3) + Vector3{0, 0, pose.above_ground ? 0 : dice_.Between(-3, 3)};
    if (OneIn(3)) motion.turn_per_s = {dice_.Between(-40, 40), OneIn(2) ? 0 : dice_.Between(-9, 9)};
    return motion;
  }

  void Play(const SceneModel::Body& body, Change& change) {
    const uint64_t id = body.spec.id;
    const bool strays = !area_.GrownInPlan(20).MeetsInPlan({body.end.position, body.end.position});
    Motion motion = body.motion;
    motion.jumps = false;
    if (OneIn(strays ? 10 : 700)) {
      change.remove_entities.push_back(id);
      if (OneIn(2)) Add(id, change);
      return;
    }
    if (OneIn(500)) change.entities.push_back(Describe(id));
    if (id % 7 == 0 && !OneIn(30)) {
      // It has no model, and is put a little further on in nearly every tick.
      motion = {now_s(), body.end};
      motion.pose.position = motion.pose.position + Vector3{0.4, 0.2} + Jitter(0.1);
    } else if (OneIn(400)) {
      motion = Steer(body.end);
      motion.pose.position = motion.pose.position + Jitter(200);
      motion.jumps = OneIn(2);
    } else if (OneIn(120)) {
      motion = Steer(body.end);
    } else if (id % 3 != 0 && motion.travels() && OneIn(15)) {
      // The rest keep to their models for long enough that proofs rest on their strides.
      motion.pose.position = motion.pose.position + Jitter(0.6);
    } else {
      return;
    }
    change.motions.emplace_back(id, motion);
  }

  const SceneModel& model_;
  const Aabb area_;
  Dice dice_;
  const bool are_short_sighted_;
  uint64_t next_id_ = 1;
};

class ModelRun {
 public:
  ModelRun(CullerMode culler, double spacing_m, uint64_t seed, const Limits& limits = {})
      : land_(spacing_m, seed),
        engine_(land_.world, culler, {.threads = 2, .limits = limits}),
        scene_(engine_->ContextFor(*land_.world), std::make_shared<OriginalWorld>(land_.world)),
        editor_(land_, seed),
        players_(*land_.world, model_, seed, limits.scene_pairs < Limits().scene_pairs),
        stateless_(Must(Engine::Create(land_.world, Unculled()))) {
    for (const char* member : kMembers) Apply(players_.Join(member, 12));
    for (int number = 0; number < kQuestions; ++number)
      Apply({.questions = {players_.Ask(number)}});
  }

  void Play(int ticks) {
    for (int tick = 0; tick < ticks && !testing::Test::HasFailure(); ++tick) {
      for (const char* member : kMembers) Apply(players_.Play(member));
      if (players_.OneIn(25)) Edit();
      if (players_.OneIn(60)) AskAgain(tick % kQuestions);
      const double step_s = players_.Pause();
      model_.Advance(model_.tick.to_s + step_s);
      if (players_.OneIn(20)) CheckSnapshot();
      const scene::Report report = Must(scene_.Advance(model_.tick.to_s));
      replay_.Apply(report);
      EXPECT_THAT(model_.Mistakes(*stateless_, report, replay_), testing::IsEmpty())
          << "tick " << tick;
      for (const scene::Answer& answer : report.answers) {
        EXPECT_TRUE(answer.status.ok()) << answer.status;
        events[answer.question] +=
            answer.lost.size() + answer.collisions.size() + answer.left.size();
      }
    }
  }

  const scene::PairTally& tally() const { return scene_.tally(); }

  std::map<std::string, size_t> events;

 private:
  static constexpr std::array kMembers{"north", "south", "east"};
  static constexpr int kQuestions = 6;

  static EngineOptions Unculled() {
    return {.culler = CullerMode::kNone, .pipeline = {.threads = 1, .inline_queries = 1 << 20}};
  }

  void Apply(const Change& change) {
    ASSERT_EQ(scene_.Apply(change), absl::OkStatus());
    model_.Apply(change);
  }

  void Edit() {
    const WorldEdit edit = editor_.Next();
    const absl::Status made = scene_.ApplyPlaced({.edit = edit});
    // A move may take a feature off the terrain.
    ASSERT_TRUE(made.ok() || (!edit.move_features.empty() && edit.put_patches.empty())) << made;
    stateless_ = Must(Engine::Create(editor_.Rebuild(*scene_.world()), Unculled()));
  }

  void AskAgain(int number) {
    const scene::Question question = players_.Ask(number);
    if (model_.questions.contains(question.name) && players_.OneIn(4)) {
      return Apply({.remove_questions = {question.name}});
    }
    Apply({.questions = {question}});
  }

  void CheckSnapshot() const {
    Replay whole;
    whole.Apply(scene_.Snapshot());
    EXPECT_TRUE(whole.Agrees(replay_));
  }

  const Countryside land_;
  TestEngine engine_;
  scene::LiveScene scene_;
  RandomEditor editor_;
  SceneModel model_;
  Players players_;
  std::unique_ptr<Engine> stateless_;
  Replay replay_;
};

class SceneModels : public testing::TestWithParam<CullerMode> {};
INSTANTIATE_TEST_SUITE_P(Scenes, SceneModels, EveryCuller(), testing::PrintToStringParamName());

TEST_P(SceneModels, EventsReplayToTheStatelessAnswers) {
  ModelRun run(GetParam(), 25, TestSeed() + static_cast<int>(GetParam()));
  run.Play(2'000);
  EXPECT_EQ(run.events.size(), 6);
  EXPECT_THAT(run.events, testing::Each(testing::Pair(testing::_, testing::Gt(20))));
  // The run must have rested on what it is meant to test.
  EXPECT_GT(run.tally().kept, run.tally().tested / 2);
  EXPECT_GT(run.tally().proved, 10'000);
}

// There is room for one question to keep all its pairs, or none, as entities come and go.
TEST(SceneModel, HoldsWhereOnlyThePairsInRangeAreKept) {
  ModelRun run(CullerMode::kCpu, 25, TestSeed(), {.scene_pairs = 450});
  run.Play(1'500);
  EXPECT_THAT(run.events, testing::Each(testing::Pair(testing::_, testing::Gt(5))));
}

// Here proofs rest on the bound maps' windows, and not on single posts.
TEST(SceneModel, HoldsOnFineGround) {
  ModelRun run(CullerMode::kCpu, 3, TestSeed());
  run.Play(500);
  EXPECT_GT(run.tally().proved, 2'000);
}

}  // namespace
}  // namespace ridgeline
