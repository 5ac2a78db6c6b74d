#include "tests/support/serving/relay.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>

namespace ridgeline {
namespace {

sockaddr_in Loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Relay::Relay(int server_port)
    : listener_(socket(AF_INET, SOCK_STREAM, 0)), server_port_(server_port) {
  sockaddr_in own = Loopback(0);
  socklen_t size = sizeof(own);
  auto* address = reinterpret_cast<sockaddr*>(&own);
  if (bind(listener_, address, size) != 0 || listen(listener_, 8) != 0 ||
      getsockname(listener_, address, &size) != 0) {
    throw std::runtime_error("the relay cannot listen");
  }
  port_ = ntohs(own.sin_port);
  acceptor_ = std::jthread([this] { Accept(); });
}

Relay::~Relay() {
  shutdown(listener_, SHUT_RDWR);
  acceptor_.join();
  close(listener_);
  Cut(0);
}

void Relay::Cut(int server_port) {
  const std::lock_guard lock(mutex_);
  for (const int open : sockets_) shutdown(open, SHUT_RDWR);
  passers_.clear();
  for (const int open : sockets_) close(open);
  sockets_.clear();
  server_port_ = server_port;
  loses_replies_ = false;
}

void Relay::Accept() {
  while (true) {
    const int client = accept(listener_, nullptr, nullptr);
    if (client < 0) return;
    const std::lock_guard lock(mutex_);
    const int server = socket(AF_INET, SOCK_STREAM, 0);
    const int on = 1;
    for (const int open : {client, server}) {
      setsockopt(open, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
      sockets_.push_back(open);
    }
    const sockaddr_in to = Loopback(server_port_);
    if (server_port_ == 0 ||
        connect(server, reinterpret_cast<const sockaddr*>(&to), sizeof(to)) != 0) {
      shutdown(client, SHUT_RDWR);
      continue;
    }
    passers_.emplace_back([=, this] { Pass(client, server, /*may_lose=*/false); });
    passers_.emplace_back([=, this] { Pass(server, client, /*may_lose=*/true); });
  }
}

void Relay::Pass(int from, int to, bool may_lose) {
  std::array<char, 16'384> bytes{};
  for (ssize_t count = 0; (count = read(from, bytes.data(), bytes.size())) > 0;) {
    if (!(may_lose && loses_replies_) && send(to, bytes.data(), count, MSG_NOSIGNAL) != count)
      break;
  }
  shutdown(to, SHUT_RDWR);
}

}  // namespace ridgeline
