#include "tests/support/serving/process.h"

#include <fcntl.h>
#include <httplib.h>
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
  if (!words[0].starts_with('/')) words[0] = RIDGELINE_BIN "/" + words[0];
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

void Process::AwaitLogCount(const std::string& text, size_t count) {
  AwaitThat([&] {
    const std::string all = log();
    size_t found = 0;
    for (size_t at = all.find(text); at != std::string::npos; at = all.find(text, at + 1)) ++found;
    return found >= count;
  });
}

void Process::Signal(int number) const {
  if (!wait_status_.has_value()) kill(id_, number);
}

Outcome Process::Wait() {
  int status = wait_status_.value_or(0);
  if (!wait_status_.has_value()) waitpid(id_, &status, 0);
  wait_status_ = status;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, ReadFile(scratch_.Path("out")),
          ReadFile(scratch_.Path("err"))};
}

Outcome Process::Terminate() {
  Signal(SIGTERM);
  return Wait();
}

Page Fetch(const std::string& address, const std::string& path) {
  httplib::Client http("http://" + address);
  http.set_url_encode(false);
  const httplib::Result page = http.Get(path);
  return page ? Page{page->status, page->body} : Page();
}

std::string FreeAddress() {
  // Below the ports that the kernel hands out, so that no other test's connection takes it
  // meanwhile.
  static int next = 10'000 + getpid() % 1'000 * 20;
  while (true) {
    const sockaddr_in address{AF_INET, htons(next++), {htonl(INADDR_LOOPBACK)}};
    const int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool is_free =
        bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
    close(descriptor);
    if (is_free) return "127.0.0.1:" + std::to_string(next - 1);
  }
}

ServerProcess::ServerProcess(std::vector<std::string> flags, std::vector<std::string> environment)
    : Process(ServerCommand(std::move(flags), std::move(environment))) {
  const std::string serving = AwaitLog("serving address=");
  address_ = serving.substr(0, serving.find(' '));
  const std::string url = AwaitLog("metrics=http://");
  metrics_address_ = url.substr(0, url.find('/'));
}

Outcome ServerProcess::Ask(std::vector<std::string> words, const std::string& input) const {
  words.insert(words.begin(), "ridgeline");
  words.insert(words.end(), {"--server", address_});
  return Execute({words, input});
}

}  // namespace ridgeline
