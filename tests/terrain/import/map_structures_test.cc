// What a map's tags make stand on the ground.
#include <random>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "terrain/import/tags/structure_kinds.h"
#include "tests/support/samples/collisions.h"
#include "tests/support/samples/sketched_map.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;
using testing::HasSubstr;
using testing::IsEmpty;

// Of what is in the square from (100, 100) to (120, 120).
std::string BlockerAt(Imported& site, double z) {
  return site.Blocker({50, 110, z}, {170, 110, z});
}

RouteStatus FlightAt(SketchedMap& map, double z) {
  Mover drone = Mover::Flying();
  drone.flight->ceiling_m = 500;
  return map.RouterFor(drone).Cost({{10, 110, z}, {300, 110, z}}).status;
}

TEST(MapStructures, ChimneysTanksAndSilosAreSolidWithoutABuildingTag) {
  for (const std::string kind : {"chimney", "storage_tank", "silo"}) {
    SketchedMap map;
    const std::string id = map.Area(100, 100, 120, 120, "height=80 man_made=" + kind);
    Imported& site = map.Load();
    EXPECT_EQ(BlockerAt(site, 79), id);
    EXPECT_EQ(BlockerAt(site, 81), "");
  }
}

TEST(MapStructures, EverySolidKindStandsAsAPointAtItsUsualSize) {
  SketchedMap map;
  std::map<std::string, std::pair<StructureKind, double>> placed;
  double x = 0;
  for (const StructureKind& kind : kStructureKinds) {
    if (kind.form != StructureKind::kSolid) continue;
    x += 48;
    const std::string tag = std::string(kind.key) + "=" + std::string(kind.name);
    placed.emplace(map.Node({x, 500}, tag), std::pair(kind, x));
  }
  Imported& site = map.Load();
  for (const auto& [id, place] : placed) {
    const auto& [kind, at] = place;
    const auto blocker = [&](double z) { return site.Blocker({at, 400, z}, {at, 600, z}); };
    EXPECT_EQ(blocker(kind.height_m - 0.1), id) << kind.name;
    EXPECT_EQ(blocker(kind.height_m + 0.1), "") << kind.name;
  }
}

TEST(MapStructures, ADroneIsNotClearedThroughAMast) {
  SketchedMap map;
  map.Node({110, 110}, "man_made=mast height=200");
  EXPECT_EQ(FlightAt(map, 190), RouteStatus::kImpassable);
  EXPECT_EQ(FlightAt(map, 202), RouteStatus::kOk);
  // No surface model shows one.
  ImportOptions options = map.Options();
  options.terrain_has_buildings = true;
  map.Load(options);
  EXPECT_EQ(FlightAt(map, 190), RouteStatus::kImpassable);
}

TEST(MapStructures, AMastOnARoofCountsFromThere) {
  SketchedMap map;
  const std::string mast = map.Node({110, 110}, "man_made=mast height=30 location=roof");
  const std::string tower = map.Node({300, 110}, "building=tower height=70");
  map.Area(100, 100, 120, 120, "building=yes height=100");
  const Imported& site = map.Load();
  EXPECT_EQ(site.Named(mast).top_m, 130);
  EXPECT_EQ(site.Named(tower).top_m, 70);
}

TEST(MapStructures, AUsualSizeCanBeSet) {
  SketchedMap map;
  const std::string id = map.Node({110, 110}, "power=tower");
  ImportOptions options = map.Options();
  ASSERT_TRUE(options.defaults.Set("power.tower.height=55").ok());
  EXPECT_FALSE(options.defaults.Set("power.teapot.height=55").ok());
  EXPECT_EQ(map.Load(options).Named(id).top_m, 55);
}

