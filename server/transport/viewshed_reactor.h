// A ViewshedReactor is the server's end of one StreamViewshed call.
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

// Sends a viewshed's tiles in order. It works only a few tiles ahead of what has been written, so a
// client that reads slowly, or stops, holds little memory and no thread.
class ViewshedReactor final : public grpc::ServerWriteReactor<v1::StreamViewshedResponse>,
                              public std::enable_shared_from_this<ViewshedReactor> {
 public:
  static ViewshedReactor* Start(Dispatcher& dispatcher, MethodMetrics& metrics,
                                grpc::CallbackServerContext& context,
                                const v1::StreamViewshedRequest& request) {
    const std::shared_ptr<ViewshedReactor> reactor(
        new ViewshedReactor(dispatcher, metrics, context));
    reactor->self_ = reactor;
    auto planned = [reactor](absl::StatusOr<ViewshedPlan> plan) {
      reactor->Advance([&] {
        reactor->mutex_.AssertHeld();
        --reactor->working_;
        if (!plan.ok()) return reactor->End(plan.status());
        reactor->plan_ = *std::move(plan);
      });
    };
    const absl::Status admitted = reactor->Admit();
    admitted.ok() ? ridgeline::Plan(request, *reactor->call_, planned) : planned(admitted);
    return reactor.get();
  }

 private:
  static constexpr size_t kTilesAhead = 3;
  // A tile is at most 640 KiB, and the one being written is held again in gRPC's buffers.
  static constexpr size_t kBytesHeld = (kTilesAhead + 1) * 640 << 10;

  struct Tile {
    v1::StreamViewshedResponse response;
    bool ready = false;
  };

  ViewshedReactor(Dispatcher& dispatcher, MethodMetrics& metrics,
                  grpc::CallbackServerContext& context)
      : grpc_(dispatcher, context), metrics_(metrics), call_(grpc_.Begin()) {}

  absl::Status Admit() {
    RETURN_IF_ERROR(call_.status());
    RETURN_IF_ERROR(call_->engine().CheckWait(*call_));
    ASSIGN_OR_RETURN(share_, grpc_.account().Take(kBytesHeld));
    return absl::OkStatus();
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

  // Makes a change, and then starts whatever it allows. A refused tile comes back on this thread,
  // so tiles are started outside the lock.
  template <typename Change>
  void Advance(Change change) {
    MutexLock lock(mutex_);
    change();
    while (!ending_.has_value() && plan_.has_value() && started_ < plan_->tiles() &&
           unsent_.size() < kTilesAhead) {
      Tile& tile = unsent_.emplace_back();
      const size_t index = started_++;
      ++working_;
      const ViewshedTileQuery query{*plan_, index};
      lock.unlock();
      StartTile(query, tile);
      lock.lock();
    }
    if (finished_) return;
    if (!ending_.has_value() && plan_.has_value() && unsent_.empty()) End(absl::OkStatus());
    if (ending_.has_value()) {
      // Tiles still in the pipeline belong to this call, which must outlast them.
      finished_ = working_ == 0 && !writing_;
      if (!finished_) return;
      metrics_.Record(*ending_, cells_, std::chrono::steady_clock::now() - start_);
      Finish(grpc_.Conclude(*ending_));
    } else if (!writing_ && !unsent_.empty() && unsent_.front().ready) {
      writing_ = true;
      grpc_.account().SetWaitsForClient(true);
      StartWrite(&unsent_.front().response);
    }
  }

  void StartTile(const ViewshedTileQuery& query, Tile& tile) {
    ridgeline::Handle(query, tile.response, *call_,
                      [self = shared_from_this(), &tile](const absl::Status& status, size_t cells) {
                        self->Advance([&] {
                          self->mutex_.AssertHeld();
                          --self->working_;
                          self->cells_ += cells;
                          tile.ready = true;
                          if (!status.ok()) self->End(status);
                        });
                      });
  }

  GrpcCall grpc_;
  MethodMetrics& metrics_;
  const absl::StatusOr<Call> call_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::shared_ptr<ViewshedReactor> self_;  // until gRPC is done with it
  Share share_;

  Mutex mutex_;
  std::optional<ViewshedPlan> plan_ ABSL_GUARDED_BY(mutex_);
  std::deque<Tile> unsent_ ABSL_GUARDED_BY(mutex_);
  size_t started_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t cells_ ABSL_GUARDED_BY(mutex_) = 0;
  int working_ ABSL_GUARDED_BY(mutex_) = 1;  // the plan, and then tiles
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ridgeline
