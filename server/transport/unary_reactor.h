// A UnaryReactor is the server's end of a call with one request and one response.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <memory>
#include <type_traits>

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
    const absl::Status admitted = reactor->Admit(request);
    if (admitted.ok()) {
      reactor->Answer(context, request, response);
      return reactor.release();
    }
    // Refusals must be cheap, and gRPC's own reactor ends without a change of thread.
    reactor->trace_.End(admitted, 0);
    grpc::ServerUnaryReactor* refusal = context.DefaultReactor();
    refusal->Finish(reactor->grpc_.Conclude(admitted));
    return refusal;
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
      Finish(grpc_.Conclude(status));
    };
    ridgeline::Handle(request, response, *call_, respond);
  }

  template <typename Request>
  absl::Status Admit(const Request& request) {
    const size_t bytes = trace_.AddRequest(request);
    // An operator must be able to look at a server that is overloaded.
    if (!call_.ok() || std::is_same_v<Request, v1::GetInfoRequest>) return call_.status();
    RETURN_IF_ERROR(call_->engine().CheckWait(*call_));
    held_ = BytesToAnswer(bytes);
    ASSIGN_OR_RETURN(for_request_, grpc_.account().Take(held_));
    return absl::OkStatus();
  }

  // A small request can have a large reply.
  absl::Status HoldReply(size_t message_bytes) {
    RETURN_IF_ERROR(CheckSendable(message_bytes));
    const size_t bytes = BytesToSend(message_bytes);
    constexpr size_t kTooFewToCount = 16'384;
    if (bytes <= held_ + kTooFewToCount) return absl::OkStatus();
    ASSIGN_OR_RETURN(for_reply_, grpc_.account().Take(bytes - held_, held_));
    return absl::OkStatus();
  }

  void OnCancel() override { grpc_.StopWork(); }
  void OnDone() override { delete this; }

  GrpcCall grpc_;
  RequestTrace trace_;
  const absl::StatusOr<Call> call_;
  size_t held_ = 0;
  Share for_request_;
  Share for_reply_;
};

}  // namespace ridgeline
