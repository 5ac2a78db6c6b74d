// Routes on public maps, which are not part of the project.
#include <fstream>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "loadtest/geos_crossings.h"
#include "loadtest/town_lines.h"
#include "terrain/import/import_terrain.h"
#include "tests/support/files.h"
#include "tests/support/samples/routes.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

// One of the Moving AI Lab's grid maps, with each run of closed cells as a building.
class GridMap {
 public:
  explicit GridMap(const std::string& path) {
    std::ifstream map(path);
    std::string word;
    int rows = 0;
    map >> word >> word >> word >> rows >> word >> word >> word;
    rows_.resize(rows);
    for (std::string& row : rows_) map >> row;
    std::ifstream problems(path + ".scen");
    problems >> word >> word;
    std::array<int, 4> at{};
    for (double length = 0;
         problems >> word >> word >> word >> word >> at[0] >> at[1] >> at[2] >> at[3] >> length;) {
      ends.Add(PlaceOf(at[0], at[1]));
      ends.Add(PlaceOf(at[2], at[3]));
      optima_m.push_back(10 * length);
    }
  }

  std::shared_ptr<const World> MakeWorld() const {
    std::vector<FeatureDraft> runs;
    for (size_t row = 0; row < rows_.size(); ++row) {
      for (size_t first = 0;
           (first = rows_[row].find_first_not_of('.', first)) != std::string::npos;) {
        const size_t end = std::min(rows_[row].find('.', first), rows_[row].size());
        const double y = PlaceOf(0, row).y;
        runs.push_back(Building(absl::StrCat(runs.size()),
                                {Rectangle(10.0 * first - 5, y - 5, 10.0 * end - 5, y + 5)}, 9));
        first = end;
      }
    }
    return Terrain::Flat(rows_[0].size(), rows_.size(), 10, 0).MakeWorld(runs);
  }

  // In steps shorter than the mover is wide.
  bool EntersClosedCell(const Vector3& from, const Vector3& to) const {
    const int steps = 1 + static_cast<int>(PlanLength(to - from) / 0.4);
    for (int i = 0; i <= steps; ++i) {
      const double t = 1.0 * i / steps;
      const auto column = static_cast<size_t>((from.x + t * (to.x - from.x) + 4.9999) / 10);
      const auto north = static_cast<size_t>((from.y + t * (to.y - from.y) + 4.9999) / 10);
      if (rows_[rows_.size() - 1 - north][column] != '.') return true;
    }
    return false;
  }

  Points ends;
  std::vector<double> optima_m;

 private:
  Vector3 PlaceOf(size_t column, size_t row) const {
    return {10.0 * column, 10.0 * (rows_.size() - 1 - row)};
  }

  std::vector<std::string> rows_;
};

class GridMaps : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(MovingAi, GridMaps,
                         testing::Values("8room_000", "Berlin_0_256", "Boston_0_512"),
                         [](const auto& info) { return info.param; });

TEST_P(GridMaps, EveryProblemIsSolvedNoWorseThanThePublishedOptimum) {
  const std::string path = DataFile(absl::StrCat("oracles/", GetParam(), ".map"));
  SKIP_WITHOUT(path);
  const GridMap map(path);
  ASSERT_GT(map.optima_m.size(), 900);
  const PlanAnswer answer =
      Must(Router(map.MakeWorld(), CullerMode::kCpu).Ask({{map.ends.view()}}));
  double worst = 0;
  double mean = 0;
  for (size_t i = 0; i < answer.routes.size(); ++i) {
    const PlannedRoute& route = answer.routes[i];
    ASSERT_EQ(route.cost.status, RouteStatus::kOk) << i;
    for (size_t leg = 0; leg < route.ways.size(); ++leg) {
      ASSERT_FALSE(map.EntersClosedCell(route.points.view()[leg], route.points.view()[leg + 1]))
          << i;
    }
    worst = std::max(worst, route.cost.effort.length_m / map.optima_m[i]);
    mean += route.cost.effort.length_m / map.optima_m[i] / map.optima_m.size();
  }
  std::cout << "length over the optimum: mean " << mean << ", worst " << worst << '\n';
  EXPECT_LT(worst, 1.0001);
  EXPECT_LT(mean, 0.97);
}

std::shared_ptr<const World> Site(const std::string& terrain, const std::string& features) {
  return Must(ImportTerrain({.files = {DataFile("bench/" + terrain)},
                             .features = {{DataFile("sites/" + features)}}}))
      .world;
}

