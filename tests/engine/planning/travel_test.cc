// Reach and tables of times, against geometry and against routes that are planned one by one.
#include <cmath>
#include <map>
#include <set>

#include "engine/travel/radix_heap.h"
#include "tests/support/dice.h"
#include "tests/support/samples/hill_roads.h"
#include "tests/support/samples/sketched_map.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

constexpr SearchOptions kByRoad{.mode = PlanMode::kNetwork};

float TimeAt(const ReachAnswer& reach, const Vector3& place) {
  const int column = reach.grid.ColumnOf(place);
  const int row = reach.grid.RowOf(place);
  if (column < 0 || row < 0 || column >= reach.grid.columns || row >= reach.grid.rows) return NAN;
  return reach.times_s[static_cast<size_t>(row) * reach.grid.columns + column];
}

absl::StatusOr<ReachAnswer> Reach(Router& router, const std::vector<Vector3>& origins,
                                  ReachQuery query) {
  const Points points = PointsOf(origins);
  query.origins = points.view();
  query.frame = Frame::Working(HeightReference::kAboveGround);
  query.options = router.options;
  return router.engine()->Ask(query);
}

// Gives the furthest that a time is from its route's, as a share.
double CompareTable(Router& router, const std::vector<Vector3>& sources,
                    const std::vector<Vector3>& targets, const SearchOptions& search) {
  const Points from = PointsOf(sources);
  const Points to = PointsOf(targets);
  const Frame frame = Frame::Working(HeightReference::kAboveGround);
  const TravelTimesAnswer table = Must(router.engine()->Ask(
      TravelTimesQuery{from.view(), to.view(), frame, router.options, search}));
  Points ends;
  for (const Vector3& source : sources) {
    for (const Vector3& target : targets) {
      ends.Add(source);
      ends.Add(target);
    }
  }
  const PlanAnswer plans = Must(router.Ask({{ends.view()}, frame, router.options, search}));
  double worst = 0;
  for (size_t pair = 0; pair < plans.routes.size(); ++pair) {
    const RouteCost& route = plans.routes[pair].cost;
    EXPECT_EQ(table.statuses.at(pair), route.status) << "pair " << pair;
    if (route.status != RouteStatus::kOk) continue;
    worst = std::max(
        worst, std::abs(table.times_s[pair] - route.effort.time_s) / (route.effort.time_s + 1));
    if (search.mode != PlanMode::kNetwork) continue;
    EXPECT_NEAR(table.lengths_m[pair], route.effort.length_m, 1 + 0.01 * route.effort.length_m)
        << "pair " << pair;
  }
  return worst;
}

std::vector<Vector3> Scatter(Dice& dice, const Aabb& box, size_t count) {
  std::vector<Vector3> places(count);
  for (Vector3& place : places)
    place = {dice.Between(box.low.x, box.high.x), dice.Between(box.low.y, box.high.y)};
  return places;
}

