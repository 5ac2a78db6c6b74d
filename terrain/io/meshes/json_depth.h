#pragma once

#include <fstream>
#include <iterator>
#include <string>

#include "terrain/io/input_file.h"

namespace ridgeline {

// JSON libraries copy values by recursion, so enough brackets would overflow the stack. The text is
// the first value from byte `start` on.
inline absl::Status CheckJsonDepth(const std::string& path, std::streamoff start = 0) {
  constexpr int kMostDepth = 200;
  std::ifstream file(path);
  file.seekg(start);
  int depth = 0;
  bool quoted = false;
  bool escaped = false;
  for (auto next = std::istreambuf_iterator(file); next != std::default_sentinel; ++next) {
    const char c = *next;
    quoted ^= c == '"' && !escaped;
    escaped = c == '\\' && !escaped;
    if (quoted) continue;
    if (c == '[' || c == '{') ++depth;
    if (depth > kMostDepth) return Refuse(path, "is damaged: it nests over ", kMostDepth, " deep");
    if (c == ']' || c == '}') --depth;
    if (c == '}' && depth == 0) break;
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
