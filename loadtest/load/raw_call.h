// A RawCall is a call of any method, whose messages stay as bytes.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/client_callback.h>

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "clients/cpp/connection.h"

namespace ridgeline::load {

grpc::Slice Flatten(const grpc::ByteBuffer& message);
inline std::string_view View(const grpc::Slice& slice) {
  return {reinterpret_cast<const char*>(slice.begin()), slice.size()};
}

// Safe to use from any thread, even once it has ended.
class RawCall final : public grpc::ClientBidiReactor<grpc::ByteBuffer, grpc::ByteBuffer> {
 public:
  // They run one at a time, and never on a thread that is in one of this class's functions.
  struct Listener {
    std::function<void(std::string_view reply)> on_reply;
    std::function<void(const absl::Status&)> on_end;
  };

  static std::shared_ptr<RawCall> Start(const Connection& connection, const std::string& method,
                                        std::optional<Deadline> deadline, Listener listener);

  void Write(const std::string& message, bool is_last = false);
  void Cancel() { context_.TryCancel(); }

 private:
  RawCall(Connection connection, Listener listener)
      : connection_(std::move(connection)), listener_(std::move(listener)) {}

  void WriteNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void OnWriteDone(bool ok) override;
  void OnReadDone(bool ok) override;
  void OnDone(const grpc::Status& status) override;

  const Connection connection_;
  Listener listener_;
  std::shared_ptr<RawCall> self_;  // until gRPC is done with it
  grpc::ClientContext context_;
  std::string request_id_;
  grpc::ByteBuffer reply_;

  Mutex mutex_;
  std::deque<std::pair<grpc::ByteBuffer, bool>> unsent_ ABSL_GUARDED_BY(mutex_);
  bool is_writing_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_open_ ABSL_GUARDED_BY(mutex_) = true;
};

}  // namespace ridgeline::load
