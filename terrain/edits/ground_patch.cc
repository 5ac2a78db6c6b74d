#include "terrain/edits/ground_patch.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <memory>
#include <utility>

#include "terrain/features/sea.h"
#include "terrain/world.h"

namespace ridgeline {
namespace {

using Tile = PatchedPosts::Tile;
constexpr int kSide = PatchedPosts::kTileSide;

// Inclusive, in grid coordinates.
struct PostBlock {
  static PostBlock In(const Sheet& sheet, const Aabb& box) {
    const CellBlock cells = sheet.map().CellsUnder(box);
    if (cells.empty()) return {0, 0, -1, -1};
    return {cells.first[0], cells.first[1], cells.last[0] + 1, cells.last[1] + 1};
  }

  bool empty() const { return west > east || north > south; }
  PostBlock Within(const PostBlock& other) const {
    return {std::max(west, other.west), std::max(north, other.north), std::min(east, other.east),
            std::min(south, other.south)};
  }
  template <typename Visit>
  void ForEachPost(Visit visit) const {
    for (int row = north; row <= south; ++row) {
      for (int column = west; column <= east; ++column) visit(column, row);
    }
  }
  // Calls `visit` with the north-west post of each.
  template <typename Visit>
  void ForEachTile(Visit visit) const {
    if (empty()) return;
    PostBlock{west / kSide, north / kSide, east / kSide, south / kSide}.ForEachPost(
        [&](int column, int row) { visit(std::pair(column * kSide, row * kSide)); });
  }

  int west, north, east, south;
};

// One segment of a patch.
struct Stroke {
  // How much of the rise a post gets. The ring's posts repeat their neighbours.
  double ShareAt(const Sheet& sheet, int column, int row) const {
    const GridBox inside = sheet.inside();
    const GridBox real{std::floor(inside.west), std::floor(inside.north), std::ceil(inside.east),
                       std::ceil(inside.south)};
    const Vector3 post = sheet.map().ToWorking(real.Clamp({1.0 * column, 1.0 * row}));
    const double away_m = DistanceToSegment(
        post, patch->path[segment], patch->path[std::min(segment + 1, patch->path.size() - 1)]);
    if (away_m <= patch->top_radius_m) return 1;
    if (away_m >= patch->radius_m) return 0;
    return (patch->radius_m - away_m) / (patch->radius_m - patch->top_radius_m);
  }

