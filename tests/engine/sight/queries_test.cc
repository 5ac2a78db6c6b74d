// Rays, profiles, viewsheds and look-ups of features, under every culler.
#include <cmath>
#include <numbers>

#include "tests/support/samples/drafts.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using testing::DoubleNear;
using testing::Each;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::IsNan;

MATCHER_P(IsAt, place, "") {
  *result_listener << arg.x << ", " << arg.y << ", " << arg.z;
  return Length(arg - place) < 1e-6;
}

struct Rays {
  void Add(const Vector3& origin, double azimuth_deg, double elevation_deg, double range_m) {
    origins.Add(origin);
    azimuths_deg.push_back(azimuth_deg);
    elevations_deg.push_back(elevation_deg);
    ranges_m.push_back(range_m);
  }
  RayAnswer Cast(TestEngine& engine, Curvature curvature = Curvature::FlatEarth(),
                 const SightOptions& options = {}) const {
    return Must(engine->Ask(RayQuery{origins.view(), azimuths_deg, elevations_deg, ranges_m,
                                     Frame::Working(), curvature, options}));
  }

  Points origins;
  std::vector<double> azimuths_deg, elevations_deg, ranges_m;
};

class Queries : public testing::TestWithParam<CullerMode> {};

TEST_P(Queries, RaysGiveTheHitItsNormalAndWhatItIs) {
  DraftMesh ramp{{{10, 150, 0}, {20, 140, 10}, {20, 160, 10}}, {{{0, 1, 2}}}};
  TestEngine engine(Terrain::Flat(21, 21, 10, 0)
                        .MakeWorld({Building("b", {Rectangle(50, 50, 70, 70)}, 10),
                                    Tree("t", {100, 10}, 0.5), Mesh("m", ramp)}),
                    GetParam());
  Rays rays;
  rays.Add({10, 60, 2}, 90, 0, 100);
  rays.Add({60, 100, 2}, -180, 0, 100);
  rays.Add({60, 60, 30}, 0, -90, 100);
  rays.Add({0, 0, 10}, 0, -45, 100);
  rays.Add({0, 10, 2}, 90, 0, 1e300);
  rays.Add({0, 150, 5}, 90, 0, 100);
  rays.Add({60, 60, 5}, 10, 10, 100);
  const RayAnswer answer = rays.Cast(engine);
  EXPECT_THAT(answer.statuses, Each(RayStatus::kHit));
  EXPECT_THAT(answer.hit_features, ElementsAre(0, 0, 0, kNoFeature, 1, 2, 0));
  EXPECT_THAT(
      answer.hit_distances_m,
      testing::Pointwise(DoubleNear(1e-6), {40.0, 30.0, 20.0, std::sqrt(200), 99.75, 15.0, 0.0}));
  EXPECT_THAT(answer.hits.view()[3], IsAt(Vector3{0, 10, 0}));
  const double half = std::sqrt(0.5);
  const std::array<Vector3, 6> normals{
      {{-1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 1}, {-1, 0, 0}, {-half, 0, half}}};
  for (size_t i = 0; i < normals.size(); ++i)
    EXPECT_THAT(answer.normals.view()[i], IsAt(normals[i])) << i;
  EXPECT_THAT(answer.normals.x[6], IsNan());

  EXPECT_NEAR(
      rays.Cast(engine, Curvature::FlatEarth(), {.sample_spacing_m = 60}).hit_distances_m[3],
      std::sqrt(200), 1e-6);

  Rays through_crown;
  through_crown.Add({100, 12, 30}, 0, -90, 100);
  const RayAnswer dimmed =
      through_crown.Cast(engine, {}, {.min_transmittance = 0.1, .want_transmittances = true});
  EXPECT_THAT(dimmed.statuses, ElementsAre(RayStatus::kObscured));
  EXPECT_NEAR(dimmed.transmittances[0], std::exp(-7 * 0.5), 1e-9);
}

