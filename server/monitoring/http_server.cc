#include "server/monitoring/http_server.h"

#include <httplib.h>
#include <sys/socket.h>

namespace ridgeline {
namespace {

constexpr size_t kThreads = 4;
constexpr size_t kMaxBodyBytes = 4096;

}  // namespace

HttpServer::HttpServer() : server_(std::make_unique<httplib::Server>()) {}

HttpServer::~HttpServer() { server_->stop(); }

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(const Address& address,
                                                              const HttpPages& pages) {
  std::unique_ptr<HttpServer> http(new HttpServer);
  httplib::Server& server = *http->server_;
  server.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  server.set_payload_max_length(kMaxBodyBytes);
  // An idle connection holds one of the few threads, and holds up stopping.
  server.set_keep_alive_timeout(1);
  // In place of the default, SO_REUSEPORT, under which a second server would share the port.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  server.set_read_timeout(1);
  using httplib::Request;
  using httplib::Response;
  server.Get("/metrics", [pages](const Request& /*request*/, Response& response) {
    response.set_content(pages.render_metrics(), "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/livez", [](const Request& /*request*/, Response& response) {
    response.set_content("live\n", "text/plain");
  });
  server.Get("/readyz", [pages](const Request& request, Response& response) {
    const Readiness readiness = pages.readiness();
    const bool is_draining = readiness == Readiness::kDraining;
    // To HAProxy, 404 means "send nothing new, and leave the rest alone".
    const int not_ready = is_draining && request.get_param_value("draining") == "404" ? 404 : 503;
    response.status = readiness == Readiness::kReady ? 200 : not_ready;
    response.set_content(readiness == Readiness::kReady ? "ready\n"
                         : is_draining                  ? "draining\n"
                                                        : "loading\n",
                         "text/plain");
  });

  http->address_ = address;
  if (address.port == 0) http->address_.port = server.bind_to_any_port(address.host);
  if (address.port == 0 ? http->address_.port < 0
                        : !server.bind_to_port(address.host, address.port)) {
    return WhyCannotListen(address);
  }
  http->thread_ = std::jthread([&server] { server.listen_after_bind(); });
  // stop() does nothing to a server that is not running yet.
  while (!server.is_running()) std::this_thread::yield();
  return http;
}

}  // namespace ridgeline
