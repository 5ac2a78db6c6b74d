// The ground's sheets, of either format, and the land cover's rasters in a database.
#include <algorithm>
#include <cmath>

#include "absl/strings/str_split.h"
#include "terrain/store/section_parts.h"
#include "terrain/store/stored_parts.h"

namespace ridgeline {
namespace {

struct StoredOutlines {
  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("outline_sizes", self.sizes);
    visit("outline_points", self.points);
  }

  Array<uint64_t> sizes;
  Array<GridPoint> points;
};

struct StoredMap {
  static StoredMap Of(const SheetMap& map) {
    if (map.is_aligned()) return {{map.columns(), map.rows()}, map.layout()};
    return {{map.columns(), map.rows()}, {}, Array(1, *map.polynomials())};
  }

  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("size", self.size);
    visit("layout", self.layout);
    visit("polynomials", self.polynomials);
  }

  std::array<int32_t, 2> size{};
  PostLayout layout;                         // if it is aligned
  Array<SheetMap::Polynomials> polynomials;  // otherwise, one
};

struct SheetFacts {
  std::array<float, 2> range_m{};
  std::array<uint8_t, 4> goes_on{};
  uint32_t ends_at_outlines = 0;
};
static_assert(sizeof(SheetFacts) == 16 && sizeof(LevelScale) == 32 &&
              sizeof(PolynomialMap) == 1104);

// All of a sheet but its grids.
struct StoredSheet {
  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    StoredMap::ForEachMember(self.map, visit);
    visit("facts", self.facts);
    visit("files", self.names);
    StoredOutlines::ForEachMember(self.outlines, visit);
  }

  StoredMap map;
  SheetFacts facts;
  Array<char> names;
  StoredOutlines outlines;
};

std::optional<std::vector<Provenance::File>> FilesOf(const StoredOutlines& outlines,
                                                     const Array<char>& names) {
  const auto is_near = [](const GridPoint& point) {
    return std::abs(point.u) + std::abs(point.v) < 1e7;
  };
  std::vector<std::string> split =
      absl::StrSplit(absl::string_view(names.span().data(), names.size()), '\0');
  split.resize(outlines.sizes.size());
  std::vector<Provenance::File> files;
  std::span<const GridPoint> rest = outlines.points.span();
  for (const uint64_t size : outlines.sizes.span()) {
    if (size == 0 || size > rest.size()) return std::nullopt;
    files.push_back(
        {split[files.size()], {rest.begin(), rest.begin() + static_cast<ptrdiff_t>(size)}});
    rest = rest.subspan(size);
  }
  if (!rest.empty() || !std::ranges::all_of(outlines.points.span(), is_near)) return std::nullopt;
  return files;
}

bool IsSpacing(double metres) { return metres > 1e-9 && metres < 1e9; }

bool IsSound(const SheetMap& map) {
  return IsSpacing(map.least_cell_m()) && IsSpacing(map.widest_cell_m()) &&
         IsSpacing(map.layout().spacing_x_m) && IsSpacing(map.layout().spacing_y_m) &&
         map.rim_cells() > 0 && map.BowOver(map.widest_cell_m()) < 1e3 &&
         map.box().low.x < map.box().high.x && map.box().low.y < map.box().high.y &&
         PlanLength(map.box().low) + PlanLength(map.box().high) < 1e12;
}

bool IsSheetSize(int columns, int rows) {
  return std::min(columns, rows) >= 1 && std::max(columns, rows) <= kMaxPostsPerSide &&
         int64_t{columns} * rows <= kMaxSheetPosts;
}

std::optional<SheetMap> MapOf(const StoredMap& stored) {
  const auto [columns, rows] = stored.size;
  if (!IsSheetSize(columns, rows)) return std::nullopt;
  for (const auto& [to_grid, to_working] : stored.polynomials.span()) {
    const auto [least, most] = std::minmax(to_grid.degree, to_working.degree);
    if (least < 1 || most > PolynomialMap::kMaxDegree) return std::nullopt;
  }
  const SheetMap map = stored.polynomials.empty() ? SheetMap(stored.layout, columns, rows)
                                                  : SheetMap(stored.polynomials[0], columns, rows);
  return IsSound(map) ? std::optional(map) : std::nullopt;
}

bool FitsSheet(const BoundMaps& bounds, int columns, int rows) {
  const auto is_sized = [&](const auto& grid, int stride_bits) {
    const auto entries = [stride_bits](int posts) {
      return ((posts + 2 + BoundMaps::kSparePosts - 1) >> stride_bits) + 1;
    };
    return grid.columns() == entries(columns) && grid.rows() == entries(rows);
  };
  return is_sized(bounds.posts(), 0) &&
         is_sized(bounds.fine().ranges, BoundMaps::kFineStrideBits) &&
         is_sized(bounds.coarse().ranges, BoundMaps::kCoarseStrideBits) &&
         IsSpacing(bounds.levels_per_m()) && std::abs(bounds.base_m()) < 1e9 &&
         bounds.steepest_step() >= 0;
}

