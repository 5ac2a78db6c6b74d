// DatabaseFile: an open database, read by offset. It stays the same file whatever takes its name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "absl/status/statusor.h"

namespace ridgeline {

// A large array is stored in blocks, each followed by its checksum, so that any can be read alone.
struct BlockedArray {
  static constexpr size_t kBlockBytes = 4096;
  static constexpr size_t kStoredBlockBytes = kBlockBytes + sizeof(uint64_t);

  size_t stored_bytes() const {
    return bytes + (bytes + kBlockBytes - 1) / kBlockBytes * sizeof(uint64_t);
  }
  // Seeded so that no other block, nor one of another file, passes for this one.
  uint64_t ChecksumOf(size_t number, std::span<const std::byte> block) const;

  std::string name;
  uint64_t offset = 0;
  uint64_t bytes = 0;
  uint64_t checksum = 0;  // of all its values
};

// Safe to share between threads. Errors name the file.
class DatabaseFile {
 public:
  static absl::StatusOr<std::shared_ptr<const DatabaseFile>> Open(const std::string& path);
  DatabaseFile(const DatabaseFile&) = delete;
  DatabaseFile& operator=(const DatabaseFile&) = delete;
  ~DatabaseFile();

  const std::string& path() const { return path_; }
  size_t size() const { return size_; }  // when it was opened

  absl::Status Read(size_t offset, std::span<std::byte> into) const;
  // Checks each block that it reads from. `first` counts bytes of the array's values.
  absl::Status Read(const BlockedArray& array, size_t first, std::span<std::byte> into) const;

 private:
  DatabaseFile(std::string path, int descriptor, size_t size)
      : path_(std::move(path)), descriptor_(descriptor), size_(size) {}

  const std::string path_;
  const int descriptor_;
  const size_t size_;
};

// Quotes errno.
absl::Status SystemError(const std::string& path, const char* failure);

}  // namespace ridgeline
