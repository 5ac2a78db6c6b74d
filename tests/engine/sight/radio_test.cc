// Radio loss, against the ITU's validation logs and cases that can be worked by hand.
#include <cmath>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "cpu_exact/radio/propagation.h"
#include "tests/support/files.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/worlds.h"

namespace ridgeline {
namespace {

using Fields = std::vector<std::string>;

std::vector<Fields> ReadRows(const std::string& path) {
  std::vector<Fields> rows;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) rows.push_back(absl::StrSplit(line, ','));
  return rows;
}

RadioPath ReadItuProfile(const std::string& path) {
  RadioPath profile;
  bool is_within = false;
  for (const Fields& row : ReadRows(path)) {
    if (row[0].starts_with("{")) is_within = row[0].starts_with("{Begin of Profile");
    double km = 0;
    if (!is_within || !absl::SimpleAtod(row[0], &km)) continue;
    profile.ground.push_back({1e3 * km, std::stod(row[1])});
    profile.tops.push_back({1e3 * km, std::stod(row[1]) + std::stod(row[3])});
  }
  return profile;
}

TEST(RadioModel, ItMatchesTheValidationLogsOfP1812) {
  const std::string folder = DataFile("radio/p1812");
  SKIP_WITHOUT(folder);
  int logs = 0;
  double worst_db = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder + "/results")) {
    const std::string name = entry.path().filename();
    if (!name.ends_with("_log.csv")) continue;
    SCOPED_TRACE(name);
    std::map<std::string, double> log;
    for (const Fields& row : ReadRows(entry.path())) {
      if (double value = 0; row.size() > 3 && absl::SimpleAtod(row[3], &value))
        log.emplace(row[0], value);
    }
    RadioPath path = ReadItuProfile(folder + "/profiles/" +
                                    name.substr(0, name.rfind('_', name.size() - 9)) + ".csv");
    path.from_m = log.at("hts (m)");
    path.to_m = log.at("hrs (m)");
    path.sea_share = log.at("w");
    const Radio radio{1e9 * log.at("f (GHz)"), log.at("pol") == 1};
    const auto expect = [&](const char* label, double db) {
      EXPECT_NEAR(db, log.at(label), 0.1) << label;
      worst_db = std::max(worst_db, std::abs(db - log.at(label)));
    };
    expect("Lbfs", FreeSpaceDb(std::hypot(path.length_m(), path.from_m - path.to_m), radio));
    path.earth_radius_m = 1e3 * log.at("ae (km)");
    expect("Ld50 (dB)", DeltaBullington(path, radio).loss_db);
    path.earth_radius_m = 3 * kEarthRadiusM;
    const Diffraction ducted = DeltaBullington(path, radio);
    expect("Lbulla (dB)", ducted.edge.loss_db);
    expect("Lbulls (dB)", ducted.smooth_bullington_db);
    expect("Ldsph (dB)", ducted.spherical_earth_db);
    expect("Ldb (dB)", ducted.loss_db);
    if (log.at("p (%)") == 50) {
      EXPECT_NEAR(TroposcatterDb(path.length_m(), log.at("th (mrad)") / 1e3, radio),
                  log.at("Lbs (dB)") + 0.15 * (log.at("N0 ") - 325), 0.01);
    }
    ++logs;
  }
  EXPECT_EQ(logs, 54);
  std::cout << "the worst difference is " << worst_db << " dB\n";
}

RadioLoss LossOf(TestEngine& engine, const Vector3& from, const Vector3& to, double mhz,
                 Curvature curvature = Curvature::FlatEarth()) {
  const Points ends = PointsOf({from, to});
  return Must(engine->Ask(ProfileQuery{.from = ends.view().Slice(0, 1),
                                       .to = ends.view().Slice(1, 2),
                                       .frame = WorkingFrameWith(true),
                                       .curvature = curvature,
                                       .frequency_hz = mhz * 1e6}))
      .losses.at(0);
}

// They are of another model, at stated percentages, so only a gross difference is a fault.
TEST(RadioModel, ItIsReportedBesideLongleyRice) {
  const std::string folder = DataFile("radio/itm");
  SKIP_WITHOUT(folder);
  const std::vector<Fields> cases = ReadRows(folder + "/p2p.csv");
  size_t row = 0;
  for (const Fields& heights : ReadRows(folder + "/pfls.csv")) {
    const Fields& given = cases.at(++row);
    const int steps = std::stoi(heights[0]);
    const double step_m = std::stod(heights[1]);
    TestEngine engine(
        Terrain::FromFunction(steps + 1, 3, step_m,
                              [&](double x, double /*y*/) {
                                return std::stod(heights.at(2 + std::lround(x / step_m)));
                              })
            .MakeWorld(),
        CullerMode::kNone);
    const RadioLoss loss =
        LossOf(engine, {0, step_m, std::stod(given[0])},
               {steps * step_m, step_m, std::stod(given[1])}, std::stod(given[5]), {});
    std::cout << steps * step_m / 1e3 << " km at " << given[5] << " MHz: " << loss.total_db()
              << " dB beside " << std::stod(given[12]) << "\n";
    EXPECT_TRUE(loss.status == RadioStatus::kScatter ||
                std::abs(loss.total_db() - std::stod(given[12])) < 30);
  }
  EXPECT_EQ(row, 5);
}

