// A connection that can be made to fail: it passes TCP from a loopback port of its own to another.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

namespace ridgeline {

class Relay {
 public:
  explicit Relay(int server_port);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }

  // What the server sends is lost, until the next cut.
  void LoseReplies() { loses_replies_ = true; }
  // Breaks every connection. New ones go to this port, or with 0 are refused.
  void Cut(int server_port);

 private:
  void Accept();
  void Pass(int from, int to, bool may_lose);

  int listener_;
  int port_ = 0;
  std::atomic<bool> loses_replies_ = false;

  std::mutex mutex_;
  int server_port_;
  std::vector<int> sockets_;
  std::vector<std::jthread> passers_;
  std::jthread acceptor_;
};

}  // namespace ridgeline
