// The tick's sweep gives each pair's first touch, and the same sweep run backward gives its last.
// What is among settled entities alone stays as it is, and is not looked at.
#define XXH_INLINE_ALL
#include <xxhash.h>
#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/scene/collisions_in_force.h"
#include "engine/scene/swept_entities.h"
#include "engine/scene/watch.h"
#include "engine/scheduler/admission.h"

namespace ridgeline::scene {
namespace {

using Entities = std::vector<const Entity*>;
// In the order of their keys. Until they become events, their times are fractions of the tick.
using Touches = std::vector<Collision>;
using Direction = SweptEntities::Direction;

// In the lists of members, and in a sweep's columns.
constexpr size_t kBytesOfAMember = 320;

// In plan, round all that it may touch in the tick.
Aabb ReachOf(const Entity& entity, const ContactRules& rules) {
  const auto [radius_m, length_m, width_m, height_m] = entity.spec().size;
  return AabbOf({{entity.start().position, entity.end().position}})
      .GrownInPlan(rules.ReachM({.radius_m = radius_m + length_m + width_m + height_m}));
}

class CollisionWatch final : public Watch {
 public:
  CollisionWatch(std::string name, CollisionQuestion question, Reservation memory)
      : Watch(std::move(memory)), name_(std::move(name)), question_(std::move(question)) {}

  absl::Status Update(const Tick& tick, Answer& answer) override {
    absl::Status status = Look(tick, answer);
    knows_nothing_ = !status.ok();
    if (knows_nothing_) {
      members_ = Entities();
      ids_ = std::vector<uint64_t>();
    }
    memory().Force(in_force_.bytes() + members_.size() * kBytesOfAMember);
    return status;
  }

  void Snapshot(Answer& answer) const override { answer.collisions = in_force_.All(); }

  void Survey(const std::string& /*question*/, std::span<const uint64_t> /*focus*/,
              Overview& overview) const override {
    overview.collision_count += in_force_.size();
    in_force_.AppendTo(overview.collisions, Overview::kMaxListed);
  }

