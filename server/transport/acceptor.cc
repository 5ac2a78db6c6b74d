#include "server/transport/acceptor.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <utility>

namespace ridgeline {
namespace {

constexpr std::chrono::milliseconds kLookInterval{100};

}  // namespace

Acceptor::Acceptor(std::vector<int> sockets, int spared, Hooks hooks)
    : sockets_(std::move(sockets)),
      spared_(spared),
      hooks_(std::move(hooks)),
      thread_(std::bind_front(&Acceptor::Run, this)) {}

Acceptor::~Acceptor() {
  thread_.request_stop();
  for (const int socket : sockets_) shutdown(socket, SHUT_RDWR);  // which wakes the thread
  thread_.join();
  std::ranges::for_each(sockets_, close);
}

// The kernel gives out the lowest number that is free.
bool Acceptor::IsSpared(int descriptor) const {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return static_cast<rlim_t>(descriptor) + spared_ >= files.rlim_cur;
}

bool Acceptor::IsFull() const {
  const int next = fcntl(sockets_[0], F_DUPFD_CLOEXEC, 0);
  if (next >= 0) close(next);
  return next < 0 || IsSpared(next);
}

void Acceptor::Run(const std::stop_token& stop) const {
  std::vector<pollfd> polled;
  polled.reserve(sockets_.size());
  for (const int socket : sockets_) polled.push_back({socket, POLLIN});
  for (bool was_full = false; !stop.stop_requested();) {
    poll(polled.data(), polled.size(), kLookInterval.count());
    for (const pollfd& socket : polled) {
      if (socket.revents != 0 && !stop.stop_requested()) Accept(socket.fd);
    }
    if (IsFull() != was_full) {
      was_full = !was_full;
      hooks_.on_change(was_full);
    }
  }
}

void Acceptor::Accept(int listener) const {
  const int connection = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (connection < 0) {
    // The connection is still waiting, so the next poll would return at once.
    if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(kLookInterval / 10);
  } else if (IsSpared(connection)) {
    close(connection);
  } else {
    const int yes = 1;
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
    hooks_.take(listener, connection);
  }
}

}  // namespace ridgeline
