#include "terrain/import/sea/find_sea.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <iterator>
#include <ranges>
#include <utility>

#include "terrain/import/sea/sheet_sea.h"

namespace ridgeline {

std::vector<FeatureDraft> FindSea(const SeaSigns& signs, Ground& ground, ImportReport& report) {
  // A raster's coast may be this far from the map's, as where land has been reclaimed.
  constexpr double kCoastReachM = 300;
  constexpr double kCoastReachCells = 3;
  const double cell_m = std::sqrt(ground.layout().spacing_x_m * ground.layout().spacing_y_m);
  const Coast coast(signs.coastlines, ground.origin(),
                    std::max(kCoastReachM, kCoastReachCells * cell_m));
  std::deque<SheetSea> sheets;
  while (sheets.size() < ground.sheets().size()) sheets.emplace_back(signs, coast, ground, sheets);

  const auto level_m = static_cast<float>(
      signs.level_m.has_value()
          ? *signs.level_m
          : std::ranges::max_element(sheets, {}, &SheetSea::inshore_m2)->LevelInshore());
  for (SheetSea& sheet : sheets) sheet.FloodFromOwnSigns(level_m, report);
  for (bool has_spread = std::ranges::any_of(sheets, &SheetSea::has_sea);
       std::exchange(has_spread, false);) {
    for (SheetSea& sheet : sheets) has_spread = sheet.Spread() || has_spread;
  }
  for (SheetSea& sheet : std::views::reverse(sheets)) sheet.Finish();
  if (!signs.level_m.has_value() && std::ranges::none_of(sheets, &SheetSea::has_sea)) {
    for (const SheetSea& sheet : sheets) report.like_sea_m2 += sheet.LikeSeaM2();
  }

  for (size_t i = 0; i < sheets.size(); ++i) {
    if (sheets[i].has_sea())
      ground.Alter(i, [&](Grid<float>& posts) { sheets[i].mask().Level(level_m, posts); });
  }
  std::vector<FeatureDraft> drafts;
  for (const SheetSea& sheet : sheets)
    std::ranges::move(sheet.Drafts(), std::back_inserter(drafts));
  return drafts;
}

}  // namespace ridgeline
