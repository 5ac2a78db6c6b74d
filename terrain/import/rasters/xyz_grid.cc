#include "terrain/import/rasters/xyz_grid.h"

#include <cpl_minixml.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "terrain/frames/gdal_support.h"
#include "terrain/ground/ground.h"
#include "terrain/import/archive.h"
#include "terrain/import/input_file.h"

namespace ridgeline {
namespace {

constexpr int kMaxLineBytes = 1 << 16;
// Printing rounds coordinates, so they may miss the lattice by this much of a step.
constexpr double kLatticeToleranceSteps = 0.1;

// How a header's names for x, y and z may begin, other than as those letters alone.
constexpr auto kColumnNames = std::to_array<std::pair<const char*, size_t>>(
    {{"lon", 0}, {"east", 0}, {"lat", 1}, {"north", 1}, {"alt", 2}, {"elev", 2}, {"height", 2}});
using Columns = std::array<size_t, 3>;
using Fields = std::vector<absl::string_view>;

// A comma marks decimals if something else parts three fields.
Fields Split(std::string& line) {
  Fields fields = absl::StrSplit(line, absl::ByAnyChar(" \t;\""), absl::SkipEmpty());
  if (!absl::StrContains(line, ',')) return fields;
  const auto is_one_number = [](absl::string_view field) {
    return std::ranges::count(field, ',') + std::ranges::count(field, '.') <= 1 &&
           field.front() != ',' && field.back() != ',';
  };
  if (fields.size() >= 3 && std::ranges::all_of(fields, is_one_number)) {
    std::ranges::replace(line, ',', '.');
    return fields;
  }
  return absl::StrSplit(line, absl::ByAnyChar(" \t;\","), absl::SkipEmpty());
}

std::optional<Columns> ColumnsNamedIn(const Fields& header) {
  Columns columns;
  columns.fill(header.size());
  for (size_t i = 0; i < header.size(); ++i) {
    const std::string name = absl::AsciiStrToLower(header[i]);
    if (name == "x" || name == "y" || name == "z") columns[name[0] - 'x'] = i;
    for (const auto& [start, axis] : kColumnNames) {
      if (name.starts_with(start)) columns[axis] = i;
    }
  }
  return std::ranges::max(columns) < header.size() ? std::optional(columns) : std::nullopt;
}

// A height that is blank or a word, such as NA, is NaN.
std::optional<Vector3> PointIn(const Fields& fields, const Columns& columns, bool ends_blank) {
  const auto number = [&](size_t column) {
    double value = 0;
    return column < fields.size() && absl::SimpleAtod(fields[column], &value) ? value : NAN;
  };
  const Vector3 point{number(columns[0]), number(columns[1]), number(columns[2])};
  const bool is_whole = columns[2] < fields.size() || ends_blank;
  return is_whole && std::isfinite(point.x + point.y) ? std::optional(point) : std::nullopt;
}

absl::StatusOr<std::vector<Vector3>> ReadPoints(const std::string& path) {
  const GdalMessages messages;
  const VsiFile file = OpenBytes(GdalNameOf(path));
  std::vector<Vector3> points;
  Columns columns{0, 1, 2};
  std::string line;
  for (int64_t number = 1; file != nullptr; ++number) {
    const char* text = CPLReadLine2L(file.get(), kMaxLineBytes, nullptr);
    if (text == nullptr) break;
    line = std::string(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
    if (line.empty() || line.starts_with('#')) continue;
    const bool ends_blank = line.ends_with(',') || line.ends_with(';');
    const Fields fields = Split(line);
    if (const std::optional<Vector3> point = PointIn(fields, columns, ends_blank)) {
      points.push_back(*point);
    } else if (points.empty()) {
      columns = ColumnsNamedIn(fields).value_or(columns);
    } else {
      return Refuse(path, "line ", number, " does not hold x, y and z");
    }
  }
  if (!messages.error().empty()) return Unreadable(path, messages.error());
  if (points.empty()) return Refuse(path, "has no line that holds x, y and z");
  return points;
}

// Evenly spaced coordinates along one axis.
struct XyzAxis {
  int64_t IndexOf(double at) const { return std::llround((at - first) / step); }

  double first = 0;
  double step = 0;
  int count = 0;
};

std::optional<XyzAxis> LatticeOf(const std::vector<Vector3>& points, double Vector3::* axis) {
  absl::flat_hash_set<double> distinct;
  for (const Vector3& point : points) distinct.insert(point.*axis);
  std::vector<double> places(distinct.begin(), distinct.end());
  std::ranges::sort(places);
  const double span = places.back() - places.front();
  std::vector<double> gaps;
  for (size_t i = 1; i < places.size(); ++i) {
    // Anything less is one coordinate, rounded in two ways.
    const double gap = places[i] - places[i - 1];
    if (gap > kLatticeToleranceSteps * span / kMaxPostsPerSide) gaps.push_back(gap);
  }
  if (gaps.empty()) return std::nullopt;
  // From the shortest gap up, so that the step is well known before a long one is counted.
  std::ranges::sort(gaps);
  double length = 0;
  double steps = 0;
  for (const double gap : gaps) {
    steps += steps == 0 ? 1 : std::round(gap * steps / length);
    length += gap;
  }
  if (!(steps < kMaxPostsPerSide)) return std::nullopt;
  const XyzAxis lattice{places.front(), span / steps, static_cast<int>(steps) + 1};
  const bool fits = std::ranges::all_of(places, [&](double at) {
    return std::abs(std::remainder(at - lattice.first, lattice.step)) <=
           kLatticeToleranceSteps * lattice.step;
  });
  return fits ? std::optional(lattice) : std::nullopt;
}

// Scattered points fit a lattice too, that of their last decimal, but have no neighbours on it.
bool AreScattered(const std::vector<Vector3>& points, const XyzAxis& x, const XyzAxis& y) {
  if (int64_t{x.count} * y.count <= 4 * std::ssize(points)) return false;
  std::vector<int64_t> cells;
  cells.reserve(points.size());
  for (const Vector3& point : points)
    cells.push_back(y.IndexOf(point.y) * x.count + x.IndexOf(point.x));
  std::ranges::sort(cells);
  size_t neighbours = 0;
  for (size_t i = 1; i < cells.size(); ++i) neighbours += cells[i] == cells[i - 1] + 1 ? 1 : 0;
  return neighbours < points.size() / 3;
}

// The CRS may be in a .prj file, and it or a no-data value in GDAL's .aux.xml.
void ReadSidecars(const std::string& path, GDALDataset& dataset) {
  const GdalMessages quiet;
  OGRSpatialReference crs;
  CPLStringList prj(
      CSLLoad(GdalNameOf(std::filesystem::path(path).replace_extension(".prj")).c_str()));
  if (!prj.empty()) crs.importFromESRI(prj.List());
  const CPLXMLTreeCloser aux(CPLParseXMLFile(GdalNameOf(path + ".aux.xml").c_str()));
  if (const char* text = CPLGetXMLValue(aux.get(), "=PAMDataset.SRS", nullptr))
    crs = ParseCrs(text).value_or(crs);
  if (const char* text =
          CPLGetXMLValue(aux.get(), "=PAMDataset.PAMRasterBand.NoDataValue", nullptr))
    dataset.GetRasterBand(1)->SetNoDataValue(CPLAtof(text));
  if (!crs.IsEmpty()) dataset.SetSpatialRef(&crs);
}

}  // namespace

absl::StatusOr<GDALDatasetUniquePtr> ReadXyzGrid(const std::string& path) {
  ASSIGN_OR_RETURN(const std::vector<Vector3> points, ReadPoints(path));
  const std::optional<XyzAxis> x = LatticeOf(points, &Vector3::x);
  const std::optional<XyzAxis> y = LatticeOf(points, &Vector3::y);
  if (!x.has_value() || !y.has_value() || AreScattered(points, *x, *y))
    return Refuse(path, "its points do not form a regular grid; gdal_grid makes one of them");
  GDALDatasetUniquePtr dataset;
  if (int64_t{x->count} * y->count <= kMaxPosts) {
    dataset.reset(GetGDALDriverManager()->GetDriverByName("MEM")->Create("", x->count, y->count, 1,
                                                                         GDT_Float32, nullptr));
  }
  if (dataset == nullptr)
    return Refuse(path, "its grid of ", x->count, " x ", y->count, " is too large; split it");

  std::vector<float> heights(static_cast<size_t>(x->count) * y->count, NAN);
  for (const Vector3& point : points) {
    float& height = heights[(y->count - 1 - y->IndexOf(point.y)) * x->count + x->IndexOf(point.x)];
    if (std::abs(height - static_cast<float>(point.z)) > 0)
      return Refuse(path, absl::StrFormat("has two heights at %.9g, %.9g", point.x, point.y));
    if (std::isnan(height)) height = static_cast<float>(point.z);
  }
  std::array<double, 6> placement{
      x->first - x->step / 2, x->step, 0, y->first + y->step * (y->count - 0.5), 0, -y->step};
  dataset->SetGeoTransform(placement.data());
  if (dataset->GetRasterBand(1)->RasterIO(GF_Write, 0, 0, x->count, y->count, heights.data(),
                                          x->count, y->count, GDT_Float32, 0, 0,
                                          nullptr) != CE_None) {
    return Refuse(path, "cannot be held in memory");
  }
  ReadSidecars(path, *dataset);
  return dataset;
}

}  // namespace ridgeline
