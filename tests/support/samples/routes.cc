#include "tests/support/samples/routes.h"

#include <array>
#include <utility>

namespace ridgeline {

void PrintTo(RouteStatus status, std::ostream* out) {
  *out << std::array{"invalid", "outside",  "impassable",      "no_data",
                     "ok",      "no_route", "budget_exhausted"}
              .at(static_cast<size_t>(status));
}

void PrintTo(Cause cause, std::ostream* out) {
  *out << std::array{"none",        "obstacle",    "too_steep",   "surface",      "avoided_area",
                     "off_way",     "closed_way",  "one_way",     "ceiling",      "void",
                     "no_way_near", "banned_turn", "upper_floor", "disconnected", "too_sharp"}
              .at(static_cast<size_t>(cause));
}

void PrintTo(const RouteCost& route, std::ostream* out) {
  *out << testing::PrintToString(route.status) << " in " << route.effort.time_s << " s; "
       << testing::PrintToString(route.cause) << " at " << route.distance_m << " m";
}

FeatureDraft Road(const std::string& id, std::vector<Vector3> path, const std::string& kind,
                  uint32_t flags) {
  return {.feature_class = FeatureClass::kRoad,
          .shape = Shape::kLine,
          .id = id,
          .kind = kind,
          .paths = {{std::move(path)}},
          .width_m = 6,
          .flags = Feature::kHighway | flags};
}

FeatureDraft RoadBridge(const std::string& id, std::vector<Vector3> path) {
  FeatureDraft bridge = Road(id, std::move(path));
  bridge.feature_class = FeatureClass::kBridge;
  bridge.substance = Substance::kSolid;
  bridge.height_m = 1;
  return bridge;
}

FeatureDraft Tunnel(const std::string& id, std::vector<Vector3> path) {
  FeatureDraft tunnel = Road(id, std::move(path), "residential", Feature::kUnderground);
  tunnel.feature_class = FeatureClass::kTunnel;
  return tunnel;
}

FeatureDraft Waterway(const std::string& id, std::vector<Vector3> path, const std::string& kind,
                      double width_m) {
  return {.feature_class = FeatureClass::kWater,
          .shape = Shape::kLine,
          .id = id,
          .kind = kind,
          .paths = {{std::move(path)}},
          .width_m = width_m};
}

FeatureDraft Lake(const std::string& id, std::vector<DraftPath> rings) {
  return {
      .feature_class = FeatureClass::kWater, .id = id, .kind = "water", .paths = std::move(rings)};
}

Router::Router(const std::shared_ptr<const World>& world, CullerMode mode, const Limits& limits)
    : engine_(world, mode,
              {.threads = 2,
               .planner_inline_queries =
                   mode == CullerMode::kGpu ? 0 : PipelineOptions().planner_inline_queries,
               .limits = limits}) {}

CostAnswer Router::CostAll(const std::vector<Vector3>& points, const std::vector<std::string>& ways,
                           ClassMask crossed) {
  const Points columns = PointsOf(points);
  const std::array count{static_cast<uint32_t>(points.size())};
  std::vector<const std::string*> ids;
  ids.reserve(ways.size());
  for (const std::string& id : ways) ids.push_back(&id);
  return Must(
      engine_->Ask(CostQuery{{columns.view(), count, ids}, Frame::Working(), options, crossed}));
}

PlannedRoute Router::Plan(const std::vector<Vector3>& waypoints, const SearchOptions& search) {
  const Points columns = PointsOf(waypoints);
  const std::array count{static_cast<uint32_t>(waypoints.size())};
  PlannedRoute route =
      Must(Ask({{columns.view(), count}, Frame::Working(), options, search})).routes.at(0);
  if (route.cost.status != RouteStatus::kOk) return route;
  std::vector<Vector3> points(route.points.size());
  for (size_t i = 0; i < points.size(); ++i) points[i] = route.points.view()[i];
  const RouteCost again = Cost(points, route.way_ids);
  EXPECT_EQ(again.status, RouteStatus::kOk);
  EXPECT_EQ(again.effort.time_s, route.cost.effort.time_s);
  EXPECT_EQ(again.effort.penalty_s, route.cost.effort.penalty_s);
  return route;
}

std::string Router::IdOf(uint32_t feature) {
  const FeatureSet& set = engine_->world().features();
  return feature == kNoFeature ? "" : std::string(set.TextOf(set[feature]).id);
}

std::vector<std::string> Router::WaysOf(const PlannedRoute& route) {
  std::vector<std::string> ids;
  for (const uint32_t way : route.ways) {
    if (ids.empty() || ids.back() != IdOf(way)) ids.push_back(IdOf(way));
  }
  return ids;
}

}  // namespace ridgeline
