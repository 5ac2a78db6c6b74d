#include "tests/support/oracles/sheet_oracle.h"

#include <algorithm>
#include <cmath>

#include "terrain/features/feature_builder.h"
#include "tests/support/dice.h"

namespace ridgeline {
namespace {

Vector3 TurnedBy(const Vector3& a, double radians) {
  return {a.x * std::cos(radians) - a.y * std::sin(radians),
          a.x * std::sin(radians) + a.y * std::cos(radians)};
}

double RollingHills(const Vector3& at) {
  return 300 + 70 * std::sin(at.x / 610) * std::cos(at.y / 470) +
         9 * std::sin(at.x / 83 + at.y / 61);
}

// At 45°, and in whole metres, as SRTM is.
SheetOracle InDegrees(uint64_t seed) {
  Dice dice(seed);
  SheetOracle oracle;
  oracle.Add({{}, {45, 62}, 0.02, 6.4e6}, 260, 170, [&](const Vector3& at) {
    return PlanLength(at - Vector3{900, 700}) < 200 || dice.Below(3'000) == 0
               ? NAN
               : std::round(RollingHills(at) + dice.Between(-4, 4));
  });
  return oracle;
}

// Lines bow by whole cells.
SheetOracle NearAPole(uint64_t seed) {
  Dice dice(seed);
  SheetOracle oracle;
  oracle.Add({{5e5, 7e6}, {22, 31}, -0.4, 1.2e5}, 300, 240,
             [&](const Vector3& at) { return RollingHills(at) + dice.Between(-2, 2); });
  return oracle;
}

// A turned survey with holes that stands over the country, one that is sunk into it and hangs over
// its edge, and a neighbour across a narrow gap.
SheetOracle WithInsets(uint64_t seed) {
  Dice dice(seed);
  SheetOracle oracle;
  oracle.Add({{-300, 200}, {4, 4}, 0.5}, 200, 150, [&](const Vector3& at) {
    return std::sin(at.x / 40) * std::sin(at.y / 55) > 0.9
               ? NAN
               : RollingHills(at) + 12 + dice.Between(-0.5, 0.5);
  });
  oracle.Add({{2'900, -1'000}, {10, 10}}, 90, 120,
             [&](const Vector3& at) { return RollingHills(at) - 15; });
  oracle.Add({{0, 3'460}, {30, 30}}, 100, 30, RollingHills);
  oracle.Add({{}, {30, 40}, 0, 6.4e6}, 200, 150,
             [&](const Vector3& at) { return std::round(RollingHills(at) + dice.Between(-2, 2)); });
  return oracle;
}

}  // namespace

GridPoint FannedPosts::ToGrid(const Vector3& place) const {
  Vector3 at = TurnedBy(place - middle, -turn_radians);
  if (apex_m != HUGE_VAL)
    at = {apex_m * std::atan2(at.x, apex_m - at.y), apex_m - std::hypot(at.x, apex_m - at.y)};
  return {(heights.columns() + 1) / 2.0 + at.x / spacing_m.x,
          (heights.rows() + 1) / 2.0 - at.y / spacing_m.y};
}

Vector3 FannedPosts::ToWorking(const GridPoint& at) const {
  Vector3 place{(at.u - (heights.columns() + 1) / 2.0) * spacing_m.x,
                ((heights.rows() + 1) / 2.0 - at.v) * spacing_m.y};
  if (apex_m != HUGE_VAL)
    place = {(apex_m - place.y) * std::sin(place.x / apex_m),
             apex_m - (apex_m - place.y) * std::cos(place.x / apex_m)};
  return middle + TurnedBy(place, turn_radians);
}

double FannedPosts::HeightAt(const Vector3& place, double beyond) const {
  const auto [u, v, z] = ToGrid(place);
  if (std::min(u, v) < 1 - beyond || u > heights.columns() + beyond || v > heights.rows() + beyond)
    return NAN;
  const double east = u - std::floor(u);
  const double south = v - std::floor(v);
  const auto post = [&, u = u, v = v](int right, int down) -> double {
    return heights(std::clamp(static_cast<int>(u) + right - 1, 0, heights.columns() - 1),
                   std::clamp(static_cast<int>(v) + down - 1, 0, heights.rows() - 1));
  };
  return (1 - std::max(east, south)) * post(0, 0) + std::min(east, south) * post(1, 1) +
         std::abs(east - south) * (east >= south ? post(1, 0) : post(0, 1));
}

void SheetOracle::Add(FannedPosts lattice, int columns, int rows,
                      const std::function<double(const Vector3&)>& height) {
  lattice.heights = Grid<float>(columns, rows);
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      lattice.heights(column, row) =
          static_cast<float>(height(lattice.ToWorking({column + 1.0, row + 1.0})));
  }
  sheets.push_back(std::move(lattice));
}

std::shared_ptr<const World> SheetOracle::MakeWorld(const std::vector<FeatureDraft>& drafts) const {
  std::vector<Sheet> made;
  for (const FannedPosts& own : sheets) {
    const int columns = own.heights.columns();
    const int rows = own.heights.rows();
    Grid<float> posts(columns + 2, rows + 2);
    for (int row = 0; row < rows; ++row)
      std::copy_n(&own.heights(0, row), columns, &posts(1, row + 1));
    Sheet::RepeatEdges(posts);
    const auto to_working = [&](std::span<double> u, std::span<double> v) {
      for (size_t i = 0; i < u.size(); ++i) {
        const Vector3 place = own.ToWorking({u[i], v[i]});
        u[i] = place.x;
        v[i] = place.y;
      }
    };
    const auto to_grid = [&](std::span<double> x, std::span<double> y) {
      for (size_t i = 0; i < x.size(); ++i) {
        const GridPoint at = own.ToGrid({x[i], y[i]});
        x[i] = at.u;
        y[i] = at.v;
      }
    };
    const Vector3 first = own.ToWorking({1, 1});
    const bool is_aligned = own.apex_m == HUGE_VAL && own.turn_radians == 0;
    made.emplace_back(is_aligned
                          ? SheetMap(PostLayout{first.x, first.y, own.spacing_m.x, own.spacing_m.y},
                                     columns, rows)
                          : SheetMap::Fit(to_working, to_grid, columns, rows).value(),
                      std::move(posts));  // NOLINT(*-optional-access)
  }
  Ground ground(std::move(made));
  FeatureBuilder builder(ground);
  for (const FeatureDraft& draft : drafts) builder.Add(draft);
  FeatureSet features = std::move(builder).Finish();
  return std::make_shared<World>(std::move(ground), Georeference(), std::move(features));
}

double SheetOracle::HeightAt(const Vector3& place) const {
  for (const double beyond : {0.0, 0.5}) {
    for (const FannedPosts& sheet : sheets) {
      if (const double height_m = sheet.HeightAt(place, beyond); !std::isnan(height_m))
        return height_m;
    }
  }
  return NAN;
}

// Between two steps the ground can rise by no more than `kDoubtM`, and the line can clip no more
// than the corner of a void. So `visible` allows `no_data`, which the caller must keep rare.
std::optional<SightStatus> SheetOracle::Sight(const SightLine& line) const {
  constexpr double kStepM = 0.2;
  constexpr double kDoubtM = 0.15;
  const int steps = 1 + static_cast<int>(PlanLength(line.to - line.from) / kStepM);
  double least_m = HUGE_VAL;
  bool meets_void = false;
  for (int step = 0; step <= steps; ++step) {
    const Vector3 at = line.At(1.0 * step / steps);
    const double clearance_m = at.z - HeightAt(at);
    if (clearance_m < -0.01) return SightStatus::kBlocked;
    meets_void = meets_void || std::isnan(clearance_m);
    least_m = std::fmin(least_m, clearance_m);
  }
  if (least_m < kDoubtM) return std::nullopt;
  return meets_void ? SightStatus::kNoData : SightStatus::kVisible;
}

std::vector<NamedSheets> AwkwardSheets() {
  return {{"in_degrees", InDegrees}, {"near_a_pole", NearAPole}, {"with_insets", WithInsets}};
}

}  // namespace ridgeline
