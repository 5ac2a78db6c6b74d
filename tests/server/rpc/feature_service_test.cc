// Rays, profiles, viewsheds and features over the wire.
#include <grpcpp/grpcpp.h>

#include <cmath>
#include <thread>

#include "ridgeline/v1/service.grpc.pb.h"
#include "terrain/demo/demo_town.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/gate.h"
#include "tests/support/serving/served.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

class FeatureService : public testing::Test {
 protected:
  static void AddInTown(v1::Points& points, double east_m, double north_m, double z) {
    AddPoint(points, kDemoSquare.x + east_m, kDemoSquare.y + north_m, z);
  }
  static v1::StreamViewshedRequest FromTheTower(double radius_m) {
    v1::StreamViewshedRequest request;
    AddInTown(*request.mutable_observer(), -20, 20, 42);
    request.set_radius_m(radius_m);
    request.set_cell_size_m(2);
    return request;
  }
  absl::Status Drain(const v1::StreamViewshedRequest& request) const {
    return client_.StreamViewshed(request, [](const auto& /*tile*/) {});
  }

  Served served_{MakeDemoWorld()};
  const Client client_ = served_.Connect();
  // It cuts every request small.
  const Client splitter_ = served_.Connect({.max_items_per_message = 9});
};

TEST_F(FeatureService, SplitRequestsGiveTheSameDetails) {
  v1::CheckSightMatrixRequest matrix;
  v1::CastRaysRequest rays;
  for (int i = 0; i < 21; ++i) {
    AddInTown(*matrix.mutable_observers(), 3 * i - 30, -28, 1.6 + i % 3 * 4);
    AddInTown(*matrix.mutable_targets(), 3 * i - 30, 2, 1.6);
    rays.add_azimuths_deg(i);
    rays.add_elevations_deg(-1);
    rays.add_ranges_m(500);
  }
  matrix.mutable_options()->mutable_attenuation()->set_min_transmittance(0.5);
  matrix.set_want_details(true);
  matrix.set_max_range_m(60);
  *rays.mutable_origins() = matrix.observers();
  v1::GetProfileRequest profiles;
  *profiles.mutable_observers() = matrix.observers();
  *profiles.mutable_targets() = matrix.targets();
  profiles.set_samples(4);
  profiles.set_frequency_hz(2.4e9);

  const v1::CheckSightMatrixResponse whole = Must(client_.CheckSightMatrix(matrix));
  EXPECT_THAT(whole.statuses(),
              testing::IsSupersetOf({v1::SIGHT_STATUS_VISIBLE, v1::SIGHT_STATUS_BLOCKED,
                                     v1::SIGHT_STATUS_OBSCURED, v1::SIGHT_STATUS_OUT_OF_RANGE}));
  EXPECT_THAT(whole.hit_feature_ids(), testing::Contains("house"));
  EXPECT_EQ(Must(splitter_.CheckSightMatrix(matrix)).SerializeAsString(),
            whole.SerializeAsString());
  EXPECT_EQ(Must(splitter_.CastRays(rays)).SerializeAsString(),
            Must(client_.CastRays(rays)).SerializeAsString());
  EXPECT_EQ(Must(splitter_.GetProfile(profiles)).SerializeAsString(),
            Must(client_.GetProfile(profiles)).SerializeAsString());
  EXPECT_EQ(Must(client_.GetProfile(profiles)).samples().fresnel_radii_m_size(), 84);
}

TEST_F(FeatureService, AnAzimuthInDegreesCountsFromTrueNorth) {
  // This far east of the central meridian, grid north is a quarter of a degree from true.
  v1::CastRaysRequest request;
  request.mutable_frame()->set_epsg(4326);
  AddPoint(*request.mutable_origins(), -29.65, 45.05, 3000);
  request.add_azimuths_deg(0);
  request.add_elevations_deg(-30);
  request.add_ranges_m(1e4);
  const v1::CastRaysResponse reply = Must(client_.CastRays(request));
  EXPECT_NEAR(reply.hits().x(0), -29.65, 1e-6);
  EXPECT_GT(reply.hits().y(0), 45.08);
}

