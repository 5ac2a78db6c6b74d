// The route RPCs, through the real server and client.
#include <cmath>
#include <limits>

#include "terrain/demo/demo_town.h"
#include "terrain/demo/demo_world.h"
#include "terrain/ground/ground.h"
#include "tests/support/samples/routes.h"
#include "tests/support/serving/served.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

void AddRoute(v1::Routes& routes, const std::vector<Vector3>& points) {
  for (const auto& [x, y, z] : points) AddPoint(*routes.mutable_points(), x, y, z);
  routes.add_point_counts(points.size());
}

class RouteService : public testing::Test {
 protected:
  RouteService() {
    AddRoute(*plans_.mutable_waypoints(), {kDemoSquare + Vector3{0, -20}, {12'300, 10'300}});
    AddRoute(*plans_.mutable_waypoints(), {{0, 0}, {-1000, 0}});
    AddRoute(*plans_.mutable_waypoints(), {{5000, 5000}, {5100, 5000}, {5100, 5200}});
  }

  const Served served_{MakeDemoWorld()};
  const Client client_ = served_.Connect();
  v1::PlanRoutesRequest plans_;
};

TEST_F(RouteService, APlansRoutesCanBeSentBackAsTheyAre) {
  const v1::PlanRoutesResponse plan = Must(client_.PlanRoutes(plans_));
  EXPECT_THAT(plan.costs().statuses(),
              ElementsAre(v1::ROUTE_STATUS_OK, v1::ROUTE_STATUS_OUTSIDE, v1::ROUTE_STATUS_OK));
  EXPECT_THAT(plan.routes().way_ids(), Contains("bridge"));
  EXPECT_EQ(plan.terrain_hash(), served_.engine->world().content_hash());

  v1::CostRoutesRequest request;
  *request.mutable_routes() = plan.routes();
  request.set_want_crossings(true);
  request.add_crossing_classes(v1::FEATURE_CLASS_WATER);
  const v1::CostRoutesResponse cost = Must(client_.CostRoutes(request));
  EXPECT_EQ(cost.costs().times_s(0), plan.costs().times_s(0));
  EXPECT_EQ(cost.costs().statuses(1), v1::ROUTE_STATUS_INVALID);
  EXPECT_EQ(cost.costs().times_s(2), plan.costs().times_s(2));
  EXPECT_THAT(cost.crossings().counts(), ElementsAre(1, 0, 0));
  EXPECT_THAT(cost.crossings().feature_ids(), ElementsAre("river"));

  request.mutable_routes()->clear_way_ids();
  const v1::Obstructions stops = Must(client_.CostRoutes(request)).costs().obstructions();
  EXPECT_THAT(stops.causes(),
              ElementsAre(v1::CAUSE_OBSTACLE, v1::CAUSE_UNSPECIFIED, v1::CAUSE_UNSPECIFIED));
  EXPECT_EQ(stops.feature_ids(0), "river");
  EXPECT_EQ(stops.classes(0), v1::FEATURE_CLASS_WATER);
  EXPECT_THAT(served_.Scrape(),
              testing::AllOf(
                  HasSubstr("ridgeline_queries_total{method=\"PlanRoutes\"} 3"),
                  testing::ContainsRegex("ridgeline_probes_total\\{outcome=\"paired\"\\} [1-9]")));
}

TEST_F(RouteService, SplitAndStreamedRequestsGetTheSameAnswers) {
  const Client splitting = served_.Connect({.max_items_per_message = 3});
  const v1::PlanRoutesResponse plan = Must(client_.PlanRoutes(plans_));
  EXPECT_EQ(Must(splitting.PlanRoutes(plans_)).SerializeAsString(), plan.SerializeAsString());

  v1::CostRoutesRequest routes;
  *routes.mutable_routes() = plan.routes();
  routes.set_want_crossings(true);
  v1::CostRoutesRequest segments;
  for (int i = 0; i < 50; ++i)
    AddPoint(*segments.mutable_routes()->mutable_points(), 11'900 + 7 * i, 11'000 + i % 2 * 20, 0);
  const std::unique_ptr<RouteCostStream> stream = splitting.OpenRouteCostStream();
  ASSERT_TRUE(stream->Send(routes).ok() && stream->Send(segments).ok());
  for (const v1::CostRoutesRequest* request : {&routes, &segments}) {
    const std::string whole = Must(client_.CostRoutes(*request)).SerializeAsString();
    EXPECT_EQ(Must(stream->Receive()).SerializeAsString(), whole);
    EXPECT_EQ(Must(splitting.CostRoutes(*request)).SerializeAsString(), whole);
  }
  routes.mutable_routes()->add_way_ids("one too many");
  for (const Client* client : {&client_, &splitting}) {
    EXPECT_THAT(client->CostRoutes(routes).status(),
                IsError(StatusCode::kInvalidArgument, "way_ids"));
  }
}

