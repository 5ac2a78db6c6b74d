#include "terrain/demo/demo_world.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "terrain/demo/demo_town.h"
#include "terrain/features/sea_mask.h"

// Only arithmetic that IEEE 754 defines exactly is used here (no sin, exp or pow), so that the
// world's hash does not depend on the maths library.
namespace ridgeline {
namespace {

constexpr int kPostsPerSide = 1025;
constexpr double kSpacingM = 30;
constexpr double kSideM = (kPostsPerSide - 1) * kSpacingM;
// In the open Atlantic, so that longitude and latitude work and no real place is implied.
constexpr const char* kCrs = "+proj=tmerc +lat_0=45 +lon_0=-30 +datum=WGS84 +units=m";

double SmoothStep(double from, double to, double value) {
  const double t = std::clamp((value - from) / (to - from), 0.0, 1.0);
  return t * t * (3 - 2 * t);
}

double Mix(double a, double b, double t) { return a + t * (b - a); }

// The rise at (dx, dy) of a randomly tilted plane through a lattice point.
double LatticeSlope(int i, int j, double dx, double dy) {
  uint32_t hash = static_cast<uint32_t>(i) * 0x9E3779B1U ^ static_cast<uint32_t>(j) * 0x85EBCA77U;
  hash = (hash ^ (hash >> 15)) * 0x2C1B3C6DU;
  hash = (hash ^ (hash >> 13)) * 0x297A2D39U;
  hash ^= hash >> 16;
  return ((hash & 0xFFFF) / 32768.0 - 1) * dx + ((hash >> 16) / 32768.0 - 1) * dy;
}

// Gradient noise with features about one unit across, roughly within ±1.
double Noise(double x, double y) {
  const int i = static_cast<int>(std::floor(x));
  const int j = static_cast<int>(std::floor(y));
  const double dx = x - i;
  const double dy = y - j;
  const double across = SmoothStep(0, 1, dx);
  return 1.6 * Mix(Mix(LatticeSlope(i, j, dx, dy), LatticeSlope(i + 1, j, dx - 1, dy), across),
                   Mix(LatticeSlope(i, j + 1, dx, dy - 1),
                       LatticeSlope(i + 1, j + 1, dx - 1, dy - 1), across),
                   SmoothStep(0, 1, dy));
}

// Sharp crests and rounded hollows, from 0 to about 1. Each octave is scaled by the one before,
// which leaves valley floors smooth and summits rough, as erosion does.
double Ridges(double x, double y) {
  double sum = 0;
  double amplitude = 0.56;
  double roughness = 1;
  for (int octave = 0; octave < 7; ++octave) {
    const double noise = Noise(x, y);
    const double crest = 1 - std::sqrt(noise * noise + 0.004);
    sum += amplitude * roughness * crest * crest;
    roughness = std::clamp(1.5 * roughness * crest * crest, 0.25, 1.0);
    amplitude *= 0.46;
    // Turning each octave hides the lattice.
    const double turned_x = 1.6 * x - 1.2 * y + 17.3;
    y = 1.2 * x + 1.6 * y + 5.9;
    x = turned_x;
  }
  return sum;
}

double WarpNorth(double x_m, double y_m) { return 700 * Noise(x_m / 4100, y_m / 4100 + 47.1); }
double WarpedRiverY(double x_m) { return 0.36 * kSideM + 3200 * Noise(x_m / 11000 + 0.4, 0.37); }

// The middle of the valley floor.
double RiverY(double x_m) {
  double y_m = WarpedRiverY(x_m);
  for (int i = 0; i < 12; ++i) y_m = WarpedRiverY(x_m) - WarpNorth(x_m, y_m);
  return y_m;
}

double HeightAt(double x_m, double y_m) {
  const double warped_x = x_m + 700 * Noise(x_m / 4100 + 31.7, y_m / 4100);
  const double warped_y = y_m + WarpNorth(x_m, y_m);
  const double relief_m = Mix(330, 1650, SmoothStep(0.3 * kSideM, 0.95 * kSideM, warped_y));
  const double hills_m = relief_m * Ridges(warped_x / 7300 + 3.4, warped_y / 7300 + 8.2);

  const double out_of_valley = SmoothStep(150, 3600, std::abs(warped_y - WarpedRiverY(x_m)));
  const double valley_floor_m = 260 - 70 * x_m / kSideM;
  // The land falls to the sea in the south-east.
  const double seaward =
      SmoothStep(0.72 * kSideM, 1.12 * kSideM, warped_x - 0.25 * (warped_y - 0.36 * kSideM));
  return valley_floor_m + hills_m * Mix(0.03, 1, out_of_valley) - 760 * seaward;
}

}  // namespace

std::shared_ptr<const World> MakeDemoWorld() {
  Grid<float> heights(kPostsPerSide, kPostsPerSide);
  for (int row = 0; row < kPostsPerSide; ++row) {
    for (int column = 0; column < kPostsPerSide; ++column) {
      heights(column, row) =
          static_cast<float>(HeightAt(column * kSpacingM, kSideM - row * kSpacingM));
    }
  }
  Ground ground({0, kSideM, kSpacingM, kSpacingM}, heights);
  const Sheet& sheet = ground.sheets()[0];
  SeaMask sea(sheet);
  sea.Flood({{Post{kPostsPerSide, kPostsPerSide}}},
            [&](Post post) { return sheet.PostAt(post.column, post.row) <= 0; });
  ground.Alter(0, [&](Grid<float>& posts) { sea.Level(0, posts); });
  FeatureBuilder builder(ground);
  for (const PostTile& tile : sea.Tiles()) {
    if (std::vector<DraftPath> rings = sea.Outline(tile); !rings.empty())
      builder.Add(SeaDraft(tile, std::move(rings), 0));
  }
  AddDemoFeatures(ground, RiverY, builder);
  FeatureSet features = std::move(builder).Finish();
  return std::make_shared<World>(std::move(ground),
                                 Georeference{.source_crs = kCrs, .working_crs = kCrs},
                                 std::move(features));
}

}  // namespace ridgeline
