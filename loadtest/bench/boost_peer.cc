#include "loadtest/bench/boost_peer.h"

#include <array>
#include <boost/graph/astar_search.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <vector>

#include "cpu_exact/route/leg_tester.h"
#include "cull/pairs/pair_culler.h"

namespace ridgeline::bench {
namespace {

// An edge is eight times its source, plus the number of its step. Vertices are the ground's own
// posts; its ring of repeated ones is off the terrain, so no edge that is followed leaves the grid.
struct PostGraph {
  using vertex_descriptor = uint32_t;
  using edge_descriptor = uint64_t;
  using directed_category = boost::directed_tag;
  using edge_parallel_category = boost::disallow_parallel_edge_tag;
  using traversal_category = boost::incidence_graph_tag;
  using out_edge_iterator = boost::counting_iterator<uint64_t>;
  using degree_size_type = int;

  friend auto out_edges(uint32_t from, const PostGraph& /*graph*/) {
    return std::pair(out_edge_iterator(8 * uint64_t{from}),
                     out_edge_iterator(8 * uint64_t{from} + 8));
  }
  [[maybe_unused]] friend int out_degree(uint32_t /*from*/, const PostGraph& /*graph*/) {
    return 8;
  }
  friend uint32_t source(uint64_t edge, const PostGraph& /*graph*/) { return edge / 8; }
  friend uint32_t target(uint64_t edge, const PostGraph& graph) {
    return edge / 8 + graph.steps[edge % 8];
  }

  std::array<int, 8> steps;
};

class Problem {
 public:
  struct Ended {};

  Problem(const World& world, const Mover& mover, uint32_t goal)
      : graph{{1, -1, ColumnsOf(world), -ColumnsOf(world), ColumnsOf(world) + 1,
               ColumnsOf(world) - 1, 1 - ColumnsOf(world), -1 - ColumnsOf(world)}},
        colours(static_cast<size_t>(ColumnsOf(world)) * (world.ground().rows() + 2),
                boost::white_color),
        totals_s(colours.size(), HUGE_VAL),
        world_(world),
        travel_{mover},
        tester_(world, travel_),
        goal_(goal) {}

  Vector3 PlaceOf(uint32_t post) const {
    const auto [row, column] = std::div(static_cast<int>(post), ColumnsOf(world_));
    return world_.ground().sheets()[0].map().ToWorking({1.0 * column, 1.0 * row});
  }

  // Boost queues the far ends of impassable edges too, after all that can be reached.
  void Examine(uint32_t post) {
    if (post == goal_ || totals_s[post] == HUGE_VAL) throw Ended();
    ++nodes;
    std::array<Leg, 8> legs;
    std::array<size_t, 8> steps{};
    pairs_.footprints.clear();
    for (size_t step = 0; step < 8; ++step) {
      costs_s[step] = HUGE_VAL;
      if (colours[post + graph.steps[step]] == boost::black_color) continue;
      steps[pairs_.size()] = step;
      legs[step] = {PlaceOf(post), PlaceOf(post + graph.steps[step])};
      pairs_.footprints.push_back(tester_.FootprintFor(legs[step]));
    }
    CullPairs(world_.coverage(), pairs_);
    for (size_t i = 0; i < pairs_.size(); ++i) {
      const Leg& leg = legs[steps[i]];
      costs_s[steps[i]] = tester_.CostIfPassable(leg, tester_.LookUp(leg, pairs_, i)).cost_s();
    }
  }

  PostGraph graph;
  std::vector<boost::default_color_type> colours;
  std::vector<double> totals_s;
  std::array<double, 8> costs_s{};  // of the edges of the vertex in hand
  size_t nodes = 0;

 private:
  static int ColumnsOf(const World& world) { return world.ground().columns() + 2; }

  const World& world_;
  const Travel travel_;
  LegTester tester_;
  uint32_t goal_;
  PairBatch pairs_;
};

struct Examiner : boost::default_astar_visitor {
  void examine_vertex(uint32_t post, const PostGraph& /*graph*/) const { problem->Examine(post); }

  Problem* problem;
};

}  // namespace

PeerRoute PlanWithBoost(const World& world, const Mover& mover, const Vector3& start,
                        const Vector3& goal) {
  const auto post_at = [&world](const Vector3& place) {
    const GridPoint at = world.ground().Find(place).at;
    return static_cast<uint32_t>(std::lround(at.v) * (world.ground().columns() + 2) +
                                 std::lround(at.u));
  };
  Problem problem(world, mover, post_at(goal));
  const double least_s_per_m =
      (1 + mover.toll.gentle_descent * SlopeToll::kSteepDescent) / mover.speed(Surface::kGround);
  const auto estimate = [&](uint32_t post) {
    return least_s_per_m * PlanLength(goal - problem.PlaceOf(post));
  };
  const size_t posts = problem.colours.size();
  std::vector<uint32_t> parents(posts);
  std::vector<double> ranks(posts, HUGE_VAL);
  problem.totals_s[post_at(start)] = 0;
  ranks[post_at(start)] = estimate(post_at(start));
  try {
    boost::astar_search_no_init(
        problem.graph, post_at(start), estimate, Examiner{.problem = &problem}, parents.data(),
        ranks.data(), problem.totals_s.data(),
        boost::make_function_property_map<uint64_t>(
            [&](uint64_t edge) { return problem.costs_s[edge % 8]; }),
        problem.colours.data(), boost::typed_identity_property_map<uint32_t>(), std::less<>(),
        std::plus<>(), HUGE_VAL, 0.0);
  } catch (const Problem::Ended&) {
    return {problem.totals_s[post_at(goal)], problem.nodes};
  }
  return {HUGE_VAL, problem.nodes};
}

}  // namespace ridgeline::bench
