#include "server/monitoring/caller.h"

#include <algorithm>
#include <random>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace ridgeline {
namespace {

constexpr size_t kMaxNameLength = 64;
constexpr size_t kMaxTextLength = 128;

std::string Plain(const std::string& text) {
  std::string plain = text.substr(0, kMaxTextLength);
  const auto is_odd = [](char c) {
    return !absl::ascii_isalnum(c) && std::string_view("._-:@/[]+=").find(c) == std::string::npos;
  };
  std::ranges::replace_if(plain, is_odd, '_');
  return plain;
}

std::string AddressOf(const std::string& peer) {
  const size_t start = peer.starts_with("ipv") ? peer.find(':') + 1 : 0;
  return Plain(absl::StrReplaceAll(peer.substr(start), {{"%5B", "["}, {"%5D", "]"}}));
}

// One that breaks the rules of https://www.w3.org/TR/trace-context/ is ignored, as they ask.
void ReadTraceparent(const std::string& header, Caller& caller) {
  const std::vector<std::string> fields = absl::StrSplit(header, absl::MaxSplits('-', 4));
  const auto is_hex = [&](size_t field, size_t digits) {
    return fields[field].size() == digits &&
           fields[field].find_first_not_of("0123456789abcdef") == std::string::npos;
  };
  const auto is_id = [&](size_t field, size_t digits) {
    return is_hex(field, digits) && fields[field].find_first_not_of('0') != std::string::npos;
  };
  // Only a later version may have more fields.
  if (fields.size() < 4 || !is_hex(0, 2) || fields[0] == "ff" ||
      (fields[0] == "00" && fields.size() > 4) || !is_id(1, 32) || !is_id(2, 16) || !is_hex(3, 2))
    return;
  caller.trace_id = fields[1];
  caller.parent_id = fields[2];
}

std::string NewRequestId() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device()};
    return std::mt19937_64(seed);
  }();
  return absl::StrCat(absl::Hex(random(), absl::kZeroPad16));
}

}  // namespace

Caller Caller::Of(const CallerHeaders& headers, const std::string& peer) {
  Caller caller{.key = headers.client.value_or(peer),
                .client = Plain(headers.client.value_or("")),
                .peer = AddressOf(peer),
                .scene = Plain(headers.scene.value_or("")),
                .request_id = Plain(headers.request_id.value_or(""))};
  caller.name = caller.client.substr(0, std::min(caller.client.find('/'), kMaxNameLength));
  if (caller.name.empty()) {
    const size_t port = caller.peer.rfind(':');
    caller.name = caller.peer.substr(0, port);
    caller.client = absl::StrCat(caller.name, "/", caller.peer.substr(port + 1));
  }
  if (headers.traceparent.has_value()) ReadTraceparent(*headers.traceparent, caller);
  if (caller.request_id.empty())
    caller.request_id = caller.trace_id.empty() ? NewRequestId() : caller.trace_id;
  return caller;
}

}  // namespace ridgeline
