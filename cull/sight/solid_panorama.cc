#include "cull/sight/solid_panorama.h"

#include <algorithm>
#include <utility>

#include "geometry/plan_line.h"
#include "terrain/features/volume.h"

namespace ridgeline {
namespace {

// Beyond rounding, and the millimetre to each side at which the test of a seam looks.
constexpr double kPanoramaPadM = 0.01;

}  // namespace

// Each thing is drawn by its outline, which no line from outside can get in without crossing.
class SolidPanorama::Builder {
 public:
  Builder(const World& world, const Vector3& eye)
      : world_(world), set_(world.features()), eye_(eye) {}

  size_t work() const { return work_; }

  void AddSolid(BvhItem item, double top_m) {
    const Volume volume = VolumeOf(set_, item, Substance::kSolid);
    if (volume.is_polygon) {
      if (Encloses(set_, world_.index(), *volume.feature, eye_)) Surround(top_m);
      world_.index().ForEachEdge(
          set_, *volume.feature, [](const Aabb& /*run*/) { return true; },
          [&](const Vector3& a, const Vector3& b) { Draw(a, b, 0, top_m); });
    } else {
      Draw(volume.from, volume.to, volume.radius_m, top_m);
    }
    for (const int sector : drawn_)
      found_[sector].push_back({std::exchange(extents_[sector], {}), 0, item});
    work_ += drawn_.size();
    drawn_.clear();
  }

  // After every solid.
  void AddTriangle(const std::array<Vector3, 3>& corners) {
    const auto& [a, b, c] = corners;
    const double top_m = std::max({a.z, b.z, c.z});
    if (Encloses({{a, b, c, a}}, eye_)) Surround(top_m);
    for (size_t i = 0; i < 3; ++i) Draw(corners[i], corners[(i + 1) % 3], 0, top_m);
  }

  SolidPanorama Finish() && {
    SolidPanorama panorama;
    panorama.sectors_.reserve(kBearingSectors);
    for (int sector = 0; sector < kBearingSectors; ++sector) {
      std::vector<Solid>& solids = found_[sector];
      std::ranges::sort(solids, {}, &Solid::near_m);
      solids.push_back({});
      float climb = -HUGE_VALF;
      for (size_t i = solids.size(); i-- > 0;)
        solids[i].climb_from_here = climb = std::max(climb, solids[i].climb);
      panorama.sectors_.push_back(
          {static_cast<uint32_t>(panorama.solids_.size()), extents_[sector]});
      panorama.solids_.insert(panorama.solids_.end(), solids.begin(), solids.end());
    }
    return panorama;
  }

 private:
  // What is under the eye is steeper the nearer it is, so `far_m` gives its greatest climb.
  Extent ExtentOf(double near_m, double far_m, double top_m) const {
    const double rise_m = top_m + kPanoramaPadM - eye_.z;
    const double climb = rise_m < 0 ? rise_m / far_m : near_m > 0 ? rise_m / near_m : HUGE_VAL;
    return {std::nextafter(static_cast<float>(near_m), -HUGE_VALF),
            std::nextafter(static_cast<float>(climb), HUGE_VALF)};
  }

  void Take(int sector, const Extent& extent) {
    Extent& own = extents_[sector];
    if (own.near_m == HUGE_VALF) drawn_.push_back(sector);
    own = {std::min(own.near_m, extent.near_m), std::max(own.climb, extent.climb)};
  }

  void Surround(double top_m, double far_m = kPanoramaPadM) {
    const Extent extent = ExtentOf(0, far_m, top_m);
    for (int sector = 0; sector < kBearingSectors; ++sector) Take(sector, extent);
    work_ += kBearingSectors / 16;
  }

  // All that is within `radius_m` of a segment.
  void Draw(const Vector3& from, const Vector3& to, double radius_m, double top_m) {
    ++work_;
    const double reach_m = radius_m + kPanoramaPadM;
    const Vector3 a = from - eye_;
    const Vector3 b = to - eye_;
    const double near_m = DistanceToSegment({}, a, b) - reach_m;
    const double far_m = std::max(PlanLength(a), PlanLength(b)) + reach_m;
    if (near_m < kPanoramaPadM) return Surround(top_m, far_m);
    // Between the tangents to the discs at its ends.
    const auto tangent = [reach_m](const Vector3& end, double side) {
      return std::sqrt(PlanDot(end, end) - reach_m * reach_m) * end + side * reach_m * LeftOf(end);
    };
    const auto outer = [&](double side) {
      const Vector3 by_a = tangent(a, side);
      const Vector3 by_b = tangent(b, side);
      return side * PlanCross(by_a, by_b) > 0 ? by_b : by_a;
    };
    const Extent extent = ExtentOf(near_m, far_m, top_m);
    ForEachSector(outer(-1), outer(1), [&](int sector) { Take(sector, extent); });
  }

  const World& world_;
  const FeatureSet& set_;
  const Vector3 eye_;
  // Of the solid that is being drawn, and at last of the triangles.
  std::array<Extent, kBearingSectors> extents_;
  std::vector<int> drawn_;
  std::array<std::vector<Solid>, kBearingSectors> found_;
  size_t work_ = 0;  // edges, and entries
};

std::optional<SolidPanorama> SolidPanorama::Of(const World& world, const Vector3& eye,
                                               double reach_m, ClassMask classes, size_t lines) {
  const FeatureSet& set = world.features();
  const FeatureIndex& index = world.index();
  const PlanLine at_eye(eye, eye);
  Builder builder(world, eye);
  size_t looks = 0;
  const auto is_too_much = [&] {
    return (looks + builder.work()) * sizeof(Solid) > lines * kBytesPerLine;
  };
  const auto search = [&](const Bvh& tree, auto add) {
    tree.Search(at_eye.Nearness(tree, reach_m + kPanoramaPadM), [&](const Bvh::Entry& entry) {
      ++looks;
      add(entry);
      return is_too_much() ? -HUGE_VAL : HUGE_VAL;
    });
  };
  const auto counts = [&](uint32_t feature) {
    return (MaskOf(set[feature].feature_class) & classes) != 0;
  };
  search(index.solids, [&](const Bvh::Entry& solid) {
    if (counts(solid.item.index))
      builder.AddSolid(solid.item, index.solids.origin().z + solid.box.high[2]);
  });
  search(index.opaque, [&](BvhItem item) {
    const Triangle& triangle = set.triangles[item.index];
    if (counts(triangle.feature)) builder.AddTriangle(set.CornersOf(triangle));
  });
  if (is_too_much()) return std::nullopt;
  return std::move(builder).Finish();
}

}  // namespace ridgeline
