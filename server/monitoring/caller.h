// A Caller is who made a call, as the metrics and the log name them.
#pragma once

#include <optional>
#include <string>

namespace ridgeline {

// As they were sent.
struct CallerHeaders {
  std::optional<std::string> client;
  std::optional<std::string> scene;
  std::optional<std::string> request_id;
  std::optional<std::string> traceparent;
};

// All but `key` are short, and hold only characters that need no quoting.
struct Caller {
  // `peer` is an address as gRPC gives it: "ipv4:10.0.0.7:5123".
  static Caller Of(const CallerHeaders& headers, const std::string& peer);

  std::string key;     // Calls that have the same one share a client's part of the server.
  std::string client;  // the name, and after any slash which of those with that name it is
  std::string name;
  std::string peer;
  std::string scene;
  std::string request_id;
  // From a valid traceparent.
  std::string trace_id;
  std::string parent_id;
};

}  // namespace ridgeline
