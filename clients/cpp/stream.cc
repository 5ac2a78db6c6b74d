// Built on a completion queue that the caller's own thread drives. A read is always outstanding, so
// waiting to send cannot deadlock with a server that is waiting for its replies to be read.
#include <grpcpp/completion_queue.h>

#include <deque>
#include <utility>

#include "clients/cpp/connection.h"
#include "clients/cpp/splitting.h"

namespace ridgeline {
namespace {

// Whether the next message belongs with this one.
template <typename Message>
bool Continues([[maybe_unused]] const Message& message) {
  if constexpr (requires { message.more(); }) return message.more();
  return false;
}

template <typename Request, typename Response>
class QueueStream final : public Stream<Request, Response> {
 public:
  using Call = std::unique_ptr<grpc::ClientAsyncReaderWriter<Request, Response>>;
  using Method = Call (v1::TerrainService::Stub::*)(grpc::ClientContext*, grpc::CompletionQueue*,
                                                    void*);

  QueueStream(std::shared_ptr<const Connection> connection, Method method,
              std::optional<Deadline> deadline)
      : connection_(std::move(connection)) {
    connection_->Configure(context_, deadline);
    call_ = (connection_->stub().*method)(&context_, &queue_, Begin(starting_));
  }

  ~QueueStream() override {
    context_.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
    }
  }

  absl::Status Send(const Request& request) override {
    const Deadline deadline = connection_->NextDeadline();
    size_t messages = 0;
    absl::Status sent =
        Split(request, connection_->options().max_items_per_message, [&](const Request& part) {
          if (!Continues(part)) ++messages;
          return Write(part, deadline);
        });
    if (sent.ok() && messages > 0) messages_of_request_.push_back(messages);
    return sent;
  }

  absl::StatusOr<Response> Receive() override {
    if (messages_of_request_.empty()) {
      return failure_.ok() ? absl::FailedPreconditionError("no request is in flight") : failure_;
    }
    const size_t messages = messages_of_request_.front();
    messages_of_request_.pop_front();
    if (!Await(connection_->NextDeadline(), [&] { return replies_.size() >= messages; })) {
      replies_.clear();
      return failure_;
    }
    Response reply = std::move(replies_.front());
    replies_.pop_front();
    for (size_t i = 1; i < messages; ++i) {
      reply.MergeFrom(replies_.front());
      replies_.pop_front();
    }
    return reply;
  }

  size_t in_flight() const override { return messages_of_request_.size(); }

 private:
  // An operation's tag is the flag that says it is outstanding.
  static void* Begin(bool& outstanding) {
    outstanding = true;
    return &outstanding;
  }

  absl::Status Write(const Request& message, Deadline deadline) {
    if (!Await(deadline, [&] { return !starting_ && !broken_; })) return failure_;
    call_->Write(message, Begin(writing_));
    if (!Await(deadline, [&] { return !writing_ && !broken_; })) return failure_;

    return absl::OkStatus();
  }

  // Returns false, with failure_ set, if the call ends or the deadline passes first.
  template <typename Condition>
  bool Await(Deadline deadline, Condition holds) {
    while (!holds()) {
      if (!failure_.ok()) return false;
      void* tag = nullptr;
      bool ok = false;
      if (queue_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::GOT_EVENT) {
        *static_cast<bool*>(tag) = false;
        Continue(tag, ok);
      } else {
        context_.TryCancel();
        broken_ = true;
        failure_ = connection_->Explain({grpc::StatusCode::DEADLINE_EXCEEDED, ""});
      }
    }
    return true;
  }

  void Continue(const void* tag, bool ok) {
    broken_ = broken_ || !ok;
    if (tag == &writing_) return;  // If it failed, so will a read, after any replies still to come.
    if (tag == &finishing_) {
      failure_ = final_status_.ok() ? absl::InternalError("the server ended the stream early")
                                    : connection_->Explain(final_status_);
    } else if (ok) {
      if (tag == &reading_) TakeIncoming();
      call_->Read(&incoming_, Begin(reading_));
    } else {
      call_->Finish(&final_status_, Begin(finishing_));
    }
  }

  void TakeIncoming() {
    const bool continues = Continues(incoming_);
    if constexpr (requires { incoming_.more(); }) incoming_.clear_more();
    if (arriving_.has_value()) {
      arriving_->MergeFrom(incoming_);
    } else {
      arriving_ = std::move(incoming_);
    }
    if (!continues) replies_.push_back(*std::exchange(arriving_, std::nullopt));
  }

  const std::shared_ptr<const Connection> connection_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  bool starting_ = false;
  bool writing_ = false;
  bool reading_ = false;
  bool finishing_ = false;
  Call call_;

  std::deque<size_t> messages_of_request_;
  Response incoming_;
  std::optional<Response> arriving_;  // whose last message has not come
  std::deque<Response> replies_;
  bool broken_ = false;
  grpc::Status final_status_;
  absl::Status failure_;
};

}  // namespace

std::unique_ptr<SightStream> StreamSight(std::shared_ptr<const Connection> connection,
                                         std::optional<Deadline> deadline) {
  return std::make_unique<QueueStream<v1::CheckSightRequest, v1::CheckSightResponse>>(
      std::move(connection), &v1::TerrainService::Stub::AsyncStreamSight, deadline);
}

std::unique_ptr<RouteCostStream> StreamRouteCosts(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline) {
  return std::make_unique<QueueStream<v1::CostRoutesRequest, v1::CostRoutesResponse>>(
      std::move(connection), &v1::TerrainService::Stub::AsyncStreamRouteCosts, deadline);
}

std::unique_ptr<CollisionStream> StreamCollisions(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline) {
  return std::make_unique<QueueStream<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>>(
      std::move(connection), &v1::TerrainService::Stub::AsyncStreamCollisions, deadline);
}

}  // namespace ridgeline
