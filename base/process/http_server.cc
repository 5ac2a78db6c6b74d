#include "base/process/http_server.h"

#include <httplib.h>
#include <sys/socket.h>

#include <array>

namespace ridgeline {
namespace {

constexpr size_t kMaxBodyBytes = 4096;
constexpr const char* kFullText = "out of file descriptors\n";

// httplib's limit on a body holds only for one that is plain and says its length.
httplib::Server::HandlerResponse RefuseUnboundedBody(const httplib::Request& request,
                                                     httplib::Response& response) {
  if (request.method == "GET" || request.method == "HEAD" ||
      (request.has_header("Content-Length") && !request.has_header("Transfer-Encoding") &&
       !request.has_header("Content-Encoding"))) {
    return httplib::Server::HandlerResponse::Unhandled;
  }
  response.status = 411;
  response.set_content("a body must have a Content-Length, and no encoding", "text/plain");
  return httplib::Server::HandlerResponse::Handled;
}

void AddConsole(httplib::Server& server, const HttpPages& pages) {
  const auto answer = [pages](const httplib::Request& request, httplib::Response& response) {
    HttpReply reply = pages.console({request.method == "POST",
                                     request.path,
                                     request.remote_addr,
                                     request.get_header_value("Host"),
                                     request.get_header_value("Content-Type"),
                                     request.get_header_value("Authorization"),
                                     request.body,
                                     {request.params.begin(), request.params.end()}});
    response.status = reply.status;
    response.body = std::move(reply.body);
    response.headers = {{"Content-Type", reply.content_type},
                        {"Cache-Control", "no-store"},
                        {"Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'"},
                        {"X-Content-Type-Options", "nosniff"}};
  };
  // std::regex recurses for each character, so the length is bounded.
  const std::string paths = "/(console/.{1,64})?";
  server.Get(paths, answer);
  server.Post(paths, answer);
}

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
  server.set_keep_alive_max_count(1);
  server.set_pre_routing_handler(RefuseUnboundedBody);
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
  server.Get("/livez", [pages](const Request& /*request*/, Response& response) {
    const bool is_full = pages.readiness() == Readiness::kFull;
    response.status = is_full ? 503 : 200;
    response.set_content(is_full ? kFullText : "live\n", "text/plain");
  });
  server.Get("/readyz", [pages](const Request& request, Response& response) {
    const Readiness readiness = pages.readiness();
    const bool is_draining = readiness == Readiness::kDraining;
    // To HAProxy, 404 means "send nothing new, and leave the rest alone".
    const int not_ready = is_draining && request.get_param_value("draining") == "404" ? 404 : 503;
    response.status = readiness == Readiness::kReady ? 200 : not_ready;
    static constexpr std::array kTexts{"loading\n", "ready\n", kFullText, "draining\n"};
    response.set_content(kTexts[static_cast<size_t>(readiness)], "text/plain");
  });

  if (pages.console) AddConsole(server, pages);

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
