// A shaded-relief map, lit in warm light where the observer sees and dim elsewhere.
#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "clients/cli/failure.h"
#include "clients/cli/viewshed.h"

namespace ridgeline::cli {
namespace {

using Colour = std::array<float, 3>;

constexpr int kLeastPixels = 600;
constexpr Colour kPaper{255, 255, 255};
constexpr Colour kUnknown{190, 120, 200};
constexpr Colour kLight{255, 205, 20};
constexpr Colour kShadow{40, 55, 90};
constexpr Colour kObserver{215, 25, 35};
// By FeatureClass.
constexpr std::array<Colour, v1::FeatureClass_ARRAYSIZE> kSurfaces{{kPaper,
                                                                    {232, 228, 214},
                                                                    {120, 72, 64},
                                                                    {70, 62, 60},
                                                                    {120, 105, 90},
                                                                    {70, 140, 70},
                                                                    {130, 185, 120},
                                                                    {95, 160, 225},
                                                                    {255, 255, 255},
                                                                    {150, 150, 155},
                                                                    {232, 228, 214}}};

Colour Mix(const Colour& a, const Colour& b, float share) {
  return {std::lerp(a[0], b[0], share), std::lerp(a[1], b[1], share), std::lerp(a[2], b[2], share)};
}

// Lit from the north-west; level ground is 0.85.
float Shade(const Viewshed& viewshed, int column, int row) {
  const auto columns = static_cast<int>(viewshed.grid.columns());
  const auto rows = static_cast<int>(viewshed.grid.rows());
  const auto height_m = [&](int east, int south) {
    return viewshed
        .elevations_m[static_cast<size_t>(std::clamp(row + south, 0, rows - 1)) * columns +
                      std::clamp(column + east, 0, columns - 1)];
  };
  const double rise_east = (height_m(1, 0) - height_m(-1, 0)) / (2 * viewshed.grid.cell_x_m());
  const double rise_south = (height_m(0, 1) - height_m(0, -1)) / (2 * viewshed.grid.cell_y_m());
  const double lit =
      (0.5 * rise_east + 0.5 * rise_south + 0.7) / std::hypot(rise_east, rise_south, 1);
  return std::isnan(lit) ? 0.85F : static_cast<float>(0.5 + 0.5 * std::max(lit, 0.0));
}

Colour ColourOf(const Viewshed& viewshed, int column, int row) {
  const size_t cell = static_cast<size_t>(row) * viewshed.grid.columns() + column;
  const uint8_t surface = viewshed.surfaces[cell];
  if (surface == v1::FEATURE_CLASS_UNSPECIFIED) return kPaper;
  const Colour map =
      Mix({}, kSurfaces[surface < kSurfaces.size() ? surface : 1], Shade(viewshed, column, row));
  const Colour hidden = Mix(map, kShadow, 0.4F);
  switch (viewshed.statuses[cell]) {
    case v1::SIGHT_STATUS_VISIBLE:
      return Mix(hidden, Mix(map, kLight, surface == v1::FEATURE_CLASS_GROUND ? 0.6F : 0.25F),
                 viewshed.transmittances.empty() ? 1 : viewshed.transmittances[cell]);
    case v1::SIGHT_STATUS_NO_DATA:
      return Mix(map, kUnknown, 0.6F);
    case v1::SIGHT_STATUS_OUT_OF_RANGE:
      return Mix(map, kPaper, 0.65F);
    default:
      return hidden;
  }
}

}  // namespace

void WritePicture(const Viewshed& viewshed, const std::string& png_path) {
  const v1::ViewshedGrid& grid = viewshed.grid;
  const uint32_t zoom = 1 + (kLeastPixels - 1) / std::max(grid.columns(), grid.rows());
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = zoom * grid.columns(),
                  .height = zoom * grid.rows(),
                  .format = PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  const double observer_x =
      zoom * ((grid.observer_x_m() - grid.first_x_m()) / grid.cell_x_m() + 0.5);
  const double observer_y =
      zoom * ((grid.first_y_m() - grid.observer_y_m()) / grid.cell_y_m() + 0.5);
  const double dot = std::max(image.width, image.height) / 150.0;

  std::vector<uint8_t> pixels;
  pixels.reserve(size_t{3} * image.width * image.height);
  for (uint32_t y = 0; y < image.height; ++y) {
    for (uint32_t x = 0; x < image.width; ++x) {
      const double away =
          std::sqrt(std::pow(x + 0.5 - observer_x, 2) + std::pow(y + 0.5 - observer_y, 2)) / dot;
      const Colour colour =
          away < 1     ? kObserver
          : away < 1.4 ? kPaper
                       : ColourOf(viewshed, static_cast<int>(x / zoom), static_cast<int>(y / zoom));
      for (const float part : colour) pixels.push_back(static_cast<uint8_t>(part));
    }
  }
  if (png_image_write_to_file(&image, png_path.c_str(), 0, pixels.data(), 0, nullptr) == 0) {
    throw Failure(png_path, ": cannot be written: ", image.message);
  }
}

}  // namespace ridgeline::cli
