#include "terrain/import/rasters/sheet_plan.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/status_macros.h"

namespace ridgeline {
namespace {

using Eigen::AlignedBox2i;
using Eigen::Vector2d;

// A part as small as this that still cannot be fitted has a pole or a break in it.
constexpr int kMinFittedSide = 32;
// SRTM tiles share one row, and some national ones a dozen.
constexpr int kMaxSeamPixels = 16;

struct Rectangle {
  AlignedBox2i pixels;
  std::vector<size_t> tiles;
};

// Joins those that are as broad as each other, and follow on along `axis`.
std::vector<Rectangle> JoinAlong(int axis, std::vector<Rectangle> rectangles) {
  const auto breadth = [axis](const Rectangle& one) {
    return std::pair(one.pixels.min()[1 - axis], one.pixels.max()[1 - axis]);
  };
  std::ranges::sort(rectangles, {}, [&](const Rectangle& one) {
    return std::tuple(breadth(one), one.pixels.min()[axis], one.tiles.front());
  });
  std::vector<Rectangle> joined;
  for (Rectangle& next : rectangles) {
    if (joined.empty() || breadth(joined.back()) != breadth(next) ||
        next.pixels.min()[axis] > joined.back().pixels.max()[axis] + 1) {
      joined.push_back(std::move(next));
      continue;
    }
    joined.back().pixels.extend(next.pixels);
    joined.back().tiles.insert(joined.back().tiles.end(), next.tiles.begin(), next.tiles.end());
  }
  return joined;
}

std::vector<Rectangle> RectanglesOf(const Mosaic& mosaic) {
  const std::vector<Mosaic::Tile>& tiles = mosaic.tiles();
  std::vector<Rectangle> each(tiles.size());
  for (size_t i = 0; i < tiles.size(); ++i) each[i] = {tiles[i].pixels, {i}};
  std::vector<Rectangle> rectangles =
      std::ranges::min({JoinAlong(1, JoinAlong(0, each)), JoinAlong(0, JoinAlong(1, each))}, {},
                       &std::vector<Rectangle>::size);
  std::ranges::sort(rectangles, {},
                    [](const Rectangle& one) { return std::ranges::min(one.tiles); });
  for (Rectangle& rectangle : rectangles) {
    // The earlier of two tiles wins, whichever sheets they are on.
    for (size_t i = 0; i < tiles.size(); ++i) {
      const AlignedBox2i shared = rectangle.pixels.intersection(tiles[i].pixels);
      if (shared.sizes().minCoeff() >= kMaxSeamPixels) rectangle.tiles.push_back(i);
    }
    std::ranges::sort(rectangle.tiles);
    rectangle.tiles.erase(std::ranges::unique(rectangle.tiles).begin(), rectangle.tiles.end());
  }
  return rectangles;
}

// From a sheet's grid to the pixels of its mosaic.
Eigen::Affine2d ToPixels(const AlignedBox2i& pixels, const std::array<bool, 2>& flips) {
  const Vector2d first(flips[0] ? pixels.max().x() : pixels.min().x(),
                       flips[1] ? pixels.max().y() : pixels.min().y());
  return Eigen::Translation2d(first) *
         Eigen::Scaling(flips[0] ? -1.0 : 1.0, flips[1] ? -1.0 : 1.0) *
         Eigen::Translation2d(-1, -1);
}

class SheetPlanner {
 public:
  SheetPlanner(const Mosaic& mosaic, const WorkingFrame& frame, PixelMap to_working,
               PixelMap to_pixels)
      : mosaic_(mosaic),
        frame_(frame),
        to_working_(std::move(to_working)),
        to_pixels_(std::move(to_pixels)) {
    // Columns count eastward, and rows to their right.
    const Vector2d middle = LastPixel(mosaic) / 2;
    const auto step = [&](const Vector2d& half) -> Vector2d {
      return to_working_(middle + half) - to_working_(middle - half);
    };
    const Vector2d across = step({0.5, 0});
    const Vector2d down = step({0, 0.5});
    flips_[0] = mosaic.pixel_to_crs()(0, 0) < 0;
    flips_[1] = (across.x() * down.y() > across.y() * down.x()) != flips_[0];
  }