TEST(RadioLinks, ABuildingIsAKnifeEdgeAndWoodsAddTheirDepth) {
  TestEngine engine(Terrain::Flat(201, 41, 10, 0)
                        .MakeWorld({Wall("wall", {{1'000, 0}, {1'000, 100}}, 110, 0.01),
                                    Forest("wood", {Rectangle(500, 150, 600, 250)}, 120, 0.1)}),
                    CullerMode::kCpu);
  const RadioLoss open = LossOf(engine, {0, 350, 100}, {2'000, 350, 100}, 1'000);
  EXPECT_NEAR(open.free_space_db, 92.448 + 20 * std::log10(2), 1e-3);
  EXPECT_EQ(open.total_db(), open.free_space_db);

  const double nu = 10 * std::sqrt(2 / 0.299792458 * (2 / 1'000.0));
  const double knife_db = 6.9 + 20 * std::log10(std::hypot(nu - 0.1, 1) + nu - 0.1);
  const RadioLoss walled = LossOf(engine, {0, 50, 100}, {2'000, 50, 100}, 1'000);
  EXPECT_NEAR(walled.diffraction_db, knife_db + (1 - std::exp(-knife_db / 6)) * 10.04, 0.01);
  EXPECT_EQ(LossOf(engine, {2'000, 50, 100}, {0, 50, 100}, 1'000).total_db(), walled.total_db());

  const double most_db = 1.37 * std::pow(1'000, 0.42);
  EXPECT_NEAR(LossOf(engine, {0, 200, 100}, {2'000, 200, 100}, 1'000).foliage_db,
              most_db * (1 - std::exp(-20 / most_db)), 0.01);
}

TEST(RadioLinks, WhereTheModelDoesNotApplyThereIsAStatusAndNoFigure) {
  const auto holed = Terrain::FromFunction(
      301, 5, 1'000, [](double x, double y) { return x == 5'000 && y == 4'000 ? NAN : 0; });
  TestEngine engine(holed.MakeWorld({Building("hall", {Rectangle(0, 0, 50, 50)}, 10),
                                     Building("mast", {Rectangle(100, 100, 102, 102)}, 50)}),
                    CullerMode::kCpu);
  const auto status_of = [&](const Vector3& from, const Vector3& to, double mhz = 900) {
    const RadioLoss loss = LossOf(engine, from, to, mhz, {});
    EXPECT_EQ(std::isnan(loss.total_db()), loss.status != RadioStatus::kOk);
    return loss.status;
  };
  EXPECT_EQ(status_of({101, 101, 30}, {9'000, 100, 2}), RadioStatus::kOk);
  EXPECT_EQ(status_of({25, 25, 11}, {25, 25, 500}), RadioStatus::kOk);
  EXPECT_EQ(status_of({200, 200, 0}, {900, 200, 0}), RadioStatus::kOk);
  EXPECT_EQ(status_of({25, 25, 2}, {900, 100, 2}), RadioStatus::kIndoors);
  EXPECT_EQ(status_of({900, 100, 2}, {25, 25, 2}), RadioStatus::kIndoors);
  EXPECT_EQ(status_of({200, 200, 2}, {900, 100, 2}, 5), RadioStatus::kOutOfBand);
  EXPECT_EQ(status_of({200, 200, 2}, {201, 200, 2}), RadioStatus::kTooShort);
  EXPECT_EQ(status_of({200, 3'900, 2}, {9'000, 3'900, 2}), RadioStatus::kNoData);
  EXPECT_EQ(status_of({200, 200, 10}, {290'000, 200, 10}), RadioStatus::kScatter);
  EXPECT_EQ(status_of({200, 200, -3}, {900, 200, 2}), RadioStatus::kBadEnd);
}

TEST(RadioLinks, AMapHasEachCellsLink) {
  TestEngine engine(Hills(), CullerMode::kCpu);
  const ViewshedPlan plan = Must(engine->Ask(ViewshedQuery{.observer = {3'000, 3'000, 15},
                                                           .frame = WorkingFrameWith(true),
                                                           .target_height_m = 2,
                                                           .radius_m = 2'000,
                                                           .cell_size_m = 400,
                                                           .radio = Radio{150e6}}));
  const ViewshedTile tile = Must(engine->Ask(ViewshedTileQuery{plan}));
  for (int cell = 0; cell < std::ssize(tile.statuses); ++cell) {
    const Vector3 target =
        plan.CentreOf(cell % plan.columns, cell / plan.columns) + Vector3{0, 0, 2};
    const double expected_db =
        PlanLength(target - plan.query.observer) > 2'000
            ? NAN
            : LossOf(engine, plan.query.observer, target, 150, {}).total_db();
    EXPECT_THAT(tile.losses_db[cell],
                testing::NanSensitiveFloatEq(static_cast<float>(expected_db)));
  }
}

}  // namespace

}  // namespace ridgeline
