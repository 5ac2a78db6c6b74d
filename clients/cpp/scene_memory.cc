#include "clients/cpp/scene_memory.h"

namespace ridgeline {

void SceneMemory::Remember(const v1::SceneRequest& request) {
  for (const uint64_t id : request.remove_entities()) entities.erase(id);
  for (const v1::SceneEntity& entity : request.entities()) entities[entity.id()].first = entity;
  for (const v1::EntityMotion& motion : request.motions()) {
    (entities[motion.id()].second = motion).clear_jumps();
  }
  for (const std::string& name : request.remove_questions()) questions.erase(name);
  for (const v1::SceneQuestion& question : request.questions())
    questions[question.name()] = question;
}

v1::SceneRequest SceneMemory::Resumption(const v1::SceneJoin& join, const SceneState& state) const {
  v1::SceneRequest request;
  for (const auto& [id, own] : entities) {
    *request.add_entities() = own.first;
    *request.add_motions() = own.second;
  }
  for (const auto& [name, question] : questions) *request.add_questions() = question;
  *request.mutable_join() = join;
  v1::SceneResume& resume = *request.mutable_join()->mutable_resume();
  resume.set_terrain_hash(terrain_hash);
  resume.set_next_terrain_hash(roster.next_terrain_hash());
  resume.set_run_id(run_id);
  resume.set_tick(state.tick);
  resume.set_time_s(state.time_s);
  *resume.mutable_members() = roster.members();
  *resume.mutable_edits() = edits.AsOne();
  for (const auto& [question, in_force] : state.collisions) {
    v1::CollisionAnswer& answer = *resume.add_collisions();
    answer.set_question(question);
    for (const auto& [id, collision] : in_force) *answer.add_events() = collision;
  }
  return request;
}

}  // namespace ridgeline
