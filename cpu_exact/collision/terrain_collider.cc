#include "cpu_exact/collision/terrain_collider.h"

#include <algorithm>
#include <cmath>

#include "cpu_exact/collision/feature_pieces.h"
#include "cpu_exact/collision/ground_pieces.h"
#include "geometry/convex/epa.h"
#include "geometry/convex/prism_overlap.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

// A body that overlaps more pieces of one thing takes its depth from the first so many.
constexpr int kMaxOverlaps = 512;
constexpr size_t kWorkOfAPiece = 512;

Vector3 TopOver(const ConvexPiece& piece, const Vector3& point) {
  const Hull& hull = piece.still.start;
  if (piece.up.z < kMinFloorNormal) return hull.SupportPoint({0, 0, 1});
  return point + Vector3{0, 0, Dot(hull.corners[0] - point, piece.up) / piece.up.z};
}

std::optional<TimeOfImpact> FirstTouchOfPiece(const MovingHull& body, const ConvexPiece& piece,
                                              double until) {
  const std::optional<Separation> overlap =
      piece.is_prism ? CornerInPrism(body.start, piece.still.start, piece.up) : std::nullopt;
  return overlap.has_value() ? TimeOfImpact{0, *overlap} : FirstTouch(body, piece.still, until);
}

// Whether no ground near a point of its surface rises in front of the plane with this normal.
bool FacesOutward(const Ground& ground, const Vector3& point, const Vector3& normal) {
  constexpr double kFootprintM = 1e-4;
  constexpr double kSlackRadians = 1e-3;
  const auto [at, sheet] = ground.Find(point);
  if (sheet == GroundPoint::kOffTerrain) return true;
  const SheetMap& map = ground.sheets()[sheet].map();
  const double cells = kFootprintM / map.layout().spacing_x_m;
  for (const auto& [du, dv] : {std::pair(1, 0), {1, 1}, {0, 1}, {-1, 0}, {-1, -1}, {0, -1}}) {
    Vector3 beside = point + (map.ToWorking({at.u + cells * du, at.v + cells * dv}) -
                              map.ToWorking({at.u, at.v}));
    if (!ground.box().HoldsInPlan(beside)) continue;
    beside.z = ground.Find(beside).at.z;
    if (Dot(beside - point, normal) > kSlackRadians * PlanLength(beside - point)) return false;
  }
  return true;
}

}  // namespace

TerrainCollider::TerrainCollider(const World& world, const ContactRules& rules,
                                 const BoundingSphere& ball, const Core& core,
                                 std::span<const BvhItem> candidates, WorkBudget& budget)
    : world_(world),
      rules_(rules),
      origin_(ball.from),
      body_(MovingHull::Of(ball, core, origin_)),
      candidates_(candidates),
      budget_(budget) {}

TerrainCollider::Obstacle TerrainCollider::TakeFeature(std::span<const BvhItem>& items) {
  size_t count = 1;
  while (count < items.size() && items[count].index == items[0].index) ++count;
  const Obstacle first = items.first(count);
  items = items.subspan(count);
  return first;
}

std::optional<Encounter> TerrainCollider::Meet(Obstacle obstacle) {
  const bool is_ground = obstacle.empty();
  bool may_sink = is_ground && PlainlyRestsOnGround();
  std::optional<Touch> touch;
  if (!may_sink) {
    touch = FirstTouchOf(obstacle, body_, 0);
    if (!touch.has_value()) {
      std::optional<TimeOfImpact> nearest = NearestApproachTo(obstacle);
      if (!nearest.has_value()) return std::nullopt;
      nearest->separation.on_b = nearest->separation.on_b + origin_;
      return Encounter{*nearest, false};
    }
    may_sink = MaySinkInto(obstacle, *touch);
  }
  if (may_sink) {
    const std::optional<Touch> sunk =
        FirstTouchOf(obstacle, body_, rules_.support_tolerance_m + 2 * kContactGapM);
    if (!sunk.has_value()) return std::nullopt;
    // A thin floor that is lowered can get in the way of what passes beneath it.
    if (!touch.has_value() || sunk->time >= touch->time) touch = sunk;
  }
  const bool is_mesh = !is_ground && world_.features()[obstacle[0].index].triangles > 0;
  if (may_sink && !is_mesh) {
    // Lowered pieces give the time, and the true ones the way out. In a mesh, the true floor would
    // hide a wall that has just been touched.
    const double time = touch->time;
    touch = FirstTouchOf(obstacle, body_.StoppedAt(time), 0).value_or(*touch);
    touch->time = time;
  }
  if (is_ground && touch->separation.distance_m < -kContactGapM) {
    touch->separation = WayOutOfGround(*touch, body_.StoppedAt(touch->time).start);
  }
  touch->separation.on_b = touch->separation.on_b + origin_;
  return Encounter{*touch};
}

