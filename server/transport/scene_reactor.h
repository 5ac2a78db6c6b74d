// A SceneReactor is the server's end of one JoinScene stream.
#pragma once

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/server_callback.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/mutex.h"
#include "base/status_macros.h"
#include "server/transport/grpc_call.h"

namespace ridgeline {

// Carries one member's stream. It stops reading while too many requests have no receipt.
class SceneReactor final : public grpc::ServerBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer>,
                           public SceneLink,
                           public std::enable_shared_from_this<SceneReactor> {
 public:
  static SceneReactor* Start(Dispatcher& dispatcher, grpc::CallbackServerContext& context) {
    const std::shared_ptr<SceneReactor> reactor(new SceneReactor(dispatcher, context));
    reactor->self_ = reactor;
    reactor->Advance([] {});
    return reactor.get();
  }

  void Send(std::shared_ptr<const MessageGroup> group) override {
    Advance([&] {
      mutex_.AssertHeld();
      if (ending_.has_value()) return;
      if (group->is_receipt && !unanswered_.empty()) unanswered_.pop_front();
      receipts_ += group->is_receipt ? 1 : 0;
      unread_bytes_ += group->bytes;
      unsent_.push_back(std::move(group));
    });
  }

  const Caller& caller() const override { return grpc_.caller(); }
  std::stop_token lost() const override { return lost_.get_token(); }

  bool is_idle() const override {
    const MutexLock lock(mutex_);
    return unsent_.empty();
  }

  size_t waiting_bytes() const override {
    const MutexLock lock(mutex_);
    return unsent_.empty() ? 0 : unread_bytes_ - unsent_.front()->bytes;
  }

  void DropNews() override {
    Advance([&] {
      mutex_.AssertHeld();
      const MessageGroup* begun = unsent_.empty() ? nullptr : unsent_.front().get();
      std::erase_if(unsent_, [&](const auto& group) {
        mutex_.AssertHeld();
        const bool drops = group.get() != begun && !group->is_receipt;
        if (drops) unread_bytes_ -= group->bytes;
        return drops;
      });
    });
  }

  void End(const absl::Status& status) override {
    Advance([&] {
      mutex_.AssertHeld();
      if (!ending_.has_value() || ending_->ok()) ending_ = status;
    });
  }

 private:
  // A member may go on sending for this long without reading.
  static constexpr size_t kMaxUnreadReceipts = 4'096;

  SceneReactor(Dispatcher& dispatcher, grpc::CallbackServerContext& context)
      : dispatcher_(dispatcher), grpc_(dispatcher, context) {}

  // The next read begins only once the request has been passed on, so they keep their order.
  void OnReadDone(bool ok) override {
    // It has closed its sending side, or has been cut off, and then OnCancel comes too.
    if (!ok) return has_joined_ ? void() : End(absl::OkStatus());
    const auto request = std::make_shared<v1::SceneRequest>();
    if (!grpc::SerializationTraits<v1::SceneRequest>::Deserialize(&arrived_, request.get()).ok())
      return End(absl::InvalidArgumentError("the message is not a SceneRequest"));
    // The request, and what it is converted to.
    const size_t bytes = 2 * request->SpaceUsedLong();
    bool has_ended = false;
    absl::Status refusal;
    Advance([&] {
      mutex_.AssertHeld();
      absl::StatusOr<Share> share = grpc_.account().Take(bytes);
      // Other scenes may hold that memory for days, so it is no use sending the request again.
      if (has_joined_ && BusyLimit(share.status()) == kMemoryLimit)
        refusal = std::exchange(share, Share()).status();
      // With this code, the member resumes.
      if (!share.ok() && !ending_.has_value()) {
        ending_ = BusyLimit(share.status()).has_value()
                      ? absl::UnavailableError(share.status().message())
                      : share.status();
      }
      has_ended = ending_.has_value();
      if (!has_ended) unanswered_.push_back(*std::move(share));
    });
    if (has_ended) return;
    if (!refusal.ok()) {
      v1::SceneRequest bare;
      bare.set_serial(request->serial());
      request->Swap(&bare);
    }
    const SceneHost::Task task = [self = shared_from_this(), request, refusal](SceneRoom& room) {
      if (!self->has_ended()) room.Receive(self, std::move(*request), refusal);
    };
    if (std::exchange(has_joined_, true)) {
      Post(task);
    } else if (const absl::Status joined = Join(task); !joined.ok()) {
      End(joined);
    }
    Advance([&] {
      mutex_.AssertHeld();
      reading_ = false;
    });
  }

  absl::Status Join(const SceneHost::Task& task) {
    ASSIGN_OR_RETURN(const std::shared_ptr<const ServedTerrain> terrain, dispatcher_.Current());
    ASSIGN_OR_RETURN(const std::weak_ptr<SceneHost> host,
                     dispatcher_.scenes().Join(grpc_.scene().value_or(""), terrain, task));
    Advance([&] {
      mutex_.AssertHeld();
      host_ = host;
    });
    return absl::OkStatus();
  }

  void OnWriteDone(bool ok) override {
    bool is_drained = false;
    Advance([&] {
      mutex_.AssertHeld();
      writing_ = false;
      leaving_.Clear();
      grpc_.account().SetWaitsForClient(false);
      if (!ok) ending_ = absl::CancelledError("the client stopped reading");
      if (++written_ < unsent_.front()->messages.size()) return;
      written_ = 0;
      receipts_ -= unsent_.front()->is_receipt ? 1 : 0;
      unread_bytes_ -= unsent_.front()->bytes;
      unsent_.pop_front();
      is_drained = unsent_.empty();
    });
    // It may be owed a snapshot.
    if (is_drained) Post([](SceneRoom& /*room*/) {});
  }

  void OnCancel() override {
    End(absl::CancelledError("the call was cancelled"));
    lost_.request_stop();
  }

  void OnDone() override {
    const auto last_use = std::move(self_);
    lost_.request_stop();
    Advance([&] {
      mutex_.AssertHeld();
      unanswered_.clear();
      unsent_.clear();
      grpc_.account().Close();
    });
    Post([last_use](SceneRoom& room) { room.Lose(*last_use); });
  }

  // It makes no copy, and keeps the group for as long as gRPC keeps it.
  static grpc::ByteBuffer BufferOf(const std::shared_ptr<const MessageGroup>& group,
                                   size_t message) {
    using Owner = std::shared_ptr<const MessageGroup>;
    const std::string& bytes = group->messages[message];
    const grpc::Slice slice(
        const_cast<char*>(bytes.data()), bytes.size(),
        [](void* owner) { delete static_cast<Owner*>(owner); }, new Owner(group));
    return {&slice, 1};
  }

  bool has_ended() const {
    const MutexLock lock(mutex_);
    return ending_.has_value();
  }

  void Post(SceneHost::Task task) {
    MutexLock lock(mutex_);
    const std::shared_ptr<SceneHost> host = host_.lock();
    lock.unlock();
    if (host != nullptr) host->Post(std::move(task));
  }

  // Makes a change, and then starts whatever it allows. The operations start under the lock so that
  // none can follow Finish.
  template <typename Change>
  void Advance(Change change) {
    const MutexLock lock(mutex_);
    change();
    if (finished_) return;
    if (!writing_ && !unsent_.empty() && (!ending_.has_value() || ending_->ok())) {
      writing_ = true;
      leaving_ = BufferOf(unsent_.front(), written_);
      grpc_.account().SetWaitsForClient(true);
      StartWrite(&leaving_);
    }
    if (ending_.has_value()) {
      finished_ = !writing_;
      if (finished_) Finish(grpc_.Conclude(*ending_));
    } else if (!reading_ && unanswered_.size() < dispatcher_.limits().stream_requests_in_flight &&
               receipts_ < kMaxUnreadReceipts) {
      reading_ = true;
      StartRead(&arrived_);
    }
  }

  Dispatcher& dispatcher_;
  GrpcCall grpc_;
  std::shared_ptr<SceneReactor> self_;  // until gRPC is done with it
  std::stop_source lost_;
  // Only reads use these two.
  grpc::ByteBuffer arrived_;
  bool has_joined_ = false;

  mutable Mutex mutex_;
  std::weak_ptr<SceneHost> host_ ABSL_GUARDED_BY(mutex_);
  std::deque<Share> unanswered_ ABSL_GUARDED_BY(mutex_);
  std::deque<std::shared_ptr<const MessageGroup>> unsent_ ABSL_GUARDED_BY(mutex_);
  size_t written_ ABSL_GUARDED_BY(mutex_) = 0;  // of the first one's messages
  size_t unread_bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  grpc::ByteBuffer leaving_ ABSL_GUARDED_BY(mutex_);
  size_t receipts_ ABSL_GUARDED_BY(mutex_) = 0;
  bool reading_ ABSL_GUARDED_BY(mutex_) = false;
  bool writing_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  bool finished_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ridgeline
