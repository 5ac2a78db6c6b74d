// A PartsReactor is the server's end of a call with one request and a stream of responses.
#pragma once

#include <grpcpp/support/server_callback.h>

#include <chrono>
#include <deque>
#include <memory>
#include <optional>
#include <utility>

#include "base/mutex.h"
#include "base/status_macros.h"
#include "server/transport/grpc_call.h"

namespace ridgeline {

// Sends its progress, and then its parts in order. It works only a few parts ahead of what has been
// written, so a client that reads slowly, or stops, holds little memory and no thread.
template <typename Request, typename Response>
class PartsReactor final : public grpc::ServerWriteReactor<Response>,
                           public std::enable_shared_from_this<PartsReactor<Request, Response>> {
 public:
  static PartsReactor* Start(Dispatcher& dispatcher, MethodMetrics& metrics,
                             grpc::CallbackServerContext& context, const Request& request) {
    const std::shared_ptr<PartsReactor> reactor(new PartsReactor(dispatcher, metrics, context));
    reactor->self_ = reactor;
    reactor->trace_.AddRequest(request);
    auto planned = [reactor](absl::StatusOr<Parts<Response>> plan) {
      reactor->Advance([&] {
        reactor->mutex_.AssertHeld();
        --reactor->working_;
        if (!plan.ok()) return reactor->End(plan.status());
        reactor->plan_ = *std::move(plan);
      });
    };
    const absl::Status admitted = reactor->Admit();
    const auto on_progress = [reactor](double share) { reactor->Report(share); };
    admitted.ok() ? ridgeline::Plan(request, *reactor->call_, on_progress, planned)
                  : planned(admitted);
    return reactor.get();
  }

 private:
  static constexpr size_t kPartsAhead = 3;
  static constexpr std::chrono::milliseconds kReportInterval{250};
  // A part is at most 960 KiB, and the one being written is held again in gRPC's buffers.
  static constexpr size_t kBytesHeld = (kPartsAhead + 1) * 960 << 10;

  struct Part {
    Response response;
    bool ready = false;
  };

  PartsReactor(Dispatcher& dispatcher, MethodMetrics& metrics, grpc::CallbackServerContext& context)
      : grpc_(dispatcher, context), trace_(grpc_.Trace(metrics)), call_(grpc_.Begin(trace_)) {}

  absl::Status Admit() {
    RETURN_IF_ERROR(call_.status());
    RETURN_IF_ERROR(call_->engine().CheckWait(*call_));
    ASSIGN_OR_RETURN(share_, grpc_.account().Take(kBytesHeld));
    return absl::OkStatus();
  }

  // None waits behind another, so a client that does not read holds one at most.
  void Report(double share) {
    if constexpr (requires(Response response) { response.set_progress(share); }) {
      const auto now = std::chrono::steady_clock::now();
      Advance([&] {
        mutex_.AssertHeld();
        if (!unsent_.empty() || now - reported_ < kReportInterval) return;
        reported_ = now;
        Part& part = unsent_.emplace_back(Part{.ready = true});
        call_->Sign(part.response);
        part.response.set_progress(std::min(share, 0.999));
      });
    }
  }

  void OnWriteDone(bool ok) override {
    Advance([&] {
      mutex_.AssertHeld();
      writing_ = false;
      grpc_.account().SetWaitsForClient(false);
      unsent_.pop_front();
      if (!ok) End(absl::CancelledError("the client stopped reading"));
    });
  }
  void OnCancel() override {
    Advance([&] {
      mutex_.AssertHeld();
      End(absl::CancelledError("the call was cancelled"));
    });
  }
  // A worker may hold this a moment longer, and the budget may then be gone.
  void OnDone() override {
    const auto last_use = std::move(self_);
    Advance([&] {
      mutex_.AssertHeld();
      grpc_.account().Close();
    });
  }

  void End(const absl::Status& status) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (!ending_.has_value()) ending_ = status;
    grpc_.StopWork();
  }

  // Makes a change, and then starts whatever it allows. A refused part comes back on this thread,
  // so parts are started outside the lock.
  template <typename Change>
  void Advance(Change change) {
    MutexLock lock(mutex_);
    change();
    while (!ending_.has_value() && plan_.has_value() && started_ < plan_->count &&
           unsent_.size() < kPartsAhead) {
      Part& part = unsent_.emplace_back();
      const size_t index = started_++;
      ++working_;
      const Parts<Response>& plan = *plan_;
      lock.unlock();
      StartPart(plan, index, part);
      lock.lock();
    }
    if (finished_) return;
    if (!ending_.has_value() && plan_.has_value() && started_ == plan_->count && unsent_.empty())
      End(absl::OkStatus());
    if (ending_.has_value()) {
      // Parts still in the pipeline belong to this call, which must outlast them.
      finished_ = working_ == 0 && !writing_;
      if (!finished_) return;
      ending_ = grpc_.AsSeenByClient(*ending_);
      trace_.End(*ending_, queries_);
      this->Finish(grpc_.Conclude(*ending_));
    } else if (!writing_ && !unsent_.empty() && unsent_.front().ready) {
      writing_ = true;
      grpc_.account().SetWaitsForClient(true);
      trace_.AddReply(unsent_.front().response);
      this->StartWrite(&unsent_.front().response);
    }
  }

  void StartPart(const Parts<Response>& plan, size_t index, Part& part) {
    plan.handle(
        index, part.response, *call_,
        [self = this->shared_from_this(), &part](const absl::Status& status, size_t queries) {
          self->Advance([&] {
            self->mutex_.AssertHeld();
            --self->working_;
            self->queries_ += queries;
            part.ready = true;
            if (!status.ok()) self->End(status);
          });
        });
  }

  GrpcCall grpc_;
  RequestTrace trace_;  // under the lock, once the plan has begun
  const absl::StatusOr<Call> call_;
  std::shared_ptr<PartsReactor> self_;  // until gRPC is done with it
  Share share_;

  Mutex mutex_;
  std::optional<Parts<Response>> plan_ ABSL_GUARDED_BY(mutex_);
  std::deque<Part> unsent_ ABSL_GUARDED_BY(mutex_);
  std::chrono::steady_clock::time_point reported_ ABSL_GUARDED_BY(mutex_) =
      std::chrono::steady_clock::now();
  size_t started_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t queries_ ABSL_GUARDED_BY(mutex_) = 0;
  int working_ ABSL_GUARDED_BY(mutex_) = 1;  // the plan, and then parts
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ridgeline
