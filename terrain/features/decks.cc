#include "terrain/features/decks.h"

#include <Eigen/SparseCholesky>
#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// How strongly a joint is drawn to the ground under it, beside 1 / length for each of its spans.
// The weak pull matters only to a ring with no free end; the weakest keeps the equations solvable.
constexpr double kAnchorPull = 1e12;
constexpr double kWeakPull = 1e-11;
constexpr double kMinPull = 1e-14;

// Spans that part at less than 60° leave their joint on one side.
constexpr double kOneSideCosine = 0.5;

struct Joint {
  // Whether it is a free end: its one span, or both carriageways, or both arms of a fork, all go
  // the same way from it.
  bool IsEnd() const {
    return std::ranges::all_of(headings, [this](const Vector3& heading) {
      return PlanDot(heading, headings[0]) > kOneSideCosine;
    });
  }

  Vector3 place;
  std::vector<Vector3> headings;  // toward the far end of each of its spans
};

// Part of a way, from one joint to the next.
struct Span {
  size_t feature;
  PathRange path;
  int from;
  int to;
  double length_m;
};

struct Network {
  std::vector<Joint> joints;
  std::vector<Span> spans;
};

template <typename Visit>
void ForEachDeckPath(const FeatureSet& set, Visit visit) {
  for (size_t i = 0; i < set.size(); ++i) {
    if (set[i].footing != Footing::kDeck) continue;
    for (const PathRange& path : set.PathsOf(set[i])) visit(i, path);
  }
}

// Ways are joined at their ends, and wherever else they share a vertex.
Network FindNetwork(const FeatureSet& set) {
  using Key = std::tuple<FeatureClass, double, double>;
  const auto key = [&set](size_t feature, const Vector3& vertex) {
    return Key(set[feature].feature_class, vertex.x, vertex.y);
  };
  std::map<Key, int> uses;
  ForEachDeckPath(set, [&](size_t feature, const PathRange& path) {
    for (const Vector3& vertex : set.VerticesOf(path)) ++uses[key(feature, vertex)];
  });

  Network network;
  std::map<Key, int> joint_at;
  const auto join = [&](size_t feature, const Vector3& here, const Vector3& there) {
    const auto [found, is_new] = joint_at.emplace(key(feature, here), joint_at.size());
    if (is_new) network.joints.push_back({here});
    network.joints[found->second].headings.push_back(PlanDirection(there - here));
    return found->second;
  };
  ForEachDeckPath(set, [&](size_t feature, const PathRange& whole) {
    const Path path = set.VerticesOf(whole);
    for (uint32_t first = 0, last = 1; last < path.size(); ++last) {
      if (last + 1 < path.size() && uses.at(key(feature, path[last])) == 1) continue;
      const PathRange part{whole.first_vertex + first, last - first + 1};
      network.spans.push_back({feature, part, join(feature, path[first], path[last]),
                               join(feature, path[last], path[first]),
                               std::max(PathLength(set.VerticesOf(part)), 0.01)});
      first = last;
    }
  });
  return network;
}

// Column 0 holds the joints' heights. Column 1 is near 1 where known ground holds a joint up.
Eigen::MatrixX2d SolveJoints(const Ground& ground, const Network& network) {
  const auto count = static_cast<int>(network.joints.size());
  std::vector<Eigen::Triplet<double>> terms;
  Eigen::MatrixX2d pulls = Eigen::MatrixX2d::Zero(count, 2);
  for (int i = 0; i < count; ++i) {
    const double ground_m = ground.HeightNearest(network.joints[i].place);
    const double pull = network.joints[i].IsEnd() ? kAnchorPull : kWeakPull;
    terms.emplace_back(i, i, std::isnan(ground_m) ? kMinPull : pull);
    if (!std::isnan(ground_m)) pulls.row(i) << pull * ground_m, pull;
  }
  for (const Span& span : network.spans) {
    for (const auto& [own, other] : {std::pair(span.from, span.to), {span.to, span.from}}) {
      terms.emplace_back(own, own, 1 / span.length_m);
      terms.emplace_back(own, other, -1 / span.length_m);
    }
  }
  Eigen::SparseMatrix<double> equations(count, count);
  equations.setFromTriplets(terms.begin(), terms.end());
  return Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>>(equations).solve(pulls);
}

}  // namespace

void LayDecks(const Ground& ground, FeatureSet& set) {
  const Network network = FindNetwork(set);
  if (network.spans.empty()) return;
  const Eigen::MatrixX2d joints = SolveJoints(ground, network);
  // To a micrometre, so that a level bridge is exactly level.
  const auto height_m = [&joints](int joint) {
    return std::round(joints(joint, 0) / joints(joint, 1) * 1e6) / 1e6;
  };
  for (const Span& span : network.spans) {
    if (!(joints(span.from, 1) > 0.5)) {
      set.features.imported[span.feature].substance = Substance::kNone;
      continue;
    }
    const std::span path =
        set.vertices.imported.span().subspan(span.path.first_vertex, span.path.vertices);
    double along_m = 0;
    for (size_t i = 0; i < path.size(); ++i) {
      if (i > 0) along_m += PlanLength(path[i] - path[i - 1]);
      path[i].z = std::lerp(height_m(span.from), height_m(span.to), along_m / span.length_m);
    }
  }
}

}  // namespace ridgeline
