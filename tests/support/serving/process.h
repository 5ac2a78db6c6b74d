// Runs the built programs as a user would.
#pragma once

#include <gmock/gmock.h>
#include <sys/types.h>

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/files.h"
#include "tests/support/serving/scrapes.h"
#include "tests/support/waiting.h"

namespace ridgeline {

struct Outcome {
  int exit_status = -1;  // −1 if a signal ended it
  std::string out;
  std::string err;
};

struct Command {
  std::vector<std::string> words;  // The first is a path, or names a program in the build's bin/.
  std::string input;
  std::vector<std::string> environment;  // NAME=VALUE, on top of the test's own
};

class Process {
 public:
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  // The rest of the line after `text` on standard error. Throws if the process ends without it.
  std::string AwaitLog(const std::string& text) { return AwaitLine("err", text); }
  std::string AwaitOutput(const std::string& text) { return AwaitLine("out", text); }
  void AwaitLogCount(const std::string& text, size_t count);
  std::string log() const { return ReadFile(scratch_.Path("err")); }
  void Signal(int number) const;
  Outcome Wait();
  Outcome Terminate();

 private:
  std::string AwaitLine(const std::string& stream, const std::string& text);

  Scratch scratch_;
  pid_t id_ = 0;
  std::optional<int> wait_status_;
};

inline Outcome Execute(const Command& command) { return Process(command).Wait(); }

MATCHER_P(FailsInOneLineWith, text, "") {
  *result_listener << "exit status " << arg.exit_status << ", " << arg.err;
  return arg.exit_status > 0 && std::ranges::count(arg.err, '\n') == 1 &&
         arg.err.find(text) != std::string::npos;
}

struct Page {
  int status = 0;  // 0 if there was no answer
  std::string body;
};
Page Fetch(const std::string& address, const std::string& path);

// On loopback, for a program that cannot be given port 0.
std::string FreeAddress();

// For a server that is expected not to start.
inline Outcome StartServer(std::vector<std::string> flags,
                           std::vector<std::string> environment = {}) {
  flags.insert(flags.begin(), "ridgeline-server");
  for (const char* port : {"--listen", "--metrics"}) {
    if (std::ranges::count(flags, port) == 0) flags.insert(flags.end(), {port, "127.0.0.1:0"});
  }
  return Execute({flags, "", std::move(environment)});
}

// ridgeline-server on free loopback ports, ready to answer.
class ServerProcess : public Process {
 public:
  explicit ServerProcess(std::vector<std::string> flags, std::vector<std::string> environment = {});

  const std::string& address() const { return address_; }
  const std::string& metrics_address() const { return metrics_address_; }
  std::string Scrape() const { return Fetch(metrics_address_, "/metrics").body; }
  double Metric(const std::string& series) const { return ValueOf(series, Scrape()); }
  // Runs the `ridgeline` command against it.
  Outcome Ask(std::vector<std::string> words, const std::string& input = "") const;

 private:
  std::string address_;
  std::string metrics_address_;
};

}  // namespace ridgeline