TEST_F(FeatureService, PagesListEveryFeatureOnceWithItsGeometry) {
  v1::ListFeaturesRequest request;
  request.set_page_size(100);
  request.set_want_geometry(true);
  std::map<std::string, v1::Feature> by_id;
  size_t listed = 0;
  do {
    const v1::ListFeaturesResponse page = Must(client_.ListFeatures(request));
    for (const v1::Feature& feature : page.features()) by_id[feature.id()] = feature;
    listed += page.features_size();
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  EXPECT_EQ(listed, served_.engine->world().features().size());
  EXPECT_EQ(by_id.size(), listed);
  EXPECT_THAT(by_id.at("lime").paths(0).points().x(), ElementsAre(kDemoSquare.x + 20));
  EXPECT_EQ(by_id.at("lime").substance(), v1::SUBSTANCE_FOLIAGE);
  EXPECT_TRUE(by_id.at("forest").paths(1).hole());
  EXPECT_EQ(by_id.at("house").mesh().glass_triangles_size(), 6);
  EXPECT_EQ(by_id.at("bridge").footing(), v1::FOOTING_DECK);

  request.set_page_token("0123-5");
  EXPECT_THAT(client_.ListFeatures(request).status(),
              IsError(StatusCode::kInvalidArgument, "page_token"));
}

TEST_F(FeatureService, BadOptionsAreNamed) {
  const auto refusal = [this](const std::function<void(v1::SightOptions&)>& spoil) {
    v1::CheckSightRequest request;
    spoil(*request.mutable_options());
    return client_.CheckSight(request).status();
  };
  EXPECT_THAT(refusal([](auto& options) { options.set_sample_spacing_m(0); }),
              IsError(StatusCode::kInvalidArgument, "sample_spacing_m is 0"));
  EXPECT_THAT(refusal([](auto& options) { options.add_ignored_classes(v1::FEATURE_CLASS_GROUND); }),
              IsError(StatusCode::kInvalidArgument, "the ground"));
  EXPECT_THAT(refusal([](auto& options) { options.mutable_attenuation()->set_visibility_m(NAN); }),
              IsError(StatusCode::kInvalidArgument, "visibility_m"));
  EXPECT_THAT(
      refusal([](auto& options) { options.mutable_attenuation()->set_min_transmittance(2); }),
      IsError(StatusCode::kInvalidArgument, "from 0 to 1"));

  v1::CastRaysRequest rays;
  AddInTown(*rays.mutable_origins(), 0, 0, 2);
  EXPECT_THAT(client_.CastRays(rays).status(), IsError(StatusCode::kInvalidArgument, "0 azimuths"));
  v1::GetProfileRequest profile;
  *profile.mutable_observers() = *profile.mutable_targets() = rays.origins();
  profile.set_samples(4'000'000'000);
  EXPECT_THAT(client_.GetProfile(profile).status(),
              IsError(StatusCode::kResourceExhausted, "max_items"));
  EXPECT_THAT(Drain({}), IsError(StatusCode::kInvalidArgument, "observers is 0"));
  EXPECT_THAT(Drain(FromTheTower(-1)), IsError(StatusCode::kInvalidArgument, "radius_m"));
}

TEST_F(FeatureService, AViewshedsTilesComeInOrderAndCoverItsGrid) {
  v1::StreamViewshedRequest request = FromTheTower(600);
  request.set_want_relief(true);
  std::vector<std::pair<uint32_t, uint32_t>> corners;
  size_t cells = 0;
  v1::ViewshedGrid grid;
  ASSERT_TRUE(
      client_
          .StreamViewshed(request,
                          [&](const v1::StreamViewshedResponse& tile) {
                            EXPECT_EQ(tile.has_grid(), corners.empty());
                            if (tile.has_grid()) grid = tile.grid();
                            corners.emplace_back(tile.first_row(), tile.first_column());
                            cells += tile.statuses().size();
                            EXPECT_EQ(tile.elevations_m_size(), tile.columns() * tile.rows());
                            EXPECT_EQ(tile.terrain_hash(), served_.engine->world().content_hash());
                          })
          .ok());
  EXPECT_EQ(corners.size(), 9);
  EXPECT_TRUE(std::ranges::is_sorted(corners));
  EXPECT_EQ(cells, 601 * 601);
  EXPECT_EQ(grid.first_x_m(), kDemoSquare.x - 620);
  EXPECT_THAT(served_.Scrape(),
              HasSubstr("ridgeline_queries_total{method=\"StreamViewshed\"} 361201\n"));
}

TEST_F(FeatureService, AViewshedWorksOnlyAFewTilesAheadAndMayBeAbandoned) {
  const auto stub = v1::TerrainService::NewStub(
      grpc::CreateChannel(served_.address(), grpc::InsecureChannelCredentials()));
  {
    const BusyWorker busy(*served_.engine);
    // The frame is resolved on the pool, so this also abandons a call before it is planned.
    grpc::ClientContext context;
    const auto tiles = stub->StreamViewshed(&context, FromTheTower(10'000));
    while (served_.engine->waiting_queries() == 0) std::this_thread::yield();
    context.TryCancel();
  }
  for (int tiles_read = 0; tiles_read < 12; ++tiles_read) {
    grpc::ClientContext context;
    const auto tiles = stub->StreamViewshed(&context, FromTheTower(10'000));
    v1::StreamViewshedResponse tile;
    for (int i = 0; i < tiles_read % 4; ++i) ASSERT_TRUE(tiles->Read(&tile));
    // Its own tiles, and any of the calls before it that have yet to be dropped, out of 1,600 each.
    EXPECT_LE(served_.engine->waiting_queries(), (tiles_read + 2) * 3 * 256 * 256);
    context.TryCancel();
    EXPECT_EQ(tiles->Finish().error_code(), grpc::StatusCode::CANCELLED);
  }
  EXPECT_TRUE(Drain(FromTheTower(100)).ok());
}

TEST_F(FeatureService, AViewshedThatFindsTheQueueFullSaysSo) {
  const Served cramped(MakeDemoWorld(), CullerMode::kCpu,
                       {.threads = 1, .limits = {.queued_queries = 1000}});
  EXPECT_THAT(cramped.Connect().StreamViewshed(FromTheTower(600), [](const auto& /*tile*/) {}),
              IsError(StatusCode::kResourceExhausted, "1000 queries"));
}

}  // namespace
}  // namespace ridgeline
