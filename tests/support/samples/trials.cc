#include "tests/support/samples/trials.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "absl/strings/str_format.h"
#include "tests/support/dice.h"

namespace ridgeline {
namespace {

Terrain Rough(int columns, int rows, double spacing_m, double relief_m, uint64_t seed) {
  Dice dice(seed);
  const double phase = dice.Between(0, 6);
  return Terrain::FromFunction(columns, rows, spacing_m, [&](double x, double y) {
    const double u = x / spacing_m;
    const double v = y / spacing_m;
    return relief_m * (std::sin(u / 47 + v / 61 + phase) + 0.3 * std::sin(u / 6) * std::cos(v / 5) +
                       dice.Between(0, 0.04));
  });
}

Terrain WithVoids(uint64_t seed) {
  Terrain terrain = Rough(70, 60, 10, 40, seed);
  Dice dice(seed);
  for (int patch = 0; patch < 25; ++patch) {
    const int column = dice.Whole(0, 69);
    const int row = dice.Whole(0, 59);
    for (int post = dice.Whole(1, 6); post > 0; --post) {
      terrain.heights(std::min(column + dice.Whole(0, 2), 69),
                      std::min(row + dice.Whole(0, 2), 59)) = kVoid;
    }
  }
  return terrain;
}

// Level ground with single posts and walls standing 300 m out of it, half a metre apart.
Terrain Cliffs(uint64_t seed) {
  Dice dice(seed);
  Terrain terrain = Terrain::FromFunction(150, 130, 0.5, [&](double x, double y) {
    return dice.OneIn(400) || (x == 30 && y > 40) ? dice.Between(5, 300) : -20;
  });
  terrain.layout.west_m = -3'456'789.25;
  return terrain;
}

// In cells from the first post.
std::array<double, 4> DrawPlan(const Terrain& terrain, Dice& dice) {
  const double last_u = terrain.heights.columns() - 0.5;
  const double last_v = terrain.heights.rows() - 0.5;
  double u = dice.Between(-0.5, last_u);
  double v = dice.Between(-0.5, last_v);
  double du = dice.Between(-0.5, last_u) - u;
  double dv = dice.Between(-0.5, last_v) - v;
  const int kind = dice.Whole(0, 9);
  if (kind < 2) {  // short, down to vertical
    const double scale = dice.OneIn(10) ? 0 : dice.Magnitude(1e-3, 0.3);
    du *= scale;
    dv *= scale;
  } else if (kind < 4) {  // from post to post, or to the middle of a cell or the raster's edge
    const double step = dice.OneIn(2) ? 1 : 0.5;
    for (double* value : {&u, &v, &du, &dv}) *value = std::round(*value / step) * step;
  } else if (kind < 7) {  // along an edge, or across diagonals through posts; perhaps a hair off
    constexpr std::array<std::array<int, 2>, 5> kHeadings{
        {{1, 0}, {0, 1}, {1, 1}, {1, -1}, {2, 1}}};
    const auto [east, south] = kHeadings.at(dice.Whole(0, 4));
    u = std::round(u);
    v = std::round(v);
    const double length = east == 0    ? dv
                          : south == 0 ? du
                                       : std::copysign(std::min(std::abs(du), std::abs(dv)), du);
    du = east * length;
    dv = south * length + (dice.OneIn(3) ? dice.Magnitude(1e-9, 1e-2) : 0);
  }
  return {u, v, std::clamp(u + du, -0.5, last_u), std::clamp(v + dv, -0.5, last_v)};
}

OracleLine DrawLine(const Terrain& terrain, bool above_ground, double refraction, Dice& dice) {
  const auto place = [&](double u, double v) {
    Vector3 point{terrain.layout.west_m + u * terrain.layout.spacing_x_m,
                  terrain.layout.north_m - v * terrain.layout.spacing_y_m,
                  dice.OneIn(6) ? 0 : dice.Magnitude(0.01, dice.OneIn(12) ? 1e7 : 300)};
    const double ground_m = OracleHeight(terrain, point.x, point.y);
    if (!above_ground && !std::isnan(ground_m)) point.z += ground_m;
    return point;
  };
  const auto [u0, v0, u1, v1] = DrawPlan(terrain, dice);
  OracleLine line{place(u0, v0), place(u1, v1), above_ground, refraction};

  if (dice.OneIn(2)) {  // Moved up or down until it is a hair from the 1 mm rule.
    const double clearance_m = AskOracle(terrain, line).value_or(OracleAnswer()).least_clearance_m;
    const double shift_m =
        -1e-3 - clearance_m + (dice.OneIn(2) ? 1 : -1) * dice.Magnitude(1e-5, 0.3);
    line.from.z += std::isfinite(shift_m) ? shift_m : 0;
    line.to.z += std::isfinite(shift_m) ? shift_m : 0;
  }
  if (dice.OneIn(40)) {
    const std::array values{&line.from.x, &line.from.y, &line.from.z,
                            &line.to.x,   &line.to.y,   &line.to.z};
    *values.at(dice.Whole(0, 5)) =
        std::array<double, 5>{NAN, HUGE_VAL, -HUGE_VAL, -1e300, -9e6}.at(dice.Whole(0, 4));
  }
  return line;
}

}  // namespace

void PrintTo(const NamedTerrain& terrain, std::ostream* out) { *out << terrain.name; }

Terrain RoughFarFromOrigin(uint64_t seed) {
  Terrain terrain = Rough(140, 110, 30, 200, seed);
  terrain.layout = {7'654'321.123, 9'876'543.21, 30.7, 19.3};
  return terrain;
}

// Cells so large that a line can dip into the ground between two edges that it clears.
Terrain CoarseSea(uint64_t seed) { return Rough(12, 9, 9'000, 0.5, seed); }

std::vector<NamedTerrain> AwkwardTerrains() {
  return {{"rough_far_from_origin", RoughFarFromOrigin},
          {"voids", WithVoids},
          {"cliffs", Cliffs},
          {"coarse_sea", CoarseSea},
          {"flat", [](uint64_t) { return Terrain::Flat(40, 30, 25, -412); }},
          {"long_east_west", [](uint64_t seed) { return Rough(1300, 9, 30, 300, seed); }},
          {"long_north_south", [](uint64_t seed) { return Rough(11, 1100, 30, 300, seed); }},
          {"one_row", [](uint64_t seed) { return Rough(90, 1, 10, 30, seed); }}};
}

Trial::Trial(const Terrain& terrain, bool above_ground, double refraction, size_t count,
             uint64_t seed)
    : above_ground(above_ground), refraction(refraction) {
  Dice dice(seed);
  while (expected.size() < count) {
    const OracleLine line = DrawLine(terrain, above_ground, refraction, dice);
    lines.from.Add(line.from);
    lines.to.Add(line.to);
    expected.push_back(AskOracle(terrain, line));
  }
}

SightQuery Trial::Query(bool want_hits) const {
  return {lines.from.view(), lines.to.view(), WorkingFrameWith(above_ground), Curvature(refraction),
          want_hits};
}

std::vector<std::string> Trial::Mistakes(const SightAnswer& answer) const {
  std::vector<std::string> mistakes;
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::optional<OracleAnswer>& truth = expected[i];
    if (!truth.has_value()) continue;
    const Vector3 from = lines.from.view()[i];
    const Vector3 to = lines.to.view()[i];
    std::string mistake;
    if (answer.statuses.at(i) != truth->status) {
      mistake = testing::PrintToString(answer.statuses[i]) + " and not " +
                testing::PrintToString(truth->status);
    } else if (answer.hits.size() > 0 && truth->hit_fraction.has_value()) {
      const double t = *truth->hit_fraction;
      const double miss_m = std::hypot(answer.hits.x[i] - std::lerp(from.x, to.x, t),
                                       answer.hits.y[i] - std::lerp(from.y, to.y, t));
      if (!(miss_m <= 1e-6 + 2e-5 * std::hypot(to.x - from.x, to.y - from.y))) {
        mistake = absl::StrFormat("hit %g m from the oracle's", miss_m);
      }
    }
    if (mistake.empty()) continue;
    mistakes.push_back(
        absl::StrFormat("(%.17g, %.17g, %.17g) to (%.17g, %.17g, %.17g), clearance %g: %s", from.x,
                        from.y, from.z, to.x, to.y, to.z, truth->least_clearance_m, mistake));
  }
  return mistakes;
}

uint64_t TestSeed() {
  const char* text = std::getenv("RIDGELINE_SEED");
  return text == nullptr ? 1 : std::stoull(text);
}

}  // namespace ridgeline
