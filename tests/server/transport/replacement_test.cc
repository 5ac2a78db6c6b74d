// A server whose terrain is replaced, and a client whose server is.
#include <future>

#include "tests/support/gate.h"
#include "tests/support/serving/raw_call.h"
#include "tests/support/serving/relay.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

using enum absl::StatusCode;
using testing::Each;
using testing::ElementsAre;

// Through where the barn is.
v1::CheckSightRequest RequestOf(int count) {
  v1::CheckSightRequest request;
  for (int i = 0; i < count; ++i) {
    AddPoint(*request.mutable_observers(), 400, 500, 2);
    AddPoint(*request.mutable_targets(), 600, 500, 2);
  }
  return request;
}

class Replacement : public testing::Test {
 protected:
  void Reload() const {
    served_.rpc->Serve(served_.MakeEngine(field_, {.pipeline = {.threads = 1}}));
  }
  size_t Terrains() const {
    served_.rpc->FreeUnusedTerrains();
    return served_.rpc->Describe().terrains;
  }
  static int PortOf(const Served& served) { return served.rpc->address().port; }
  ClientOptions Noting(ClientOptions options = {}) {
    options.on_new_terrain = [this](const std::string& first, const std::string& now) {
      changes_.push_back(first + ">" + now);
    };
    return options;
  }

  const std::shared_ptr<const World> field_ = Terrain::Flat(101, 101, 10, 0).MakeWorld();
  Served served_{Farm()};
  const std::string farm_hash_ = served_.engine->world().content_hash();
  std::vector<std::string> changes_;
};

TEST_F(Replacement, AServerIsLiveButNotReadyUntilItHasATerrainAndOnceItWithdraws) {
  served_.rpc = Must(RpcServer::Start({}, *served_.metrics));
  EXPECT_TRUE(IsServing(served_.address(), "liveness"));
  EXPECT_FALSE(IsServing(served_.address()));
  EXPECT_FALSE(IsServing(served_.address(), "ridgeline.v1.TerrainService"));
  const Client client = served_.Connect({.max_attempts = 1});
  EXPECT_THAT(client.CheckSight(RequestOf(1)).status(), IsError(kUnavailable, "still loading"));
  auto waited = std::async(std::launch::async, [&] {
    return served_.Connect({.wait_for_server = true, .max_attempts = 1}).GetInfo().status();
  });
  AwaitThat([&] {
    return served_.Scrape().find(R"("UNAVAILABLE",method="GetInfo")") != std::string::npos;
  });
  served_.rpc->Serve(served_.engine);
  EXPECT_TRUE(waited.get().ok());
  EXPECT_TRUE(IsServing(served_.address()));

  served_.rpc->Withdraw();
  EXPECT_FALSE(IsServing(served_.address()));
  EXPECT_TRUE(IsServing(served_.address(), "liveness"));
  EXPECT_TRUE(client.CheckSight(RequestOf(1)).ok());
}

TEST_F(Replacement, DrainingAnswersWhatHadBeenAdmitted) {
  served_.rpc = Must(RpcServer::Start({.drain_s = 60}, *served_.metrics));
  served_.rpc->Serve(served_.engine);
  const Client client = served_.Connect({.max_attempts = 1});
  std::optional<BusyWorker> busy(*served_.engine);
  auto admitted = std::async(std::launch::async, [&] { return client.CheckSight(RequestOf(100)); });
  AwaitThat([&] { return served_.engine->load().jobs == 1; });
  const std::jthread draining([&] { served_.rpc->Drain(); });
  AwaitThat(
      [&] { return absl::IsUnavailable(served_.Connect({.max_attempts = 1}).GetInfo().status()); });
  busy.reset();
  EXPECT_EQ(Must(admitted.get()).statuses_size(), 100);
}

