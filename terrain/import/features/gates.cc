#include "terrain/import/features/gates.h"

#include <algorithm>
#include <ranges>

#include "geometry/bvh.h"
#include "geometry/interval.h"
#include "terrain/features/highways.h"

namespace ridgeline {
namespace {

constexpr double kReachM = 1;
constexpr double kSamePlaceM = 1e-3;

// A way as it leaves the point of it that is nearest to a gate.
struct Arm {
  Vector3 place;
  Vector3 toward;
  double away_m;
  double width_m;
  bool is_street;
};

struct Gate {
  void AddArms(const Vector3& a, const Vector3& b, const FeatureDraft& way) {
    const Vector3& at = path->vertices.front();
    const double away_m = DistanceToSegment(at, a, b);
    if (away_m > kReachM) return;
    const double fraction = FractionNearest(at, a, b);
    const Vector3 place = fraction <= 0 ? a : fraction >= 1 ? b : Between(a, b, fraction);
    const bool is_street = KindOfHighway(way.kind).surface >= Surface::kRoad;
    for (const Vector3& end : {a, b}) {
      if (PlanLength(end - place) > kSamePlaceM)
        arms.push_back({place, end, away_m, way.width_m, is_street});
    }
  }

  void Fit() {
    if (arms.empty()) return;
    const double nearest_m = std::ranges::min(arms, {}, &Arm::away_m).away_m;
    std::erase_if(arms, [&](const Arm& arm) { return arm.away_m > nearest_m + kSamePlaceM; });
    std::ranges::sort(arms, {}, &Arm::width_m);
    const Arm& least = arms.front();
    Vector3 place = least.place;
    double width_m = arms.back().width_m;
    // Mappers often put a drive's gate on the node where it meets the street.
    if (arms.size() > 2 && least.width_m < arms[1].width_m && arms[1].is_street) {
      const double clear_m = (width_m + least.width_m) / 2;
      place =
          Between(place, least.toward, std::min(clear_m / PlanLength(least.toward - place), 0.5));
      width_m = least.width_m;
    }
    path->vertices = {place};
    draft->width_m = std::max(draft->width_m, width_m);
  }

  FeatureDraft* draft;
  DraftPath* path;
  std::vector<Arm> arms;
};

// 0 if it makes none.
double OpeningOf(const FeatureDraft& gate) {
  constexpr double kFieldGateM = 4;
  if (gate.feature_class != FeatureClass::kFence || gate.kind == "limit" ||
      (gate.flags & kClosedToAll) == kClosedToAll) {
    return 0;
  }
  return std::min(kFieldGateM, gate.limit.width_m);
}

bool IsFence(const FeatureDraft& draft) {
  return (draft.feature_class == FeatureClass::kFence ||
          draft.feature_class == FeatureClass::kWall) &&
         draft.shape == Shape::kLine && draft.min_height_m == 0 &&
         (draft.flags & Feature::kGate) == 0;
}

// Appends what is left of a fence's line when the stretches, in metres along it, are cut out.
void AppendRest(Path line, std::vector<Interval> openings, std::vector<DraftPath>& rest) {
  std::ranges::sort(openings, {}, &Interval::begin);
  openings.push_back({HUGE_VAL, HUGE_VAL});
  size_t next = 1;
  double passed_m = 0;
  double from_m = 0;
  for (const Interval& opening : openings) {
    std::vector<Vector3> part;
    for (; next < line.size() && from_m < opening.begin; ++next) {
      const double length_m = PlanLength(line[next] - line[next - 1]);
      const auto at = [&](double along_m) {
        return Between(line[next - 1], line[next], (along_m - passed_m) / length_m);
      };
      if (length_m > 0 && from_m < passed_m + length_m) {
        if (part.empty()) part.push_back(at(from_m));
        if (opening.begin < passed_m + length_m) {
          part.push_back(at(opening.begin));
          break;
        }
        part.push_back(line[next]);
      }
      passed_m += length_m;
    }
    if (part.size() > 1) rest.push_back({std::move(part)});
    from_m = std::max(from_m, opening.end);
  }
}

void OpenFence(const Bvh& tree, std::vector<Gate>& gates, FeatureDraft& fence) {
  constexpr double kInFenceM = 0.1;
  std::vector<DraftPath> rest;
  for (const DraftPath& path : fence.paths) {
    std::vector<Interval> openings;
    double along_m = 0;
    for (size_t i = 1; i < path.vertices.size(); ++i) {
      const Path ends = Path(path.vertices).subspan(i - 1, 2);
      tree.SearchInPlan(AabbOf(ends).GrownInPlan(kInFenceM), [&](BvhItem item) {
        FeatureDraft& gate = *gates[item.index].draft;
        const Vector3& at = gates[item.index].path->vertices.front();
        const double half_m = (OpeningOf(gate) + fence.width_m) / 2;
        if (OpeningOf(gate) == 0 || DistanceToSegment(at, ends[0], ends[1]) > kInFenceM) return;
        const double middle_m = along_m + PlanLength(at - ends[0]);
        openings.push_back({middle_m - half_m, middle_m + half_m});
        gate.width_m = std::max(gate.width_m, 2 * half_m);
      });
      along_m += PlanLength(ends[1] - ends[0]);
    }
    openings.empty() ? rest.push_back(path) : AppendRest(path.vertices, std::move(openings), rest);
  }
  // A fence that is all gate is kept, since a feature needs a line.
  if (!rest.empty()) fence.paths = std::move(rest);
}

}  // namespace

void FitGates(const Ground& ground, std::span<std::vector<FeatureDraft>> files) {
  std::vector<Gate> gates;
  std::vector<const FeatureDraft*> ways;
  Bvh::Builder builder(ground.origin());
  for (FeatureDraft& draft : files | std::views::join) {
    if ((draft.flags & Feature::kHighway) != 0 && draft.shape == Shape::kLine)
      ways.push_back(&draft);
    if (!IsLooseGate(draft)) continue;
    for (DraftPath& path : draft.paths) {
      builder.Add(AabbOf(path.vertices), {static_cast<uint32_t>(gates.size())});
      gates.push_back({&draft, &path});
    }
  }
  if (gates.empty()) return;
  const Bvh tree = std::move(builder).Finish();
  for (const FeatureDraft* way : ways) {
    for (const DraftPath& path : way->paths) {
      for (size_t i = 1; i < path.vertices.size(); ++i) {
        const Path ends = Path(path.vertices).subspan(i - 1, 2);
        tree.SearchInPlan(AabbOf(ends).GrownInPlan(kReachM),
                          [&](BvhItem item) { gates[item.index].AddArms(ends[0], ends[1], *way); });
      }
    }
  }
  for (FeatureDraft& draft : files | std::views::join) {
    if (IsFence(draft)) OpenFence(tree, gates, draft);
  }
  for (Gate& gate : gates) gate.Fit();
}

}  // namespace ridgeline
