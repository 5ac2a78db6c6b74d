// A StreamReactor is the server's end of a stream of requests.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "base/status_macros.h"
#include "proto/continues.h"
#include "server/rpc/methods.h"
#include "server/transport/grpc_call.h"

namespace ridgeline {

// Answers each request of a stream as a unary call would, several at once, and replies in order.
// It stops reading while too much is unanswered, so gRPC's flow control holds back a client that
// sends faster than it reads.
//
// A request that has a field `more` may take several messages, and so may its reply.
template <typename Request, typename Response>
class StreamReactor final : public grpc::ServerBidiReactor<Request, Response>,
                            public std::enable_shared_from_this<StreamReactor<Request, Response>> {
 public:
  static StreamReactor* Start(Dispatcher& dispatcher, MethodMetrics& metrics,
                              grpc::CallbackServerContext& context) {
    std::shared_ptr<StreamReactor> reactor(new StreamReactor(dispatcher, metrics, context));
    reactor->self_ = reactor;
    const auto look_again = [own = reactor.get()] { own->Advance([] {}); };
    reactor->on_closing_.emplace(reactor->closing_, look_again);
    look_again();
    return reactor.get();
  }

 private:
  static constexpr bool kSpansMessages = requires(Request request) { request.more(); };

  struct Exchange {
    explicit Exchange(RequestTrace its_trace) : trace(std::move(its_trace)) {}

    RequestTrace trace;
    Request request;
    std::vector<Response> responses;
    size_t written = 0;
    size_t bytes = 0;
    std::vector<Share> shares;
    size_t held = 0;  // in those
    std::optional<absl::Status> outcome;
  };

  StreamReactor(Dispatcher& dispatcher, MethodMetrics& metrics,
                grpc::CallbackServerContext& context)
      : grpc_(dispatcher, context),
        limits_(dispatcher.limits()),
        metrics_(metrics),
        closing_(dispatcher.closing()) {}

  void OnReadDone(bool ok) override {
    // Only this reaction uses these three, and the next read has not begun.
    const absl::Status added = ok ? Add(*reading_) : Unfinished();
    const bool is_whole = arriving_ != nullptr && (!added.ok() || !Continues(arriving_->request));
    const absl::StatusOr<Call> call = !added.ok() ? added
                                      : arriving_ == nullptr
                                          ? absl::CancelledError("")
                                          : grpc_.Begin(arriving_->trace, terrain_);
    Exchange* exchange = nullptr;
    std::unique_ptr<Exchange> dropped;
    Advance([&] {
      mutex_.AssertHeld();
      if (call.ok()) terrain_ = call->terrain;
      if (!writing_) grpc_.account().SetWaitsForClient(false);
      reading_ = nullptr;
      no_more_requests_ = !ok || !added.ok();
      if (ending_.has_value()) dropped = std::move(arriving_);
      is_mid_request_ = arriving_ != nullptr && !is_whole;
      if (ending_.has_value() || !is_whole) return;
      exchange = unanswered_.emplace_back(std::move(arriving_)).get();
      held_bytes_ += exchange->bytes;
      ++working_;
    });
    // gRPC may tell of a deadline before it fails the read, or after.
    if (dropped != nullptr && absl::IsDeadlineExceeded(added)) dropped->trace.End(added, 0);
    if (exchange == nullptr) return;
    const Respond respond = [self = this->shared_from_this(), exchange](absl::Status status,
                                                                        size_t queries) {
      if (status.ok()) status = self->HoldReply(*exchange);
      status = self->grpc_.AsSeenByClient(status);
      exchange->trace.End(status, queries);
      self->Advance([&] {
        self->mutex_.AssertHeld();
        exchange->outcome = status;
        --self->working_;
      });
    };
    if (!call.ok()) return respond(call.status(), 0);
    if constexpr (kSpansMessages) {
      ridgeline::Handle(exchange->request, exchange->responses, *call, respond);
    } else {
      ridgeline::Handle(exchange->request, exchange->responses.emplace_back(), *call, respond);
    }
  }

  absl::Status Add(Request& message) {
    const bool is_first = arriving_ == nullptr;
    if (is_first) arriving_ = std::make_unique<Exchange>(grpc_.Trace(metrics_));
    const size_t bytes = arriving_->trace.AddRequest(message);
    arriving_->bytes += bytes;
    RETURN_IF_ERROR(Hold(BytesToAnswer(bytes), *arriving_));
    if constexpr (kSpansMessages) {
      if (!is_first) return Join(arriving_->request, message, limits_);
    }
    arriving_->request = std::move(message);
    return absl::OkStatus();
  }

  absl::Status Unfinished() const {
    if (arriving_ == nullptr) return absl::OkStatus();
    absl::Status cut_off = grpc_.AsSeenByClient(absl::CancelledError(""));
    if (absl::IsDeadlineExceeded(cut_off)) return cut_off;
    return absl::InvalidArgumentError("the stream ended after a message that had `more` set");
  }

  absl::Status Hold(size_t bytes, Exchange& exchange) {
    const MutexLock lock(mutex_);
    ASSIGN_OR_RETURN(exchange.shares.emplace_back(), grpc_.account().Take(bytes, exchange.held));
    exchange.held += bytes;
    return absl::OkStatus();
  }

  // A small request can have a large reply.
  absl::Status HoldReply(Exchange& exchange) {
    exchange.request = Request();
    size_t bytes = 0;
    absl::Status held;
    for (const Response& response : exchange.responses) {
      const size_t message_bytes = exchange.trace.AddReply(response);
      bytes += BytesToSend(message_bytes);
      held.Update(CheckSendable(message_bytes));
    }
    if (held.ok() && bytes > exchange.held) held = Hold(bytes - exchange.held, exchange);
    if (!held.ok()) exchange.responses.clear();
    return held;
  }

  void OnWriteDone(bool ok) override {
    Advance([&] {
      mutex_.AssertHeld();
      writing_ = false;
      grpc_.account().SetWaitsForClient(false);
      if (!ok) End(absl::CancelledError("the client stopped reading"));
      Exchange& oldest = *unanswered_.front();
      if (++oldest.written < oldest.responses.size()) return;
      held_bytes_ -= oldest.bytes;
      unanswered_.pop_front();
    });
  }

  void OnCancel() override {
    Advance([&] {
      mutex_.AssertHeld();
      End(absl::CancelledError("the call was cancelled"));
    });
  }

  // A worker may hold this a moment longer, and the dispatcher may then be gone.
  void OnDone() override {
    const auto last_use = std::move(self_);
    on_closing_.reset();
    Advance([&] {
      mutex_.AssertHeld();
      unanswered_.clear();
      arriving_ = nullptr;
      terrain_ = nullptr;
      grpc_.account().Close();
    });
  }

  void End(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_.has_value()) ending_ = status;
    grpc_.StopWork();
  }

