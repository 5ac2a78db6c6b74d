// Built on a completion queue that the caller's own thread drives. A read is always outstanding, so
// waiting to send cannot deadlock with a server that is waiting for its replies to be read.
//
// Messages are kept, as the bytes that were sent, until they are answered.
#include <grpcpp/completion_queue.h>
#include <grpcpp/generic/generic_stub.h>

#include <deque>
#include <utility>

#include "clients/cpp/connection.h"
#include "clients/cpp/splitting.h"
#include "proto/continues.h"

namespace ridgeline {
namespace {

// One call of those that a stream may take.
template <typename Response>
class Attempt {
 public:
  Attempt(const Connection& connection, const std::string& method, std::optional<Deadline> deadline)
      : request_id_(connection.Configure(context_, deadline)) {
    call_ = grpc::TemplatedGenericStub<grpc::ByteBuffer, Response>(connection.channel())
                .PrepareCall(&context_, method, &queue_);
    call_->StartCall(&call_);
  }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  ~Attempt() { CancelAndDrain(context_, queue_); }

  const std::string& request_id() const { return request_id_; }
  bool can_write() const { return can_write_; }
  void Write(const grpc::ByteBuffer& message) {
    can_write_ = false;
    call_->Write(message, &can_write_);
  }

  // Handles one event. Returns false if the deadline comes first.
  bool Advance(Deadline deadline) {
    void* tag = nullptr;
    bool ok = false;
    if (queue_.AsyncNext(&tag, &ok, deadline) != grpc::CompletionQueue::GOT_EVENT) return false;
    if (tag == &can_write_) {
      can_write_ = ok && !is_finishing_;  // If it failed, so will a read, after any replies.
    } else if (tag == &final_status_) {
      ending_ = final_status_;
    } else if (ok) {
      tag == &incoming_ ? TakeIncoming() : void(can_write_ = true);
      call_->Read(&incoming_, &incoming_);
    } else {
      can_write_ = false;
      is_finishing_ = true;
      call_->Finish(&final_status_, &final_status_);
    }
    return true;
  }

  std::optional<Response> TakeReply() { return std::exchange(reply_, std::nullopt); }
  const std::optional<grpc::Status>& ending() const { return ending_; }

 private:
  void TakeIncoming() {
    const bool continues = Continues(incoming_);
    if constexpr (requires { incoming_.more(); }) incoming_.clear_more();
    if (arriving_.has_value()) {
      arriving_->MergeFrom(incoming_);
    } else {
      arriving_ = std::move(incoming_);
    }
    if (!continues) reply_ = std::exchange(arriving_, std::nullopt);
  }

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  const std::string request_id_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<grpc::ByteBuffer, Response>> call_;
  bool can_write_ = false;
  bool is_finishing_ = false;
  Response incoming_;
  std::optional<Response> arriving_;  // whose last message has not come
  std::optional<Response> reply_;
  grpc::Status final_status_;
  std::optional<grpc::Status> ending_;
};

template <typename Request, typename Response>
class ResendingStream final : public Stream<Request, Response> {
 public:
  ResendingStream(std::shared_ptr<const Connection> connection, const char* method,
                  std::optional<Deadline> deadline)
      : connection_(std::move(connection)),
        method_(absl::StrCat("/", v1::TerrainService::service_full_name(), "/", method)),
        deadline_(deadline),
        attempt_(std::in_place, *connection_, method_, deadline_) {}

  absl::Status Send(const Request& request) override {
    const Deadline deadline = connection_->NextDeadline();
    size_t parts = 0;
    absl::Status sent =
        Split(request, connection_->options().max_items_per_message, [&](const Request& part) {
          if (!Continues(part)) ++parts;
          return Write(part, deadline);
        });
    if (sent.ok() && parts > 0) parts_of_request_.push_back(parts);
    return sent;
  }

  absl::StatusOr<Response> Receive() override {
    if (parts_of_request_.empty()) {
      return failure_.ok() ? absl::FailedPreconditionError("no request is in flight") : failure_;
    }
    const size_t parts = parts_of_request_.front();
    parts_of_request_.pop_front();
    if (!Await(connection_->NextDeadline(), [&] { return replies_.size() >= parts; })) {
      replies_.clear();
      return failure_;
    }
    Response reply = std::move(replies_.front());
    absl::Status joined;
    for (size_t i = 1; i < parts; ++i)
      joined.Update(Append<Response>(std::move(replies_[i]), reply));
    replies_.erase(replies_.begin(), replies_.begin() + parts);
    if (!joined.ok()) return joined;
    return reply;
  }

