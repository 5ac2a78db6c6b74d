// Plans the routes of one request, one after another, on the calling thread. They share what has
// been costed, which changes their speed and never their answers.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "server/pipeline/engine.h"
#include "server/planning/evaluator.h"
#include "server/planning/plan_query.h"
#include "server/planning/roadmap.h"

namespace ridgeline {

class RouteFinder {
 public:
  // `world` and `query` must outlive it.
  RouteFinder(Engine& engine, const World& world, const PlanQuery& query, CallControl control,
              size_t max_bytes)
      : engine_(engine),
        world_(world),
        query_(query),
        control_(std::move(control)),
        max_bytes_(max_bytes) {}

  // An error ends the whole request.
  absl::StatusOr<PlannedRoute> Plan(const PointColumns& waypoints);

 private:
  absl::Status StartAfresh();
  absl::StatusOr<PlannedRoute> TryToPlan(const std::vector<Vector3>& waypoints);
  // Why no route can start or end there, if that is so.
  absl::StatusOr<RouteCost> FaultOf(const Vector3& waypoint);
  // These give an empty route if there is none.
  absl::StatusOr<Route> InTurn(const std::vector<Vector3>& waypoints, PlannedRoute& planned);
  absl::StatusOr<Route> CrossCountry(const Vector3& start, const Vector3& goal,
                                     PlannedRoute& planned);
  absl::StatusOr<Route> AlongWays(const std::vector<Vector3>& waypoints, PlannedRoute& planned);
  absl::StatusOr<Route> FewestLinks(const Vector3& start, const Vector3& goal,
                                    PlannedRoute& planned);
  absl::StatusOr<Route> Fly(const Vector3& start, const Vector3& goal, PlannedRoute& planned);

  RoadmapPlan CellsFor(const Vector3& start, const Vector3& goal) const;
  Roadmap& RoadmapOf(const RoadmapPlan& plan);
  absl::StatusOr<RouteCost> CostOf(const Route& route);
  void Describe(const Route& route, PlannedRoute& planned) const;

  Engine& engine_;
  const World& world_;
  const PlanQuery& query_;
  const CallControl control_;
  const size_t max_bytes_;
  std::unique_ptr<Trip> trip_;
  std::optional<Evaluator> evaluator_;
  std::optional<Roadmap> roadmap_;
};

}  // namespace ridgeline
