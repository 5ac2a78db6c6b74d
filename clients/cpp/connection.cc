#include "clients/cpp/connection.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "proto/scene_rules.h"

namespace ridgeline {

Connection::Connection(ClientOptions options) : options_(std::move(options)) {
  options_.max_items_per_message = std::max(options_.max_items_per_message, 1);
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
  stub_ = v1::TerrainService::NewStub(
      grpc::CreateCustomChannel(options_.address, grpc::InsecureChannelCredentials(), arguments));
}

Connection Connection::InScene(const std::string& name) const {
  Connection copy = *this;
  copy.options_.scene = name;
  return copy;
}

void Connection::Configure(grpc::ClientContext& context, std::optional<Deadline> deadline) const {
  if (deadline.has_value()) context.set_deadline(*deadline);
  context.set_wait_for_ready(options_.wait_for_server);
  if (options_.scene.empty()) return;
  // gRPC aborts on text that a header cannot hold. The server refuses this, and gives the rule.
  context.AddMetadata(kSceneKey, IsSceneName(options_.scene) ? options_.scene : "?");
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  if (code == absl::StatusCode::kUnavailable) {
    return {code,
            absl::StrCat("the server at ", options_.address, " has stopped or cannot be reached",
                         " (", status.error_message(), ")")};
  }
  if (code == absl::StatusCode::kDeadlineExceeded) {
    return {code, absl::StrCat("no answer from ", options_.address, " within ",
                               std::chrono::duration<double>(options_.timeout).count(), " s")};
  }
  return {code, status.error_message()};
}

}  // namespace ridgeline