  // Halves it until each part is a sheet. False if some part never is.
  bool Add(const AlignedBox2i& pixels, const std::vector<size_t>& tiles,
           std::vector<SheetPlan>& plans) const {
    const Eigen::Vector2i size = pixels.sizes().array() + 1;
    const bool is_small = size.maxCoeff() <= kMaxPostsPerSide &&
                          (size.cast<double>().array() + 4).prod() <= kMaxSheetPosts;
    if (const std::optional<SheetMap> map = is_small ? MapOf(pixels) : std::nullopt) {
      plans.push_back({pixels, tiles, flips_, *map});
      return true;
    }
    if (size.maxCoeff() <= kMinFittedSide || plans.size() > kMaxSheets) return false;
    const int axis = size.x() >= size.y() ? 0 : 1;
    std::array halves{pixels, pixels};
    halves[0].max()[axis] = pixels.min()[axis] + size[axis] / 2 - 1;
    halves[1].min()[axis] = halves[0].max()[axis] + 1;
    return Add(halves[0], tiles, plans) && Add(halves[1], tiles, plans);
  }

 private:
  std::optional<SheetMap> MapOf(const AlignedBox2i& pixels) const {
    const int columns = pixels.sizes().x() + 1;
    const int rows = pixels.sizes().y() + 1;
    const Eigen::Affine2d from_grid = ToPixels(pixels, flips_);
    if (const std::optional<OGRSpatialReference>& own = frame_.own_crs;
        own.has_value() && (own->IsEmpty() || mosaic_.crs().IsSame(&*own) != 0)) {
      const Eigen::Affine2d to_metres =
          Eigen::Scaling(own->IsEmpty() ? 1 : own->GetLinearUnits()) * mosaic_.pixel_to_crs();
      if (to_metres(0, 1) == 0 && to_metres(1, 0) == 0) {
        const Vector2d first = to_metres * (from_grid * Vector2d(1, 1));
        return SheetMap(
            PostLayout{first.x(), first.y(), std::abs(to_metres(0, 0)), std::abs(to_metres(1, 1))},
            columns, rows);
      }
    }
    return SheetMap::Fit(
        [&](std::span<double> u, std::span<double> v) {
          ApplyAffine(from_grid, u, v);
          to_working_.Map(u, v);
        },
        [&](std::span<double> x, std::span<double> y) {
          to_pixels_.Map(x, y);
          ApplyAffine(from_grid.inverse(), x, y);
        },
        columns, rows);
  }

  const Mosaic& mosaic_;
  const WorkingFrame& frame_;
  const PixelMap to_working_;
  const PixelMap to_pixels_;
  std::array<bool, 2> flips_{};
};

}  // namespace

GridPoint SheetPlan::ToGrid(const Eigen::Vector2d& pixel) const {
  const Vector2d at = ToPixels(pixels, flips).inverse() * pixel;
  return {at.x(), at.y()};
}

absl::StatusOr<std::vector<SheetPlan>> PlanSheets(const Mosaic& mosaic, const WorkingFrame& frame) {
  ASSIGN_OR_RETURN(PixelMap to_working, MapFrom(mosaic, {frame.crs}));
  const Plane working{.crs = frame.crs, .centre = to_working(LastPixel(mosaic) / 2)};
  ASSIGN_OR_RETURN(PixelMap to_pixels, PixelMap::Between(working, PixelsOf(mosaic)));
  const SheetPlanner planner(mosaic, frame, std::move(to_working), std::move(to_pixels));
  std::vector<SheetPlan> plans;
  for (const auto& [pixels, tiles] : RectanglesOf(mosaic)) {
    if (!planner.Add(pixels, tiles, plans)) return std::vector<SheetPlan>();
  }
  return plans;
}

}  // namespace ridgeline
