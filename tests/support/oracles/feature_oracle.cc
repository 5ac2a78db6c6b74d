#include "tests/support/oracles/feature_oracle.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ridgeline {
namespace {

// No test's ground, and no deck, is steeper.
constexpr double kSteepest = 3;
constexpr double kDoubtM = 2e-5;
constexpr int kMaxSteps = 20'000;

class Curve {
 public:
  Curve(const Terrain& terrain, const OracleLine& line) : from_(line.from), to_(line.to) {
    if (line.above_ground) {
      from_.z += OracleHeight(terrain, from_.x, from_.y);
      to_.z += OracleHeight(terrain, to_.x, to_.y);
    }
    const double plan_m = std::hypot(to_.x - from_.x, to_.y - from_.y);
    sag_m_ = (1 - line.refraction) * plan_m * plan_m / (2 * 6'371'000);
    length_m_ = std::hypot(plan_m, to_.z - from_.z);
  }

  double length_m() const { return length_m_; }
  Vector3 At(double t) const {
    return {std::lerp(from_.x, to_.x, t), std::lerp(from_.y, to_.y, t),
            std::lerp(from_.z, to_.z, t) - sag_m_ * t * (1 - t)};
  }

 private:
  Vector3 from_, to_;
  double sag_m_, length_m_;
};

// How far along its segment a point is, and how far from it.
std::pair<double, double> Beside(const Vector3& p, const Vector3& a, const Vector3& b) {
  const double dx = b.x - a.x;
  const double dy = b.y - a.y;
  const double t =
      dx == 0 && dy == 0 ? 0 : ((p.x - a.x) * dx + (p.y - a.y) * dy) / (dx * dx + dy * dy);
  const double on = std::clamp(t, 0.0, 1.0);
  return {t, std::sqrt(std::pow(p.x - a.x - on * dx, 2) + std::pow(p.y - a.y - on * dy, 2))};
}

// A polygon, or one segment of anything else.
struct Solid {
  uint32_t feature;
  Footing footing;
  std::vector<std::pair<Vector3, Vector3>> edges;
  std::optional<double> radius_m;
  double bottom_m, top_m;

  // Positive inside. By the winding number, where the product counts crossings.
  double PlanDepth(const Vector3& p) const {
    if (radius_m.has_value()) return *radius_m - Beside(p, edges[0].first, edges[0].second).second;
    double nearest_m = HUGE_VAL;
    int winding = 0;
    for (const auto& [a, b] : edges) {
      nearest_m = std::min(nearest_m, Beside(p, a, b).second);
      const double side = (b.x - a.x) * (p.y - a.y) - (b.y - a.y) * (p.x - a.x);
      winding += (a.x <= p.x && p.x < b.x && side < 0 ? 1 : 0) -
                 (b.x <= p.x && p.x < a.x && side > 0 ? 1 : 0);
    }
    return winding != 0 ? nearest_m : -nearest_m;
  }

