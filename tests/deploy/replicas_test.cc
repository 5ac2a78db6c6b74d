// Three servers behind Debian's HAProxy, with deploy/haproxy/haproxy.cfg as it is.
#include <grpcpp/create_channel.h>

#include <atomic>
#include <csignal>
#include <list>
#include <nlohmann/json.hpp>

#include "ridgeline/v1/service.grpc.pb.h"
#include "terrain/demo/demo_world.h"
#include "tests/support/serving/keys.h"
#include "tests/support/serving/process.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

constexpr const char* kHaproxy = RIDGELINE_ROOT "/build/tools/usr/sbin/haproxy";
constexpr const char* kSightCalls = R"(ridgeline_calls_total{code="OK",method="CheckSight"})";

class Replicas : public testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kHaproxy)) GTEST_SKIP() << "./run test unpacks HAProxy";
  }

  void Start(const std::vector<std::string>& flags = {},
             std::vector<std::string> environment = {}) {
    flags_ = flags;
    environment.push_back("RIDGELINE_BIND=" + address_);
    for (size_t i = 0; i < replicas_.size(); ++i) {
      const std::string number = std::to_string(i + 1);
      environment.push_back("RIDGELINE_REPLICA_" + number + "=" + (listens_[i] = FreeAddress()));
      metrics_[i] = FreeAddress();
      environment.push_back("RIDGELINE_METRICS_PORT_" + number + "=" +
                            metrics_[i].substr(metrics_[i].find(':') + 1));
      StartReplica(i);
    }
    haproxy_.emplace(Command{
        {kHaproxy, "-db", "-f", RIDGELINE_ROOT "/deploy/haproxy/haproxy.cfg"}, "", environment});
  }
  void StartReplica(size_t i, std::vector<std::string> world = {"--demo"}) {
    world.insert(world.begin(),
                 {"ridgeline-server", "--culler", "cpu", "--threads", "1", "--max-queue-wait", "60",
                  "--listen", listens_[i], "--metrics", metrics_[i]});
    world.insert(world.end(), flags_.begin(), flags_.end());
    replicas_[i].emplace(Command{world});
    replicas_[i]->AwaitLog("serving address=");
  }
  // Of a replica that is dead it is 0.
  double Metric(size_t i, const std::string& series) const {
    const Page page = Fetch(metrics_[i], "/metrics");
    return page.status == 200 ? ValueOf(series, page.body) : 0;
  }
  std::vector<double> Each(const std::string& series) const {
    return {Metric(0, series), Metric(1, series), Metric(2, series)};
  }
  Client Connect(ClientOptions options = {}) const {
    options.address = address_;
    ClientOptions patient = options;
    patient.wait_for_server = true;
    Must(Client(patient).GetInfo());
    return Client(options);
  }

  const std::string address_ = FreeAddress();
  std::vector<std::string> flags_;
  std::array<std::string, 3> listens_;
  std::array<std::string, 3> metrics_;
  std::array<std::optional<Process>, 3> replicas_;
  std::optional<Process> haproxy_;
};

TEST_F(Replicas, OneIsKilledUnderLoadAndNoCallFailsOrIsAnsweredWrongly) {
  Start();
  const std::shared_ptr<const World> world = MakeDemoWorld();
  const Served exact(world, CullerMode::kNone);
  std::atomic<int> answered = 0;
  std::list<std::jthread> simulators;
  // The last two are streams, and the replies of the second are several messages long.
  for (const size_t lines : {1, 1'000, 16'000, 20'000, 40'000}) {
    v1::CheckSightRequest request = AsRequest(SampleLines(*world, kGroundLines, lines, lines));
    request.set_want_hits(lines == 16'000);
    simulators.emplace_back([&, request, client = Connect(),
                             right = Must(exact.Connect().CheckSight(request)).SerializeAsString()](
                                const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        const absl::StatusOr<v1::CheckSightResponse> reply = client.CheckSight(request);
        ASSERT_EQ(reply.status(), absl::OkStatus());
        ASSERT_TRUE(reply->SerializeAsString() == right);
        ++answered;
      }
    });
  }
  Process load(
      {{"ridgeline-load", "--server", address_, "--workload",
        "los-air:5,wire,viewshed,collide-spheres,scene", "--batch", "256", "--connections", "6",
        "--concurrency", "24", "--duration", "120", "--timeout", "60", "--retry", "--json"}});
  load.AwaitLog("    1 s");
  EXPECT_THAT(Each(kSightCalls), testing::Each(testing::Gt(10)));

  // Frozen first, so that it dies with calls of every kind in its hands.
  replicas_[1]->Signal(SIGSTOP);
  std::this_thread::sleep_for(std::chrono::milliseconds(300));
  replicas_[1].reset();
  const int before = answered;
  AwaitThat([&] { return answered > before + 100 || HasFailure(); });
  // And another goes as it should, with no warning to the balancer.
  EXPECT_EQ(replicas_[2]->Terminate().exit_status, 0);
  simulators.clear();
  const nlohmann::json result = nlohmann::json::parse(load.Terminate().out);
  EXPECT_EQ(result["errors"], 0) << result["first_errors"];
  EXPECT_EQ(result["mismatches"], 0);
}