TEST_P(Queries, ARayThatHitsNothingSaysWhy) {
  Terrain terrain = Terrain::Flat(21, 21, 10, 0);
  terrain.heights(10, 2) = kVoid;  // at (100, 180)
  TestEngine engine(terrain.MakeWorld({Building("b", {Rectangle(150, 0, 160, 200)}, 10)}),
                    GetParam());
  Rays rays;
  rays.Add({10, 60, 2}, 90, 0, 139);
  rays.Add({10, 60, 2}, 0, 90, 1e9);
  rays.Add({10, 60, 2}, 0, 0, 0);
  rays.Add({10, 60, 2}, 270, 0, 100);
  rays.Add({10, 180, 2}, 90, 0, 300);
  rays.Add({-10, 60, 2}, 90, 0, 100);
  rays.Add({10, 60, -2}, 90, 0, 100);
  rays.Add({10, 60, 2}, NAN, 0, 100);
  rays.Add({10, 60, 2}, 0, 91, 100);
  rays.Add({10, 60, 2}, 0, 0, -1);
  using enum RayStatus;
  const RayAnswer answer = rays.Cast(engine);
  EXPECT_THAT(answer.statuses, ElementsAre(kMiss, kMiss, kMiss, kLeftTerrain, kNoData, kOutside,
                                           kBelowGround, kInvalid, kInvalid, kInvalid));
  EXPECT_THAT(answer.hit_distances_m, Each(IsNan()));
}