// Its one sheet is aligned, and its bound maps are built anew.
std::optional<Sheet> LoadSheetOfFormat1(const OpenSections& file) {
  PostLayout layout;
  StoredOutlines outlines;
  Grid<float> stored;
  if (!Load("ground.layout", kPermanentVersion, file, layout) ||
      !Load("ground", kPermanentVersion, file, outlines) ||
      !Load("ground.posts", kPermanentVersion, file, stored) ||
      !IsSheetSize(stored.columns() - 2, stored.rows() - 2)) {
    return std::nullopt;
  }
  const SheetMap map(layout, stored.columns() - 2, stored.rows() - 2);
  const auto files = FilesOf(outlines, {});
  const auto is_wild = [](float height_m) { return std::abs(height_m) > 1e9F; };
  if (!files.has_value() || !IsSound(map) || std::ranges::any_of(stored.values(), is_wild))
    return std::nullopt;
  return Sheet(map, stored, {.files = *files, .ends_at_outlines = !files->empty()});
}

}  // namespace

void StoredParts::StoreSheet(const std::string& name, const Sheet& sheet, Sections& sections) {
  const Provenance& provenance = sheet.provenance();
  const auto stored = std::make_shared<StoredSheet>();
  stored->map = StoredMap::Of(sheet.map());
  stored->facts = {
      {sheet.lowest_m(), sheet.highest_m()}, {}, provenance.ends_at_outlines ? 1U : 0U};
  std::ranges::copy(provenance.goes_on, stored->facts.goes_on.begin());
  std::vector<char> names;
  std::vector<uint64_t> sizes;
  std::vector<GridPoint> points;
  for (const auto& [file, outline] : provenance.files) {
    names.insert(names.end(), file.c_str(), file.c_str() + file.size() + 1);
    sizes.push_back(outline.size());
    points.insert(points.end(), outline.begin(), outline.end());
  }
  stored->names = ToArray(names);
  stored->outlines = {ToArray(sizes), ToArray(points)};
  Store(name, kPermanentVersion, *stored, sections);
  sections.at(name + ".facts").owner = stored;
  Store(name, kPermanentVersion, sheet.bounds_, sections);
  if (!sheet.bounds_.is_exact())
    Store(name + ".heights", kPermanentVersion, sheet.heights_, sections);
}

std::optional<Sheet> StoredParts::LoadSheet(const std::string& name, const OpenSections& file) {
  StoredSheet stored;
  if (!Load(name, kPermanentVersion, file, stored)) return std::nullopt;
  const std::optional<SheetMap> map = MapOf(stored.map);
  const auto files = FilesOf(stored.outlines, stored.names);
  if (!map.has_value() || !files.has_value()) return std::nullopt;
  Provenance provenance{.files = *files, .ends_at_outlines = stored.facts.ends_at_outlines != 0};
  std::ranges::copy(stored.facts.goes_on, provenance.goes_on.begin());
  Sheet sheet(*map, std::move(provenance));
  sheet.lowest_m_ = stored.facts.range_m[0];
  sheet.highest_m_ = stored.facts.range_m[1];
  BoundMaps& bounds = sheet.bounds_;
  if (!Load(name, kPermanentVersion, file, bounds) ||
      !FitsSheet(bounds, sheet.columns(), sheet.rows()) ||
      std::abs(sheet.lowest_m_) + std::abs(sheet.highest_m_) > 1e9F) {
    return std::nullopt;
  }
  bounds.metres_per_level_ = 1 / bounds.levels_per_m();
  if (bounds.is_exact()) return sheet;
  const PagedGrid<float>& heights = sheet.heights_;
  const bool is_whole = Load(name + ".heights", kPermanentVersion, file, sheet.heights_) &&
                        heights.columns() == sheet.columns() + 2 &&
                        heights.rows() == sheet.rows() + 2;
  return is_whole ? std::optional(sheet) : std::nullopt;
}

std::optional<std::vector<Sheet>> StoredParts::LoadSheets(const OpenSections& file) {
  uint32_t count = 1;
  const bool is_format_1 = !Load("ground.sheets", kPermanentVersion, file, count);
  if (count == 0 || count > kMaxSheets) return std::nullopt;
  std::vector<Sheet> sheets;
  while (sheets.size() < count) {
    std::optional<Sheet> sheet = is_format_1
                                     ? LoadSheetOfFormat1(file)
                                     : LoadSheet(absl::StrCat("sheet.", sheets.size()), file);
    if (!sheet.has_value()) return std::nullopt;
    sheets.push_back(*std::move(sheet));
  }
  return sheets;
}

void StoredParts::StoreCover(const LandCover& cover, Sections& sections) {
  for (size_t i = 0; i < cover.rasters.size(); ++i) {
    const std::string name = absl::StrCat("cover.", i);
    const auto map = std::make_shared<StoredMap>(StoredMap::Of(cover.rasters[i].map));
    Store(name, kPermanentVersion, *map, sections);
    sections.at(name + ".size").owner = map;
    Store(name + ".pixels", kPermanentVersion, cover.rasters[i].pixels, sections);
  }
}

bool StoredParts::LoadCover(const OpenSections& file, LandCover& cover) {
  for (;;) {
    const std::string name = absl::StrCat("cover.", cover.rasters.size());
    if (!file.sections.contains(name + ".size")) return true;
    StoredMap stored;
    PagedGrid<Cover> pixels;
    if (!Load(name, kPermanentVersion, file, stored) ||
        !Load(name + ".pixels", kPermanentVersion, file, pixels))
      return false;
    const std::optional<SheetMap> map = MapOf(stored);
    if (!map.has_value() || std::array{pixels.columns(), pixels.rows()} != stored.size)
      return false;
    cover.rasters.push_back({*map, std::move(pixels)});
  }
}

}  // namespace ridgeline
