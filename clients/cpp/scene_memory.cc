#include "clients/cpp/scene_memory.h"

#include <algorithm>

namespace ridgeline {

namespace {

// The last of them that has had an event, or else their end.
auto LastTold(const std::vector<v1::Journey>& journeys, const SceneState& state) {
  const auto found =
      std::find_if(journeys.rbegin(), journeys.rend(), [&](const v1::Journey& journey) {
        const auto event = state.routes.find(journey.entity());
        return event != state.routes.end() && event->second.journey_id() == journey.id();
      });
  return found == journeys.rend() ? journeys.end() : found.base() - 1;
}

}  // namespace

void SceneMemory::Remember(const v1::SceneRequest& request, const SceneState& state) {
  for (const uint64_t id : request.remove_entities()) entities.erase(id);
  for (const v1::SceneEntity& entity : request.entities()) entities[entity.id()].spec = entity;
  for (const v1::EntityMotion& motion : request.motions()) {
    Entity& own = entities[motion.id()];
    own.motion.emplace(motion).clear_jumps();
    own.journeys.clear();
  }
  for (const v1::Journey& journey : request.journeys()) {
    std::vector<v1::Journey>& own = entities[journey.entity()].journeys;
    if (!journey.has_goal()) own.clear();
    own.push_back(journey);
    if (const auto told = LastTold(own, state); told != own.end()) own.erase(own.begin(), told);
  }
  for (const std::string& name : request.remove_questions()) questions.erase(name);
  for (const v1::SceneQuestion& question : request.questions())
    questions[question.name()] = question;
}

v1::SceneRequest SceneMemory::Resumption(const v1::SceneJoin& join, const SceneState& state) const {
  v1::SceneRequest request;
  for (const auto& [id, own] : entities) {
    *request.add_entities() = own.spec;
    if (own.motion.has_value()) *request.add_motions() = *own.motion;
    const auto told = LastTold(own.journeys, state);
    for (auto next = told == own.journeys.end() ? own.journeys.begin() : told;
         next != own.journeys.end(); ++next) {
      v1::Journey& journey = *request.add_journeys() = *next;
      if (next == told) *journey.mutable_resumed() = state.routes.at(id);
    }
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
