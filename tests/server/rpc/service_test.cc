// The service as a client with no Ridgeline library sees it.
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <cmath>
#include <future>
#include <thread>

#include "ridgeline/v1/service.grpc.pb.h"
#include "tests/support/gate.h"
#include "tests/support/serving/served.h"

namespace ridgeline {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << "code " << arg.error_code() << ": " << arg.error_message();
  return arg.error_code() == code && arg.error_message().find(text) != std::string::npos;
}

// A wall 50 m high at x = 50, and a void at (20, 80).
std::shared_ptr<const World> Walled() {
  return Terrain::FromFunction(11, 11, 10,
                               [](double x, double y) {
                                 return x == 20 && y == 80 ? NAN : x == 50 ? 50 : 0;
                               })
      .MakeWorld();
}

v1::CheckSightRequest Lines(int count) {
  v1::CheckSightRequest request;
  for (v1::Points* ends : {request.mutable_observers(), request.mutable_targets()}) {
    for (auto* column : {ends->mutable_x(), ends->mutable_y(), ends->mutable_z()})
      column->Resize(count, 5);
  }
  return request;
}

class ServiceTest : public testing::Test {
 protected:
  grpc::Status Check(const v1::CheckSightRequest& request) {
    grpc::ClientContext context;
    return stub_->CheckSight(&context, request, &sight_);
  }
  grpc::Status Check(const v1::CheckSightMatrixRequest& request) {
    grpc::ClientContext context;
    return stub_->CheckSightMatrix(&context, request, &matrix_);
  }
  grpc::Status Check(const v1::GetElevationRequest& request) {
    grpc::ClientContext context;
    return stub_->GetElevation(&context, request, &elevation_);
  }

  // One exchange of encoded messages, for services whose definitions are not installed.
  std::string Exchange(const std::string& method, const std::string& request) {
    grpc::GenericStub stub(channel_);
    grpc::ClientContext context;
    const grpc::Slice slice(request);
    const grpc::ByteBuffer sent(&slice, 1);
    grpc::ByteBuffer received;
    std::promise<grpc::Status> done;
    stub.UnaryCall(&context, method, {}, &sent, &received,
                   [&](const grpc::Status& status) { done.set_value(status); });
    EXPECT_TRUE(done.get_future().get().ok());
    grpc::Slice reply;
    EXPECT_TRUE(received.DumpToSingleSlice(&reply).ok());
    return {reply.begin(), reply.end()};
  }

  Served served_{Walled()};
  std::shared_ptr<grpc::Channel> channel_ =
      grpc::CreateChannel(served_.address(), grpc::InsecureChannelCredentials());
  std::unique_ptr<v1::TerrainService::Stub> stub_ = v1::TerrainService::NewStub(channel_);
  v1::CheckSightResponse sight_;
  v1::CheckSightMatrixResponse matrix_;
  v1::GetElevationResponse elevation_;
};

