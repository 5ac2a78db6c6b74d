// Small worlds with known answers, under every culler. The earth is flat and heights absolute.
#include <cmath>
#include <numbers>
#include <random>

#include "terrain/demo/demo_town.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using enum SightStatus;

class FeatureCases : public testing::TestWithParam<CullerMode> {
 protected:
  struct Seen {
    SightStatus status;
    std::string by;
    double distance_m;
    double transmittance;
  };

  void Load(const std::vector<FeatureDraft>& drafts,
            const Terrain& terrain = Terrain::Flat(21, 21, 10, 0)) {
    Load(terrain.MakeWorld(drafts));
  }
  void Load(const std::shared_ptr<const World>& world) {
    engine_.reset();
    engine_.emplace(world, GetParam());
  }

  // Also checks that the status is the same without hits, and with the ends swapped.
  Seen Look(const Vector3& from, const Vector3& to, SightOptions options = {},
            bool above_ground = false) {
    options.want_transmittances = true;
    const Points eyes = PointsOf({from, to});
    const Points targets = PointsOf({to, from});
    SightQuery query{
        eyes.view(), targets.view(), WorkingFrameWith(above_ground), Curvature::FlatEarth(),
        false,       options};
    const SightAnswer plain = Must((*engine_)->Ask(query));
    query.want_hits = true;
    const SightAnswer answer = Must((*engine_)->Ask(query));
    EXPECT_THAT(plain.statuses, testing::Each(answer.statuses[0]));
    const FeatureSet& set = (*engine_)->world().features();
    const uint32_t by = answer.hit_features[0];
    return {answer.statuses[0],
            std::string(by < set.size()    ? set.TextOf(set[by]).id
                        : by == kNoFeature ? "ground"
                                           : ""),
            answer.hit_distances_m[0], answer.transmittances[0]};
  }

  std::optional<TestEngine> engine_;
};

MATCHER_P2(IsBlockedBy, id, distance_m, "") {
  *result_listener << testing::PrintToString(arg.status) << " by \"" << arg.by << "\" at "
                   << arg.distance_m;
  return arg.status == kBlocked && arg.by == id && std::abs(arg.distance_m - distance_m) < 1e-6 &&
         arg.transmittance == 0;
}
MATCHER_P(Passes, share, "") {
  *result_listener << testing::PrintToString(arg.status) << ", passing " << arg.transmittance;
  return arg.status == (share < 0.05 ? kObscured : kVisible) &&
         std::abs(arg.transmittance - share) < 1e-9;
}

TEST_P(FeatureCases, ACourtyardIsOpen) {
  Load({Building("court", {Rectangle(0, 0, 30, 30), Rectangle(10, 10, 20, 20, true)}, 10)});
  EXPECT_THAT(Look({12, 15, 2}, {18, 15, 2}), Passes(1));
  EXPECT_THAT(Look({15, 15, 2}, {15, 15, 50}), Passes(1));
  EXPECT_THAT(Look({12, 15, 2}, {50, 15, 2}), IsBlockedBy("court", 8));
  EXPECT_THAT(Look({50, 15, 2}, {12, 15, 2}), IsBlockedBy("court", 20));
}

TEST_P(FeatureCases, OnlyMoreThanAMillimetreBlocks) {
  Load({Building("b", {Rectangle(50, 50, 70, 70)}, 10)});
  EXPECT_THAT(Look({0, 60, 30}, {60, 60, 10}), Passes(1));
  EXPECT_THAT(Look({0, 60, 2}, {50.0009, 60, 2}), Passes(1));
  EXPECT_THAT(Look({0, 60, 2}, {50.0011, 60, 2}), IsBlockedBy("b", 50));
  EXPECT_THAT(Look({0, 50.0009, 2}, {100, 50.0009, 2}), Passes(1));
  EXPECT_THAT(Look({0, 50.0011, 2}, {100, 50.0011, 2}), IsBlockedBy("b", 50));
  EXPECT_THAT(Look({0, 60, 9.9991}, {100, 60, 9.9991}), Passes(1));
  EXPECT_THAT(Look({0, 60, 9.9989}, {100, 60, 9.9989}), IsBlockedBy("b", 50));
}

