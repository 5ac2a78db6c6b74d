#include "terrain/import/rasters/raster_file.h"

#include <gdal_priv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/import/rasters/false_heights.h"
#include "terrain/import/rasters/height_datum.h"
#include "terrain/import/rasters/open_raster.h"

namespace ridgeline {
namespace {

constexpr int kPixelsPerRead = 1 << 21;
// What a band that is 0 on voids may be called, in lower case, if it is not marked as alpha.
constexpr auto kAlphaNames = std::to_array<std::string_view>({"alpha", "datamask"});
// Words in the names of rasters that are made from heights, or come with them.
constexpr auto kOtherProducts = std::to_array<const char*>({"hillshade", "landcover"});

template <typename... Parts>
void Warn(ImportReport& report, const std::string& path, const Parts&... text) {
  report.warnings.push_back(absl::StrCat(path, ": ", text...));
}

absl::Status CheckIsElevation(const std::string& path, GDALDataset& dataset) {
  if (dataset.GetRasterCount() == 0) {
    const char* first = dataset.GetMetadataItem("SUBDATASET_1_NAME", "SUBDATASETS");
    if (first == nullptr) return Refuse(path, "has no raster bands");
    return Refuse(path, "holds several rasters; name one, such as ", first);
  }
  if (dataset.GetRasterCount() >= 3 && dataset.GetRasterBand(1)->GetRasterDataType() == GDT_Byte) {
    return Refuse(path, "is a colour picture, not a grid of heights");
  }
  return absl::OkStatus();
}

// Such files can hold heights, so they are not refused.
void WarnIfNotHeights(const std::string& path, GDALRasterBand& band, ImportReport& report) {
  const std::string name = absl::AsciiStrToLower(std::filesystem::path(path).filename().string());
  const auto* product = std::ranges::find_if(
      kOtherProducts, [&name](const char* word) { return absl::StrContains(name, word); });
  const bool is_measured =
      band.GetScale() != 1 || band.GetOffset() != 0 || *band.GetUnitType() != 0;
  if (band.GetColorTable() != nullptr || band.GetCategoryNames() != nullptr) {
    Warn(report, path,
         "has a palette or named classes, so its values may be land cover or a picture's colours, "
         "and not heights");
  } else if (band.GetRasterDataType() == GDT_Byte && !is_measured) {
    Warn(report, path,
         "has 8-bit values with no unit or scale, so it may be a hillshade or another picture, and "
         "not heights; taking 0 to 255 m");
  } else if (product != kOtherProducts.end()) {
    Warn(report, path, "is named as a ", *product, " is, so its values may not be heights");
  }
}

absl::Status ReadPlacement(GDALDataset& dataset, RasterFile& file, ImportReport& report) {
  std::array<double, 6> geo{};
  if (dataset.GetGeoTransform(geo.data()) != CE_None) {
    geo = {0, 1, 0, static_cast<double>(file.rows), 0, -1};
    Warn(report, file.path, "does not say where it lies; taking pixels of one unit, from (0, 0)");
  }
  // GDAL always gives the corner of the first pixel, for pixel-is-point files too.
  file.pixel_to_crs.matrix() << geo[1], geo[2], geo[0], geo[4], geo[5], geo[3], 0, 0, 1;
  file.pixel_to_crs.translate(Eigen::Vector2d(0.5, 0.5));
  if (!file.pixel_to_crs.matrix().allFinite() || file.pixel_to_crs.linear().determinant() == 0) {
    return Refuse(file.path, "has pixels of no size");
  }
  return absl::OkStatus();
}

// Leaves any vertical part of the CRS in place, for ReadHeightUnit.
absl::Status ReadCrs(GDALDataset& dataset, const ImportOptions& options, RasterFile& file,
                     ImportReport& report) {
  if (const OGRSpatialReference* own = dataset.GetSpatialRef()) file.crs = *own;
  file.crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
  const auto is_on_earth = [](const OGRSpatialReference& crs) {
    return crs.IsProjected() != 0 || crs.IsGeographic() != 0;
  };
  if (!options.crs.empty()) {
    ASSIGN_OR_RETURN(const OGRSpatialReference named, ParseCrs(options.crs));
    if (!is_on_earth(named))
      return Refuse(options.crs, "is neither a projected nor a geographic CRS");
    if (is_on_earth(file.crs) && file.crs.IsSame(&named) == 0) {
      Warn(report, file.path, "says it is in ", NameOf(file.crs), "; using ", NameOf(named),
           " as told");
    }
    file.crs = named;
  } else if (!is_on_earth(file.crs)) {
    if (file.crs.IsLocal() != 0) file.pixel_to_crs.prescale(file.crs.GetLinearUnits());
    file.crs.Clear();
    Warn(report, file.path, "has no CRS; taking local metres (--terrain-crs names one)");
  }
  return absl::OkStatus();
}

std::optional<double> MetresPer(const std::string& unit) {
  constexpr double kFoot = 0.3048;
  constexpr double kSurveyFoot = 1200.0 / 3937;
  static const auto* const kUnits =
      new std::map<std::string, double>{{"m", 1},
                                        {"metre", 1},
                                        {"meter", 1},
                                        {"metres", 1},
                                        {"meters", 1},
                                        {"cm", 0.01},
                                        {"mm", 0.001},
                                        {"ft", kFoot},
                                        {"foot", kFoot},
                                        {"feet", kFoot},
                                        {"us-ft", kSurveyFoot},
                                        {"ftus", kSurveyFoot},
                                        {"foot_us", kSurveyFoot},
                                        {"us survey foot", kSurveyFoot}};
  const auto found = kUnits->find(absl::AsciiStrToLower(unit));
  return found == kUnits->end() ? std::nullopt : std::optional(found->second);
}

absl::Status ReadHeightUnit(GDALRasterBand& band, const ImportOptions& options, RasterFile& file,
                            ImportReport& report) {
  const std::string declared = band.GetUnitType();
  std::optional<double> unit = options.metres_per_height_unit;
  if (!unit.has_value() && !declared.empty()) {
    unit = MetresPer(declared);
    if (!unit.has_value()) {
      return Refuse(file.path, "has heights in \"", declared,
                    "\"; say what that is with --height-unit");
    }
  }
  if (!unit.has_value() && file.crs.IsVertical() != 0)
    unit = file.crs.GetTargetLinearUnits("VERT_CS");
  if (!unit.has_value() && file.crs.IsProjected() != 0 && file.crs.GetLinearUnits() != 1) {
    Warn(report, file.path,
         "x and y are not in metres, and the heights' unit is not given; "
         "taking metres (--height-unit changes that)");
  }
  file.metres_per_value = band.GetScale() * unit.value_or(1);
  file.offset_m = band.GetOffset() * unit.value_or(1);
  // Planetary archives often give distances from the centre, with the radius as the offset.
  if (!file.crs.IsEmpty() && std::abs(file.offset_m / file.crs.GetSemiMajor() - 1) < 0.01)
    file.offset_m -= file.crs.GetSemiMajor();
  return absl::OkStatus();
}

// The bands that are 0 on voids. GDAL's own mask heeds only one of a mask band, a no-data value and
// an alpha band, and the last only if it has 8 or 16 bits.
class Masks {
 public:
  explicit Masks(GDALDataset& dataset) {
    GDALRasterBand& heights = *dataset.GetRasterBand(1);
    const int flags = heights.GetMaskFlags();
    if ((flags & GMF_ALL_VALID) == 0) bands_.push_back(heights.GetMaskBand());
    int has_no_data = 0;
    heights.GetNoDataValue(&has_no_data);
    if (has_no_data != 0 && (flags & GMF_NODATA) == 0 && (flags & GMF_ALL_VALID) == 0) {
      no_data_ = std::make_unique<GDALNoDataMaskBand>(&heights);
      bands_.push_back(no_data_.get());
    }
    for (int i = 2; i <= dataset.GetRasterCount(); ++i) {
      GDALRasterBand* band = dataset.GetRasterBand(i);
      if (band->GetColorInterpretation() == GCI_AlphaBand ||
          std::ranges::count(kAlphaNames, absl::AsciiStrToLower(band->GetDescription())) > 0) {
        bands_.push_back(band);
      }
    }
  }