TEST_F(ServiceTest, EveryStatusReachesTheWire) {
  const Points from =
      PointsOf({{0, 0, 2}, {0, 0, 2}, {NAN, 0, 2}, {-99, 0, 2}, {0, 0, -2}, {20, 80, 2}});
  const Points to = PointsOf({{30, 0, 2}, {90, 0, 2}, {0, 0, 2}, {0, 0, 2}, {0, 0, 2}, {0, 0, 2}});
  v1::CheckSightRequest lines = AsRequest({from, to});
  lines.clear_frame();
  lines.set_want_hits(true);
  ASSERT_TRUE(Check(lines).ok());
  EXPECT_THAT(sight_.statuses(),
              ElementsAre(v1::SIGHT_STATUS_VISIBLE, v1::SIGHT_STATUS_BLOCKED,
                          v1::SIGHT_STATUS_INVALID, v1::SIGHT_STATUS_OUTSIDE,
                          v1::SIGHT_STATUS_BELOW_GROUND, v1::SIGHT_STATUS_NO_DATA));
  EXPECT_NEAR(sight_.hits().x(1), 40.4, 1e-3);
  EXPECT_NEAR(sight_.hit_distances_m(1), 40.4, 1e-3);
  EXPECT_TRUE(std::isnan(sight_.hit_distances_m(0)));

  v1::CheckSightMatrixRequest pairs;
  *pairs.mutable_observers() = lines.observers();
  *pairs.mutable_targets() = lines.targets();
  ASSERT_TRUE(Check(pairs).ok());
  EXPECT_THAT(matrix_.observer_statuses(),
              ElementsAre(v1::POINT_STATUS_OK, v1::POINT_STATUS_OK, v1::POINT_STATUS_INVALID,
                          v1::POINT_STATUS_OUTSIDE, v1::POINT_STATUS_BELOW_GROUND,
                          v1::POINT_STATUS_NO_DATA));
  EXPECT_THAT(matrix_.visible(), ElementsAre(0b111101, 0b111101, 0, 0, 0, 0));

  v1::GetElevationRequest points;
  *points.mutable_points() = AsMessage(PointsOf({{45, 3, NAN}, {20, 80, 0}, {500, 0, 0}}).view());
  points.set_want_normals(true);
  ASSERT_TRUE(Check(points).ok());
  EXPECT_THAT(elevation_.statuses(),
              ElementsAre(v1::POINT_STATUS_OK, v1::POINT_STATUS_NO_DATA, v1::POINT_STATUS_OUTSIDE));
  EXPECT_THAT(elevation_.elevations_m(), ElementsAre(25, testing::IsNan(), testing::IsNan()));
  EXPECT_NEAR(elevation_.normals().x(0), -5 / std::sqrt(26), 1e-12);

  const std::string hash = served_.engine->world().content_hash();
  EXPECT_THAT(
      (std::array{sight_.terrain_hash(), matrix_.terrain_hash(), elevation_.terrain_hash()}),
      testing::Each(hash));
}

TEST_F(ServiceTest, EmptyRequestsGetEmptyAnswers) {
  EXPECT_TRUE(Check(Lines(0)).ok());
  EXPECT_TRUE(Check(v1::GetElevationRequest()).ok());
  v1::CheckSightMatrixRequest no_targets;
  *no_targets.mutable_observers() = Lines(100).observers();
  ASSERT_TRUE(Check(no_targets).ok());
  EXPECT_EQ(matrix_.observer_statuses_size(), 100);
  EXPECT_EQ(matrix_.visible(), "");
}

TEST_F(ServiceTest, MalformedRequestsAreRefusedByName) {
  const auto changed = [](auto change) {
    v1::CheckSightRequest request = Lines(3);
    change(request);
    return request;
  };
  const std::vector<std::pair<v1::CheckSightRequest, const char*>> cases{
      {changed([](auto& r) { r.mutable_observers()->add_y(0); }),
       "observers has columns of unequal length: 3 x, 4 y and 3 z"},
      {changed([](auto& r) { r.mutable_targets()->clear_z(); }),
       "targets has columns of unequal length"},
      {changed([](auto& r) { r.clear_targets(); }), "3 observers and 0 targets"},
      {changed([](auto& r) { r.mutable_options()->set_refraction(NAN); }), "refraction is nan"},
      {changed([](auto& r) { r.mutable_options()->set_refraction(1.33); }),
       "must be from -10 to 1"},
      {changed(
           [](auto& r) { r.mutable_frame()->set_heights(static_cast<v1::HeightReference>(9)); }),
       "frame.heights is 9"}};
  for (const auto& [request, message] : cases)
    EXPECT_THAT(Check(request), FailsWith(grpc::StatusCode::INVALID_ARGUMENT, message));
  EXPECT_THAT(Check(changed([](auto& r) { r.mutable_frame()->set_epsg(4326); })),
              FailsWith(grpc::StatusCode::FAILED_PRECONDITION, "no CRS"));

  v1::CheckSightMatrixRequest matrix;
  matrix.set_max_range_m(-1);
  EXPECT_THAT(Check(matrix), FailsWith(grpc::StatusCode::INVALID_ARGUMENT, "max_range_m is -1"));
  v1::GetElevationRequest elevation;
  elevation.mutable_points()->add_x(1);
  EXPECT_THAT(Check(elevation), FailsWith(grpc::StatusCode::INVALID_ARGUMENT, "1 x, 0 y"));
}

