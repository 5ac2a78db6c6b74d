// Tests on public maps and models, which are not part of the project.
#include "loadtest/town_lines.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/routes.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;

int64_t Count(const World& world, FeatureClass of) {
  return world.census().features[static_cast<size_t>(of)];
}

void ExpectCullersAgreeAndSettleMost(const std::shared_ptr<const World>& world, double most_left) {
  const LineSample lines = SampleTownLines(*world, 20'000, 1);
  const std::vector<SightStatus> exact =
      Must(TestEngine(world, CullerMode::kNone)->Ask(AbsoluteQuery(lines))).statuses;
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
    TestEngine engine(world, mode);
    EXPECT_TRUE(Must(engine->Ask(AbsoluteQuery(lines))).statuses == exact);
    EXPECT_LT(engine.tally().exact, most_left * 20'000);
  }
}

TEST(RealSites, OsmTownsLoadAndAreCulled) {
  SKIP_WITHOUT(DataFile("sites"));
  const auto site = [](const char* name) { return DataFile(std::string("sites/") + name); };
  const std::vector<std::pair<ImportOptions, int>> towns{
      {{.files = {site("andorra/N42E001.hgt.zip")},
        .fill_voids = true,
        .features = {{site("andorra/andorra.osm.pbf")}}},
       6111},
      {{.files = {site("monaco/N43E007.hgt.zip")},
        .fill_voids = true,
        .features = {{site("monaco/monaco-2016.osm.pbf")}}},
       23'358},
      {{.files = {site("bayreuth/N49E011.hgt.zip"), site("bayreuth/N50E011.hgt.zip")},
        .features = {{site("bayreuth/north-bayreuth.osm.gz")}}},
       4708}};
  for (const auto& [options, buildings] : towns) {
    const std::shared_ptr<const World> world = Must(ImportTerrain(options)).world;
    EXPECT_EQ(Count(*world, FeatureClass::kBuilding), buildings);
    ExpectCullersAgreeAndSettleMost(world, 0.03);
  }
}

TEST(RealSites, GothenburgsFootprintsTakeTheSurfaceModelsHeights) {
  const std::string folder = DataFile("sites/gothenburg");
  SKIP_WITHOUT(folder);
  const Imported town({.files = {folder + "/DEM_KRbig.tif"},
                       .features = {{.path = folder + "/buildings.shp",
                                     .feature_class = FeatureClass::kBuilding,
                                     .surface_raster = folder + "/DSM_KRbig.tif"}}});
  EXPECT_EQ(town.Counted(Action::kRepaired, "invalid polygon"), 2);
  EXPECT_EQ(town.Counted(Action::kNoted, "taken from the raster"), 39);
  // The cullers know only the eaves and the ridge of a roof.
  ExpectCullersAgreeAndSettleMost(town.terrain.world, 0.25);

  // The surface model alone is an independent picture of the same town.
  const LineSample lines = SampleTownLines(*town.terrain.world, 5000, 1);
  Imported surface({.files = {folder + "/DSM_KRbig.tif"}});
  const auto theirs = Must(surface.engine->Ask(AbsoluteQuery(lines))).statuses;
  const auto ours =
      Must(TestEngine(town.terrain.world, CullerMode::kCpu)->Ask(AbsoluteQuery(lines))).statuses;
  int alike = 0;
  for (size_t i = 0; i < ours.size(); ++i)
    alike += (ours[i] == SightStatus::kVisible) == (theirs[i] == SightStatus::kVisible) ? 1 : 0;
  std::cout << alike << " of " << ours.size() << " lines agree\n";
  EXPECT_GT(alike, 4850);
}

TEST(RealSites, TheDuplexIsSeenIntoThroughItsWindows) {
  const std::string model = DataFile("formats/duplex.glb");
  SKIP_WITHOUT(model);
  const Scratch scratch;
  ImportOptions options{
      .files = {WriteRaster(
          scratch.Path("flat.tif"),
          {9, 9, {-45, 10, 0, 45, 0, -10}, "", [](double, double) { return 0; }})},
      .features = {{model}}};
  Imported house(options);
  EXPECT_NEAR(house.Look({3, -30, 1.6}, {3, -15, 1.6}).transmittances[0], std::exp(-15 * 0.012),
              0.005);
  EXPECT_EQ(house.Blocker({-10, -15, 1.6}, {3, -15, 1.6}), "duplex");
  EXPECT_EQ(house.Blocker({3, -15, 1.6}, {3, -15, 4.5}), "duplex");

  // Its railings and fittings must not each be gone round.
  Router router(house.terrain.world, CullerMode::kGpu);
  const PlannedRoute walk = router.Plan({{-2, -2}, {10, 3}}, {.cell_size_m = 1});
  EXPECT_EQ(walk.cost.status, RouteStatus::kOk);
  size_t legs = 0;
  for (const BatchReport& batch : router.engine().reports()) legs += batch.queries;
  EXPECT_LT(legs, 15'000);
}

TEST(RealSites, DelftLiesAtItsOwnCoordinates) {
  const std::string model = DataFile("formats/delft.json");
  SKIP_WITHOUT(model);
  const Scratch scratch;
  const Imported town(
      {.files = {WriteRaster(scratch.Path("flat.tif"), {100,
                                                        100,
                                                        {4.35, 0.0003, 0, 52.02, 0, -0.0002},
                                                        "EPSG:4326",
                                                        [](double, double) { return 0; }})},
       .features = {{model}}});
  EXPECT_EQ(Count(*town.terrain.world, FeatureClass::kBuilding), 160);
  EXPECT_EQ(town.Counted(Action::kNoted), 0);
  ExpectCullersAgreeAndSettleMost(town.terrain.world, 0.9);
}

}  // namespace
}  // namespace ridgeline