void TerrainCollider::ForEachPiece(Obstacle obstacle, const PieceSearch& search,
                                   TakePiece take) const {
  const auto take_within_budget = [&](const ConvexPiece& piece) {
    if (search.GoesOn(kWorkOfAPiece)) take(piece);
  };
  if (obstacle.empty()) return ForEachGroundPiece(world_, search, take_within_budget);
  ForEachFeaturePiece(world_, obstacle, search, take_within_budget);
}

// The earliest piece, and of those that it overlaps from the start, the deepest.
std::optional<TerrainCollider::Touch> TerrainCollider::FirstTouchOf(Obstacle obstacle,
                                                                    const MovingHull& body,
                                                                    double sink_m) const {
  PieceSearch search(body, origin_, budget_);
  search.sink_m = sink_m;
  std::optional<Touch> first;
  double highest_m = -HUGE_VAL;
  int overlaps = 0;
  ForEachPiece(obstacle, search, [&](const ConvexPiece& piece) {
    std::optional<TimeOfImpact> met = FirstTouchOfPiece(body, piece, search.until);
    if (!met.has_value()) return;
    Separation& separation = met->separation;
    if (separation.normal.z >= kMinFloorNormal) {
      const double sunk_m = piece.lowered_m * separation.normal.z;
      separation = {separation.distance_m - sunk_m, separation.normal,
                    separation.on_b + sunk_m * separation.normal};
    }
    if (!first.has_value() || met->time < first->time ||
        separation.distance_m < first->separation.distance_m) {
      first = Touch{*met, piece.up, TopOver(piece, separation.on_b)};
    }
    search.until = met->time;
    if (met->time > 0) return;
    highest_m = std::max(highest_m, piece.still.start.SupportPoint({0, 0, 1}).z);
    if (++overlaps == kMaxOverlaps) search.until = -1;
  });
  if (overlaps > 0) first->highest_m = highest_m;
  return first;
}

std::optional<TimeOfImpact> TerrainCollider::NearestApproachTo(Obstacle obstacle) const {
  if (rules_.within_m == 0 || SupportFrom(obstacle).has_value()) return std::nullopt;
  PieceSearch search(body_, origin_, budget_);
  search.within_m = rules_.within_m;
  std::optional<TimeOfImpact> nearest;
  ForEachPiece(obstacle, search, [&](const ConvexPiece& piece) {
    const std::optional<TimeOfImpact> met = NearestApproach(body_, piece.still, search.within_m);
    if (!met.has_value()) return;
    // Beside a long wall, or over level ground, the earliest of many that are as near.
    const bool is_nearer =
        !nearest.has_value() ||
        met->separation.distance_m < nearest->separation.distance_m - kContactGapM / 100;
    if (is_nearer || met->time < nearest->time) nearest = met;
    // None is earlier than the start, so then only what is plainly nearer need be looked at.
    const double tie_m = nearest->time == 0 ? -3 * kContactGapM : kContactGapM / 100;
    search.within_m = std::clamp(nearest->separation.distance_m + tie_m, 0.0, search.within_m);
  });
  return nearest;
}

