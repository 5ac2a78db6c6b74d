#include "terrain/import/rasters/read_cover.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "base/quoted.h"
#include "base/status_macros.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/import/input_file.h"
#include "terrain/import/rasters/cropping.h"
#include "terrain/import/rasters/read_ground.h"
#include "terrain/import/rasters/sheet_plan.h"
#include "terrain/import/rasters/tile_folder.h"

namespace ridgeline {
namespace {

// Its mangroves are forest.
constexpr const char* kWorldCover =
    "0=open,10=forest,20=scrub,30=open,40=open,50=open,60=open,70=snow,80=water,90=wetland,95="
    "forest,100=open";
// Pixels pass through floats, a square at a time.
constexpr int kCoverSquareSide = 2'048;

class Legend {
 public:
  static absl::StatusOr<Legend> Of(const std::string& classes) {
    Legend legend;
    legend.is_given_ = !classes.empty();
    for (const absl::string_view entry :
         absl::StrSplit(legend.is_given_ ? classes.c_str() : kWorldCover, ',')) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(entry, absl::MaxSplits('=', 1));
      const auto* name =
          std::ranges::find(kCoverNames, std::string(absl::StripAsciiWhitespace(parts.second)));
      int value = 0;
      if (absl::SimpleAtoi(parts.first, &value) && std::in_range<uint16_t>(value) &&
          legend.kinds_[value] == Cover::kNone && name != kCoverNames.end() && !name->empty()) {
        legend.kinds_[value] = static_cast<Cover>(name - kCoverNames.begin());
        continue;
      }
      return absl::InvalidArgumentError(
          absl::StrCat("--land-cover-classes: ", Quoted(std::string(entry)),
                       " is not VALUE=KIND, with a value from 0 to 65535 that is given once, and a "
                       "kind of open, forest, water, scrub, wetland or snow"));
    }
    return legend;
  }

  bool is_given() const { return is_given_; }
  // kNone for a value that shows the raster to be of some other product.
  Cover KindOf(float value) const {
    if (!(value >= 0 && value <= UINT16_MAX) || value != std::floor(value)) return Cover::kNone;
    const Cover kind = kinds_[static_cast<size_t>(value)];
    return kind == Cover::kNone && is_given_ ? Cover::kOpen : kind;
  }

 private:
  std::vector<Cover> kinds_ = std::vector<Cover>(UINT16_MAX + 1);
  bool is_given_ = false;
};

absl::StatusOr<std::vector<RasterFile>> FilesNear(const Ground& ground, const WorkingFrame& frame,
                                                  const ImportOptions& options) {
  std::vector<RasterFile> files;
  // Its warnings would be about heights.
  ImportReport unheard;
  for (const std::string& path : options.land_cover) {
    ASSIGN_OR_RETURN(const std::vector<RasterFile> own,
                     InspectFileOrFolder(path, {.metres_per_height_unit = 1}, unheard));
    for (RasterFile file : own) {
      if (file.crs.IsEmpty() != frame.crs.IsEmpty())
        return Refuse(file.path, "must have a CRS if the terrain has one, and only then");
      file.metres_per_value = 1;
      file.offset_m = 0;
      files.push_back(std::move(file));
    }
  }
  const auto [low, high] = ground.box();
  absl::StatusOr<std::vector<RasterFile>> near =
      CropTo({low.x, low.y, high.x, high.y, ToWkt(frame.crs)}, files);
  if (!near.ok())
    return Refuse(
        options.land_cover.front(),
        "the land cover is not on the terrain, or its CRS cannot be converted to the terrain's");
  return near;
}

// `first` is the mosaic's pixel at which `part` begins.
absl::Status Classify(const RasterFile& part, const Grid<float>& values, const SheetPlan& plan,
                      const Eigen::Vector2i& first, const Legend& legend, Grid<Cover>& pixels) {
  const GridPoint corner = plan.ToGrid(first.cast<double>());
  for (int row = 0; row < part.rows; ++row) {
    for (int column = 0; column < part.columns; ++column) {
      Cover& pixel = pixels(static_cast<int>(corner.u) - 1 + (plan.flips[0] ? -column : column),
                            static_cast<int>(corner.v) - 1 + (plan.flips[1] ? -row : row));
      const float value = values(column, row);
      if (std::isnan(value)) continue;
      pixel = legend.KindOf(value);
      if (pixel == Cover::kNone)
        return Refuse(part.path, "has the value ", value,
                      legend.is_given()
                          ? ", and classes are whole numbers from 0 to 65535; does it hold heights?"
                          : ", which is no class of ESA WorldCover's; if it holds classes and not "
                            "heights, --land-cover-classes says what they are");
    }
  }
  return absl::OkStatus();
}

absl::Status ReadTile(const Mosaic::Tile& tile, const SheetPlan& plan, const Legend& legend,
                      const Progress& progress, Grid<Cover>& pixels) {
  const Eigen::AlignedBox2i shared = tile.pixels.intersection(plan.pixels);
  for (int y = shared.min().y(); y <= shared.max().y(); y += kCoverSquareSide) {
    for (int x = shared.min().x(); x <= shared.max().x(); x += kCoverSquareSide) {
      progress("reading " + tile.file.path,
               1.0 * (y - shared.min().y()) / (shared.sizes().y() + 1));
      const Eigen::Vector2i first(x, y);
      const Eigen::AlignedBox2i square =
          shared.intersection({first, first + Eigen::Vector2i::Constant(kCoverSquareSide - 1)});
      const RasterFile part = tile.file.Part(square.translated(-tile.pixels.min()));
      Grid<float> values(part.columns, part.rows, kVoid);
      RETURN_IF_ERROR(ReadValues(part, 0, 0, values, [](const std::string&, double) {}));
      RETURN_IF_ERROR(Classify(part, values, plan, first, legend, pixels));
    }
  }
  return absl::OkStatus();
}

double PixelM2(const SheetMap& map) { return map.layout().spacing_x_m * map.layout().spacing_y_m; }

// Where the finer raster has a class, it alone counts.
void HideUnder(const CoverRaster& finer, CoverRaster& raster) {
  raster.map.CellsUnder(finer.map.box()).ForEachPost([&](int column, int row) {
    const GridPoint post{1.0 * column, 1.0 * row};
    if (!raster.map.edges().Holds(post)) return;
    const GridPoint at = finer.map.Locate(raster.map.ToWorking(post));
    const GridPoint nearest{std::round(at.u), std::round(at.v)};
    if (finer.map.edges().Holds(nearest) &&
        finer.PixelAt(static_cast<int>(nearest.u), static_cast<int>(nearest.v)) != Cover::kNone)
      raster.pixels.unshared()(column - 1, row - 1) = Cover::kNone;
  });
}

FeatureDraft DraftOfCover(Cover kind, const Aabb& box, const FeatureDefaults& defaults) {
  const std::string name(kCoverNames[static_cast<size_t>(kind)]);
  FeatureDraft draft{
      .feature_class = kind == Cover::kWater ? FeatureClass::kWater : FeatureClass::kGround,
      .id = "cover/" + name,
      .kind = name,
      .paths = {{box.Ring()}},
      .flags = Feature::FlagsOf(kind)};
  if (kind != Cover::kForest) return draft;
  draft.feature_class = FeatureClass::kForest;
  draft.substance = Substance::kFoliage;
  draft.height_m = defaults.forest_height;
  draft.extinction_per_m = defaults.forest_extinction;
  return draft;
}

}  // namespace