TEST(Reach, OnAPlainItIsACircleRoundEachOrigin) {
  Router router(Terrain::Flat(201, 201, 10, 0).MakeWorld(), CullerMode::kCpu);
  const std::vector<Vector3> origins{{603, 1'004}, {1'500, 1'000}};
  const std::vector<double> limits_s{200, 400};
  const ReachAnswer reach =
      Must(Reach(router, origins, {.within_s = 400, .band_limits_s = limits_s}));
  const double speed = Mover::Foot().speed(Surface::kGround);
  for (int row = 0; row < reach.grid.rows; ++row) {
    for (int column = 0; column < reach.grid.columns; ++column) {
      const Vector3 centre = reach.grid.CentreOf(column, row);
      const double time_s =
          std::min(PlanLength(centre - origins[0]), PlanLength(centre - origins[1])) / speed;
      if (time_s < 395) {
        ASSERT_NEAR(TimeAt(reach, centre), time_s, 0.02 * time_s + 1e-3) << column << ", " << row;
      }
      if (time_s > 403) {
        ASSERT_TRUE(std::isnan(TimeAt(reach, centre)));
      }
    }
  }
  EXPECT_THAT(reach.bands.bands, testing::UnorderedElementsAre(0, 0, 1));
  EXPECT_THAT(reach.bands.ring_counts, testing::UnorderedElementsAre(1, 1, 3));
}

TEST(Reach, InRollingCountryItIsWithinThreePerCentOfARouteEitherWay) {
  const auto height = [](double x, double y) {
    return 40 * std::sin(x / 700) * std::cos(y / 500) + 0.03 * x;
  };
  Router router(Terrain::FromFunction(200, 200, 30, height).MakeWorld(), CullerMode::kCpu);
  Dice dice(TestSeed());
  const Vector3 origin{3'010, 2'990};
  for (const bool inbound : {false, true}) {
    const ReachAnswer reach = Must(Reach(router, {origin}, {.within_s = 1e5, .inbound = inbound}));
    for (int i = 0; i < 15; ++i) {
      const Vector3 centre = reach.grid.CentreOf(dice.Whole(0, reach.grid.columns - 1),
                                                 dice.Whole(0, reach.grid.rows - 1));
      const double time_s =
          (inbound ? router.Plan({centre, origin}) : router.Plan({origin, centre}))
              .cost.effort.time_s;
      EXPECT_NEAR(TimeAt(reach, centre), time_s, 0.03 * time_s);
    }
  }
}

TEST(Reach, ItGoesRoundWallsAndCountsNoPenaltyAsTime) {
  Router router(Terrain::Flat(101, 41, 10, 0)
                    .MakeWorld({Wall("w", {{205, -10}, {205, 300}}, 3, 0.2),
                                Building("b", {Rectangle(45, 45, 65, 65)}, 9)}),
                CullerMode::kCpu);
  const Points toll = PointsOf({{600, -50}, {700, -50}, {700, 450}, {600, 450}});
  router.options.areas = {{toll.view(), 0, 5.0}};
  const ReachAnswer reach =
      Must(Reach(router, {{100, 100}}, {.search = {.cell_size_m = 10}, .within_s = 2'000}));
  for (const Vector3& place : {Vector3{220, 100}, {900, 300}}) {
    const Effort route = router.Plan({{100, 100}, place}).cost.effort;
    EXPECT_NEAR(TimeAt(reach, place), route.time_s, 0.03 * route.time_s);
    EXPECT_EQ(route.penalty_s > 400, place.x == 900);
  }
  EXPECT_TRUE(std::isnan(TimeAt(reach, {50, 50})));
  EXPECT_THAT(
      Reach(router, {{100, 100}, {50, 50}}, {.within_s = 60}).status(),
      IsError(absl::StatusCode::kInvalidArgument, "origin 1 is where the mover cannot stand"));
  EXPECT_TRUE(Reach(router, {{50, 50}}, {.search = {.max_snap_m = 20}, .within_s = 60}).ok());
  EXPECT_THAT(Reach(router, {{100, 100}}, {.search = {.max_nodes = 50}, .within_s = 600}).status(),
              IsError(absl::StatusCode::kResourceExhausted, "max_nodes"));
}

TEST(Reach, AQuickButDearRouteDoesNotWinWhenTheCheapOneIsLate) {
  Router router(Terrain::Flat(101, 101, 10, 0)
                    .MakeWorld({Road("short", {{100, 100}, {400, 100}}),
                                Road("long", {{100, 100}, {100, 500}, {400, 500}, {400, 100}})}),
                CullerMode::kCpu);
  const Points danger = PointsOf({{250, -100}, {250, 400}});
  router.options.areas = {{danger.view(), 20, 50.0}};
  for (const PlanMode mode : {PlanMode::kCrossCountry, PlanMode::kNetwork}) {
    const SearchOptions search{.mode = mode, .cell_size_m = 10};
    const double time_s = router.Plan({{100, 100}, {380, 100}}, search).cost.effort.time_s;
    ASSERT_GT(time_s, 450);
    EXPECT_TRUE(std::isnan(TimeAt(
        Must(Reach(router, {{100, 100}}, {.search = search, .within_s = 300})), {380, 100})));
    EXPECT_NEAR(
        TimeAt(Must(Reach(router, {{100, 100}}, {.search = search, .within_s = 900})), {380, 100}),
        time_s, 0.03 * time_s);
  }
}

TEST(Reach, ByRoadItMarksTheWaysButNotOverATunnel) {
  Router router(HillRoads(), CullerMode::kCpu);
  router.options.mover = Mover::Wheeled();
  const ReachAnswer reach =
      Must(Reach(router, {{0, 200}},
                 {.search = {.mode = PlanMode::kNetwork, .cell_size_m = 10}, .within_s = 600}));
  EXPECT_NEAR(TimeAt(reach, {900, 200}),
              router.Plan({{0, 200}, {895, 200}}, kByRoad).cost.effort.time_s, 0.5);
  EXPECT_TRUE(std::isnan(TimeAt(reach, {500, 200})));
  EXPECT_TRUE(std::isnan(TimeAt(reach, {700, 230})));
}

using StreetCorner = std::pair<int, int>;
using WaysAt = std::map<StreetCorner, std::vector<std::string>>;
using WayEnds = std::map<std::string, std::array<StreetCorner, 2>>;

// Restrictions that go through one or two other ways.
void SketchManoeuvres(SketchedMap& map, const WaysAt& ways_at, const WayEnds& ends_of, Dice& dice) {
  for (const auto& [first, ends] : ends_of) {
    std::vector<std::pair<std::string, std::string>> members{{"from", first}};
    StreetCorner at = ends[dice.Below(2)];
    for (int left = dice.Whole(2, 3); left > 0; --left) {
      const std::string& way = ways_at.at(at)[dice.Below(ways_at.at(at).size())];
      if (way == members.back().second) break;
      members.emplace_back(left > 1 ? "via" : "to", way);
      at = ends_of.at(way)[ends_of.at(way)[0] == at ? 1 : 0];
    }
    if (members.back().first == "to")
      map.Relation(members, dice.OneIn(8) ? "type=restriction restriction=only_straight_on"
                                          : "type=restriction restriction=no_u_turn");
  }
}

// Each block's side is a way of its own, with two bends. Some are one-way, and many turns are
// banned.
void SketchStreets(SketchedMap& map, Dice& dice) {
  WaysAt ways_at;
  std::map<StreetCorner, Vector3> corners;
  WayEnds ends_of;
  for (int row = 0; row < 6; ++row) {
    for (int column = 0; column < 8; ++column)
      corners[{column, row}] = {200.0 + 200 * column + dice.Whole(-40, 40),
                                100.0 + 150 * row + dice.Whole(-30, 30)};
  }
  for (const auto& [at, place] : corners) {
    for (const auto& next : {std::pair(at.first + 1, at.second), {at.first, at.second + 1}}) {
      if (!corners.contains(next) || dice.OneIn(8)) continue;
      const std::string id = map.Way({place, Between(place, corners[next], 0.25) + Vector3{4, 4},
                                      Between(place, corners[next], 0.75), corners[next]},
                                     dice.OneIn(5)   ? "highway=residential oneway=yes"
                                     : dice.OneIn(4) ? "highway=primary"
                                                     : "highway=residential");
      ends_of[id] = {at, next};
      ways_at[at].push_back(id);
      ways_at[next].push_back(id);
    }
  }
  for (const auto& [at, ways] : ways_at) {
    const size_t from = dice.Below(ways.size());
    const size_t to = dice.Below(ways.size());
    if (from != to)
      map.Relation({{"from", ways[from]}, {"via", map.Node(corners[at], "")}, {"to", ways[to]}},
                   dice.OneIn(4) ? "type=restriction restriction=only_left_turn"
                                 : "type=restriction restriction=no_left_turn");
  }
  SketchManoeuvres(map, ways_at, ends_of, dice);
}

TEST(TravelTimes, OnStreetsWithBannedTurnsEachIsItsRoutes) {
  Dice dice(TestSeed());
  for (int town = 0; town < 8; ++town) {
    SketchedMap map;
    SketchStreets(map, dice);
    const std::span<const TurnRestriction> rules = map.Load().features().rules.turns.span();
    for (const uint32_t steps : {1, 2, 3})
      ASSERT_GT(std::ranges::count(rules, steps, &TurnRestriction::steps), 0);
    Router& router = map.RouterFor(Mover::Wheeled());
    const Aabb box{{200, 100}, {1'600, 850}};
    // The smaller set is flooded from, so one of these goes backward.
    EXPECT_LT(CompareTable(router, Scatter(dice, box, 10), Scatter(dice, box, 14), kByRoad), 0.01);
    EXPECT_LT(CompareTable(router, Scatter(dice, box, 14), Scatter(dice, box, 10), kByRoad), 0.01);
  }
}

TEST(TravelTimes, BendsThatAFloodPassesOverCountAsNodes) {
  SketchedMap map;
  std::vector<Vector3> road(200);
  for (int i = 0; i < 200; ++i) road[i] = {100.0 + 9 * i, 500.0 + i % 2};
  map.Way(road, "highway=primary");
  map.Load();
  Router& router = map.RouterFor(Mover::Wheeled());
  const Points from = PointsOf({road.front()});
  const Points to = PointsOf({road.back()});
  const auto status_with = [&](uint64_t max_nodes) {
    return Must(router.engine()->Ask(
                    TravelTimesQuery{from.view(),
                                     to.view(),
                                     Frame::Working(HeightReference::kAboveGround),
                                     router.options,
                                     {.mode = PlanMode::kNetwork, .max_nodes = max_nodes}}))
        .statuses[0];
  };
  EXPECT_EQ(status_with(150), RouteStatus::kBudgetExhausted);
  EXPECT_EQ(status_with(250), RouteStatus::kOk);
}

TEST(RadixHeap, GivesItemsInTheOrderOfTheirKeys) {
  Dice dice(TestSeed());
  RadixHeap heap;
  std::multiset<float> waiting;
  std::vector<float> keys;
  for (int i = 0; i < 20'000 || !waiting.empty(); ++i) {
    for (int left = i < 20'000 ? dice.Whole(0, 3) : 0; left > 0; --left) {
      keys.push_back(heap.last_key() +
                     static_cast<float>(dice.OneIn(4) ? 0 : dice.Magnitude(1e-6, 1e6)));
      heap.Push(keys.back(), keys.size() - 1);
      waiting.insert(keys.back());
    }
    ASSERT_EQ(heap.empty(), waiting.empty());
    if (heap.empty()) continue;
    // An item that came twice would have lost its key.
    ASSERT_EQ(std::exchange(keys[heap.Pop([](uint32_t /*soon*/) {})], NAN), *waiting.begin());
    waiting.erase(waiting.begin());
  }
}

TEST(TravelTimes, AcrossCountryEachHasItsRoutesStatusAndNearlyItsTime) {
  Router router(
      Terrain::FromFunction(
          401, 401, 10,
          [](double x, double y) { return 20 * std::sin(x / 300) * std::cos(y / 400); })
          .MakeWorld(
              {Building("yard",
                        {Rectangle(100, 100, 200, 200), Rectangle(130, 130, 170, 170, true)}, 9),
               Road("road", {{0, 900}, {3'900, 2'000}})}),
      CullerMode::kCpu);
  const std::vector<Vector3> places{{150, 150}, {155, 160},     {110, 110}, {900, 800},
                                    {903, 801}, {3'500, 2'500}, {-500, 0},  {NAN, 0}};
  EXPECT_LT(CompareTable(router, places, places, {}), 0.03);
  EXPECT_LT(CompareTable(router, places, {places[0], places[5]}, {.max_snap_m = 40}), 0.03);
  router.options.mover = Mover::Flying();
  EXPECT_EQ(CompareTable(router, {{500, 500, 30}}, {{50, 50, 30}, {900, 900, 50}}, {}), 0);
}

TEST(RealTravel, TablesAgreeWithRoutesInMonaco) {
  const std::string ground = DataFile("bench/riviera_30m.tif");
  SKIP_WITHOUT(ground);
  const auto world =
      Must(ImportTerrain(
               {.files = {ground}, .features = {{DataFile("sites/monaco/monaco-2016.osm.pbf")}}}))
          .world;
  Router router(world, CullerMode::kCpu);
  router.options.mover = Mover::Wheeled();
  Dice dice(TestSeed());
  const FeatureSet& set = world->features();
  std::vector<Vector3> places;
  while (places.size() < 24) {
    const Feature& way = set[dice.Below(set.size())];
    if (way.feature_class != FeatureClass::kRoad) continue;
    const Vector3 vertex = set.VerticesOf(set.PathsOf(way)[0])[0];
    places.push_back({vertex.x + 3, vertex.y + 2});
  }
  EXPECT_LT(CompareTable(router, {places.begin(), places.begin() + 10},
                         {places.begin() + 10, places.end()}, kByRoad),
            0.01);
  EXPECT_LT(CompareTable(router, {places.begin() + 10, places.end()},
                         {places.begin(), places.begin() + 10}, kByRoad),
            0.01);
}

}  // namespace

}  // namespace ridgeline
