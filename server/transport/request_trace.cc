#include "server/transport/request_trace.h"

#include <climits>
#include <utility>

namespace ridgeline {

RequestTrace::RequestTrace(MethodMetrics& metrics, const Caller& caller, Recorder* recorder)
    : metrics_(metrics), caller_(caller), recorder_(recorder) {
  if (recorder != nullptr && recorder->TakesCall()) recorded_.emplace();
}

size_t RequestTrace::AddRequest(const google::protobuf::Message& message) {
  start_ = Clock::now();
  const size_t bytes = message.ByteSizeLong();
  request_bytes_ += bytes;
  if (recorded_.has_value()) message.SerializeToString(recorded_->add_messages());
  return bytes;
}

size_t RequestTrace::AddReply(const google::protobuf::Message& message) {
  const size_t bytes = message.ByteSizeLong();
  reply_bytes_ += bytes;
  if (recorded_.has_value() && bytes <= INT_MAX) {
    recording::RecordedAnswer& answer = *recorded_->mutable_answer();
    answer.set_digest(
        recording::Digest(metrics_.name(), message.SerializeAsString(), answer.digest()));
  }
  return bytes;
}

void RequestTrace::NoteWorld(const SceneView& view) {
  if (!recorded_.has_value()) return;
  recorded_->set_run(view.run);
  recorded_->set_edit_number(view.edit_number);
  recorded_->mutable_answer()->set_terrain_hash(view.world->content_hash());
}

void RequestTrace::End(const absl::Status& status, size_t queries) {
  SearchTimer::Flush();
  const std::chrono::duration<double> elapsed = Clock::now() - start_;
  metrics_.Record({caller_, status, status.ok() ? queries : 0, elapsed, meter_.get(),
                   request_bytes_, reply_bytes_});
  // One that never found its terrain or scene did no work, and could not be repeated.
  if (!recorded_.has_value() || recorded_->answer().terrain_hash().empty()) return;
  recorded_->set_method(metrics_.name());
  recorded_->set_client(caller_.client);
  recorded_->set_scene(caller_.scene);
  recorded_->set_request_id(caller_.request_id);
  recording::RecordedAnswer& answer = *recorded_->mutable_answer();
  answer.set_code(static_cast<int>(status.code()));
  answer.set_is_repeatable(recording::IsRepeatable(status));
  answer.set_duration_s(elapsed.count());
  answer.set_queries(queries);
  recording::Entry entry;
  *entry.mutable_call() = *std::exchange(recorded_, std::nullopt);
  recorder_->Add(start_, std::move(entry));
}

}  // namespace ridgeline
