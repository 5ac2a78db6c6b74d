#pragma once

#include "server/program.h"

namespace ridgeline {

// The flags that say where a world comes from.
void AddSourceFlags(CLI::App& app, WorldSource& source);

}  // namespace ridgeline
