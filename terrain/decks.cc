#include "terrain/decks.h"

#include <Eigen/SparseCholesky>
#include <map>
#include <tuple>
#include <vector>

#include "terrain/ground_walk.h"

namespace ridgeline {
namespace {

// How strongly a joint is drawn to the ground under it, beside 1 / length for each of its spans.
// The weak pull matters only to a ring with no free end; the weakest keeps the equations solvable.
constexpr double kAnchorPull = 1e12;
constexpr double kWeakPull = 1e-11;
constexpr double kLeastPull = 1e-14;

struct Joint {
  Vector3 place;
  int spans = 0;
};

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

Network FindNetwork(const FeatureSet& set) {
  Network network;
  std::map<std::tuple<FeatureClass, double, double>, int> joint_at;
  const auto join = [&](FeatureClass of, const Vector3& end) {
    const auto [found, is_new] = joint_at.emplace(std::tuple(of, end.x, end.y), joint_at.size());
    if (is_new) network.joints.push_back({end});
    ++network.joints[found->second].spans;
    return found->second;
  };
  for (size_t i = 0; i < set.size(); ++i) {
    if (set[i].footing != Footing::kDeck) continue;
    for (const PathRange& range : set.PathsOf(set[i])) {
      const Path path = set.VerticesOf(range);
      network.spans.push_back({i, range, join(set[i].feature_class, path.front()),
                               join(set[i].feature_class, path.back()),
                               std::max(PathLength(path), 0.01)});
    }
  }
  return network;
}

// Column 0 holds the joints' heights. Column 1 is near 1 where known ground holds a joint up.
Eigen::MatrixX2d SolveJoints(const Ground& ground, const Network& network) {
  const auto count = static_cast<int>(network.joints.size());
  std::vector<Eigen::Triplet<double>> terms;
  Eigen::MatrixX2d pulls = Eigen::MatrixX2d::Zero(count, 2);
  for (int i = 0; i < count; ++i) {
    const double ground_m = GroundNearest(ground, network.joints[i].place);
    const double pull = network.joints[i].spans == 1 ? kAnchorPull : kWeakPull;
    terms.emplace_back(i, i, std::isnan(ground_m) ? kLeastPull : pull);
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
      set.features[span.feature].substance = Substance::kNone;
      continue;
    }
    const std::span path = set.vertices.span().subspan(span.path.first_vertex, span.path.vertices);
    double along_m = 0;
    for (size_t i = 0; i < path.size(); ++i) {
      if (i > 0) along_m += PlanLength(path[i] - path[i - 1]);
      path[i].z = std::lerp(height_m(span.from), height_m(span.to), along_m / span.length_m);
    }
  }
}

}  // namespace ridgeline
