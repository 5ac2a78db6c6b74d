// An Acceptor takes a port's connections for gRPC, whose own listener ends for good the first time
// that the process has no file descriptor to spare.
#pragma once

#include <functional>
#include <thread>
#include <vector>

namespace ridgeline {

class Acceptor {
 public:
  struct Hooks {
    std::function<void(int listener, int connection)> take;
    // Told when it begins to turn connections away, and when it has room again.
    std::function<void(bool is_full)> on_change = [](bool /*is_full*/) {};
  };

  // It owns the sockets, and leaves `spared` descriptors to the rest of the process.
  Acceptor(std::vector<int> sockets, int spared, Hooks hooks);
  ~Acceptor();

 private:
  void Run(const std::stop_token& stop) const;
  void Accept(int listener) const;
  bool IsSpared(int descriptor) const;
  bool IsFull() const;

  const std::vector<int> sockets_;
  const int spared_;
  const Hooks hooks_;
  std::jthread thread_;
};

}  // namespace ridgeline
