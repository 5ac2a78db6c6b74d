// As in demo_world.cc, only arithmetic that IEEE 754 defines exactly is used.
#include "terrain/demo/demo_town.h"

#include <cmath>
#include <random>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

using enum FeatureClass;

constexpr double kBlockM = 70;
constexpr int kBlocksEachWay = 9;
constexpr double kTownRadiusM = 640;
constexpr double kBankM = 70;  // from the river's middle to the ends of the bridge

std::vector<Vector3> Rectangle(const Vector3& centre, double half_x_m, double half_y_m,
                               double skew = 0) {
  const Vector3 along = PlanDirection({1, skew});
  const Vector3 x = half_x_m * along;
  const Vector3 y = half_y_m * LeftOf(along);
  return {centre - x - y, centre + x - y, centre + x + y, centre - x + y};
}

// Ten metres by eight, with a doorway in the south wall, a glass window in the east wall, and a
// partition that has a doorway of its own.
DraftMesh House(const Vector3& floor) {
  DraftMesh mesh{.panes = {{0.006}}};
  const auto add_quad = [&](const std::array<Vector3, 4>& corners,
                            uint32_t pane = Triangle::kOpaque) {
    const auto first = static_cast<uint32_t>(mesh.vertices.size());
    for (const Vector3& corner : corners) mesh.vertices.push_back(floor + corner);
    mesh.faces.push_back({{first, first + 1, first + 2}, pane});
    mesh.faces.push_back({{first, first + 2, first + 3}, pane});
  };
  const auto add_wall = [&](const Vector3& low, const Vector3& high,
                            uint32_t pane = Triangle::kOpaque) {
    add_quad({low, {high.x, high.y, low.z}, high, {low.x, low.y, high.z}}, pane);
  };
  add_wall({-5, -4, -1}, {-0.6, -4, 3});
  add_wall({-0.6, -4, 2.2}, {0.6, -4, 3});
  add_wall({0.6, -4, -1}, {5, -4, 3});
  add_wall({5, -4, -1}, {5, -1, 3});
  add_wall({5, -1, -1}, {5, 1, 1});
  add_wall({5, -1, 1}, {5, 1, 2.4}, /*pane=*/0);
  add_wall({5, -1, 2.4}, {5, 1, 3});
  add_wall({5, 1, -1}, {5, 4, 3});
  add_wall({-5, 4, -1}, {5, 4, 3});
  add_wall({-5, -4, -1}, {-5, 4, 3});
  add_wall({-2, -4, -1}, {-2, 2, 3});
  add_wall({-2, 2, 2.2}, {-2, 4, 3});
  add_quad({{{-5, -4, 3}, {5, -4, 3}, {5, 4, 3}, {-5, 4, 3}}});
  return mesh;
}

class Town {
 public:
  Town(const Ground& ground, std::function<double(double)> river_y, FeatureBuilder& builder)
      : ground_(ground), river_y_(std::move(river_y)), builder_(builder) {}

  void Build() && {
    AddLandscape();
    AddRoads();
    AddSquare();
    for (int row = -kBlocksEachWay; row <= kBlocksEachWay; ++row) {
      for (int column = -kBlocksEachWay; column <= kBlocksEachWay; ++column) {
        const Vector3 offset{column * kBlockM, row * kBlockM};
        if ((row != 0 || column != 0) && IsInTown(kDemoSquare + offset, kBlockM / 2)) {
          AddBlock(kDemoSquare + offset, PlanLength(offset) / kTownRadiusM);
        }
      }
    }
  }

 private:
  double Draw(double low, double high) { return low + (high - low) * (random_() % 1024) / 1024; }

  bool IsInTown(const Vector3& point, double reach_m = 0) const {
    return PlanLength(point - kDemoSquare) < kTownRadiusM &&
           std::abs(point.y - river_y_(point.x)) > kBankM + reach_m;
  }

  void Add(FeatureDraft draft) {
    if (draft.id.empty())
      draft.id = absl::StrCat(std::string(Name(draft.feature_class)), "/", ++count_);
    builder_.Add(std::move(draft));
  }
  void AddBuilding(std::vector<DraftPath> rings, double height_m, const char* id = "") {
    Add({kBuilding,
         Shape::kPolygon,
         Substance::kSolid,
         id,
         "yes",
         "",
         std::move(rings),
         {},
         0,
         height_m});
  }
  void AddTree(const Vector3& place, const char* id = "") {
    Add({.feature_class = kTree,
         .shape = Shape::kCircle,
         .substance = Substance::kFoliage,
         .id = id,
         .kind = "tree",
         .paths = {{{place}}},
         .min_height_m = 3,
         .height_m = 12,
         .width_m = 7,
         .trunk_width_m = 0.4,
         .extinction_per_m = 0.4});
  }
  void AddRoad(std::vector<Vector3> path, const char* kind, double width_m, const char* id = "") {
    if (path.size() < 2) return;
    Add({.feature_class = kRoad,
         .shape = Shape::kLine,
         .id = id,
         .kind = kind,
         .paths = {{std::move(path)}},
         .width_m = width_m,
         .flags = Feature::kHighway});
  }

