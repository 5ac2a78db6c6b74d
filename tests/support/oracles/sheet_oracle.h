// Grounds of bent and overlapping sheets, and an oracle for them that knows only the posts, the
// true maps and the rule that the first sheet to know a point answers. It creeps along lines.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "terrain/features/feature_draft.h"
#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

// Posts on a lattice that is turned, and fans out from an apex as a raster in degrees does.
struct FannedPosts {
  GridPoint ToGrid(const Vector3& place) const;
  Vector3 ToWorking(const GridPoint& at) const;
  // NaN over a void, and further than `beyond` cells from its posts.
  double HeightAt(const Vector3& place, double beyond) const;

  Vector3 middle;
  Vector3 spacing_m;
  double turn_radians = 0;
  double apex_m = HUGE_VAL;  // With none, and no turn, the sheet is aligned.
  Grid<float> heights;
};

struct SheetOracle {
  // `height` takes a place in the working frame.
  void Add(FannedPosts lattice, int columns, int rows,
           const std::function<double(const Vector3&)>& height);
  std::shared_ptr<const World> MakeWorld(const std::vector<FeatureDraft>& drafts = {}) const;

  double HeightAt(const Vector3& place) const;
  // With absolute heights, between ends that are on the terrain. Empty if it is too close to call.
  std::optional<SightStatus> Sight(const SightLine& line) const;

  std::vector<FannedPosts> sheets;  // finest first
};

struct NamedSheets {
  std::string name;
  std::function<SheetOracle(uint64_t seed)> make;
};
inline void PrintTo(const NamedSheets& named, std::ostream* out) { *out << named.name; }
std::vector<NamedSheets> AwkwardSheets();

}  // namespace ridgeline
