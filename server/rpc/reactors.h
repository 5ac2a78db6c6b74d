// Carries calls between gRPC's callback API and the handlers.
#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <chrono>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/monitoring/metrics.h"
#include "server/rpc/byte_budget.h"
#include "server/rpc/handlers.h"
#include "server/rpc/requests.h"
#include "terrain/status_macros.h"

namespace ridgeline {

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

inline std::optional<std::string> SceneNamedBy(const grpc::CallbackServerContext& context) {
  const auto found = context.client_metadata().find(kSceneKey);
  if (found == context.client_metadata().end()) return std::nullopt;
  return std::string(found->second.begin(), found->second.end());
}

inline absl::Status OverBudget(const ByteBudget& budget) {
  return absl::ResourceExhaustedError(absl::StrCat(
      "the server is busy: what its streams hold, unanswered or unread, would pass the limit of ",
      budget.limit(), " bytes"));
}

// Deletes itself when the call is done.
class UnaryReactor final : public grpc::ServerUnaryReactor {
 public:
  template <typename Request, typename Response>
  UnaryReactor(Handlers& handlers, MethodMetrics& metrics, grpc::CallbackServerContext& context,
               const Request& request, Response& response) {
    const Handlers::Finish finish = [this, &metrics, start = std::chrono::steady_clock::now()](
                                        const absl::Status& status, size_t queries) {
      metrics.Record(status, queries, std::chrono::steady_clock::now() - start);
      Finish(ToGrpc(status));
    };
    const absl::StatusOr<Call> call =
        handlers.Begin({context.deadline(), cancel_.get_token()}, SceneNamedBy(context));
    call.ok() ? handlers.Handle(request, response, *call, finish) : finish(call.status(), 0);
  }

 private:
  void OnCancel() override { cancel_.request_stop(); }
  void OnDone() override { delete this; }

