#include "terrain/store/section_file.h"

#include <cpl_vsi.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/status_macros.h"
#include "terrain/import/input_file.h"
#include "terrain/store/draft_file.h"
#include "terrain/store/page_cache.h"

namespace ridgeline {
namespace {

static_assert(std::endian::native == std::endian::little, "Sections are used as they are stored.");

// As in PNG, the line ends show a file that was copied as text.
constexpr std::array<char, 8> kMagic{'\x89', 'R', 'D', 'G', '\r', '\n', '\x1A', '\n'};
constexpr size_t kAlignment = 128;
// So little ground is read in a few hundredths of a second.
constexpr size_t kAlwaysFitsBytes = size_t{64} << 20;

struct Header {
  std::array<char, 8> magic = kMagic;
  uint32_t format_version = kFormatVersion;
  uint32_t sections = 0;
  uint64_t file_bytes = 0;
  uint64_t checksum = 0;  // of itself with this as zero, and the table
};

struct TableEntry {
  std::array<char, 32> name{};
  uint16_t version = 0;
  uint16_t is_blocked = 0;
  uint32_t columns = 0;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t checksum = 0;
};
static_assert(sizeof(Header) == 32 && sizeof(TableEntry) == 64);

uint64_t Checksum(std::span<const std::byte> bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}
size_t Aligned(size_t offset) { return (offset + kAlignment - 1) / kAlignment * kAlignment; }

std::vector<std::byte> Front(const Header& header, std::span<const TableEntry> table) {
  std::vector<std::byte> bytes(sizeof(Header) + table.size_bytes());
  std::memcpy(bytes.data(), &header, sizeof(Header));
  std::ranges::copy(std::as_bytes(table), bytes.begin() + sizeof(Header));
  return bytes;
}

template <typename... Parts>
absl::Status Damaged(const std::string& path, const Parts&... cause) {
  return absl::DataLossError(absl::StrCat(path, ": ", cause...));
}

bool WriteAt(int file, size_t offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written <= 0) return false;
    bytes = bytes.subspan(written);
    offset += written;
  }
  return true;
}

// Calls `visit(offset, bytes)` for whole blocks at a time.
template <typename Visit>
void ForEachRun(const Section& section, Visit visit) {
  std::vector<std::byte> run;
  for (size_t first = 0; first < section.bytes.size(); first += run.size()) {
    run.resize(std::min(256 * BlockedArray::kBlockBytes, section.bytes.size() - first));
    if (section.copy) {
      section.copy(first, run);
    } else {
      std::memcpy(run.data(), &section.bytes[first], run.size());
    }
    visit(first, std::span(run));
  }
}

// Returns its checksum, or nothing if the write fails.
std::optional<uint64_t> WriteBlocked(int file, size_t offset, const Section& section) {
  constexpr size_t kBlockBytes = BlockedArray::kBlockBytes;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  ForEachRun(section, [&](size_t, std::span<const std::byte> run) {
    XXH3_64bits_update(&state, run.data(), run.size());
  });
  const BlockedArray array{.checksum = XXH3_64bits_digest(&state)};
  bool ok = true;
  std::vector<std::byte> stored;
  ForEachRun(section, [&](size_t first, std::span<const std::byte> run) {
    stored.clear();
    for (size_t at = 0; at < run.size(); at += kBlockBytes) {
      const std::span block = run.subspan(at, std::min(kBlockBytes, run.size() - at));
      const auto checksum = std::bit_cast<std::array<std::byte, 8>>(
          array.ChecksumOf((first + at) / kBlockBytes, block));
      stored.insert(stored.end(), block.begin(), block.end());
      stored.insert(stored.end(), checksum.begin(), checksum.end());
    }
    ok =
        ok && WriteAt(file, offset + first / kBlockBytes * BlockedArray::kStoredBlockBytes, stored);
  });
  return ok ? std::optional(array.checksum) : std::nullopt;
}

size_t StoredBytes(const TableEntry& entry) {
  return entry.is_blocked != 0 ? BlockedArray{.bytes = entry.bytes}.stored_bytes() : entry.bytes;
}

