// PolynomialMap: over one terrain a change of map coordinates is nearly always smooth, and a pair
// of polynomials then does PROJ's work to within its own rounding, in a few nanoseconds a point.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "geometry/aabb.h"

namespace ridgeline {

// Its members are stored in database files as they are.
struct PolynomialMap {
  static constexpr int kMaxDegree = 10;
  using Pair = std::array<double, 2>;
  // Converts in place, and gives NaN where it cannot.
  using Exact = std::function<void(std::span<double> x, std::span<double> y)>;

  // Of the least degree that keeps within `tolerance` of `exact` over the area. If none does, as
  // with a datum's shift grid, it is the best, and `error` tells.
  static PolynomialMap Fit(const Exact& exact, const Aabb& area, double tolerance);

  // Outside its area the result means nothing.
  Pair operator()(double x, double y) const;
  // Converts the points that are in its area, and returns the numbers of the rest.
  std::vector<size_t> Apply(std::span<double> x, std::span<double> y) const;

  // The variables are (x, y) less `centre`, times `per_half`, and so run from −1 to 1.
  Pair centre{};
  Pair per_half{};
  double error = HUGE_VAL;
  int64_t degree = 1;
  // For Horner's rule: by falling power of y, and then of x.
  std::array<Pair, (kMaxDegree + 1) * (kMaxDegree + 2) / 2> coefficients{};
};

}  // namespace ridgeline