TEST_P(FeatureCases, AnEndInsideASolidIsBlocked) {
  Load({Building("hall", {Rectangle(20, 20, 180, 180)}, 10)});
  EXPECT_THAT(Look({90, 90, 2}, {110, 100, 2}), IsBlockedBy("hall", 0));
  EXPECT_THAT(Look({90, 90, 2}, {90, 90, 2}), IsBlockedBy("hall", 0));
  EXPECT_THAT(Look({90, 90, 13}, {98, 90, 7}), IsBlockedBy("hall", 5));
  EXPECT_EQ(Look({90, 90, -1}, {0, 0, 2}).status, kBelowGround);
}

TEST_P(FeatureCases, NoLineSlipsThroughASeam) {
  Load({Building("south", {Rectangle(50, 40, 70, 50)}, 10),
        Building("north", {Rectangle(50, 50, 70, 60)}, 10),
        Building("upper", {Rectangle(50, 40, 70, 50)}, 20, 10),
        Wall("w1", {{100, 100}, {100, 120}}, 3, 0.2),
        Wall("w2", {{100, 120}, {100, 140}}, 3, 0.2)});
  EXPECT_EQ(Look({0, 50, 2}, {90, 50, 2}).distance_m, 50);               // along a party wall
  EXPECT_NEAR(Look({0, 45, 10}, {90, 45, 10}).distance_m, 50, 1e-9);     // between two storeys
  EXPECT_THAT(Look({0, 55, 0}, {90, 55, 0}), IsBlockedBy("north", 50));  // along the ground
  EXPECT_EQ(Look({60, 50, 30}, {60, 50, 1}).status, kBlocked);
  EXPECT_NEAR(Look({90, 120, 1}, {110, 120, 1}).distance_m, 9.9, 1e-9);
  EXPECT_THAT(Look({0, 50, 15}, {90, 50, 15}), Passes(1));  // along one wall alone
}

TEST_P(FeatureCases, ABuildingStandsOnItsLowestGroundAndAWallFollowsIt) {
  Load({Building("b", {Rectangle(40, 40, 80, 60)}, 15),
        Building("arch", {Rectangle(40, 100, 80, 120)}, 30, 20),
        Wall("w", {{0, 150}, {200, 150}}, 2, 0.4)},
       Terrain::FromFunction(21, 21, 10, [](double x, double) { return x / 4; }));
  EXPECT_THAT(Look({70, 20, 24.9}, {70, 80, 24.9}), IsBlockedBy("b", 20));
  EXPECT_THAT(Look({70, 20, 25.1}, {70, 80, 25.1}), Passes(1));
  EXPECT_THAT(Look({70, 90, 29.9}, {70, 130, 29.9}), Passes(1));
  EXPECT_THAT(Look({70, 90, 30.1}, {70, 130, 30.1}), IsBlockedBy("arch", 10));
  for (const double x : {12.0, 188.0}) {
    EXPECT_THAT(Look({x, 140, x / 4 + 1.9}, {x, 160, x / 4 + 1.9}), IsBlockedBy("w", 9.8));
    EXPECT_THAT(Look({x, 140, x / 4 + 2.1}, {x, 160, x / 4 + 2.1}), Passes(1));
  }
}

TEST_P(FeatureCases, ABridgeOfTwoWaysSpansItsGorge) {
  Load({Bridge("west", {{50, 100}, {110, 100}}, 8), Bridge("east", {{150, 100}, {110, 100}}, 8)},
       Terrain::FromFunction(21, 21, 10,
                             [](double x, double) { return x > 50 && x < 150 ? 0 : 50; }));
  EXPECT_THAT(Look({100, 0, 2}, {100, 200, 2}), Passes(1));
  EXPECT_THAT(Look({100, 100, 2}, {100, 100, 80}), IsBlockedBy("west", 47));
  EXPECT_THAT(Look({130, 101, 80}, {130, 101, 2}), IsBlockedBy("east", 30));
}

