// Opens an elevation file through GDAL, or says why it cannot be trusted.
#pragma once

#include <gdal_priv.h>

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "terrain/io/gdal_support.h"

namespace ridgeline {

template <typename... Parts>
absl::Status Refuse(const std::string& path, const Parts&... cause) {
  return absl::InvalidArgumentError(absl::StrCat(path, ": ", cause...));
}

// The file may also be gzipped, or be the one raster in a zip archive.
absl::StatusOr<GDALDatasetUniquePtr> OpenRaster(const std::string& path,
                                                const GdalMessages& messages);

// Most of GDAL's drivers fail on reading past a file's end. This covers those that read zeros.
absl::Status CheckIsWhole(const std::string& path, GDALDataset& dataset);

}  // namespace ridgeline
