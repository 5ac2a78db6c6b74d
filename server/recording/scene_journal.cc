#include "server/recording/scene_journal.h"

#include <utility>

#include "terrain/world.h"

namespace ridgeline {
namespace {

using recording::SceneStep;

// Ticks, poses and leaving are steps of their own.
v1::SceneRequest ChangeAlone(v1::SceneRequest request) {
  request.clear_serial();
  request.clear_advance_to_s();
  request.clear_want_poses();
  request.clear_leave();
  return request;
}

}  // namespace

void SceneJournal::BeginRun() {
  run_ = recorder_.NewRun();
  is_repeatable_ = true;
}

void SceneJournal::Join(const Deed& deed, const v1::Frame& frame, const v1::SceneRequest& request) {
  if (!recorder_.is_on()) return;
  v1::SceneRequest step = ChangeAlone(request);
  step.mutable_join()->set_member(deed.member);
  *step.mutable_join()->mutable_frame() = frame;
  Add(SceneStep::JOIN, deed, step);
}

void SceneJournal::Change(const Deed& deed, const v1::SceneRequest& request,
                          const absl::Status& outcome) {
  // One that was refused changed nothing, and in a replay it might not be refused.
  if (!recorder_.is_on() || !recording::IsRepeatable(outcome)) return;
  const v1::SceneRequest step = ChangeAlone(request);
  if (step.ByteSizeLong() > 0) Add(SceneStep::CHANGE, deed, step, {}, outcome);
}

void SceneJournal::Leave(const Deed& deed) {
  v1::SceneRequest step;
  step.set_leave(true);
  Add(SceneStep::LEAVE, deed, step);
}

void SceneJournal::Restore(const Deed& deed, v1::SceneResume resume) {
  v1::SceneRequest step;
  resume.clear_unanswered();
  *step.mutable_join()->mutable_resume() = std::move(resume);
  Add(SceneStep::RESTORE, deed, step);
}

void SceneJournal::Tick(const Deed& deed, std::span<const std::string> report) {
  v1::SceneRequest step;
  step.set_advance_to_s(deed.scene.time_s());
  Add(SceneStep::TICK, deed, step, report);
}

void SceneJournal::Poses(const Deed& deed, std::span<const std::string> poses) {
  v1::SceneRequest step;
  step.set_want_poses(true);
  Add(SceneStep::CHANGE, deed, step, poses);
}

void SceneJournal::Add(SceneStep::Kind kind, const Deed& deed, const v1::SceneRequest& request,
                       std::span<const std::string> replies, const absl::Status& outcome) {
  if (!recorder_.is_on()) return;
  recording::Entry entry;
  SceneStep& step = *entry.mutable_step();
  step.set_kind(kind);
  step.set_run(run_);
  step.set_scene(name_);
  step.set_member(deed.member);
  step.set_client(deed.client);
  step.set_request(request.SerializeAsString());
  step.set_edit_number(deed.scene.edit_number());
  step.set_tick(deed.scene.tick());

  recording::RecordedAnswer& answer = *step.mutable_answer();
  answer.set_code(static_cast<int>(outcome.code()));
  answer.set_is_repeatable(is_repeatable_);
  for (const std::string& reply : replies)
    answer.set_digest(recording::Digest("JoinScene", reply, answer.digest()));
  answer.set_terrain_hash(deed.scene.world()->content_hash());
  answer.set_duration_s(std::chrono::duration<double>(Recorder::Clock::now() - deed.began).count());
  answer.set_queries(kind == SceneStep::TICK ? deed.scene.entities() : request.motions_size());
  recorder_.Add(deed.began, std::move(entry));
}

}  // namespace ridgeline
