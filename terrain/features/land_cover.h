// LandCover: what grows or lies on the ground, by the pixels of class rasters.
//
// Each kind that occurs is one feature, whose polygon is a box round the rasters and whose flags
// name the kind. So every query finds it as it does any feature, and only the tests in plan differ.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

#include "base/paged_grid.h"
#include "terrain/ground/sheet_map.h"

namespace ridgeline {

// The numbers are stored in database files. No pixel is kNone, which would be an absent page.
enum class Cover : uint8_t {
  kNone = 0,
  kOpen = 1,
  kForest = 2,
  kWater = 3,
  kScrub = 4,
  kWetland = 5,
  kSnow = 6
};

inline constexpr std::array<std::string_view, 7> kCoverNames{"",      "open",    "forest", "water",
                                                             "scrub", "wetland", "snow"};

struct CoverRaster {
  // A pixel is the cell-sized square round its post, so the first is at (1, 1) on the map.
  Cover PixelAt(int column, int row) const { return pixels(column - 1, row - 1); }

  SheetMap map;
  PagedGrid<Cover> pixels;
};

struct LandCover {
  bool IsAt(Cover kind, const Vector3& point) const {
    return std::ranges::any_of(rasters, [&](const CoverRaster& raster) {
      const GridPoint at = raster.map.Locate(point);
      if (!raster.map.edges().Holds(at)) return false;
      const GridPoint post = raster.map.edges().Grown(-0.5).Clamp(at);
      return raster.PixelAt(static_cast<int>(std::lround(post.u)),
                            static_cast<int>(std::lround(post.v))) == kind;
    });
  }

  std::vector<CoverRaster> rasters;
};

}  // namespace ridgeline
