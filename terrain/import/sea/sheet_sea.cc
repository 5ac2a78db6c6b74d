#include "terrain/import/sea/sheet_sea.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/spill.h"
#include "terrain/import/maps/polygons.h"

namespace ridgeline {
namespace {

constexpr double kMinSeaM2 = 1e6;
// Ground this high, and beyond the raster's blur, is some land that the map leaves out.
constexpr double kDryM = 10;
constexpr double kMinBlurM = 30;
constexpr double kBlurCells = 3;
// No polder is lower.
constexpr double kLowestCoastM = -7;
// Waves and tide, in a survey.
constexpr double kSwellM = 0.5;

float Median(std::vector<float>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

template <typename Test>
bool AnyAround(Post post, Test test) {
  for (int row = post.row - 1; row <= post.row + 1; ++row) {
    for (int column = post.column - 1; column <= post.column + 1; ++column) {
      if (test(Post{column, row})) return true;
    }
  }
  return false;
}

bool IsInside(const Rings& rings, const Vector3& point) {
  return std::ranges::count_if(
             rings, [&](const DraftPath& ring) { return Encloses(ring.vertices, point); }) %
             2 ==
         1;
}

}  // namespace

SheetSea::SheetSea(const SeaSigns& signs, const Coast& coast, const Ground& ground,
                   const std::deque<SheetSea>& all)
    : signs_(signs),
      coast_(coast),
      ground_(ground),
      all_(all),
      number_(static_cast<int>(all.size())),
      sheet_(ground.sheets()[number_]),
      cell_m2_(sheet_.map().layout().spacing_x_m * sheet_.map().layout().spacing_y_m),
      mask_(sheet_) {
  if (!coast_.empty()) ReadShore();
}

bool SheetSea::Covers(Post post) const {
  const GridPoint at{1.0 * post.column, 1.0 * post.row};
  return sheet_.Spans(at) && sheet_.Covers(at);
}

// It must be a corner of some triangle of the terrain. A void is left to a coarser sheet that knows
// it, and is no sea under a finer one's land.
bool SheetSea::MayBeSea(Post post) const {
  if (!Covers(post) && !AnyAround(post, [this](Post other) { return Covers(other); })) return false;
  return !ground_.is_composite() || !std::isnan(HeightOf(post)) ||
         !AnyOtherAt(PlaceOf(post), [this](const SheetSea& other, Post nearest) {
           return other.HeightOf(nearest) >
                  (other.number_ > number_ ? -HUGE_VAL : level_m_ + kSwellM);
         });
}

// As the files gave it.
float SheetSea::HeightOf(Post post) const {
  if (post.column == 1 || post.column == sheet_.columns()) Spill::KeepUp();
  const bool is_filled = !signs_.filled.empty() && signs_.filled[number_](post.column, post.row);
  return is_filled ? kVoid : sheet_.PostAt(post.column, post.row);
}

SheetSea::Shore SheetSea::ShoreAt(Post post) const {
  return coast_.empty() ? Shore::kInland : shore_(post.column - 1, post.row - 1);
}

template <typename Visit>
void SheetSea::ForEachPost(Visit visit) const {
  for (int row = 1; row <= sheet_.rows(); ++row) {
    for (int column = 1; column <= sheet_.columns(); ++column) visit(Post{column, row});
  }
}

// Whether `test(other, nearest post)` is true of some other sheet that covers the place.
template <typename Test>
bool SheetSea::AnyOtherAt(const Vector3& place, Test test) const {
  return std::ranges::any_of(ground_.SheetsNear({place, place}), [&](int number) {
    if (number == number_) return false;
    const Sheet& sheet = ground_.sheets()[number];
    const GridPoint at = sheet.map().Locate(place);
    if (!sheet.Spans(at) || !sheet.Covers(at)) return false;
    const GridPoint nearest =
        sheet.map().edges().Grown(-0.5).Clamp({std::round(at.u), std::round(at.v)});
    return test(all_[number], Post{static_cast<int>(nearest.u), static_cast<int>(nearest.v)});
  });
}

// Those with a neighbour off the sheet, whose place passes the test.
template <typename Test>
std::vector<Post> SheetSea::EdgePosts(Test is_wanted_beyond) const {
  const auto is_beyond = [&](Post post) {
    return !Covers(post) && is_wanted_beyond(PlaceOf(post));
  };
  std::vector<Post> edge;
  for (int row = 1; row <= sheet_.rows(); ++row) {
    const bool only_ends = sheet_.covers_all() && row > 1 && row < sheet_.rows();
    for (int column = 1; column <= sheet_.columns();
         column += only_ends ? std::max(sheet_.columns() - 1, 1) : 1) {
      if (Covers({column, row}) && (is_beyond({column - 1, row}) || is_beyond({column + 1, row}) ||
                                    is_beyond({column, row - 1}) || is_beyond({column, row + 1})))
        edge.push_back({column, row});
    }
  }
  return edge;
}

// A small part of a tile may be all sea.
int64_t SheetSea::LeastPosts() const {
  return std::min(static_cast<int64_t>(std::ceil(kMinSeaM2 / cell_m2_)),
                  int64_t{sheet_.columns()} * sheet_.rows() / 2);
}

void SheetSea::ReadShore() {
  shore_ = Grid<Shore>(sheet_.columns(), sheet_.rows());
  Coast::Side side;
  int asked = 0;
  ForEachPost([&](Post post) {
    if (post.column == 1 ||
        (post.column - asked) * sheet_.map().widest_cell_m() > side.holds_for_m) {
      side = coast_.SideOf(PlaceOf(post));
      asked = post.column;
    }
    Shore& shore = shore_(post.column - 1, post.row - 1);
    shore = side.is_sea ? Shore::kOffshore : Shore::kInland;
    if (!side.is_sure) return;
    shore = !side.is_sea ? Shore::kLand : IsInSurf(side) ? Shore::kSurf : Shore::kInshore;
    if (side.is_sea && AnyAround(post, [this](Post other) { return Covers(other); }))
      inshore_.push_back(post);
  });
}

bool SheetSea::IsInSurf(const Coast::Side& side) const {
  return side.away_m <= std::max(kMinBlurM, kBlurCells * std::sqrt(cell_m2_));
}

bool SheetSea::IsAllOffshore() const {
  if (coast_.empty()) return false;
  const Coast::Side side =
      coast_.SideOf(sheet_.map().ToWorking({sheet_.columns() / 2.0, sheet_.rows() / 2.0}));
  return side.is_sea && !side.is_past_end;
}

// NaN if none is known.
float SheetSea::MedianAshore() const {
  std::vector<float> heights_m;
  ForEachPost([&](Post post) {
    if (ShoreAt(post) == Shore::kLand && !std::isnan(HeightOf(post)))
      heights_m.push_back(HeightOf(post));
  });
  return heights_m.empty() ? kVoid : Median(heights_m);
}

// Most rasters show the sea as flat, and that settles its level in any datum.
double SheetSea::LevelInshore() const {
  std::vector<float> heights_m;
  for (const Post post : inshore_) {
    if (!std::isnan(HeightOf(post))) heights_m.push_back(HeightOf(post));
  }
  if (heights_m.empty()) return 0;
  const float median_m = Median(heights_m);
  const auto is_like = [median_m](float height_m) {
    return std::abs(height_m - median_m) < kSwellM / 2;
  };
  const bool is_flat = 2 * std::ranges::count_if(heights_m, is_like) > std::ssize(heights_m);
  // What is flat under 0 is the sea's bed, unless the shore is sunken too, as the Caspian's is.
  const float ashore_m = MedianAshore();
  const bool is_surface =
      is_flat && (median_m >= 0 || ashore_m < kLowestCoastM) && !(median_m > ashore_m + kDryM);
  return is_surface || !signs_.is_datum_sea_level ? median_m : 0;
}

void SheetSea::WarnOfLandAtSea(ImportReport& report) const {
  const auto is_dry = [&](Post post) {
    return ShoreAt(post) == Shore::kInshore && HeightOf(post) > level_m_ + kDryM;
  };
  if (100 * std::ranges::count_if(inshore_, is_dry) <= std::ssize(inshore_)) return;
  const Vector3 place = PlaceOf(*std::ranges::find_if(inshore_, is_dry));
  report.warnings.push_back(absl::StrFormat(
      "there is high ground to seaward of a coastline, as at %.0f, %.0f in the working frame, and "
      "it is kept as land; check that the coastline has the sea on its right",
      place.x, place.y));
}

// By --sea-level, or else by the format's zeros.
bool SheetSea::IsLow(Post post) const {
  const bool is_low = signs_.level_m.has_value()
                          ? !(HeightOf(post) > level_m_)
                          : sheet_.provenance().zeros_are_sea && HeightOf(post) == 0;
  return is_low && ShoreAt(post) != Shore::kLand && MayBeSea(post);
}

bool SheetSea::IsWetByShore(Post post) const {
  const Shore shore = ShoreAt(post);
  const double most_m = shore == Shore::kSurf      ? HUGE_VAL
                        : shore == Shore::kInshore ? kDryM
                                                   : kSwellM;
  return shore >= Shore::kSurf && !(HeightOf(post) > level_m_ + most_m) && MayBeSea(post);
}

void SheetSea::FloodFromOwnSigns(float level_m, ImportReport& report) {
  level_m_ = level_m;
  const bool by_level = signs_.level_m.has_value();
  // An SRTM tile amid other files still has its own sea.
  const std::vector<Post> edge = EdgePosts([&](const Vector3& beyond) {
    return !AnyOtherAt(beyond, [&](const SheetSea& other, Post) {
      return by_level || other.sheet_.provenance().zeros_are_sea;
    });
  });
  has_sea_ =
      mask_.Flood(edge, [this](Post post) { return IsLow(post); }, by_level ? 1 : LeastPosts()) > 0;
  WarnOfLandAtSea(report);
  FloodFromShore(inshore_.empty() && IsAllOffshore() ? edge : inshore_);
}

// On a mask of its own, since it may go on beyond what is sea already.
void SheetSea::FloodFromShore(std::span<const Post> seeds) {
  const auto is_wet = [this](Post post) { return IsWetByShore(post); };
  if (std::ranges::none_of(seeds, is_wet)) return;
  SeaMask coastal(sheet_);
  coastal.Flood(seeds, is_wet);
  has_sea_ = true;
  ForEachPost([&](Post post) {
    if (coastal.IsSea(post)) mask_.Set(post);
  });
}

bool SheetSea::Spread() {
  if (!ground_.is_composite()) return false;
  std::vector<Post> seeds = EdgePosts([this](const Vector3& beyond) {
    return AnyOtherAt(
        beyond, [](const SheetSea& other, Post nearest) { return other.mask_.IsSea(nearest); });
  });
  std::erase_if(seeds, [this](Post post) {
    return mask_.IsSea(post) || !(IsLow(post) || IsWetByShore(post));
  });
  mask_.Flood(seeds, [this](Post post) { return IsLow(post); });
  FloodFromShore(seeds);
  has_sea_ = has_sea_ || !seeds.empty();
  return !seeds.empty();
}

void SheetSea::Finish() {
  if (has_sea_ && !signs_.level_m.has_value() && sheet_.provenance().zeros_are_sea) FloodPits();
  FloodOverCoarserSea();
}

// Radar leaves a few posts under 0 amid the waves. Low ground that joins higher is a polder.
void SheetSea::FloodPits() {
  const auto is_low = [this](Post post) { return !mask_.IsSea(post) && HeightOf(post) <= 0; };
  const auto is_dry = [this](Post post) {
    return Covers(post) && (!(HeightOf(post) <= 0) || ShoreAt(post) == Shore::kLand);
  };
  SeaMask polders(sheet_);
  ForEachPost([&](Post post) {
    if (is_low(post) && !polders.IsSea(post) && AnyAround(post, is_dry))
      polders.Flood({&post, 1}, is_low);
  });
  ForEachPost([&](Post post) {
    if (is_low(post) && !polders.IsSea(post)) mask_.Set(post);
  });
}

// An inset's own survey of the water.
void SheetSea::FloodOverCoarserSea() {
  const auto is_coarser_sea = [this](const SheetSea& other, Post nearest) {
    return other.number_ > number_ && other.mask_.IsSea(nearest);
  };
  for (const int number : ground_.SheetsNear(sheet_.map().box())) {
    if (number <= number_ || !all_[number].has_sea_) continue;
    sheet_.map()
        .CellsUnder(ground_.sheets()[number].map().box())
        .ForEachPost([&](int column, int row) {
          const Post post{column, row};
          if (!Covers(post) || mask_.IsSea(post) || !(HeightOf(post) <= level_m_ + kSwellM) ||
              ShoreAt(post) == Shore::kLand || !AnyOtherAt(PlaceOf(post), is_coarser_sea))
            return;
          mask_.Set(post);
          has_sea_ = true;
        });
  }
}

double SheetSea::LikeSeaM2() const {
  const std::vector<Post> edge = EdgePosts([this](const Vector3& beyond) {
    return !AnyOtherAt(beyond, [](const SheetSea&, Post) { return true; });
  });
  const auto is_low = [this](Post post) {
    return !(HeightOf(post) > 0) && Covers(post) && MayBeSea(post);
  };
  if (std::ranges::none_of(edge, is_low)) return 0;
  return cell_m2_ * static_cast<double>(SeaMask(sheet_).Flood(edge, is_low, LeastPosts()));
}

// Where the coastline is mapped, the sea ends at it and not at the last post.
Rings SheetSea::UpToCoastline(const PostTile& tile, Rings level) const {
  if (coast_.empty()) return level;
  const GridBox posts{1.0 * tile.first.column, 1.0 * tile.first.row, 1.0 * tile.last.column,
                      1.0 * tile.last.row};
  Rings lines = coast_.LinesIn(sheet_.map().BoxRound(posts));
  if (lines.empty()) return level;
  const Rings whole = OutlineOf(sheet_.map(), tile, [](Post) { return true; });
  lines.insert(lines.end(), level.begin(), level.end());
  lines.push_back(whole.front());
  return FacesOf(lines, [&](const Vector3& inside) {
    if (!IsInside(whole, inside)) return false;
    const Coast::Side side = coast_.SideOf(inside);
    if (!side.is_sure) return IsInside(level, inside);
    return side.is_sea && (IsInSurf(side) || !(ground_.HeightNearest(inside) > level_m_ + kDryM));
  });
}

// Where a finer sheet knows the ground, it says what is sea.
Rings SheetSea::WhereNotHidden(Rings rings) const {
  const Aabb box = AabbOf(rings);
  std::vector<const Sheet*> finer;
  Rings lines = rings;
  for (const int number : ground_.SheetsNear(box)) {
    if (number >= number_) continue;
    const Sheet& sheet = *finer.emplace_back(&ground_.sheets()[number]);
    for (const PostTile& tile : TilesOver(sheet.map(), sheet.map().CellsUnder(box))) {
      const Rings known = OutlineOf(sheet.map(), tile, [&](Post post) {
        return !std::isnan(sheet.PostAt(post.column, post.row));
      });
      lines.insert(lines.end(), known.begin(), known.end());
    }
  }
  if (lines.size() == rings.size()) return rings;
  return FacesOf(lines, [&](const Vector3& inside) {
    return IsInside(rings, inside) && std::ranges::none_of(finer, [&](const Sheet* sheet) {
             const GridPoint at = sheet->map().Locate(inside);
             return sheet->map().edges().Grown(0.499).Holds(at) &&
                    !std::isnan(sheet->HeightAt(at.u, at.v));
           });
  });
}

std::vector<FeatureDraft> SheetSea::Drafts() const {
  std::vector<FeatureDraft> drafts;
  if (!has_sea_ && coast_.empty()) return drafts;
  for (const PostTile& tile : mask_.Tiles()) {
    Rings rings = UpToCoastline(tile, has_sea_ ? mask_.Outline(tile) : Rings());
    if (!rings.empty() && number_ > 0) rings = WhereNotHidden(std::move(rings));
    if (!rings.empty()) drafts.push_back(SeaDraft(tile, std::move(rings), level_m_));
  }
  return drafts;
}

}  // namespace ridgeline
