#include "proto/recording/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>

#include "absl/strings/match.h"
#include "proto/metadata.h"
#include "ridgeline/v1/reach.pb.h"

namespace ridgeline::recording {
namespace {

static_assert(std::endian::native == std::endian::little);

struct FrameHead {
  uint32_t length;
  uint32_t checksum;
};
static_assert(sizeof(FrameHead) == kFrameBytes);

// Field 1, of 32 bytes. Fields are written in the order of their numbers.
constexpr std::string_view kHashTag = "\x0A\x20";
constexpr size_t kHashBytes = 32;

uint32_t Checksum(std::string_view bytes) {
  return static_cast<uint32_t>(XXH3_64bits(bytes.data(), bytes.size()));
}

// The three methods' replies begin alike.
bool IsProgress(std::string_view method, std::string_view reply) {
  constexpr size_t kMostBytes = 64;
  if (reply.size() > kMostBytes ||
      (method != "StreamCoverage" && method != "StreamReach" && method != "StreamTravelTimes"))
    return false;
  v1::StreamReachResponse parsed;
  return parsed.ParseFromArray(reply.data(), static_cast<int>(reply.size())) &&
         parsed.progress() < 1;
}

}  // namespace

void AppendFramed(const Entry& entry, std::string& bytes) {
  const size_t start = bytes.size();
  bytes.resize(start + kFrameBytes);
  entry.AppendToString(&bytes);
  const std::string_view body = std::string_view(bytes).substr(start + kFrameBytes);
  const auto head = std::bit_cast<std::array<char, kFrameBytes>>(
      FrameHead{static_cast<uint32_t>(body.size()), Checksum(body)});
  bytes.replace(start, kFrameBytes, head.data(), kFrameBytes);
}

std::optional<Entry> ReadFramed(std::istream& file, uint64_t bytes_left) {
  std::array<char, kFrameBytes> raw{};
  if (!file.read(raw.data(), raw.size())) return std::nullopt;
  const auto head = std::bit_cast<FrameHead>(raw);
  if (kFrameBytes + head.length > bytes_left) return std::nullopt;
  std::string body(head.length, '\0');
  Entry entry;
  if (!file.read(body.data(), head.length) || Checksum(body) != head.checksum ||
      !entry.ParseFromString(body))
    return std::nullopt;
  return entry;
}

std::string_view TerrainHashOf(std::string_view reply) {
  return reply.starts_with(kHashTag) ? reply.substr(kHashTag.size(), kHashBytes) : "";
}

std::string_view AfterTerrainHash(std::string_view reply) {
  const std::string_view hash = TerrainHashOf(reply);
  return hash.empty() ? reply : reply.substr(kHashTag.size() + hash.size());
}

uint64_t Digest(std::string_view method, std::string_view reply, uint64_t before) {
  if (method == "GetInfo" || IsProgress(method, reply)) return before;
  const std::string_view answer = AfterTerrainHash(reply);
  return XXH3_64bits_withSeed(answer.data(), answer.size(), before);
}

bool IsRepeatable(const absl::Status& outcome) {
  switch (outcome.code()) {
    case absl::StatusCode::kOk:
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kNotFound:
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kPermissionDenied:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kUnimplemented:
      return true;
    case absl::StatusCode::kResourceExhausted:
      return !absl::StartsWith(outcome.message(), kBusyPrefix) &&
             !absl::EndsWith(outcome.message(), "(max_scenes)");
    default:
      return false;
  }
}

}  // namespace ridgeline::recording
