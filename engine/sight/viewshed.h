// A viewshed is a grid of what one observer sees. It is planned, and then asked for by the tile.
//
//   const ViewshedPlan plan = *engine.Ask(ViewshedQuery{.observer = eye});
//   for (size_t tile = 0; tile < plan.tiles(); ++tile) engine.Ask(ViewshedTileQuery{plan, tile});
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "engine/query.h"
#include "terrain/ground/post_layout.h"
#include "terrain/sight_options.h"

namespace ridgeline {

struct ViewshedPlan;

struct ViewshedQuery {
  using Answer = ViewshedPlan;

  Vector3 observer;
  Frame frame;
  Curvature curvature;
  SightOptions options;
  double target_height_m = 0;
  std::optional<double> radius_m;
  std::optional<double> cell_size_m;
  bool want_relief = false;
  std::string way_id;  // of the observer
};

struct CellRange {
  int first_column = 0;
  int first_row = 0;
  int columns = 0;
  int rows = 0;

  size_t size() const { return static_cast<size_t>(columns) * rows; }
};

struct ViewshedPlan {
  static constexpr int kTileSide = 256;

  size_t tiles() const { return TilesIn(columns) * TilesIn(rows); }
  CellRange Tile(size_t tile) const;
  Vector3 CentreOf(int column, int row) const {
    return {cells.west_m + column * cells.spacing_x_m, cells.north_m - row * cells.spacing_y_m};
  }
  static size_t TilesIn(int cells) { return (cells + kTileSide - 1) / kTileSide; }

  ViewshedQuery query;  // with the observer in the working frame
  PostLayout cells;     // where their centres are
  int columns = 0;
  int rows = 0;
};

absl::Status Validate(const QueryContext& context, ViewshedQuery& query);
// Fails if the observer is not on the terrain, or there would be too many cells.
void Run(const QueryContext& context, const ViewshedQuery& query, const Done<ViewshedPlan>& done);

struct ViewshedTile {
  CellRange cells;
  std::vector<SightStatus> statuses;
  std::vector<float> transmittances;  // if asked for
  std::vector<float> elevations_m;    // with relief
  std::vector<FeatureClass> surfaces;
};

struct ViewshedTileQuery {
  using Answer = ViewshedTile;

  ViewshedPlan plan;
  size_t tile = 0;
};

absl::Status Validate(const QueryContext& context, ViewshedTileQuery& query);
void Run(const QueryContext& context, const ViewshedTileQuery& query, Done<ViewshedTile> done);

}  // namespace ridgeline
