#include "geometry/polynomial_map.h"

#include <Eigen/QR>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "geometry/points.h"

namespace ridgeline {
namespace {

constexpr int kFittedSide = 16;
constexpr int kCheckedSide = 65;
constexpr size_t kPointsAtOnce = 8;

// `share(i)` places the ith row or column, from −1 to 1.
template <typename Share>
Points LatticeOver(const Aabb& area, int side, Share share) {
  Points points;
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      points.Add({std::lerp(area.low.x, area.high.x, (1 + share(column)) / 2),
                  std::lerp(area.low.y, area.high.y, (1 + share(row)) / 2)});
    }
  }
  return points;
}

void SolveForCoefficients(const Points& nodes, const Points& images, PolynomialMap& map) {
  const auto degree = static_cast<int>(map.degree);
  // Small numbers keep the solver's rounding small.
  const Vector3 base = images.view()[images.size() / 2];
  Eigen::MatrixXd terms(nodes.size(), (degree + 1) * (degree + 2) / 2);
  Eigen::MatrixXd wanted(nodes.size(), 2);
  for (int i = 0; i < terms.rows(); ++i) {
    const double x = (nodes.x[i] - map.centre[0]) * map.per_half[0];
    const double y = (nodes.y[i] - map.centre[1]) * map.per_half[1];
    for (int of_y = degree, term = 0; of_y >= 0; --of_y) {
      for (int of_x = degree - of_y; of_x >= 0; --of_x)
        terms(i, term++) = std::pow(x, of_x) * std::pow(y, of_y);
    }
    wanted(i, 0) = images.x[i] - base.x;
    wanted(i, 1) = images.y[i] - base.y;
  }
  const Eigen::MatrixXd solved = terms.householderQr().solve(wanted);
  for (int term = 0; term < solved.rows(); ++term)
    map.coefficients[term] = {solved(term, 0), solved(term, 1)};
  map.coefficients[solved.rows() - 1][0] += base.x;
  map.coefficients[solved.rows() - 1][1] += base.y;
}

// With its degree known, the loops unroll.
template <int kDegree>
PolynomialMap::Pair Horner(const PolynomialMap::Pair* coefficient, double x, double y) {
  using Both = Eigen::Array2d;
  Both sum = Both::Zero();
#pragma GCC unroll 11
  for (int terms = 1; terms <= kDegree + 1; ++terms) {
    Both part(coefficient++->data());
#pragma GCC unroll 11
    for (int term = 1; term < terms; ++term) part = part * x + Both(coefficient++->data());
    sum = terms == 1 ? part : Both(sum * y + part);
  }
  return {sum[0], sum[1]};
}

}  // namespace

// Least squares at Chebyshev's nodes, which keeps the error even out to the edges.
PolynomialMap PolynomialMap::Fit(const Exact& exact, const Aabb& area, double tolerance) {
  const Vector3 size = area.high - area.low;
  PolynomialMap best{.centre = {area.low.x + size.x / 2, area.low.y + size.y / 2},
                     .per_half = {2 / size.x, 2 / size.y}};
  if (!(size.x > 0 && size.y > 0 && std::isfinite(size.x + size.y))) return best;
  const Points nodes = LatticeOver(area, kFittedSide, [](int i) {
    return std::cos(std::numbers::pi * (i + 0.5) / kFittedSide);
  });
  const Points checked = LatticeOver(
      area, kCheckedSide, [](int i) { return (2.0 * i / (kCheckedSide - 1) - 1) * (1 - 1e-6); });
  Points images = nodes;
  Points expected = checked;
  exact(images.x, images.y);
  exact(expected.x, expected.y);
  for (PolynomialMap map = best; map.degree <= kMaxDegree && best.error > tolerance; ++map.degree) {
    SolveForCoefficients(nodes, images, map);
    map.error = 0;
    for (size_t i = 0; i < checked.size(); ++i) {
      const auto [x, y] = map(checked.x[i], checked.y[i]);
      const double miss = Length({x - expected.x[i], y - expected.y[i]});
      if (std::isnan(miss)) return best;
      map.error = std::max(map.error, miss);
    }
    // Where the error is noise, a higher degree only follows it.
    if (map.error < best.error / 1.5 || map.error <= tolerance) best = map;
  }
  return best;
}

PolynomialMap::Pair PolynomialMap::operator()(double x, double y) const {
  static constexpr auto kByDegree = []<int... kDegrees>(std::integer_sequence<int, kDegrees...>) {
    return std::array{&Horner<kDegrees>...};
  }(std::make_integer_sequence<int, kMaxDegree + 1>());
  return kByDegree[degree](coefficients.data(), (x - centre[0]) * per_half[0],
                           (y - centre[1]) * per_half[1]);
}

std::vector<size_t> PolynomialMap::Apply(std::span<double> x, std::span<double> y) const {
  using Lanes = Eigen::Array<double, kPointsAtOnce, 1>;
  std::vector<size_t> outside;
  for (size_t first = 0; first < x.size(); first += kPointsAtOnce) {
    const int count = static_cast<int>(std::min(kPointsAtOnce, x.size() - first));
    Lanes u = Lanes::Zero();
    Lanes v = Lanes::Zero();
    for (int i = 0; i < count; ++i) {
      u[i] = (x[first + i] - centre[0]) * per_half[0];
      v[i] = (y[first + i] - centre[1]) * per_half[1];
    }
    const auto evaluate = [&](size_t axis) {
      const PolynomialMap::Pair* coefficient = coefficients.data();
      Lanes sum = Lanes::Zero();
      for (int terms = 1; terms <= degree + 1; ++terms) {
        Lanes part = Lanes::Constant((*coefficient++)[axis]);
        for (int term = 1; term < terms; ++term) part = part * u + (*coefficient++)[axis];
        sum = sum * v + part;
      }
      return sum;
    };
    const Lanes east = evaluate(0);
    const Lanes north = evaluate(1);
    for (int i = 0; i < count; ++i) {
      if (std::abs(u[i]) <= 1 && std::abs(v[i]) <= 1) {
        x[first + i] = east[i];
        y[first + i] = north[i];
      } else {
        outside.push_back(first + i);
      }
    }
  }
  return outside;
}

}  // namespace ridgeline
