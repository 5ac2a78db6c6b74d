#include "terrain/import/rasters/fill_voids.h"

#include <gdal_alg.h>
#include <gdal_priv.h>
#include <Eigen/Geometry>
#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/frames/gdal_support.h"

namespace ridgeline {
namespace {

// GDAL works in memory, so a larger sheet goes a square at a time, with a margin to draw on.
constexpr int kMaxWholeSide = 4'096;
constexpr int kSquareSide = 2'048;
constexpr int kSquareMargin = 256;

// Which posts are to be filled.
Grid<bool> VoidsOf(const Ground& ground, int number) {
  const Sheet& sheet = ground.sheets()[number];
  const GridBox ring = sheet.map().edges().Grown(0.5);
  const auto is_on_coarser = [&](const GridPoint& point) {
    const Vector3 place = sheet.map().ToWorking(ring.Clamp(point));
    return std::ranges::any_of(ground.SheetsNear({place, place}), [&](int other) {
      const Sheet& coarser = ground.sheets()[other];
      const GridPoint at = coarser.map().Locate(place);
      return other > number && coarser.Spans(at) && coarser.Covers(at);
    });
  };
  // With the void triangles round the post.
  const auto is_over_coarser = [&](const GridPoint& post) {
    return std::ranges::all_of(GridBox{post.u, post.v, post.u, post.v}.Grown(1).Corners(),
                               is_on_coarser);
  };
  const auto is_on_terrain = [&](const GridPoint& post) {
    return sheet.covers_all() ||
           std::ranges::any_of(GridBox{post.u, post.v, post.u, post.v}.Grown(1).Corners(),
                               [&](const GridPoint& corner) {
                                 return sheet.Covers(post) || sheet.Covers(ring.Clamp(corner));
                               });
  };
  Grid<bool> voids(sheet.columns() + 2, sheet.rows() + 2);
  CellBlock{{0, 0}, {sheet.columns(), sheet.rows()}}.ForEachPost([&](int column, int row) {
    const GridPoint post{1.0 * column, 1.0 * row};
    voids(column, row) = std::isnan(sheet.PostAt(column, row)) && is_on_terrain(post) &&
                         !(ground.is_composite() && is_over_coarser(post));
  });
  return voids;
}

// Fills what it can of a square's `voids` by inverse distance, and returns how many that is.
absl::StatusOr<int64_t> FillSquare(const Eigen::AlignedBox2i& square, const Grid<bool>& voids,
                                   const Sheet& sheet, Grid<float>& posts) {
  constexpr double kAnyDistance = 0;
  constexpr float kIgnored = 1e6;  // No height is this great.
  const Eigen::AlignedBox2i window =
      Eigen::AlignedBox2i(square.min().array() - kSquareMargin,
                          square.max().array() + kSquareMargin)
          .intersection({Eigen::Vector2i(1, 1), Eigen::Vector2i(sheet.columns(), sheet.rows())});
  const Eigen::Vector2i size = window.sizes().array() + 1;
  const auto for_each = [&window](const Eigen::AlignedBox2i& box, auto visit) {
    for (int row = box.min().y(); row <= box.max().y(); ++row) {
      for (int column = box.min().x(); column <= box.max().x(); ++column)
        visit(column, row, column - window.min().x(), row - window.min().y());
    }
  };
  bool has_work = false;
  for_each(square, [&](int column, int row, int, int) {
    has_work = has_work || (voids(column, row) && std::isnan(posts(column, row)));
  });
  if (!has_work) return 0;
  Grid<float> heights(size.x(), size.y());
  for_each(window, [&](int column, int row, int x, int y) {
    heights(x, y) =
        std::isnan(posts(column, row)) && !voids(column, row) ? kIgnored : posts(column, row);
  });

  const GdalMessages messages;
  const GDALDatasetUniquePtr dataset(GetGDALDriverManager()->GetDriverByName("MEM")->Create(
      "", size.x(), size.y(), 1, GDT_Float32, nullptr));
  if (dataset == nullptr)
    return absl::ResourceExhaustedError("there is no memory to fill voids in");
  GDALRasterBand& band = *dataset->GetRasterBand(1);
  const auto copy = [&](GDALRWFlag direction) {
    return band.RasterIO(direction, 0, 0, size.x(), size.y(), heights.values().data(), size.x(),
                         size.y(), GDT_Float32, 0, 0, nullptr) == CE_None;
  };
  CPLStringList settings;
  settings.SetNameValue("TEMP_FILE_DRIVER", "MEM");
  settings.SetNameValue("NODATA", std::to_string(kIgnored).c_str());
  if (band.SetNoDataValue(NAN) != CE_None || !copy(GF_Write) ||
      GDALFillNodata(&band, nullptr, kAnyDistance, 0, 0, settings.List(), nullptr, nullptr) !=
          CE_None ||
      !copy(GF_Read)) {
    return absl::InternalError(absl::StrCat("filling voids failed: ", messages.error()));
  }

  // Whole numbers stay whole, and so keep to 16 bits.
  const double step_m = sheet.provenance().is_in_whole_steps ? sheet.provenance().step_m : 0;
  const double lowest_m = sheet.lowest_m();
  int64_t filled = 0;
  for_each(square, [&](int column, int row, int x, int y) {
    if (!std::isnan(posts(column, row)) || !(heights(x, y) < kIgnored)) return;
    posts(column, row) =
        step_m == 0 ? heights(x, y)
                    : static_cast<float>(lowest_m +
                                         step_m * std::round((heights(x, y) - lowest_m) / step_m));
    ++filled;
  });
  return filled;
}

absl::Status FillSheet(const Sheet& sheet, const Grid<bool>& voids, Grid<float>& posts,
                       const Progress& progress, ImportReport& report) {
  const Eigen::Vector2i last(sheet.columns(), sheet.rows());
  const int side = last.maxCoeff() <= kMaxWholeSide ? kMaxWholeSide : kSquareSide;
  // A square that is all void is reached once its neighbours have been filled.
  for (int64_t before = -1; std::exchange(before, report.filled_voids) != report.filled_voids;) {
    for (int row = 1; row <= last.y(); row += side) {
      for (int column = 1; column <= last.x(); column += side) {
        progress("filling voids", 1.0 * row / last.y());
        const Eigen::Vector2i first(column, row);
        ASSIGN_OR_RETURN(const int64_t filled,
                         FillSquare({first, last.cwiseMin((first.array() + side - 1).matrix())},
                                    voids, sheet, posts));
        report.filled_voids += filled;
      }
    }
  }
  const GridBox real = sheet.map().edges().Grown(-0.5);
  for (const CellBlock& edge : sheet.map().OutermostCells()) {
    edge.ForEachPost([&](int column, int row) {
      const GridPoint beside = real.Clamp({1.0 * column, 1.0 * row});
      if (std::isnan(posts(column, row)))
        posts(column, row) = posts(static_cast<int>(beside.u), static_cast<int>(beside.v));
    });
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Grid<bool>>> FillVoids(Ground& ground, const Progress& progress,
                                                  ImportReport& report) {
  std::vector<Grid<bool>> filled;
  absl::Status status;
  for (int i = 0; i < std::ssize(ground.sheets()) && status.ok(); ++i) {
    const Grid<bool>& voids = filled.emplace_back(VoidsOf(ground, i));
    ground.Alter(i, [&](Grid<float>& posts) {
      status = FillSheet(ground.sheets()[i], voids, posts, progress, report);
    });
  }
  RETURN_IF_ERROR(status);
  return filled;
}

}  // namespace ridgeline
