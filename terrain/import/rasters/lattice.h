// A Lattice is the square posts, north-up in the working frame, that some mosaics are resampled to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "terrain/ground/sheet.h"
#include "terrain/import/rasters/mosaic.h"

namespace ridgeline {

struct Lattice {
  // For one mosaic: its shortest and longest pixel sides, and for each tile its outline, in grid
  // coordinates, and its name.
  struct Source {
    double pixel_m = 0;
    double longest_pixel_m = 0;
    int stride = 1;  // Above 1, the mosaic has since been thinned.
    std::vector<Outline> outlines;
    std::vector<std::string> names;
  };

  // By default its cells are as fine as the finest pixel.
  static absl::StatusOr<Lattice> Over(const std::vector<Mosaic>& mosaics,
                                      const OGRSpatialReference& crs,
                                      std::optional<double> cell_size_m);

  // Where a large mosaic is to be served far more coarsely, only every nth pixel of it is kept, and
  // still at least two to a cell. It goes by size alone, so that every machine makes the same
  // world.
  void Thin(std::vector<Mosaic>& mosaics, ImportReport& report);

  // Grid coordinates, as a Sheet has them.
  Plane grid() const;

  OGRSpatialReference crs;
  PostLayout layout;
  int columns = 0;
  int rows = 0;
  std::vector<Source> sources;
};

}  // namespace ridgeline
