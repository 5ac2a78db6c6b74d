#include "terrain/import/rasters/read_ground.h"

#include <cpl_vsi.h>
#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/spill.h"
#include "base/status_macros.h"
#include "terrain/import/rasters/read_sheets.h"
#include "terrain/import/rasters/resample.h"

namespace ridgeline {
namespace {

constexpr const char* kWaysToShrink = "load a part with --bounds, or coarsen it with --cell-size";

absl::Status CheckPosts(const std::vector<Mosaic>& mosaics) {
  double posts = 0;
  for (const Mosaic& mosaic : mosaics) {
    for (const Mosaic::Tile& tile : mosaic.tiles())
      posts += 1.0 * tile.file.columns * tile.file.rows;
  }
  if (posts <= kMaxPosts) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the terrain has %.0f posts, over the limit of %.0f; %s", posts, kMaxPosts, kWaysToShrink));
}

struct Plans {
  std::vector<std::pair<const Mosaic*, std::vector<SheetPlan>>> own;
  std::vector<Mosaic> resampled;
  std::optional<Lattice> lattice;
};

absl::StatusOr<Plans> Plan(const std::vector<Mosaic>& mosaics, const WorkingFrame& frame,
                           const ImportOptions& options, ImportReport& report) {
  Plans plans;
  double posts = 0;
  size_t sheets = 0;
  if (!options.cell_size_m.has_value()) RETURN_IF_ERROR(CheckPosts(mosaics));
  for (const Mosaic& mosaic : mosaics) {
    std::vector<SheetPlan> own;
    if (!options.cell_size_m.has_value()) {
      ASSIGN_OR_RETURN(own, PlanSheets(mosaic, frame));
    }
    for (const SheetPlan& plan : own) posts += 1.0 * plan.map.columns() * plan.map.rows();
    sheets += own.size();
    if (sheets >= kMaxSheets) {
      return absl::ResourceExhaustedError(absl::StrFormat(
          "the terrain's files make %d or more separate rectangles, which is over the limit; %s",
          kMaxSheets, kWaysToShrink));
    }
    if (own.empty()) {
      plans.resampled.push_back(mosaic);
    } else {
      plans.own.emplace_back(&mosaic, std::move(own));
    }
  }
  double pixels = 0;
  if (!plans.resampled.empty()) {
    ASSIGN_OR_RETURN(plans.lattice, Lattice::Over(plans.resampled, frame.crs, options.cell_size_m));
    plans.lattice->Thin(plans.resampled, report);
    posts += 1.0 * plans.lattice->columns * plans.lattice->rows;
    for (const Mosaic& mosaic : plans.resampled) pixels += 1.0 * mosaic.columns() * mosaic.rows();
  }
  // The peak comes when a post's float, its levels and its marks for the sea all stand at once.
  constexpr double kBytesPerPost = 7.5;
  RETURN_IF_ERROR(CheckMemory("the terrain", kBytesPerPost * posts + sizeof(float) * pixels));
  return plans;
}

}  // namespace

absl::Status CheckMemory(const char* what, double bytes) {
  const auto usable = static_cast<double>(CPLGetUsablePhysicalRAM());
  if (Spill::IsInUse() || usable == 0 || bytes <= usable) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("loading %s needs %.0f MB of memory and there is %.0f MB; ridgeline-import "
                      "makes a database of it in far less, or %s",
                      what, bytes / 1e6, usable / 1e6, kWaysToShrink));
}

absl::StatusOr<Ground> ReadGround(const std::vector<Mosaic>& mosaics, const WorkingFrame& frame,
                                  const ImportOptions& options, ImportReport& report) {
  ASSIGN_OR_RETURN(Plans plans, Plan(mosaics, frame, options, report));
  // By the shortest side of a mosaic's pixels, and then in the order of the files.
  std::multimap<double, Sheet> ranked;
  double first_m = 0;
  const auto rank = [&](double pixel_m, Sheet sheet) {
    if (ranked.empty()) first_m = pixel_m;
    ranked.emplace(Coarseness(pixel_m, first_m), std::move(sheet));
  };
  for (const auto& [mosaic, own] : plans.own) {
    double pixel_m = HUGE_VAL;
    for (const SheetPlan& plan : own)
      pixel_m = std::min({pixel_m, plan.map.layout().spacing_x_m, plan.map.layout().spacing_y_m});
    ASSIGN_OR_RETURN(std::vector<Sheet> sheets, ReadSheets(*mosaic, own, options.progress, report));
    for (Sheet& sheet : sheets) rank(pixel_m, std::move(sheet));
  }
  if (plans.lattice.has_value()) {
    ASSIGN_OR_RETURN(Sheet sheet,
                     Resample(std::move(plans.resampled), *plans.lattice, options, report));
    rank(plans.lattice->layout.spacing_x_m, std::move(sheet));
  }
  std::vector<Sheet> sheets;
  sheets.reserve(ranked.size());
  for (auto& [coarseness, sheet] : ranked) sheets.push_back(std::move(sheet));
  Ground ground(std::move(sheets));
  JoinSheets(ground);
  return ground;
}

}  // namespace ridgeline
