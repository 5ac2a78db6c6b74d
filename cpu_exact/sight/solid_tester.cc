#include "cpu_exact/sight/solid_tester.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "cpu_exact/sight/triangle_crossing.h"
#include "cpu_exact/sight/volume_crossing.h"
#include "cpu_exact/sight/wall_entry.h"

namespace ridgeline {
namespace {

class SolidSearch {
 public:
  SolidSearch(const World& world, const SightLine& line, ClassMask classes, bool first,
              double within)
      : world_(world),
        set_(world.features()),
        ray_(line),
        classes_(classes),
        first_(first),
        within_(within) {}

  std::optional<Hit> Run(const SolidPanorama::Ahead* ahead) {
    const auto try_volume = [this](BvhItem item) { return TryVolume(item); };
    if (ahead != nullptr) {
      ahead->Search(within_, try_volume);
    } else {
      ray_.Search(world_.index().solids, try_volume);
    }
    if (grazed_ && Limit() > 0) TrySeam();
    if (!world_.index().opaque.empty() && Limit() > 0 &&
        (ahead == nullptr || ahead->HasTriangles(within_))) {
      TryUnderRoofs(ray_.FromObserver(0));
      const TriangleIntersector intersector(ray_);
      ray_.Search(world_.index().opaque, [&](BvhItem item) {
        return TryTriangle(intersector, set_.triangles[item.index]);
      });
      if (!hit_.has_value()) TryUnderRoofs(ray_.FromObserver(std::min(within_, 1.0) / 2));
    }
    if (first_ && volume_.has_value() && hit_->fraction > 0) {
      hit_->normal = NormalAt(world_, *volume_, ray_.At(ray_.FromObserver(hit_->fraction)));
    }
    return hit_;
  }

 private:
  bool Counts(uint32_t feature) const {
    return (MaskOf(set_[feature].feature_class) & classes_) != 0;
  }
  bool IsLong(const Interval& interval) const {
    return (interval.end - interval.begin) * ray_.length_m > 2 * kTouchDepthM;
  }

  // A little beyond the hit, so that a tie is settled by the features' order and not the tree's.
  double Limit() const {
    if (hit_.has_value() && !first_) return -HUGE_VAL;
    return (hit_.has_value() ? hit_->fraction : within_) + 1e-12;
  }

  void Offer(const Hit& hit, const std::optional<Volume>& volume) {
    if (hit.fraction > within_) return;
    if (hit_.has_value() &&
        std::tuple(hit_->fraction, hit_->feature) <= std::tuple(hit.fraction, hit.feature)) {
      return;
    }
    hit_ = hit;
    volume_ = volume;
  }

  double TryVolume(BvhItem item) {
    if (!Counts(item.index)) return Limit();
    const Volume volume = VolumeOf(set_, item, Substance::kSolid);
    if (const std::optional<WallEntry> entry = FindWallEntry(set_, ray_, volume)) {
      if (entry->wall != nullptr)
        Offer({ray_.FromObserver(entry->t), item.index, entry->Normal()}, std::nullopt);
    } else {
      TryIntervals(item, volume);
    }
    return Limit();
  }

  [[gnu::noinline]] void TryIntervals(BvhItem item, const Volume& volume) {
    std::optional<Intervals> deep;
    const auto goes_deep = [&](const Interval& interval) {
      if (IsPlainlyDeep(world_, volume, ray_.At((interval.begin + interval.end) / 2))) return true;
      if (!deep.has_value()) deep = IntervalsIn(world_, ray_, volume, kTouchDepthM);
      return !Intersect({interval}, *deep).empty();
    };
    for (const Interval& interval : IntervalsIn(world_, ray_, volume)) {
      if (goes_deep(interval)) {
        Offer({ray_.FromObserver(ray_.NearEnd(interval)), item.index}, volume);
      } else if (IsLong(interval)) {
        grazed_ = true;
      }
    }
  }

