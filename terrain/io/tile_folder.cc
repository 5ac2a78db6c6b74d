#include "terrain/io/tile_folder.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <string_view>
#include <system_error>

#include "absl/strings/ascii.h"
#include "terrain/io/input_file.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

namespace fs = std::filesystem;

// Tiles are known by name and not by content, so that a damaged one is an error and not a hole.
constexpr auto kTileEndings = std::to_array<std::string_view>(
    {".asc", ".bil", ".bt", ".dem", ".dt0", ".dt1", ".dt2", ".flt", ".grd", ".hgt", ".img", ".jp2",
     ".nc", ".sdat", ".tif", ".tiff", ".xyz", ".zip"});
// What comes with tiles, and is not worth a warning.
constexpr auto kSideEndings = std::to_array<std::string_view>(
    {".aux", ".blw", ".db", ".hdr", ".ini", ".md", ".md5", ".msk", ".ovr", ".pdf", ".prj", ".rrd",
     ".sgrd", ".stx", ".tfw", ".txt", ".vrt", ".xml"});

std::string EndingOf(const fs::path& path) {
  const std::string ending = absl::AsciiStrToLower(path.extension().string());
  return ending == ".gz" ? EndingOf(path.stem()) : ending;
}

// An Esri binary grid is a folder.
bool IsOneRaster(const fs::path& path) {
  std::error_code error;
  return !fs::is_directory(path, error) || fs::exists(path / "hdr.adf", error);
}

absl::StatusOr<std::vector<std::string>> ListTiles(const std::string& folder,
                                                   ImportReport& report) {
  std::vector<std::string> tiles;
  std::vector<std::string> others;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(
           folder, fs::directory_options::follow_directory_symlink, error);
       !error && entry != end(entry); entry.increment(error)) {
    const fs::path& path = entry->path();
    const bool is_hidden =
        path.filename().string().starts_with('.') || path.filename() == "__MACOSX";
    if (is_hidden || IsOneRaster(path)) entry.disable_recursion_pending();
    if (is_hidden || !IsOneRaster(path)) continue;
    const std::string ending = EndingOf(path);
    if (std::error_code unknown;
        fs::is_directory(path, unknown) || std::ranges::count(kTileEndings, ending) > 0) {
      tiles.push_back(path);
    } else if (std::ranges::count(kSideEndings, ending) == 0) {
      others.push_back(path);
    }
  }
  if (error) return Refuse(folder, "cannot be listed: ", error.message());
  if (tiles.empty()) {
    return Refuse(folder,
                  "has no file named as tiles are, such as .tif, .hgt, .dt1 or .asc; name "
                  "each file instead");
  }
  if (!others.empty()) {
    report.warnings.push_back(
        absl::StrCat(folder, ": files that are not named as tiles are left out: ", others.size(),
                     ", such as ", std::ranges::min(others)));
  }
  std::ranges::sort(tiles);
  return tiles;
}

// Two of the same place are layers, such as the ground and the treetops, and either could be meant.
absl::Status CheckAreTiles(const std::vector<RasterFile>& files) {
  std::multimap<std::array<double, 4>, const RasterFile*> by_corners;
  for (const RasterFile& file : files) {
    const Eigen::Vector2d first = file.pixel_to_crs * Eigen::Vector2d(-0.5, -0.5);
    const Eigen::Vector2d last =
        file.pixel_to_crs * Eigen::Vector2d(file.columns - 0.5, file.rows - 0.5);
    const std::array corners{first.x(), first.y(), last.x(), last.y()};
    for (auto [other, end] = by_corners.equal_range(corners); other != end; ++other) {
      if (!file.crs.IsEmpty() && file.crs.IsSame(&other->second->crs) == 0) continue;
      return Refuse(file.path, "covers the same ground as ", other->second->path,
                    "; name the files that are the terrain, instead of their folder");
    }
    by_corners.emplace(corners, &file);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<RasterFile>> InspectFileOrFolder(const std::string& path,
                                                            const ImportOptions& options,
                                                            ImportReport& report) {
  std::vector<std::string> paths{path};
  if (!IsOneRaster(path)) {
    ASSIGN_OR_RETURN(paths, ListTiles(path, report));
  }
  std::vector<RasterFile> files;
  for (const std::string& tile : paths) {
    options.progress("opening " + path, static_cast<double>(files.size()) / paths.size());
    ASSIGN_OR_RETURN(files.emplace_back(), InspectRaster(tile, options, report));
  }
  RETURN_IF_ERROR(CheckAreTiles(files));
  return files;
}

}  // namespace ridgeline
