// Built on a completion queue that the caller's own thread drives. A read is always outstanding, so
// waiting to send cannot deadlock with a server that is waiting for its replies to be read.
#include <grpcpp/completion_queue.h>

#include <deque>
#include <utility>

#include "clients/cpp/connection.h"
#include "clients/cpp/splitting.h"

namespace ridgeline {
namespace {

class QueueStream final : public SightStream {
 public:
  QueueStream(std::shared_ptr<const Connection> connection, std::optional<Deadline> deadline)
      : connection_(std::move(connection)) {
    connection_->Configure(context_, deadline);
    call_ = connection_->stub().AsyncStreamSight(&context_, &queue_, Begin(starting_));
  }

  ~QueueStream() override {
    context_.TryCancel();
    queue_.Shutdown();
    void* tag = nullptr;
    bool ok = false;
    while (queue_.Next(&tag, &ok)) {
    }
  }

  absl::Status Send(const v1::CheckSightRequest& request) override {
    const Deadline deadline = connection_->NextDeadline();
    const int lines = request.observers().x_size();
    const int most = connection_->options().max_items_per_message;
    if (lines <= most) return Write(request, deadline, /*completes=*/1);

    for (const v1::Points* ends : {&request.observers(), &request.targets()}) {
      if (absl::Status whole = CheckColumns(*ends, lines); !whole.ok()) return whole;
    }
    v1::CheckSightRequest part;
    *part.mutable_frame() = request.frame();
    *part.mutable_options() = request.options();
    part.set_want_hits(request.want_hits());
    for (int first = 0; first < lines; first += most) {
      CopySlice(request.observers(), first, most, *part.mutable_observers());
      CopySlice(request.targets(), first, most, *part.mutable_targets());
      const bool is_last = lines - first <= most;
      if (absl::Status sent = Write(part, deadline, is_last ? first / most + 1 : 0); !sent.ok())
        return sent;
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::CheckSightResponse> Receive() override {
    if (messages_of_request_.empty()) {
      return failure_.ok() ? absl::FailedPreconditionError("no request is in flight") : failure_;
    }
    const size_t messages = messages_of_request_.front();
    messages_of_request_.pop_front();
    if (!Await(connection_->NextDeadline(), [&] { return replies_.size() >= messages; })) {
      replies_.clear();
      return failure_;
    }
    v1::CheckSightResponse reply = std::move(replies_.front());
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

  // `completes` is the number of messages in the request that this one ends, or else 0.
  absl::Status Write(const v1::CheckSightRequest& message, Deadline deadline, size_t completes) {
    if (!Await(deadline, [&] { return !starting_ && !broken_; })) return failure_;
    call_->Write(message, Begin(writing_));
    if (!Await(deadline, [&] { return !writing_ && !broken_; })) return failure_;
    if (completes > 0) messages_of_request_.push_back(completes);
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
      if (tag == &reading_) replies_.push_back(std::move(incoming_));
      call_->Read(&incoming_, Begin(reading_));
    } else {
      call_->Finish(&final_status_, Begin(finishing_));
    }
  }

  const std::shared_ptr<const Connection> connection_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  bool starting_ = false;
  bool writing_ = false;
  bool reading_ = false;
  bool finishing_ = false;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::CheckSightRequest, v1::CheckSightResponse>>
      call_;

  std::deque<size_t> messages_of_request_;
  v1::CheckSightResponse incoming_;
  std::deque<v1::CheckSightResponse> replies_;
  bool broken_ = false;
  grpc::Status final_status_;
  absl::Status failure_;
};

}  // namespace

std::unique_ptr<SightStream> OpenStream(std::shared_ptr<const Connection> connection,
                                        std::optional<Deadline> deadline) {
  return std::make_unique<QueueStream>(std::move(connection), deadline);
}

}  // namespace ridgeline