  // NaN if it is draped over a void.
  double UprightDepth(const Terrain& terrain, const Vector3& p) const {
    const auto& [a, b] = edges[0];
    const double z = p.z - (footing == Footing::kDraped ? OracleHeight(terrain, p.x, p.y)
                            : footing == Footing::kDeck ? std::lerp(a.z, b.z, Beside(p, a, b).first)
                                                        : 0);
    return std::isnan(z) ? z : std::min(top_m - z, z - bottom_m);
  }
};

std::vector<Solid> BodiesOf(const FeatureSet& set, Substance substance, ClassMask classes) {
  std::vector<Solid> bodies;
  for (uint32_t i = 0; i < set.size(); ++i) {
    const Feature& feature = set[i];
    const bool is_trunk = substance == Substance::kSolid && feature.trunk_width_m > 0;
    if (feature.shape == Shape::kMesh || (feature.substance != substance && !is_trunk) ||
        (MaskOf(feature.feature_class) & classes) == 0)
      continue;
    Solid body{i,
               feature.footing,
               {},
               {},
               is_trunk ? -HUGE_VAL : feature.bottom_m,
               is_trunk ? feature.bottom_m : feature.top_m};
    if (feature.shape != Shape::kPolygon)
      body.radius_m = (is_trunk ? feature.trunk_width_m : feature.width_m) / 2;
    for (const PathRange& range : set.PathsOf(feature)) {
      const Path path = set.VerticesOf(range);
      for (size_t k = 1; k < path.size(); ++k) {
        body.edges.emplace_back(path[k - 1], path[k]);
        if (body.radius_m.has_value()) bodies.push_back(body);
        if (body.radius_m.has_value()) body.edges.clear();
      }
    }
    if (!body.edges.empty()) bodies.push_back(body);
  }
  return bodies;
}

// Where the line begins its first interval that goes deeper than `depth_m`: +∞ if it has none, and
// NaN if that cannot be told.
double Entry(const Terrain& terrain, const Curve& curve, const Solid& body, double depth_m) {
  const double length_m = std::max(curve.length_m(), 1e-9);
  // How far the line can go before it is `depth_m` deep; negative if it is deeper now.
  const auto room = [&](double t, double wanted_m) {
    const double plan_m = wanted_m - body.PlanDepth(curve.At(t));
    if (plan_m > 0.05) return plan_m;
    const double upright_m = (wanted_m - body.UprightDepth(terrain, curve.At(t))) / (1 + kSteepest);
    return std::isnan(upright_m) ? upright_m : std::max(plan_m, upright_m);
  };
  int steps = 0;
  double t = 0;
  for (double ahead_m = room(t, depth_m); !(ahead_m < 0); ahead_m = room(t, depth_m)) {
    if (std::isnan(ahead_m) || ++steps > kMaxSteps) return NAN;
    if (t == 1) return HUGE_VAL;
    t = std::min(t + std::max(ahead_m, kDoubtM / 8) / length_m, 1.0);
  }
  for (double back_m = -room(t, 0); t > 0 && !(back_m < 0); back_m = -room(t, 0)) {
    if (std::isnan(back_m) || ++steps > 2 * kMaxSteps) return NAN;
    t = std::max(t - std::max(back_m, 1e-6) / length_m, 0.0);
  }
  return t;
}

// As Entry. The line must cross the triangle's plane from over `depth_m` on one side to as much on
// the other.
double CrossingOf(const Curve& curve, const std::array<Vector3, 3>& corners, double depth_m) {
  const Vector3 normal = Normalised(Cross(corners[1] - corners[0], corners[2] - corners[0]));
  const auto off_plane = [&](double t) { return Dot(curve.At(t) - corners[0], normal); };
  if (off_plane(0) * off_plane(1) > 0 ||
      std::min(std::abs(off_plane(0)), std::abs(off_plane(1))) < depth_m)
    return HUGE_VAL;
  double before = 0;
  double after = 1;
  for (int i = 0; i < 50; ++i)
    (off_plane((before + after) / 2) * off_plane(0) > 0 ? before : after) = (before + after) / 2;
  double inside_m = HUGE_VAL;
  for (size_t i = 0; i < 3; ++i) {
    inside_m = std::min(inside_m, Dot(Cross(Normalised(corners[(i + 1) % 3] - corners[i]),
                                            curve.At(before) - corners[i]),
                                      normal));
  }
  const double doubt_m = kDoubtM * curve.length_m() / std::abs(off_plane(1) - off_plane(0));
  return std::abs(inside_m) < doubt_m ? NAN : inside_m > 0 ? before : HUGE_VAL;
}

}  // namespace

