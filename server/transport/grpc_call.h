// GrpcCall: what every kind of reactor does with gRPC's context.
#pragma once

#include <grpcpp/server_context.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/scheduler/admission.h"
#include "proto/metadata.h"
#include "server/transport/dispatcher.h"
#include "server/transport/request_trace.h"

namespace ridgeline {

class GrpcCall {
 public:
  GrpcCall(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher),
        context_(context),
        scene_(Header(kSceneKey)),
        caller_(
            Caller::Of({Header(kClientKey), scene_, Header(kRequestIdKey), Header(kTraceparentKey)},
                       context.peer())),
        control_{context.deadline(), cancel_.get_token(), std::hash<std::string>()(caller_.key)},
        account_(dispatcher.budget(), control_.client, [&context] { context.TryCancel(); }) {}

  const std::optional<std::string>& scene() const { return scene_; }
  const Caller& caller() const { return caller_; }
  // It must be closed in OnDone, after which the context is gone.
  ByteBudget::Account& account() { return account_; }

  RequestTrace Trace(MethodMetrics& metrics) const {
    return {metrics, caller_, &dispatcher_.recorder()};
  }
  absl::StatusOr<Call> Begin(RequestTrace& trace,
                             std::shared_ptr<const ServedTerrain> earlier = nullptr) const {
    absl::StatusOr<Call> call = dispatcher_.Begin(control_, scene_, std::move(earlier));
    if (!call.ok()) return call;
    call->meter = trace.meter();
    trace.NoteWorld(*call);
    return call;
  }
  void StopWork() {
    if (!cancel_.stop_requested()) stopped_at_ = Clock::now();
    cancel_.request_stop();
  }

  // What the client will have seen. When a deadline passes, gRPC only says that the call was
  // cancelled, and a little early: the client's timer began first, and its timeout was rounded up.
  absl::Status AsSeenByClient(const absl::Status& status) const {
    const Clock::time_point deadline = control_.deadline;
    if (deadline == Clock::time_point::max()) return status;
    const Clock::duration timeout = deadline - began_;
    const Clock::duration early = std::min(timeout / 100 + kTransit, timeout / 2);
    const bool has_passed = absl::IsCancelled(status)
                                ? std::min(stopped_at_.load(), Clock::now()) >= deadline - early
                                : status.ok() && Clock::now() > deadline;
    return has_passed ? absl::DeadlineExceededError("the deadline passed before the work was done")
                      : status;
  }

  // What to finish with. One code stands for both "busy" and "too large", so a trailer tells a
  // client's retry policy which it is.
  grpc::Status Conclude(const absl::Status& status) {
    if (!status.ok()) context_.AddTrailingMetadata(kRequestIdKey, caller_.request_id);
    if (absl::IsResourceExhausted(status))
      context_.AddTrailingMetadata(kPushbackKey, BusyLimit(status).has_value() ? "100" : "-1");
    return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
  }

 private:
  using Clock = std::chrono::system_clock;
  static constexpr std::chrono::milliseconds kTransit{50};

  std::optional<std::string> Header(const char* key) const {
    const auto found = context_.client_metadata().find(key);
    if (found == context_.client_metadata().end()) return std::nullopt;
    return std::string(found->second.begin(), found->second.end());
  }

  Dispatcher& dispatcher_;
  grpc::CallbackServerContext& context_;
  const std::optional<std::string> scene_;
  const Caller caller_;
  const Clock::time_point began_ = Clock::now();
  std::atomic<Clock::time_point> stopped_at_ = Clock::time_point::max();
  std::stop_source cancel_;
  const CallControl control_;
  ByteBudget::Account account_;
};

using Share = ByteBudget::Account::Share;

// gRPC aborts on a message that it cannot serialise.
inline absl::Status CheckSendable(size_t message_bytes) {
  if (message_bytes <= INT_MAX) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      "the reply is over the 2 GiB that one message can hold; split the request");
}
// A reply is held again in gRPC's buffers.
inline size_t BytesToSend(size_t reply_bytes) { return 2 * reply_bytes; }

}  // namespace ridgeline
