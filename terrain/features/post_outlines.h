// Traces the outlines of those triangles of a sheet whose posts are all of some kind.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "terrain/features/feature_draft.h"
#include "terrain/ground/sheet_map.h"

namespace ridgeline {

// In grid coordinates, from 1.
struct Post {
  int column = 0;
  int row = 0;
};

// Cells from the first post up to the last. Small polygons keep look-ups among them quick.
struct PostTile {
  static constexpr int kCells = 128;

  Post first;
  Post last;
};

std::vector<PostTile> TilesOver(const SheetMap& map, const CellBlock& block);

// In the working frame, each followed by its holes. A ring may touch itself or another at a post.
// Those of neighbouring tiles meet with no gap.
std::vector<DraftPath> OutlineOf(const SheetMap& map, const PostTile& tile,
                                 absl::FunctionRef<bool(Post)> is_of_kind);

}  // namespace ridgeline
