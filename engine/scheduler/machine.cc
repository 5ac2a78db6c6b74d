#include "engine/scheduler/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <vector>

#include "absl/strings/str_split.h"

namespace ridgeline {
namespace {

using Folder = std::filesystem::path;

// In cores. No limit is written as "max" in version 2 of control groups, and as -1 in version 1.
double CoresOf(const Folder& group) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    std::ifstream(group / "cpu.cfs_quota_us") >> quota;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
  }
  return quota > 0 && period > 0 ? quota / period : HUGE_VAL;
}

double MemoryOf(const Folder& group) {
  double bytes = 0;
  if (!(std::ifstream(group / "memory.max") >> bytes))
    std::ifstream(group / "memory.limit_in_bytes") >> bytes;
  return bytes > 0 ? bytes : HUGE_VAL;
}

// Any group above may be the tighter. A container often sees its own group as the top one.
double LeastQuota(const Folder& root, const char* controller, double (*quota_of)(const Folder&)) {
  const Folder mounts = root / "sys/fs/cgroup";
  double least = quota_of(mounts);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // As in "0::/system.slice/ridgeline.service" or "3:cpu,cpuacct:/docker/5f2c".
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    const std::vector<std::string> controllers = absl::StrSplit(fields[1], ',');
    if (!fields[1].empty() && std::ranges::count(controllers, controller) == 0) continue;
    Folder folder = mounts / fields[1];
    least = std::min(least, quota_of(folder));
    for (const Folder& step : Folder(fields[2]).relative_path())
      least = std::min(least, quota_of(folder /= step));
  }
  return least;
}

}  // namespace

// Rounding down would leave part of the quota unused.
int CoresWithinQuota(int cores, const std::string& root) {
  return static_cast<int>(
      std::clamp<double>(std::ceil(LeastQuota(root, "cpu", CoresOf)), 1, cores));
}

size_t MemoryWithinQuota(size_t bytes, const std::string& root) {
  return static_cast<size_t>(
      std::min(LeastQuota(root, "memory", MemoryOf), static_cast<double>(bytes)));
}

size_t AvailableMemory() {
  rlimit data{};
  getrlimit(RLIMIT_DATA, &data);
  return MemoryWithinQuota(
      std::min<size_t>(data.rlim_cur, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), "/");
}

int AvailableCores() {
  static const int cores = [] {
    cpu_set_t allowed;
    const bool is_known = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    return CoresWithinQuota(is_known ? CPU_COUNT(&allowed) : CPU_SETSIZE, "/");
  }();
  return cores;
}

}  // namespace ridgeline
