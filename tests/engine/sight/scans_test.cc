// A scan's rays hit what they would by themselves, and its panoramas save most of the work.
#include "engine/sight/scans.h"

#include <hwy/targets.h>

#include <numbers>

#include "absl/cleanup/cleanup.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/sight_tester.h"
#include "tests/support/oracles/edits.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

struct ScanRays {
  void Add(const Vector3& origin, double azimuth_deg, double elevation_deg, double range_m) {
    origins.Add(origin);
    azimuths_deg.push_back(azimuth_deg);
    elevations_deg.push_back(elevation_deg);
    ranges_m.push_back(range_m);
  }

  // Along the grid's edges and diagonals, just over and under the skyline, and anywhere.
  void AddScan(const World& world, const Vector3& eye, double range_m, Dice& dice) {
    const size_t end = origins.size() + Scan::kLeastRays;
    while (origins.size() < end) {
      const double azimuth_deg = dice.OneIn(6) ? 45 * dice.Whole(0, 7) : dice.Between(-360, 360);
      const auto [east, north] = SineAndCosine(azimuth_deg);
      const double away_m = dice.Magnitude(0.01, 1) * range_m;
      const double rise_m = world.ground().HeightAt(eye + away_m * Vector3{east, north}) - eye.z +
                            (dice.OneIn(2) ? 1 : -1) * dice.Magnitude(1e-4, 20);
      Add(eye, azimuth_deg,
          dice.OneIn(50) ? 90 * dice.Whole(-1, 1)
          : std::isnan(rise_m) || dice.OneIn(4)
              ? dice.Between(-60, 60)
              : std::atan2(rise_m, away_m) * 180 / std::numbers::pi,
          dice.OneIn(8) ? dice.Between(-0.05, 1) * range_m : range_m);
    }
  }

  RayQuery Query(Curvature curvature = {}) const {
    return {origins.view(), azimuths_deg, elevations_deg, ranges_m, Frame::Working(), curvature};
  }

  Points origins;
  std::vector<double> azimuths_deg, elevations_deg, ranges_m;
};

// Some are on posts and edges, and some rays between them are in no scan.
ScanRays ScansOver(const World& world, int count, Dice& dice) {
  ScanRays rays;
  for (int tries = 0; count > 0 && tries < 1'000; ++tries) {
    const Sheet& sheet = world.ground().sheets()[dice.Below(world.ground().sheets().size())];
    const auto place = [&](int posts) {
      return dice.OneIn(3) ? dice.Whole(1, posts) : dice.Between(1, posts);
    };
    Vector3 eye = sheet.map().ToWorking({place(sheet.columns()), place(sheet.rows())});
    eye.z = world.ground().HeightAt(eye) + dice.Magnitude(0.5, 60);
    if (std::isnan(eye.z)) continue;
    rays.AddScan(world, eye, dice.Between(3, 35) * sheet.map().least_cell_m(), dice);
    for (int i = dice.Whole(0, 3); i > 0; --i) rays.Add(eye + Vector3{0, 0, 1.0 * i}, 77, -10, 500);
    --count;
  }
  return rays;
}

// Each ray's own line is tested from its start, by none of the shortcuts.
void ExpectPlainAnswers(const World& world, const RayQuery& query, const RayAnswer& answer) {
  RayAimer aimer(world.ground(), query);
  for (size_t i = 0; i < answer.statuses.size(); ++i) {
    SightLine line;
    const RayStatus aimed = aimer.Aim(i, {Place(world, query.origins[i], false)}, line);
    const SightResult plain = std::isnan(line.to.x) ? SightResult{} : TestSight(world, line);
    if (plain.status == SightStatus::kVisible) {
      ASSERT_EQ(answer.statuses[i], aimed) << i;
    } else if (plain.status == SightStatus::kNoData || plain.void_fraction < plain.hit.fraction) {
      ASSERT_THAT(answer.statuses[i], testing::AnyOf(RayStatus::kNoData, RayStatus::kLeftTerrain))
          << i;
    } else if (world.ground().Covers(line.At(plain.hit.fraction))) {
      ASSERT_EQ(answer.hits.view()[i], line.At(plain.hit.fraction)) << i;
      ASSERT_EQ(answer.hit_features[i], plain.hit.feature) << i;
      ASSERT_FALSE(Length(answer.normals.view()[i] - plain.hit.normal) > 1e-9) << i;
      ASSERT_EQ(answer.normals.view()[i].is_finite(), plain.hit.normal.is_finite()) << i;
      continue;
    }
    ASSERT_TRUE(std::isnan(answer.hit_distances_m[i]) && answer.hit_features[i] == kNothing) << i;
  }
}

