#include "cpu_exact/collision/volume_pieces.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "cpu_exact/collision/convex_parts.h"
#include "terrain/ground/faces.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// All that is within a radius of a segment, with facets inside its round ends.
ConvexPlan Faceted(const std::array<Vector3, 2>& ends, double radius_m) {
  constexpr double kFacetErrorM = 2e-4;
  constexpr double kMaxFacets = 512;
  const double facets = std::clamp(
      std::ceil(std::numbers::pi * std::sqrt(radius_m / (8 * kFacetErrorM))), 2.0, kMaxFacets);
  const Rotation turn({0, 0, std::numbers::pi / facets});
  const Vector3 left = radius_m * LeftOf(PlanDirection(ends[1] - ends[0]));
  ConvexPlan plan;
  for (auto [end, arm] : {std::pair(ends[0], left), {ends[1], -1 * left}}) {
    for (int i = 0; i <= facets; ++i, arm = turn(arm)) plan.push_back(end + arm);
  }
  return plan;
}

// The part that lies over a face, at its heights.
ConvexPlan Over(const ConvexPlan& plan, const GroundFace& face, const Vector3& up) {
  ConvexPlan part = CutTo(plan, face.corners);
  for (Vector3& corner : part) corner.z = face.HeightAt(corner, up);
  return part;
}

class VolumeCutter {
 public:
  VolumeCutter(const World& world, const Volume& volume, const PieceSearch& search, TakePiece take)
      : world_(world), ground_(world.ground()), volume_(volume), search_(search), take_(take) {}

  void Cut() const {
    if (volume_.is_polygon) return volume_.is_draped() ? CutDrapedPolygon() : CutLevelPolygon();
    if (volume_.is_draped()) return CutDrapedSegment();
    Vector3 from = volume_.from;
    Vector3 to = volume_.to;
    from.z = volume_.BaseAt(from);
    to.z = volume_.BaseAt(to);
    const double run_m = PlanLength(to - from);
    const Vector3 grade = (run_m > 0 ? (to.z - from.z) / run_m : 0) * PlanDirection(to - from);
    Stand({{from - search_.origin, to - search_.origin}}, Normalised({-grade.x, -grade.y, 1}),
          volume_.radius_m);
  }

 private:
  // Gives the volume that stands over some points of a plane, and within `disc_m` of them.
  void Stand(std::span<const Vector3> base, const Vector3& up, double disc_m = 0) const {
    ConvexPiece piece{.up = up, .lowered_m = search_.DropOf(up), .is_prism = disc_m == 0};
    Hull& hull = piece.still.start;
    hull.disc_m = disc_m;
    hull.disc_grade = {-up.x / up.z, -up.y / up.z};
    const double top_m = volume_.top_m - piece.lowered_m;
    const double tilt_m = hull.disc_m * PlanLength(hull.disc_grade);
    Aabb box = AabbOf(base).GrownInPlan(hull.disc_m);
    // A deck that is thinner than the drop goes down whole, and still stops what falls through it.
    const double bottom_m =
        volume_.bottom_m != -HUGE_VAL
            ? std::min(volume_.bottom_m, top_m)
            : search_.BottomUnder(box.high.z + top_m + tilt_m) - box.high.z - tilt_m;
    box.low.z += bottom_m - tilt_m;
    box.high.z += top_m + tilt_m;
    if (search_.EntryInto(box) == HUGE_VAL) return;
    for (const Vector3& point : base) {
      hull.corners.push_back(point + Vector3{0, 0, top_m});
      hull.corners.push_back(point + Vector3{0, 0, bottom_m});
    }
    piece.still.centre = 0.5 * (box.low + box.high);
    piece.still.centre.z = std::min(search_.body.centre.z, box.high.z);
    take_(piece);
  }

  void CutLevelPolygon() const {
    const double top_m = volume_.top_m - search_.origin.z;
    const Aabb bounds = search_.Bounds();
    if (bounds.low.z > top_m ||
        bounds.high.z < volume_.bottom_m - search_.origin.z - search_.sink_m) {
      return;
    }
    ForEachConvexPart(world_, *volume_.feature, search_, search_.RiseOverM(top_m) + 1,
                      [&](Path part) {
                        ConvexPlan base;
                        for (const Vector3& corner : part)
                          base.push_back({corner.x, corner.y, -search_.origin.z});
                        Stand(base, {0, 0, 1});
                      });
  }