  // Makes a change, and then starts whatever it allows. The operations start under the lock so that
  // none can follow Finish; gRPC never runs a reaction on the thread that starts one.
  template <typename Change>
  void Advance(Change change) {
    const MutexLock lock(mutex_);
    change();
    if (finished_) return;
    if (!writing_ && !ending_.has_value() && !unanswered_.empty()) {
      const Exchange& oldest = *unanswered_.front();
      writing_ = oldest.outcome.has_value() && oldest.outcome->ok();
      if (writing_) this->StartWrite(&oldest.responses[oldest.written]);
      if (!writing_ && oldest.outcome.has_value()) End(*oldest.outcome);
    }
    if (no_more_requests_ && unanswered_.empty()) End(absl::OkStatus());
    if (closing_.stop_requested() && unanswered_.empty() && !is_mid_request_)
      End(absl::UnavailableError("the server is stopping"));

    if (ending_.has_value()) {
      // Requests still in the pipeline belong to this call, which must outlast them.
      finished_ = working_ == 0 && !writing_;
      if (finished_) this->Finish(grpc_.Conclude(*ending_));
    } else if (reading_ == nullptr && !no_more_requests_ && held_bytes_ < limits_.message_bytes &&
               unanswered_.size() < limits_.stream_requests_in_flight) {
      reading_ = std::make_unique<Request>();
      this->StartRead(reading_.get());
    }
    grpc_.account().SetWaitsForClient(writing_ || (is_mid_request_ && reading_ != nullptr));
  }

  GrpcCall grpc_;
  const Limits& limits_;
  MethodMetrics& metrics_;
  const std::stop_token closing_;
  std::optional<std::stop_callback<std::function<void()>>> on_closing_;
  std::shared_ptr<StreamReactor> self_;  // until gRPC is done with it

  // While a read is under way only its reaction uses these, and so may read them without the lock.
  std::unique_ptr<Request> reading_;
  std::unique_ptr<Exchange> arriving_;            // whose last message has not come
  std::shared_ptr<const ServedTerrain> terrain_;  // of its first request

  Mutex mutex_;
  std::deque<std::unique_ptr<Exchange>> unanswered_ ABSL_GUARDED_BY(mutex_);
  size_t held_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  int working_ ABSL_GUARDED_BY(mutex_) = 0;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_mid_request_ ABSL_GUARDED_BY(mutex_) = false;
  bool no_more_requests_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ridgeline
