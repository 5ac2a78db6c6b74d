#include "ridgeline/scene_state.h"

#include <algorithm>

namespace ridgeline {
namespace {

template <typename Visit>
void ForEachPair(const v1::SightPairs& pairs, Visit visit) {
  for (int i = 0; i < std::min(pairs.observers_size(), pairs.targets_size()); ++i) {
    visit(std::pair(pairs.observers(i), pairs.targets(i)));
  }
}

// Calls `compare(question, before, after)` for each question whose answer is in either map.
template <typename Answer, typename Compare>
void CompareAnswers(const std::map<std::string, Answer>& before,
                    const std::map<std::string, Answer>& after, Compare compare) {
  std::set<std::string> questions;
  for (const auto* answers : {&before, &after}) {
    for (const auto& [question, answer] : *answers) questions.insert(question);
  }
  const Answer none;
  for (const std::string& question : questions) {
    compare(question, before.contains(question) ? before.at(question) : none,
            after.contains(question) ? after.at(question) : none);
  }
}

template <typename Message>
void AddIfAny(const std::string& question, Message answer,
              google::protobuf::RepeatedPtrField<Message>& answers) {
  if (answer.ByteSizeLong() == 0) return;
  answer.set_question(question);
  answers.Add(std::move(answer));
}

v1::SightAnswer Difference(const SceneState::Pairs& before, const SceneState::Pairs& after) {
  v1::SightAnswer answer;
  for (const bool gains : {false, true}) {
    for (const auto& pair : gains ? after : before) {
      if ((gains ? before : after).contains(pair)) continue;
      v1::SightPairs& pairs = *(gains ? answer.mutable_gained() : answer.mutable_lost());
      pairs.add_observers(pair.first);
      pairs.add_targets(pair.second);
    }
  }
  return answer;
}

v1::CollisionAnswer Difference(const SceneState::Collisions& before,
                               const SceneState::Collisions& after, double time_s) {
  v1::CollisionAnswer answer;
  for (const auto& [id, collision] : before) {
    if (after.contains(id)) continue;
    v1::CollisionEvent& end = *answer.add_events() = collision;
    end.set_ends(true);
    end.set_time_s(time_s);
  }
  for (const auto& [id, collision] : after) {
    if (!before.contains(id)) *answer.add_events() = collision;
  }
  return answer;
}

v1::AreaAnswer Difference(const SceneState::Entities& before, const SceneState::Entities& after) {
  v1::AreaAnswer answer;
  std::set_difference(before.begin(), before.end(), after.begin(), after.end(),
                      RepeatedFieldBackInserter(answer.mutable_left()));
  std::set_difference(after.begin(), after.end(), before.begin(), before.end(),
                      RepeatedFieldBackInserter(answer.mutable_entered()));
  return answer;
}

}  // namespace

bool SceneState::Sees(const std::string& question, uint64_t observer, uint64_t target) const {
  const auto found = sight.find(question);
  return found != sight.end() && found->second.contains({observer, target});
}

void SceneState::Apply(const v1::SceneReport& report) {
  tick = report.tick();
  time_s = report.time_s();
  for (const v1::SightAnswer& answer : report.sight()) {
    Pairs& seen = sight[answer.question()];
    ForEachPair(answer.lost(), [&](const auto& pair) { seen.erase(pair); });
    ForEachPair(answer.gained(), [&](const auto& pair) { seen.insert(seen.end(), pair); });
    if (seen.empty()) sight.erase(answer.question());
  }
  for (const v1::CollisionAnswer& answer : report.collisions()) {
    Collisions& in_force = collisions[answer.question()];
    for (const v1::CollisionEvent& event : answer.events()) {
      in_force.erase(event.id());
      if (!event.ends()) in_force[event.id()] = event;
    }
    if (in_force.empty()) collisions.erase(answer.question());
  }
  for (const v1::AreaAnswer& answer : report.areas()) {
    Entities& inside = areas[answer.question()];
    for (const uint64_t id : answer.left()) inside.erase(id);
    inside.insert(answer.entered().begin(), answer.entered().end());
    if (inside.empty()) areas.erase(answer.question());
  }
  for (const v1::EntityPlacement& placement : report.placements()) {
    misplaced[placement.id()] = placement.status();
    if (placement.status() == v1::POINT_STATUS_OK) misplaced.erase(placement.id());
  }
  for (const v1::RouteEvent& event : report.routes()) {
    routes[event.entity()] = event;
    if (event.kind() == v1::ROUTE_EVENT_KIND_ENDED) routes.erase(event.entity());
  }
}

v1::SceneReport SceneState::ChangesTo(const SceneState& later) const {
  v1::SceneReport report;
  report.set_tick(later.tick);
  report.set_time_s(later.time_s);
  CompareAnswers(sight, later.sight, [&](const auto& question, const auto& a, const auto& b) {
    AddIfAny(question, Difference(a, b), *report.mutable_sight());
  });
  CompareAnswers(collisions, later.collisions,
                 [&](const auto& question, const auto& a, const auto& b) {
                   AddIfAny(question, Difference(a, b, later.time_s), *report.mutable_collisions());
                 });
  CompareAnswers(areas, later.areas, [&](const auto& question, const auto& a, const auto& b) {
    AddIfAny(question, Difference(a, b), *report.mutable_areas());
  });
  std::map<uint64_t, v1::PointStatus> statuses = later.misplaced;
  for (const auto& [id, status] : misplaced) {
    if (statuses.emplace(id, v1::POINT_STATUS_OK).first->second == status) statuses.erase(id);
  }
  for (const auto& [id, status] : statuses) {
    v1::EntityPlacement& placement = *report.add_placements();
    placement.set_id(id);
    placement.set_status(status);
  }
  for (const auto& [entity, event] : routes) {
    if (later.routes.contains(entity)) continue;
    v1::RouteEvent& end = *report.add_routes();
    end.set_entity(entity);
    end.set_journey_id(event.journey_id());
    end.set_kind(v1::ROUTE_EVENT_KIND_ENDED);
    end.set_time_s(later.time_s);
  }
  for (const auto& [entity, event] : later.routes) {
    if (!routes.contains(entity) ||
        routes.at(entity).SerializeAsString() != event.SerializeAsString())
      *report.add_routes() = event;
  }
  return report;
}

}  // namespace ridgeline
