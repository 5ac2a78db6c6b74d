// SheetSea: the search for the sea on one sheet.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "terrain/features/sea_mask.h"
#include "terrain/import/sea/coast.h"
#include "terrain/import/sea/find_sea.h"

namespace ridgeline {

class SheetSea {
 public:
  // `all` will hold one for each of the ground's sheets, and this is the next.
  SheetSea(const SeaSigns& signs, const Coast& coast, const Ground& ground,
           const std::deque<SheetSea>& all);

  // The area just to seaward of the coastline, and the sea's level as that shows it.
  double inshore_m2() const { return static_cast<double>(inshore_.size()) * cell_m2_; }
  double LevelInshore() const;

  // In this order, each for all sheets before the next. Spread goes on for as long as it is true of
  // any.
  void FloodFromOwnSigns(float level_m, ImportReport& report);
  bool Spread();
  void Finish();

  bool has_sea() const { return has_sea_; }
  const SeaMask& mask() const { return mask_; }
  // Of low ground and voids that join the edge.
  double LikeSeaM2() const;
  // Once the ground has been levelled.
  std::vector<FeatureDraft> Drafts() const;

 private:
  // What the coastline says of a post.
  enum class Shore : uint8_t { kInland, kLand, kSurf, kInshore, kOffshore };

  Vector3 PlaceOf(Post post) const {
    return sheet_.map().ToWorking({1.0 * post.column, 1.0 * post.row});
  }
  bool Covers(Post post) const;
  bool MayBeSea(Post post) const;
  float HeightOf(Post post) const;
  Shore ShoreAt(Post post) const;
  template <typename Visit>
  void ForEachPost(Visit visit) const;
  template <typename Test>
  bool AnyOtherAt(const Vector3& place, Test test) const;
  template <typename Test>
  std::vector<Post> EdgePosts(Test is_wanted_beyond) const;
  int64_t LeastPosts() const;

  void ReadShore();
  bool IsInSurf(const Coast::Side& side) const;
  bool IsAllOffshore() const;
  float MedianAshore() const;
  void WarnOfLandAtSea(ImportReport& report) const;

  bool IsLow(Post post) const;
  bool IsWetByShore(Post post) const;
  void FloodFromShore(std::span<const Post> seeds);
  void FloodPits();
  void FloodOverCoarserSea();

  std::vector<DraftPath> UpToCoastline(const PostTile& tile, std::vector<DraftPath> level) const;
  std::vector<DraftPath> WhereNotHidden(std::vector<DraftPath> rings) const;

  const SeaSigns& signs_;
  const Coast& coast_;
  const Ground& ground_;
  const std::deque<SheetSea>& all_;
  const int number_;
  const Sheet& sheet_;
  const double cell_m2_;
  Grid<Shore> shore_;
  std::vector<Post> inshore_;
  SeaMask mask_;
  float level_m_ = 0;
  bool has_sea_ = false;
};

}  // namespace ridgeline