  const GroundPatch* patch;
  size_t segment;
  PostBlock posts;
};

std::vector<Aabb> BoxesOf(const GroundPatch& patch) {
  std::vector<Aabb> boxes;
  for (size_t i = 0; i == 0 || i + 1 < patch.path.size(); ++i)
    boxes.push_back(AabbOf(Path(patch.path).subspan(i, std::min<size_t>(patch.path.size(), 2)))
                        .GrownInPlan(patch.radius_m));
  return boxes;
}

std::vector<Stroke> StrokesOf(const Sheet& sheet, const GroundPatch& patch) {
  std::vector<Stroke> strokes;
  for (const Aabb& box : BoxesOf(patch))
    strokes.push_back({&patch, strokes.size(),
                       PostBlock::In(sheet, box.GrownInPlan(1e-3 * sheet.map().least_cell_m()))});
  return strokes;
}

// The strokes of one patch must be together.
std::shared_ptr<const Tile> MakeTile(const World& world, const Sheet& original,
                                     const PostBlock& posts, std::span<const Stroke> strokes) {
  if (strokes.empty()) return nullptr;
  std::array<double, kSide * kSide> rises_m{};
  std::array<double, kSide * kSide> shares{};
  for (size_t i = 0; i < strokes.size(); ++i) {
    const Stroke& stroke = strokes[i];
    stroke.posts.Within(posts).ForEachPost([&](int column, int row) {
      double& share = shares[Tile::Index(column, row)];
      share = std::max(share, stroke.ShareAt(original, column, row));
    });
    if (i + 1 < strokes.size() && strokes[i + 1].patch == stroke.patch) continue;
    for (size_t post = 0; post < shares.size(); ++post) {
      rises_m[post] += std::exchange(shares[post], 0) * stroke.patch->rise_m;
    }
  }
  auto tile = std::make_shared<Tile>(Tile{.lowest_m = kVoid, .highest_m = kVoid});
  posts.ForEachPost([&](int column, int row) {
    const Vector3 post =
        original.map().ToWorking({1.0 * column, 1.0 * row, original.PostAt(column, row)});
    const double rise_m = rises_m[Tile::Index(column, row)];
    const bool stays = rise_m == 0 || SeaAt(world, post) != kNoFeature;
    const auto height_m = static_cast<float>(stays ? post.z : post.z + rise_m);
    tile->At(column, row) = height_m;
    tile->lowest_m = std::fmin(tile->lowest_m, height_m);
    tile->highest_m = std::fmax(tile->highest_m, height_m);
  });
  return tile;
}

std::shared_ptr<const PatchedPosts> RepatchSheet(const World& world, const Sheet& original,
                                                 const PatchedPosts* before,
                                                 std::span<const GroundPatch* const> patches,
                                                 std::span<const Aabb> changed) {
  std::map<std::pair<int, int>, std::vector<Stroke>> stale;
  for (const Aabb& box : changed) {
    PostBlock::In(original, box).ForEachTile([&](auto tile) { stale.try_emplace(tile); });
  }
  if (patches.empty() || (stale.empty() && before == nullptr)) return nullptr;
  for (const GroundPatch* patch : stale.empty() ? patches.first(0) : patches) {
    for (const Stroke& stroke : StrokesOf(original, *patch)) {
      stroke.posts.ForEachTile([&](auto tile) {
        if (const auto found = stale.find(tile); found != stale.end())
          found->second.push_back(stroke);
      });
    }
  }
  const PostBlock grid{0, 0, original.columns() + 1, original.rows() + 1};
  PatchedPosts posts = before != nullptr ? *before : PatchedPosts(grid.east, grid.south);
  for (const auto& [corner, strokes] : stale) {
    const auto [west, north] = corner;
    const PostBlock tile{west, north, west + kSide - 1, north + kSide - 1};
    posts.Replace(west, north, MakeTile(world, original, tile.Within(grid), strokes));
  }
  return std::make_shared<const PatchedPosts>(std::move(posts));
}

}  // namespace

std::vector<Aabb> GroundPatch::BoxesOn(const Ground& ground) const {
  std::vector<Aabb> boxes = BoxesOf(*this);
  for (Aabb& box : boxes) {
    double reach_m = 0;
    for (const int number : ground.SheetsNear(box)) {
      const SheetMap& map = ground.sheets()[number].map();
      reach_m = std::max(reach_m, (map.is_aligned() ? 1.001 : 2) * map.widest_cell_m());
    }
    box = box.GrownInPlan(reach_m);
  }
  return boxes;
}

bool GroundPatch::MovesAPost(const Ground& ground) const {
  bool moves = false;
  for (const int number : ground.SheetsNear(AabbOf(path).GrownInPlan(radius_m))) {
    const Sheet& sheet = ground.sheets()[number];
    for (const Stroke& stroke : StrokesOf(sheet, *this)) {
      stroke.posts.ForEachPost([&](int column, int row) {
        moves = moves ||
                (stroke.ShareAt(sheet, column, row) > 0 && !std::isnan(sheet.PostAt(column, row)));
      });
    }
  }
  return moves;
}

int64_t PostsIn(const Ground& ground, const Aabb& box) {
  int64_t posts = 0;
  for (const int number : ground.SheetsNear(box)) {
    const CellBlock cells = ground.sheets()[number].map().CellsUnder(box);
    if (!cells.empty())
      posts += int64_t{cells.last[0] - cells.first[0]} * (cells.last[1] - cells.first[1]);
  }
  return posts;
}

Ground Repatch(const World& world, const Ground& before,
               std::span<const GroundPatch* const> patches, std::span<const Aabb> changed) {
  const std::vector<Sheet>& sheets = world.ground().sheets();
  std::vector<std::shared_ptr<const PatchedPosts>> patched(sheets.size());
  for (size_t i = 0; i < sheets.size(); ++i)
    patched[i] = RepatchSheet(world, sheets[i], before.sheets()[i].patches(), patches, changed);
  return world.ground().With(patched);
}

}  // namespace ridgeline