bool WriteAll(int file, const Sections& sections) {
  Header header{.sections = static_cast<uint32_t>(sections.size()),
                .file_bytes = sizeof(Header) + sections.size() * sizeof(TableEntry)};
  std::vector<TableEntry> table;
  for (const auto& [name, section] : sections) {
    TableEntry entry{{},
                     section.version,
                     static_cast<uint16_t>(section.is_blocked),
                     section.columns,
                     Aligned(header.file_bytes),
                     section.bytes.size()};
    name.copy(entry.name.data(), entry.name.size() - 1);
    std::optional<uint64_t> checksum;
    if (section.is_blocked) {
      checksum = WriteBlocked(file, entry.offset, section);
    } else if (WriteAt(file, entry.offset, section.bytes)) {
      checksum = Checksum(section.bytes);
    }
    if (!checksum.has_value()) return false;
    entry.checksum = *checksum;
    header.file_bytes = entry.offset + StoredBytes(entry);
    table.push_back(entry);
  }
  header.checksum = Checksum(Front(header, table));
  return WriteAt(file, 0, Front(header, table)) &&
         ftruncate(file, static_cast<off_t>(header.file_bytes)) == 0 && fsync(file) == 0;
}

std::filesystem::path FolderOf(const std::string& path) {
  return std::filesystem::absolute(path).parent_path();
}

absl::StatusOr<std::vector<TableEntry>> ReadTable(const DatabaseFile& file) {
  const std::string& path = file.path();
  Header header;
  const std::span front = std::as_writable_bytes(std::span(&header, 1));
  RETURN_IF_ERROR(file.Read(0, front.first(std::min(front.size(), file.size()))));
  if (header.magic != kMagic)
    return Refuse(path, "is not a Ridgeline database; ridgeline-import makes one");
  if (file.size() < sizeof(Header))
    return Damaged(path, "is truncated: it has only ", file.size(), " bytes");
  if (header.format_version > kFormatVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat(path, ": has format version ", header.format_version,
                     ", from a newer Ridgeline; this one reads up to version ", kFormatVersion));
  }
  const bool has_table =
      sizeof(Header) + size_t{header.sections} * sizeof(TableEntry) <= file.size();
  // No world has nearly so many, and a damaged count must not cost gigabytes.
  constexpr size_t kMaxSections = 1 << 20;
  std::vector<TableEntry> table(has_table ? std::min<size_t>(header.sections, kMaxSections) : 0);
  RETURN_IF_ERROR(file.Read(sizeof(Header), std::as_writable_bytes(std::span(table))));
  const uint64_t checksum = std::exchange(header.checksum, 0);
  const bool is_sound = has_table && checksum == Checksum(Front(header, table));
  if (file.size() < header.file_bytes && (is_sound || !has_table)) {
    return Damaged(path, "is truncated: it has ", file.size(), " of its ", header.file_bytes,
                   " bytes");
  }
  if (!is_sound) return Damaged(path, "is damaged: its header fails its checksum");
  if (file.size() > header.file_bytes)
    return Damaged(path, "is damaged: it has ", file.size() - header.file_bytes, " bytes too many");
  return table;
}

std::string NameOf(const TableEntry& entry) {
  return {entry.name.data(), strnlen(entry.name.data(), entry.name.size())};
}
BlockedArray ArrayOf(const TableEntry& entry) {
  return {NameOf(entry), entry.offset, entry.bytes, entry.checksum};
}

absl::Status FailsChecksum(const DatabaseFile& file, const TableEntry& entry) {
  return Damaged(file.path(), "is damaged: its section ", NameOf(entry), " fails its checksum");
}

// That the sections lie in order, inside the file, with zeros between.
absl::Status CheckLayout(const DatabaseFile& file, std::span<const TableEntry> table) {
  size_t end = sizeof(Header) + table.size_bytes();
  for (const TableEntry& entry : table) {
    if (entry.offset != Aligned(end) || entry.offset > file.size() || entry.bytes > file.size() ||
        StoredBytes(entry) > file.size() - entry.offset)
      return FailsChecksum(file, entry);
    std::array<std::byte, kAlignment> gap{};
    RETURN_IF_ERROR(file.Read(end, std::span(gap).first(entry.offset - end)));
    if (gap != std::array<std::byte, kAlignment>{}) return FailsChecksum(file, entry);
    end = entry.offset + StoredBytes(entry);
  }
  return absl::OkStatus();
}