TEST(RealRoutes, MonacosCrossingsAreThoseOfGeosUnderEveryCuller) {
  SKIP_WITHOUT(DataFile("sites"));
  const auto world = Site("riviera_30m.tif", "monaco/monaco-2016.osm.pbf");
  const Points ends = SampleTownSegments(*world, 3000, TestSeed());
  const CostQuery query{.routes = {ends.view()}, .crossed = kAllClasses};
  const CostAnswer answer = Must(TestEngine(world, CullerMode::kNone)->Ask(query));
  for (const CullerMode mode : {CullerMode::kCpu, CullerMode::kGpu}) {
    EXPECT_TRUE(Must(TestEngine(world, mode)->Ask(query)).crossings == answer.crossings);
  }
  EXPECT_GT(answer.crossings.size(), 15'000);
  GeosCrossings geos(*world);
  std::span<const Crossing> rest = answer.crossings;
  for (size_t i = 0; i < answer.routes.size(); rest = rest.subspan(answer.crossing_counts[i++])) {
    const Vector3 from = ends.view()[2 * i];
    const Vector3 to = ends.view()[2 * i + 1];
    EXPECT_EQ(geos.CountDisagreements(from, to, rest.first(answer.crossing_counts[i]),
                                      geos.Cross(from, to)),
              0)
        << i;
  }
}

TEST(RealRoutes, MinLinkHasFewerLegsThanCrossCountryInMonaco) {
  SKIP_WITHOUT(DataFile("sites"));
  const auto world = Site("riviera_30m.tif", "monaco/monaco-2016.osm.pbf");
  const Points ends = SampleTownSegments(*world, 60, 1);
  Router router(world, CullerMode::kCpu);
  const PlanAnswer cheapest = Must(router.Ask({{ends.view()}}));
  const PlanAnswer fewest =
      Must(router.Ask({.waypoints = {ends.view()}, .search = {PlanMode::kMinLink}}));
  std::array<double, 2> legs{};
  std::array<double, 2> times_s{};
  int found = 0;
  for (size_t i = 0; i < cheapest.routes.size(); ++i) {
    if (cheapest.routes[i].cost.status != RouteStatus::kOk) continue;
    ASSERT_EQ(fewest.routes[i].cost.status, RouteStatus::kOk);
    EXPECT_LE(fewest.routes[i].ways.size(), cheapest.routes[i].ways.size());
    ++found;
    for (const int mode : {0, 1}) {
      const PlannedRoute& route = (mode == 0 ? cheapest : fewest).routes[i];
      legs[mode] += route.ways.size();
      times_s[mode] += route.cost.effort.time_s;
    }
  }
  std::cout << found << " routes: " << legs[0] / found << " legs across country and "
            << legs[1] / found << " by min-link, which takes " << times_s[1] / times_s[0]
            << " times as long\n";
  EXPECT_GT(found, 50);
  EXPECT_LT(legs[1], 0.6 * legs[0]);
}

TEST(RealRoutes, NothingCutsAMainRoadOfMonacoThatIsOpen) {
  SKIP_WITHOUT(DataFile("sites"));
  const auto world =
      Must(ImportTerrain({.files = {DataFile("sites/monaco/N43E007.hgt.zip")},
                          .features = {{DataFile("sites/monaco/monaco-2016.osm.pbf")}}}))
          .world;
  Router router(world, CullerMode::kCpu);
  router.options.mover = Mover::Wheeled();
  const FeatureSet& set = world->features();
  int driven = 0;
  for (uint32_t i = 0; i < set.size(); ++i) {
    if (set[i].shape != Shape::kLine ||
        SurfaceOfWay(set, i, router.options.mover) != Surface::kMainRoad) {
      continue;
    }
    const Path line = set.VerticesOf(set.PathsOf(set[i]).front());
    const RouteCost cost =
        router.Cost({line.begin(), line.end()}, std::vector(line.size() - 1, router.IdOf(i)));
    EXPECT_EQ(cost.status, RouteStatus::kOk)
        << router.IdOf(i) << " by " << router.IdOf(cost.feature);
    ++driven;
  }
  EXPECT_GT(driven, 400);
}

// From Sant Julià de Lòria to Pas de la Casa, which is about 35 km by the main road.
TEST(RealRoutes, AndorraCanBeDrivenAcross) {
  SKIP_WITHOUT(DataFile("sites"));
  Router router(Site("pyrenees_30m.tif", "andorra/andorra.osm.pbf"), CullerMode::kCpu);
  router.options.mover = Mover::Wheeled();
  const PlannedRoute route =
      router.Plan({{375'970, 4'702'360}, {396'010, 4'710'960}}, {PlanMode::kNetwork});
  EXPECT_NEAR(route.cost.effort.length_m, 35'000, 2000);
}

}  // namespace
}  // namespace ridgeline