  const std::vector<GDALRasterBand*>& bands() const { return bands_; }

 private:
  std::unique_ptr<GDALRasterBand> no_data_;
  std::vector<GDALRasterBand*> bands_;
};

void TakeRow(const RasterFile& file, const double* values, float* heights) {
  for (int x = 0, i = 0; x < file.columns; ++x, i += file.stride) {
    if (std::isnan(heights[x]) && !std::isnan(values[i])) heights[x] = file.HeightOf(values[i]);
  }
}

}  // namespace

RasterFile RasterFile::Part(const Eigen::AlignedBox2i& pixels, int step) const {
  RasterFile part = *this;
  part.first_in_file += stride * pixels.min();
  part.stride *= step;
  part.columns = pixels.sizes().x() / step + 1;
  part.rows = pixels.sizes().y() / step + 1;
  part.pixel_to_crs.translate(pixels.min().cast<double>()).scale(step);
  return part;
}

std::string RasterFile::name() const {
  constexpr size_t kMaxBytes = 255;
  return AsUtf8(std::filesystem::path(path).filename().string(), kMaxBytes);
}

absl::StatusOr<RasterFile> InspectRaster(const std::string& path, const ImportOptions& options,
                                         ImportReport& report) {
  const GdalMessages messages;
  RasterFile file;
  file.path = path;
  ASSIGN_OR_RETURN(const GDALDatasetUniquePtr dataset, OpenRaster(path, messages));
  RETURN_IF_ERROR(CheckIsElevation(path, *dataset));
  RETURN_IF_ERROR(CheckIsWhole(path, *dataset));
  file.columns = dataset->GetRasterXSize();
  file.rows = dataset->GetRasterYSize();
  const std::string_view format = dataset->GetDriverName();
  file.zeros_are_sea = format == "SRTMHGT" || format == "DTED";
  file.has_whole_values =
      GDALDataTypeIsInteger(dataset->GetRasterBand(1)->GetRasterDataType()) != 0;
  RETURN_IF_ERROR(ReadPlacement(*dataset, file, report));
  RETURN_IF_ERROR(ReadCrs(*dataset, options, file, report));
  RETURN_IF_ERROR(ReadHeightUnit(*dataset->GetRasterBand(1), options, file, report));
  RETURN_IF_ERROR(ReadHeightDatum(*dataset, options, file, report));
  WarnIfNotHeights(path, *dataset->GetRasterBand(1), report);
  for (const std::string& warning : messages.warnings()) Warn(report, path, warning);
  return file;
}

absl::Status ReadValues(const RasterFile& file, int column, int row, Grid<float>& heights,
                        const Progress& progress) {
  const GdalMessages messages;
  ASSIGN_OR_RETURN(const GDALDatasetUniquePtr dataset, OpenRaster(file.path, messages));
  GDALRasterBand& band = *dataset->GetRasterBand(1);
  int block_columns = 0;
  int block_rows = 0;
  band.GetBlockSize(&block_columns, &block_rows);
  // Whole blocks, so that each is decoded once although the cache is emptied after every read. A
  // block may be as wide as the file, however little of it is wanted.
  const int width = (file.columns - 1) * file.stride + 1;
  const int lines_per_read =
      std::max(1, kPixelsPerRead / std::max(width, block_columns) / block_rows) * block_rows;

  std::vector<double> values;
  std::vector<uint8_t> known;
  const Masks masks(*dataset);
  for (int first = 0, count = 0; first < file.rows; first += count) {
    progress("reading " + file.path, static_cast<double>(first) / file.rows);
    const int line = file.first_in_file.y() + first * file.stride;
    count =
        std::min((lines_per_read - 1 - line % lines_per_read) / file.stride + 1, file.rows - first);
    const int lines = (count - 1) * file.stride + 1;
    values.resize(static_cast<size_t>(lines) * width);
    known.resize(values.size());
    const auto read = [&](GDALRasterBand& source, void* into, GDALDataType type) {
      return source.RasterIO(GF_Read, file.first_in_file.x(), line, width, lines, into, width,
                             lines, type, 0, 0, nullptr) == CE_None;
    };
    if (!read(band, values.data(), GDT_Float64)) return Unreadable(file.path, messages.error());
    for (GDALRasterBand* mask : masks.bands()) {
      if (!read(*mask, known.data(), GDT_Byte)) return Unreadable(file.path, messages.error());
      mask->FlushCache();
      for (size_t i = 0; i < values.size(); ++i) values[i] = known[i] == 0 ? NAN : values[i];
    }
    band.FlushCache();
    for (int y = 0; y < count; ++y) {
      TakeRow(file, &values[static_cast<size_t>(y) * file.stride * width],
              &heights(column, row + first + y));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadHeights(const RasterFile& file, int column, int row, Grid<float>& heights,
                         const Progress& progress, ImportReport& report) {
  RETURN_IF_ERROR(ReadValues(file, column, row, heights, progress));
  if (const int64_t voided = VoidFalseHeights(file, column, row, heights); voided > 0) {
    Warn(report, file.path, voided,
         " values are customary marks such as -9999, or impossible heights or spikes, but are not "
         "declared as no-data; taking them as voids");
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
