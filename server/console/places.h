// The console's search for features.
#pragma once

#include <string>

#include "server/console/console_call.h"

namespace ridgeline {

// Takes `words`, which a name must hold, or an `id`. Gives the best few, each with its box.
absl::StatusOr<std::string> FindPlaces(ConsoleCall& call, const std::string& json);

}  // namespace ridgeline
