// Files of credentials, which the server and its clients must read alike. No error quotes one.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace ridgeline {

// A pipe will do. Refuses a file that is empty, or larger than any certificate bundle.
absl::StatusOr<std::string> ReadSecretFile(const std::string& path);

// Whether a header can carry it.
bool IsToken(const std::string& text);
// One a line; a # after a space, or at a line's start, begins a comment. There is at least one.
absl::StatusOr<std::vector<std::string>> ReadTokens(const std::string& path);

}  // namespace ridgeline