TEST(MapStructures, RotorsAndWiresStopDronesAndHideNothing) {
  SketchedMap turbine;
  turbine.Node({110, 140},
               "power=generator generator:source=wind height:hub=100 rotor:diameter=80");
  EXPECT_EQ(turbine.Load().Look({10, 110, 100}, {300, 110, 100}).transmittances[0], 1);
  EXPECT_EQ(FlightAt(turbine, 135), RouteStatus::kImpassable);
  EXPECT_EQ(FlightAt(turbine, 142), RouteStatus::kOk);
  EXPECT_EQ(FlightAt(turbine, 55), RouteStatus::kOk);

  SketchedMap line;
  line.Way({{110, 10}, {110, 300}}, "power=line");
  EXPECT_EQ(line.Load().Look({10, 110, 20}, {300, 110, 20}).transmittances[0], 1);
  EXPECT_EQ(FlightAt(line, 20), RouteStatus::kImpassable);
  EXPECT_EQ(FlightAt(line, 5), RouteStatus::kOk);
  for (SketchedMap* map : {&turbine, &line})
    EXPECT_EQ(map->RouterFor(Mover::Wheeled()).Cost({{10, 110}, {300, 110}}).status,
              RouteStatus::kOk);
}

TEST(MapStructures, OneSeesWalksAndParksUnderACanopy) {
  for (const auto& [tags, roof_m] : {std::pair("building=roof height=5", 4.9),
                                     {"building=carport", 2.9},
                                     {"building=yes wall=no", 2.9},
                                     {"man_made=canopy", 4.9},
                                     {"building=bridge", 7.0},
                                     {"building=bridge building:levels=2", 10.0}}) {
    SCOPED_TRACE(tags);
    SketchedMap map;
    const std::string id = map.Area(100, 100, 120, 120, tags);
    Imported& site = map.Load();
    EXPECT_EQ(BlockerAt(site, 2), "");
    EXPECT_EQ(BlockerAt(site, roof_m), id);
    EXPECT_THAT(Collide(*site.engine, {Crate({110, 110, 1.1}, {4, 2, 2})}).contacts, IsEmpty());
    EXPECT_EQ(site.Counted(Action::kNoted, "wall=no"), std::string(tags).ends_with("no") ? 1 : 0);
    EXPECT_EQ(map.RouterFor(Mover::Wheeled()).Cost({{50, 110}, {110, 110}}).status,
              RouteStatus::kOk);
  }
}

TEST(MapStructures, NothingStandsOverWhatIsUndergroundOrUnbuilt) {
  for (const char* tags :
       {"building=parking parking=underground", "building=train_station tunnel=yes layer=-2",
        "building=yes building:levels=0 building:levels:underground=2",
        "building=yes layer=-1 level=-1", "building=proposed",
        "man_made=storage_tank location=underground"}) {
    SketchedMap map;
    map.Area(100, 100, 120, 120, tags);
    Imported& site = map.Load();
    EXPECT_EQ(BlockerAt(site, 1), "") << tags;
    EXPECT_EQ(site.Counted(Action::kDropped), 1) << tags;
  }
}

TEST(MapStructures, HeightsComeFromLevelsRoofsAndKinds) {
  for (const auto& [tags, top_m] : {std::pair("building=yes building:levels=2 roof:levels=1", 9),
                                    {"building=yes building:levels=2 roof:height=4", 10},
                                    {"building=yes height=7 roof:height=4", 7},
                                    {"building=yes parking=underground building:levels=4", 12},
                                    {"building=yes layer=-1", 9},
                                    {"building=apartments parking=underground", 9},
                                    {"building=yes tunnel=passage height=20", 20},
                                    {"disused:man_made=chimney est_height=200", 200},
                                    {"historic=monument height=100", 100},
                                    {"building=garage", 3},
                                    {"building=water_tower", 30},
                                    {"building=yes man_made=lighthouse", 20}}) {
    SketchedMap map;
    const std::string id = map.Area(100, 100, 120, 120, tags);
    EXPECT_EQ(map.Load().Named(id).top_m, top_m) << tags;
  }
}

TEST(MapStructures, ARoofOnASlopeClearsTheGroundUphill) {
  SketchedMap map;
  map.ground = [](double x, double) { return x; };
  const std::string house = map.Area(100, 100, 120, 120, "building=house height=6");
  const std::string kennel = map.Area(100, 200, 120, 220, "building=yes height=1");
  const std::string tower = map.Area(100, 300, 120, 320, "building=yes height=40");
  const std::string canopy = map.Area(100, 400, 120, 420, "building=roof");
  const Imported& site = map.Load();
  EXPECT_NEAR(site.Named(house).top_m, 122.5, 0.02);
  EXPECT_NEAR(site.Named(kennel).top_m, 121, 0.02);
  EXPECT_NEAR(site.Named(tower).top_m, 140, 0.02);
  EXPECT_NEAR(site.Named(canopy).bottom_m, 122.2, 0.02);
}