// Returns how many of the scans had panoramas.
int ExpectScansChangeNothing(const std::shared_ptr<const World>& original,
                             const std::shared_ptr<const World>& world, int scans = 6) {
  Dice dice(TestSeed());
  const ScanRays rays = ScansOver(*world, scans, dice);
  TestEngine engine(original, CullerMode::kCpu, {.threads = 2, .cpu_batch_queries = 777});
  int surveyed = 0;
  for (const Curvature curvature : {Curvature::FlatEarth(), Curvature(), Curvature(-30)}) {
    const RayQuery query = rays.Query(curvature);
    ExpectPlainAnswers(*world, query, Must(engine->ContextFor(*world).RunAndWait(query)));
    surveyed = 0;
    for (Scan& scan : Scan::FindAll(query)) {
      scan.Survey(*world, query);
      if (!scan.ground.has_value()) continue;
      for (size_t i = scan.begin; i < scan.end; ++i) EXPECT_EQ(scan.Check(*world, query, i), "");
      surveyed += world->features().size() == 0 || scan.solids.has_value();
    }
  }
  EXPECT_EQ(engine.tally().total(), 3 * rays.origins.size());
  EXPECT_FALSE(engine->culler().switched_off.cpu);
  return surveyed;
}

TEST(Scans, ChangeNoAnswerOverAwkwardGround) {
  int surveyed = 0;
  for (const auto& [name, make] : AwkwardTerrains()) {
    SCOPED_TRACE(name);
    const auto world = make(TestSeed()).MakeWorld();
    surveyed += ExpectScansChangeNothing(world, world);
  }
  EXPECT_GT(surveyed, 3 * std::ssize(AwkwardTerrains()));
}

TEST(Scans, NorOverSheetsThatBendOrOverlap) {
  for (const auto& [name, make] : AwkwardSheets()) {
    SCOPED_TRACE(name);
    const auto world = make(TestSeed()).MakeWorld();
    EXPECT_GT(ExpectScansChangeNothing(world, world, 8), 0);
  }
}

TEST(Scans, NorInTown) {
  int surveyed = 0;
  for (const auto& [name, make] : TownGrounds()) {
    SCOPED_TRACE(name);
    const Terrain terrain = make(TestSeed());
    const auto world = terrain.MakeWorld(AwkwardTown(terrain, TestSeed()));
    surveyed += ExpectScansChangeNothing(world, world);
  }
  EXPECT_GT(surveyed, 2 * std::ssize(TownGrounds()));
}

TEST(Scans, NorAmongEdits) {
  const Countryside land(10, TestSeed());
  RandomEditor editor(land, TestSeed());
  EditedWorld edited(std::make_shared<OriginalWorld>(land.world));
  for (int i = 0; i < 40; ++i) edited.Apply(editor.Next()).IgnoreError();
  EXPECT_GT(ExpectScansChangeNothing(land.world, edited.world()), 0);
}

TEST(Scans, NorWithAnyInstructionSet) {
  const auto world = Hills();
  const absl::Cleanup restore = [] { hwy::SetSupportedTargetsForTest(0); };
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    EXPECT_EQ(ExpectScansChangeNothing(world, world, 2), 2) << hwy::TargetName(target);
  }
}

TEST(Scans, ARayThatFallsAHairFromARowOfPostsHits) {
  ScanRays rays;
  for (size_t i = 0; i < Scan::kLeastRays; ++i) rays.Add({300 - 2.5e-6, 310, 2}, 90, -89.99999, 10);
  TestEngine engine(Terrain::Flat(21, 21, 30, 0).MakeWorld(), CullerMode::kCpu);
  EXPECT_THAT(Must(engine->Ask(rays.Query())).hit_distances_m,
              testing::Each(testing::DoubleNear(2, 1e-6)));
  size_t spot_checks = 0;
  for (const BatchReport& report : engine.reports()) spot_checks += report.spot_checks;
  EXPECT_GT(spot_checks, 0);
}

