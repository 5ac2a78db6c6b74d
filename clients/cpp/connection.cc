#include "clients/cpp/connection.h"

#include <grpcpp/create_channel.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <iostream>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/cord.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "clients/cpp/credentials.h"
#include "clients/cpp/loopback.h"
#include "proto/scene_rules.h"

namespace ridgeline {
namespace {

constexpr double kFirstPauseS = 0.05;
constexpr double kPauseGrowth = 2.5;
// No server's max_message_bytes is lower.
constexpr uint64_t kAlwaysFittingBytes = 1'024;

constexpr const char* kRequestIdPayload = "ridgeline/request-id";

std::string RandomId() {
  thread_local std::mt19937_64 random = [] {
    std::random_device device;
    std::seed_seq seed{device(), device()};
    return std::mt19937_64(seed);
  }();
  return absl::StrCat(absl::Hex(random(), absl::kZeroPad16));
}

// gRPC aborts on text that a header cannot hold.
std::string ForHeader(std::string text) {
  constexpr size_t kMaxLength = 128;
  text.resize(std::min(text.size(), kMaxLength));
  std::ranges::replace_if(text, [](char c) { return !absl::ascii_isgraph(c); }, '_');
  return text;
}

// Each Client has a share of the server to itself, whatever its name.
std::string NewClientKey(std::string name) {
  constexpr size_t kMaxNameLength = 64;
  if (name.empty()) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    name = absl::StrCat(program_invocation_short_name, "@", host.data());
  }
  std::ranges::replace(name, '/', '_');
  return absl::StrCat(ForHeader(name.substr(0, kMaxNameLength)), "/", RandomId());
}

// gRPC can retry a stream only until its first reply, so those look after themselves. Throttling
// stops the retries of a client that is mostly being refused.
std::string RetryPolicy(int attempts) {
  return absl::StrFormat(R"({
    "methodConfig": [
      {"name": [{"service": "%1$s"}],
       "retryPolicy": {"maxAttempts": %2$d, "initialBackoff": "%3$gs", "backoffMultiplier": %4$g,
                       "maxBackoff": "1s",
                       "retryableStatusCodes": ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "CANCELLED",
                                                "UNKNOWN"]}},
      {"name": [{"service": "%1$s", "method": "StreamSight"},
                {"service": "%1$s", "method": "StreamRouteCosts"},
                {"service": "%1$s", "method": "StreamCollisions"},
                {"service": "%1$s", "method": "JoinScene"}]}],
    "retryThrottling": {"maxTokens": 1000, "tokenRatio": 0.5}})",
                         v1::TerrainService::service_full_name(), attempts, kFirstPauseS,
                         kPauseGrowth);
}

grpc::ChannelArguments ArgumentsFor(const ClientOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);  // A reply is only ever as large as what was asked for.
  // gRPC's own first retry comes after a second, which is long to wait for a server that is
  // starting.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  // Without these, a call to a machine that has vanished would never fail, nor a scene resume.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Otherwise all of a process's clients share a connection, and one's flood delays the others.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // gRPC would send even these to any http_proxy, whose loopback is another machine's.
  if (NamesLoopback(options.address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (options.max_attempts > 1) {
    arguments.SetServiceConfigJSON(RetryPolicy(options.max_attempts));
    // By default a request of over 256 KiB is not kept for a retry.
    arguments.SetInt(GRPC_ARG_PER_RPC_RETRY_BUFFER_SIZE, 64 << 20);
  }
  if (!options.tls_server_name.empty()) arguments.SetSslTargetNameOverride(options.tls_server_name);
  return arguments;
}

}  // namespace

absl::Status OfRequest(absl::Status error, const std::string& request_id) {
  if (request_id.empty()) return error;
  if (absl::IsDeadlineExceeded(error))
    error = {error.code(), absl::StrCat(error.message(), " (request ", request_id, ")")};
  error.SetPayload(kRequestIdPayload, absl::Cord(request_id));
  return error;
}

std::string RequestIdOf(const absl::Status& error) {
  return std::string(error.GetPayload(kRequestIdPayload).value_or(absl::Cord()));
}

bool MayPass(const grpc::Status& status) {
  switch (status.error_code()) {
    case grpc::StatusCode::UNAVAILABLE:
    case grpc::StatusCode::CANCELLED:
      return true;
    // A balancer that has lost its server resets the stream, or just ends it.
    case grpc::StatusCode::INTERNAL:
      return absl::StrContains(status.error_message(), "RST_STREAM");
    case grpc::StatusCode::UNKNOWN:
      return true;
    case grpc::StatusCode::RESOURCE_EXHAUSTED:
      return absl::StartsWith(status.error_message(), kBusyPrefix);
    default:
      return false;
  }
}

bool WasCutShort(const grpc::ClientContext& context) {
  return context.GetServerInitialMetadata().count(kTerrainKey) > 0;
}

void CancelAndDrain(grpc::ClientContext& context, grpc::CompletionQueue& queue) {
  context.TryCancel();
  queue.Shutdown();
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
  }
}

