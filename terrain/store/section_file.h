// The container of a database: named, checksummed sections in one file. docs/database.md gives
// its layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/paged_grid.h"

namespace ridgeline {

inline constexpr uint32_t kFormatVersion = 2;

struct Section {
  uint16_t version = 0;
  uint32_t columns = 0;  // of a grid
  std::span<const std::byte> bytes;
  std::shared_ptr<const void> owner;  // of those, if they come from a file
  // Whether it is stored as a BlockedArray.
  bool is_blocked = false;
  // If set, `bytes` may be absent, and this copies them out from an offset.
  std::function<void(size_t, std::span<std::byte>)> copy;
};

// By name, which has at most 31 characters.
using Sections = std::map<std::string, Section>;

// How much of a file's blocked sections, which hold its ground, is kept in memory. By default a
// small file is read whole, and a larger as it is needed, into at most a quarter of the memory.
struct Paging {
  // A file whose ground fits is then read whole.
  std::optional<size_t> cache_bytes;
  bool even_if_it_fits = false;
};

struct OpenSections {
  Sections sections;
  std::shared_ptr<Pager> pager;  // null if all has been read
};

// Refuses a path whose folder cannot be written, or that holds anything but a database.
absl::Status CheckCanWrite(const std::string& path);

// Afterwards the path holds the whole new file, or on any failure whatever it held before. `check`
// is asked last whether what has been written is sound.
absl::Status WriteSections(const std::string& path, const Sections& sections,
                           const std::function<absl::Status()>& check = absl::OkStatus);

// Checks every byte that it reads. An error names the file and what is wrong with it.
absl::StatusOr<OpenSections> ReadSections(const std::string& path, const Paging& paging = {});

}  // namespace ridgeline