TEST_F(Replicas, ASceneStaysTogetherWhenItsReplicaDiesAndWhenThatComesBack) {
  Start();
  const auto driver = Join(Connect(), "member: 'driver' drives_clock: true");
  const auto other = Join(Connect(), "member: 'other'");
  Say(*driver, BallAt(1, 12'000, 11'030) + kAskAll + kPutWreck + "advance_to_s: 1");
  Say(*other, BallAt(2, 12'005, 11'030));
  const std::vector<double> members = Each("ridgeline_scene_members");
  ASSERT_THAT(members, testing::UnorderedElementsAre(0, 0, 2));
  const size_t host = std::ranges::max_element(members) - members.begin();

  replicas_[host].reset();
  auto resumed = std::async(std::launch::async, [&] { return Say(*other, ""); });
  Say(*driver, "advance_to_s: 2");
  resumed.get();
  EXPECT_EQ(driver->state().sight.at("sight").size(), 2);

  StartReplica(host);
  const Client client = Connect();
  AwaitThat([&] { return client.CheckSight({}).ok() && Metric(host, kSightCalls) > 0; });
  const auto late = Join(Connect(), "member: 'late'");
  EXPECT_THAT(late->members(), testing::ElementsAre("driver", "late", "other"));
  for (int i = 0; i < 6; ++i)
    EXPECT_EQ(Must(client.InScene("test").CheckSight({})).edit_number(), 1);
}

TEST_F(Replicas, WorkStopsWhenItsClientGivesUp) {
  Start();
  Connect();
  const auto searches = [&] { return std::ranges::max(Each("ridgeline_route_requests")); };
  // Left alone, these take minutes. The call has no deadline for the replica to go by.
  v1::PlanRoutesRequest request;
  request.set_cell_size_m(4);
  request.set_thorough(true);
  for (int i = 0; i < 200; ++i) {
    AddPoint(*request.mutable_waypoints()->mutable_points(), 4'000 + 10 * i, 4'000, 0);
    AddPoint(*request.mutable_waypoints()->mutable_points(), 15'000, 11'500 + 10 * i, 0);
  }
  const auto stub = v1::TerrainService::NewStub(
      grpc::CreateChannel(address_, grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const std::jthread call([&] {
    v1::PlanRoutesResponse reply;
    EXPECT_EQ(stub->PlanRoutes(&context, request, &reply).error_code(), grpc::CANCELLED);
  });
  AwaitThat([&] { return searches() > 0; });
  context.TryCancel();
  const auto given_up = std::chrono::steady_clock::now();
  AwaitThat([&] { return searches() == 0; });
  EXPECT_LT(std::chrono::steady_clock::now() - given_up, std::chrono::seconds(5));
}

TEST_F(Replicas, TheClientNoticesOneWithAnotherTerrain) {
  Start();
  StartReplica(2, {"--database", RIDGELINE_ROOT "/tests/data/version1/world.rdb"});
  int notices = 0;
  const Client client =
      Connect({.on_new_terrain = [&](const auto& /*first*/, const auto& /*now*/) { ++notices; }});
  AwaitThat([&] { return client.CheckSight({}).ok() && Metric(2, kSightCalls) > 2; });
  EXPECT_EQ(notices, 1);
}

// With the options that the Helm chart gives it.
TEST_F(Replicas, MutualTlsAndTokensPassThroughTheBalancer) {
  const Keys keys;
  const std::string ca = keys.Certificate("ca");
  const std::string own = keys.Certificate("server");
  Start({"--tls-cert", own, "--tls-key", keys.Key("server"), "--tls-client-ca", ca, "--token-file",
         keys.WriteTokens(kToken)},
        {"RIDGELINE_BIND_OPTIONS=ssl crt " + own + " alpn h2 ca-file " + ca + " verify required",
         "RIDGELINE_REPLICA_OPTIONS=ssl ca-file " + ca + " alpn h2 crt " + own});
  ClientOptions options{.address = address_,
                        .tls_ca_file = ca,
                        .tls_certificate_file = keys.Certificate("client"),
                        .tls_key_file = keys.Key("client"),
                        .token = kToken};
  EXPECT_TRUE(Connect(options).CheckSight({}).ok());
  options.token = kOtherToken;
  EXPECT_TRUE(absl::IsUnauthenticated(Client(options).CheckSight({}).status()));
  EXPECT_TRUE(absl::IsUnavailable(
      Client({.address = address_, .tls_ca_file = ca, .token = kToken}).GetInfo().status()));
}

}  // namespace
}  // namespace ridgeline
