#include "base/spill.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"

namespace ridgeline {
namespace {

constexpr size_t kMinSpillBytes = size_t{1} << 20;
constexpr size_t kMaxSpillResidentBytes = size_t{96} << 20;

thread_local Spill* current_spill = nullptr;

size_t ResidentFileBytes() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

}  // namespace

Spill::Spill(std::string folder)
    : folder_(std::move(folder)),
      most_resident_bytes_(ResidentFileBytes() + kMaxSpillResidentBytes),
      trimmer_([this](const std::stop_token& stopped) {
        for (; !stopped.stop_requested(); Trim())
          std::this_thread::sleep_for(std::chrono::milliseconds(4));
      }) {
  current_spill = this;
}

Spill::~Spill() { current_spill = nullptr; }

bool Spill::IsInUse() { return current_spill != nullptr; }

std::shared_ptr<void> Spill::Allocate(size_t bytes) {
  if (!IsInUse() || bytes < kMinSpillBytes) return nullptr;
  Spill& self = *current_spill;
  const auto failure = [&](int error) {
    return std::system_error(
        error, std::generic_category(),
        absl::StrFormat("%s: cannot hold %d MB of scratch data", self.folder_, bytes / 1'000'000));
  };
  std::string name = self.folder_ + "/.ridgeline-XXXXXX";
  const int file = mkostemp(name.data(), O_CLOEXEC);
  if (file < 0) throw failure(errno);
  unlink(name.c_str());
  const absl::Cleanup tidy = [file] { close(file); };
  // A full disk is then an error now, and not SIGBUS later.
  if (const int error = posix_fallocate(file, 0, static_cast<off_t>(bytes))) throw failure(error);
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) throw failure(errno);
  std::shared_ptr<void> mapping(memory, [bytes](void* start) { munmap(start, bytes); });
  const MutexLock lock(self.mutex_);
  self.mappings_.emplace_back(mapping, bytes);
  return mapping;
}

// Dropping a shared page loses nothing, so the code that uses the arrays need not know of this.
void Spill::Trim() {
  if (ResidentFileBytes() < most_resident_bytes_) return;
  const MutexLock lock(mutex_);
  for (const auto& [mapping, bytes] : mappings_) {
    if (const std::shared_ptr<void> memory = mapping.lock())
      madvise(memory.get(), bytes, MADV_DONTNEED);
  }
}

void Spill::KeepUp() {
  thread_local uint32_t calls = 0;
  if (IsInUse() && ++calls % 64 == 0) current_spill->Trim();
}

}  // namespace ridgeline