TEST_P(FeatureCases, AMaskLeavesClassesOutButNeverTheGround) {
  Load({Wall("wall", {{20, 0}, {20, 200}}, 3, 1), Building("b", {Rectangle(50, 50, 70, 70)}, 10)},
       Terrain::FromFunction(21, 21, 10, [](double x, double) { return x == 150 ? 20 : 0; }));
  EXPECT_THAT(Look({0, 60, 2}, {200, 60, 2}), IsBlockedBy("wall", 19.5));
  EXPECT_THAT(Look({0, 60, 2}, {200, 60, 2}, {MaskOf(FeatureClass::kBuilding)}),
              IsBlockedBy("b", 50));
  EXPECT_THAT(Look({0, 60, 2}, {200, 60, 2}, {0}), IsBlockedBy("ground", 141));
  EXPECT_THAT(Look({0, 60, 2}, {100, 60, 2}, {0}), Passes(1));
}

TEST_P(FeatureCases, FoliageAndAirDimALineByBeerAndLambert) {
  Load({Forest("wood", {Rectangle(50, 0, 90, 100)}, 20, 0.05),
        Forest("again", {Rectangle(70, 0, 90, 100)}, 20, 0.05), Tree("in", {60, 50}, 0.3),
        Tree("out", {20, 150}, 0.3)});
  EXPECT_THAT(Look({0, 10, 2}, {100, 10, 2}), Passes(std::exp(-40 * 0.05)));
  EXPECT_THAT(Look({0, 50, 5}, {100, 50, 5}), Passes(std::exp(-34 * 0.05 - 6 * 0.3)));
  EXPECT_THAT(Look({80, 10, 2}, {80, 10, 90}), Passes(std::exp(-18 * 0.05)));
  EXPECT_THAT(Look({0, 10, 21}, {100, 10, 21}), Passes(1));
  EXPECT_THAT(Look({0, 10, 2}, {100, 10, 2}, {MaskOf(FeatureClass::kTree)}), Passes(1));
  EXPECT_THAT(Look({0, 151, 2}, {100, 151, 2}), Passes(1));
  EXPECT_THAT(Look({0, 150, 2}, {100, 150, 2}), IsBlockedBy("out", 19.75));

  EXPECT_THAT(Look({0, 190, 2}, {100, 190, 2}, {.visibility_m = 200}), Passes(std::sqrt(0.05)));
  EXPECT_EQ(Look({0, 50, 5}, {100, 50, 5}, {.min_transmittance = 0}).status, kVisible);
  EXPECT_EQ(Look({0, 10, 2}, {100, 10, 2}, {.min_transmittance = 0.14, .want_transmittances = true})
                .status,
            kObscured);
  EXPECT_EQ(Look({0, 10, 2}, {100, 10, 2}, {.min_transmittance = 0.13, .want_transmittances = true})
                .status,
            kVisible);
}

TEST_P(FeatureCases, GlassDimsByThePathThroughIt) {
  DraftMesh mesh{.panes = {{0}}};
  AddBox({50, 40, 0}, {50.02, 60, 20}, mesh, /*pane=*/0);
  Load({Mesh("pane", mesh, 10)});
  EXPECT_THAT(Look({0, 45, 2}, {100, 45, 2}), Passes(std::exp(-0.2)));
  EXPECT_THAT(Look({0, 50, 10}, {100, 50, 10}),
              Passes(std::exp(-0.2)));  // through both faces' diagonals
  EXPECT_THAT(Look({45, 45, 2}, {55, 55, 2}), Passes(std::exp(-0.2 * std::numbers::sqrt2)));
  EXPECT_THAT(Look({0, 45, 2}, {50.01, 45, 2}), Passes(std::exp(-0.1)));
  EXPECT_THAT(Look({40, 50, 10}, {60, 30, 10}), Passes(1));  // touching an edge
}

