// SeaMask: which of a sheet's posts are sea.
//
//   SeaMask mask(sheet);
//   mask.Flood(edge_posts, [&](Post post) { return sheet.PostAt(post.column, post.row) <= 0; });
//   ground.Alter(0, [&](Grid<float>& posts) { mask.Level(0, posts); });
//   for (const auto& tile : mask.Tiles()) builder.Add(SeaDraft(tile, mask.Outline(tile), 0));
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "terrain/features/feature_builder.h"
#include "terrain/features/post_outlines.h"
#include "terrain/ground/sheet.h"

namespace ridgeline {

class SeaMask {
 public:
  explicit SeaMask(const Sheet& sheet)
      : map_(sheet.map()), is_sea_(sheet.columns(), sheet.rows(), false) {}

  // Beyond the outermost posts, it is as they are.
  bool IsSea(Post post) const {
    return is_sea_(std::clamp(post.column, 1, is_sea_.columns()) - 1,
                   std::clamp(post.row, 1, is_sea_.rows()) - 1);
  }
  void Set(Post post, bool is_sea = true) { is_sea_(post.column - 1, post.row - 1) = is_sea; }

  // Makes sea of each body of `is_wet` posts that holds a seed, and has at least `least_posts`.
  // Returns how many posts that adds.
  int64_t Flood(std::span<const Post> seeds, absl::FunctionRef<bool(Post)> is_wet,
                int64_t least_posts = 1);
  // Takes the sheet's posts, with their ring.
  void Level(float level_m, Grid<float>& posts) const;

  std::vector<PostTile> Tiles() const {
    return TilesOver(map_, {{0, 0}, {map_.columns(), map_.rows()}});
  }
  // Round the triangles whose posts are all sea.
  std::vector<DraftPath> Outline(const PostTile& tile) const {
    return OutlineOf(map_, tile, [this](Post post) { return IsSea(post); });
  }

 private:
  const SheetMap& map_;
  Grid<bool> is_sea_;
};

FeatureDraft SeaDraft(const PostTile& tile, std::vector<DraftPath> rings, float level_m);

}  // namespace ridgeline
