// Entities that follow routes, are clamped, and look through sensors.
#include <random>

#include "absl/strings/str_cat.h"
#include "terrain/import/import_terrain.h"
#include "tests/support/files.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/scene_model.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/hill_roads.h"

namespace ridgeline {
namespace {

using scene::RouteEvent;
using testing::ElementsAre;
using testing::IsEmpty;

scene::EntitySpec Lorry(uint64_t id) {
  return {.id = id, .shape = BodyShape::kBox, .size = {0, 5, 2, 2.5}, .sensor_height_m = 1};
}
scene::EntitySpec Walker(uint64_t id) {
  return {.id = id, .shape = BodyShape::kCylinder, .size = {0.25, 0, 0, 2}, .sensor_height_m = 0.7};
}

class Journeys : public testing::Test {
 protected:
  void Open(const std::shared_ptr<const World>& world) {
    scene_ = nullptr;
    engine_.emplace(world, CullerMode::kCpu);
    scene_ = Must((*engine_)->OpenScene(WorkingFrameWith(true)));
    Apply({.questions = {
               {"hits", scene::CollisionQuestion{.options = {.between_entities = false}}}}});
  }
  void SetUp() override { Open(HillRoads()); }
  void Apply(const scene::Change& change) { ASSERT_EQ(scene_->Apply(change), absl::OkStatus()); }
  void Clamp(const scene::EntitySpec& spec, const Places::Place& place, double heading_deg = 90) {
    Apply(
        {.entities = {spec},
         .motions = {
             {spec.id, {.pose = {place.at, {heading_deg}, true, place.way}, .is_clamped = true}}}});
  }
  void Drive(uint64_t id, const Places::Place& from, double to_x, bool replans = false) {
    Clamp(Lorry(id), from);
    Apply({.journeys = {{.entity = id,
                         .goal = Vector3{to_x, 200},
                         .options = {Mover::Wheeled()},
                         .search = {PlanMode::kNetwork},
                         .replans = replans}}});
  }
  // What happens until then, in words.
  std::vector<std::string> RunTo(double end_s, double tick_s = 0.2) {
    std::vector<std::string> news;
    while (scene_->time_s() < end_s - 1e-6) {
      const scene::Report report = Must(scene_->Advance(scene_->time_s() + tick_s));
      replay_.Apply(report);
      for (const RouteEvent& event : report.routes) {
        constexpr std::array kKinds{" started", " arrived", " broken ", " no route ", " ended"};
        news.push_back(
            absl::StrCat(event.entity, kKinds[static_cast<size_t>(event.kind)], event.feature_id));
        latest_[event.entity] = event;
      }
      for (const scene::Answer& answer : report.answers) {
        EXPECT_EQ(answer.status, absl::OkStatus());
        for (const scene::Collision& hit : answer.collisions) {
          if (!hit.ends) news.push_back(absl::StrCat(hit.a, " hits ", hit.feature_id));
        }
      }
    }
    return news;
  }
  Vector3 CentreOf(size_t row) const { return scene_->Poses().positions.view()[row]; }

  // As the stateless matrix has it, from the poses that the scene gives.
  std::set<scene::IdPair> SeenByMatrix(const std::vector<scene::EntitySpec>& specs) {
    const scene::EntityPoses poses = scene_->Poses();
    Places eyes{};
    Places marks{};
    MatrixQuery query{.frame = Frame::Working()};
    for (size_t i = 0; i < poses.ids.size(); ++i) {
      const scene::EntitySpec& spec = specs[poses.ids[i]];
      eyes.Add({poses.positions.view()[i] + Vector3{0, 0, spec.sensor_height_m}, poses.way_ids[i]});
      marks.Add({poses.positions.view()[i], poses.way_ids[i]});
      FieldOfView& view =
          query.views.emplace_back(spec.sensors.empty() ? FieldOfView() : spec.sensors[0].view);
      view.aim = poses.attitudes[i];
      view.max_range_m = spec.range_m();
    }
    query.observers = eyes.view();
    query.targets = marks.view();
    std::set<scene::IdPair> seen;
    Must((*engine_)->Ask(scene_->world(), query)).ForEachVisible([&](size_t from, size_t to) {
      if (from != to) seen.emplace(poses.ids[from], poses.ids[to]);
    });
    return seen;
  }

