// Puts the parts of a world into sections, and takes them out. See StoredParts.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <type_traits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "terrain/store/section_file.h"

namespace ridgeline {

// Of the sections that every later release reads.
inline constexpr uint16_t kPermanentVersion = 1;

template <typename T>
Section SectionOf(const PagedGrid<T>& grid, uint16_t version) {
  const auto copy = [grid](size_t first, std::span<std::byte> bytes) {
    const std::span values(reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T));
    grid.Copy(first / sizeof(T), values);
    // Zero bits would stand for an absent page.
    if constexpr (std::is_floating_point_v<T>) std::ranges::replace(values, 0.0F, -0.0F);
  };
  return {.version = version,
          .columns = static_cast<uint32_t>(grid.columns()),
          .bytes = std::as_bytes(std::span(grid.data(), grid.size())),
          .is_blocked = true,
          .copy = copy};
}

// A plain value, an array or a grid is one section. Anything else is its members.
template <typename Part>
void Store(const std::string& name, uint16_t version, const Part& part, Sections& sections) {
  if constexpr (std::is_trivially_copyable_v<Part>) {
    sections[name] = {version, 0, std::as_bytes(std::span(&part, 1))};
  } else if constexpr (requires { part.span(); }) {
    sections[name] = {version, 0, std::as_bytes(part.span())};
  } else if constexpr (requires { part.is_paged(); }) {
    sections[name] = SectionOf(part, version);
  } else if constexpr (requires { part.values(); }) {
    sections[name] = {version, static_cast<uint32_t>(part.columns()), std::as_bytes(part.values())};
  } else {
    Part::ForEachMember(part, [&](const char* member, const auto& value) {
      Store(absl::StrCat(name, ".", member), version, value, sections);
    });
  }
}

template <typename T>
bool Fill(const Section& section, const OpenSections& /*file*/, Array<T>& array) {
  array =
      Array<T>({reinterpret_cast<const T*>(section.bytes.data()), section.bytes.size() / sizeof(T)},
               section.owner);
  return section.bytes.size() % sizeof(T) == 0;
}

template <typename T>
bool Fill(const Section& section, const OpenSections& file, Grid<T>& grid) {
  Array<T> values;
  const bool whole = Fill(section, file, values);
  const size_t rows = section.columns == 0 ? 0 : values.size() / section.columns;
  const bool fits = whole && rows * section.columns == values.size();
  grid = Grid<T>(static_cast<int>(section.columns), static_cast<int>(rows), std::move(values));
  return fits;
}

template <typename T>
bool Fill(const Section& section, const OpenSections& file, PagedGrid<T>& paged) {
  Grid<T> grid;
  const bool fits = Fill(section, file, grid);
  paged = PagedGrid(std::move(grid), file.pager);
  return fits;
}

template <typename T>
  requires std::is_trivially_copyable_v<T>
bool Fill(const Section& section, const OpenSections& /*file*/, T& value) {
  if (section.bytes.size() == sizeof(T)) std::memcpy(&value, section.bytes.data(), sizeof(T));
  return section.bytes.size() == sizeof(T);
}

// False if a section is missing, or of another version or shape.
template <typename Part>
bool Load(const std::string& name, uint16_t version, const OpenSections& file, Part& part) {
  if constexpr (requires { Fill(Section(), file, part); }) {
    const auto found = file.sections.find(name);
    return found != file.sections.end() && found->second.version == version &&
           found->second.is_blocked == requires { part.is_paged(); } &&
           Fill(found->second, file, part);
  } else {
    bool loaded = true;
    Part::ForEachMember(part, [&](const char* member, auto& value) {
      loaded = loaded && Load(absl::StrCat(name, ".", member), version, file, value);
    });
    return loaded;
  }
}

}  // namespace ridgeline
