#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "base/status_macros.h"
#include "engine/scene/watch.h"
#include "geometry/area_index.h"

namespace ridgeline::scene {
namespace {

// Its id in the set, in a report and on the wire.
constexpr size_t kBytesOfOneInside = 48;

class AreaWatch final : public Watch {
 public:
  AreaWatch(AreaQuestion question, Reservation memory)
      : Watch(std::move(memory)), question_(std::move(question)), index_(question_.area) {}

  absl::Status Update(const Tick& tick, Answer& answer) override {
    std::vector<uint64_t> entered;
    std::vector<uint64_t> left =
        tick.roster_changed || knows_nothing_ ? Gone(tick) : std::vector<uint64_t>();
    const auto look = [&](const Vector3& centre, const Entity& entity) {
      const bool holds = Holds(centre, tick.tally) && question_.groups.Has(entity.spec().group);
      if (holds != inside_.contains(entity.id())) (holds ? entered : left).push_back(entity.id());
    };
    if (knows_nothing_) {
      for (const Entity* entity : tick.entities) look(entity->centre(), *entity);
    } else {
      for (const auto& [centre, entity] : tick.stirred) look(centre, *entity);
    }
    knows_nothing_ = true;
    RETURN_IF_ERROR(memory().Resize((inside_.size() + entered.size()) * kBytesOfOneInside));
    knows_nothing_ = false;
    std::ranges::sort(left);
    for (const uint64_t id : left) inside_.erase(id);
    inside_.insert(entered.begin(), entered.end());
    if (inside_.capacity() > 3 * inside_.size() + 64) inside_.rehash(0);
    answer.left = std::move(left);
    answer.entered = std::move(entered);
    return absl::OkStatus();
  }

  void Snapshot(Answer& answer) const override {
    answer.entered.assign(inside_.begin(), inside_.end());
    std::ranges::sort(answer.entered);
  }

 private:
  std::vector<uint64_t> Gone(const Tick& tick) const {
    std::vector<uint64_t> gone;
    std::ranges::copy_if(inside_, std::back_inserter(gone), [&](uint64_t id) {
      return !std::ranges::binary_search(tick.entities, id, {}, &Entity::id);
    });
    return gone;
  }

  // One whose height is not known is inside only an area that has no floor or ceiling.
  bool Holds(const Vector3& centre, PairTally& tally) const {
    const bool is_at_height =
        (question_.min_height_m == -HUGE_VAL || centre.z >= question_.min_height_m) &&
        (question_.max_height_m == HUGE_VAL || centre.z <= question_.max_height_m);
    return is_at_height && index_.Holds(centre, tally.area_edges);
  }

  const AreaQuestion question_;
  const AreaIndex index_;
  bool knows_nothing_ = true;  // at first, and after a tick that failed
  absl::flat_hash_set<uint64_t> inside_;
};

}  // namespace

std::unique_ptr<Watch> MakeWatch(const std::string& /*name*/, const AreaQuestion& question,
                                 Reservation memory) {
  return std::make_unique<AreaWatch>(question, std::move(memory));
}

}  // namespace ridgeline::scene
