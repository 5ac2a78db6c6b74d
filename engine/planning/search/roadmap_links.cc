// Links a tile's nodes. Each rule is the same seen from either end, so a link that crosses into
// another tile is also one of that tile's, and a search can follow links backward.
#include <algorithm>
#include <cmath>

#include "base/status_macros.h"
#include "cpu_exact/roadway.h"
#include "engine/planning/search/roadmap.h"

namespace ridgeline {

class Roadmap::Linker {
 public:
  Linker(const Roadmap& roadmap, Tile& tile) : roadmap_(roadmap), tile_(tile) {}

  absl::Status Run(Evaluator& evaluator, size_t other_bytes) {
    max_legs_ = evaluator.RoomBeside(other_bytes) / kBytesPerProposal;
    const bool has_cells = roadmap_.plan_.parts == RoadmapPlan::Parts::kAll;
    tile_.is_bare = has_cells && IsBare(evaluator);
    if (tile_.is_bare) {
      CostBareMoves(evaluator.mover());
    } else if (has_cells) {
      ProposeMoves();
    }
    const size_t moves = legs_.size();
    for (const FeatureEdge& feature_edge : tile_.feature_edges) {
      const std::optional<Node> from = NodeOf(feature_edge.from);
      const std::optional<Node> to = NodeOf(feature_edge.to);
      if (from.has_value() && to.has_value()) Propose(*from, *to, feature_edge.way);
    }
    if (has_cells) ProposeAcrossGround();
    RETURN_IF_ERROR(evaluator.CheckMemory(other_bytes + legs_.size() * kBytesPerProposal));

    ASSIGN_OR_RETURN(const std::vector<LegCost> costs, evaluator.Cost(legs_));
    if (has_cells) KeepMoves(std::span(costs).first(moves));
    KeepLinks(costs, moves);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kBytesPerProposal = sizeof(Leg) + sizeof(LegCost) + 4 * sizeof(Link);

  static constexpr double kShortLink = 0.4;  // of a reach

  struct NearStop {
    double x;
    double y;
    const Stop* stop;
    Node node;
  };

  bool IsOwn(Node node) const { return node - tile_.first < kCells + tile_.stops.size(); }
  std::pair<int, int> OwnCellOf(const Vector3& point) const {
    const auto [column, row] = roadmap_.CellOf(point);
    return {column - tile_.column * kSide, row - tile_.row * kSide};
  }
  std::optional<Node> NodeOf(const FeaturePoint& feature_point) const {
    const auto [column, row] = OwnCellOf(feature_point.place);
    const Tile& tile = Beside(tile_, column, row);
    const auto found = tile.stop_numbers.find(feature_point.key());
    if (found == tile.stop_numbers.end()) return std::nullopt;
    return tile.first + kCells + found->second;
  }

  void Propose(Node a, Node b, uint32_t way = kNoFeature) {
    if ((!IsOwn(a) && !IsOwn(b)) || legs_.size() > max_legs_) return;
    const Vector3 from = roadmap_.PlaceOf(a);
    const Vector3 to = roadmap_.PlaceOf(b);
    legs_.push_back({{from.x, from.y}, {to.x, to.y}, way});
    ends_.emplace_back(a, b);
  }

  // Whether its cells and those round it are known posts, with nothing on them.
  bool IsBare(const Evaluator& evaluator) {
    const World& world = evaluator.world();
    const Travel& travel = evaluator.travel();
    const SheetMap& map = world.ground().sheets()[0].map();
    if (world.ground().is_composite() || !map.is_aligned() ||
        roadmap_.plan_.cell_x_m != map.layout().spacing_x_m ||
        roadmap_.plan_.cell_y_m != map.layout().spacing_y_m || travel.mover.floats ||
        travel.exposure != nullptr)
      return false;
    const Vector3 corner = roadmap_.CentreOf(tile_.column * kSide - 1, tile_.row * kSide - 1);
    const Aabb box =
        AabbOf({{corner, roadmap_.CentreOf((tile_.column + 1) * kSide, (tile_.row + 1) * kSide)}})
            .GrownInPlan(travel.mover.reach_m() + kShoulderM);
    bool is_bare = std::ranges::none_of(
        travel.areas, [&](const AvoidedArea& area) { return area.box.MeetsInPlan(box); });
    world.index().plans.SearchInPlan(box, [&](BvhItem /*item*/) { is_bare = false; });
    for (int row = -1; row <= kSide; ++row) {
      for (int column = -1; column <= kSide; ++column) {
        HeightAt(column, row) = Beside(tile_, column, row).heights_m[CellNumber(column, row)];
        is_bare = is_bare && !std::isnan(HeightAt(column, row));
      }
    }
    return is_bare;
  }
  float& HeightAt(int column, int row) { return heights_m_[row + 1][column + 1]; }

  // Each move is then an edge of the ground, or crosses one in its middle, and needs no walk.
  void CostBareMoves(const Mover& mover) {
    const auto seconds = [toll = mover.toll, grades = mover.off_road,
                          speed = mover.speed(Surface::kGround)](double run_m, double rise_m) {
      const double time_s = toll.LevelMetres(run_m, rise_m) / speed;
      return speed == 0 || grades.Forbid(run_m, rise_m) ? HUGE_VAL : time_s;
    };
    tile_.moves.resize(kCells);
    for (uint32_t step = 0; step < 4; ++step) {
      const auto [east, south] = kSteps[step];
      const double run_m =
          std::hypot(east * roadmap_.plan_.cell_x_m, south * roadmap_.plan_.cell_y_m);
      // With the moves that come into the tile.
      const int west = std::min(-east, 0);
      std::array<std::array<std::array<float, kSide + 2>, 2>, kSide + 1> costs_s;
      for (int row = -south; row < kSide; ++row) {
        const float* from_m = &HeightAt(west, row);
        const float* to_m = &HeightAt(west + east, row + south);
        auto& [there_s, back_s] = costs_s[row + 1];
        for (int i = 0; east >= 0 && i < kSide + east; ++i) {
          const double rise_m = double{to_m[i]} - from_m[i];
          there_s[i] = static_cast<float>(seconds(run_m, rise_m));
          back_s[i] = static_cast<float>(seconds(run_m, -rise_m));
        }
        for (int i = 0; east < 0 && i <= kSide; ++i) {
          const double middle_m = (double{from_m[i - 1]} + to_m[i + 1]) / 2;
          const double first_m = middle_m - from_m[i];
          const double second_m = to_m[i] - middle_m;
          there_s[i] =
              static_cast<float>(seconds(run_m / 2, first_m) + seconds(run_m / 2, second_m));
          back_s[i] =
              static_cast<float>(seconds(run_m / 2, -first_m) + seconds(run_m / 2, -second_m));
        }
      }
      for (int row = 0; row < kSide; ++row) {
        const auto& [there_s, back_s] = costs_s[row + 1];
        const auto& [inward_s, outward_s] = costs_s[row + 1 - south];
        for (int column = 0, i = -west; column < kSide; ++column, ++i) {
          Moves& moves = tile_.moves[CellNumber(column, row)];
          moves[step] = {there_s[i], back_s[i]};
          moves[step ^ 4] = {outward_s[i - east], inward_s[i - east]};
        }
      }
    }
  }

  // For these, `ends_` holds a cell and the number of its step. A move is always costed in the same
  // direction, so it makes no difference which of two tiles did so.
  void ProposeMoves() {
    Moves closed;
    closed.fill({HUGE_VALF, HUGE_VALF});
    tile_.moves.assign(kCells, closed);
    legs_.reserve(5 * size_t{kCells});
    ends_.reserve(5 * size_t{kCells});
    for (uint32_t cell = 0; cell < kCells; ++cell) {
      for (uint32_t step = 0; step < kSteps.size() && !std::isnan(tile_.heights_m[cell]); ++step)
        ProposeMove(cell, step);
    }
  }

  void ProposeMove(uint32_t cell, uint32_t step) {
    const int column = static_cast<int>(cell % kSide) + kSteps[step].first;
    const int row = static_cast<int>(cell / kSide) + kSteps[step].second;
    const Tile& other = Beside(tile_, column, row);
    if ((&other == &tile_ && step >= 4) || std::isnan(other.heights_m[CellNumber(column, row)]))
      return;
    // A bare tile may round otherwise, and no cost may depend on which was opened first.
    if (other.is_open && !other.is_bare) {
      const uint32_t own = CellNumber(column, row);
      Link link{0, kNoFeature, other.moves[own][step ^ 4]};
      if (!other.penalties.empty()) link.penalties_s = other.penalties[own][step ^ 4];
      return SetMove(cell, step, Reversed(link, 0));
    }
    const int west = tile_.column * kSide + column;
    const int north = tile_.row * kSide + row;
    const Vector3 from = roadmap_.CentreOf(west - kSteps[step].first, north - kSteps[step].second);
    const Vector3 to = roadmap_.CentreOf(west, north);
    legs_.push_back(step < 4 ? Leg{from, to} : Leg{to, from});
    ends_.emplace_back(cell, step);
  }

  void SetMove(uint32_t cell, uint32_t step, const Link& link) {
    tile_.moves[cell][step] = link.costs_s;
    if (link.penalties_s == std::array<float, 2>{}) return;
    tile_.penalties.resize(kCells);
    tile_.penalties[cell][step] = link.penalties_s;
  }

  static Link LinkOf(const LegCost& cost, Node to, uint32_t way) {
    return {to,
            way,
            {static_cast<float>(cost.cost_s()), static_cast<float>(cost.back_cost_s)},
            {static_cast<float>(cost.effort.penalty_s), static_cast<float>(cost.back_penalty_s)}};
  }
  static Link Reversed(const Link& link, Node to) {
    return {to,
            link.way,
            {link.costs_s[1], link.costs_s[0]},
            {link.penalties_s[1], link.penalties_s[0]}};
  }

  void ProposeAcrossGround() {
    // No reach is as much as two cells.
    std::vector<NearStop> near;
    for (const Tile* tile : tile_.block) {
      for (uint32_t i = 0; i < tile->stops.size(); ++i) {
        const auto [column, row] = OwnCellOf(tile->stops[i].feature_point.place);
        if (tile->stops[i].reach_m == 0 || std::min(column, row) < -2 ||
            std::max(column, row) > kSide + 1)
          continue;
        const Vector3& place = tile->stops[i].feature_point.place;
        near.push_back({place.x, place.y, &tile->stops[i], tile->first + kCells + i});
        ProposeToCells(near.back(), column, row);
      }
    }
    std::ranges::sort(near, {}, [](const NearStop& at) {
      return std::tie(at.x, at.y, at.stop->feature_point.owner);
    });
    for (auto a = near.begin(); a != near.end(); ++a) {
      const double reach_m = a->stop->reach_m;
      for (auto b = a + 1; b != near.end() && b->x - a->x <= reach_m; ++b) {
        if (std::abs(b->y - a->y) <= reach_m && AreWorthLinking(*a->stop, *b->stop))
          Propose(a->node, b->node);
      }
    }
  }

  void ProposeToCells(const NearStop& at, int column, int row) {
    for (const auto& [east, south] : {std::pair(0, 0), {1, 0}, {0, 1}, {1, 1}}) {
      const Node cell = CellNode(tile_, column + east, row + south);
      if (at.stop->feature_point.Faces(roadmap_.PlaceOf(cell))) Propose(at.node, cell);
    }
  }

  // Short links are for crossing an alley, at any angle; long ones are for making headway.
  static bool AreWorthLinking(const Stop& a, const Stop& b) {
    const Vector3 step = b.feature_point.place - a.feature_point.place;
    const double reach_m = std::min(a.reach_m, b.reach_m);
    if (PlanDot(step, step) > reach_m * reach_m ||
        (a.feature_point.owner != FeaturePoint::kOnOutline &&
         b.feature_point.owner != FeaturePoint::kOnOutline))
      return false;
    const bool is_short = PlanLength(step) < kShortLink * reach_m;
    const auto suits = [is_short](const FeaturePoint& own, const FeaturePoint& other) {
      return own.Faces(other.place) && (is_short || own.Grazes(other.place));
    };
    return suits(a.feature_point, b.feature_point) && suits(b.feature_point, a.feature_point);
  }

  void KeepMoves(std::span<const LegCost> costs) {
    for (size_t i = 0; i < costs.size(); ++i) {
      const auto [cell, step] = ends_[i];
      const Link costed = LinkOf(costs[i], 0, kNoFeature);
      const Link link = step < 4 ? costed : Reversed(costed, 0);
      SetMove(cell, step, link);
      const Node other = CellNode(tile_, static_cast<int>(cell % kSide) + kSteps[step].first,
                                  static_cast<int>(cell / kSide) + kSteps[step].second);
      if (IsOwn(other)) SetMove(other - tile_.first, step ^ 4, Reversed(link, 0));
    }
  }

  // A counting sort by node, which keeps their order.
  void KeepLinks(std::span<const LegCost> costs, size_t first) {
    std::vector<std::pair<uint32_t, Link>> links;
    for (size_t i = first; i < costs.size(); ++i) {
      const auto [a, b] = ends_[i];
      const Link link = LinkOf(costs[i], b, legs_[i].way);
      if (std::ranges::min(link.costs_s) == HUGE_VALF) continue;
      if (IsOwn(a)) links.emplace_back(a - tile_.first, link);
      if (IsOwn(b)) links.emplace_back(b - tile_.first, Reversed(link, a));
    }
    if (links.empty()) return;
    std::vector<uint32_t>& firsts = tile_.first_links;
    firsts.assign(kCells + tile_.stops.size() + 1, 0);
    for (const auto& [own, link] : links) ++firsts[own];
    for (size_t i = 1; i < firsts.size(); ++i) firsts[i] += firsts[i - 1];
    tile_.links.resize(links.size());
    for (auto at = links.rbegin(); at != links.rend(); ++at)
      tile_.links[--firsts[at->first]] = at->second;
  }

  const Roadmap& roadmap_;
  Tile& tile_;
  size_t max_legs_ = 0;  // With more the search is over its budget, so the rest need not be held.
  std::array<std::array<float, kSide + 2>, kSide + 2> heights_m_{};  // if it is bare
  std::vector<Leg> legs_;
  std::vector<std::pair<uint32_t, uint32_t>> ends_;
};

absl::Status Roadmap::Open(Node node, size_t search_bytes) {
  Tile& tile = *tile_of_block_[node / kCells];
  for (int i = 0; i < 9; ++i) {
    ASSIGN_OR_RETURN(tile.block[i], Survey(tile.column + i % 3 - 1, tile.row + i / 3 - 1));
  }
  RETURN_IF_ERROR(Linker(*this, tile).Run(evaluator_, bytes_ + search_bytes));
  tile.is_open = true;
  bytes_ += (tile.moves.size() + tile.penalties.size()) * sizeof(Moves) +
            tile.first_links.size() * sizeof(uint32_t) + tile.links.size() * sizeof(Link);
  bytes_ -= tile.feature_edges.capacity() * sizeof(FeatureEdge);
  tile.feature_edges = std::vector<FeatureEdge>();
  return absl::OkStatus();
}

}  // namespace ridgeline
