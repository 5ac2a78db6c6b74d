#include "terrain/store/database_file.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "terrain/import/input_file.h"

namespace ridgeline {

uint64_t BlockedArray::ChecksumOf(size_t number, std::span<const std::byte> block) const {
  return XXH3_64bits_withSeed(block.data(), block.size(), checksum + number);
}

absl::Status SystemError(const std::string& path, const char* failure) {
  return absl::UnavailableError(absl::StrCat(path, ": ", failure, ": ", std::strerror(errno)));
}

absl::StatusOr<std::shared_ptr<const DatabaseFile>> DatabaseFile::Open(const std::string& path) {
  RETURN_IF_ERROR(CheckReadable(path));
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return SystemError(path, "cannot be read");
  struct stat facts{};
  const size_t size = fstat(descriptor, &facts) == 0 ? facts.st_size : 0;
  return std::shared_ptr<const DatabaseFile>(new DatabaseFile(path, descriptor, size));
}

DatabaseFile::~DatabaseFile() { close(descriptor_); }

absl::Status DatabaseFile::Read(size_t offset, std::span<std::byte> into) const {
  while (!into.empty()) {
    const ssize_t got = pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return SystemError(path_, "cannot be read");
    if (got == 0) return absl::DataLossError(path_ + ": has been truncated since it was opened");
    into = into.subspan(got);
    offset += got;
  }
  return absl::OkStatus();
}

absl::Status DatabaseFile::Read(const BlockedArray& array, size_t first,
                                std::span<std::byte> into) const {
  constexpr size_t kBlockBytes = BlockedArray::kBlockBytes;
  constexpr size_t kStoredBytes = BlockedArray::kStoredBlockBytes;
  constexpr size_t kBlocksPerRead = 64;
  std::vector<std::byte> stored;
  while (!into.empty()) {
    size_t number = first / kBlockBytes;
    const size_t blocks =
        std::min((first + into.size() - 1) / kBlockBytes - number + 1, kBlocksPerRead);
    stored.resize(std::min(blocks * kStoredBytes, array.stored_bytes() - number * kStoredBytes));
    RETURN_IF_ERROR(Read(array.offset + number * kStoredBytes, stored));
    for (size_t at = 0; at < stored.size(); at += kStoredBytes, ++number) {
      const std::span block(&stored[at],
                            std::min(kStoredBytes, stored.size() - at) - sizeof(uint64_t));
      uint64_t checksum = 0;
      std::memcpy(&checksum, block.data() + block.size(), sizeof(checksum));
      if (checksum != array.ChecksumOf(number, block)) {
        return absl::DataLossError(
            absl::StrCat(path_, ": is damaged, or has been written over: block ", number,
                         " of its section ", array.name, " fails its checksum"));
      }
      const size_t count = std::min(block.size() - first % kBlockBytes, into.size());
      std::memcpy(into.data(), &block[first % kBlockBytes], count);
      into = into.subspan(count);
      first += count;
    }
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
