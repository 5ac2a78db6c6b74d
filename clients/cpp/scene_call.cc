#include "clients/cpp/scene_call.h"

#include <utility>

namespace ridgeline {

SceneCall::SceneCall(const Connection& connection, bool waits_for_server, v1::SceneRequest first)
    : request_id_(connection.Configure(context_, std::nullopt)) {
  if (waits_for_server) context_.set_wait_for_ready(true);
  unsent_.push_back(std::move(first));
  call_ = connection.stub().AsyncJoinScene(&context_, &queue_, &call_);
}

SceneCall::~SceneCall() { CancelAndDrain(context_, queue_); }

void SceneCall::Write(v1::SceneRequest request) {
  unsent_.push_back(std::move(request));
  WriteNext();
}

void SceneCall::WriteNext() {
  if (!can_write_ || unsent_.empty()) return;
  can_write_ = false;
  call_->Write(unsent_.front(), &unsent_);
}

std::optional<v1::SceneResponse> SceneCall::Read(Deadline deadline) {
  void* tag = nullptr;
  bool ok = false;
  while (!ending_.has_value() &&
         queue_.AsyncNext(&tag, &ok, deadline) == grpc::CompletionQueue::GOT_EVENT) {
    if (tag == &final_status_) {
      ending_ = final_status_;
    } else if (tag == &unsent_) {
      // If it failed, so will a read.
      unsent_.pop_front();
      can_write_ = ok;
      WriteNext();
    } else if (!ok) {
      call_->Finish(&final_status_, &final_status_);
    } else if (tag == &call_) {
      can_write_ = true;
      WriteNext();
      call_->Read(&incoming_, &incoming_);
    } else {
      const bool is_whole = !incoming_.more();
      incoming_.clear_more();
      arriving_.MergeFrom(incoming_);
      call_->Read(&incoming_, &incoming_);
      if (is_whole) return std::exchange(arriving_, {});
    }
  }
  return std::nullopt;
}

}  // namespace ridgeline
