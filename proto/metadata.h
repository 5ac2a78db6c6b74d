// The call metadata that the API gives a meaning to.
#pragma once

namespace ridgeline {

inline constexpr const char* kSceneKey = "ridgeline-scene";
// Calls with the same value share one client's part of the server. By default a connection does.
// What comes before any slash is the client's name in the metrics.
inline constexpr const char* kClientKey = "ridgeline-client";
// Finds a call in the server's log. An error has it as a trailer.
inline constexpr const char* kRequestIdKey = "x-request-id";
// W3C Trace Context.
inline constexpr const char* kTraceparentKey = "traceparent";
inline constexpr const char* kAuthorizationKey = "authorization";
// On a unary reply, its terrain_hash. A call that fails after this header was cut off on its way.
inline constexpr const char* kTerrainKey = "ridgeline-terrain";
// gRPC's own trailer: the milliseconds to wait before a retry or, if negative, not to retry.
inline constexpr const char* kPushbackKey = "grpc-retry-pushback-ms";

// How the message of a RESOURCE_EXHAUSTED begins, if the same request may succeed later.
inline constexpr const char* kBusyPrefix = "the server is busy: ";

}  // namespace ridgeline