TEST_F(RouteService, AProfileCanBeChanged) {
  const Served ramp(Terrain::FromFunction(21, 21, 10, [](double x, double) {
                      return 0.5 * x;
                    }).MakeWorld({Road("road", {{0, 100}, {200, 100}})}));
  v1::CostRoutesRequest request;
  AddRoute(*request.mutable_routes(), {{0, 0}, {100, 0}});
  AddRoute(*request.mutable_routes(), {{0, 100}, {100, 100}});
  const auto times = [&] { return Must(ramp.Connect().CostRoutes(request)).costs().times_s(); };
  const auto nan = testing::IsNan();
  v1::Mover& mover = *request.mutable_options()->mutable_mover();
  mover.set_profile(v1::MOVER_PROFILE_WHEELED);
  EXPECT_THAT(times(), ElementsAre(nan, testing::DoubleNear(300.0 / 11, 1e-9)));
  mover.set_max_uphill_grade(0.4);
  EXPECT_THAT(times(), ElementsAre(nan, nan));
  mover.set_max_uphill_grade(0.6);
  mover.set_max_road_grade(0.4);
  v1::SurfaceSpeed& speed = *mover.add_speeds();
  speed.set_surface(v1::SURFACE_GROUND);
  speed.set_speed_m_per_s(10);
  EXPECT_THAT(times(), ElementsAre(testing::DoubleNear(30, 1e-9), nan));
}

TEST_F(RouteService, ABadRequestIsRefusedByName) {
  const auto refusal = [&](const std::function<void(v1::PlanRoutesRequest&, v1::Mover&)>& spoil) {
    v1::PlanRoutesRequest request = plans_;
    spoil(request, *request.mutable_options()->mutable_mover());
    return client_.PlanRoutes(request).status();
  };
  const auto names = [](const char* text) { return IsError(StatusCode::kInvalidArgument, text); };
  EXPECT_THAT(refusal([](auto&, auto& mover) { mover.set_width_m(NAN); }), names("width_m is nan"));
  EXPECT_THAT(
      refusal([](auto&, auto& mover) { mover.set_profile(static_cast<v1::MoverProfile>(9)); }),
      names("profile is 9"));
  EXPECT_THAT(refusal([](auto&, auto& mover) { mover.add_speeds(); }), names("surface is 0"));
  EXPECT_THAT(refusal([](auto&, auto& mover) { mover.mutable_flight()->set_radius_m(1); }),
              names("flying profile"));
  EXPECT_THAT(refusal([](auto& request, auto& mover) {
                mover.set_profile(v1::MOVER_PROFILE_FLYING);
                request.set_mode(v1::PLAN_MODE_NETWORK);
              }),
              names("min-link or direct"));
  EXPECT_THAT(refusal([](auto& request, auto&) { request.set_cell_size_m(0); }),
              names("cell_size_m is 0"));
  EXPECT_THAT(refusal([](auto& request, auto&) { request.set_waterways(true); }),
              names("network mode"));
  EXPECT_THAT(refusal([](auto& request, auto&) {
                request.mutable_waypoints()->add_point_counts(std::numeric_limits<uint32_t>::max());
              }),
              names("add up to"));
  EXPECT_THAT(
      refusal([](auto& request, auto&) { request.mutable_waypoints()->clear_point_counts(); }),
      names("two each"));
  EXPECT_THAT(refusal([](auto& request, auto&) { request.mutable_options()->add_avoid(); }),
              names("no corners"));
  EXPECT_THAT(refusal([](auto& request, auto&) {
                AddPoint(*request.mutable_options()->add_avoid()->mutable_corners(), NAN, 0, 0);
              }),
              names("corner 0 of area 0"));
  EXPECT_THAT(refusal([](auto& request, auto&) {
                AddPoint(*request.mutable_options()->mutable_threats()->mutable_observers(), 9, 9,
                         -5);
              }),
              names("threat 0 is below the ground"));
}

TEST_F(RouteService, PointsConvertBetweenHeightReferences) {
  v1::ConvertPointsRequest request;
  for (const double x : {5000.0, -9000.0, double{NAN}})
    AddPoint(*request.mutable_points(), x, 5000, 2);
  request.mutable_target_frame()->set_heights(v1::HEIGHT_REFERENCE_ABSOLUTE);
  const v1::Points absolute = Must(client_.ConvertPoints(request)).points();
  EXPECT_THAT(absolute.x(), ElementsAre(5000, -9000, testing::IsNan()));
  EXPECT_THAT(absolute.z(),
              ElementsAre(served_.engine->world().ground().HeightNearest({5000, 5000}) + 2,
                          testing::IsNan(), testing::IsNan()));
  *request.mutable_points() = absolute;
  request.mutable_frame()->Swap(request.mutable_target_frame());
  EXPECT_NEAR(Must(client_.ConvertPoints(request)).points().z(0), 2, 1e-9);
}

}  // namespace
}  // namespace ridgeline
