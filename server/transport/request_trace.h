// A RequestTrace follows one request to its answer, for the metrics, the log and the recording. It
// is for one thread at a time.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "server/monitoring/metrics.h"
#include "server/recording/recorder.h"
#include "server/rpc/methods.h"

namespace ridgeline {

class RequestTrace {
 public:
  // All three must outlast it. `recorder` may be null.
  RequestTrace(MethodMetrics& metrics, const Caller& caller, Recorder* recorder);

  const std::shared_ptr<WorkMeter>& meter() const { return meter_; }

  // These return the message's size. The request's time counts from its last message.
  size_t AddRequest(const google::protobuf::Message& message);
  size_t AddReply(const google::protobuf::Message& message);
  void NoteWorld(const SceneView& view);
  void End(const absl::Status& status, size_t queries);

 private:
  using Clock = std::chrono::steady_clock;

  MethodMetrics& metrics_;
  const Caller& caller_;
  Recorder* const recorder_;
  const std::shared_ptr<WorkMeter> meter_ = std::make_shared<WorkMeter>();
  Clock::time_point start_ = Clock::now();
  size_t request_bytes_ = 0;
  size_t reply_bytes_ = 0;
  std::optional<recording::RecordedCall> recorded_;
};

}  // namespace ridgeline