// If it waited for them, the test would outlast its time limit.
TEST_F(Replacement, DrainingDoesNotWaitForStreamsThatAreIdle) {
  served_.rpc = Must(RpcServer::Start({.drain_s = 3'600}, *served_.metrics));
  served_.rpc->Serve(served_.engine);
  auto stream = served_.Connect({.max_attempts = 1}).OpenSightStream();
  ASSERT_TRUE(stream->Send(RequestOf(1)).ok());
  Must(stream->Receive());
  // A watch of the server's health, which never sends its request.
  const auto channel = PlainChannel(served_.address());
  grpc::ClientContext context;
  grpc::CompletionQueue queue;
  const auto watch =
      grpc::GenericStub(channel).PrepareCall(&context, "/grpc.health.v1.Health/Watch", &queue);
  void* tag = nullptr;
  bool has_begun = false;
  watch->StartCall(&context);
  ASSERT_TRUE(queue.Next(&tag, &has_begun) && has_begun);

  served_.rpc->Drain();
  stream->Send(RequestOf(1)).IgnoreError();
  EXPECT_EQ(stream->Receive().status().code(), kUnavailable);
}

TEST_F(Replacement, StreamsAndScenesKeepTheirTerrainAndThenItIsFreed) {
  const Client client = served_.Connect(Noting());
  auto stream = client.OpenSightStream();
  const auto on_stream = [&] {
    EXPECT_TRUE(stream->Send(RequestOf(1)).ok());
    return Must(stream->Receive()).statuses(0);
  };
  EXPECT_EQ(on_stream(), v1::SIGHT_STATUS_BLOCKED);
  auto member = Join(client, "drives_clock: true");
  const std::weak_ptr<Engine> old = std::exchange(served_.engine, nullptr);
  Reload();

  EXPECT_EQ(Must(client.CheckSight(RequestOf(1))).statuses(0), v1::SIGHT_STATUS_VISIBLE);
  EXPECT_EQ(on_stream(), v1::SIGHT_STATUS_BLOCKED);
  EXPECT_EQ(Must(client.InScene("test").CheckSight(RequestOf(1))).terrain_hash(), farm_hash_);
  Say(*Join(client, "member: 'late'"), "edit {remove_features: 'barn'}");
  Say(*member, "advance_to_s: 1");
  const auto newer = Join(client, "", "newer");
  EXPECT_EQ(Must(client.InScene("newer").GetInfo()).terrain_hash(), field_->content_hash());
  EXPECT_THAT(changes_, ElementsAre(farm_hash_ + ">" + field_->content_hash()));

  stream.reset();
  EXPECT_EQ(Terrains(), 2);
  member.reset();
  AwaitThat([&] { return Terrains() == 1; });
  EXPECT_TRUE(old.expired());
}

TEST_F(Replacement, ACallInPartsIsNeverAnsweredOnTwoTerrains) {
  const Client client = served_.Connect(Noting({.max_items_per_message = 32}));
  v1::CheckSightMatrixRequest request;
  *request.mutable_observers() = RequestOf(100).observers();
  *request.mutable_targets() = RequestOf(8).targets();
  std::optional<BusyWorker> busy(*served_.engine);
  auto reply = std::async(std::launch::async, [&] { return client.CheckSightMatrix(request); });
  AwaitThat([&] { return served_.engine->load().jobs == 1; });
  Reload();
  busy.reset();
  EXPECT_EQ(Must(reply.get()).visible(), std::string(100, '\xFF'));
  EXPECT_EQ(changes_.size(), 1);
}

TEST_F(Replacement, AClientMayInsistOnOneTerrain) {
  const Client client = served_.Connect({.max_items_per_message = 8, .terrain_hash = farm_hash_});
  EXPECT_TRUE(client.CheckSight(RequestOf(1)).ok());
  Reload();
  const auto wrong = IsError(kFailedPrecondition, "has terrain " + field_->content_hash());
  EXPECT_THAT(client.CheckSight(RequestOf(1)).status(), wrong);
  EXPECT_THAT(client.CheckSight(RequestOf(50)).status(), wrong);
  EXPECT_THAT(
      client.StreamViewshed(Parse<v1::StreamViewshedRequest>("observer {x: 9 y: 9 z: 2}"), nullptr),
      wrong);
  EXPECT_THAT(client.JoinScene("test", {}).status(), wrong);
}

TEST_F(Replacement, CallsAndStreamsThatLoseTheirServerAreAnsweredByTheNext) {
  const Served next(Farm());
  Relay relay(PortOf(served_));
  const Client client({.address = relay.address(), .max_items_per_message = 10'000});
  const auto stream = client.OpenSightStream();
  ASSERT_TRUE(stream->Send(RequestOf(5)).ok());
  EXPECT_EQ(Must(stream->Receive()).statuses_size(), 5);

  const BusyWorker busy(*served_.engine);
  // It is larger than gRPC keeps for a retry by default.
  auto unary = std::async(std::launch::async, [&] { return client.CheckSight(RequestOf(10'000)); });
  for (const int count : {100, 25'000, 300}) ASSERT_TRUE(stream->Send(RequestOf(count)).ok());
  AwaitThat([&] { return served_.engine->load().jobs == 6; });
  relay.Cut(PortOf(next));
  EXPECT_THAT(Must(unary.get()).statuses(),
              testing::AllOf(testing::SizeIs(10'000), Each(v1::SIGHT_STATUS_BLOCKED)));
  for (const int count : {100, 25'000, 300})
    EXPECT_EQ(Must(stream->Receive()).statuses_size(), count);
  EXPECT_EQ(next.Metric(R"(ridgeline_queries_total{method="StreamSight"})"), 25'400);
}

TEST_F(Replacement, AViewshedThatIsCutOffGivesEachTileOnce) {
  const Served next(Farm());
  Relay relay(PortOf(served_));
  std::vector<std::pair<int, int>> corners;
  const absl::Status status =
      Client({.address = relay.address()})
          .StreamViewshed(
              Parse<v1::StreamViewshedRequest>("observer {x: 9 y: 9 z: 2} cell_size_m: 1"),
              [&](const auto& tile) {
                corners.emplace_back(tile.first_row(), tile.first_column());
                if (corners.size() == 2) relay.Cut(PortOf(next));
              });
  EXPECT_EQ(status, absl::OkStatus());
  EXPECT_EQ(corners.size(), 16);
  EXPECT_EQ(std::ranges::adjacent_find(corners, std::greater_equal()), corners.end());
  AwaitThat([&] {
    return next.Metric(R"(ridgeline_calls_total{code="OK",method="StreamViewshed"})") == 1;
  });
}

}  // namespace
}  // namespace ridgeline