TEST_F(ServiceTest, LimitsAreExactAndNamed) {
  ASSERT_TRUE(Check(Lines(Limits().items)).ok());
  EXPECT_EQ(sight_.statuses_size(), Limits().items);
  EXPECT_THAT(Check(Lines(Limits().items + 1)),
              FailsWith(grpc::StatusCode::RESOURCE_EXHAUSTED, "limit of 1048576 (max_items)"));
  EXPECT_THAT(Check(Lines(Limits().message_bytes / 48 + 1)),
              FailsWith(grpc::StatusCode::RESOURCE_EXHAUSTED, "67108864"));
  v1::CheckSightMatrixRequest matrix;
  *matrix.mutable_observers() = *matrix.mutable_targets() = Lines(16'385).observers();
  EXPECT_THAT(Check(matrix), FailsWith(grpc::StatusCode::RESOURCE_EXHAUSTED,
                                       "limit of 268435456 (max_matrix_pairs)"));
}

TEST_F(ServiceTest, AStreamRepliesInOrderUpToItsFirstError) {
  grpc::ClientContext context;
  const auto stream = stub_->StreamSight(&context);
  {
    // The tiny requests are answered at once, while those before them wait for the worker.
    const BusyWorker busy(*served_.engine);
    for (const int count : {500, 1, 0, 300, 2}) ASSERT_TRUE(stream->Write(Lines(count)));
    v1::CheckSightRequest malformed = Lines(1);
    malformed.clear_targets();
    ASSERT_TRUE(stream->Write(malformed));
    stream->Write(Lines(400));
  }
  std::vector<int> counts;
  while (stream->Read(&sight_)) counts.push_back(sight_.statuses_size());
  EXPECT_THAT(counts, ElementsAre(500, 1, 0, 300, 2));
  EXPECT_THAT(stream->Finish(), FailsWith(grpc::StatusCode::INVALID_ARGUMENT, "0 targets"));
}

TEST_F(ServiceTest, AStreamHasSeveralRequestsInFlightButNotAll) {
  ASSERT_TRUE(Check(Lines(1)).ok());  // So that the frame is known, and requests queue as they are.
  grpc::ClientContext context;
  const auto stream = stub_->StreamSight(&context);
  {
    const BusyWorker busy(*served_.engine);
    for (size_t i = 0; i < Limits().stream_requests_in_flight + 5; ++i)
      ASSERT_TRUE(stream->Write(Lines(20)));
    stream->WritesDone();
    while (served_.engine->waiting_queries() < 20 * Limits().stream_requests_in_flight)
      std::this_thread::yield();
    for (int i = 0; i < 20; ++i) ASSERT_TRUE(Check(Lines(1)).ok());  // time enough to read more
    EXPECT_EQ(served_.engine->waiting_queries(), 20 * Limits().stream_requests_in_flight);
  }
  size_t replies = 0;
  while (stream->Read(&sight_)) ++replies;
  EXPECT_EQ(replies, Limits().stream_requests_in_flight + 5);
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(ServiceTest, StreamsShareOneMemoryBudget) {
  const size_t room_for_one = 5 * Lines(1000).ByteSizeLong();
  served_.Restart({.limits = {.held_bytes = room_for_one}});
  const Client client = served_.Connect({.max_attempts = 1});
  const auto first = client.OpenSightStream();
  {
    const BusyWorker busy(*served_.engine);
    ASSERT_TRUE(first->Send(Lines(1000)).ok());
    while (served_.engine->waiting_queries() == 0) std::this_thread::yield();
    const auto second = client.OpenSightStream();
    const absl::Status sent = second->Send(Lines(1000));
    EXPECT_THAT(
        sent.ok() ? second->Receive().status() : sent,
        IsError(absl::StatusCode::kResourceExhausted, "limit of " + std::to_string(room_for_one)));
  }
  ASSERT_TRUE(first->Receive().ok());
  // A reply is written only after the one before has given its share back.
  for (const int lines : {1, 1000, 1, 1000}) {
    ASSERT_TRUE(first->Send(Lines(lines)).ok());
    EXPECT_TRUE(first->Receive().ok());
  }
}

TEST_F(ServiceTest, StreamsAbandonedAtAnyPointLeaveItServing) {
  for (int round = 0; round < 100; ++round) {
    grpc::ClientContext context;
    const auto stream = stub_->StreamSight(&context);
    for (int i = 0; i < round % 7; ++i) stream->Write(Lines(1 + round * 97 % 3000));
    if (round % 7 > 0 && round % 3 == 0) stream->Read(&sight_);
    context.TryCancel();
    EXPECT_EQ(stream->Finish().error_code(), grpc::StatusCode::CANCELLED);
  }
  EXPECT_TRUE(Check(Lines(5000)).ok());
}

TEST_F(ServiceTest, HasStandardHealthAndReflection) {
  const std::string serving = "\x08\x01";
  const std::string name = "ridgeline.v1.TerrainService";
  EXPECT_EQ(Exchange("/grpc.health.v1.Health/Check", ""), serving);
  EXPECT_EQ(Exchange("/grpc.health.v1.Health/Check", "\x0A\x1B" + name), serving);
  const std::string file_containing_symbol = "\x22\x1B" + name;
  EXPECT_THAT(Exchange("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                       file_containing_symbol),
              HasSubstr("CheckSightMatrixRequest"));
  EXPECT_THAT(Exchange("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
                       "\x22\x15grpc.health.v1.Health"),
              HasSubstr("HealthCheckRequest"));
}

TEST_F(ServiceTest, MetricsCountCallsQueriesAndStages) {
  // Blocked; clear; too short to cull; off the terrain.
  const v1::CheckSightRequest request =
      AsRequest({PointsOf({{0, 0, 2}, {0, 0, 90}, {0, 0, 2}, {-99, 0, 2}}),
                 PointsOf({{100, 0, 2}, {100, 0, 90}, {0.1, 0, 2}, {0, 0, 2}})});
  ASSERT_TRUE(Check(request).ok());
  ASSERT_TRUE(Check(request).ok());
  v1::CheckSightRequest malformed = request;
  malformed.clear_targets();
  ASSERT_FALSE(Check(malformed).ok());
  const std::string metrics = served_.Scrape();
  for (const char* line :
       {R"(ridgeline_calls_total{code="OK",method="CheckSight"} 2)",
        R"(ridgeline_calls_total{code="INVALID_ARGUMENT",method="CheckSight"} 1)",
        R"(ridgeline_queries_total{method="CheckSight"} 8)",
        R"(ridgeline_sight_lines_total{settled_by="cull_blocked"} 2)",
        R"(ridgeline_sight_lines_total{settled_by="cull_clear"} 2)",
        R"(ridgeline_sight_lines_total{settled_by="exact"} 2)",
        R"(ridgeline_sight_lines_total{settled_by="ends"} 2)",
        R"(ridgeline_stage_duration_seconds_count{stage="cull"} 2)",
        R"(ridgeline_stage_duration_seconds_count{stage="exact"} 2)"}) {
    EXPECT_THAT(metrics, HasSubstr(line + std::string("\n")));
  }
}

class LostGpu final : public Culler {
  std::string hardware() const override { return "a card"; }
  absl::Status Submit(CullBatch& /*batch*/) override { return absl::OkStatus(); }
  absl::Status Collect(CullBatch& /*batch*/) override { return absl::InternalError("lost"); }
};

TEST(Service, AFailedGpuShowsInMetricsAndInfo) {
  const Served served(Walled(), CullerMode::kGpu, {.threads = 1},
                      [] { return std::make_unique<LostGpu>(); });
  EXPECT_THAT(
      served.Scrape(),
      HasSubstr(R"(ridgeline_culler_info{culler="gpu",hardware="a card",renderer="a card"} 1)"));
  EXPECT_THAT(Must(served.Connect().CheckSight(Lines(100))).statuses(),
              testing::Each(v1::SIGHT_STATUS_VISIBLE));
  EXPECT_THAT(served.Scrape(), testing::AllOf(HasSubstr("ridgeline_gpu_failures_total 1\n"),
                                              HasSubstr(R"(ridgeline_culler_info{culler="cpu")")));
  EXPECT_EQ(Must(served.Connect().GetInfo()).culler().kind(), "cpu");
}

}  // namespace
}  // namespace ridgeline
