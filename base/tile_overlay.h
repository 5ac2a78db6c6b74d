// TileOverlay: the values of a grid that a scene has changed, in square tiles. Copies share all
// that they do not change.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace ridgeline {

// Inclusive columns and rows.
struct GridBlock {
  bool empty() const { return west > east || north > south; }
  GridBlock Within(const GridBlock& other) const {
    return {std::max(west, other.west), std::max(north, other.north), std::min(east, other.east),
            std::min(south, other.south)};
  }
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (int row = north; row <= south; ++row) {
      for (int column = west; column <= east; ++column) visit(column, row);
    }
  }

  int west, north, east, south;
};

inline constexpr int kOverlaySideBits = 4;
inline constexpr int kOverlaySide = 1 << kOverlaySideBits;

// What is to be rewritten: one block in each tile that has any.
class StaleBlocks {
 public:
  void Add(const GridBlock& block) {
    if (block.empty()) return;
    constexpr int kSide = kOverlaySide;
    GridBlock{block.west / kSide, block.north / kSide, block.east / kSide, block.south / kSide}
        .ForEach([&](int x, int y) {
          const GridBlock part =
              block.Within({x * kSide, y * kSide, (x + 1) * kSide - 1, (y + 1) * kSide - 1});
          GridBlock& all = by_tile_.try_emplace({y, x}, part).first->second;
          all = {std::min(all.west, part.west), std::min(all.north, part.north),
                 std::max(all.east, part.east), std::max(all.south, part.south)};
        });
  }

  size_t size() const { return by_tile_.size(); }
  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [tile, block] : by_tile_) visit(block);
  }

 private:
  std::map<std::pair<int, int>, GridBlock> by_tile_;
};

template <typename T>
class TileOverlay {
 public:
  // A tile repeats this many columns and rows of the next, so that a kernel finds a cell's
  // neighbours in it.
  static constexpr int kApron = 2;
  static constexpr int kStride = kOverlaySide + kApron;
  using Tile = std::array<T, kStride * kStride>;

  TileOverlay(int columns, int rows)
      : grid_{0, 0, columns - 1, rows - 1},
        across_(columns / kOverlaySide + 1),
        blank_(std::make_shared<Row>(across_)),
        rows_(rows / kOverlaySide + 1, blank_) {}

  // Null where nothing in the tile has changed.
  [[gnu::always_inline]] const T* Find(int column, int row) const {
    const Tile* tile = rows_[row >> kOverlaySideBits][column >> kOverlaySideBits].get();
    constexpr int kMask = kOverlaySide - 1;
    return tile == nullptr ? nullptr : &(*tile)[(row & kMask) * kStride + (column & kMask)];
  }
  size_t bytes() const {
    return tiles_ * sizeof(Tile) + (used_rows_ * across_ + rows_.size()) * sizeof(rows_[0]);
  }

  // Both take a column and a row. `under` gives the value without this overlay.
  template <typename Value, typename Under>
  void Rewrite(const GridBlock& block, Value value, Under under) {
    GridBlock{std::max(block.west - kApron, 0) / kOverlaySide,
              std::max(block.north - kApron, 0) / kOverlaySide, block.east / kOverlaySide,
              block.south / kOverlaySide}
        .ForEach([&](int x, int y) { RewriteTile(x, y, block, value, under); });
  }

 private:
  using Row = std::shared_ptr<Tile>[];  // NOLINT(*-c-arrays)

  template <typename Value, typename Under>
  void RewriteTile(int x, int y, const GridBlock& block, Value value, Under under) {
    const int west = x * kOverlaySide;
    const int north = y * kOverlaySide;
    const GridBlock own = grid_.Within({west, north, west + kStride - 1, north + kStride - 1});
    const auto index = [&](int column, int row) { return (row - north) * kStride + column - west; };
    Tile bare{};
    own.ForEach([&](int column, int row) { bare[index(column, row)] = under(column, row); });
    const Tile* old = rows_[y][x].get();
    Tile tile = old == nullptr ? bare : *old;
    own.Within(block).ForEach(
        [&](int column, int row) { tile[index(column, row)] = value(column, row); });
    if (AreSame(tile, old == nullptr ? bare : *old)) return;

    // No other overlay has a row that only this one owns.
    if (rows_[y].use_count() > 1) {
      used_rows_ += static_cast<size_t>(rows_[y] == blank_);
      const std::shared_ptr<Row> shared = std::exchange(rows_[y], std::make_shared<Row>(across_));
      std::copy_n(shared.get(), across_, rows_[y].get());
    }
    const bool is_bare = AreSame(tile, bare);
    tiles_ = tiles_ + static_cast<size_t>(old == nullptr) - static_cast<size_t>(is_bare);
    rows_[y][x] = is_bare ? nullptr : std::make_shared<Tile>(tile);
  }
  // By their bits, since a void is NaN.
  static bool AreSame(const Tile& a, const Tile& b) {
    return std::ranges::equal(std::as_bytes(std::span(a)), std::as_bytes(std::span(b)));
  }

  GridBlock grid_;
  int across_;
  std::shared_ptr<Row> blank_;
  std::vector<std::shared_ptr<Row>> rows_;
  size_t tiles_ = 0;
  size_t used_rows_ = 0;
};

}  // namespace ridgeline