  // A line along a party wall, or the join of two storeys, is deep in neither solid but is deep in
  // the two together: then four lines round it, each 1 mm aside and 1 mm over or under, all are in.
  void TrySeam() {
    const auto [left, over, forward] = ray_.Axes();
    Intervals buried{Interval{}};
    for (const Vector3& corner : {left + over, left - over, over - left, -1 * left - over}) {
      SightRay beside = ray_;
      beside.from = ray_.from + kTouchDepthM * corner;
      beside.line.from = beside.from;
      beside.line.to = beside.from + beside.step;
      Intervals inside;
      beside.Search(world_.index().solids, [&](BvhItem item) {
        if (!Counts(item.index)) return HUGE_VAL;
        const Intervals own = IntervalsIn(world_, beside, VolumeOf(set_, item, Substance::kSolid));
        inside.insert(inside.end(), own.begin(), own.end());
        return HUGE_VAL;
      });
      Unite(inside);
      buried = Intersect(buried, inside);
    }
    for (const Interval& interval : buried) {
      if (IsLong(interval)) OfferSeam(interval);
    }
  }

  // It is laid to a solid that the line itself is in there.
  void OfferSeam(const Interval& seam) {
    ray_.Search(world_.index().solids, [&](BvhItem item) {
      if (!Counts(item.index)) return HUGE_VAL;
      const Volume volume = VolumeOf(set_, item, Substance::kSolid);
      for (const Interval& interval : IntervalsIn(world_, ray_, volume)) {
        if (!IsLong(interval.Within(seam))) continue;
        Offer({ray_.FromObserver(ray_.NearEnd(interval)), item.index}, volume);
      }
      return HUGE_VAL;
    });
  }

  // A line that crosses none of a roof's triangles may still start inside it, or go through it from
  // one face to another.
  void TryUnderRoofs(double fraction) {
    const Vector3 at = ray_.At(fraction);
    world_.index().solids.SearchInPlan({at, at}, [&](BvhItem item) {
      const Feature& building = set_[item.index];
      if (!building.has_roof() || !Counts(item.index) ||
          !RoofOver(set_, world_.index(), item.index, at, kTouchDepthM).has_value()) {
        return;
      }
      // A point on a wall is outside.
      if (!OverPolygon(world_, {at, at}, building, -kTouchDepthM).empty())
        Offer({0, item.index}, std::nullopt);
    });
  }

  // A mesh has no inside, so it blocks a line whose ends are both over 1 mm from its plane.
  double TryTriangle(const TriangleIntersector& intersector, const Triangle& triangle) {
    if (!Counts(triangle.feature)) return Limit();
    const std::optional<TriangleCrossing> crossing = intersector.Cross(set_.CornersOf(triangle));
    if (!crossing.has_value()) return Limit();
    const double nearer_m = std::min(crossing->t, 1 - crossing->t) * ray_.length_m;
    if (nearer_m * std::abs(crossing->cosine) > kTouchDepthM) {
      const double facing = (crossing->cosine < 0) != ray_.backward ? 1 : -1;
      Offer(
          {ray_.FromObserver(crossing->t), triangle.feature, Normalised(facing * crossing->normal)},
          std::nullopt);
    }
    return Limit();
  }

  const World& world_;
  const FeatureSet& set_;
  const SightRay ray_;
  const ClassMask classes_;
  const bool first_;
  const double within_;

  std::optional<Hit> hit_;
  std::optional<Volume> volume_;  // that was hit
  bool grazed_ = false;           // whether the line runs along the surface of one
};

}  // namespace

std::optional<Hit> FindSolid(const World& world, const SightLine& line, ClassMask classes,
                             bool first, double within, const SolidPanorama* panorama) {
  if (world.index().solids.empty() && world.index().opaque.empty()) return std::nullopt;
  if (panorama == nullptr) return SolidSearch(world, line, classes, first, within).Run(nullptr);
  const SolidPanorama::Ahead ahead = panorama->Along(line);
  if (ahead.IsClear(within)) return std::nullopt;
  return SolidSearch(world, line, classes, first, within).Run(&ahead);
}

}  // namespace ridgeline
