// Positions that name their ways, in every query.
#include "terrain/edits/edited_world.h"
#include "tests/support/dice.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/hill_roads.h"

namespace ridgeline {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::IsEmpty;

class Ways : public testing::TestWithParam<CullerMode> {
 protected:
  using Place = Places::Place;

  void Edit(const WorldEdit& edit) { ASSERT_EQ(scene_->Apply({.edit = edit}), absl::OkStatus()); }
  template <typename Query>
  Query::Answer Ask(Query query) {
    query.frame = WorkingFrameWith(true);
    return Must(router_.engine()->Ask(scene_->world(), query));
  }
  // The status, or else what blocks it. It must be the same from both ends.
  std::string Look(const Place& from, const Place& to) {
    const Places observers{from, to};
    const Places targets{to, from};
    SightQuery query{observers.view(), targets.view(), {}, Curvature::FlatEarth()};
    const SightAnswer plain = Ask(query);
    query.want_hits = true;
    const SightAnswer answer = Ask(query);
    EXPECT_THAT(plain.statuses, testing::Each(answer.statuses[0]));
    EXPECT_EQ(answer.statuses[1], answer.statuses[0]);
    if (answer.statuses[0] != SightStatus::kBlocked)
      return testing::PrintToString(answer.statuses[0]);
    return answer.hit_features[0] == kNoFeature
               ? "ground"
               : std::string(FeatureId(*scene_->world(), answer.hit_features[0]));
  }
  // What a lorry hits on a step.
  std::vector<std::string> Drive(const Place& from, const Place& to) {
    const EntitySet lorry({{MovingTo(Crate(from.at, {6, 2.5, 3}), to.at)}});
    const Places start{from};
    const Places end{to};
    CollisionQuery query = lorry.Query();
    query.entities.start.positions = start.view();
    query.entities.end.positions = end.view();
    const CollisionAnswer answer = Ask(query);
    if (answer.statuses[0] == EntityStatus::kOffWay) return {"off_way"};
    std::vector<std::string> hit;
    for (const Contact& contact : answer.contacts.span())
      hit.emplace_back(contact.pair.kind == ContactKind::kGround
                           ? "ground"
                           : FeatureId(*scene_->world(), contact.pair.b));
    return hit;
  }
  PlannedRoute Plan(const Place& start, const Place& goal, PlanMode mode) {
    const Places ends{start, goal};
    return Ask(PlanQuery{{ends.view()}, {}, {Mover::Wheeled()}, {mode}}).routes.at(0);
  }

