#include "terrain/features/post_outlines.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <utility>

#include "base/grid.h"
#include "geometry/plan.h"

namespace ridgeline {
namespace {

// Where a sheet bends its rows, an outline follows them in chords this long.
constexpr int kOutlineChordCells = 8;

// Along the edges of the ground's triangles, anticlockwise from east. Step i + 3 is i's reverse.
enum Heading : uint8_t { kEast, kNorth, kNorthWest, kWest, kSouth, kSouthEast };
constexpr std::array<Post, 6> kSteps{{{1, 0}, {0, -1}, {-1, -1}, {-1, 0}, {0, 1}, {1, 1}}};

Post After(Post post, int heading) {
  return {post.column + kSteps[heading].column, post.row + kSteps[heading].row};
}

// The boundary of some triangles, as directed edges with the triangles on their left.
class Boundary {
 public:
  Boundary(const PostTile& tile, bool is_bent)
      : is_bent_(is_bent),
        first_(tile.first),
        leaving_(tile.last.column - first_.column + 1, tile.last.row - first_.row + 1) {}

  // An edge that two triangles share cancels out.
  void AddTriangle(Post post, const std::array<Heading, 3>& sides) {
    for (const int heading : sides) {
      const Post next = After(post, heading);
      if (const uint8_t back = 1 << (heading + 3) % 6; (At(leaving_, next) & back) != 0) {
        At(leaving_, next) &= ~back;
      } else {
        At(leaving_, post) |= 1 << heading;
      }
      post = next;
    }
  }

  std::vector<std::vector<Post>> Rings() {
    std::vector<std::vector<Post>> rings;
    Grid<uint8_t> untraced = leaving_;
    for (int row = 0; row < leaving_.rows(); ++row) {
      for (int column = 0; column < leaving_.columns(); ++column) {
        for (int heading = 0; heading < 6; ++heading) {
          if ((untraced(column, row) >> heading & 1) == 0) continue;
          rings.push_back(Trace({first_.column + column, first_.row + row}, heading, untraced));
        }
      }
    }
    return rings;
  }

 private:
  uint8_t& At(Grid<uint8_t>& grid, Post post) const {
    return grid(post.column - first_.column, post.row - first_.row);
  }

  // The sharpest left turn keeps to one body of water where two meet at a post.
  std::vector<Post> Trace(Post post, int heading, Grid<uint8_t>& untraced) {
    std::vector<Post> corners;
    while ((At(untraced, post) >> heading & 1) != 0) {
      At(untraced, post) &= ~(1 << heading);
      post = After(post, heading);
      int next = (heading + 2) % 6;
      while ((At(leaving_, post) >> next & 1) == 0) next = (next + 5) % 6;
      const int along = kSteps[heading].column != 0 ? post.column : post.row;
      if (std::exchange(heading, next) != next || (is_bent_ && along % kOutlineChordCells == 0))
        corners.push_back(post);
    }
    return corners;
  }

  bool is_bent_;
  Post first_;
  Grid<uint8_t> leaving_;  // a bit for each heading
};

// Puts each clockwise ring after the smallest anticlockwise one round it.
std::vector<DraftPath> Nested(std::vector<DraftPath> rings, double cell_m) {
  std::multimap<double, std::vector<DraftPath>> by_area;
  for (DraftPath& ring : rings) {
    ring.is_hole = SignedArea(ring.vertices) < 0;
    if (!ring.is_hole) by_area.emplace(SignedArea(ring.vertices), std::vector{ring});
  }
  for (DraftPath& hole : rings) {
    if (!hole.is_hole) continue;
    const Vector3 along = PlanDirection(hole.vertices[1] - hole.vertices[0]);
    const Vector3 offshore = hole.vertices[0] + cell_m / 2 * along + cell_m / 100 * LeftOf(along);
    std::ranges::find_if(by_area, [&](const auto& outline) {
      return Encloses(outline.second.front().vertices, offshore);
    })->second.push_back(std::move(hole));
  }
  std::vector<DraftPath> nested;
  for (auto& [area, polygon] : by_area) std::ranges::move(polygon, std::back_inserter(nested));
  return nested;
}

// Bilinear between the ends of chords, so that a post on a chord of the next tile's lies on it.
Vector3 PlaceOnChords(const SheetMap& map, Post post) {
  if (map.is_aligned()) return map.ToWorking({1.0 * post.column, 1.0 * post.row});
  const auto blend = [](int at, int ring, auto place_of) {
    const int before = at - at % kOutlineChordCells;
    const int after = std::min(before + kOutlineChordCells, ring);
    return at == before
               ? place_of(at)
               : Between(place_of(before), place_of(after), 1.0 * (at - before) / (after - before));
  };
  return blend(post.row, map.rows() + 1, [&](int row) {
    return blend(post.column, map.columns() + 1,
                 [&](int column) { return map.ToWorking({1.0 * column, 1.0 * row}); });
  });
}

}  // namespace

std::vector<PostTile> TilesOver(const SheetMap& map, const CellBlock& block) {
  constexpr int kCells = PostTile::kCells;
  std::vector<PostTile> tiles;
  for (int row = block.first[1] / kCells * kCells; !block.empty() && row <= block.last[1];
       row += kCells) {
    for (int column = block.first[0] / kCells * kCells; column <= block.last[0]; column += kCells)
      tiles.push_back(
          {{column, row},
           {std::min(column + kCells, map.columns() + 1), std::min(row + kCells, map.rows() + 1)}});
  }
  return tiles;
}

std::vector<DraftPath> OutlineOf(const SheetMap& map, const PostTile& tile,
                                 absl::FunctionRef<bool(Post)> is_of_kind) {
  Boundary boundary(tile, !map.is_aligned());
  for (int row = tile.first.row; row < tile.last.row; ++row) {
    for (int column = tile.first.column; column < tile.last.column; ++column) {
      if (!is_of_kind({column, row}) || !is_of_kind({column + 1, row + 1})) continue;
      if (is_of_kind({column + 1, row}))
        boundary.AddTriangle({column, row}, {kSouthEast, kNorth, kWest});
      if (is_of_kind({column, row + 1}))
        boundary.AddTriangle({column, row}, {kSouth, kEast, kNorthWest});
    }
  }
  std::vector<DraftPath> rings;
  for (const std::vector<Post>& corners : boundary.Rings()) {
    std::vector<Vector3>& ring = rings.emplace_back().vertices;
    for (const Post corner : corners) ring.push_back(PlaceOnChords(map, corner));
    ring.push_back(ring.front());
  }
  return Nested(std::move(rings), map.least_cell_m());
}

}  // namespace ridgeline
