#include "terrain/io/open_raster.h"

#include <cpl_vsi.h>

#include <fstream>
#include <memory>

#include <span>

#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

using VsiFile = std::unique_ptr<VSILFILE, decltype(&VSIFCloseL)>;

VsiFile OpenBytes(const std::string& name) { return {VSIFOpenL(name.c_str(), "rb"), VSIFCloseL}; }

// GDAL opens .hgt.zip by itself, but only under the tile's name, and crashes on some cut ones.
absl::StatusOr<std::string> RasterInZip(const std::string& path) {
  const std::string archive = absl::StrCat("/vsizip/{", path, "}/");
  const CPLStringList entries(VSIReadDirRecursive(archive.c_str()));
  if (entries.empty()) return Refuse(path, "is truncated or damaged, or is not a zip archive");
  std::vector<std::string> rasters;
  for (int i = 0; i < entries.size(); ++i) {
    const std::string entry = entries[i];
    if (entry.ends_with('/') || entry.starts_with("__MACOSX")) continue;
    if (OpenBytes(archive + entry) == nullptr) return Refuse(path, "is truncated or damaged");
    if (GDALIdentifyDriverEx((archive + entry).c_str(), GDAL_OF_RASTER, nullptr, nullptr) !=
        nullptr) {
      rasters.push_back(entry);
    }
  }
  if (rasters.size() == 1) return archive + rasters.front();
  if (rasters.empty()) return Refuse(path, "holds no raster that GDAL reads");
  return Refuse(path, "holds several rasters (", absl::StrJoin(rasters, ", "), "); unpack it");
}

absl::Status WhyNotOpened(const std::string& path, const std::string& gdal_error) {
  RETURN_IF_ERROR(CheckReadable(path));
  if (!gdal_error.empty()) return Refuse(path, "is truncated or damaged (", gdal_error, ")");
  if (absl::EndsWithIgnoreCase(path, ".hgt")) {
    return Refuse(path,
                  "is truncated, or not named like N42E001.hgt: an SRTM tile has no header, "
                  "and is known by its size and name");
  }
  return Refuse(path,
                "is not a raster that GDAL reads (such as GeoTIFF, DTED, SRTM .hgt or an "
                "ASCII grid), or is truncated");
}

// The words after the header, which is pairs of a name and a value.
int64_t CountGridValues(const std::string& name) {
  const VsiFile file = OpenBytes(name);
  std::vector<char> buffer(1 << 16);
  int64_t words = 0;
  int64_t header_words = 0;
  std::string word;  // kept only while it may be a name
  bool in_word = false;
  while (const size_t count = file ? VSIFReadL(buffer.data(), 1, buffer.size(), file.get()) : 0) {
    for (const char c : std::span(buffer).first(count)) {
      const bool was_in_word = std::exchange(in_word, !absl::ascii_isspace(c));
      if (in_word && !was_in_word) ++words;
      if (words != header_words + 1) continue;
      if (in_word) word += absl::ascii_tolower(c);
      if (in_word || word.empty()) continue;
      const bool is_value = !absl::ascii_isalpha(word[0]) || word == "nan" || word == "null";
      if (!is_value) header_words += 2;
      word.clear();
    }
  }
  return words - header_words;
}

}  // namespace

absl::StatusOr<GDALDatasetUniquePtr> OpenRaster(const std::string& path,
                                                const GdalMessages& messages) {
  const GdalSetup setup;
  std::string name = path;
  if (absl::EndsWithIgnoreCase(path, ".zip") && std::ifstream(path)) {
    ASSIGN_OR_RETURN(name, RasterInZip(path));
  } else if (absl::EndsWithIgnoreCase(path, ".gz")) {
    name = "/vsigzip/" + path;
  }
  GDALDatasetUniquePtr dataset(GDALDataset::Open(name.c_str(), GDAL_OF_RASTER));
  if (dataset == nullptr) return WhyNotOpened(path, messages.error());
  dataset->GetSpatialRef();  // Read lazily, so while the option holds.
  return dataset;
}

absl::Status CheckIsWhole(const std::string& path, GDALDataset& dataset) {
  const std::string driver = dataset.GetDriverName();
  const std::string name = dataset.GetDescription();
  const int64_t values =
      int64_t{dataset.GetRasterXSize()} * dataset.GetRasterYSize() * dataset.GetRasterCount();
  if (driver == "AAIGrid") {
    const int64_t found = CountGridValues(name);
    if (found >= values) return absl::OkStatus();
    return Refuse(path, "is truncated: it has ", found, " of its ", values, " heights");
  }

  int64_t least_bytes =
      values * GDALGetDataTypeSizeBytes(dataset.GetRasterBand(1)->GetRasterDataType());
  const auto envi_number = [&dataset](const char* key) {
    const char* text = dataset.GetMetadataItem(key, "ENVI");
    return text == nullptr ? 0 : CPLAtoGIntBig(text);
  };
  const VsiFile file = OpenBytes(name);
  if (file == nullptr) return absl::OkStatus();
  std::string magic(3, '\0');
  VSIFReadL(magic.data(), 1, magic.size(), file.get());
  if (driver == "ENVI" && envi_number("file_compression") == 0) {
    least_bytes += envi_number("header_offset");
  } else if (magic != "CDF") {  // Classic netCDF, which is never compressed.
    return absl::OkStatus();
  }
  VSIFSeekL(file.get(), 0, SEEK_END);
  const auto bytes = static_cast<int64_t>(VSIFTellL(file.get()));
  if (bytes >= least_bytes) return absl::OkStatus();
  return Refuse(path, "is truncated: it has ", bytes, " bytes, and its heights need ", least_bytes);
}

}  // namespace ridgeline
