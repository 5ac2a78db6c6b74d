#include "terrain/features/sea_mask.h"

#include <utility>

#include "absl/strings/str_cat.h"

namespace ridgeline {

// A run of a row at a time, which keeps to a few pages of a sheet that is larger than memory.
int64_t SeaMask::Flood(std::span<const Post> seeds, absl::FunctionRef<bool(Post)> is_wet,
                       int64_t least_posts) {
  const auto is_open = [&](int column, int row) {
    return column >= 1 && row >= 1 && column <= is_sea_.columns() && row <= is_sea_.rows() &&
           !is_sea_(column - 1, row - 1) && is_wet({column, row});
  };
  struct Run {
    Post first;
    int posts;
  };
  const auto mark = [this](const Run& run, bool is_sea) {
    std::fill_n(&is_sea_(run.first.column - 1, run.first.row - 1), run.posts, is_sea);
  };
  int64_t flooded = 0;
  // Bodies that are too small stay marked until the end, so that no other seed finds them again.
  std::vector<Run> too_small;
  std::vector<Post> pending;
  const auto queue_runs = [&](int west, int east, int row) {
    bool was_open = false;
    for (int column = west; column <= east; ++column) {
      if (!std::exchange(was_open, is_open(column, row)) && was_open)
        pending.push_back({column, row});
    }
  };
  for (const Post seed : seeds) {
    const size_t before = too_small.size();
    int64_t posts = 0;
    for (pending.push_back(seed); !pending.empty();) {
      auto [west, row] = pending.back();
      pending.pop_back();
      if (!is_open(west, row)) continue;
      int east = west;
      while (is_open(west - 1, row)) --west;
      while (is_open(east + 1, row)) ++east;
      const Run run{{west, row}, east - west + 1};
      mark(run, true);
      posts += run.posts;
      if (posts < least_posts) too_small.push_back(run);
      queue_runs(west, east, row - 1);
      queue_runs(west, east, row + 1);
    }
    if (posts < least_posts) continue;
    too_small.resize(before);
    flooded += posts;
  }
  for (const Run& run : too_small) mark(run, false);
  return flooded;
}

void SeaMask::Level(float level_m, Grid<float>& posts) const {
  for (int row = 0; row < posts.rows(); ++row) {
    for (int column = 0; column < posts.columns(); ++column) {
      if (IsSea({column, row})) posts(column, row) = level_m;
    }
  }
}

FeatureDraft SeaDraft(const PostTile& tile, std::vector<DraftPath> rings, float level_m) {
  return {.feature_class = FeatureClass::kWater,
          .id = absl::StrCat("sea/", tile.first.column / PostTile::kCells, "-",
                             tile.first.row / PostTile::kCells),
          .kind = "sea",
          .paths = std::move(rings),
          .height_m = level_m,
          .flags = Feature::kSea};
}

}  // namespace ridgeline
