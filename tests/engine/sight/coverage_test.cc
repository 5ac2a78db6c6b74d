// What several observers see, from how low, and which are worth having.
#include <cmath>
#include <numeric>

#include "engine/coverage/site_choice.h"
#include "tests/support/dice.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using testing::ElementsAre;
using testing::FloatNear;

template <typename Value>
Value CellAt(const CoverageAnswer& answer, const std::vector<Value>& cells, const Vector3& place) {
  return cells.at(static_cast<size_t>(answer.grid.RowOf(place)) * answer.grid.columns +
                  answer.grid.ColumnOf(place));
}

Points CentresOf(const CellGrid& grid, double height_m) {
  Points centres;
  for (int row = 0; row < grid.rows; ++row) {
    for (int column = 0; column < grid.columns; ++column)
      centres.Add(grid.CentreOf(column, row) + Vector3{0, 0, height_m});
  }
  return centres;
}

std::vector<SightStatus> SeenFrom(TestEngine& engine, const Vector3& eye, const Points& targets) {
  const Points eyes(std::vector(targets.size(), eye));
  return Must(engine->Ask(SightQuery{eyes.view(), targets.view(), WorkingFrameWith(true)}))
      .statuses;
}

TEST(Coverage, CountsAreThoseOfLinesWithinEachOnesRangeAndSector) {
  const Terrain terrain = TownGrounds().front().make(TestSeed());
  const auto world = terrain.MakeWorld(AwkwardTown(terrain, TestSeed()));
  TestEngine engine(world, CullerMode::kCpu);
  TestEngine exact(world, CullerMode::kNone);
  const Vector3 corner{terrain.layout.west_m, terrain.layout.north_m};
  const Points eyes =
      PointsOf({corner + Vector3{101.1, -90.2, 60}, corner + Vector3{250.3, -120.4, 35},
                corner + Vector3{180.5, -260.6, 80}});
  const std::vector<double> radii_m{150, HUGE_VAL, 220};
  const std::vector<Sector> sectors{{0, 360}, {200, 300}, {310, 45}};
  const CoverageAnswer answer = Must(engine->Ask(CoverageQuery{.observers = eyes.view(),
                                                               .frame = WorkingFrameWith(true),
                                                               .radii_m = radii_m,
                                                               .sectors = sectors,
                                                               .target_height_m = 2,
                                                               .cell_size_m = 3}));

  const Points centres = CentresOf(answer.grid, 2);
  std::vector<uint16_t> counts(centres.size());
  for (size_t i = 0; i < eyes.size(); ++i) {
    const std::vector<SightStatus> statuses = SeenFrom(exact, eyes.view()[i], centres);
    uint64_t seen = 0;
    for (size_t cell = 0; cell < counts.size(); ++cell) {
      const Vector3 step = centres.view()[cell] - eyes.view()[i];
      const double turn_deg =
          std::fmod(std::atan2(step.x, step.y) * 180 / M_PI - sectors[i].from_deg + 720, 360);
      const double width_deg =
          i == 0 ? 360 : std::fmod(sectors[i].to_deg - sectors[i].from_deg + 360, 360);
      if (statuses[cell] != SightStatus::kVisible || PlanLength(step) > radii_m[i] ||
          turn_deg > width_deg)
        continue;
      ++counts[cell];
      ++seen;
    }
    EXPECT_EQ(answer.seen_cells[i], seen);
  }
  EXPECT_TRUE(answer.counts == counts);
  EXPECT_GT(std::ranges::count(counts, 2), 0);
}

TEST(Coverage, TheLeastHeightBehindAWallIsBySimilarTriangles) {
  TestEngine engine(
      Terrain::Flat(41, 41, 10, 0).MakeWorld({Building("b", {Rectangle(100, 0, 110, 400)}, 12)}),
      CullerMode::kCpu);
  const Points eyes = PointsOf({{50, 200, 2}, {390, 200, 2}});
  const std::vector<double> radii_m{300, 100};
  CoverageQuery query{.observers = eyes.view(),
                      .frame = WorkingFrameWith(true),
                      .curvature = Curvature::FlatEarth(),
                      .radii_m = radii_m,
                      .cell_size_m = 5,
                      .want_min_heights = true};
  CoverageAnswer answer = Must(engine->Ask(query));
  const auto least_at = [&](double x, double y) {
    return CellAt(answer, answer.min_heights_m, {x, y});
  };
  EXPECT_EQ(least_at(80, 200), 0);
  EXPECT_THAT(least_at(200, 200), FloatNear(32.025, 0.03));
  EXPECT_THAT(least_at(105, 200), FloatNear(13.025, 0.03));
  EXPECT_EQ(least_at(300, 200), 0);
  EXPECT_TRUE(std::isnan(least_at(350, 20)));

  query.on_roofs = true;
  query.target_height_m = 1.5;
  answer = Must(engine->Ask(query));
  EXPECT_THAT(least_at(105, 200), FloatNear(1.025, 0.03));
  EXPECT_EQ(CellAt(answer, answer.counts, {105, 200}), 1);
  EXPECT_EQ(CellAt(answer, answer.counts, {115, 200}), 0);
}