  void CutDrapedPolygon() const {
    ForEachConvexPart(world_, *volume_.feature, search_, 1,
                      [&](Path part) { Drape({part.begin(), part.end()}); });
  }

  void CutDrapedSegment() const {
    const double radius_m = volume_.radius_m;
    const Aabb bounds = search_.Bounds();
    // With room enough that no way out leads through an end that is cut here.
    const Aabb near = bounds.GrownInPlan(3 * radius_m + PlanLength(bounds.high - bounds.low));
    const Vector3 from = volume_.from - search_.origin;
    const Vector3 step = volume_.to - volume_.from;
    const Interval kept = Interval{}
                              .Within(WhereBetween(from.x, step.x, near.low.x, near.high.x))
                              .Within(WhereBetween(from.y, step.y, near.low.y, near.high.y));
    if (kept.empty()) return;
    std::array ends{from + kept.begin * step, from + kept.end * step};
    const Aabb box = AabbOf(ends).GrownInPlan(radius_m);
    const Vector3 aside = LeftOf(PlanDirection(step));
    if (!box.MeetsInPlan(bounds) || search_.StaysBefore(aside, from + radius_m * aside) ||
        search_.StaysBefore(-1 * aside, from - radius_m * aside)) {
      return;
    }
    const std::optional<GroundFace> plane = PlaneUnder(box);
    if (!plane.has_value()) return Drape(Faceted(ends, radius_m));
    for (Vector3& end : ends) end.z = plane->HeightAt(end, plane->Up());
    Stand(ends, plane->Up(), radius_m);
  }

  template <typename MayMatter>
  void ForEachFace(Aabb area, MayMatter may_matter,
                   absl::FunctionRef<void(const GroundFace&)> visit) const {
    area.low.z = -HUGE_VAL;
    WalkFaces(
        ground_, area, search_.origin,
        [&](const Aabb& box) { return std::pair(may_matter(box) ? 0 : HUGE_VAL, 0.0); }, visit);
  }

  // Empty unless the ground under a small box is known, and is one plane. It has no corners.
  std::optional<GroundFace> PlaneUnder(const Aabb& box) const {
    constexpr int kMaxBlocks = 64;
    const ConvexPlan outline = PlanOf(box);
    std::optional<GroundFace> plane;
    bool is_one = true;
    int blocks = 0;
    double area_m2 = 0;
    ForEachFace(
        box, [&](const Aabb& /*block*/) { return is_one && ++blocks <= kMaxBlocks; },
        [&](const GroundFace& face) {
          const ConvexPlan part = CutTo(outline, face.corners);
          if (part.empty()) return;
          area_m2 += AreaOf(part);
          if (!plane.has_value()) plane = {face.triangle, {}};
          is_one = is_one && Length(plane->Up() - face.Up()) < 1e-9 &&
                   std::abs(Dot(face.triangle[0] - plane->triangle[0], face.Up())) < 1e-6;
        });
    return is_one && area_m2 >= (1 - 1e-6) * AreaOf(outline) ? plane : std::nullopt;
  }

  bool MayMeetColumnOver(const ConvexPlan& plan) const {
    Aabb box = AabbOf(plan);
    box.low.z = -HUGE_VAL;
    box.high.z = HUGE_VAL;
    return !plan.empty() && search_.EntryInto(box) != HUGE_VAL;
  }

  void Drape(const ConvexPlan& whole) const {
    if (!MayMeetColumnOver(whole)) return;
    ForEachFace(
        AabbOf(whole),
        [&](const Aabb& block) { return MayMeetColumnOver(CutTo(whole, PlanOf(block))); },
        [&](const GroundFace& face) {
          const Vector3 up = face.Up();
          if (const ConvexPlan part = Over(whole, face, up); !part.empty()) Stand(part, up);
        });
  }

  const World& world_;
  const Ground& ground_;
  const Volume volume_;
  const PieceSearch& search_;
  const TakePiece take_;
};

}  // namespace

void ForEachVolumePiece(const World& world, const Volume& volume, const PieceSearch& search,
                        TakePiece take) {
  VolumeCutter(world, volume, search, take).Cut();
}

}  // namespace ridgeline
