// SceneCall: one JoinScene stream, on a completion queue that the caller's own thread drives. Not
// for users of the library.
#pragma once

#include <grpcpp/completion_queue.h>

#include <deque>
#include <memory>
#include <optional>
#include <string>

#include "clients/cpp/connection.h"

namespace ridgeline {

class SceneCall {
 public:
  SceneCall(const Connection& connection, bool waits_for_server, v1::SceneRequest first);
  SceneCall(const SceneCall&) = delete;
  SceneCall& operator=(const SceneCall&) = delete;
  ~SceneCall();

  // It goes out during Read.
  void Write(v1::SceneRequest request);
  // The next whole response. Empty if the deadline passes first, or if the call has ended.
  std::optional<v1::SceneResponse> Read(Deadline deadline);
  const std::optional<grpc::Status>& ending() const { return ending_; }
  const std::string& request_id() const { return request_id_; }

 private:
  void WriteNext();

  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  const std::string request_id_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::SceneRequest, v1::SceneResponse>> call_;
  // An operation's tag is the address of what it works on.
  std::deque<v1::SceneRequest> unsent_;
  v1::SceneResponse incoming_;
  grpc::Status final_status_;

  bool can_write_ = false;
  v1::SceneResponse arriving_;  // whose last message has not come
  std::optional<grpc::Status> ending_;
};

}  // namespace ridgeline
