#include "terrain/io/raster_file.h"

#include <gdal_priv.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "terrain/io/gdal_support.h"
#include "terrain/io/open_raster.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

// No ground is this far from sea level; such values mark voids in files that forget to say so.
constexpr double kImpossibleHeightM = 20'000;
// So do these, although in feet, or in a trench, they could be heights.
constexpr std::array<double, 3> kCustomaryVoids{-9999, -32767, -32768};
constexpr int kPixelsPerRead = 1 << 21;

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
  return absl::OkStatus();
}

void SplitOffVerticalDatum(RasterFile& file, ImportReport& report) {
  if (file.crs.IsEmpty() || file.crs.GetAxesCount() < 3) return;
  if (file.crs.IsCompound() == 0) {
    file.datum = VerticalDatum::kEllipsoid;
  } else if (const char* name = file.crs.GetAttrValue("VERT_CS");
             name != nullptr && !absl::StrContains(name, "EGM96")) {
    Warn(report, file.path, "heights are ", name,
         ", which is taken for EGM96 when converting "
         "ellipsoid heights; they can differ by a metre or two");
  }
  file.crs.DemoteTo2D(nullptr);
  file.crs.SetAxisMappingStrategy(OAMS_TRADITIONAL_GIS_ORDER);
}

// Returns how many values are voids without being declared so.
int TakeRow(const RasterFile& file, const double* values, const uint8_t* known, float* heights) {
  int undeclared_voids = 0;
  for (int x = 0, i = 0; x < file.columns; ++x, i += file.stride) {
    if (known[i] == 0 || std::isnan(values[i])) continue;
    const double height_m = values[i] * file.metres_per_value + file.offset_m;
    if (std::abs(height_m) > kImpossibleHeightM ||
        (values[i] < 0 && std::ranges::count(kCustomaryVoids, values[i]) > 0)) {
      ++undeclared_voids;
    } else if (std::isnan(heights[x])) {
      heights[x] = static_cast<float>(height_m);
    }
  }
  return undeclared_voids;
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
  RETURN_IF_ERROR(ReadPlacement(*dataset, file, report));
  RETURN_IF_ERROR(ReadCrs(*dataset, options, file, report));
  RETURN_IF_ERROR(ReadHeightUnit(*dataset->GetRasterBand(1), options, file, report));
  SplitOffVerticalDatum(file, report);
  for (const std::string& warning : messages.warnings()) Warn(report, path, warning);
  return file;
}

absl::Status ReadHeights(const RasterFile& file, int column, int row, Grid<float>& heights,
                         const Progress& progress, ImportReport& report) {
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
  int64_t undeclared_voids = 0;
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
    if (!read(band, values.data(), GDT_Float64) ||
        !read(*band.GetMaskBand(), known.data(), GDT_Byte)) {
      return absl::DataLossError(
          absl::StrCat(file.path, ": is truncated or damaged (", messages.error(), ")"));
    }
    band.FlushCache();
    band.GetMaskBand()->FlushCache();
    for (int y = 0; y < count; ++y) {
      const size_t start = static_cast<size_t>(y) * file.stride * width;
      undeclared_voids +=
          TakeRow(file, &values[start], &known[start], &heights(column, row + first + y));
    }
  }
  if (undeclared_voids > 0) {
    Warn(report, file.path, undeclared_voids,
         " values are customary marks such as -9999, or impossible heights, but are not declared "
         "as no-data; taking them as voids");
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
