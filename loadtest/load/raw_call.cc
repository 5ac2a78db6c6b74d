#include "loadtest/load/raw_call.h"

#include <grpcpp/generic/generic_stub.h>

#include <utility>

#include "absl/strings/str_cat.h"

namespace ridgeline::load {

grpc::Slice Flatten(const grpc::ByteBuffer& message) {
  grpc::Slice whole;
  if (!message.TrySingleSlice(&whole).ok() && !message.DumpToSingleSlice(&whole).ok()) return {};
  return whole;
}

std::shared_ptr<RawCall> RawCall::Start(const Connection& connection, const std::string& method,
                                        std::optional<Deadline> deadline, Listener listener) {
  std::shared_ptr<RawCall> call(new RawCall(connection, std::move(listener)));
  call->self_ = call;
  call->request_id_ = connection.Configure(call->context_, deadline);
  grpc::GenericStub(connection.channel())
      .PrepareBidiStreamingCall(
          &call->context_, absl::StrCat("/", v1::TerrainService::service_full_name(), "/", method),
          {}, call.get());
  call->AddHold();  // for the writes that other threads start
  call->StartRead(&call->reply_);
  call->StartCall();
  return call;
}

void RawCall::Write(const std::string& message, bool is_last) {
  const grpc::Slice copy(message);
  const MutexLock lock(mutex_);
  unsent_.emplace_back(grpc::ByteBuffer(&copy, 1), is_last);
  WriteNext();
}

void RawCall::WriteNext() {
  if (is_writing_ || !is_open_ || unsent_.empty()) return;
  is_writing_ = true;
  const auto& [message, is_last] = unsent_.front();
  is_last ? StartWriteLast(&message, {}) : StartWrite(&message);
}

void RawCall::OnWriteDone(bool ok) {
  const MutexLock lock(mutex_);
  is_writing_ = !ok;
  unsent_.pop_front();
  WriteNext();
}

void RawCall::OnReadDone(bool ok) {
  if (ok) {
    listener_.on_reply(View(Flatten(reply_)));
    return StartRead(&reply_);
  }
  MutexLock lock(mutex_);
  is_open_ = false;
  lock.unlock();
  RemoveHold();
}

void RawCall::OnDone(const grpc::Status& status) {
  const Listener listener = std::move(listener_);
  const absl::Status ending =
      status.ok() ? absl::OkStatus() : connection_.Explain(status, request_id_);
  std::exchange(self_, nullptr).reset();
  listener.on_end(ending);
}

}  // namespace ridgeline::load
