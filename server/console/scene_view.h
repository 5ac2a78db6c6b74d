// What the console shows of live scenes. page/scene.js describes the reply.
#pragma once

#include <string>

#include "server/console/console_call.h"

namespace ridgeline {

// Gives the scenes' names, and the latest picture of the one that has the request's `name`.
absl::StatusOr<std::string> DescribeScene(ConsoleCall& call, const std::string& json);

}  // namespace ridgeline
