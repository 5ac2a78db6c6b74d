#include "engine/travel/travel_times.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "base/status_macros.h"
#include "cpu_exact/route/leg_ends.h"
#include "engine/checks.h"
#include "engine/planning/route_finder.h"
#include "engine/route/validate.h"
#include "engine/travel/flood_plain.h"
#include "engine/travel/ground_flood.h"

namespace ridgeline {
namespace {

constexpr size_t kStepsBetweenLooks = 512;
// An end with fewer nodes than this round it is shut in.
constexpr size_t kStepsOfAnEnclosure = 16'384;
// Across country, ends this near are also joined by one straight leg.
constexpr double kDirectCells = 8;

// Each worker has a roadmap of its own, so more would cost more memory than they save time.
constexpr size_t kMostWorkers = 4;

struct SharedTable {
  TravelTimesAnswer answer;
  std::atomic<size_t> next_row = 0;
  std::atomic<size_t> rows_done = 0;
};

// Floods from each point of the smaller set, the origins, until it has come to all the others.
class TimeTable {
 public:
  TimeTable(const QueryContext& context, const TravelTimesQuery& query, SharedTable& shared,
            const Pause& pause)
      : context_(context),
        query_(query),
        shared_(shared),
        answer_(shared.answer),
        pause_(pause),
        is_backward_(query.targets.size() < query.sources.size()),
        plans_{.frame = query.frame, .options = query.options, .search = query.search},
        origins_(EndsOf(is_backward_ ? query.targets : query.sources)),
        others_(EndsOf(is_backward_ ? query.sources : query.targets)) {}

