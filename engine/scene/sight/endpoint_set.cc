#include "engine/scene/sight/endpoint_set.h"

#include <algorithm>
#include <utility>

namespace ridgeline::scene {

namespace {

bool IsAloft(const MovingPoint& point, const Ground& ground) {
  const auto& [at, sheet] = point.under;
  const BoundMaps& bounds = ground.sheets()[sheet].bounds();
  return bounds.ToLevels(point.at.z) >
         bounds.fine().At(static_cast<int>(at.u), static_cast<int>(at.v)).ceiling;
}

}  // namespace

std::vector<uint32_t> EndpointSet::Dismiss(std::span<const Entity* const> members) {
  std::vector<bool> stays(size());
  for (const Entity* entity : members) {
    if (const auto found = slots_.find(entity->id()); found != slots_.end()) {
      stays[found->second] = true;
    }
  }
  std::vector<uint32_t> freed;
  for (uint32_t slot = 0; slot < size(); ++slot) {
    if (ends_[slot].entity == nullptr || stays[slot]) continue;
    slots_.erase(ends_[slot].id);
    ends_[slot] = {.id = ends_[slot].id};
    expiries_[slot] = {};
    runs_[slot] = {};
    free_.push_back(slot);
    freed.push_back(slot);
  }
  return freed;
}

void EndpointSet::Admit(std::span<const Entity* const> members) {
  for (const Entity* entity : members) {
    const auto [found, is_new] = slots_.try_emplace(entity->id(), size());
    if (is_new && free_.empty()) {
      ends_.emplace_back();
      expiries_.emplace_back();
      runs_.emplace_back();
    } else if (is_new) {
      found->second = free_.back();
      free_.pop_back();
    }
    ends_[found->second].id = entity->id();
    ends_[found->second].entity = entity;
  }
}

void EndpointSet::Follow(const Tick& tick, bool all_are_dirty) {
  dirty_.clear();
  movers_.clear();
  places_.resize(size());
  corridors_.resize(size());
  for (uint32_t slot = 0; slot < size(); ++slot) {
    Endpoint& end = ends_[slot];
    if (end.entity == nullptr) continue;
    const bool was_placed = end.is_placed;
    const bool was_covered = end.is_covered;
    const bool starts_afresh = all_are_dirty || end.entity->is_renewed();
    if (starts_afresh || !was_placed || end.moves() || end.entity->is_stirred() ||
        tick.changes.moves_ground() ||
        (!tick.changes.empty() && !end.entity->end().way_id.empty())) {
      Follow(slot, tick.world);
      if (end.is_placed) places_[slot] = end.point.at;
    }
    end.is_dirty = starts_afresh || end.is_placed != was_placed || end.is_covered || was_covered;
    end.has_changed = end.is_dirty || end.entity->is_stirred();
    if (end.is_placed && end.moves()) movers_.push_back(slot);
    if (end.is_dirty) dirty_.push_back(slot);
  }
}

void EndpointSet::FollowRuns(const Tick& tick) {
  for (const uint32_t slot : movers_) {
    runs_[slot].Follow(ends_[slot].point.at, ends_[slot].entity->motion(), tick.time,
                       tick.world.ground());
  }
  for (const uint32_t slot : dirty_) {
    expiries_[slot] = {};
    runs_[slot].Forget();
  }
}

void EndpointSet::Follow(uint32_t slot, const World& world) {
  Endpoint& end = ends_[slot];
  const EntitySpec& spec = end.entity->spec();
  const bool observes = role_ == Role::kObservers;
  const PlacedPoint placed =
      end.entity->PointAbove(observes ? spec.sensor_height_m : spec.target_height_m, world);
  end.is_placed = placed.status == PointStatus::kOk;
  end.point = {placed.point, end.entity->speed_bound(), world.ground().Find(placed.point)};
  if (!end.is_placed) end.point.at.z = NAN;
  end.is_covered = placed.is_covered();
  corridors_[slot] = placed.corridor;
  end.is_aloft = end.is_placed && IsAloft(end.point, world.ground());
  if (observes) end.range_m = spec.range_m();
}

}  // namespace ridgeline::scene
