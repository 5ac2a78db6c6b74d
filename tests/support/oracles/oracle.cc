#include "tests/support/oracles/oracle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace ridgeline {
namespace {

using Real = long double;

struct Point {
  Real x, y, z;
};
using Triangle = std::array<Point, 3>;

// The answer is taken twice, with these on either side of the product's own.
struct Tolerances {
  Real rim_cells;
  Real touch_m;
  Real surface_m;
};
constexpr Tolerances kTight{3e-8, 1e-3 - 2e-6, 1e-8};
constexpr Tolerances kLoose{1e-5, 1e-3 + 2e-6, 1e-5};
constexpr Tolerances kNoRim{1e-15, kTight.touch_m, kTight.surface_m};

// The clearance a·t² + b·t + c over one triangle, for t in [begin, end].
struct Interval {
  Real begin, end, a, b, c;

  Real At(Real t) const { return (a * t + b) * t + c; }
  Real Lowest() const {
    const Real end_or_begin = At(begin) < At(end) ? begin : end;
    return a > 0 ? std::clamp(-b / (2 * a), begin, end) : end_or_begin;
  }
  // Between `t` and `under`, the place nearest `t` at which the clearance is below `level`.
  Real FirstBelow(Real level, Real t, Real under) const {
    if (At(t) < level) return t;
    for (int i = 0; i < 70; ++i) (At((t + under) / 2) < level ? under : t) = (t + under) / 2;
    return under;
  }
};

// Corners number from −1 to `count`; the outermost lie on the raster's edge, half a pixel out.
Point Corner(const Terrain& terrain, int column, int row) {
  const int columns = terrain.heights.columns();
  const int rows = terrain.heights.rows();
  return {
      terrain.layout.west_m +
          std::clamp<Real>(column, -0.5, columns - 0.5) * terrain.layout.spacing_x_m,
      terrain.layout.north_m - std::clamp<Real>(row, -0.5, rows - 0.5) * terrain.layout.spacing_y_m,
      terrain.heights(std::clamp(column, 0, columns - 1), std::clamp(row, 0, rows - 1))};
}

std::optional<Interval> Clip(const Triangle& corners, const Point& from, const Point& to, Real sag,
                             Real rim) {
  // A corner's barycentric weight, which is linear along the line.
  const auto weight = [&](int corner, const Point& p) {
    const Point& own = corners[corner];
    const Point& a = corners[(corner + 1) % 3];
    const Point& b = corners[(corner + 2) % 3];
    return ((b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x)) /
           ((b.x - a.x) * (own.y - a.y) - (b.y - a.y) * (own.x - a.x));
  };
  Interval interval{0, 1, sag, to.z - from.z - sag, from.z};
  for (int corner = 0; corner < 3; ++corner) {
    const Real start = weight(corner, from);
    const Real change = weight(corner, to) - start;
    if (change == 0 && start < -rim) return std::nullopt;
    if (change > 0) interval.begin = std::max(interval.begin, (-rim - start) / change);
    if (change < 0) interval.end = std::min(interval.end, (-rim - start) / change);
    interval.c -= start * corners[corner].z;
    interval.b -= change * corners[corner].z;
  }
  return interval.begin <= interval.end ? std::optional(interval) : std::nullopt;
}

// Every known triangle that the line passes over, in order along it.
std::vector<Interval> Intervals(const Terrain& terrain, const Point& from, const Point& to,
                                Real sag, Real rim) {
  const auto cell_of = [&](const Point& p) {
    return std::array{
        static_cast<double>((p.x - terrain.layout.west_m) / terrain.layout.spacing_x_m),
        static_cast<double>((terrain.layout.north_m - p.y) / terrain.layout.spacing_y_m)};
  };
  const auto [u0, v0] = cell_of(from);
  const auto [u1, v1] = cell_of(to);
  const double reach = 2 * std::hypot(u1 - u0, v1 - v0);
  std::vector<Interval> intervals;
  for (int row = std::max(-1, static_cast<int>(std::min(v0, v1)) - 2);
       row < terrain.heights.rows() && row < std::max(v0, v1) + 1; ++row) {
    for (int column = std::max(-1, static_cast<int>(std::min(u0, u1)) - 2);
         column < terrain.heights.columns() && column < std::max(u0, u1) + 1; ++column) {
      if (std::abs((u1 - u0) * (row - v0) - (v1 - v0) * (column - u0)) > reach)
        continue;  // far off
      const Point north_west = Corner(terrain, column, row);
      const Point south_east = Corner(terrain, column + 1, row + 1);
      for (const Point& third :
           {Corner(terrain, column + 1, row), Corner(terrain, column, row + 1)}) {
        if (std::isnan(north_west.z + south_east.z + third.z)) continue;
        if (const auto interval = Clip({north_west, south_east, third}, from, to, sag, rim)) {
          intervals.push_back(*interval);
        }
      }
    }
  }
  std::ranges::sort(intervals, {}, &Interval::begin);
  return intervals;
}

Real Height(const Terrain& terrain, const Point& p, Real rim) {
  // A triangle that holds the point without any allowance is the one to believe.
  for (const Real allowance : {kNoRim.rim_cells, rim}) {
    const std::vector<Interval> under =
        Intervals(terrain, {p.x, p.y, 0}, {p.x, p.y, 0}, 0, allowance);
    if (!under.empty()) return -under.front().c;
  }
  return NAN;
}

bool IsOnTerrain(const Terrain& terrain, const Point& p, Real rim) {
  const Point first = Corner(terrain, -1, -1);
  const Point last = Corner(terrain, terrain.heights.columns(), terrain.heights.rows());
  const Real dx = rim * terrain.layout.spacing_x_m;
  const Real dy = rim * terrain.layout.spacing_y_m;
  return p.x >= first.x - dx && p.x <= last.x + dx && p.y <= first.y + dy && p.y >= last.y - dy;
}

// Joins the intervals in which the line is under the surface, and takes the first that goes deep.
std::optional<double> FirstHit(const std::vector<Interval>& intervals,
                               const Tolerances& tolerances) {
  Real entry = 0;
  Real exit = -1;
  for (const Interval& interval : intervals) {
    const Real lowest = interval.Lowest();
    if (interval.At(lowest) >= -tolerances.surface_m) continue;
    const Real begin = interval.FirstBelow(-tolerances.surface_m, interval.begin, lowest);
    if (begin > exit) entry = begin;
    exit = std::max(exit, interval.FirstBelow(-tolerances.surface_m, interval.end, lowest));
    if (interval.At(lowest) < -tolerances.touch_m) return static_cast<double>(entry);
  }
  return std::nullopt;
}

OracleAnswer Ask(const Terrain& terrain, const OracleLine& line, const Tolerances& tolerances) {
  std::array<Point, 2> ends{
      {{line.from.x, line.from.y, line.from.z}, {line.to.x, line.to.y, line.to.z}}};
  const auto any_end = [&ends](auto test) { return std::ranges::any_of(ends, test); };
  if (any_end([](const Point& p) { return !std::isfinite(p.x + p.y + p.z); }))
    return {SightStatus::kInvalid};
  if (any_end([&](const Point& p) { return !IsOnTerrain(terrain, p, tolerances.rim_cells); })) {
    return {SightStatus::kOutside};
  }
  bool buried = false;
  for (Point& end : ends) {
    const Real ground = Height(terrain, end, tolerances.rim_cells);
    buried = buried || (line.above_ground ? end.z : end.z - ground) < -tolerances.touch_m;
    if (line.above_ground) end.z += ground;
  }
  if (any_end([](const Point& p) { return std::isnan(p.z); })) {
    return {buried ? SightStatus::kBelowGround : SightStatus::kNoData};
  }

  const auto [from, to] = ends;
  const Real length = std::hypot(to.x - from.x, to.y - from.y);
  const Real sag = (1 - line.refraction) * length * length / (2 * 6'371'000);
  const std::vector<Interval> intervals = Intervals(terrain, from, to, sag, tolerances.rim_cells);
  OracleAnswer answer;
  Real known_until = 0;
  for (const Interval& interval : intervals) {
    if (interval.begin <= known_until) known_until = std::max(known_until, interval.end);
    answer.least_clearance_m =
        std::min(answer.least_clearance_m, static_cast<double>(interval.At(interval.Lowest())));
  }
  if (known_until < 1) answer.status = SightStatus::kNoData;
  answer.hit_fraction = FirstHit(intervals, tolerances);
  if (answer.hit_fraction.has_value()) answer.status = SightStatus::kBlocked;
  if (buried) answer.status = SightStatus::kBelowGround;
  return answer;
}

}  // namespace

std::optional<OracleAnswer> AskOracle(const Terrain& terrain, const OracleLine& line) {
  OracleAnswer tight = Ask(terrain, line, kTight);
  const OracleAnswer loose = Ask(terrain, line, kLoose);
  if (tight.status != loose.status) return std::nullopt;
  // On a very steep line even the tight allowance round a void's rim is millimetres of height.
  if (tight.status == SightStatus::kBlocked &&
      Ask(terrain, line, kNoRim).status == SightStatus::kNoData)
    return std::nullopt;
  if (tight.status != SightStatus::kBlocked ||
      std::abs(tight.hit_fraction.value_or(0) - loose.hit_fraction.value_or(0)) > 1e-5) {
    tight.hit_fraction.reset();
  }
  return tight;
}

double OracleHeight(const Terrain& terrain, double x, double y) {
  return static_cast<double>(Height(terrain, {x, y, 0}, kTight.rim_cells));
}

}  // namespace ridgeline