std::optional<TownAnswer> AskOracle(const Terrain& terrain, const FeatureSet& features,
                                    const OracleLine& line, ClassMask classes) {
  const std::optional<OracleAnswer> ground = AskOracle(terrain, line);
  if (!ground.has_value()) return std::nullopt;
  const Curve curve(terrain, line);
  if (ground->status < SightStatus::kBlocked || std::isnan(curve.length_m()))
    return TownAnswer{ground->status};

  bool in_doubt = false;
  std::vector<std::pair<double, uint32_t>> hits;
  if (ground->status == SightStatus::kBlocked) {
    hits.emplace_back(ground->hit_fraction.value_or(0), kNoFeature);
    in_doubt = !ground->hit_fraction.has_value();
  }
  const double doubt = 10 * kDoubtM / curve.length_m();
  const auto consider = [&](uint32_t feature, auto entry) {
    const double shallow = entry(1e-3 - kDoubtM);
    const double deep = shallow == HUGE_VAL ? shallow : entry(1e-3 + kDoubtM);
    in_doubt = in_doubt || !(shallow == deep || std::abs(shallow - deep) < doubt);
    if (deep <= 1) hits.emplace_back(deep, feature);
  };
  // Solids that meet count as one, which this oracle does not work out.
  int approached = 0;
  bool grazed = false;
  for (const Solid& body : BodiesOf(features, Substance::kSolid, classes)) {
    const auto entry = [&](double depth_m) { return Entry(terrain, curve, body, depth_m); };
    if (entry(-2e-3) == HUGE_VAL) continue;
    ++approached;
    grazed = grazed || (entry(0) != HUGE_VAL && entry(1e-3) == HUGE_VAL);
    consider(body.feature, entry);
  }
  in_doubt = in_doubt || (grazed && approached > 1);
  for (const Triangle& triangle : features.triangles.imported.span()) {
    if (triangle.pane != Triangle::kOpaque ||
        (MaskOf(features[triangle.feature].feature_class) & classes) == 0)
      continue;
    consider(triangle.feature, [&](double depth_m) {
      return CrossingOf(curve, features.CornersOf(triangle), depth_m);
    });
  }
  if (hits.empty()) return in_doubt ? std::nullopt : std::optional(TownAnswer{ground->status});
  if (in_doubt) return TownAnswer{SightStatus::kBlocked};
  std::ranges::sort(hits);
  const bool is_tied = hits.size() > 1 && hits[1].first - hits[0].first < 10 * doubt;
  return TownAnswer{SightStatus::kBlocked, hits[0].first,
                    is_tied ? std::nullopt : std::optional(hits[0].second)};
}

double OracleOpticalDepth(const Terrain& terrain, const FeatureSet& features,
                          const OracleLine& line, int steps) {
  const Curve curve(terrain, line);
  const std::vector<Solid> bodies = BodiesOf(features, Substance::kFoliage, kAllClasses);
  double sum = 0;
  for (int step = 0; step < steps; ++step) {
    const Vector3 point = curve.At((step + 0.5) / steps);
    double densest = 0;
    for (const Solid& body : bodies) {
      if (body.PlanDepth(point) > 0 && body.UprightDepth(terrain, point) > 0)
        densest = std::max(densest, features[body.feature].extinction_per_m);
    }
    sum += densest;
  }
  return sum * curve.length_m() / steps;
}

double OracleClearance(const Terrain& terrain, const FeatureSet& features, const OracleLine& line,
                       int steps) {
  const Curve curve(terrain, line);
  const std::vector<Solid> bodies = BodiesOf(features, Substance::kSolid, kAllClasses);
  double least_m = HUGE_VAL;
  for (int step = 0; step <= steps; ++step) {
    const Vector3 point = curve.At(1.0 * step / steps);
    least_m = std::fmin(least_m, point.z - OracleHeight(terrain, point.x, point.y));
    for (const Solid& body : bodies) {
      if (body.PlanDepth(point) > 0)
        least_m = std::fmin(least_m, -body.UprightDepth(terrain, point));
    }
  }
  return least_m;
}

}  // namespace ridgeline
