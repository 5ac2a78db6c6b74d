#include "terrain/io/features/map_record.h"

#include <algorithm>
#include <array>

namespace ridgeline {
namespace {

constexpr auto kKeys =
    std::to_array<std::string_view>({"area",          "barrier",         "bridge",
                                     "building",      "building:levels", "building:min_level",
                                     "building:part", "diameter_crown",  "extinction",
                                     "height",        "highway",         "junction",
                                     "landuse",       "location",        "min_height",
                                     "name",          "natural",         "oneway",
                                     "tunnel",        "waterway",        "width"});
static_assert(std::ranges::is_sorted(kKeys));

}  // namespace

void Tags::Set(std::string_view key, std::string value) {
  const auto* known = std::ranges::lower_bound(kKeys, key);
  if (known == kKeys.end() || *known != key) return;
  Erase(key);
  if (!value.empty()) tags_.emplace_back(*known, std::move(value));
}

void Tags::Erase(std::string_view key) {
  std::erase_if(tags_, [key](const auto& tag) { return tag.first == key; });
}

const std::string& Tags::operator[](std::string_view key) const {
  static const std::string kAbsent;
  for (const auto& [own, value] : tags_) {
    if (own == key) return value;
  }
  return kAbsent;
}

}  // namespace ridgeline
