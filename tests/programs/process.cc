#include "tests/programs/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

namespace ridgeline {
namespace {

Command ServerCommand(std::vector<std::string> flags, std::vector<std::string> environment) {
  flags.insert(flags.begin(),
               {"ridgeline-server", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"});
  return {std::move(flags), "", std::move(environment)};
}

}  // namespace

Process::Process(const Command& command) {
  std::vector<std::string> words = command.words;
  words[0] = RIDGELINE_BIN "/" + words[0];
  words.insert(words.begin(), command.environment.begin(), command.environment.end());
  words.insert(words.begin(), "env");
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO,
                                   scratch_.Write("in", command.input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, scratch_.Write("out", "").c_str(),
                                   O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, scratch_.Write("err", "").c_str(),
                                   O_WRONLY, 0);
  const int error = posix_spawnp(&id_, "env", &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::runtime_error("cannot start " + command.words[0]);
}

Process::~Process() {
  if (wait_status_.has_value()) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

std::string Process::AwaitLine(const std::string& stream, const std::string& text) {
  while (true) {
    int status = 0;
    if (!wait_status_.has_value() && waitpid(id_, &status, WNOHANG) == id_) wait_status_ = status;
    const std::string log = ReadFile(scratch_.Path(stream));
    const size_t found = log.find(text);
    if (const size_t end = log.find('\n', found); end != std::string::npos) {
      return log.substr(found + text.size(), end - found - text.size());
    }
    if (wait_status_.has_value()) throw std::runtime_error("the process ended early: " + log);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

Outcome Process::Wait() {
  int status = wait_status_.value_or(0);
  if (!wait_status_.has_value()) waitpid(id_, &status, 0);
  wait_status_ = status;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(scratch_.Path("out")),
          ReadFile(scratch_.Path("err"))};
}

Outcome Process::Terminate() {
  if (!wait_status_.has_value()) kill(id_, SIGTERM);
  return Wait();
}

ServerProcess::ServerProcess(std::vector<std::string> flags, std::vector<std::string> environment)
    : Process(ServerCommand(std::move(flags), std::move(environment))) {
  const std::string serving = AwaitLog("serving on ");
  address_ = serving.substr(0, serving.find(' '));
  const std::string url = AwaitLog("metrics at http://");
  metrics_address_ = url.substr(0, url.find('/'));
}

Outcome ServerProcess::Ask(std::vector<std::string> words, const std::string& input) const {
  words.insert(words.begin(), "ridgeline");
  words.insert(words.end(), {"--server", address_});
  return Execute({words, input});
}

}  // namespace ridgeline
