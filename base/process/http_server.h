// An HttpServer serves the metrics, the health pages and the console.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "base/process/address.h"

namespace httplib {
class Server;
}

namespace ridgeline {

enum class Readiness : uint8_t { kLoading, kReady, kFull, kDraining };

// A header that is absent is empty.
struct HttpRequest {
  bool is_post = false;
  std::string path;
  std::string peer;  // its address, without the port
  std::string host;
  std::string content_type;
  std::string authorization;
  std::string body;
  std::map<std::string, std::string> query;
};

struct HttpReply {
  int status = 200;
  std::string content_type;
  std::string body;
};

struct HttpPages {
  std::function<std::string()> render_metrics;
  std::function<Readiness()> readiness;
  // If it is set, it gets every other GET and POST.
  std::function<HttpReply(const HttpRequest&)> console;
};

// Serves /metrics, /livez, /readyz and the console until it is destroyed.
class HttpServer {
 public:
  static constexpr int kThreads = 8;

  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(const Address& address,
                                                           const HttpPages& pages);
  ~HttpServer();

  // With the port that was chosen, if 0 was asked for.
  const Address& address() const { return address_; }

 private:
  HttpServer();

  Address address_;
  std::unique_ptr<httplib::Server> server_;
  std::jthread thread_;
};

}  // namespace ridgeline
