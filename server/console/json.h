// JSON for those of the console's methods that have no message in the API.
#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace ridgeline {

using Json = nlohmann::json;

// Empty if the request has no such text.
inline std::string TextOf(const std::string& request, const char* key) {
  const Json parsed = Json::parse(request, nullptr, /*allow_exceptions=*/false);
  return parsed.contains(key) && parsed[key].is_string() ? parsed[key].get<std::string>() : "";
}

inline std::string Dump(const Json& reply) {
  return reply.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace ridgeline
