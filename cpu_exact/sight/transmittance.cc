#include "cpu_exact/sight/transmittance.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "cpu_exact/sight/triangle_crossing.h"
#include "cpu_exact/sight/volume_crossing.h"

namespace ridgeline {
namespace {

// A line along a sheet would otherwise have an endless path in it.
constexpr double kMinCosine = 0.01;

struct Veil {
  Interval interval;
  double extinction_per_m;
};

using Veils = absl::InlinedVector<Veil, 8>;

// Returns false on finding one that alone has a greater optical depth than `too_deep`.
bool AddFoliage(const World& world, const SightRay& ray, ClassMask classes, double too_deep,
                Veils& veils) {
  bool passes = true;
  ray.Search(world.index().foliage, [&](BvhItem item) {
    const Feature& feature = world.features()[item.index];
    if ((MaskOf(feature.feature_class) & classes) == 0) return HUGE_VAL;
    const double enough = too_deep / (feature.extinction_per_m * ray.length_m);
    for (const Interval& interval : IntervalsIn(
             world, ray, VolumeOf(world.features(), item, Substance::kFoliage), 0, enough)) {
      veils.push_back({interval, feature.extinction_per_m});
      if (interval.end - interval.begin > enough) passes = false;
    }
    return passes ? HUGE_VAL : -HUGE_VAL;
  });
  return passes;
}

struct GlassFace {
  uint32_t pane;
  double t;
  bool is_exit;
  double extinction_per_m;
};

// A line through an edge meets two faces at once. That may repeat an entry or an exit, which does
// no harm, or be both, and then the entry must come first.
void AddBodies(std::vector<GlassFace>& faces, const SightRay& ray, Veils& veils) {
  const double tie = 1e-7 / ray.length_m;
  std::ranges::sort(faces, {}, [tie](const GlassFace& face) {
    return std::tuple(face.pane, face.t + (face.is_exit ? tie : 0));
  });
  for (size_t i = 0; i < faces.size(); ++i) {
    const GlassFace& face = faces[i];
    const bool is_first = i == 0 || faces[i - 1].pane != face.pane;
    const bool is_last = i + 1 == faces.size() || faces[i + 1].pane != face.pane;
    if (face.is_exit && is_first) veils.push_back({{0, face.t}, face.extinction_per_m});
    if (!face.is_exit) {
      veils.push_back({{face.t, is_last ? 1 : faces[i + 1].t}, face.extinction_per_m});
    }
  }
}

void AddGlass(const World& world, const SightRay& ray, ClassMask classes, Veils& veils) {
  if (world.index().glass.empty()) return;
  const FeatureSet& set = world.features();
  const TriangleIntersector intersector(ray);
  std::vector<GlassFace> faces;
  ray.Search(world.index().glass, [&](BvhItem item) {
    const Triangle& triangle = set.triangles[item.index];
    const Feature& feature = set[triangle.feature];
    if ((MaskOf(feature.feature_class) & classes) == 0) return HUGE_VAL;
    const std::optional<TriangleCrossing> crossing = intersector.Cross(set.CornersOf(triangle));
    if (!crossing.has_value()) return HUGE_VAL;
    const double thickness_m = set.panes[triangle.pane].sheet_thickness_m;
    if (thickness_m > 0) {
      const double half =
          thickness_m / std::max(std::abs(crossing->cosine), kMinCosine) / ray.length_m / 2;
      veils.push_back({{crossing->t - half, crossing->t + half}, feature.extinction_per_m});
    } else {
      faces.push_back({triangle.pane, crossing->t, crossing->cosine > 0, feature.extinction_per_m});
    }
    return HUGE_VAL;
  });
  AddBodies(faces, ray, veils);
}

// The integral of the greatest extinction, over fractions of the line. Going from the densest down,
// each kind of veil counts for what it adds to the length covered.
double Integrate(Veils& veils) {
  std::ranges::sort(veils, std::greater(), &Veil::extinction_per_m);
  Intervals covered;
  double length = 0;
  double integral = 0;
  for (size_t i = 0; i < veils.size(); ++i) {
    covered.push_back(veils[i].interval.Within({}));
    if (i + 1 < veils.size() && veils[i + 1].extinction_per_m == veils[i].extinction_per_m)
      continue;
    Unite(covered);
    const double before = std::exchange(length, 0);
    for (const Interval& interval : covered) length += interval.end - interval.begin;
    integral += (length - before) * veils[i].extinction_per_m;
  }
  return integral;
}

}  // namespace

double Transmittance(const World& world, const SightLine& line, ClassMask classes,
                     double visibility_m, double floor) {
  const SightRay ray(line);
  Veils veils;
  // With room for all rounding, so that the whole sum would have been under the floor too.
  if (!AddFoliage(world, ray, classes, 1e-6 - std::log(floor), veils)) return 0;
  AddGlass(world, ray, classes, veils);
  if (veils.empty() && visibility_m == HUGE_VAL) return 1;
  const double extinction_per_m = Integrate(veils) - std::log(kVisibilityThreshold) / visibility_m;
  return extinction_per_m > 0 ? std::exp(-extinction_per_m * ray.length_m) : 1;
}

}  // namespace ridgeline
