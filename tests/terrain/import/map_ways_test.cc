// Who may pass along a map's ways, in OpenStreetMap's form and in those of its tables.
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "terrain/store/database.h"
#include "tests/support/samples/sketched_map.h"

namespace ridgeline {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;

const SearchOptions kNetwork{.mode = PlanMode::kNetwork};
constexpr Vector3 kWestEnd{100, 100};
constexpr Vector3 kEastEnd{900, 100};
constexpr Vector3 kMiddle{500, 100};

Mover Obeying(Access access) {
  Mover mover = Mover::Wheeled();
  mover.access = access;
  return mover;
}

// For a walker, a car, a lorry and an ambulance: S if it takes the street, and D for the detour.
std::string Choices(SketchedMap& map, const Vector3& from = kWestEnd,
                    const Vector3& to = kEastEnd) {
  std::string choices;
  for (const Mover& mover :
       {Mover::Foot(), Obeying(Access::kMotorcar), Mover::Wheeled(), Obeying(Access::kIgnore)}) {
    const double length_m = map.RouterFor(mover).Plan({from, to}, kNetwork).cost.effort.length_m;
    choices += std::abs(length_m - 800) < 1 ? 'S' : std::abs(length_m - 1400) < 1 ? 'D' : '?';
  }
  return choices;
}

void AddDetour(SketchedMap& map) {
  map.Way({kWestEnd, {100, 400}, {900, 400}, kEastEnd}, "highway=residential");
}

TEST(MapWays, AStreetAdmitsThoseWhomItsTagsDo) {
  for (const auto& [tags, choices] : {std::pair("", "SSSS"),
                                      {"access=no", "DDDS"},
                                      {"access=private foot=yes", "SDDS"},
                                      {"access=no motorcar=yes", "DSSS"},
                                      {"vehicle=no", "SDDS"},
                                      {"motor_vehicle=agricultural;forestry", "SDDS"},
                                      {"motor_vehicle=no hgv=designated", "SDSS"},
                                      {"motor_vehicle=destination", "SDDS"},
                                      {"hgv=no", "SSDS"},
                                      {"maxweight=3.5", "SSDS"},
                                      {"maxweight=3500kg", "SSDS"},
                                      {"maxweightrating=2,5", "SSDS"},
                                      {"maxweight=4st", "SSSS"},
                                      {"maxheight:forward=2", "SDDD"},
                                      {"oneway:motor_vehicle=-1", "SDDD"},
                                      {"foot:backward=no", "SSSS"},
                                      {"maxheight=2", "SDDD"},
                                      {"maxheight=default", "SSSS"},
                                      {"maxwidth=1.8", "SDDD"},
                                      {"maxheight=4 maxheight:physical=2.2", "SDDD"},
                                      {"motorroad=yes", "DSSS"},
                                      {"motor_vehicle:forward=no", "SDDD"},
                                      {"motor_vehicle:backward=no", "SSSS"},
                                      {"highway=motorway access=yes", "DSSS"},
                                      {"highway=busway", "DDDS"},
                                      {"highway=pedestrian access=yes", "SDDD"},
                                      {"highway=dismantled", "DDDD"}}) {
    SketchedMap map;
    AddDetour(map);
    const std::string kind = std::string(tags).starts_with("highway") ? "" : "highway=residential ";
    map.Way({kWestEnd, kEastEnd}, kind + tags);
    EXPECT_EQ(Choices(map), choices) << tags;
  }
}

TEST(MapWays, ABarrierOnANodeStopsThoseWhomItIsFor) {
  for (const auto& [tags, choices] : {std::pair("barrier=bollard", "SDDD"),
                                      {"barrier=bollard bollard=rising", "SDDS"},
                                      {"barrier=bollard motor_vehicle=yes", "SSSS"},
                                      {"barrier=stile", "SDDD"},
                                      {"barrier=chain", "SDDS"},
                                      {"barrier=chain access=yes", "SSSS"},
                                      {"barrier=gate", "SSSS"},
                                      {"barrier=gate access=no", "DDDS"},
                                      {"barrier=gate locked=yes foot=yes", "SDDS"},
                                      {"barrier=lift_gate hgv=no", "SSDS"},
                                      {"barrier=toll_booth", "SSSS"},
                                      {"barrier=height_restrictor", "SDDD"},
                                      {"barrier=wall", "DDDD"},
                                      {"maxheight=2", "SDDD"},
                                      {"maxwidth=1.8", "SDDD"}}) {
    for (const std::string level : {"", " bridge=yes", " tunnel=yes"}) {
      SketchedMap map;
      AddDetour(map);
      map.Way({kWestEnd, kMiddle, kEastEnd}, "highway=residential" + level);
      map.Node(kMiddle, tags);
      EXPECT_EQ(Choices(map), choices) << tags << level;
    }
  }
}

TEST(MapWays, AGateAtAJunctionIsTheDrivesAndLeavesTheStreetOpen) {
  SketchedMap map;
  map.Way({kWestEnd, kMiddle, kEastEnd}, "highway=residential");
  map.Way({kMiddle, {500, 300}}, "highway=service");
  const std::string gate = map.Node(kMiddle, "barrier=gate access=private");
  EXPECT_EQ(Choices(map), "SSSS");
  Router& router = map.RouterFor(Mover::Wheeled());
  const RouteCost cost = router.Plan({kWestEnd, {500, 300}}, kNetwork).cost;
  EXPECT_EQ(cost.status, RouteStatus::kNoRoute);
  EXPECT_EQ(cost.leg, 1);
  EXPECT_EQ(router.IdOf(cost.feature), gate);
}

TEST(MapWays, AGateOpensItsFenceToThoseWhomItAdmits) {
  for (const auto& [tags, walks, drives] : {std::tuple("barrier=gate", true, true),
                                            {"barrier=stile", true, false},
                                            {"barrier=gate motor_vehicle=no", true, false},
                                            {"barrier=gate access=private", false, false}}) {
    for (const Vector3& gate : {Vector3{400, 100}, {500, 50}}) {
      SketchedMap map;
      map.Way({{400, 100}, {400, 50}, {500, 50}, {600, 50}, {600, 150}, {400, 150}, {400, 100}},
              "barrier=fence");
      map.Node(gate, tags);
      const auto gets_in = [&](const Mover& mover) {
        return map.RouterFor(mover).Plan({kWestEnd, kMiddle}).cost.status == RouteStatus::kOk;
      };
      EXPECT_EQ(gets_in(Mover::Foot()), walks) << tags;
      EXPECT_EQ(gets_in(Mover::Wheeled()), drives) << tags;
    }
  }
}

TEST(MapWays, AWeirStopsOnlyBoats) {
  SketchedMap map;
  map.Way({kWestEnd, kMiddle, kEastEnd}, "waterway=river");
  map.Way({{500, 80}, kMiddle, {500, 120}}, "waterway=weir");
  for (const PlanMode mode : {PlanMode::kNetwork, PlanMode::kCrossCountry}) {
    Router& router = map.RouterFor(Mover::Boat());
    EXPECT_EQ(router.Plan({kWestEnd, {400, 100}}, {mode}).cost.status, RouteStatus::kOk);
    EXPECT_EQ(router.Plan({kWestEnd, kEastEnd}, {mode}).cost.status, RouteStatus::kNoRoute);
  }
  EXPECT_EQ(map.RouterFor(Mover::Foot()).Cost({{400, 115}, {600, 115}}).status, RouteStatus::kOk);
}

TEST(MapWays, ALocalStreetIsOpenToThoseWhoAreGoingThere) {
  SketchedMap map;
  AddDetour(map);
  map.Way({kWestEnd, kEastEnd}, "highway=residential access=destination");
  const RouteCost cost = map.RouterFor(Mover::Wheeled()).Plan({{100, 400}, kMiddle}, kNetwork).cost;
  EXPECT_EQ(cost.status, RouteStatus::kOk);
  EXPECT_NEAR(cost.effort.length_m, 700, 0.1);
}

TEST(MapWays, AClosedRoadIsNotFollowedAcrossCountryButMayBeCrossed) {
  SketchedMap map;
  map.Way({kWestEnd, kEastEnd}, "highway=motorway");
  Router& router = map.RouterFor(Mover::Foot());
  EXPECT_EQ(router.Cost({kWestEnd, kEastEnd}).cause, Cause::kClosedWay);
  EXPECT_EQ(router.Cost({{500, 50}, {500, 150}}).status, RouteStatus::kOk);
}

TEST(MapWays, NothingImportedCutsAnOpenWay) {
  for (const auto& [road, across] : {std::pair("highway=track", "natural=water water=river"),
                                     {"highway=primary embankment=yes", "natural=water"},
                                     {"highway=primary", "building=yes"},
                                     {"highway=primary", "barrier=wall"},
                                     {"highway=footway man_made=pier", "natural=water"},
                                     {"man_made=pier", "natural=water"}}) {
    SketchedMap map;
    map.Way({kWestEnd, kMiddle, kEastEnd}, road);
    map.Node(kMiddle, "ford=yes");
    map.Area(480, 20, 520, 980, across);
    const Mover mover = std::string(road).ends_with("pier") ? Mover::Foot() : Mover::Wheeled();
    EXPECT_NEAR(map.RouterFor(mover).Plan({kWestEnd, kEastEnd}, kNetwork).cost.effort.length_m, 800,
                0.1)
        << road << " over " << across;
  }
}

TEST(MapWays, AFordStopsOnlyThoseWhoCannotFord) {
  SketchedMap map;
  map.Way({kWestEnd, kMiddle, kEastEnd}, "highway=track");
  map.Way({{500, -10}, kMiddle, {500, 1010}}, "waterway=river");
  map.Node(kMiddle, "ford=yes");
  Mover mover = Mover::Wheeled();
  for (const PlanMode mode : {PlanMode::kNetwork, PlanMode::kCrossCountry})
    EXPECT_EQ(map.RouterFor(mover).Plan({kWestEnd, kEastEnd}, {mode}).cost.status,
              RouteStatus::kOk);
  mover.fording = Fording::kNone;
  EXPECT_EQ(map.RouterFor(mover).Plan({kWestEnd, kEastEnd}, kNetwork).cost.status,
            RouteStatus::kNoRoute);
}

TEST(MapWays, WaterIsAsDeepAsItsTagsSay) {
  for (const auto& [tags, least] : {std::pair("natural=water", Fording::kAll),
                                    {"natural=water water=river", Fording::kRivers},
                                    {"natural=water water=stream", Fording::kStreams},
                                    {"natural=water intermittent=yes", Fording::kStreams},
                                    {"natural=water location=underground", Fording::kNone},
                                    {"landuse=reservoir covered=yes", Fording::kNone}}) {
    SketchedMap map;
    map.Area(480, 20, 520, 980, tags);
    Mover mover = Mover::Foot();
    for (const Fording fording :
         {Fording::kNone, Fording::kStreams, Fording::kRivers, Fording::kAll}) {
      mover.fording = fording;
      EXPECT_EQ(map.RouterFor(mover).Cost({kWestEnd, kEastEnd}).status == RouteStatus::kOk,
                fording >= least)
          << tags;
    }
    EXPECT_EQ(
        map.RouterFor(Mover::Boat()).Cost({{500, 100}, {500, 900}}).status == RouteStatus::kOk,
        least >= Fording::kRivers)
        << tags;
  }
}

TEST(MapWays, TurnRestrictionsBindTheModesThatTheyName) {
  for (const auto& [tags, choices] : {std::pair("restriction=no_straight_on", "SDDS"),
                                      {"restriction:hgv=no_straight_on", "SSDS"},
                                      {"restriction=no_straight_on except=hgv;bicycle", "SDSS"},
                                      {"restriction:bicycle=no_straight_on", "SSSS"},
                                      {"restriction=only_straight_on", "SSSS"}}) {
    for (const bool is_via_way : {false, true}) {
      SketchedMap map;
      map.Way({kWestEnd, {100, 400}, {900, 400}, kEastEnd}, "highway=residential");
      const Vector3 beyond{is_via_way ? 600.0 : 500.0, 100};
      const std::string from = map.Way({kWestEnd, kMiddle}, "highway=residential");
      const std::string to = map.Way({beyond, kEastEnd}, "highway=residential");
      const std::string via =
          is_via_way ? map.Way({beyond, kMiddle}, "highway=residential") : map.Node(kMiddle, "");
      map.Relation({{"from", from}, {"via", via}, {"to", to}},
                   absl::StrCat("type=restriction ", tags));
      EXPECT_EQ(Choices(map), choices) << tags;
      EXPECT_EQ(Choices(map, kEastEnd, kWestEnd), "SSSS") << tags;
    }
  }
}

TEST(MapWays, AnOnlyTurnBansTheOthersAndSurvivesADatabase) {
  SketchedMap map;
  const std::string from = map.Way({kWestEnd, kMiddle}, "highway=residential");
  const std::string ahead = map.Way({kMiddle, kEastEnd}, "highway=residential maxheight=3");
  const std::string left = map.Way({kMiddle, {500, 400}}, "highway=residential");
  const std::string round = map.Way({{500, 400}, {900, 400}, kEastEnd}, "highway=residential");
  map.Relation({{"from", from}, {"via", map.Node(kMiddle, "")}, {"to", left}},
               "type=restriction restriction=only_left_turn");
  const std::string path = map.scratch.Path("world.rdb");
  ASSERT_TRUE(WriteDatabase(*map.Load().terrain.world, path).ok());
  Router router(Must(OpenDatabase(path)).world, CullerMode::kCpu);
  router.options.mover = Mover::Wheeled();
  EXPECT_THAT(router.WaysOf(router.Plan({kWestEnd, kEastEnd}, kNetwork)),
              ElementsAre(from, left, round));
  EXPECT_EQ(router.Cost({kWestEnd, kMiddle, kEastEnd}, {from, ahead}).cause, Cause::kBannedTurn);
  router.options.mover.height_m = 3.1;
  EXPECT_EQ(router.Cost({kMiddle, kEastEnd}, {ahead}).cause, Cause::kClosedWay);
}

TEST(MapWays, TurningTwiceInAViaWayDoesNotMakeItsManoeuvreLawful) {
  SketchedMap map;
  const Vector3 beyond{600, 100};
  const std::string from = map.Way({kWestEnd, kMiddle}, "highway=residential");
  const std::string via = map.Way({kMiddle, beyond}, "highway=residential");
  const std::string to = map.Way({beyond, kEastEnd}, "highway=residential");
  map.Relation({{"from", from}, {"via", via}, {"to", to}},
               "type=restriction restriction=no_straight_on");
  map.Load();
  EXPECT_EQ(map.RouterFor(Mover::Wheeled())
                .Cost({kWestEnd, kMiddle, {560, 100}, {540, 100}, beyond, kEastEnd},
                      {from, via, via, via, to})
                .cause,
            Cause::kBannedTurn);
}

// The last leg then has no length, and must not be taken for one that turns back to the east.
TEST(MapWays, ALawfulRouteMayEndAtAVertexFromTheEast) {
  SketchedMap map;
  const Vector3 start{100, 400};
  const Vector3 corner{500, 400};
  const Vector3 join{550, 300};
  const std::string from = map.Way({start, corner}, "highway=residential");
  const std::string banned = map.Way({corner, join}, "highway=residential");
  const std::string round =
      map.Way({join, {550, 100}, {600, 100}, {600, 400}, corner}, "highway=residential");
  map.Way({start, {100, 20}, {300, 20}, {300, 300}, join}, "highway=residential");
  map.Relation({{"from", from}, {"via", map.Node(corner, "")}, {"to", banned}},
               "type=restriction restriction=no_right_turn");
  map.Load();
  Router& router = map.RouterFor(Mover::Wheeled());
  const PlannedRoute route = router.Plan({{120, 400}, {540, 90}}, kNetwork);
  EXPECT_THAT(router.WaysOf(route), ElementsAre(from, round));
}

// Loads records that are all one line from west to east, or all one square, beside the detour.
Imported& LoadTable(SketchedMap& map, const std::vector<Json>& rows, bool is_area = false) {
  const Json line{{3 + 100 / 111'319.4908, 100 / 110'574.2758},
                  {3 + 900 / 111'319.4908, 100 / 110'574.2758}};
  const Json square{
      {{3.001, 0.001}, {3.002, 0.001}, {3.002, 0.002}, {3.001, 0.002}, {3.001, 0.001}}};
  Json records;
  for (const Json& row : rows) {
    records.push_back({{"type", "Feature"},
                       {"properties", row},
                       {"geometry",
                        {{"type", is_area ? "Polygon" : "LineString"},
                         {"coordinates", is_area ? square : line}}}});
  }
  Json west = records[0];
  west["properties"] = {{"highway", "residential"}, {"id", "detour"}};
  west["geometry"] = {
      {"type", "LineString"},
      {"coordinates",
       {line[0], {line[0][0], 400 / 110'574.2758}, {line[1][0], 400 / 110'574.2758}, line[1]}}};
  records.push_back(west);
  ImportOptions options = map.Options();
  options.features = {{map.scratch.Write(
      "table.geojson", Json{{"type", "FeatureCollection"}, {"features", records}}.dump())}};
  return map.Load(options);
}

TEST(MapTables, GeofabriksRoadsAreAsOpenStreetMaps) {
  for (const auto& [fclass, oneway, choices] : {std::tuple("residential", "B", "SSSS"),
                                                {"residential", "F", "SSSS"},
                                                {"residential", "T", "SDDD"},
                                                {"motorway", "B", "DSSS"},
                                                {"steps", "B", "SDDD"}}) {
    SketchedMap map;
    LoadTable(map, {{{"fclass", fclass}, {"oneway", oneway}, {"bridge", "F"}, {"tunnel", "F"}}});
    EXPECT_EQ(Choices(map), choices) << fclass << " " << oneway;
  }
  SketchedMap map;
  const Imported& site = LoadTable(
      map, {{{"osm_id", "1"}, {"fclass", "track_grade2"}, {"bridge", "T"}, {"tunnel", "F"}},
            {{"osm_id", "2"}, {"fclass", "primary"}, {"bridge", "F"}, {"tunnel", "T"}},
            {{"osm_id", "3"}, {"fclass", "river"}}});
  EXPECT_EQ(site.Named("1").feature_class, FeatureClass::kBridge);
  EXPECT_EQ(site.features().TextOf(site.Named("1")).kind, "track");
  EXPECT_EQ(site.Named("2").feature_class, FeatureClass::kTunnel);
  EXPECT_EQ(site.Named("3").feature_class, FeatureClass::kWater);
}

TEST(MapTables, OverturesBuildingsAreAsTheySay) {
  SketchedMap map;
  const Imported& site =
      LoadTable(map,
                {{{"id", "tower"}, {"num_floors", 30}, {"names", {{"primary", "Spire"}}}},
                 {{"id", "arch"}, {"num_floors", 5}, {"min_floor", 3}},
                 {{"id", "shed"}, {"class", "garage"}, {"is_underground", false}},
                 {{"id", "cellar"}, {"is_underground", true}}},
                /*is_area=*/true);
  EXPECT_EQ(site.Named("tower").top_m, 90);
  EXPECT_EQ(site.features().TextOf(site.Named("tower")).name, "Spire");
  EXPECT_EQ(site.Named("arch").bottom_m, 9);
  EXPECT_EQ(site.Named("shed").top_m, 3);
  EXPECT_EQ(site.Counted(FeatureReport::Action::kDropped, "underground"), 1);
}

TEST(MapTables, OverturesRulesMayBeOfAnyShapeButNotOfAnyNumber) {
  SketchedMap map;
  const std::string nest = std::string(200'000, '[') + std::string(200'000, ']');
  Json row{{"id", "s"}, {"subtype", "road"}, {"width_rules", R"([{"value": )" + nest + "}]"}};
  EXPECT_EQ(LoadTable(map, {row}).Named("s").width_m, 6);
  row["width_rules"] = std::vector<Json>(201, {{"value", 3}});
  EXPECT_THAT([&] { LoadTable(map, {row}); }, testing::ThrowsMessage<std::runtime_error>(
                                                  testing::HasSubstr("over 200 width_rules")));
}

TEST(MapTables, OverturesRulesHoldWhereTheySay) {
  for (const auto& [rules, choices] :
       {std::pair(R"([{"access_type": "denied", "when": {"heading": "backward", "mode": null}}])",
                  "SSSS"),
        {R"([{"access_type": "denied", "when": {"heading": "forward"}}])", "SDDD"},
        {R"([{"access_type": "denied", "when": {"mode": ["hgv"]}, "between": [0.4, 0.5]}])",
         "SSDS"},
        {R"([{"access_type": "allowed", "when": {"recognized": ["as_private"]}}])", "DDDS"},
        {R"([{"access_type": "denied", "when": {"vehicle": [{"dimension": "height",
             "comparison": "greater_than", "value": 7, "unit": "ft"}]}}])",
         "SDDD"},
        {R"([3, {"between": "all", "when": 7}])", "SSSS"}}) {
    SketchedMap map;
    const Imported& site = LoadTable(
        map,
        {{{"id", "s"},
          {"subtype", "road"},
          {"class", "residential"},
          {"access_restrictions", Json::parse(rules)},
          {"road_flags", Json::parse(R"([{"values": ["is_bridge"], "between": [0, 0.25]}])")}}});
    EXPECT_EQ(site.Named("s").feature_class, FeatureClass::kBridge);
    EXPECT_EQ(site.Named("s#2").feature_class, FeatureClass::kRoad);
    EXPECT_EQ(Choices(map), choices) << rules;
  }
}

}  // namespace
}  // namespace ridgeline