TEST(Coverage, ATargetIsSeenAtItsLeastHeightAndNotJustUnder) {
  const auto world = Hills();
  TestEngine engine(world, CullerMode::kCpu);
  TestEngine exact(world, CullerMode::kNone);
  const Points eyes = PointsOf({{1'000, 1'200, 5}, {4'000, 3'300, 12}});
  const CoverageAnswer answer = Must(engine->Ask(CoverageQuery{.observers = eyes.view(),
                                                               .frame = WorkingFrameWith(true),
                                                               .cell_size_m = 70,
                                                               .want_min_heights = true}));
  for (const double lower_m : {0.0, 0.051}) {
    Points targets = CentresOf(answer.grid, 0);
    std::ranges::transform(answer.min_heights_m, targets.z.begin(),
                           [&](float least_m) { return least_m - lower_m; });
    const std::array seen{SeenFrom(exact, eyes.view()[0], targets),
                          SeenFrom(exact, eyes.view()[1], targets)};
    for (size_t cell = 0; cell < targets.size(); ++cell)
      ASSERT_EQ(seen[0][cell] == SightStatus::kVisible || seen[1][cell] == SightStatus::kVisible,
                lower_m == 0)
          << cell;
  }
}

TEST(Coverage, ItChoosesOneSiteForEachSideOfARidge) {
  const auto ridge =
      Terrain::FromFunction(101, 41, 10, [](double x, double /*y*/) { return x == 600 ? 200 : 0; });
  TestEngine engine(ridge.MakeWorld(), CullerMode::kCpu);
  const Points sites = PointsOf({{900, 100, 5}, {100, 100, 5}, {200, 300, 5}, {0, 0, 5}});
  const Points area = PointsOf({{395, 95}, {705, 95}, {705, 205}, {395, 205}});
  const CoverageAnswer answer = Must(engine->Ask(CoverageQuery{.observers = sites.view(),
                                                               .frame = WorkingFrameWith(true),
                                                               .area = area.view(),
                                                               .choose = 3}));
  EXPECT_THAT(answer.chosen, ElementsAre(1, 0));
  EXPECT_THAT(answer.added_cells, ElementsAre(21 * 11, 10 * 11));
  EXPECT_EQ(answer.area_cells, 31 * 11);
}

TEST(Coverage, AnExchangeMendsAGreedyChoice) {
  const std::vector<CellSet> sites{{{2, 6}}, {{0, 5}}, {{5, 5}}};
  const std::vector<ChosenSite> chosen = Must(ChooseSites(sites, 10, 2, absl::OkStatus));
  ASSERT_EQ(chosen.size(), 2);
  EXPECT_EQ(chosen[0].added_cells + chosen[1].added_cells, 10);
}

TEST(Coverage, ItNamesABadObserverAndStopsWhenCancelled) {
  TestEngine engine(Hills(), CullerMode::kCpu);
  Points eyes = PointsOf({{100, 100, 2}, {-500, 100, 2}});
  CoverageQuery query{.observers = eyes.view(), .frame = WorkingFrameWith(true)};
  EXPECT_THAT(engine->Ask(query).status(),
              IsError(absl::StatusCode::kInvalidArgument, "observer 1 is off the terrain"));
  eyes.x[1] = 500;
  std::stop_source stop;
  std::vector<double> shares;
  query.on_progress = [&](double share) {
    shares.push_back(share);
    stop.request_stop();
  };
  EXPECT_TRUE(absl::IsCancelled(
      engine->Ask(engine->shared_world(), query, {.cancelled = stop.get_token()}).status()));
  EXPECT_THAT(shares, ElementsAre(0.5));
}

}  // namespace

}  // namespace ridgeline
