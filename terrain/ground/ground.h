// Ground: the one surface that every query uses. It is one or more sheets, finest first, and at
// each point the first that knows a height there gives it. Where that changes, the surface may
// step.
//
// Everything here takes the working frame.
#pragma once

#include <cmath>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "geometry/bvh.h"
#include "terrain/ground/sheet.h"

namespace ridgeline {

inline constexpr size_t kMaxSheets = 4'096;

// A part of one sheet. The insides of all sheets come before any one's outer half pixel, which is
// only a guess, and so must not hide another's triangles.
struct Layer {
  const Sheet* sheet;
  GridBox window;
  bool is_rim;  // whether all but its outer half pixel is an earlier layer
};
using Layers = absl::InlinedVector<Layer, 4>;

// The ground under a point.
struct GroundPoint {
  static constexpr int kOffTerrain = -1;

  GridPoint at{NAN, NAN, NAN};  // whose height is NaN over a void
  int sheet = kOffTerrain;
};

class Ground {
 public:
  // One aligned sheet. `heights` holds metres, or kVoid, and at least one post.
  Ground(const PostLayout& layout, const Grid<float>& heights);
  explicit Ground(std::vector<Sheet> sheets);

  // While it is being imported: Sheet::Alter.
  template <typename Change>
  void Alter(size_t sheet, Change change) {
    sheets_[sheet].Alter(change);
    FindRange();
  }
  // Ends the import, if it has not been ended.
  void Seal();
  // For a copy: Sheet::Patch.
  void Patch(size_t sheet, const StaleBlocks& blocks,
             absl::FunctionRef<Grid<float>(const GridBlock&)> heights_m) {
    sheets_[sheet].Patch(blocks, heights_m);
    is_patched_ = true;
    FindRange();
  }

  const std::vector<Sheet>& sheets() const { return sheets_; }
  bool is_composite() const { return finder_ != nullptr; }
  bool is_patched() const { return is_patched_; }
  // Whether all of its box is known ground.
  bool is_whole() const { return sheets_[0].bounds().ceiling() != kUnknownLevel; }
  // Round the terrain. No post is above or below it.
  const Aabb& box() const { return box_; }
  double lowest_m() const { return box_.low.z; }
  double highest_m() const { return box_.high.z; }

  // A north-up grid that just covers the terrain, for whatever needs one: that of the largest sheet
  // if it is aligned, and otherwise one of square cells as fine as its own.
  const PostLayout& layout() const { return layout_; }
  int columns() const { return columns_; }
  int rows() const { return rows_; }
  // Its north-west point, at a height of 0.
  Vector3 origin() const { return {layout_.west_m, layout_.north_m}; }
  // The same for the finest sheet that spans all of an area, if that is finer.
  PostLayout LayoutOver(const Aabb& area) const;

  // In order, those that may meet an area.
  absl::InlinedVector<int, 4> SheetsNear(const Aabb& area) const;
  Layers LayersNear(const Aabb& area) const;

  GroundPoint Find(const Vector3& point) const {
    if (is_composite()) return FindAmongSheets(point);
    const Sheet& only = sheets_[0];
    const GridPoint at = only.map().Locate(point);
    return only.Spans(at) ? GroundPoint{{at.u, at.v, only.HeightAt(at.u, at.v)}, 0} : GroundPoint{};
  }
  // Whether it is on the terrain, over known ground or a void.
  bool Covers(const GroundPoint& point) const {
    return point.sheet != GroundPoint::kOffTerrain && sheets_[point.sheet].Covers(point.at);
  }
  bool Covers(const Vector3& point) const {
    if (is_composite()) return Covers(FindAmongSheets(point));
    const GridPoint at = sheets_[0].map().Locate(point);
    return sheets_[0].Spans(at) && sheets_[0].Covers(at);
  }

  // NaN over a void, and off the terrain.
  double HeightAt(const Vector3& point) const {
    const GroundPoint found = Find(point);
    return Covers(found) ? found.at.z : NAN;
  }
  // NaN over a void. Off the terrain it is the height of the nearest edge.
  double HeightNearest(const Vector3& point) const {
    const GroundPoint found = Find(point);
    return found.sheet == GroundPoint::kOffTerrain ? HeightAtNearestEdge(point) : found.at.z;
  }
  // The upward unit normal, or NaN.
  Vector3 NormalAt(const Vector3& point) const;

 private:
  GroundPoint FindAmongSheets(const Vector3& point) const;
  double HeightAtNearestEdge(const Vector3& point) const;
  void FindRange();
  void LayGrid();
  std::vector<CellBlock> DoubtedOn(size_t number) const;

  std::vector<Sheet> sheets_;
  std::shared_ptr<const Bvh> finder_;  // if there are several
  bool is_patched_ = false;
  Aabb box_;
  PostLayout layout_;
  int columns_ = 0;
  int rows_ = 0;
};

}  // namespace ridgeline
