// What the machine, or the container, gives this process.
#pragma once

#include <cstddef>
#include <string>

namespace ridgeline {

// The cores that this process may run on, or as many as its container gives it the time for.
int AvailableCores();

// The same for a machine with so many cores, whose /proc and /sys are under `root`.
int CoresWithinQuota(int cores, const std::string& root);

// In bytes, and likewise.
size_t AvailableMemory();
size_t MemoryWithinQuota(size_t bytes, const std::string& root);

}  // namespace ridgeline
