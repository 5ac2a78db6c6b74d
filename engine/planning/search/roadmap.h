// Roadmap: the graph that searches on the ground explore. It is implicit: a tile of it is laid out,
// and its links costed in one batch, only when a search first gets there.
//
// Its nodes are the centres of routing cells, each linked to its eight neighbours, and the feature
// points of feature_edges.h. Feature points are linked along their edges, to the cells round them,
// and to the outlines' feature points nearby, so an alley or a bridge is found however coarse the
// cells are. Every link is tested against the features' true shapes, so none can cross a barrier
// however thin.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "engine/planning/evaluator.h"
#include "engine/planning/search/feature_edges.h"

namespace ridgeline {

using Node = uint32_t;

struct RoadmapPlan {
  enum class Parts : uint8_t { kAll, kRoads, kWaterways };

  bool operator==(const RoadmapPlan&) const = default;

  Parts parts = Parts::kAll;
  double cell_x_m = 0;
  double cell_y_m = 0;
};

class Roadmap {
 public:
  static constexpr int kSideBits = 3;
  static constexpr int kSide = 1 << kSideBits;  // of a tile, in cells

  struct Link {
    Node to;
    uint32_t way;
    std::array<float, 2> costs_s;      // to there, and back; +∞ if impassable
    std::array<float, 2> penalties_s;  // the part of those that is not time
  };

  Roadmap(Evaluator& evaluator, const RoadmapPlan& plan);

  const RoadmapPlan& plan() const { return plan_; }
  bool follows_water() const {
    return plan_.parts == RoadmapPlan::Parts::kWaterways || evaluator_.mover().floats;
  }
  double longest_edge_m() const { return std::min(plan_.cell_x_m, plan_.cell_y_m); }
  // Every node so far is less than this.
  size_t node_limit() const { return tile_of_block_.size() * kCells; }
  size_t bytes() const { return bytes_; }

  // Its height is that of the ground or a deck, and NaN where that is not known.
  Vector3 PlaceOf(Node node) const {
    const Tile& tile = TileOf(node);
    const uint32_t own = node - tile.first;
    if (own >= kCells) return tile.stops[own - kCells].feature_point.place;
    return CentreOf(tile.column * kSide + static_cast<int>(own % kSide),
                    tile.row * kSide + static_cast<int>(own / kSide), tile.heights_m[own]);
  }

  // A cell's first links are its moves, clockwise from east.
  bool IsCell(Node node) const { return node - TileOf(node).first < kCells; }
  float HeightOfCell(Node node) const { return TileOf(node).heights_m[node % kCells]; }
  bool IsOpen(Node node) const { return TileOf(node).is_open; }
  // Costs the links of the node's tile. `search_bytes` is the memory held beside the roadmap's.
  absl::Status Open(Node node, size_t search_bytes);

  // GCC drops a call that only prefetches, unless it is inlined.
  [[gnu::always_inline]] void Prefetch(Node node) const {
    const Tile& tile = TileOf(node);
    __builtin_prefetch(&tile.heights_m[node % kCells]);
    __builtin_prefetch(&tile.block);
    __builtin_prefetch(&tile.links);
    if (node - tile.first >= tile.moves.size()) return;
    __builtin_prefetch(&tile.moves[node - tile.first].front());
    __builtin_prefetch(&tile.moves[node - tile.first].back());
  }

  // Calls `visit(link)` for the links of a node that is open.
  template <typename Visit>
  void ForEachLink(Node node, Visit visit) const {
    const Tile& tile = TileOf(node);
    const uint32_t own = node - tile.first;
    if (own < tile.moves.size()) {
      const Moves& moves = tile.moves[own];
      const auto column = static_cast<int>(own % kSide);
      const auto row = static_cast<int>(own / kSide);
      for (size_t i = 0; i < kSteps.size(); ++i) {
        visit(Link{CellNode(tile, column + kSteps[i].first, row + kSteps[i].second), kNoFeature,
                   moves[i],
                   tile.penalties.empty() ? std::array<float, 2>{} : tile.penalties[own][i]});
      }
    }
    if (tile.links.empty()) return;
    for (uint32_t i = tile.first_links[own]; i < tile.first_links[own + 1]; ++i)
      visit(tile.links[i]);
  }

  // The nodes on the ground to which a leg from the point is worth trying: that many cells to each
  // side, and the feature points within two.
  absl::StatusOr<std::vector<Node>> NodesNear(const Vector3& point, int cells = 2);
  absl::StatusOr<std::optional<Node>> NodeOf(const FeaturePoint& feature_point);

 private:
  static constexpr uint32_t kCells = kSide * kSide;
  // Step i + 4 is the reverse of step i.
  static constexpr std::array<std::pair<int, int>, 8> kSteps{
      {{1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}, {0, -1}, {1, -1}}};

  using Moves = std::array<std::array<float, 2>, kSteps.size()>;
  struct Stop {
    FeaturePoint feature_point;
    // How far off it looks for other feature points; 0 if it is linked along its edges alone.
    double reach_m = 0;
  };
  struct Tile {
    int column = 0;
    int row = 0;
    Node first = 0;  // Its cells' nodes come first, row by row, and then its stops'.
    std::array<float, kCells> heights_m{};
    std::vector<Stop> stops;
    absl::flat_hash_map<FeaturePoint::Key, uint32_t> stop_numbers;
    std::vector<FeatureEdge> feature_edges;  // until it is open

    bool is_open = false;
    bool is_bare = false;
    std::array<const Tile*, 9> block{};  // its neighbours and itself, row by row
    std::vector<Moves> moves;
    std::vector<Moves> penalties;  // empty if they have none
    std::vector<uint32_t> first_links;
    std::vector<Link> links;
  };
  class Linker;

  const Tile& TileOf(Node node) const { return *tile_of_block_[node / kCells]; }
  Vector3 CentreOf(int column, int row, double height_m = 0) const {
    return {origin_.x + column * plan_.cell_x_m, origin_.y - row * plan_.cell_y_m, height_m};
  }
  // The cell whose centre is to the north-west of the point.
  std::pair<int, int> CellOf(const Vector3& point) const {
    return {static_cast<int>(std::floor((point.x - origin_.x) / plan_.cell_x_m)),
            static_cast<int>(std::floor((origin_.y - point.y) / plan_.cell_y_m))};
  }
  static int TileIndex(int cell) { return cell >> kSideBits; }
  static uint32_t CellNumber(int column, int row) {
    return (row & (kSide - 1)) * kSide + (column & (kSide - 1));
  }
  // Counted from the tile's first cell, and no further off than its neighbours.
  static const Tile& Beside(const Tile& tile, int column, int row) {
    return *tile.block[(TileIndex(row) + 1) * 3 + TileIndex(column) + 1];
  }
  static Node CellNode(const Tile& tile, int column, int row) {
    return Beside(tile, column, row).first + CellNumber(column, row);
  }

  absl::StatusOr<Tile*> Survey(int column, int row);
  absl::Status FindStops(Tile& tile);
  void SetReaches(Tile& tile) const;

  Evaluator& evaluator_;
  const RoadmapPlan plan_;
  const Vector3 origin_;
  absl::flat_hash_map<std::pair<int, int>, std::unique_ptr<Tile>> tiles_;
  std::vector<Tile*> tile_of_block_;  // by node / kCells
  size_t bytes_ = 0;
};

}  // namespace ridgeline
