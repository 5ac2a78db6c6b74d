#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "server/address.h"

namespace httplib {
class Server;
}

namespace ridgeline {

enum class Readiness : uint8_t { kLoading, kReady, kDraining };

struct HttpPages {
  std::function<std::string()> render_metrics;
  std::function<Readiness()> readiness;
};

// Serves /metrics, /livez and /readyz until it is destroyed.
class HttpServer {
 public:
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