absl::StatusOr<ImportedCover> ReadCover(const Ground& ground, const WorkingFrame& frame,
                                        const ImportOptions& options, ImportReport& report) {
  ImportedCover imported;
  if (options.land_cover.empty()) {
    if (options.land_cover_classes.empty()) return imported;
    return absl::InvalidArgumentError("--land-cover-classes needs --land-cover");
  }
  ASSIGN_OR_RETURN(const Legend legend, Legend::Of(options.land_cover_classes));
  ASSIGN_OR_RETURN(const std::vector<RasterFile> files, FilesNear(ground, frame, options));
  double count = 0;
  for (const RasterFile& file : files) count += 1.0 * file.columns * file.rows;
  RETURN_IF_ERROR(CheckMemory("the land cover", count));
  std::multimap<double, CoverRaster> finest_first;
  Aabb box;
  for (const Mosaic& mosaic : Mosaic::Group(files)) {
    ASSIGN_OR_RETURN(const std::vector<SheetPlan> plans, PlanSheets(mosaic, frame));
    if (plans.empty()) return NotOnEarth(mosaic);
    for (const SheetPlan& plan : plans) {
      Grid<Cover> pixels(plan.map.columns(), plan.map.rows(), Cover::kNone);
      // Backward, so that the earlier tile wins.
      for (const size_t i : std::views::reverse(plan.tiles))
        RETURN_IF_ERROR(ReadTile(mosaic.tiles()[i], plan, legend, options.progress, pixels));
      box.Extend(plan.map.box().low);
      box.Extend(plan.map.box().high);
      finest_first.emplace(PixelM2(plan.map), CoverRaster{plan.map, PagedGrid(std::move(pixels))});
    }
  }
  std::vector<CoverRaster>& rasters = imported.cover.rasters;
  for (auto& [pixel_m2, raster] : finest_first) rasters.push_back(std::move(raster));
  std::array<double, kCoverNames.size()> areas_m2{};
  for (size_t i = rasters.size(); i-- > 0;) {
    for (const CoverRaster& finer : std::span(rasters).first(i)) HideUnder(finer, rasters[i]);
    const double pixel_m2 = PixelM2(rasters[i].map);
    for (Cover& kind : rasters[i].pixels.unshared().values()) {
      if (kind != Cover::kNone) areas_m2[static_cast<size_t>(kind)] += pixel_m2;
      kind = std::max(kind, Cover::kOpen);
    }
  }
  for (size_t kind = 0; kind < areas_m2.size(); ++kind) {
    if (areas_m2[kind] == 0) continue;
    report.land_cover_m2.emplace_back(kCoverNames[kind], areas_m2[kind]);
    if (static_cast<Cover>(kind) != Cover::kOpen)
      imported.drafts.push_back(DraftOfCover(static_cast<Cover>(kind), box, options.defaults));
  }
  if (imported.drafts.empty())
    report.warnings.push_back(options.land_cover.front() +
                              ": all the land cover is open ground; check --land-cover-classes");
  return imported;
}

}  // namespace ridgeline
