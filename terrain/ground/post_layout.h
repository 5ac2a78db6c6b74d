// A PostLayout says where the points of a regular grid stand in the working frame.
#pragma once

#include <cmath>

namespace ridgeline {

struct PostLayout {
  double west_m = 0;   // x of the first column of posts
  double north_m = 0;  // y of the first row of posts
  double spacing_x_m = 1;
  double spacing_y_m = 1;
};

// For a spacing that is easy to quote.
inline double RoundDownToThreeDigits(double value) {
  const double scale = std::pow(10, 2 - std::floor(std::log10(value)));
  return std::floor(value * scale * (1 + 1e-9)) / scale;
}

}  // namespace ridgeline
