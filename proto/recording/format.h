// A recording is kSignature, and then for each Entry its length and the low half of its XXH3, as
// little-endian 32-bit numbers, and its bytes. So any beginning of one can be read.
#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "recording/recording.pb.h"

namespace ridgeline::recording {

inline constexpr std::string_view kSignature = "Ridgeline recording 1\n";
inline constexpr size_t kFrameBytes = 8;
// The ending of one that lacks nothing.
inline constexpr const char* kServerStopped = "the server stopped";

void AppendFramed(const Entry& entry, std::string& bytes);
// Nothing at the end of the file, or if the entry is cut short or damaged. No more than
// `bytes_left` are read.
std::optional<Entry> ReadFramed(std::istream& file, uint64_t bytes_left);

// Of a serialised reply. Every kind begins with it.
std::string_view TerrainHashOf(std::string_view reply);
std::string_view AfterTerrainHash(std::string_view reply);

// Adds one serialised reply of `method` to the digest of those before it. It leaves out what may
// differ between two right answers: the terrain's hash, progress, and a server's own description.
uint64_t Digest(std::string_view method, std::string_view reply, uint64_t before);

// Whether the outcome follows from the request, and not from the load or the connection.
bool IsRepeatable(const absl::Status& outcome);

}  // namespace ridgeline::recording