TEST_P(Queries, DownwardRaysOnPostsEdgesAndDiagonalsAllHit) {
  const Terrain terrain = RoughFarFromOrigin(TestSeed());
  TestEngine engine(terrain.MakeWorld(), GetParam());
  Rays rays;
  std::vector<double> expected_m;
  for (int u = -1; u < 2 * terrain.heights.columns(); ++u) {
    for (int v = -1; v < 20; ++v) {
      const double x = terrain.layout.west_m + u * terrain.layout.spacing_x_m / 2;
      const double y = terrain.layout.north_m - v * terrain.layout.spacing_y_m / 2;
      if (std::isnan(OracleHeight(terrain, x, y))) continue;
      rays.Add({x, y, 9000}, 37.0 * u, -90, 20'000);
      expected_m.push_back(OracleHeight(terrain, x, y));
    }
  }
  EXPECT_THAT(rays.Cast(engine, Curvature()).hits.z,
              testing::Pointwise(DoubleNear(1e-5), expected_m));
}

TEST_P(Queries, ARayLeavesAtItsAngleAndTheEarthCurvesAway) {
  TestEngine engine(
      Terrain::FromFunction(201, 3, 100, [](double x, double) { return x > 10'000 ? 1e4 : 0; })
          .MakeWorld(),
      GetParam());
  Rays rays;
  rays.Add({0, 100, 2}, 90, 0, 15'000);
  EXPECT_NEAR(rays.Cast(engine, Curvature(0)).hits.z[0], 2 + 1e8 / (2 * kEarthRadiusM), 1e-3);
}

TEST_P(Queries, AClearLineIsNotAlwaysAGoodRadioLink) {
  TestEngine engine(Terrain::Flat(13, 3, 1000, 0).MakeWorld(), GetParam());
  const Points from = PointsOf({{300, 700, 15}, {300, 700, 20}, {300, 700, -1}});
  const Points to = PointsOf({{10'300, 700, 15}, {10'300, 700, 20}, {10'300, 700, 20}});
  const ProfileAnswer answer =
      Must(engine->Ask(ProfileQuery{from.view(), to.view(), {}, Curvature(0.25), {}, 915e6, 3}));
  EXPECT_THAT(answer.statuses,
              ElementsAre(SightStatus::kVisible, SightStatus::kVisible, SightStatus::kBelowGround));
  EXPECT_THAT(answer.fresnel_clearances.values,
              ElementsAre(DoubleNear(0.47, 0.005), DoubleNear(0.65, 0.005), IsNan()));
  EXPECT_NEAR(answer.fresnel_clearances.distances_m[0], 5000, 1);
  const double bulge_m = 0.75 * 1e8 / (8 * kEarthRadiusM);
  EXPECT_NEAR(answer.clearances.values[0], 15 - bulge_m, 1e-9);
  EXPECT_NEAR(answer.samples.clearances_m[4], 20 - bulge_m, 1e-9);
  EXPECT_NEAR(answer.samples.fresnel_radii_m[1], 28.62, 0.01);
}

TEST_P(Queries, AProfileFindsWhatLiesBetweenItsSamples) {
  DraftMesh shed;
  AddBox({150, 40, 0}, {170, 60, 7}, shed);
  TestEngine engine(
      Terrain::Flat(21, 21, 10, 0)
          .MakeWorld({Wall("thin", {{33, 0}, {33, 100}}, 9, 0.1),
                      Building("b", {Rectangle(90, 40, 110, 60)}, 6),
                      Forest("f", {Rectangle(40, 0, 60, 100)}, 25, 0.1), Mesh("shed", shed),
                      Building("over", {Rectangle(90, 140, 110, 160)}, 30, 12)}),
      GetParam());
  const Points from = PointsOf({{200, 50, 10}, {200, 50, 5}, {0, 150, 10}});
  const Points to = PointsOf({{0, 50, 10}, {120, 50, 5}, {200, 150, 10}});
  const ProfileAnswer answer = Must(
      engine->Ask(ProfileQuery{from.view(), to.view(), {}, Curvature::FlatEarth(), {}, {}, 5}));
  EXPECT_THAT(answer.clearances.features, ElementsAre(0, 3, 4));
  EXPECT_THAT(answer.clearances.values,
              ElementsAre(DoubleNear(1, 1e-9), testing::Lt(0), DoubleNear(2, 1e-9)));
  EXPECT_NEAR(answer.clearances.distances_m[0], 166.95, 1e-6);
  EXPECT_EQ(answer.samples.tops_m[2], 6);
  EXPECT_EQ(answer.samples.top_features[2], 1);
  EXPECT_EQ(answer.samples.clearances_m[2], 4);
  EXPECT_EQ(answer.samples.canopy_m[3], 25);
  EXPECT_EQ(answer.samples.tops_m[7], 7);
  EXPECT_THAT(answer.samples.canopy_m[0], IsNan());
}

TEST_P(Queries, AViewshedAgreesCellForCellWithLines) {
  const Terrain terrain = TownGrounds().back().make(TestSeed());
  const auto world = terrain.MakeWorld(AwkwardTown(terrain, TestSeed()));
  TestEngine engine(world, GetParam());
  TestEngine exact(world, CullerMode::kNone);
  for (const bool above_ground : {true, false}) {
    const ViewshedQuery query{
        .observer = {terrain.layout.west_m + 150, terrain.layout.north_m - 160,
                     above_ground ? 40.0 : 95.0},
        .frame = WorkingFrameWith(above_ground),
        .options = {.visibility_m = 5000, .min_transmittance = 0.6, .want_transmittances = true},
        .target_height_m = above_ground ? 0 : 1.5,
        .radius_m = 200,
        .cell_size_m = 1.3};
    const ViewshedPlan plan = Must(engine->Ask(query));
    ASSERT_EQ(plan.tiles(), 4);
    std::map<SightStatus, int> counts;
    for (size_t index = 0; index < plan.tiles(); ++index) {
      const ViewshedTile tile = Must(engine->Ask(ViewshedTileQuery{plan, index}));
      LineSample lines;
      for (int cell = 0; cell < std::ssize(tile.statuses); ++cell) {
        lines.from.Add(query.observer);
        lines.to.Add(plan.CentreOf(tile.cells.first_column + cell % tile.cells.columns,
                                   tile.cells.first_row + cell / tile.cells.columns));
      }
      const ElevationAnswer ground = Must(exact->Ask(ElevationQuery{lines.to.view()}));
      for (size_t i = 0; i < lines.to.size(); ++i)
        lines.to.z[i] = query.target_height_m + (above_ground ? 0 : ground.elevations_m[i]);
      std::vector<SightStatus> expected =
          Must(exact->Ask(SightQuery{
                   lines.from.view(), lines.to.view(), query.frame, {}, false, query.options}))
              .statuses;
      for (size_t i = 0; i < expected.size(); ++i) {
        if (ground.statuses[i] == PointStatus::kNoData) expected[i] = SightStatus::kNoData;
        if (PlanLength(lines.to.view()[i] - query.observer) > 200)
          expected[i] = SightStatus::kOutOfRange;
        ++counts[expected[i]];
      }
      EXPECT_TRUE(tile.statuses == expected) << "tile " << index;
    }
    EXPECT_EQ(counts.size(), 5);
    EXPECT_FALSE(counts.contains(SightStatus::kOutside));
  }
}

TEST_P(Queries, AViewshedRefusesABadObserverOrTooManyCells) {
  const auto world = Hills();
  TestEngine engine(world, CullerMode::kCpu);
  EXPECT_THAT(engine->Ask(ViewshedQuery{.observer = {-100, 0, 2}}).status(),
              IsError(absl::StatusCode::kInvalidArgument, "off the terrain"));
  EXPECT_THAT(engine->Ask(ViewshedQuery{.observer = {100, 0, -2}}).status(),
              IsError(absl::StatusCode::kInvalidArgument, "below the ground"));
  EXPECT_THAT(engine->Ask(ViewshedQuery{.observer = {100, 0, 2}, .cell_size_m = 1e-300}).status(),
              IsError(absl::StatusCode::kResourceExhausted, "max_viewshed_cells"));
  const ViewshedPlan whole = Must(engine->Ask(ViewshedQuery{.observer = {100, 0, 2}}));
  EXPECT_EQ(whole.columns, 200);
  EXPECT_EQ(whole.CentreOf(0, 199), Vector3());
  const ViewshedPlan speck =
      Must(engine->Ask(ViewshedQuery{.observer = {100, 10, 2}, .radius_m = 1}));
  EXPECT_THAT(Must(TestEngine(world, GetParam())->Ask(ViewshedTileQuery{speck})).statuses,
              ElementsAre(SightStatus::kOutOfRange));
}

INSTANTIATE_TEST_SUITE_P(Sight, Queries, EveryCuller());

class LookUps : public testing::Test {
 protected:
  static std::shared_ptr<const World> MakeWorld() {
    DraftMesh ell;
    AddBox({150, 150, 0}, {170, 155, 5}, ell);
    AddBox({150, 150, 0}, {155, 170, 5}, ell);
    FeatureDraft road{.feature_class = FeatureClass::kRoad,
                      .shape = Shape::kLine,
                      .paths = {{{{0, 100}, {200, 100}}}},
                      .width_m = 8};
    FeatureDraft tunnel = road;
    tunnel.feature_class = FeatureClass::kTunnel;
    tunnel.flags = Feature::kUnderground;
    tunnel.paths = {{{{0, 130}, {200, 130}}}};
    return Terrain::Flat(21, 21, 10, 0)
        .MakeWorld({Forest("", {Rectangle(0, 0, 120, 120)}, 20, 0.1), road,
                    Building("", {Rectangle(10, 10, 40, 40), Rectangle(20, 20, 30, 30, true)}, 9),
                    tunnel, Mesh("", ell)});
  }
  std::vector<uint32_t> In(std::initializer_list<Vector3> corners, double within_m = 0,
                           ClassMask classes = kAllClasses) {
    const Points area = PointsOf(corners);
    return Must(engine_->Ask(FeatureQuery{area.view(), within_m, {}, classes})).features;
  }

  TestEngine engine_{MakeWorld(), CullerMode::kCpu};
};

TEST_F(LookUps, TheSurfaceIsTheUppermostFeature) {
  const Points points = PointsOf(
      {{15, 15}, {25, 25}, {50, 103.9}, {50, 104.1}, {50, 130}, {152, 165}, {160, 160}, {-50, 0}});
  EXPECT_THAT(
      Must(engine_->Ask(ElevationQuery{.points = points.view(), .want_surfaces = true})).surfaces,
      ElementsAre(2, 0, 1, 0, kNoFeature, 4, kNoFeature, kNothing));
}

TEST_F(LookUps, AnAreaMeetsTrueShapesAndNotTheirBoxes) {
  EXPECT_THAT(In({{22, 22}, {28, 22}, {28, 28}}), ElementsAre(0));
  EXPECT_THAT(In({{25, 25}}, 5.1), ElementsAre(0, 2));
  EXPECT_THAT(In({{150, 110}}, 5.9), IsEmpty());
  EXPECT_THAT(In({{150, 110}}, 6.1), ElementsAre(1));
  EXPECT_THAT(In({{190, 0}, {190, 200}}), ElementsAre(1, 3));
  EXPECT_THAT(In({{-9, -9}, {300, -9}, {300, 300}, {-9, 300}}, 0, MaskOf(FeatureClass::kBuilding)),
              ElementsAre(2, 4));
  EXPECT_THAT(In({}), ElementsAre(0, 1, 2, 3, 4));
  const Points bad = PointsOf({{NAN, 0}});
  EXPECT_THAT(engine_->Ask(FeatureQuery{bad.view()}).status(),
              IsError(absl::StatusCode::kInvalidArgument, "not finite"));
}

}  // namespace
}  // namespace ridgeline
