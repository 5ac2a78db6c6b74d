// The console's HTML, CSS and JavaScript.
#pragma once

#include <optional>
#include <string>

#include "base/process/http_server.h"

namespace ridgeline {

// The files of page/, and Leaflet's, are built into the server.
std::optional<HttpReply> FindPageFile(const std::string& name);

}  // namespace ridgeline
