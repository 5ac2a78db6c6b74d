// A UnaryReactor is the server's end of a call with one request and one response.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <type_traits>
#include <utility>

#include "base/status_macros.h"
#include "server/transport/grpc_call.h"

namespace ridgeline {

// Deletes itself when the call is done.
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  template <typename Request, typename Response>
  static grpc::ServerUnaryReactor* Start(Dispatcher& dispatcher, MethodMetrics& metrics,
                                         grpc::CallbackServerContext& context,
                                         const Request& request, Response& response) {
    std::unique_ptr<UnaryReactor> reactor(new UnaryReactor(dispatcher, metrics, context));
    if (const absl::Status admitted = reactor->Admit(request); admitted.ok()) {
      reactor->Answer(context, request, response);
      if (!reactor->is_half_done_.exchange(true)) return reactor.release();
    } else {
      reactor->trace_.End(admitted, 0);
      reactor->outcome_ = reactor->grpc_.Conclude(admitted);
    }
    // gRPC's own reactor ends without a change of thread, which is much of what a small call or a
    // refusal costs. With it no budget or drain knows of the call, so it is only for those that
    // hold less than gRPC does for any call, and that the socket takes at once.
    constexpr size_t kFewBytes = 1'024;
    const grpc::Status outcome = reactor->outcome_;
    grpc::ServerUnaryReactor* ender =
        reactor->bytes_held_ > kFewBytes ? reactor.release() : context.DefaultReactor();
    ender->Finish(outcome);
    return ender;
  }

 private:
  UnaryReactor(Dispatcher& dispatcher, MethodMetrics& metrics, grpc::CallbackServerContext& context)
      : grpc_(dispatcher, context), trace_(grpc_.Trace(metrics)), call_(grpc_.Begin(trace_)) {}

  template <typename Request, typename Response>
  void Answer(grpc::CallbackServerContext& context, const Request& request, Response& response) {
    const Respond respond = [this, &context, &response](absl::Status status, size_t queries) {
      if (status.ok()) status = HoldReply(trace_.AddReply(response));
      status = grpc_.AsSeenByClient(status);
      trace_.End(status, queries);
      // An error must have no header, or gRPC would not retry it.
      if (status.ok()) context.AddInitialMetadata(kTerrainKey, response.terrain_hash());
      grpc_.account().SetWaitsForClient(true);
      outcome_ = grpc_.Conclude(status);
      if (is_half_done_.exchange(true)) Finish(outcome_);
    };
    ridgeline::Handle(request, response, *call_, respond);
  }

  template <typename Request>
  absl::Status Admit(const Request& request) {
    const size_t bytes = trace_.AddRequest(request);
    // An operator must be able to look at a server that is overloaded.
    if (!call_.ok() || std::is_same_v<Request, v1::GetInfoRequest>) return call_.status();
    RETURN_IF_ERROR(call_->engine().CheckWait(*call_));
    ASSIGN_OR_RETURN(for_request_, grpc_.account().Take(BytesToAnswer(bytes)));
    bytes_held_ = BytesToAnswer(bytes);
    return absl::OkStatus();
  }

  // A small request can have a large reply.
  absl::Status HoldReply(size_t message_bytes) {
    RETURN_IF_ERROR(CheckSendable(message_bytes));
    const size_t bytes = BytesToSend(message_bytes);
    const size_t before = std::exchange(bytes_held_, std::max(bytes, bytes_held_));
    constexpr size_t kTooFewToCount = 16'384;
    if (bytes <= before + kTooFewToCount) return absl::OkStatus();
    ASSIGN_OR_RETURN(for_reply_, grpc_.account().Take(bytes - before, before));
    return absl::OkStatus();
  }

  void OnCancel() override { grpc_.StopWork(); }
  void OnDone() override { delete this; }

  GrpcCall grpc_;
  RequestTrace trace_;
  const absl::StatusOr<Call> call_;
  size_t bytes_held_ = 0;
  grpc::Status outcome_;
  // Whichever is second, of Start's return and the answer, finishes the call.
  std::atomic<bool> is_half_done_ = false;
  Share for_request_;
  Share for_reply_;
};

}  // namespace ridgeline
