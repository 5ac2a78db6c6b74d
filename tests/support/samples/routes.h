// Costs and plans for tests.
#pragma once

#include <memory>
#include <ostream>
#include <string>
#include <vector>

#include "tests/support/samples/drafts.h"
#include "tests/support/worlds.h"

namespace ridgeline {

void PrintTo(RouteStatus status, std::ostream* out);
void PrintTo(Cause cause, std::ostream* out);
void PrintTo(const RouteCost& route, std::ostream* out);

FeatureDraft Road(const std::string& id, std::vector<Vector3> path,
                  const std::string& kind = "residential", uint32_t flags = 0);
FeatureDraft RoadBridge(const std::string& id, std::vector<Vector3> path);
FeatureDraft Tunnel(const std::string& id, std::vector<Vector3> path);
FeatureDraft Waterway(const std::string& id, std::vector<Vector3> path, const std::string& kind,
                      double width_m);
FeatureDraft Lake(const std::string& id, std::vector<DraftPath> rings);

// Heights are absolute. With the GPU, even a planner's smallest batch goes to it.
class Router {
 public:
  Router(const std::shared_ptr<const World>& world, CullerMode mode, const Limits& limits = {});

  TestEngine& engine() { return engine_; }
  // In the working frame.
  absl::StatusOr<PlanAnswer> Ask(PlanQuery query) {
    query.frame.crs = Frame::Crs::kWorking;
    return engine_->Ask(query);
  }

  CostAnswer CostAll(const std::vector<Vector3>& points, const std::vector<std::string>& ways = {},
                     ClassMask crossed = 0);
  RouteCost Cost(const std::vector<Vector3>& points, const std::vector<std::string>& ways = {}) {
    return CostAll(points, ways).routes.at(0);
  }
  // Also checks that costing the route gives the planner's figure.
  PlannedRoute Plan(const std::vector<Vector3>& waypoints, const SearchOptions& search = {});

  // Empty for kNoFeature.
  std::string IdOf(uint32_t feature);
  // In order, each once for a run of legs.
  std::vector<std::string> WaysOf(const PlannedRoute& route);

  TravelOptions options;

 private:
  TestEngine engine_;
};

class RouteCases : public testing::TestWithParam<CullerMode> {
 protected:
  Router& Load(const std::vector<FeatureDraft>& drafts,
               const Terrain& terrain = Terrain::Flat(41, 41, 10, 0)) {
    router_.reset();
    return router_.emplace(terrain.MakeWorld(drafts), GetParam());
  }

 private:
  std::optional<Router> router_;
};

}  // namespace ridgeline
