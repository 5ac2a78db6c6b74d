// Watch: what keeps one standing question's answer from tick to tick.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "engine/query.h"
#include "engine/scene/change_index.h"
#include "engine/scene/entity.h"
#include "engine/scene/overview.h"
#include "engine/scene/questions.h"

namespace ridgeline::scene {

// Packed, since every area looks at all of them.
struct StirredEntity {
  Vector3 centre;
  const Entity* entity;
};

// What is left of max_scene_pairs for the questions that follow. A question that keeps all its
// pairs must not use up what the others need to test those in range.
struct PairAllowance {
  size_t to_keep;
  size_t to_test;
};

struct Tick {
  uint64_t number;
  TimeSpan time;
  const QueryContext& context;
  const Frame& frame;  // of the points in answers
  const World& world;
  const ChangeIndex& changes;               // since the last tick
  std::span<const Entity* const> entities;  // in the order of their ids
  std::span<const StirredEntity> stirred;   // of those
  // If not, they are the last tick's, at the same addresses and in the same groups.
  bool roster_changed;
  PairTally& tally;
  PairAllowance& pairs_left;
};

inline Answer BlankAnswer(const std::string& question, const QueryContext& context) {
  return {.question = question,
          .memory = std::make_shared<Reservation>(context.Reserve(MemoryUse::kScenes))};
}

class Watch {
 public:
  explicit Watch(Reservation memory) : memory_(std::move(memory)) {}
  virtual ~Watch() = default;

  // It must see every tick. It blocks, and adds to `answer` exactly the changes that it makes. It
  // keeps memory in reserve to tell of all that holds, so that a snapshot or an ending always fits.
  virtual absl::Status Update(const Tick& tick, Answer& answer) = 0;
  // All that holds, as if it had just begun.
  virtual void Snapshot(Answer& answer) const = 0;
  virtual void Survey(const std::string& /*question*/, std::span<const uint64_t> /*focus*/,
                      Overview& /*overview*/) const {}
  // In place of Update, in a scene that is being made again and has no sweep to test.
  virtual absl::Status Restore(const Tick& tick, std::span<const Collision> /*in_force*/) {
    Answer unreported = BlankAnswer("", tick.context);
    return Update(tick, unreported);
  }
  // For the answer that ends it.
  Reservation TakeMemory() { return std::move(memory_); }

 protected:
  Reservation& memory() { return memory_; }

 private:
  Reservation memory_;
};

// `memory` is empty.
std::unique_ptr<Watch> MakeWatch(const std::string& name, const SightQuestion& question,
                                 Reservation memory);
std::unique_ptr<Watch> MakeWatch(const std::string& name, const CollisionQuestion& question,
                                 Reservation memory);
std::unique_ptr<Watch> MakeWatch(const std::string& name, const AreaQuestion& question,
                                 Reservation memory);
std::unique_ptr<Watch> MakeWatch(const std::string& name, const RadioQuestion& question,
                                 Reservation memory);

inline std::vector<const Entity*> MembersOf(const Groups& groups, const Tick& tick) {
  std::vector<const Entity*> members;
  for (const Entity* entity : tick.entities) {
    if (groups.Has(entity->spec().group)) members.push_back(entity);
  }
  return members;
}

}  // namespace ridgeline::scene