// The way out of one column may lead into the next. Then the body goes out through that column's
// own plane, or straight up if that is shorter, as it is on a ridge.
Separation TerrainCollider::WayOutOfGround(const Touch& touch, const Hull& body) const {
  const Vector3 point = touch.separation.on_b + origin_;
  if (FacesOutward(world_.ground(), point, touch.separation.normal)) return touch.separation;
  const auto out_through = [&](const Vector3& normal, const Vector3& on_plane) {
    const Vector3 deepest = body.SupportPoint(-1 * normal) - body.rounding_m * normal;
    const double depth_m = Dot(on_plane - deepest, normal);
    return Separation{-depth_m, normal, deepest + depth_m * normal};
  };
  const Separation sloping = out_through(touch.up, touch.on_top);
  const Separation upward = out_through({0, 0, 1}, {0, 0, touch.highest_m});
  return upward.distance_m > sloping.distance_m + kContactGapM ? upward : sloping;
}

// Saves a search for nearly every vehicle.
bool TerrainCollider::PlainlyRestsOnGround() const {
  const Vector3 lowest =
      origin_ + body_.start.SupportPoint({0, 0, -1}) - Vector3{0, 0, body_.start.rounding_m};
  const Ground& ground = world_.ground();
  return rules_.support_tolerance_m > 0 && lowest.z <= ground.highest_m() &&
         lowest.z - ground.Find(lowest).at.z <= rules_.support_tolerance_m;
}

// The plane that the body rests on at the start, if this has one.
std::optional<Separation> TerrainCollider::SupportFrom(Obstacle obstacle) const {
  if (rules_.support_tolerance_m == 0) return std::nullopt;
  const MovingHull still = body_.StoppedAt(0);
  PieceSearch search(still, origin_, budget_);
  search.within_m = rules_.support_tolerance_m;
  std::optional<Separation> support;
  int overlaps = 0;
  ForEachPiece(obstacle, search, [&](const ConvexPiece& piece) {
    const Separation separation =
        SeparationBetween(still.start, piece.still.start, still.centre - piece.still.centre);
    if (separation.distance_m > search.within_m + kContactGapM) return;
    if (obstacle.empty()) {
      support = Separation{separation.distance_m, piece.up, piece.still.start.corners[0]};
    } else if (separation.normal.z >= kMinFloorNormal) {
      support = separation;
    }
    if (support.has_value() || ++overlaps == kMaxOverlaps) search.until = -1;
  });
  return support;
}

// Into what it rests on, and into whatever carries that surface on, as a bridge does a road.
bool TerrainCollider::MaySinkInto(Obstacle obstacle, const Touch& touch) {
  const double tolerance_m = rules_.support_tolerance_m;
  if (!obstacle.empty()) {
    const Feature& feature = world_.features()[obstacle[0].index];
    const double highest_m = origin_.z + PieceSearch(body_, origin_, budget_).Bounds().high.z;
    const bool towers = feature.shape == Shape::kPolygon && feature.footing == Footing::kLevel &&
                        feature.top_m - tolerance_m > highest_m;
    if (towers) return false;
  }
  if (SupportFrom(obstacle).has_value()) return true;
  if (!supports_.has_value()) {
    supports_.emplace();
    const auto add = [this](Obstacle other) {
      if (const std::optional<Separation> support = SupportFrom(other))
        supports_->push_back(*support);
    };
    add({});
    for (std::span<const BvhItem> rest = candidates_; !rest.empty();) add(TakeFeature(rest));
  }
  return std::ranges::any_of(*supports_, [&](const Separation& support) {
    return std::abs(Dot(touch.on_top - support.on_b, support.normal)) <= tolerance_m;
  });
}

bool LetsThrough(const FeatureSet& set, uint32_t feature, const BoundingSphere& ball,
                 const Core& core) {
  constexpr double kWidestWalkerM = 1;
  const Feature& gate = set[feature];
  if (!gate.has(Feature::kGate) || gate.feature_class != FeatureClass::kFence) return false;
  const double width_m = 2 * (core.is_sphere() ? ball.radius_m : core.InnerRadiusM());
  const double height_m = core.is_sphere() ? width_m : 2 * core.HalfExtents().z;
  const SizeLimit limit = set.rules.LimitOf(feature);
  return !gate.has(ClosedTo(width_m <= kWidestWalkerM ? Access::kFoot : Access::kMotorcar)) &&
         width_m <= limit.width_m && height_m <= limit.height_m;
}

}  // namespace ridgeline