TEST(MapStructures, AFenceRunsRoundItsFieldAndAProposedBridgeIsNotThere) {
  SketchedMap map;
  const std::string fence = map.Area(100, 100, 120, 120, "barrier=fence area=yes");
  for (const char* tags : {"highway=proposed", "highway=dismantled", "proposed:highway=primary",
                           "railway=razed", "railway=construction"}) {
    map.Way({{300, 100}, {400, 100}}, absl::StrCat("bridge=yes ", tags));
  }
  Imported& site = map.Load();
  EXPECT_EQ(site.Blocker({105, 110, 1}, {115, 110, 1}), "");
  EXPECT_EQ(BlockerAt(site, 1), fence);
  EXPECT_EQ(site.features().size(), 1);
  EXPECT_EQ(site.Counted(Action::kDropped, "not built"), 5);
}

TEST(MapStructures, TheReportCountsWhatWasPassedOver) {
  SketchedMap map;
  map.Way({{0, 0}, {10, 10}}, "natural=cliff");
  map.Way({{0, 0}, {20, 10}}, "natural=cliff name=Edge");
  map.Node({50, 50}, "amenity=bench");
  EXPECT_THAT(absl::StrJoin(Summarise(map.Load().terrain), "\n"),
              HasSubstr("passed over  2 natural=cliff  1 amenity=bench"));
}

// A gabled hall with a tower, and a courtyard in it.
double Surface(double x, double y) {
  if (x < 100 || x > 160 || y < 100 || y > 140) return 0;
  return std::hypot(x - 150, y - 120) < 5 ? 45 : 20 - std::abs(y - 120) / 2;
}

TEST(MapStructures, RoofsFollowASurfaceModel) {
  SketchedMap map;
  const std::string id = map.Way(
      {{103, 103}, {157, 104}, {157, 137}, {120, 137}, {103, 125}, {103, 103}}, "building=yes");
  ImportOptions options = map.Options();
  options.features[0].surface_raster = map.Raster("surface.tif", Surface, 2);
  Imported surface({.files = {options.features[0].surface_raster}});
  Imported& site = map.Load(options);
  std::mt19937_64 random(5);
  std::uniform_real_distribution<double> x(105, 143);
  std::uniform_real_distribution<double> y(106, 124);
  for (int i = 0; i < 100; ++i) {
    const Vector3 at{x(random), y(random), 100};
    EXPECT_NEAR(site.Look(at, {at.x, at.y, 1}).hits.z[0], surface.Height(at.x, at.y), 0.5);
  }
  EXPECT_EQ(site.Blocker({50, 120, 40}, {200, 120, 40}), id);
  EXPECT_EQ(site.Blocker({130, 50, 21}, {130, 200, 21}), "");
  // The gable's wall is closed, and the attic is solid.
  EXPECT_NEAR(site.Look({50, 120, 18}, {110, 120, 18}).hits.x[0], 103, 0.02);
  EXPECT_EQ(site.Blocker({120, 120, 18}, {125, 120, 18}), id);
  const auto on_roof = [&](double at_y) {
    return Vector3{130, at_y, site.Look({130, at_y, 50}, {130, at_y, 1}).hits.z[0]};
  };
  EXPECT_EQ(site.Blocker(on_roof(114), on_roof(126)), id) << "over the ridge";
  EXPECT_EQ(site.Blocker(on_roof(110), on_roof(116)), "");
  EXPECT_THAT(Collide(*site.engine, {Sphere({130, 120, 17}, 0.5)}).contacts, testing::SizeIs(1));
  EXPECT_THAT(Collide(*site.engine, {Sphere({130, 108, 17}, 0.5)}).contacts, IsEmpty());
}

}  // namespace
}  // namespace ridgeline
