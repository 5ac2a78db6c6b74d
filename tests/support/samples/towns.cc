#include "tests/support/samples/towns.h"

#include <cmath>
#include <numbers>

#include "absl/strings/str_format.h"
#include "terrain/ground/ground.h"
#include "tests/support/dice.h"
#include "tests/support/samples/drafts.h"

namespace ridgeline {
namespace {

class TownDice : public Dice {
 public:
  TownDice(const Terrain& terrain, uint64_t seed)
      : Dice(seed), ground_(terrain.layout, terrain.heights), area_(ground_.box()) {}

  const Ground& ground() const { return ground_; }
  // From a tenth of a millimetre to a third of a metre, either way.
  double Slightly() { return (Below(2) == 0 ? 1 : -1) * std::pow(10, Between(-4, -0.5)); }
  Vector3 Place() {
    return {Between(area_.low.x, area_.high.x), Between(area_.low.y, area_.high.y)};
  }
  Vector3 Step(double length_m) {
    const double angle = Between(0, 2 * std::numbers::pi);
    return {length_m * std::cos(angle), length_m * std::sin(angle)};
  }
  Vector3 Raised(Vector3 place, double height_m) const {
    place.z = ground_.HeightNearest(place) + height_m;
    return place;
  }

  DraftPath Star(const Vector3& centre, double least_m, double most_m, int corners,
                 bool is_hole = false) {
    DraftPath ring{.is_hole = is_hole};
    const double turn = Between(0, 1);
    for (int i = 0; i < corners; ++i) {
      const double angle = 2 * std::numbers::pi * (i + turn) / corners;
      ring.vertices.push_back(centre +
                              Between(least_m, most_m) * Vector3{std::cos(angle), std::sin(angle)});
    }
    return ring;
  }
  std::vector<Vector3> Walk(const Vector3& start, int steps, double step_m) {
    std::vector<Vector3> path{start};
    while (std::ssize(path) <= steps) path.push_back(path.back() + Step(step_m));
    return path;
  }

