// Two load tests side by side.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace ridgeline::load {

struct Comparison {
  std::string text;
  std::string json;
  std::vector<std::string> missed;
};

// Each file is what --json printed or --report wrote. With `max_slowdown`, any figure that is
// worse by more than that factor is missed.
absl::StatusOr<Comparison> Compare(const std::string& before_path, const std::string& after_path,
                                   std::optional<double> max_slowdown);

}  // namespace ridgeline::load
