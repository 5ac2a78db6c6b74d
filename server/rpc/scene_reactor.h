#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/server_callback.h>

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "server/rpc/reactors.h"
#include "server/rpc/scene_host.h"

namespace ridgeline {

// Carries one member's stream. It stops reading while too many requests have no receipt.
class SceneReactor final : public grpc::ServerBidiReactor<v1::SceneRequest, v1::SceneResponse>,
                           public SceneLink,
                           public std::enable_shared_from_this<SceneReactor> {
 public:
  static SceneReactor* Start(Scenes& scenes, ByteBudget& budget,
                             const grpc::CallbackServerContext& context) {
    const std::shared_ptr<SceneReactor> reactor(new SceneReactor(scenes, budget, context));
    reactor->self_ = reactor;
    reactor->Advance([] {});
    return reactor.get();
  }

  void Send(std::shared_ptr<const Parcel> parcel) override {
    Advance([&] {
      if (ending_.has_value()) return;
      if (parcel->is_receipt() && !unanswered_.empty()) unanswered_.pop_front();
      receipts_ += parcel->is_receipt() ? 1 : 0;
      unread_bytes_ += parcel->bytes;
      unsent_.push_back(std::move(parcel));
    });
  }

  bool is_idle() const override {
    const std::lock_guard lock(mutex_);
    return unsent_.empty();
  }

  size_t waiting_bytes() const override {
    const std::lock_guard lock(mutex_);
    return unsent_.empty() ? 0 : unread_bytes_ - unsent_.front()->bytes;
  }

  void DropNews() override {
    Advance([&] {
      const Parcel* begun = unsent_.empty() ? nullptr : unsent_.front().get();
      std::erase_if(unsent_, [&](const auto& parcel) {
        const bool drops = parcel.get() != begun && !parcel->is_receipt();
        if (drops) unread_bytes_ -= parcel->bytes;
        return drops;
      });
    });
  }

  void End(const absl::Status& status) override {
    Advance([&] {
      if (!ending_.has_value() || ending_->ok()) ending_ = status;
    });
  }

 private:
  // A member may go on sending for this long without reading.
  static constexpr size_t kMostUnreadReceipts = 4'096;

  SceneReactor(Scenes& scenes, ByteBudget& budget, const grpc::CallbackServerContext& context)
      : scenes_(scenes), budget_(budget), name_(SceneNamedBy(context).value_or("")) {}

  // The next read begins only once the request has been passed on, so they keep their order.
  void OnReadDone(bool ok) override {
    // It has closed its sending side, or has been cut off, and then OnCancel comes too.
    if (!ok) return has_joined_ ? void() : End(absl::OkStatus());
    // The request, and what it is converted to.
    const size_t bytes = 4 * request_.ByteSizeLong() + 1;
    ByteBudget::Share share = budget_.Take(bytes);
    // With this code, the member resumes.
    if (share == nullptr) return End(absl::UnavailableError(OverBudget(budget_).message()));
    bool has_ended = false;
    Advance([&] {
      has_ended = ending_.has_value();
      if (!has_ended) unanswered_.push_back(std::move(share));
    });
    if (has_ended) return;
    const auto request = std::make_shared<v1::SceneRequest>(std::exchange(request_, {}));
    const SceneHost::Task task = [self = shared_from_this(), request](SceneRoom& room) {
      if (!self->has_ended()) room.Receive(self, std::move(*request));
    };
    if (std::exchange(has_joined_, true)) {
      Post(task);
    } else if (const auto host = scenes_.Join(name_, task); host.ok()) {
      Advance([&] { host_ = *host; });
    } else {
      End(host.status());
    }
    Advance([&] { reading_ = false; });
  }

  void OnWriteDone(bool ok) override {
    bool is_drained = false;
    Advance([&] {
      writing_ = false;
      if (!ok) ending_ = absl::CancelledError("the client stopped reading");
      if (++written_ < unsent_.front()->messages.size()) return;
      written_ = 0;
      receipts_ -= unsent_.front()->is_receipt() ? 1 : 0;
      unread_bytes_ -= unsent_.front()->bytes;
      unsent_.pop_front();
      is_drained = unsent_.empty();
    });
    // It may be owed a snapshot.
    if (is_drained) Post([](SceneRoom& /*room*/) {});
  }

  void OnCancel() override { End(absl::CancelledError("the call was cancelled")); }

  void OnDone() override {
    const auto last_use = std::move(self_);
    Advance([&] {
      unanswered_.clear();
      unsent_.clear();
    });
    Post([last_use](SceneRoom& room) { room.Lose(*last_use); });
  }

  bool has_ended() const {
    const std::lock_guard lock(mutex_);
    return ending_.has_value();
  }

  void Post(SceneHost::Task task) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<SceneHost> host = host_.lock();
    lock.unlock();
    if (host != nullptr) host->Post(std::move(task));
  }

  // Makes a change, and then starts whatever it allows. The operations start under the lock so that
  // none can follow Finish.
  template <typename Change>
  void Advance(Change change) {
    const std::lock_guard lock(mutex_);
    change();
    if (finished_) return;
    if (!writing_ && !unsent_.empty() && (!ending_.has_value() || ending_->ok())) {
      writing_ = true;
      StartWrite(&unsent_.front()->messages[written_]);
    }
    if (ending_.has_value()) {
      finished_ = !writing_;
      if (finished_) Finish(ToGrpc(*ending_));
    } else if (!reading_ && unanswered_.size() < kMaxStreamRequestsInFlight &&
               receipts_ < kMostUnreadReceipts) {
      reading_ = true;
      StartRead(&request_);
    }
  }

  Scenes& scenes_;
  ByteBudget& budget_;
  const std::string name_;
  std::shared_ptr<SceneReactor> self_;  // until gRPC is done with it
  // Only reads use these two.
  v1::SceneRequest request_;
  bool has_joined_ = false;

  mutable std::mutex mutex_;
  std::weak_ptr<SceneHost> host_;
  std::deque<ByteBudget::Share> unanswered_;
  std::deque<std::shared_ptr<const Parcel>> unsent_;
  size_t written_ = 0;  // of the first one's messages
  size_t unread_bytes_ = 0;
  size_t receipts_ = 0;
  bool reading_ = false;
  bool writing_ = false;
  std::optional<absl::Status> ending_;
  bool finished_ = false;
};

}  // namespace ridgeline