 private:
  Ground ground_;
  Aabb area_;
};

Terrain Rolling(int columns, int rows, double spacing_m, uint64_t seed) {
  return Terrain::FromFunction(columns, rows, spacing_m, [seed](double x, double y) {
    return 50 + 6 * std::sin(x / 70 + seed) * std::cos(y / 55) + 0.03 * x;
  });
}

Terrain OblongWithVoids(uint64_t seed) {
  Terrain terrain = Rolling(41, 59, 10, seed);
  terrain.layout = {612'345.6, 5'432'109.8, 10, 7};
  terrain.heights(9, 11) = terrain.heights(30, 40) = kVoid;
  return terrain;
}

FeatureDraft AwkwardFeature(TownDice& dice, int kind) {
  const Vector3 at = dice.Place();
  const double height_m = dice.Between(2, 16);
  switch (kind) {
    case 0:
      return Building("", {dice.Star(at, 12, 20, 9), dice.Star(at, 2, 8, 5, /*is_hole=*/true)},
                      height_m);
    case 1: {
      const double x = 10 * std::round(at.x / 10);
      const double y = 10 * std::round(at.y / 10);
      return Building("", {Rectangle(x, y, x + 10, y + 20)}, std::round(height_m));
    }
    case 2:
      return Building("", {dice.Star(at, 4, 12, 5)}, height_m + 3, height_m / 2);
    case 3:
      return Building(
          "", {{{at, at + Vector3{25, 7}, at + Vector3{25, 7 + std::abs(dice.Slightly())}}}},
          height_m);
    case 4:
      return Wall("", dice.Walk(at, 2, dice.Between(3, 70)), height_m / 4,
                  std::abs(dice.Slightly()));
    case 5:
      return Tree("", at, dice.Between(0.05, 0.3));
    case 6:
      return Forest("", {dice.Star(at, 10, 50, 7)}, height_m, dice.Between(0.005, 0.02));
    case 7:
      return Bridge("", dice.Walk(at, 2, 40), dice.Between(2, 20));
    case 8: {
      DraftMesh mesh;
      AddBox(dice.Raised(at, -1), dice.Raised(at + Vector3{9, 6}, height_m), mesh);
      for (Vector3& vertex : mesh.vertices)
        vertex = vertex + dice.Step(1) + Vector3{0, 0, dice.Between(0, 1)};
      mesh.faces.resize(9);
      return Mesh("", mesh);
    }
    default:
      return Building("", {dice.Star(at, 1, 14, 3 + static_cast<int>(dice.Below(8)))}, height_m);
  }
}

std::pair<Vector3, Vector3> AwkwardLine(TownDice& dice, const FeatureSet& set, size_t kind) {
  const Feature& feature = set[dice.Below(set.size())];
  const Path path = set.VerticesOf(set.PathsOf(feature)[dice.Below(feature.paths)]);
  const size_t edge = dice.Below(path.size() - 1);
  const Vector3 on_edge = Between(path[edge], path[edge + 1], dice.Between(0, 1));
  const double base_m = feature.footing == Footing::kDraped ? dice.Raised(on_edge, 0).z : on_edge.z;
  const Vector3 on_top{on_edge.x, on_edge.y, base_m + feature.top_m + dice.Slightly()};
  const Vector3 step = dice.Step(dice.Between(1, 25)) + Vector3{0, 0, dice.Between(-1, 1)};
  switch (kind % 7) {
    case 0: {
      const Vector3 corner = dice.Raised(path[edge] + dice.Step(dice.Slightly()), 1.5);
      return {corner - step, corner + step};
    }
    case 1:
      return {on_top - step, on_top + step};
    case 2: {
      const Vector3 near =
          on_top + dice.Step(dice.Between(0, 4)) + Vector3{0, 0, dice.Between(-1, 0.2)};
      return {near + step + Vector3{0, 0, dice.Between(0, 60)}, near};
    }
    case 3: {
      const Vector3 near = on_edge + dice.Step(dice.Slightly() * 10);
      return {dice.Raised(near, 30), dice.Raised(near, 0.5)};
    }
    case 4: {
      const Vector3 near = dice.Raised(on_edge + dice.Step(dice.Slightly()), 1);
      return {near + step, near};
    }
    case 5:
      return {dice.Raised(dice.Place(), dice.Between(0, 60)),
              dice.Raised(dice.Place(), dice.Between(0, 30))};
    default: {
      const Vector3 from = dice.Place();
      return {dice.Raised(from, 2), dice.Raised(from + 3 * step, 2)};
    }
  }
}

}  // namespace

std::vector<NamedTerrain> TownGrounds() {
  return {{"Coarse", [](uint64_t seed) { return Rolling(5, 5, 90, seed); }},
          {"Fine", [](uint64_t seed) { return Rolling(401, 401, 1, seed); }},
          {"OneCell", [](uint64_t seed) { return Rolling(2, 2, 230, seed); }},
          {"OblongWithVoids", OblongWithVoids}};
}

std::vector<FeatureDraft> AwkwardTown(const Terrain& terrain, uint64_t seed) {
  TownDice dice(terrain, seed);
  std::vector<FeatureDraft> drafts{Building("", {dice.Star(dice.Place(), 60, 70, 70)}, 9),
                                   Wall("", dice.Walk(dice.Place(), 1, 30), 3, 22)};
  for (int i = 0; i < 96; ++i) drafts.push_back(AwkwardFeature(dice, i % 12));
  std::erase_if(drafts, [&](const FeatureDraft& draft) {
    if (draft.shape == Shape::kMesh)
      return !std::ranges::all_of(draft.mesh.vertices, &Vector3::is_finite);
    return draft.feature_class == FeatureClass::kBuilding &&
           !LowestGround(dice.ground(), draft.paths).has_value();
  });
  for (size_t i = 0; i < drafts.size(); ++i) drafts[i].id = std::to_string(i);
  return drafts;
}

TownTrial::TownTrial(const Terrain& terrain, const World& world, bool above_ground,
                     double refraction, ClassMask classes, size_t count, uint64_t seed)
    : above_ground(above_ground), refraction(refraction), classes(classes) {
  TownDice dice(terrain, seed);
  for (size_t i = 0; i < count; ++i) {
    auto [from, to] = AwkwardLine(dice, world.features(), i);
    for (Vector3* end : {&from, &to}) end->z -= above_ground ? dice.Raised(*end, 0).z : 0;
    lines.from.Add(from);
    lines.to.Add(to);
    expected.push_back(AskOracle(terrain, world.features(), Line(i), classes));
  }
}

SightQuery TownTrial::Query(bool want_hits) const {
  return {lines.from.view(),     lines.to.view(), WorkingFrameWith(above_ground),
          Curvature(refraction), want_hits,       {classes}};
}

std::vector<std::string> TownTrial::Mistakes(const SightAnswer& answer) const {
  std::vector<std::string> mistakes;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (!expected[i].has_value()) continue;
    const auto& [status, fraction, feature] = *expected[i];
    const auto [from, to, lifted, c] = Line(i);
    const char* fault = answer.statuses[i] != status ? "status" : nullptr;
    if (fault == nullptr && !answer.hit_features.empty() && fraction.has_value()) {
      const Vector3 error = answer.hits.view()[i] - Between(from, to, *fraction);

      const bool upright = PlanLength(to - from) == 0;
      const double off_m = upright ? answer.hit_distances_m[i] - *fraction * std::abs(to.z - from.z)
                                   : PlanLength(error);
      if (!(std::abs(off_m) < 1e-3)) fault = "hit";
      if (feature.has_value() && answer.hit_features[i] != *feature) fault = "blocker";
    }
    if (fault == nullptr) continue;
    mistakes.push_back(absl::StrFormat(
        "%s of line %d, (%.17g, %.17g, %.17g) to (%.17g, %.17g, %.17g): expected %s by %d at %g",
        fault, i, from.x, from.y, from.z, to.x, to.y, to.z, testing::PrintToString(status),
        feature.value_or(kNothing), fraction.value_or(NAN)));
  }
  return mistakes;
}

}  // namespace ridgeline