  // It takes the rows that no other has.
  absl::Status Fill() {
    Reservation memory = context_.Reserve(MemoryUse::kSearches);
    RETURN_IF_ERROR(memory.Grow((8 * origins_.size() + others_.size()) * kBytesOfAnEnd));
    for (size_t origin = shared_.next_row++; origin < origins_.size();
         origin = shared_.next_row++) {
      RETURN_IF_ERROR(CheckWanted(context_.control));
      absl::Status status = FillRow(origin);
      // What was laid out for other floods must not be why this one runs out of memory.
      if (Evaluator::IsOverBudget(status) && serves_other_rows_) {
        Forget();
        status = FillRow(origin);
      }
      if (Evaluator::IsOverBudget(status)) {
        Forget();
      } else {
        RETURN_IF_ERROR(status);
      }
      if (query_.on_progress)
        query_.on_progress(static_cast<double>(++shared_.rows_done) /
                           static_cast<double>(origins_.size()));
    }
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kBytesOfAnEnd = 2'048;

  struct End {
    Waypoint waypoint;
    RouteStatus status;
    bool is_joined = false;
    std::vector<Terminus> termini;
    std::vector<Gate> gates;
    // Of one of the others that has been looked round: whether it is shut off from each origin.
    std::vector<bool> is_shut_off;
  };

  std::vector<End> EndsOf(const PointColumns& points) const {
    std::vector<End> ends;
    for (const Waypoint& waypoint :
         PlaceWaypoints(context_.world, points, query_.frame, query_.options.mover))
      ends.push_back({waypoint, StatusOfEnds(context_.world, {waypoint.place, waypoint.place})});
    return ends;
  }

  // Otherwise each of its routes is planned by itself.
  bool IsFlooded(const End& end) const {
    const PlanMode mode = query_.search.mode.value_or(PlanMode::kCrossCountry);
    return !query_.options.mover.flight.has_value() &&
           (mode == PlanMode::kCrossCountry || mode == PlanMode::kNetwork) &&
           IsOnRoadmap(context_.world.features(), query_.options.mover, end.waypoint);
  }

  void Forget() {
    flood_.reset();
    plain_.reset();
    serves_other_rows_ = false;
    is_short_of_room_ = true;
    for (auto* ends : {&origins_, &others_}) {
      for (End& end : *ends) end = {end.waypoint, end.status};
    }
  }

  absl::Status LayOut(const Vector3& start) {
    Aabb area;
    for (const auto* ends : {&origins_, &others_}) {
      for (const End& end : *ends) {
        if (end.status == RouteStatus::kOk) area.Extend(end.waypoint.place);
      }
    }
    ASSIGN_OR_RETURN(plain_, FloodPlain::Create(
                                 context_, query_.frame, query_.options, query_.search,
                                 RoutingCells(context_.world, query_.search, start, area), pause_));
    flood_ = plain_->MakeFlood({is_backward_});
    // With all its ends known, a flood over a network can pass over the nodes between.
    if (!plain_->is_network() || is_short_of_room_) return absl::OkStatus();
    serves_other_rows_ = true;
    for (End& to : others_) {
      RETURN_IF_ERROR(Join(to, is_backward_));
      flood_->WatchOnly(to.gates);
    }
    return absl::OkStatus();
  }

  absl::Status Join(End& end, bool is_start) {
    if (std::exchange(end.is_joined, true) || end.status != RouteStatus::kOk || !IsFlooded(end))
      return absl::OkStatus();
    ASSIGN_OR_RETURN(end.termini, plain_->Join(end.waypoint));
    ASSIGN_OR_RETURN(end.gates, GatesOf(plain_->roadmap(), plain_->evaluator(), end.termini,
                                        is_start, is_start == is_backward_ ? 2 : kSeededCells));
    return absl::OkStatus();
  }

  absl::Status FillRow(size_t origin) {
    End& from = origins_[origin];
    if (from.status == RouteStatus::kOk && IsFlooded(from)) {
      serves_other_rows_ = plain_ != nullptr;
      if (plain_ == nullptr) RETURN_IF_ERROR(LayOut(from.waypoint.place));
      plain_->evaluator().BeginRoute(query_.search.max_nodes, context_.limits().search_bytes);
      RETURN_IF_ERROR(Join(from, !is_backward_));
      flood_->Begin(from.gates);
    }
    // The nearest first, so that a flood that runs out of room has answered what it could.
    std::vector<std::pair<double, size_t>> order;
    for (const End& to : others_) {
      const double away_m = PlanLength(to.waypoint.place - from.waypoint.place);
      order.emplace_back(std::isnan(away_m) ? 0 : away_m, order.size());
    }
    std::ranges::sort(order);
    for (const auto& [away_m, other] : order) RETURN_IF_ERROR(FillPair(origin, other));
    return absl::OkStatus();
  }

  absl::Status FillPair(size_t origin, size_t other) {
    const End& from = origins_[origin];
    End& to = others_[other];
    const auto [source, target] =
        is_backward_ ? std::pair(other, origin) : std::pair(origin, other);
    const size_t pair = source * query_.targets.size() + target;
    if (const RouteStatus status = std::min(from.status, to.status); status != RouteStatus::kOk) {
      answer_.statuses[pair] = status;
      return absl::OkStatus();
    }
    if (!IsFlooded(from) || !IsFlooded(to)) return Plan(source, target);
    RETURN_IF_ERROR(Join(to, is_backward_));
    ASSIGN_OR_RETURN(const Arrival arrival, Reach(origin, to));
    if (arrival.cost_s != HUGE_VALF) {
      answer_.statuses[pair] = RouteStatus::kOk;
      answer_.times_s[pair] = arrival.time_s;
      answer_.lengths_m[pair] = arrival.length_m;
      return absl::OkStatus();
    }
    answer_.statuses[pair] = RouteStatus::kNoRoute;
    // A route tells a void from a wall, and moves an end out of a closed courtyard.
    const bool may_differ =
        query_.search.max_snap_m.has_value() || from.termini.empty() || to.termini.empty();
    return may_differ && !plain_->is_network() ? Plan(source, target) : absl::OkStatus();
  }

  absl::StatusOr<Arrival> Reach(size_t origin, End& to) {
    const End& from = origins_[origin];
    Arrival best;
    if (plain_->is_network() || PlanLength(to.waypoint.place - from.waypoint.place) <
                                    kDirectCells * plain_->roadmap().plan().cell_x_m) {
      ASSIGN_OR_RETURN(const std::optional<Gate> direct,
                       DirectBetween(plain_->evaluator(), (is_backward_ ? to : from).termini,
                                     (is_backward_ ? from : to).termini));
      if (direct.has_value()) best = kDeparture.After(*direct);
    }
    for (size_t steps = 0; !to.gates.empty(); steps += kStepsBetweenLooks) {
      for (const Gate& gate : to.gates) best.KeepCheaper(flood_->Through(gate));
      if (best.cost_s <= flood_->frontier_s()) break;
      // One that is shut in would have the whole terrain flooded.
      if (to.is_shut_off.empty() && steps >= 4 * kStepsOfAnEnclosure)
        RETURN_IF_ERROR(LookRound(to));
      if (!to.is_shut_off.empty() && to.is_shut_off[origin]) break;
      RETURN_IF_ERROR(flood_->Spread(kStepsBetweenLooks));
    }
    return best;
  }

  absl::Status LookRound(End& to) {
    for (End& from : origins_) RETURN_IF_ERROR(Join(from, !is_backward_));
    GroundFlood back(plain_->roadmap(), plain_->evaluator(), {!is_backward_});
    back.Begin(to.gates);
    RETURN_IF_ERROR(back.Spread(kStepsOfAnEnclosure));
    for (const End& from : origins_) {
      to.is_shut_off.push_back(back.has_ended() &&
                               std::ranges::all_of(from.gates, [&](const Gate& gate) {
                                 return back.Through(gate).cost_s == HUGE_VALF;
                               }));
    }
    return absl::OkStatus();
  }

  absl::Status Plan(size_t source, size_t target) {
    const Points ends({{query_.sources[source], query_.targets[target]}});
    const std::array<std::string, 2> ways{std::string(query_.sources.WayOf(source)),
                                          std::string(query_.targets.WayOf(target))};
    const std::array<const std::string*, 2> way_ids{ways.data(), &ways[1]};
    if (!finder_.has_value()) finder_.emplace(context_, plans_, pause_);
    const bool has_heights = !query_.sources.z.empty() || !query_.targets.z.empty();
    ASSIGN_OR_RETURN(
        const PlannedRoute planned,
        finder_->Plan({ends.x, ends.y, has_heights ? ends.z : std::span<const double>(), way_ids}));
    const size_t pair = source * query_.targets.size() + target;
    answer_.statuses[pair] = planned.cost.status;
    if (planned.cost.status != RouteStatus::kOk) return absl::OkStatus();
    answer_.times_s[pair] = planned.cost.effort.time_s;
    answer_.lengths_m[pair] = planned.cost.effort.length_m;
    return absl::OkStatus();
  }

  const QueryContext& context_;
  const TravelTimesQuery& query_;
  SharedTable& shared_;
  TravelTimesAnswer& answer_;
  const Pause& pause_;
  const bool is_backward_;
  const PlanQuery plans_;
  std::vector<End> origins_;
  std::vector<End> others_;

  std::unique_ptr<FloodPlain> plain_;
  std::unique_ptr<Flood> flood_;
  bool serves_other_rows_ = false;
  bool is_short_of_room_ = false;
  std::optional<RouteFinder> finder_;
};

}  // namespace

absl::Status Validate(const QueryContext& context, TravelTimesQuery& query) {
  RETURN_IF_ERROR(ValidateTravel(context, query.frame, query.options));
  // On copies, since their heights tell a bridge from what is under it.
  for (auto [points, name] : {std::pair(query.sources, "sources"), {query.targets, "targets"}}) {
    RETURN_IF_ERROR(query.options.mover.flight.has_value()
                        ? CheckColumns(points, name)
                        : ValidatePlaces(query.frame, points, name));
    RETURN_IF_ERROR(CheckLimit(points.size(), context.limits().items, name, "max_items"));
  }
  RETURN_IF_ERROR(CheckLimit(query.sources.size() * query.targets.size(), context.limits().items,
                             "pairs", "max_items"));
  return ValidateSearch(query.options, query.search);
}

void Run(const QueryContext& context, const TravelTimesQuery& query, Done<TravelTimesAnswer> done) {
  const size_t pairs = query.sources.size() * query.targets.size();
  const auto shared = std::make_shared<SharedTable>();
  TravelTimesAnswer& answer = shared->answer;
  answer.memory = std::make_shared<Reservation>(context.Reserve(MemoryUse::kSearches));
  const absl::Status reserved =
      answer.memory->Grow(pairs * (sizeof(RouteStatus) + 2 * sizeof(double)));
  if (!reserved.ok() || pairs == 0) return Deliver(done, reserved, answer);
  answer.statuses.assign(pairs, RouteStatus::kBudgetExhausted);
  answer.times_s.assign(pairs, NAN);
  answer.lengths_m.assign(pairs, NAN);
  const size_t workers = std::min(
      {query.sources.size(), query.targets.size(), context.planner->threads(), kMostWorkers});
  const auto make_worker = [context, query, shared](const Pause& pause) {
    return [=](size_t /*task*/) { return TimeTable(context, query, *shared, pause).Fill(); };
  };
  context.planner->Start(
      context.control,
      {workers, make_worker, [shared, done = std::move(done)](const absl::Status& status) {
         Deliver(done, status, shared->answer);
       }});
}

}  // namespace ridgeline