TEST_P(FeatureCases, TheDemoHouseHasADoorwayAWindowAndWalls) {
  Load(MakeDemoWorld());
  const auto look = [this](const Vector3& from, const Vector3& to) {
    return Look(kDemoSquare + from, kDemoSquare + to, {}, /*above_ground=*/true);
  };
  EXPECT_THAT(look({0, -15, 1.6}, {0, 2, 1.6}), Passes(1));
  EXPECT_EQ(look({2, -15, 1.6}, {2, 2, 1.6}).by, "house");
  EXPECT_NEAR(look({15, 0, 1.6}, {0, 0, 1.6}).transmittance, std::exp(-15 * 0.006), 1e-4);
  EXPECT_EQ(look({15, 0, 1.6}, {-4, 0, 1.6}).by, "house");
  EXPECT_THAT(look({0, 3, 1.6}, {-4, 3, 1.6}), Passes(1));
  EXPECT_THAT(look({0, 0, 20}, {0, 0, 1}), IsBlockedBy("house", 17));
}

// From inside a crumpled closed surface, through each of its vertices and edges as nearly as
// doubles can.
TEST_P(FeatureCases, MeshesAreWatertight) {
  constexpr int kRings = 12;
  const Vector3 centre{100.1, 99.7, 30.3};
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> share(0, 1);
  DraftMesh mesh;
  for (uint32_t ring = 0; ring <= kRings; ++ring) {
    for (uint32_t i = 0; i < kRings; ++i) {
      const double down = std::numbers::pi * ring / kRings;
      const double round = 2 * std::numbers::pi * i / kRings;
      const Vector3 out{std::sin(down) * std::cos(round), std::sin(down) * std::sin(round),
                        std::cos(down)};
      mesh.vertices.push_back(
          centre + (ring % kRings == 0 ? Vector3{0, 0, 9 * out.z} : (8 + 3 * share(random)) * out));
      if (ring == kRings) continue;
      const uint32_t a = ring * kRings + i;
      const uint32_t b = ring * kRings + (i + 1) % kRings;
      if (ring > 0) mesh.faces.push_back({{a, a + kRings, b}});
      if (ring < kRings - 1) mesh.faces.push_back({{b, a + kRings, b + kRings}});
    }
  }
  Load({Mesh("ball", mesh)});
  LineSample lines;
  for (const DraftMesh::Face& face : mesh.faces) {
    for (size_t i = 0; i < 30; ++i) {
      const Vector3 on_edge =
          Between(mesh.vertices[face.vertices[i % 3]], mesh.vertices[face.vertices[(i + 1) % 3]],
                  i < 3 ? 0 : share(random));
      lines.from.Add(centre);
      lines.to.Add(Between(centre, on_edge, 2));
    }
  }
  for (const Curvature curvature : {Curvature::FlatEarth(), Curvature()}) {
    EXPECT_THAT(Must((*engine_)->Ask(AbsoluteQuery(lines, curvature))).statuses,
                testing::Each(kBlocked));
  }
  EXPECT_THAT(Look(centre, centre + Vector3{3, 2, 1}), Passes(1));
  EXPECT_THAT(Look(centre, centre + Vector3{0, 0, 9}), Passes(1));
}

TEST_P(FeatureCases, SampledSightMissesARidgeBetweenSamplesButNoWall) {
  Load({Wall("fence", {{20, 100}, {20, 200}}, 3, 0.05)},
       Terrain::FromFunction(21, 21, 10, [](double x, double) { return x == 130 ? 20 : 0; }));
  EXPECT_THAT(Look({0, 50, 2}, {200, 50, 2}, {.sample_spacing_m = 50}), Passes(1));
  EXPECT_THAT(Look({0, 50, 2}, {200, 50, 2}, {.sample_spacing_m = 26}), IsBlockedBy("ground", 121));
  EXPECT_THAT(Look({0, 150, 2}, {200, 150, 2}, {.sample_spacing_m = 50}),
              IsBlockedBy("fence", 19.975));
  EXPECT_EQ(Look({0, 50, 2}, {200, 50, 2}, {.sample_spacing_m = 1e-300}).status, kBlocked);
}

INSTANTIATE_TEST_SUITE_P(Features, FeatureCases, EveryCuller());

}  // namespace
}  // namespace ridgeline