  absl::Status Restore(const Tick& /*tick*/, std::span<const Collision> in_force) override {
    for (const Collision& collision : in_force) {
      RETURN_IF_ERROR(memory().Grow(CollisionsInForce::BytesToKeep(collision) +
                                    CollisionsInForce::BytesToTell(collision)));
      in_force_.Add(collision);
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Look(const Tick& tick, Answer& answer) {
    std::vector<uint64_t> changed =
        knows_nothing_ || tick.roster_changed ? TakeRoll(tick) : std::vector<uint64_t>();
    RETURN_IF_ERROR(memory().Resize(in_force_.bytes() + members_.size() * kBytesOfAMember));
    Entities unsettled;
    std::ranges::copy_if(members_, std::back_inserter(unsettled), [&](const Entity* entity) {
      return knows_nothing_ || !entity->is_settled() ||
             (!tick.changes.empty() &&
              tick.changes.AnyIn(ReachOf(*entity, question_.options.rules)));
    });
    for (const Entity* entity : unsettled) changed.push_back(entity->id());
    std::ranges::sort(changed);
    ASSIGN_OR_RETURN(const Touches first,
                     Find(tick, unsettled, Neighbours(tick, unsettled), Direction::kForward));
    const Touches open = knows_nothing_ ? in_force_.All() : in_force_.Of(changed);
    // The stateless call would count the settled ones too.
    if (const size_t most = MaxContacts(tick); in_force_.size() - open.size() + first.size() > most)
      return absl::ResourceExhaustedError(
          absl::StrCat("the step has more than ", most, " contacts (max_contacts)"));
    ASSIGN_OR_RETURN(const Touches last, Find(tick, MovingIn(first), {}, Direction::kBackward));
    return Tell(tick, open, first, last, answer);
  }

  size_t MaxContacts(const Tick& tick) const {
    return std::min(question_.options.max_contacts, tick.context.limits().contacts);
  }

  // Returns the ids of those that have gone.
  std::vector<uint64_t> TakeRoll(const Tick& tick) {
    members_ = MembersOf(question_.groups, tick);
    const std::vector<uint64_t> before =
        std::exchange(ids_, std::vector<uint64_t>(members_.size()));
    std::ranges::transform(members_, ids_.begin(), &Entity::id);
    std::vector<uint64_t> gone;
    std::ranges::set_difference(before, ids_, std::back_inserter(gone));
    return gone;
  }

  // The settled members that the others must be tested against.
  Entities Neighbours(const Tick& tick, const Entities& unsettled) const {
    Entities settled;
    if (unsettled.empty() || !question_.options.between_entities) return settled;
    std::ranges::set_difference(members_, unsettled, std::back_inserter(settled), {}, &Entity::id,
                                &Entity::id);
    // The broad phase is the quicker way to pass over them, unless it would pair them all up.
    if (in_force_.size() <= 4 * members_.size()) return settled;
    Bvh::Builder builder(tick.world.ground().origin());
    for (const Entity* entity : unsettled) {
      if (entity->start().position.is_finite() && entity->end().position.is_finite())
        builder.Add(ReachOf(*entity, question_.options.rules), {});
    }
    const Bvh reached = std::move(builder).Finish();
    std::erase_if(settled, [&](const Entity* entity) {
      bool is_near = false;
      reached.SearchInPlan(ReachOf(*entity, question_.options.rules),
                           [&](BvhItem /*item*/) { is_near = true; });
      return !is_near;
    });
    return settled;
  }

  absl::StatusOr<Touches> Find(const Tick& tick, const Entities& tested, const Entities& settled,
                               Direction direction) {
    if (tested.empty()) return Touches();
    Entities entities;
    std::ranges::merge(tested, settled, std::back_inserter(entities), {}, &Entity::id, &Entity::id);
    std::vector<uint8_t> are_settled(settled.empty() ? 0 : entities.size());
    for (size_t row = 0, next = 0; next < settled.size(); ++row) {
      are_settled[row] = static_cast<uint8_t>(entities[row] == settled[next]);
      next += are_settled[row];
    }
    tick.tally.swept += entities.size();
    const SweptEntities sweep(tick.world, entities, direction);
    CollisionQuery query{sweep.columns(are_settled), Frame::Working(), question_.options};
    // More than can be kept are refused, mostly before any is looked for.
    constexpr size_t kBytesOfATouch = 7 * sizeof(Collision);
    const size_t room = (memory().room() + in_force_.bytes()) / kBytesOfATouch;
    const bool is_short = room < MaxContacts(tick);
    if (is_short) query.options.max_contacts = room;
    const absl::StatusOr<CollisionAnswer> answer = tick.context.RunAndWait(query);
    if (is_short && absl::IsResourceExhausted(answer.status()) &&
        !BusyLimit(answer.status()).has_value())
      return Busy(kMemoryLimit,
                  absl::StrCat("it has no room for over ", room,
                               " collisions; check for entities that share a position"));
    RETURN_IF_ERROR(answer.status());
    RETURN_IF_ERROR(memory().Grow(answer->contacts.size() * sizeof(Collision)));
    return TouchesOf(*answer, entities, tick.world.features());
  }

  static Touches TouchesOf(const CollisionAnswer& answer, const Entities& entities,
                           const FeatureSet& features) {
    Touches touches;
    touches.reserve(answer.contacts.size());
    for (const Contact& contact : answer.contacts.span()) {
      const auto [a, kind, b] = contact.pair;
      Collision& touch = touches.emplace_back(Collision{.time_s = contact.time,
                                                        .a = entities[a]->id(),
                                                        .kind = kind,
                                                        .depth_m = contact.depth_m,
                                                        .normal = contact.normal,
                                                        .point = contact.on_b});
      if (kind == ContactKind::kEntity) touch.b = entities[b]->id();
      if (kind != ContactKind::kEntity) touch.feature_class = features.ClassOf(b);
      // A contact with the ground keeps its key, and so stays one contact, from land to sea.
      if (kind == ContactKind::kFeature) touch.feature_id = features.TextOf(features[b]).id;
    }
    if (!std::ranges::is_sorted(touches, kByKey)) std::ranges::sort(touches, kByKey);
    return touches;
  }

  const Entity* Named(uint64_t id) const {
    return members_[std::ranges::lower_bound(ids_, id) - ids_.begin()];
  }
  bool Moves(const Collision& touch) const {
    const auto moves = [this](uint64_t id) { return Named(id)->start() != Named(id)->end(); };
    return moves(touch.a) || (touch.kind == ContactKind::kEntity && moves(touch.b));
  }

  // Both of each pair that moves.
  Entities MovingIn(const Touches& touches) const {
    std::vector<bool> is_in(members_.size());
    const auto mark = [&](uint64_t id) {
      is_in[std::ranges::lower_bound(ids_, id) - ids_.begin()] = true;
    };
    for (const Collision& touch : touches) {
      if (!Moves(touch)) continue;
      mark(touch.a);
      if (touch.kind == ContactKind::kEntity) mark(touch.b);
    }
    Entities moving;
    for (size_t i = 0; i < members_.size(); ++i) {
      if (is_in[i]) moving.push_back(members_[i]);
    }
    return moving;
  }

  // It depends on nothing that a server started afresh would count differently.
  uint64_t IdOf(const Collision& touch, uint64_t tick) const {
    const std::string words =
        absl::StrCat(tick, " ", touch.a, " ", static_cast<int>(touch.kind), " ", touch.b, " ",
                     name_.size(), " ", name_, touch.feature_id);
    return XXH3_64bits(words.data(), words.size());
  }

  // What one pair's collisions do in a tick. Times are fractions of it.
  struct Story {
    const Collision* before = nullptr;  // that was in force
    const Collision* touch = nullptr;
    bool goes_on = false;  // if so, the two are one
    std::optional<double> parts;
  };

  // `last` has its times counted back from the tick's end.
  template <typename Visit>
  void ForEachStory(const Touches& open, const Touches& first, const Touches& last,
                    Visit visit) const {
    auto before = open.begin();
    for (const Collision& touch : first) {
      for (; before != open.end() && kByKey(*before, touch); ++before) visit(Story{&*before});
      Story story{before != open.end() && !kByKey(touch, *before) ? &*before++ : nullptr, &touch};
      story.goes_on = story.before != nullptr && touch.time_s == 0;
      if (Moves(touch)) {
        const auto backward = std::ranges::lower_bound(last, touch, kByKey);
        // With no last touch, it has come to rest on what it hit.
        if (backward == last.end() || kByKey(touch, *backward)) {
          story.parts = 1;
        } else if (backward->time_s > 0) {
          story.parts = std::max(touch.time_s, 1 - backward->time_s);
        }
      }
      visit(story);
    }
    for (; before != open.end(); ++before) visit(Story{&*before});
  }

  absl::Status Tell(const Tick& tick, const Touches& open, const Touches& first,
                    const Touches& last, Answer& answer) {
    size_t events = 0;
    size_t ending_bytes = 0;  // which are in reserve already
    size_t new_bytes = 0;
    size_t kept_bytes = 0;
    ForEachStory(open, first, last, [&](const Story& story) {
      const bool begins = story.touch != nullptr && !story.goes_on;
      const size_t bytes =
          CollisionsInForce::BytesToTell(story.touch != nullptr ? *story.touch : *story.before);
      const size_t old_ends =
          story.before != nullptr && (!story.goes_on || story.parts.has_value()) ? 1 : 0;
      const size_t news = !begins ? 0 : story.parts.has_value() ? 2 : 1;
      events += old_ends + news;
      ending_bytes += old_ends * bytes;
      new_bytes += news * bytes;
      if (news == 1) kept_bytes += bytes + CollisionsInForce::BytesToKeep(*story.touch);
    });
    RETURN_IF_ERROR(memory().Grow(kept_bytes + new_bytes));
    memory().Force(memory().bytes() - new_bytes - ending_bytes);
    answer.memory->Force(new_bytes + ending_bytes);
    answer.collisions.reserve(events);
    ForEachStory(open, first, last,
                 [&](const Story& story) { Tell(tick, story, answer.collisions); });
    return absl::OkStatus();
  }

  void Tell(const Tick& tick, const Story& story, std::vector<Collision>& told) {
    const auto time_at = [&](double t) { return std::lerp(tick.time.from_s, tick.time.to_s, t); };
    const auto end = [&](Collision collision, double t) {
      collision.ends = true;
      collision.time_s = time_at(t);
      told.push_back(std::move(collision));
    };
    if (story.before != nullptr && (!story.goes_on || story.parts.has_value())) {
      end(*story.before, story.goes_on ? *story.parts : 0);
      in_force_.Remove(*story.before);
    }
    if (story.touch == nullptr || story.goes_on) return;
    Collision& begun = told.emplace_back(*story.touch);
    begun.id = IdOf(begun, tick.number);
    begun.time_s = time_at(begun.time_s);
    begun.point = InFrame(tick.frame, begun.point);
    story.parts.has_value() ? end(begun, *story.parts) : in_force_.Add(begun);
  }

  static Vector3 InFrame(const Frame& frame, const Vector3& working) {
    if (!frame.converts()) return working;
    Points point;
    point.Add(working);
    frame.FromWorking(point);
    return point.view()[0];
  }

  static constexpr CollisionsInForce::ByKey kByKey{};

  const std::string name_;
  const CollisionQuestion question_;
  bool knows_nothing_ = true;  // at first, and after a tick that failed
  Entities members_;
  std::vector<uint64_t> ids_;  // theirs, which outlast them
  CollisionsInForce in_force_;
};

}  // namespace

std::unique_ptr<Watch> MakeWatch(const std::string& name, const CollisionQuestion& question,
                                 Reservation memory) {
  return std::make_unique<CollisionWatch>(name, question, std::move(memory));
}

}  // namespace ridgeline::scene