absl::Status ReadWhole(const DatabaseFile& file, const TableEntry& entry, Section& section) {
  const std::shared_ptr<void> memory = AllocateArray(entry.bytes);
  const std::span bytes(static_cast<std::byte*>(memory.get()), entry.bytes);
  section.bytes = bytes;
  section.owner = memory;
  if (section.is_blocked) return file.Read(ArrayOf(entry), 0, bytes);
  RETURN_IF_ERROR(file.Read(entry.offset, bytes));
  return Checksum(bytes) == entry.checksum ? absl::OkStatus() : FailsChecksum(file, entry);
}

// Null if the blocked sections are to be read whole.
absl::StatusOr<std::shared_ptr<PageCache>> CacheFor(const std::shared_ptr<const DatabaseFile>& file,
                                                    std::span<const TableEntry> table,
                                                    const Paging& paging) {
  std::vector<BlockedArray> arrays;
  size_t bytes = 0;
  for (const TableEntry& entry : table) {
    if (entry.is_blocked != 0) bytes += arrays.emplace_back(ArrayOf(entry)).bytes;
  }
  if (arrays.empty() ||
      (!paging.even_if_it_fits && bytes <= paging.cache_bytes.value_or(kAlwaysFitsBytes)))
    return nullptr;
  // A reload has two caches for a while, and requests need their share.
  const size_t usual_bytes = std::max<size_t>(CPLGetUsablePhysicalRAM() / 4, kAlwaysFitsBytes / 4);
  return PageCache::Over(file, std::move(arrays), paging.cache_bytes.value_or(usual_bytes));
}

}  // namespace

absl::Status CheckCanWrite(const std::string& path) {
  if (path.empty()) return absl::InvalidArgumentError("the database needs a file name");
  if (access(FolderOf(path).c_str(), W_OK | X_OK) != 0)
    return SystemError(path, "its folder cannot be written");
  struct stat old{};
  if (stat(path.c_str(), &old) != 0) return absl::OkStatus();
  std::array<char, 8> magic{};
  if (S_ISREG(old.st_mode)) std::ifstream(path).read(magic.data(), magic.size());
  if (S_ISREG(old.st_mode) && (old.st_size == 0 || magic == kMagic)) return absl::OkStatus();
  return Refuse(path, "is there already and is not a Ridgeline database, so it is left alone");
}

absl::Status WriteSections(const std::string& path, const Sections& sections,
                           const std::function<absl::Status()>& check) {
  RETURN_IF_ERROR(CheckCanWrite(path));
  DraftFile draft(path);
  if (draft.descriptor() < 0 || !WriteAll(draft.descriptor(), sections))
    return SystemError(path, "cannot be written");
  RETURN_IF_ERROR(check());
  if (!draft.Publish()) return SystemError(path, "cannot be written");
  // So that the new name too outlasts a power cut. Not every file system can do this.
  if (const int folder = open(FolderOf(path).c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    fsync(folder);
    close(folder);
  }
  return absl::OkStatus();
}

absl::StatusOr<OpenSections> ReadSections(const std::string& path, const Paging& paging) {
  ASSIGN_OR_RETURN(const std::shared_ptr<const DatabaseFile> file, DatabaseFile::Open(path));
  ASSIGN_OR_RETURN(const std::vector<TableEntry> table, ReadTable(*file));
  RETURN_IF_ERROR(CheckLayout(*file, table));
  ASSIGN_OR_RETURN(const std::shared_ptr<PageCache> cache, CacheFor(file, table, paging));
  OpenSections open{.pager = cache};
  size_t paged = 0;
  for (const TableEntry& entry : table) {
    Section& section = open.sections[NameOf(entry)] = {
        .version = entry.version, .columns = entry.columns, .is_blocked = entry.is_blocked != 0};
    if (section.is_blocked && cache != nullptr) {
      section.bytes = cache->PlaceOf(paged++);
      section.owner = cache;
    } else {
      RETURN_IF_ERROR(ReadWhole(*file, entry, section));
    }
  }
  return open;
}

}  // namespace ridgeline
