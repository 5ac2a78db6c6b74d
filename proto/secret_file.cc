#include "proto/secret_file.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace ridgeline {
namespace {

constexpr size_t kLargestFile = size_t{4} << 20;
constexpr size_t kShortestToken = 8;
constexpr size_t kLongestToken = 4'096;

template <typename... Parts>
absl::Status Refuse(const Parts&... cause) {
  return absl::InvalidArgumentError(absl::StrCat(cause...));
}

}  // namespace

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string text(kLargestFile + 1, '\0');
  if (file != nullptr) text.resize(std::fread(text.data(), 1, text.size(), file.get()));
  if (file == nullptr || std::ferror(file.get()) != 0)
    return Refuse(path, ": cannot be read: ", std::strerror(errno));
  if (text.empty()) return Refuse(path, ": is empty");
  if (text.size() > kLargestFile) return Refuse(path, ": is over 4 MiB");
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF"))
    return Refuse(path, ": is UTF-16; save it as UTF-8");
  return std::string(absl::StripPrefix(text, "\xEF\xBB\xBF"));
}

bool IsToken(const std::string& text) {
  return !text.empty() && text.size() <= kLongestToken &&
         std::ranges::all_of(text, absl::ascii_isgraph);
}

absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path) {
  const absl::StatusOr<std::string> text = ReadSecretFile(path);
  if (!text.ok()) return text.status();
  const std::string plain = absl::StrReplaceAll(*text, {{"\r\n", "\n"}, {"\r", "\n"}, {"\t", " "}});
  std::vector<std::string> tokens;
  int number = 0;
  for (absl::string_view line : absl::StrSplit(plain, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line.substr(0, line.find(" #")));
    if (line.empty() || line.front() == '#') continue;
    const std::string& token = tokens.emplace_back(line);
    if (token.size() < kShortestToken || !IsToken(token)) {
      return Refuse(path, ":", number, ": a token must be ", kShortestToken, " to ", kLongestToken,
                    " printable ASCII characters, with no space");
    }
  }
  if (tokens.empty()) return Refuse(path, ": has no token");
  return tokens;
}

}  // namespace ridgeline
