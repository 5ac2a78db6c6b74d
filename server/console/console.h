// The Console is the browser's: its page, and the answers to what that asks. Safe to use from any
// thread.
#pragma once

#include <memory>
#include <semaphore>
#include <string>

#include "absl/status/statusor.h"
#include "base/process/http_server.h"
#include "server/console/methods.h"
#include "server/console/turns.h"
#include "server/transport/rpc_server.h"

namespace ridgeline {

class Console {
 public:
  Console(RpcServer& rpc, std::shared_ptr<const Gatekeeper> access, Metrics& metrics);

  HttpReply Answer(const HttpRequest& request);

 private:
  absl::StatusOr<std::string> Call(const ConsoleMethod& method, const HttpRequest& request,
                                   std::stop_token superseded);
  std::stop_token BeginTurn(const HttpRequest& request);

  RpcServer& rpc_;
  const std::shared_ptr<const Gatekeeper> access_;
  Metrics& metrics_;
  const bool rpc_is_loopback_;
  Turns turns_;
  // Each call holds one of the port's threads, and scrapes and probes must still find one.
  std::counting_semaphore<> free_threads_{HttpServer::kThreads / 2};
};

}  // namespace ridgeline
