#include "terrain/store/database.h"

#include <optional>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/store/section_parts.h"
#include "terrain/store/stored_parts.h"

namespace ridgeline {
namespace {

struct StoredGeoreference {
  template <typename Self, typename Visit>
  static void ForEachMember(Self& self, Visit&& visit) {
    visit("datum", self.datum);
    visit("source_crs", self.source_crs);
    visit("working_crs", self.working_crs);
  }

  VerticalDatum datum = VerticalDatum::kEgm96;
  Array<char> source_crs;
  Array<char> working_crs;
};

std::string AsString(const Array<char>& text) { return {text.span().begin(), text.span().end()}; }

}  // namespace

absl::StatusOr<OpenedDatabase> StoredParts::Open(const std::string& path,
                                                 const OpenSections& file) {
  StoredGeoreference place;
  FeatureSet features;
  std::optional<std::vector<Sheet>> sheets = LoadSheets(file);
  if (!sheets.has_value() || !Load("ground", kPermanentVersion, file, place) ||
      place.datum > VerticalDatum::kLocal || !Load("features", kPermanentVersion, file, features) ||
      !LoadCover(file, features.land_cover)) {
    return absl::DataLossError(path +
                               ": is damaged: its ground or features are missing or malformed");
  }
  // Format 1 has no rules.
  if (file.sections.contains("ways.limits") &&
      !Load("ways", kPermanentVersion, file, features.rules)) {
    return absl::DataLossError(path + ": is damaged: the rules of its ways are malformed");
  }
  if (const absl::Status sound = features.Check(); !sound.ok()) {
    return absl::DataLossError(absl::StrCat(path, ": is damaged: ", sound.message()));
  }

  OpenedDatabase opened;
  const auto load_index = [&]<typename Index>(const char* name, Index index) {
    if (Load(name, Index::kVersion, file, index)) return std::optional(std::move(index));
    opened.rebuilt.emplace_back(name);
    return std::optional<Index>();
  };
  World::Indexes indexes{.index = load_index("trees", FeatureIndex()),
                         .edges = load_index("edges", EdgeMap()),
                         .coverage = load_index("stencils", CoverageMap()),
                         .census = load_index("census", Census())};
  opened.world.reset(
      new World(Ground(*std::move(sheets)),
                {AsString(place.source_crs), AsString(place.working_crs), place.datum},
                std::move(features), std::move(indexes), file.pager));
  RETURN_IF_ERROR(opened.world->CheckReadsSince(0));
  return opened;
}

absl::Status WriteDatabase(const World& world, const std::string& path) {
  const auto& [source_crs, working_crs, datum] = world.georeference();
  const StoredGeoreference place{datum, Array<char>(source_crs), Array<char>(working_crs)};
  const auto sheets = static_cast<uint32_t>(world.ground().sheets().size());
  Sections sections;
  Store("ground", kPermanentVersion, place, sections);
  Store("ground.sheets", kPermanentVersion, sheets, sections);
  for (uint32_t i = 0; i < sheets; ++i)
    StoredParts::StoreSheet(absl::StrCat("sheet.", i), world.ground().sheets()[i], sections);
  StoredParts::StoreCover(world.features().land_cover, sections);
  Store("features", kPermanentVersion, world.features(), sections);
  Store("ways", kPermanentVersion, world.features().rules, sections);
  Store("trees", FeatureIndex::kVersion, world.index(), sections);
  Store("edges", EdgeMap::kVersion, world.edges(), sections);
  Store("stencils", CoverageMap::kVersion, world.coverage(), sections);
  Store("census", Census::kVersion, world.census(), sections);
  return WriteSections(path, sections, [&world, before = world.failed_reads()] {
    return world.CheckReadsSince(before);
  });
}

absl::StatusOr<OpenedDatabase> OpenDatabase(const std::string& path, const Paging& paging) {
  ASSIGN_OR_RETURN(const OpenSections file, ReadSections(path, paging));
  return OpenDatabase(path, file);
}

absl::StatusOr<OpenedDatabase> OpenDatabase(const std::string& path, const OpenSections& file) {
  return StoredParts::Open(path, file);
}

}  // namespace ridgeline