  std::optional<TestEngine> engine_;
  std::unique_ptr<scene::Scene> scene_;
  Replay replay_;
  std::map<uint64_t, RouteEvent> latest_;
};

TEST_F(Journeys, ALorryGoesOverABridgeAndThroughATunnelAndArrivesOnTime) {
  Drive(1, {{20, 200}, "west"}, 900);
  EXPECT_THAT(RunTo(40), ElementsAre("1 started"));
  EXPECT_THAT(CentreOf(0), IsNear(Vector3{460, 200, 61.25}, 1e-4));
  EXPECT_THAT(scene_->Poses().way_ids, ElementsAre("tunnel"));
  EXPECT_THAT(RunTo(90), ElementsAre("1 arrived"));
  EXPECT_NEAR(latest_[1].time_s, 80, 1e-4);
  EXPECT_THAT(CentreOf(0), IsNear(Vector3{900, 200, 61.25}, 1e-4));
  EXPECT_THAT(replay_.misplaced, IsEmpty());
  Clamp(Lorry(1), {{900, 200}, "east"});
  EXPECT_THAT(RunTo(91), ElementsAre("1 ended"));
  EXPECT_THAT(scene_->Snapshot().routes, IsEmpty());
}

TEST_F(Journeys, AGivenRouteKeepsItsTimesOrTakesTheMoversAndWaitsForItsStart) {
  const scene::TimedRoute route{PointsOf({{20, 200}, {130, 200}}), {"west"}};
  scene::TimedRoute slow = route;
  slow.times_s = {0, 55};
  Apply({.entities = {Lorry(1), Lorry(2), Lorry(3)},
         .journeys = {{.entity = 1, .time_s = 2, .route = route, .options = {Mover::Wheeled()}},
                      {.entity = 2, .route = slow},
                      {.entity = 3, .route = {PointsOf({{290, 100}, {310, 100}})}}}});
  EXPECT_THAT(RunTo(1), ElementsAre("1 started", "2 started", "3 broken oak"));
  EXPECT_NEAR(CentreOf(0).x, 20, 1e-6);
  EXPECT_THAT(RunTo(7), IsEmpty());
  EXPECT_NEAR(CentreOf(0).x, 75, 1e-4);
  EXPECT_NEAR(CentreOf(1).x, 34, 1e-4);
  EXPECT_NEAR(CentreOf(2).x, 290, 0.1);
}

TEST_F(Journeys, AWreckIsHitOrPlannedRound) {
  Drive(1, {{420, 200}, "tunnel"}, 900);
  Drive(2, {{440, 200}, "tunnel"}, 900, /*replans=*/true);
  RunTo(2);
  Apply({.edit = WorldEdit{.put_features = {Wreck("wreck", {750, 200}, 4, 3)}}});
  EXPECT_THAT(RunTo(2.2), ElementsAre("1 broken wreck", "2 broken wreck", "2 started"));
  EXPECT_THAT(CentreOf(1), IsNear(Vector3{464.2, 200, 61.25}, 1e-3)) << "it goes on in the tunnel";
  EXPECT_THAT(RunTo(90), ElementsAre("1 hits wreck", "2 arrived"));
  EXPECT_NEAR(CentreOf(0).x, 747, 0.01);
}

TEST_F(Journeys, OneThatHasHaltedCanBeSentBackAndOneWithNoWayRoundStopsShort) {
  Drive(1, {{820, 200}, "east"}, 990);
  Drive(2, {{820, 200}, "east"}, 990, /*replans=*/true);
  RunTo(1);
  Apply({.edit = WorldEdit{.put_features = {Wreck("wreck", {900, 200}, 4, 3)}}});
  EXPECT_THAT(RunTo(20),
              ElementsAre("1 broken wreck", "2 broken wreck", "2 no route wreck", "1 hits wreck"));
  Apply({.journeys = {{.entity = 1,
                       .goal = Vector3{850, 200},
                       .options = {Mover::Wheeled()},
                       .search = {PlanMode::kNetwork}}}});
  EXPECT_THAT(RunTo(40), ElementsAre("1 started", "1 arrived"));
}

TEST_F(Journeys, APlannedRouteIsBrokenByWhatTheEntitysOwnWidthWouldHit) {
  scene::EntitySpec wide = Lorry(1);
  wide.size.width_m = 3.5;
  Clamp(wide, {{620, 200}, "east"});
  Apply({.journeys = {{.entity = 1,
                       .goal = Vector3{900, 200},
                       .options = {Mover::Wheeled()},
                       .search = {PlanMode::kNetwork},
                       .replans = true}}});
  RunTo(1);
  Apply({.edit = WorldEdit{.put_features = {Wreck("verge", {750, 202.2}, 2, 3)}}});
  EXPECT_THAT(RunTo(90), ElementsAre("1 broken verge", "1 started", "1 arrived"));
}

TEST_F(Journeys, OneWhoseTunnelIsRemovedIsOffItsWayAndNotOnTheMountain) {
  Drive(1, {{420, 200}, "tunnel"}, 900, /*replans=*/true);
  RunTo(2);
  Apply({.edit = WorldEdit{.remove_features = {"tunnel"}}});
  EXPECT_THAT(RunTo(9), ElementsAre("1 broken tunnel", testing::StartsWith("1 no route")));
  EXPECT_THAT(replay_.misplaced, testing::SizeIs(1));
  Apply({.edit = WorldEdit{.restore_features = {"tunnel"}}});
  RunTo(10);
  EXPECT_THAT(CentreOf(0), IsNear(Vector3{442, 200, 61.25}, 1e-3));
}

TEST_F(Journeys, ADestroyedBridgeBreaksExactlyTheRoutesThatHaveYetToLeaveIt) {
  Drive(1, {{20, 200}, "west"}, 300);
  Drive(2, {{20, 200}, "west"}, 150);
  Drive(3, {{230, 200}, "bridge"}, 900);
  Drive(4, {{170, 200}, "bridge"}, 900, /*replans=*/true);
  Clamp(Walker(5), {{200, 150}, ""});
  Apply({.journeys = {{.entity = 5, .goal = Vector3{200, 250}}}});
  RunTo(2);
  Apply({.edit = WorldEdit{.remove_features = {"bridge"}}});
  EXPECT_THAT(RunTo(2.2), testing::IsSupersetOf({"1 broken bridge", "4 broken bridge"}));
  for (const int id : {2, 3, 5}) EXPECT_EQ(latest_[id].kind, RouteEvent::Kind::kStarted);
  RunTo(30);
  EXPECT_NEAR(CentreOf(0).x, 160, 1);
}

TEST_F(Journeys, BadOrdersAreRefusedWhole) {
  Clamp(Lorry(1), {{20, 200}, ""});
  const auto refusal = [&](const scene::Journey& journey) {
    return std::string(scene_->Apply({.journeys = {journey}}).message());
  };
  using testing::HasSubstr;
  EXPECT_THAT(refusal({.entity = 1}), HasSubstr("either a route or a goal"));
  EXPECT_THAT(refusal({.entity = 2, .goal = Vector3{9, 9}}), HasSubstr("no entity 2"));
  EXPECT_THAT(refusal({.entity = 1, .goal = Vector3{-99, 9}}), HasSubstr("off the terrain"));
  EXPECT_THAT(refusal({.entity = 1, .route = {PointsOf({{1, 1}, {NAN, 2}})}}), HasSubstr("finite"));
  EXPECT_THAT(refusal({.entity = 1, .route = {PointsOf({{1, 1}, {2, 2}}), {}, {1, 0}}}),
              HasSubstr("must not fall"));
  EXPECT_THAT(
      scene_->Apply({.entities = {Lorry(3)}, .journeys = {{.entity = 3, .goal = Vector3{9, 9}}}}),
      IsError(absl::StatusCode::kInvalidArgument, "needs a motion"));
  EXPECT_THAT(RunTo(1), IsEmpty());
}

TEST_F(Journeys, AClampedEntityRestsOnTheGroundADeckOrARoof) {
  Clamp(Lorry(0), {{50, 100, -7}, ""});
  Clamp(Lorry(1), {{200, 200, 30}, ""});
  Clamp(Lorry(2), {{200, 200, 5}, ""}, 0);
  Clamp(Walker(3), {{700, 200, 99}, ""});
  EXPECT_THAT(RunTo(1), IsEmpty());
  const scene::EntityPoses poses = scene_->Poses();
  EXPECT_THAT(CentreOf(0), IsNear(Vector3{50, 100, 30} + 1.25 * Normalised({0, -0.3, 1}), 1e-4));
  EXPECT_NEAR(poses.attitudes[0].roll_deg, 16.699, 1e-3);
  EXPECT_THAT(CentreOf(1), IsNear(Vector3{200, 200, 61.25}, 1e-4));
  EXPECT_THAT(poses.way_ids, ElementsAre("", "bridge", "", ""));
  EXPECT_NEAR(poses.attitudes[2].pitch_deg, 16.699, 1e-3);
  EXPECT_LT(CentreOf(2).z, 43);
  EXPECT_NEAR(CentreOf(3).z, 54 + 25 + 1, 1e-4);
  Apply({.edit = WorldEdit{.remove_features = {"arch"}}});
  RunTo(2);
  EXPECT_NEAR(CentreOf(3).z, 61, 0.2);
}

TEST_F(Journeys, SensorsTurnWithTheirEntityOrAreSlewedAndQuestionsChooseAmongThem) {
  scene::EntitySpec scout = Walker(0);
  scout.sensors = {{"eyes", {-30, 30}}, {"radar", {-5, 5}, true, 9}};
  Clamp(scout, {{50, 100}, ""}, 90);
  Clamp(Walker(1), {{100, 100}, ""});
  Clamp(Walker(2), {{50, 50}, ""});
  Apply({.questions = {{"any", scene::SightQuestion{}},
                       {"radar", scene::SightQuestion{.sensors = {{"radar"}}}}}});
  const auto seen_by_scout = [&](const std::string& question) {
    std::vector<uint64_t> targets;
    for (const auto& [observer, target] : replay_.sight[question]) {
      if (observer == 0 || question == "radar") targets.push_back(target);
    }
    return targets;
  };
  RunTo(1);
  EXPECT_THAT(seen_by_scout("any"), ElementsAre(1));
  EXPECT_THAT(seen_by_scout("radar"), IsEmpty());
  RunTo(20);
  EXPECT_THAT(seen_by_scout("any"), ElementsAre(1, 2));
  EXPECT_THAT(seen_by_scout("radar"), ElementsAre(2));
  const uint64_t tested = scene_->tally().tested;
  scout.sensors[0].view.aim.heading_deg = 90;
  Apply({.entities = {scout}});
  RunTo(25);
  EXPECT_THAT(seen_by_scout("any"), ElementsAre(2));
  EXPECT_EQ(scene_->tally().tested, tested) << "a slew tests no line again";
}

// With few pairs allowed, the question takes its sparse form.
TEST_F(Journeys, SightEventsEqualTheMatrixOnEachTicksPoses) {
  for (const size_t most_pairs : {1'000'000, 1'500}) {
    scene_ = nullptr;
    replay_ = {};
    engine_.emplace(HillRoads(), CullerMode::kCpu,
                    PipelineOptions{.threads = 2, .limits = {.scene_pairs = most_pairs}});
    scene_ = Must((*engine_)->OpenScene(WorkingFrameWith(true)));
    std::vector<scene::EntitySpec> specs;
    for (uint64_t id = 0; id < 40; ++id) {
      scene::EntitySpec& spec = specs.emplace_back(id % 2 == 0 ? Lorry(id) : Walker(id));
      spec.sensor_range_m = 350;
      if (id % 3 == 0) spec.sensors = {{"", {-60, 60, -10, 20, 5}}};
      Clamp(spec, {{15.0 + 23 * id, id % 2 == 0 ? 200 : 120.0 + 4 * id}, ""});
      if (id % 5 == 0) continue;
      const double goal_x = 30 + id * 379 % 900;
      Apply({.journeys = {{.entity = id,
                           .goal = Vector3{goal_x, 200},
                           .options = {id % 2 == 0 ? Mover::Wheeled() : Mover::Foot()},
                           .search = {id % 2 == 0 ? PlanMode::kNetwork : PlanMode::kCrossCountry},
                           .replans = true}}});
    }
    Apply({.questions = {{"sight", scene::SightQuestion{}}}});
    size_t in_tunnels = 0;
    for (int tick = 1; tick <= 300; ++tick) {
      if (tick == 60)
        Apply({.edit = WorldEdit{.put_features = {Wreck("wreck", {750, 200}, 4, 3)}}});
      if (tick == 120) Apply({.edit = WorldEdit{.remove_features = {"arch", "bridge"}}});
      RunTo(0.2 * tick);
      ASSERT_EQ(replay_.sight["sight"], SeenByMatrix(specs)) << tick;
      in_tunnels += std::ranges::count(scene_->Poses().way_ids, "tunnel");
    }
    EXPECT_GT(in_tunnels, 100);
  }
}

class RealJourneys : public Journeys,
                     public testing::WithParamInterface<std::array<const char*, 2>> {};

INSTANTIATE_TEST_SUITE_P(
    Sites, RealJourneys,
    testing::Values(std::array{"bench/riviera_30m.tif", "sites/monaco/monaco-2016.osm.pbf"},
                    std::array{"bench/pyrenees_30m.tif", "sites/andorra/andorra.osm.pbf"}),
    [](const auto& site) { return site.index == 0 ? "Monaco" : "Andorra"; });

TEST_P(RealJourneys, VehiclesAndWalkersHitNothingThatWasImported) {
  const std::string map = DataFile(GetParam()[1]);
  SKIP_WITHOUT(map);
  Open(Must(ImportTerrain({.files = {DataFile(GetParam()[0])}, .features = {{map}}})).world);
  const World& world = *scene_->world();
  const FeatureSet& set = world.features();
  // From a bridge or a tunnel, to a road that is near.
  std::vector<Places::Place> decks;
  std::vector<Vector3> roads;
  for (uint32_t i = 0; i < set.size(); ++i) {
    const Vector3 start = set.VerticesOf(set.PathsOf(set[i])[0])[0];
    if (!set[i].has(Feature::kHighway) || set[i].shape != Shape::kLine ||
        !world.ground().Covers(start))
      continue;
    if (set[i].footing == Footing::kDeck)
      decks.push_back({{start.x, start.y}, std::string(set.TextOf(set[i]).id)});
    else
      roads.push_back({start.x, start.y});
  }
  std::mt19937_64 random(1);
  for (uint64_t id = 0; id < 300; ++id) {
    const Places::Place& start = decks[random() % decks.size()];
    Vector3 goal = roads[random() % roads.size()];
    for (int i = 0; i < 999 && PlanLength(goal - start.at) > 1'000; ++i)
      goal = roads[random() % roads.size()];
    Clamp(id % 2 == 0 ? Lorry(id) : Walker(id), start);
    Apply({.journeys = {{.entity = id,
                         .goal = goal,
                         .options = {id % 2 == 0 ? Mover::Wheeled() : Mover::Foot()},
                         .search = {.max_nodes = 200'000, .max_snap_m = 30}}}});
  }
  const std::vector<std::string> news = RunTo(240, 1.0 / 15);
  for (const std::string& words : news)
    EXPECT_THAT(words, testing::Not(testing::HasSubstr("hits")));
  EXPECT_GT(std::ranges::count_if(
                news, [](const std::string& words) { return words.ends_with("started"); }),
            180);
  EXPECT_THAT(replay_.misplaced, IsEmpty());
}

}  // namespace
}  // namespace ridgeline