Connection::Connection(ClientOptions options)
    : options_(std::move(options)), client_(NewClientKey(options_.name)) {
  options_.max_items_per_message = std::max(options_.max_items_per_message, 1);
  options_.max_pairs_per_message = std::max(options_.max_pairs_per_message, 1);
  options_.max_attempts = std::clamp(options_.max_attempts, 1, 5);
  const absl::StatusOr<Credentials> credentials = LoadCredentials(options_);
  shared_->setup = credentials.status();
  if (credentials.ok()) shared_->authorization = credentials->authorization;
  // With no credentials, gRPC makes a channel that connects to nothing and fails every call.
  shared_->channel = grpc::CreateCustomChannel(
      options_.address, credentials.ok() ? credentials->channel : nullptr, ArgumentsFor(options_));
  shared_->stub = v1::TerrainService::NewStub(shared_->channel);
}

Connection Connection::InScene(const std::string& name) const {
  Connection copy = *this;
  copy.options_.scene = name;
  return copy;
}

Connection Connection::As(const std::string& client) const {
  Connection copy = *this;
  copy.client_ = ForHeader(client);
  return copy;
}

Connection Connection::Within(uint64_t items, uint64_t pairs) const {
  const auto lower = [](int& most, uint64_t limit) {
    most = static_cast<int>(std::clamp<uint64_t>(limit, 1, most));
  };
  Connection copy = *this;
  lower(copy.options_.max_items_per_message, items);
  lower(copy.options_.max_pairs_per_message, pairs);
  return copy;
}

std::string Connection::Configure(grpc::ClientContext& context,
                                  std::optional<Deadline> deadline) const {
  if (deadline.has_value()) context.set_deadline(*deadline);
  context.set_wait_for_ready(options_.wait_for_server);
  context.AddMetadata(kClientKey, client_);
  if (!shared_->authorization.empty())
    context.AddMetadata(kAuthorizationKey, shared_->authorization);
  // The server refuses a scene called "?", and gives the rule.
  if (!options_.scene.empty())
    context.AddMetadata(kSceneKey, IsSceneName(options_.scene) ? options_.scene : "?");
  if (const std::string trace = options_.traceparent ? options_.traceparent() : ""; !trace.empty())
    context.AddMetadata(kTraceparentKey, ForHeader(trace));
  // The client chooses it, since after a timeout it hears nothing from the server.
  std::string request_id = RandomId();
  context.AddMetadata(kRequestIdKey, request_id);
  return request_id;
}

absl::Status Connection::Explain(const grpc::Status& status, const std::string& request_id) const {
  return shared_->setup.ok() ? OfRequest(Describe(status), request_id) : shared_->setup;
}

absl::Status Connection::Describe(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code == absl::StatusCode::kUnavailable &&
      absl::StartsWith(status.error_message(), "the server is")) {
    return {code, absl::StrCat(options_.address, ": ", status.error_message())};
  }
  if (code == absl::StatusCode::kUnavailable) {
    const std::string hint = TlsHint(options_, status.error_message());
    return {code, absl::StrCat("the server at ", options_.address,
                               hint.empty() ? " has stopped or cannot be reached"
                                            : " answers, but no connection can be made" + hint,
                               " (", status.error_message(), ")")};
  }
  if (code == absl::StatusCode::kDeadlineExceeded) {
    return {code, absl::StrCat("no answer from ", options_.address, " within ",
                               std::chrono::duration<double>(options_.timeout).count(), " s",
                               WhyNotConnected())};
  }
  return {code, status.error_message()};
}

// gRPC keeps the cause from a call that waits for the server, but not from one that does not.
std::string Connection::WhyNotConnected() const {
  if (!options_.wait_for_server || shared_->channel->GetState(false) == GRPC_CHANNEL_READY)
    return "";
  ClientOptions once = options_;
  once.timeout = std::chrono::milliseconds(500);
  once.wait_for_server = false;
  once.max_attempts = 1;
  const absl::Status cause = Client(once).GetInfo().status();
  return absl::IsUnavailable(cause) ? absl::StrCat(": ", cause.message()) : "";
}

bool Connection::PauseToRetry(int attempts, const grpc::Status& status, Deadline deadline) const {
  // A server that is loading is waited for just as one that is not yet listening is.
  const bool waits =
      options_.wait_for_server && status.error_code() == grpc::StatusCode::UNAVAILABLE;
  const std::chrono::duration<double> pause(
      std::min(kFirstPauseS * std::pow(kPauseGrowth, attempts - 1), waits ? 0.1 : 1));
  if ((attempts >= options_.max_attempts && !waits) || !MayPass(status) ||
      deadline - std::chrono::system_clock::now() < pause) {
    return false;
  }
  std::this_thread::sleep_for(pause);
  return true;
}

bool Connection::IsKnownToFit(uint64_t message_bytes) const {
  return message_bytes <= std::max(kAlwaysFittingBytes, shared_->max_message_bytes.load());
}

absl::Status Connection::CheckTerrain(const std::string& hash) const {
  if (!options_.terrain_hash.empty() && hash != options_.terrain_hash) {
    return absl::FailedPreconditionError(absl::StrCat("the server at ", options_.address,
                                                      " has terrain ", hash, ", and not ",
                                                      options_.terrain_hash));
  }
  MutexLock lock(shared_->mutex);
  if (std::ranges::count(shared_->terrains, hash) > 0) return absl::OkStatus();
  shared_->terrains.push_back(hash);
  const std::string first = shared_->terrains.front();
  lock.unlock();
  if (first == hash) return absl::OkStatus();
  if (options_.on_new_terrain) {
    options_.on_new_terrain(first, hash);
  } else {
    std::cerr << absl::StrCat("ridgeline: warning: ", options_.address, " has answered on terrain ",
                              first, " and now on ", hash,
                              "; it has reloaded, or its replicas differ\n");
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
