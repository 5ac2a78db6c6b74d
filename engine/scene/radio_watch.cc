#include <algorithm>
#include <iterator>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/radio/link.h"
#include "cpu_exact/radio/propagation.h"
#include "engine/scene/sight/pair_job.h"
#include "engine/scene/watch.h"
#include "engine/scheduler/range_job.h"

namespace ridgeline::scene {
namespace {

// It tests a pair again when an end stirs, or an edit comes near.
class RadioWatch final : public Watch {
 public:
  RadioWatch(RadioQuestion question, Reservation memory)
      : Watch(std::move(memory)), question_(std::move(question)) {}

  absl::Status Update(const Tick& tick, Answer& answer) override {
    if (!knows_nothing_ && tick.stirred.empty() && !tick.roster_changed && tick.changes.empty())
      return absl::OkStatus();
    const std::vector<Antenna> transmitters = AntennasOf(question_.transmitters, tick);
    const std::vector<Antenna> receivers = AntennasOf(question_.receivers, tick);
    const size_t pairs = transmitters.size() * receivers.size();
    const bool all_are_due = std::exchange(knows_nothing_, true);
    RETURN_IF_ERROR(memory().Resize((pairs + linked_.size()) * kBytesOfALink));
    std::vector<uint8_t> is_linked(pairs);
    const LinkTester tester{tick.world, question_.radio, question_.curvature, question_.classes};
    const auto test = [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const Antenna& from = transmitters[i / receivers.size()];
        const Antenna& to = receivers[i % receivers.size()];
        const bool is_due =
            all_are_due || from.entity->is_stirred() || to.entity->is_stirred() ||
            tick.changes.AnyIn(
                AabbOf({{from.place.point, to.place.point}}).GrownInPlan(ChangeIndex::kNearLineM));
        is_linked[i] = static_cast<uint8_t>(
            from.entity != to.entity &&
            (is_due ? HasLink(tester, from.place, to.place)
                    : std::ranges::binary_search(linked_,
                                                 IdPair(from.entity->id(), to.entity->id()))));
      }
    };
    if (pairs > 0)
      RETURN_IF_ERROR(RunJob(tick, [&](Finished finished) {
        return std::make_unique<RangeJob>(pairs, 0, test, std::move(finished), kWorkOfALink);
      }));
    knows_nothing_ = false;
    std::vector<IdPair> linked;
    for (size_t i = 0; i < pairs; ++i) {
      if (is_linked[i] != 0)
        linked.emplace_back(transmitters[i / receivers.size()].entity->id(),
                            receivers[i % receivers.size()].entity->id());
    }
    std::ranges::set_difference(linked_, linked, std::back_inserter(answer.lost));
    std::ranges::set_difference(linked, linked_, std::back_inserter(answer.gained));
    linked_ = std::move(linked);
    memory().Force(linked_.size() * kBytesOfALink);
    answer.memory->Force((answer.lost.size() + answer.gained.size()) * kBytesOfALink);
    return absl::OkStatus();
  }

  void Snapshot(Answer& answer) const override { answer.gained = linked_; }

  void Survey(const std::string& question, std::span<const uint64_t> focus,
              Overview& overview) const override {
    overview.links.push_back({question, /*is_radio=*/true, linked_.size()});
    std::ranges::copy_if(linked_, std::back_inserter(overview.links.back().pairs),
                         [&](const IdPair& pair) {
                           return linked_.size() <= Overview::kMaxListed ||
                                  std::ranges::count(focus, pair.first) > 0 ||
                                  std::ranges::count(focus, pair.second) > 0;
                         });
  }

 private:
  // Its ids here, in a report and on the wire.
  static constexpr size_t kBytesOfALink = 80;
  static constexpr size_t kWorkOfALink = 64;

  struct Antenna {
    const Entity* entity;
    PlacedPoint place;
  };

  static std::vector<Antenna> AntennasOf(const Groups& groups, const Tick& tick) {
    std::vector<Antenna> antennas;
    for (const Entity* entity : MembersOf(groups, tick))
      antennas.push_back({entity, entity->PointAbove(entity->spec().sensor_height_m, tick.world)});
    return antennas;
  }

  bool HasLink(const LinkTester& tester, const PlacedPoint& from, const PlacedPoint& to) const {
    if (FreeSpaceDb(Length(to.point - from.point), question_.radio) > question_.max_loss_db)
      return false;
    const RadioLoss loss = tester.Test(from, to);
    return loss.status == RadioStatus::kTooShort || loss.total_db() <= question_.max_loss_db;
  }

  const RadioQuestion question_;
  bool knows_nothing_ = true;   // at first, and after a tick that failed
  std::vector<IdPair> linked_;  // in order
};

}  // namespace

std::unique_ptr<Watch> MakeWatch(const std::string& /*name*/, const RadioQuestion& question,
                                 Reservation memory) {
  return std::make_unique<RadioWatch>(question, std::move(memory));
}

}  // namespace ridgeline::scene