  size_t in_flight() const override { return parts_of_request_.size(); }

 private:
  struct Message {
    grpc::ByteBuffer bytes;
    bool continues = false;
  };

  absl::Status Write(const Request& part, Deadline deadline) {
    if (!failure_.ok()) return failure_;
    Message& message = unanswered_.emplace_back(Message{.continues = Continues(part)});
    bool owns_buffer = false;
    if (!grpc::SerializationTraits<Request>::Serialize(part, &message.bytes, &owns_buffer).ok())
      return failure_ = absl::ResourceExhaustedError("one message cannot hold over 2 GiB");
    const auto is_written = [this] {
      return unanswered_.empty() || (written_ == unanswered_.size() && attempt_->can_write());
    };
    return Await(deadline, is_written) ? absl::OkStatus() : failure_;
  }

  // Returns false, with failure_ set, if the stream fails or the deadline passes first.
  template <typename Condition>
  bool Await(Deadline deadline, Condition holds) {
    while (!holds()) {
      if (!failure_.ok()) return false;
      if (written_ < unanswered_.size() && attempt_->can_write())
        attempt_->Write(unanswered_[written_++].bytes);
      if (!attempt_->Advance(deadline)) {
        Fail(connection_->Explain({grpc::StatusCode::DEADLINE_EXCEEDED, ""},
                                  attempt_->request_id()));
      } else if (std::optional<Response> reply = attempt_->TakeReply()) {
        Take(*std::move(reply));
      } else if (attempt_->ending().has_value()) {
        Reconnect(std::min(deadline, deadline_.value_or(deadline)));
      }
    }
    return true;
  }

  void Take(Response reply) {
    if (const absl::Status same = connection_->CheckTerrain(reply.terrain_hash()); !same.ok())
      return Fail(same);
    replies_.push_back(std::move(reply));
    attempts_ = 1;
    for (bool continues = true; continues && written_ > 0; --written_) {
      continues = unanswered_.front().continues;
      unanswered_.pop_front();
    }
  }

  void Reconnect(Deadline deadline) {
    const grpc::Status status = *attempt_->ending();
    if (status.ok()) return Fail(absl::InternalError("the server ended the stream early"));
    if (!connection_->PauseToRetry(attempts_++, status, deadline))
      return Fail(connection_->Explain(status, attempt_->request_id()));
    attempt_.emplace(*connection_, method_, deadline_);
    written_ = 0;
  }

  void Fail(const absl::Status& status) {
    failure_ = status;
    attempt_.reset();
    written_ = 0;
  }

  const std::shared_ptr<const Connection> connection_;
  const std::string method_;
  const std::optional<Deadline> deadline_;
  std::optional<Attempt<Response>> attempt_;  // until it fails
  int attempts_ = 1;                          // since the last reply

  std::deque<Message> unanswered_;
  size_t written_ = 0;  // of those, on this attempt
  std::deque<size_t> parts_of_request_;
  std::deque<Response> replies_;
  absl::Status failure_;
};

}  // namespace

std::unique_ptr<SightStream> StreamSight(std::shared_ptr<const Connection> connection,
                                         std::optional<Deadline> deadline) {
  return std::make_unique<ResendingStream<v1::CheckSightRequest, v1::CheckSightResponse>>(
      std::move(connection), "StreamSight", deadline);
}

std::unique_ptr<RouteCostStream> StreamRouteCosts(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline) {
  return std::make_unique<ResendingStream<v1::CostRoutesRequest, v1::CostRoutesResponse>>(
      std::move(connection), "StreamRouteCosts", deadline);
}

std::unique_ptr<CollisionStream> StreamCollisions(std::shared_ptr<const Connection> connection,
                                                  std::optional<Deadline> deadline) {
  return std::make_unique<
      ResendingStream<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>>(
      std::move(connection), "StreamCollisions", deadline);
}

}  // namespace ridgeline