  Router router_{HillRoads(), GetParam()};
  std::unique_ptr<scene::Scene> scene_ = Must(router_.engine()->OpenScene(Frame::Working()));
};

INSTANTIATE_TEST_SUITE_P(Cullers, Ways, EveryCuller(), testing::PrintToStringParamName());

TEST_P(Ways, ARoadwayIsLevelAcrossOverAGullyAndUnderARidge) {
  const Places places{{{50, 202.5}, "west"},  {{50, 202.5}, ""},   {{200, 198}, "bridge"},
                      {{480, 200}, "tunnel"}, {{50, 205}, "west"}, {{50, 200}, "arch"}};
  const ElevationAnswer answer = Ask(ElevationQuery{.points = places.view(), .want_normals = true});
  using enum PointStatus;
  EXPECT_THAT(answer.statuses, ElementsAre(kOk, kOk, kOk, kOk, kOffWay, kOffWay));
  for (const int i : {0, 2, 3}) EXPECT_NEAR(answer.elevations_m[i], 60, 1e-5);
  EXPECT_NEAR(answer.elevations_m[1], 60.75, 1e-5);
  EXPECT_THAT(answer.normals.view()[0], IsNear(Vector3{0, 0, 1}, 1e-5));
}

TEST_P(Ways, FromATunnelOneSeesAlongItAndOutOfItsMouthsAndNothingElse) {
  const Place inside{{480, 200, 2}, "tunnel"};
  EXPECT_EQ(Look(inside, {{590, 201, 2}, "tunnel 2"}), "visible");
  EXPECT_EQ(Look(inside, {{300, 200, 2}, "middle"}), "visible");
  EXPECT_EQ(Look(inside, {{650, 200, 2}, ""}), "visible");
  EXPECT_EQ(Look(inside, {{480, 200, 2}, ""}), "tunnel");
  EXPECT_EQ(Look(inside, {{300, 100, 32}, ""}), "tunnel");
  EXPECT_EQ(Look(inside, {{300, 200, 30}, ""}), "tunnel");
  EXPECT_EQ(Look({{300, 200, 2}, ""}, {{650, 200, 2}, ""}), "ground");
  EXPECT_EQ(Look(inside, {{900, 200, 2}, ""}), "visible")
      << "the road's corridor goes on under the arch";
  EXPECT_EQ(Look({{480, 200, -1}, "tunnel"}, inside), "below_ground");
  EXPECT_EQ(Look({{380, 200, 2}, "tunnel"}, inside), "off_way");
}

TEST_P(Ways, WhatCoversARoadIsNotInItsCorridorButAWreckIs) {
  const Place under{{700, 200, 2}, "east"};
  EXPECT_EQ(Look({under.at, ""}, {{900, 200, 2}, ""}), "arch");
  EXPECT_EQ(Look(under, {{900, 200, 2}, ""}), "visible");
  EXPECT_EQ(Look(under, {{700, 100, 40}, ""}), "arch");
  EXPECT_EQ(Look({{50, 202.9, 0.5}, "west"}, {{50, 100, 31}, ""}), "visible") << "in the bank";
  Edit({.put_features = {Wreck("wreck", {750, 200}, 4, 4),
                         Wreck("on the ridge", {470, 200}, 9, 4)}});
  EXPECT_EQ(Look(under, {{900, 200, 2}, ""}), "wreck");
  EXPECT_EQ(Look({{480, 200, 2}, "tunnel"}, {{420, 200, 2}, "tunnel"}), "visible");
}

// The tunnel is a box, 6 m by 5, and the road goes straight on from both its mouths.
TEST_P(Ways, SightFromATunnelAgreesWithABoxInLinesMatricesRaysAndProfiles) {
  std::mt19937_64 random(1);
  const auto within = [&](double least, double most) {
    return std::uniform_real_distribution(least, most)(random);
  };
  Places eyes{};
  Places marks{};
  std::vector<bool> expected;
  for (int i = 0; i < 300; ++i) {
    const Vector3 eye{within(405, 495), within(198, 202), within(0.5, 4.5)};
    const Vector3 mark{within(260, 380), within(190, 202), within(4, 12)};
    eyes.Add({eye, "tunnel"});
    marks.Add({mark, ""});
    const Vector3 mouth = Between(eye, {mark.x, mark.y, mark.z + 0.3 * (mark.y - 200)},
                                  (eye.x - 400) / (eye.x - mark.x));
    expected.push_back(std::abs(mouth.y - 200) < 3 && mouth.z < 5);
  }
  const SightAnswer lines = Ask(SightQuery{eyes.view(), marks.view(), {}, Curvature::FlatEarth()});
  const MatrixAnswer matrix =
      Ask(MatrixQuery{eyes.view(), marks.view(), {}, Curvature::FlatEarth()});
  EXPECT_EQ(Ask(ProfileQuery{eyes.view(), marks.view(), {}, Curvature::FlatEarth()}).statuses,
            lines.statuses);
  for (size_t i = 0; i < expected.size(); ++i) {
    EXPECT_EQ(lines.statuses[i] == SightStatus::kVisible, expected[i]) << i;
    EXPECT_EQ(matrix.Has(matrix.visible, i, i), expected[i]) << i;
  }
  EXPECT_THAT(std::ranges::count(expected, true),
              testing::AllOf(testing::Gt(50), testing::Lt(250)));

  const Places origins{{{480, 200, 2}, "tunnel"}, {{480, 200, 2}, "tunnel"}};
  const RayAnswer rays = Ask(RayQuery{origins.view(), std::array{0.0, 270.0}, std::array{0.0, 0.0},
                                      std::array{99.0, 300.0}});
  EXPECT_THAT(rays.statuses, ElementsAre(RayStatus::kHit, RayStatus::kMiss));
  EXPECT_NEAR(rays.hit_distances_m[0], 3, 1e-6);
  EXPECT_THAT(rays.normals.view()[0], IsNear(Vector3{0, -1, 0}, 1e-6));
}

TEST_P(Ways, AViewshedFromATunnelIsItsLines) {
  const ViewshedPlan plan =
      Ask(ViewshedQuery{.observer = {420, 200, 2}, .target_height_m = 2, .way_id = "tunnel"});
  const ViewshedTile tile = Must(router_.engine()->Ask(ViewshedTileQuery{plan, 0}));
  Places eyes{};
  Places cells{};
  for (size_t i = 0; i < tile.statuses.size(); ++i) {
    eyes.Add({{420, 200, 2}, "tunnel"});
    cells.Add(
        {plan.CentreOf(i % tile.cells.columns, i / tile.cells.columns) + Vector3{0, 0, 2}, ""});
  }
  EXPECT_EQ(tile.statuses, Ask(SightQuery{eyes.view(), cells.view()}).statuses);
  EXPECT_GT(std::ranges::count(tile.statuses, SightStatus::kVisible), 20);
}

TEST_P(Ways, ABodyOnItsWayMeetsOnlyWhatASceneHasPutThere) {
  EXPECT_THAT(Drive({{680, 200, 1.5}, ""}, {{720, 200, 1.5}, ""}), ElementsAre("arch", "ground"));
  EXPECT_THAT(Drive({{680, 200, 1.5}, "east"}, {{720, 200, 1.5}, "east"}), IsEmpty());
  EXPECT_THAT(Drive({{390, 200, 1.5}, "middle"}, {{490, 200, 1.5}, "tunnel"}), IsEmpty());
  EXPECT_THAT(Drive({{390, 200, 1.5}, "middle"}, {{490, 200, 1.5}, "middle"}),
              ElementsAre("off_way"));
  Edit({.put_features = {Wreck("wreck", {750, 202}, 2, 3), Wreck("on the ridge", {470, 200}, 9, 4)},
        .put_patches = {{"crater", {{{900, 200}}, 15, 0, -2}}}});
  EXPECT_THAT(Drive({{720, 200, 1.5}, "east"}, {{780, 200, 1.5}, "east"}), ElementsAre("wreck"));
  EXPECT_THAT(Drive({{410, 200, 1.5}, "tunnel"}, {{490, 200, 1.5}, "tunnel"}), IsEmpty());
  EXPECT_THAT(Drive({{850, 200, 1.5}, "east"}, {{950, 200, 1.5}, "east"}), ElementsAre("ground"));
}

TEST_P(Ways, BollardsStopALorryAndNotAWalkerOnRoutesAndInCollisions) {
  FeatureDraft bollards = Wall("bollards", {{50, 0}, {50, 100}}, 1, 0.05);
  bollards.feature_class = FeatureClass::kFence;
  bollards.flags = Feature::kGate | kClosedToVehicles;
  Router router(Terrain::Flat(11, 11, 10, 0).MakeWorld({bollards}), GetParam());
  for (const Mover& mover : {Mover::Foot(), Mover::Wheeled()}) {
    router.options.mover = mover;
    const Vector3 start{40, 50, mover.height_m / 2};
    const EntitySet body({{MovingTo(Crate(start, {mover.width_m, mover.width_m, mover.height_m}),
                                    start + Vector3{20, 0})}});
    EXPECT_EQ(Must(router.engine()->Ask(body.Query())).contacts.span().empty(), mover.walks());
    EXPECT_EQ(router.Cost({{40, 50}, {60, 50}}).status == RouteStatus::kOk, mover.walks());
  }
}

TEST_P(Ways, ARouteStartsAndEndsOnTheWaysThatItNames) {
  for (const PlanMode mode : {PlanMode::kNetwork, PlanMode::kCrossCountry}) {
    const PlannedRoute route = Plan({{200, 200}, "bridge"}, {{550, 200}, "tunnel 2"}, mode);
    ASSERT_EQ(route.cost.status, RouteStatus::kOk);
    EXPECT_THAT(route.points.view()[0], IsNear(Vector3{200, 200, 60}, 1e-5));
    EXPECT_THAT(route.points.view()[route.points.size() - 1], IsNear(Vector3{550, 200, 60}, 1e-5));
    for (size_t i = 0; i < route.points.size(); ++i)
      EXPECT_NEAR(route.times_s.at(i), (route.points.x[i] - 200) / 11, 1e-4);
    EXPECT_EQ(Plan({{300, 200}, "bridge"}, {{550, 200}, "tunnel 2"}, mode).cost.cause,
              Cause::kOffWay);
  }
}

TEST_P(Ways, AWreckThatTheMoversSideWouldHitOrACraterClosesARoad) {
  Edit({.put_features = {Wreck("verge", {750, 202.2}, 2, 3)}});
  EXPECT_THAT(Plan({{620, 200}, ""}, {{900, 200}, ""}, PlanMode::kNetwork).way_ids,
              testing::Each("east"));
  Edit({.put_features = {Wreck("wreck", {750, 201.8}, 2, 3)}});
  EXPECT_THAT(Plan({{620, 200}, ""}, {{900, 200}, ""}, PlanMode::kNetwork).way_ids,
              testing::Contains("lane"));
  Edit({.put_patches = {{"crater", {{{850, 200}}, 15, 0, -2}}}});
  EXPECT_EQ(Plan({{620, 200}, "east"}, {{900, 200}, "east"}, PlanMode::kNetwork).cost.cause,
            Cause::kObstacle);
}

TEST_P(Ways, TrunksAndLowDecksStopAMoverThatIsOffTheWays) {
  EXPECT_EQ(router_.IdOf(router_.Cost({{290, 100.3}, {310, 100.3}}).feature), "oak");
  EXPECT_EQ(router_.Cost({{290, 101}, {310, 101}}).status, RouteStatus::kOk);
  EXPECT_EQ(router_.IdOf(router_.Cost({{164, 190}, {164, 210}}).feature), "bridge");
  EXPECT_EQ(router_.Cost({{200, 190}, {200, 210}}).status, RouteStatus::kOk);
}

TEST_P(Ways, PosesAreLevelAcrossARoadAndLieOnTheSlopeBesideIt) {
  const Places points{{{40, 200}, ""}, {{150, 200}, ""}, {{40, 100}, ""}, {{70, 100}, ""}};
  const std::string road = "west";
  const std::array<const std::string*, 2> ways{&road, nullptr};
  const CostAnswer answer = Ask(CostQuery{.routes = {{points.view().x, points.view().y}, {}, ways},
                                          .options = {Mover::Wheeled()},
                                          .pose_step_s = 4});
  EXPECT_THAT(answer.times_s, ElementsAre(0, DoubleNear(10, 1e-6), 0, DoubleNear(10, 1e-6)));
  const RoutePoses& poses = answer.poses;
  ASSERT_THAT(poses.counts, ElementsAre(4, 4));
  EXPECT_NEAR(poses.times_s[3], 10, 1e-6);
  EXPECT_THAT(poses.positions.view()[1], IsNear(Vector3{84, 200, 60}, 1e-4));
  EXPECT_THAT(poses.positions.view()[5], IsNear(Vector3{52, 100, 30}, 1e-4));
  EXPECT_EQ(poses.way_ids[1], "west");
  const auto angles = [](const Attitude& of) {
    return Vector3{of.heading_deg, of.pitch_deg, of.roll_deg};
  };
  EXPECT_THAT(angles(poses.attitudes[1]), IsNear(Vector3{90, 0, 0}, 1e-3));
  EXPECT_THAT(angles(poses.attitudes[5]),
              IsNear(Vector3{90, 0, std::atan(0.3) * 180 / M_PI}, 1e-3));
}

}  // namespace
}  // namespace ridgeline
