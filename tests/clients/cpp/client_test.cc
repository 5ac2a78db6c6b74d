#include "clients/cpp/loopback.h"
#include "tests/support/gate.h"
#include "tests/support/serving/relay.h"
#include "tests/support/serving/served.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using namespace std::chrono_literals;

// As bytes, so that NaN equals NaN.
MATCHER_P(SameAs, other, "") { return arg.SerializeAsString() == other.SerializeAsString(); }

class ClientTest : public testing::TestWithParam<CullerMode> {
 protected:
  v1::CheckSightRequest Lines(size_t count, uint64_t seed = 1) const {
    return AsRequest(SampleLines(*world_, kAirLines, count, seed));
  }
  v1::CheckSightMatrixRequest Matrix(size_t observers, size_t targets) const {
    v1::CheckSightMatrixRequest request;
    request.mutable_frame()->set_heights(v1::HEIGHT_REFERENCE_ABSOLUTE);
    *request.mutable_observers() = AsMessage(SamplePoints(*world_, 6000, 30, observers, 1).view());
    *request.mutable_targets() = AsMessage(SamplePoints(*world_, 6000, 30, targets, 2).view());
    return request;
  }

  std::shared_ptr<const World> world_ = Hills();
  Served served_{world_, GetParam()};
};

TEST_P(ClientTest, OneHundredThousandLinesComeBackInOrder) {
  const LineSample lines = SampleLines(*world_, kAirLines, 100'000, 1);
  const v1::CheckSightRequest request = AsRequest(lines);
  ASSERT_GT(request.ByteSizeLong(), 4 << 20);
  const v1::CheckSightResponse reply = Must(served_.Connect().CheckSight(request));
  const SightAnswer expected =
      Must(TestEngine(world_, CullerMode::kNone)->Ask(AbsoluteQuery(lines)));
  ASSERT_EQ(reply.statuses_size(), 100'000);
  for (int i = 0; i < reply.statuses_size(); ++i) {
    ASSERT_EQ(reply.statuses(i) == v1::SIGHT_STATUS_VISIBLE,
              expected.statuses[i] == SightStatus::kVisible)
        << i;
  }
}

TEST_P(ClientTest, ASmallRequestMayHaveAReplyOverFourMebibytes) {
  v1::CheckSightMatrixRequest request = Matrix(6000, 6000);
  request.set_max_range_m(150);
  const v1::CheckSightMatrixResponse whole =
      Must(served_.Connect({.max_pairs_per_message = 1 << 30}).CheckSightMatrix(request));
  EXPECT_GT(whole.visible().size(), 4 << 20);
  EXPECT_THAT(whole.visible().substr(whole.visible().size() - 3000),
              testing::Contains(testing::Ne(0)));
  EXPECT_THAT(Must(served_.Connect().CheckSightMatrix(request)), SameAs(whole));
}

INSTANTIATE_TEST_SUITE_P(Client, ClientTest, EveryCuller());

using ClientOnCpu = ClientTest;

TEST_P(ClientOnCpu, SplittingChangesNoReply) {
  const Client whole = served_.Connect();
  const Client split = served_.Connect({.max_items_per_message = 19, .max_pairs_per_message = 100});
  for (const size_t count : {38, 100}) {
    v1::CheckSightRequest lines = Lines(count);
    lines.set_want_hits(true);
    lines.mutable_options()->set_refraction(-10);
    EXPECT_THAT(Must(split.CheckSight(lines)), SameAs(Must(whole.CheckSight(lines))));

    v1::GetElevationRequest points;
    *points.mutable_points() = lines.observers();
    points.mutable_points()->clear_z();
    points.set_want_normals(true);
    EXPECT_THAT(Must(split.GetElevation(points)), SameAs(Must(whole.GetElevation(points))));
  }
  for (const auto& [observers, targets] : {std::pair(45, 53), {3, 48}, {40, 0}, {0, 40}}) {
    v1::CheckSightMatrixRequest pairs = Matrix(observers, targets);
    pairs.set_want_no_data(true);
    EXPECT_THAT(Must(split.CheckSightMatrix(pairs)), SameAs(Must(whole.CheckSightMatrix(pairs))));
  }
}

TEST_P(ClientOnCpu, AMatrixSplitsIntoBlocksNarrowerThanAByte) {
  v1::CheckSightMatrixRequest pairs = Matrix(9, 21);
  pairs.set_want_no_data(true);
  for (const bool details : {false, true}) {
    pairs.set_want_details(details);
    const auto whole = Must(served_.Connect().CheckSightMatrix(pairs));
    for (const int most : {1, 3, 7}) {
      EXPECT_THAT(Must(served_.Connect({.max_items_per_message = most}).CheckSightMatrix(pairs)),
                  SameAs(whole));
      EXPECT_THAT(Must(served_.Connect({.max_pairs_per_message = most}).CheckSightMatrix(pairs)),
                  SameAs(whole));
    }
  }
}

TEST_P(ClientOnCpu, SplittingDoesNotHideRaggedColumns) {
  v1::CheckSightRequest lines = Lines(40);
  lines.mutable_targets()->add_x(1);
  EXPECT_THAT(served_.Connect({.max_items_per_message = 20}).CheckSight(lines).status(),
              IsError(StatusCode::kInvalidArgument, "41 x"));
}

TEST_P(ClientOnCpu, AStreamTakesAnyNumberOfRequestsBeforeTheFirstReplyIsRead) {
  const Client client = served_.Connect({.max_items_per_message = 1500});
  const auto stream = client.OpenSightStream();
  std::vector<v1::CheckSightRequest> requests;
  for (size_t i = 0; i < 60; ++i) {
    requests.push_back(Lines(i * 71, i));
    requests.back().set_want_hits(true);
    ASSERT_TRUE(stream->Send(requests.back()).ok());
  }
  EXPECT_EQ(stream->in_flight(), 60);
  for (const auto& request : requests)
    ASSERT_THAT(Must(stream->Receive()), SameAs(Must(client.CheckSight(request))));
  EXPECT_THAT(stream->Receive().status(), IsError(StatusCode::kFailedPrecondition, "no request"));
}

TEST_P(ClientOnCpu, AStreamKeepsTheRepliesBeforeAnError) {
  const auto stream = served_.Connect().OpenSightStream();
  v1::CheckSightRequest bad = Lines(30);
  bad.mutable_options()->set_refraction(7);
  ASSERT_TRUE(stream->Send(Lines(50)).ok());
  absl::Status sent = stream->Send(bad);  // The error may come back before this returns, or later.
  for (int i = 0; i < 100'000 && sent.ok(); ++i) sent = stream->Send(Lines(1));
  EXPECT_THAT(sent, IsError(StatusCode::kInvalidArgument, "refraction is 7"));
  EXPECT_EQ(Must(stream->Receive()).statuses_size(), 50);
  EXPECT_EQ(stream->Receive().status(), sent);
}

TEST_P(ClientOnCpu, EveryKindOfCallGivesUpAtItsDeadline) {
  const BusyWorker busy(*served_.engine);
  const Client client = served_.Connect({.timeout = 50ms, .max_items_per_message = 100});
  const auto timed_out = IsError(StatusCode::kDeadlineExceeded, "within 0.05 s");
  EXPECT_THAT(client.CheckSight(Lines(100)).status(), timed_out);
  EXPECT_THAT(client.CheckSight(Lines(300)).status(), timed_out);
  EXPECT_THAT(client.CheckSightMatrix(Matrix(50, 50)).status(), timed_out);
  const auto stream = client.OpenSightStream();
  const absl::Status sent = stream->Send(Lines(100));
  EXPECT_THAT(sent.ok() ? stream->Receive().status() : sent, timed_out);
}

TEST_P(ClientOnCpu, NamesAServerThatItCannotReach) {
  const std::string address = served_.address();
  served_.rpc.reset();
  const Client client({.address = address});
  EXPECT_THAT(client.GetInfo().status(), IsError(StatusCode::kUnavailable, address));
  EXPECT_THAT(client.OpenSightStream()->Send(Lines(1)), IsError(StatusCode::kUnavailable, address));
}

TEST_P(ClientOnCpu, AnOversizedRequestIsRefusedUnsentUntilTheServerWouldTakeIt) {
  const Served small(world_, CullerMode::kCpu, {.threads = 1, .limits = {.message_bytes = 4'096}});
  Relay relay(small.rpc->address().port);
  const Client client({.address = relay.address()});
  const auto refused = IsError(StatusCode::kResourceExhausted, "over the 4096 that the server");
  EXPECT_THAT(client.CheckSight(Lines(100)).status(), refused);
  EXPECT_EQ(Must(client.CheckSight(Lines(50))).statuses_size(), 50);

  relay.Cut(served_.rpc->address().port);
  EXPECT_EQ(Must(client.CheckSight(Lines(100))).statuses_size(), 100);
  relay.Cut(small.rpc->address().port);
  EXPECT_TRUE(absl::IsResourceExhausted(client.CheckSight(Lines(100)).status()));
  EXPECT_THAT(client.CheckSight(Lines(100)).status(), refused);
}

TEST(Loopback, IsKnownByEveryFormOfItsAddress) {
  for (const char* target :
       {"127.0.0.1:1", "127.8.9.10", "LocalHost:1", "localhost.:1", "a.localhost:1", "[::1]:1",
        "::1", "[::ffff:127.0.0.1]:1", "0.0.0.0:1", "[::]:1", "dns:///localhost:1",
        "dns:localhost:1", "ipv4:127.0.0.1:1,127.0.0.1:2", "ipv6:[::1]:1"}) {
    EXPECT_TRUE(NamesLoopback(target)) << target;
  }
  for (const char* target : {"192.0.2.1:1", "127.example:1", "localhost.example:1", "mylocalhost",
                             "[2001:db8::1]:1", "dns://127.0.0.1/server.example:1", ""}) {
    EXPECT_FALSE(NamesLoopback(target)) << target;
  }
}

INSTANTIATE_TEST_SUITE_P(Client, ClientOnCpu, testing::Values(CullerMode::kCpu));

}  // namespace
}  // namespace ridgeline