TEST(Scans, AreNeverWhyARequestIsRefused) {
  const auto world = Hills();
  Dice dice(TestSeed());
  const ScanRays rays = ScansOver(*world, 2, dice);
  PipelineOptions options{.threads = 1};
  options.limits.queued_bytes = 300 * rays.origins.size();
  TestEngine engine(world, CullerMode::kCpu, options);
  ExpectPlainAnswers(*world, rays.Query(), Must(engine->Ask(rays.Query())));
}

TEST(Scans, LeaveFewRaysToBeWalked) {
  const auto world = Hills();
  ScanRays rays;
  const Vector3 eye = Between(world->ground().box().low, world->ground().box().high, 0.4);
  const Vector3 sensor{eye.x, eye.y, world->ground().HeightAt(eye) + 2};
  for (int beam = -16; beam < 16; ++beam) {
    for (int step = 0; step < 256; ++step) rays.Add(sensor, 1.4 * step, 1.4 * beam, 2'000);
  }
  const RayQuery query = rays.Query();
  Scan scan = Scan::FindAll(query).at(0);
  scan.Survey(*world, query);
  RayAimer aimer(world->ground(), query);
  size_t settled = 0;
  for (size_t i = scan.begin; i < scan.end; ++i) {
    SightLine line;
    aimer.Aim(i, scan.origin, line);
    HeadStart head_start{scan.ground.value().HeadStartOf(line)};
    Advance(world->ground(), {&line, 1}, {&head_start, 1});
    settled += head_start.ends_at_hit || head_start.fraction == 1;
  }
  EXPECT_GT(settled, 0.9 * rays.origins.size());
}

// No curvature that a request can ask for bends a ray down, as this does.
TEST(Scans, ASpotCheckCatchesThemOut) {
  const auto world = Hills();
  Dice dice(TestSeed());
  const ScanRays rays = ScansOver(*world, 3, dice);
  RayQuery query = rays.Query();
  Scan scan = Scan::FindAll(query).at(0);
  scan.Survey(*world, query);
  query.curvature = Curvature(1e5);
  std::string mismatches;
  for (size_t i = scan.begin; i < scan.end; ++i) mismatches += scan.Check(*world, query, i);
  EXPECT_THAT(mismatches, testing::HasSubstr("a panorama missed the first hit"));
}

TEST(Scans, AndTheRaysAreThenFollowedWithoutThem) {
  const auto world = Hills();
  Dice dice(TestSeed());
  const ScanRays rays = ScansOver(*world, 4, dice);
  const RayQuery query = rays.Query(Curvature(1e4));
  const auto ask = [&](CullerMode mode, double share) {
    const auto engine = Must(Engine::Create(
        world, {.culler = mode, .pipeline = {.threads = 1, .spot_check_share = share}}));
    return Must(engine->ContextFor(*world).RunAndWait(query)).hit_distances_m;
  };
  const Column<double> exact = ask(CullerMode::kNone, 0);
  EXPECT_FALSE(SameBits(ask(CullerMode::kCpu, 0), exact));
  EXPECT_TRUE(SameBits(ask(CullerMode::kCpu, 1), exact));
}

TEST(Scans, ASpotCheckCatchesAPanoramaThatLacksASolid) {
  const auto world = Terrain::Flat(21, 21, 10, 0).MakeWorld({Wreck("w", {120, 100}, 6, 3)});
  ScanRays rays;
  for (size_t i = 0; i < Scan::kLeastRays; ++i) rays.Add({100, 100, 2}, 90, 0, 50);
  const RayQuery query = rays.Query();
  Scan scan = Scan::FindAll(query).at(0);
  scan.Survey(*world, query);
  EXPECT_EQ(scan.Check(*world, query, 0), "");
  scan.solids = SolidPanorama::Of(*world, scan.origin.placed.point, 50, /*classes=*/0, scan.end);
  EXPECT_THAT(scan.Check(*world, query, 0), testing::HasSubstr("a panorama missed"));
}

}  // namespace
}  // namespace ridgeline