  void AddLandscape() {
    std::vector<Vector3> river;
    for (int x = 0; x <= ground_.box().high.x; x += 120) {
      river.push_back({1.0 * x, river_y_(x)});
      if (ground_.HeightNearest(river.back()) == 0) break;  // at its mouth
    }
    Add({.feature_class = kWater,
         .shape = Shape::kLine,
         .id = "river",
         .kind = "river",
         .paths = {{river}},
         .width_m = 30});
    std::vector<Vector3> edge;
    for (const auto& [x, y] : {std::pair(700, 0),
                               {1500, -150},
                               {2300, 250},
                               {2100, 1300},
                               {1100, 1700},
                               {200, 1200},
                               {500, 600}}) {
      edge.push_back(kDemoSquare + Vector3{1.0 * x, 1.0 * y});
    }
    Add({.feature_class = kForest,
         .substance = Substance::kFoliage,
         .id = "forest",
         .kind = "forest",
         .paths = {{edge},
                   {Rectangle(kDemoSquare + Vector3{1300, 700}, 150, 90, 0.4), /*is_hole=*/true}},
         .height_m = 20,
         .extinction_per_m = 0.05});
  }

  // Streets share a vertex wherever they cross. The high street alone goes over the river.
  void AddRoads() {
    const auto corner = [](int column, int row) {
      return kDemoSquare + Vector3{(column + 0.5) * kBlockM, (row + 0.5) * kBlockM};
    };
    for (int line = -kBlocksEachWay; line < kBlocksEachWay; ++line) {
      for (const bool runs_north : {true, false}) {
        if (runs_north && line == 0) continue;
        std::vector<Vector3> street;
        for (int i = -kBlocksEachWay - 1; i <= kBlocksEachWay + 1; ++i) {
          const Vector3 point = runs_north ? corner(line, i) : corner(i, line);
          if (IsInTown(point)) {
            street.push_back(point);
          } else {
            AddRoad(std::exchange(street, {}), "residential", 6);
          }
        }
      }
    }
    const double x = corner(0, 0).x;
    const Vector3 south_bank{x, river_y_(x) - kBankM};
    const Vector3 north_bank{x, river_y_(x) + kBankM};
    std::vector<Vector3> south;
    std::vector<Vector3> north{north_bank};
    for (int row = -3 * kBlocksEachWay; row <= 2 * kBlocksEachWay; ++row) {
      if (corner(0, row).y < south_bank.y) south.push_back(corner(0, row));
      if (corner(0, row).y > north_bank.y) north.push_back(corner(0, row));
    }
    south.push_back(south_bank);
    AddRoad(south, "primary", 9, "south-road");
    AddRoad(north, "primary", 9, "north-road");
    Add({.feature_class = kBridge,
         .shape = Shape::kLine,
         .substance = Substance::kSolid,
         .id = "bridge",
         .kind = "primary",
         .paths = {{{south_bank, north_bank}}},
         .height_m = 1,
         .width_m = 9,
         .flags = Feature::kHighway});
  }

  void AddSquare() {
    Add({.feature_class = kBuilding,
         .shape = Shape::kMesh,
         .id = "house",
         .kind = "house",
         .mesh = House(kDemoSquare + Vector3{0, 0, ground_.HeightNearest(kDemoSquare)}),
         .extinction_per_m = 15});
    AddBuilding({{Rectangle(kDemoSquare + Vector3{-20, 20}, 4, 4)}}, 40, "tower");
    AddTree(kDemoSquare + Vector3{20, -20}, "lime");
  }

  // `outward` goes from 0 at the square to 1 at the town's edge.
  void AddBlock(const Vector3& centre, double outward) {
    if (outward < 0.35)
      return AddBuilding({{Rectangle(centre, 27, 27)}, {Rectangle(centre, 15, 15), true}},
                         Draw(10, 20));
    for (const Vector3& plot : Rectangle(centre, 16, 16)) {
      if (Draw(0, 1) < 0.3 * outward) {
        AddTree(plot);
        continue;
      }
      const std::array sizes{Draw(5, 10), Draw(4, 8), Draw(-0.2, 0.2), Draw(5, 11)};
      AddBuilding({{Rectangle(plot, sizes[0], sizes[1], sizes[2])}}, sizes[3]);
    }
    const bool is_wall = Draw(0, 1) < 0.5;
    Add({.feature_class = is_wall ? kWall : kFence,
         .shape = Shape::kLine,
         .substance = Substance::kSolid,
         .kind = is_wall ? "wall" : "fence",
         .paths = {{{centre - Vector3{28, 0}, centre + Vector3{28, 0}}}},
         .height_m = is_wall ? 2.2 : 1.5,
         .width_m = is_wall ? 0.3 : 0.05});
  }

  const Ground& ground_;
  const std::function<double(double)> river_y_;
  FeatureBuilder& builder_;
  std::mt19937 random_{1};
  int count_ = 0;
};

}  // namespace

void AddDemoFeatures(const Ground& ground, const std::function<double(double x)>& river_y,
                     FeatureBuilder& builder) {
  Town(ground, river_y, builder).Build();
}

}  // namespace ridgeline
