#pragma once

#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace ridgeline::cli {

// Ends the command. main prints it as one line and exits with status 1.
class Failure : public std::runtime_error {
 public:
  template <typename... Parts>
  explicit Failure(const Parts&... parts) : std::runtime_error(absl::StrCat(parts...)) {}
};

inline void Require(const absl::Status& status) {
  if (!status.ok()) throw Failure(status.message());
}

template <typename T>
T Require(absl::StatusOr<T> result) {
  Require(result.status());
  return *std::move(result);
}

template <typename... Parts>
void Warn(const Parts&... parts) {
  std::cerr << absl::StrCat("ridgeline: warning: ", parts..., "\n");
}

}  // namespace ridgeline::cli
