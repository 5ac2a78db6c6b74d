// Costing routes is three steps: place their legs, cost the legs, and add them up route by route.
#include "engine/route/costs.h"

#include <algorithm>
#include <memory>
#include <tuple>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/route/leg_ends.h"
#include "cpu_exact/route/way_lookup.h"
#include "engine/checks.h"
#include "engine/route/cost_model.h"
#include "engine/route/leg_job.h"
#include "engine/route/poses.h"
#include "engine/route/route_legs.h"
#include "engine/route/validate.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"

namespace ridgeline {
namespace {

// A point in and placed, its leg, and a route's reply.
constexpr size_t kBytesPerPoint = 256;

class Costing {
 public:
  Costing(const World& world, CostQuery query)
      : world_(world),
        query_(std::move(query)),
        first_legs_(query_.routes.size() + 1),
        first_points_(first_legs_) {
    for (size_t i = 0; i < query_.routes.size(); ++i) {
      first_legs_[i + 1] = first_legs_[i] + query_.routes.LegsOf(i);
      first_points_[i + 1] = first_points_[i] + query_.routes.PointsOf(i);
    }
    legs_.resize(first_legs_.back());
  }

  size_t legs() const { return legs_.size(); }

  void PlaceLegs(size_t begin, size_t end) {
    if (begin == end) return;
    size_t route = RouteOf(begin);
    const size_t first_point = StartOf(route, begin);
    const std::vector<Vector3> ends = ToLegEnds(
        world_, query_.routes.points.Slice(first_point, StartOf(RouteOf(end - 1), end - 1) + 2),
        query_.frame, query_.options.mover);
    for (size_t i = begin; i < end; ++i) {
      while (i == first_legs_[route + 1]) ++route;
      const size_t start = StartOf(route, i) - first_point;
      Leg& leg = legs_[i] = {ends[start], ends[start + 1]};
      const std::string* id = query_.routes.way_ids.empty() ? nullptr : query_.routes.way_ids[i];
      if (id != nullptr && StatusOfEnds(world_, leg) == RouteStatus::kOk) NameWay(world_, *id, leg);
    }
  }

  absl::StatusOr<LegQuery> AskForLegs() {
    absl::StatusOr<std::unique_ptr<CostModel>> cost_model =
        CostModel::Create(world_, query_.options, query_.frame);
    if (!cost_model.ok()) return cost_model.status();
    cost_model_ = *std::move(cost_model);
    return LegQuery{legs_, cost_model_.get(), query_.crossed};
  }

  CostAnswer AddUp(LegAnswer of_legs) const {
    CostAnswer answer;
    answer.routes.reserve(query_.routes.size());
    for (size_t i = 0; i < query_.routes.size(); ++i) {
      const size_t count = first_legs_[i + 1] - first_legs_[i];
      const auto costs = std::span(of_legs.costs).subspan(first_legs_[i], count);
      answer.routes.push_back(SumLegs(world_, query_.options.mover, LegsOf(i), costs));
      if (!query_.want_times) continue;
      std::vector<double> times_s = TimesAlong(answer.routes.back(), costs);
      times_s.resize(query_.routes.PointsOf(i));
      answer.times_s.insert(answer.times_s.end(), times_s.begin(), times_s.end());
    }
    ConvertObstructions(query_.frame, answer.routes);
    if (query_.crossed != 0) JoinCrossings(of_legs, answer);
    return answer;
  }

  const CostQuery& query() const { return query_; }

  std::vector<std::optional<Track>> Tracks(const CostAnswer& answer) const {
    std::vector<std::optional<Track>> tracks(answer.routes.size());
    for (size_t i = 0; i < tracks.size(); ++i) {
      if (answer.routes[i].status != RouteStatus::kOk) continue;
      std::vector<Vector3> points{LegsOf(i).front().from};
      std::vector<std::string> way_ids;
      for (const Leg& leg : LegsOf(i)) {
        points.push_back(leg.to);
        way_ids.push_back(WayIdOf(world_.features(), leg));
      }
      const auto times_s = std::span(answer.times_s).subspan(first_points_[i], points.size());
      tracks[i].emplace(std::move(points), std::move(way_ids),
                        std::vector(times_s.begin(), times_s.end()),
                        query_.options.mover.flight.has_value());
    }
    return tracks;
  }

 private:
  std::span<const Leg> LegsOf(size_t route) const {
    return std::span(legs_).subspan(first_legs_[route],
                                    first_legs_[route + 1] - first_legs_[route]);
  }
  size_t RouteOf(size_t leg) const {
    return std::ranges::upper_bound(first_legs_, leg) - first_legs_.begin() - 1;
  }