  std::stop_source cancel_;
};

// Answers each request of a stream as a unary call would, several at once, and replies in order.
// It stops reading while too much is unanswered, so gRPC's flow control holds back a client that
// sends faster than it reads. Unread replies are in no queue, so all streams share a budget.
//
// A request that has a field `more` may take several messages, and so may its reply.
template <typename Request, typename Response>
class StreamReactor final : public grpc::ServerBidiReactor<Request, Response>,
                            public std::enable_shared_from_this<StreamReactor<Request, Response>> {
 public:
  static StreamReactor* Start(Handlers& handlers, ByteBudget& budget, MethodMetrics& metrics,
                              grpc::CallbackServerContext& context) {
    std::shared_ptr<StreamReactor> reactor(new StreamReactor(handlers, budget, metrics, context));
    reactor->self_ = reactor;
    reactor->Advance([] {});
    return reactor.get();
  }

 private:
  static constexpr bool kSpansMessages = requires(Request request) { request.more(); };

  struct Exchange {
    Request request;
    std::vector<Response> responses;
    size_t written = 0;
    size_t bytes = 0;
    std::vector<ByteBudget::Share> shares;
    std::optional<absl::Status> outcome;
  };

  StreamReactor(Handlers& handlers, ByteBudget& budget, MethodMetrics& metrics,
                grpc::CallbackServerContext& context)
      : handlers_(handlers),
        budget_(budget),
        metrics_(metrics),
        control_{context.deadline(), cancel_.get_token()},
        scene_(SceneNamedBy(context)) {}

  void OnReadDone(bool ok) override {
    // Only this reaction uses these two, and the next read has not begun.
    const absl::Status added = ok ? Add(*reading_) : Unfinished();
    const bool is_whole = arriving_ != nullptr && (!added.ok() || !Continues(arriving_->request));
    Exchange* exchange = nullptr;
    Advance([&] {
      reading_ = nullptr;
      no_more_requests_ = !ok || !added.ok();
      if (ending_.has_value()) arriving_ = nullptr;
      if (ending_.has_value() || !is_whole) return;
      exchange = unanswered_.emplace_back(std::move(arriving_)).get();
      held_bytes_ += exchange->bytes;
      ++working_;
    });
    if (exchange == nullptr) return;
    const Handlers::Finish finish = [self = this->shared_from_this(), exchange,
                                     start = std::chrono::steady_clock::now()](absl::Status status,
                                                                               size_t queries) {
      if (kSpansMessages && status.ok()) status = self->HoldReply(*exchange);
      self->metrics_.Record(status, queries, std::chrono::steady_clock::now() - start);
      self->Advance([&] {
        exchange->outcome = status;
        --self->working_;
      });
    };
    const absl::StatusOr<Call> call = added.ok() ? handlers_.Begin(control_, scene_) : added;
    if (!call.ok()) return finish(call.status(), 0);
    if constexpr (kSpansMessages) {
      handlers_.Handle(exchange->request, exchange->responses, *call, finish);
    } else {
      handlers_.Handle(exchange->request, exchange->responses.emplace_back(), *call, finish);
    }
  }

  static bool Continues([[maybe_unused]] const Request& request) {
    if constexpr (kSpansMessages) return request.more();
    return false;
  }

  absl::Status Add(Request& message) {
    const bool is_first = arriving_ == nullptr;
    if (is_first) arriving_ = std::make_unique<Exchange>();
    const size_t bytes = message.ByteSizeLong();
    arriving_->bytes += bytes;
    // The request, and a reply of about its size that is held again in gRPC's buffers.
    RETURN_IF_ERROR(Hold(3 * bytes, *arriving_));
    if constexpr (kSpansMessages) {
      if (!is_first) return Join(arriving_->request, message);
    }
    arriving_->request = std::move(message);
    return absl::OkStatus();
  }

  absl::Status Unfinished() const {
    if (arriving_ == nullptr) return absl::OkStatus();
    return absl::InvalidArgumentError("the stream ended after a message that had `more` set");
  }

  absl::Status Hold(size_t bytes, Exchange& exchange) {
    if (bytes == 0) return absl::OkStatus();
    const bool has_room = exchange.shares.emplace_back(budget_.Take(bytes)) != nullptr;
    return has_room ? absl::OkStatus() : OverBudget(budget_);
  }

  // Such a reply can be any size, so it is counted as it is, in its request's place.
  absl::Status HoldReply(Exchange& exchange) {
    exchange.request = Request();
    exchange.shares.clear();
    size_t bytes = 0;
    for (const Response& response : exchange.responses) bytes += response.ByteSizeLong();
    absl::Status held = Hold(2 * bytes, exchange);
    if (!held.ok()) exchange.responses.clear();
    return held;
  }

  void OnWriteDone(bool ok) override {
    Advance([&] {
      writing_ = false;
      if (!ok) End(absl::CancelledError("the client stopped reading"));
      Exchange& oldest = *unanswered_.front();
      if (++oldest.written < oldest.responses.size()) return;
      held_bytes_ -= oldest.bytes;
      unanswered_.pop_front();
    });
  }

  void OnCancel() override {
    Advance([&] { End(absl::CancelledError("the call was cancelled")); });
  }

  // Shares go back now: a worker may hold this a moment longer, and the budget may then be gone.
  void OnDone() override {
    const auto last_use = std::move(self_);
    Advance([&] {
      unanswered_.clear();
      arriving_ = nullptr;
    });
  }

  void End(const absl::Status& status) {
    if (!ending_.has_value()) ending_ = status;
    cancel_.request_stop();
  }

  // Makes a change, and then starts whatever it allows. The operations start under the lock so that
  // none can follow Finish; gRPC never runs a reaction on the thread that starts one.
  template <typename Change>
  void Advance(Change change) {
    const std::lock_guard lock(mutex_);
    change();
    if (finished_) return;
    if (!writing_ && !ending_.has_value() && !unanswered_.empty()) {
      const Exchange& oldest = *unanswered_.front();
      writing_ = oldest.outcome.has_value() && oldest.outcome->ok();
      if (writing_) this->StartWrite(&oldest.responses[oldest.written]);
      if (!writing_ && oldest.outcome.has_value()) End(*oldest.outcome);
    }
    if (no_more_requests_ && unanswered_.empty()) End(absl::OkStatus());

    if (ending_.has_value()) {
      // Requests still in the pipeline belong to this call, which must outlast them.
      finished_ = working_ == 0 && !writing_;
      if (finished_) this->Finish(ToGrpc(*ending_));
    } else if (reading_ == nullptr && !no_more_requests_ && held_bytes_ < kMaxMessageBytes &&
               unanswered_.size() < kMaxStreamRequestsInFlight) {
      reading_ = std::make_unique<Request>();
      this->StartRead(reading_.get());
    }
  }

  Handlers& handlers_;
  ByteBudget& budget_;
  MethodMetrics& metrics_;
  std::stop_source cancel_;
  const CallControl control_;
  const std::optional<std::string> scene_;
  std::shared_ptr<StreamReactor> self_;  // until gRPC is done with it

  std::mutex mutex_;
  std::unique_ptr<Request> reading_;
  std::unique_ptr<Exchange> arriving_;  // whose last message has not come
  std::deque<std::unique_ptr<Exchange>> unanswered_;
  size_t held_bytes_ = 0;
  int working_ = 0;
  bool writing_ = false;
  bool no_more_requests_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;
};

}  // namespace ridgeline