  size_t StartOf(size_t route, size_t leg) const {
    return first_points_[route] + leg - first_legs_[route];
  }

  // In place: a route never has more crossings than its legs do.
  void JoinCrossings(LegAnswer& of_legs, CostAnswer& answer) const {
    answer.crossings = std::move(of_legs.crossings);
    auto next = answer.crossings.begin();
    auto kept = next;
    for (size_t route = 0; route < answer.routes.size(); ++route) {
      const auto first = next;
      double start_m = 0;
      for (size_t leg = first_legs_[route]; leg < first_legs_[route + 1]; ++leg) {
        for (const auto end = next + of_legs.crossing_counts[leg]; next != end; ++next) {
          next->entry_m += start_m;
          next->exit_m += start_m;
        }
        start_m += of_legs.costs[leg].effort.length_m;
      }
      std::span own(first, answer.routes[route].status < RouteStatus::kImpassable ? first : next);
      if (query_.routes.PointsOf(route) > 2) own = JoinAcrossBends(own);
      std::ranges::sort(own, {}, [](const Crossing& crossing) {
        return std::tuple(crossing.entry_m, crossing.feature);
      });
      for (const Crossing& crossing : own) *kept++ = crossing;
      answer.crossing_counts.push_back(own.size());
    }
    answer.crossings.erase(kept, answer.crossings.end());
  }

  static std::span<Crossing> JoinAcrossBends(std::span<Crossing> crossings) {
    constexpr double kRoundingM = 1e-6;
    std::ranges::sort(crossings, {}, [](const Crossing& crossing) {
      return std::tuple(crossing.feature, crossing.entry_m);
    });
    size_t count = 0;
    for (const Crossing& crossing : crossings) {
      if (count > 0 && crossings[count - 1].feature == crossing.feature &&
          crossing.entry_m <= crossings[count - 1].exit_m + kRoundingM) {
        crossings[count - 1].exit_m = std::max(crossings[count - 1].exit_m, crossing.exit_m);
      } else {
        crossings[count++] = crossing;
      }
    }
    return crossings.first(count);
  }

  const World& world_;
  const CostQuery query_;
  // Of each route, and then their number.
  std::vector<size_t> first_legs_;
  std::vector<size_t> first_points_;
  std::vector<Leg> legs_;
  std::unique_ptr<CostModel> cost_model_;
};

}  // namespace

absl::Status Validate(const QueryContext& context, CostQuery& query) {
  RETURN_IF_ERROR(ValidateTravel(context, query.frame, query.options));
  RETURN_IF_ERROR(CheckPositive("pose_step_s", query.pose_step_s));
  query.want_times = query.want_times || query.pose_step_s.has_value();
  if (!query.routes.points.way_ids.empty())
    return absl::InvalidArgumentError(
        "routes name their ways by the leg, in way_ids, and not by the point");
  return ValidateRoutes(context, query.frame, query.options.mover, query.routes, "routes");
}

void Run(const QueryContext& context, const CostQuery& query, Done<CostAnswer> done) {
  const auto costing = std::make_shared<Costing>(context.world, query);
  auto cost_legs = [context, costing, done = std::move(done)](const absl::Status& placed) {
    const absl::StatusOr<LegQuery> legs = placed.ok() ? costing->AskForLegs() : placed;
    if (!legs.ok()) return done(legs.status());
    Run(context, *legs, [context, costing, done](absl::StatusOr<LegAnswer> of_legs) {
      if (!of_legs.ok()) return done(of_legs.status());
      CostAnswer sums = costing->AddUp(*std::move(of_legs));
      if (!costing->query().pose_step_s.has_value()) return done(std::move(sums));
      const auto answer = std::make_shared<CostAnswer>(std::move(sums));
      FindPoses(context, costing->query(), costing->Tracks(*answer),
                [answer, done](absl::StatusOr<RoutePoses> poses) {
                  if (poses.ok()) answer->poses = std::move(*poses);
                  Deliver(done, poses.status(), *answer);
                });
    });
  };
  auto place_legs = std::make_unique<RangeJob>(
      costing->legs(), query.routes.points.size() * kBytesPerPoint,
      [costing](size_t begin, size_t end) { costing->PlaceLegs(begin, end); },
      std::move(cost_legs));
  // Areas and threats can be too much for the caller's thread, however few the legs are.
  const bool is_plain = query.options.areas.empty() && query.options.threats.observers.size() == 0;
  if (is_plain || costing->legs() == 0) {
    context.pipeline.Submit(std::move(place_legs), context.control);
  } else {
    context.pipeline.Enqueue(std::move(place_legs), context.control);
  }
}

}  // namespace ridgeline
