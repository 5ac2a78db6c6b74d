// The input chooses a method, and the values of its request's fields. Bytes for protobuf to parse
// would seldom give columns of one length, and so seldom get past the first check.
#include <array>
#include <cmath>
#include <future>

#include "server/rpc/methods.h"
#include "server/sessions/scene_room.h"
#include "terrain/ground/ground.h"
#include "terrain/store/database.h"
#include "tests/fuzz/targets.h"

namespace ridgeline::fuzz {
namespace {

using google::protobuf::Message;
using Field = google::protobuf::FieldDescriptor;

// So that each request is quick.
constexpr Limits kLimits{
    .items = 2'000, .viewshed_cells = 5'000, .search_bytes = 2 << 20, .edited_posts = 20'000};

struct Server {
  Server() {
    EngineOptions options{.pipeline = {.threads = 1, .spot_check_share = 1, .limits = kLimits}};
    options.pipeline.on_batch = [](const BatchReport& batch) {
      Expect(batch.mismatch.empty(), batch.mismatch);
    };
    terrain = std::make_shared<ServedTerrain>(Engine::Create(world, options).value());
  }

  std::shared_ptr<const World> world =
      OpenDatabase(RIDGELINE_ROOT "/tests/data/version1/world.rdb").value().world;
  std::unique_ptr<Metrics> metrics = Metrics::Create();
  std::shared_ptr<const ServedTerrain> terrain;
};

class Filler {
 public:
  Filler(Choices& choices, const Aabb& terrain)
      : choices_(choices), terrain_(terrain), rows_(1 + choices.Next() % 4) {}

  void Fill(Message& message, int depth = 0) {
    const auto& type = *message.GetDescriptor();
    for (int i = 0; i < type.field_count() && depth < 5; ++i) {
      const Field& field = *type.field(i);
      const bool is_coordinate = field.name().size() == 1;
      const int choice = choices_.Next();
      if (field.is_map() || (is_coordinate ? choice == 255 : choice % 4 != 1)) continue;
      const int count = !field.is_repeated() ? 1 : choice >= 240 ? choice % 7 : rows_;
      for (int row = 0; row < count; ++row) Put(message, field, depth);
    }
  }

 private:
  double Number(const Field& field) {
    constexpr std::array kAwkward{0.0,   -0.0,   -1.0,     1e-300,    1e-9,        1e9,
                                  1e300, -1e300, HUGE_VAL, -HUGE_VAL, double{NAN}, 90.0};
    const int choice = choices_.Next();
    if (choice == 255) return choices_.Next<double>();
    if (choice >= 243) return kAwkward.at(choice - 243);
    const double share = choice / 240.0;
    if (field.name() == "x") return std::lerp(terrain_.low.x, terrain_.high.x, share);
    if (field.name() == "y") return std::lerp(terrain_.low.y, terrain_.high.y, share);
    return 200 * share * share;
  }
  uint64_t Whole() {
    const int choice = choices_.Next();
    return choice >= 250 ? choices_.Next<uint64_t>() : choice % 13;
  }

  void Put(Message& message, const Field& field, int depth) {
    using Access = google::protobuf::Reflection;
    const Access& access = *message.GetReflection();
    const auto put = [&](auto add, auto set, auto value) {
      (access.*(field.is_repeated() ? add : set))(&message, &field, value);
    };
    switch (field.cpp_type()) {
      case Field::CPPTYPE_DOUBLE:
        return put(&Access::AddDouble, &Access::SetDouble, Number(field));
      case Field::CPPTYPE_BOOL:
        return put(&Access::AddBool, &Access::SetBool, true);
      case Field::CPPTYPE_UINT32:
        return put(&Access::AddUInt32, &Access::SetUInt32, static_cast<uint32_t>(Whole()));
      case Field::CPPTYPE_UINT64:
        return put(&Access::AddUInt64, &Access::SetUInt64, Whole());
      case Field::CPPTYPE_ENUM:
        return put(&Access::AddEnumValue, &Access::SetEnumValue, static_cast<int>(Whole()));
      case Field::CPPTYPE_STRING: {
        // Protobuf lets nothing but UTF-8 through.
        std::string text(choices_.Text(1 + choices_.Next() % 8));
        for (char& letter : text) letter &= 0x7F;
        return field.is_repeated() ? access.AddString(&message, &field, text)
                                   : access.SetString(&message, &field, text);
      }
      case Field::CPPTYPE_MESSAGE:
        return Fill(field.is_repeated() ? *access.AddMessage(&message, &field)
                                        : *access.MutableMessage(&message, &field),
                    depth + 1);
      default:
        return;
    }
  }

  Choices& choices_;
  const Aabb terrain_;
  const int rows_;
};

Call NewCall(const Server& server) {
  return {{std::chrono::system_clock::now() + std::chrono::seconds(1),
           {},
           0,
           std::make_shared<WorkMeter>()},
          {server.world},
          server.terrain};
}

void Judge(const absl::Status& status) {
  Expect(status.ok() ||
             !(status.message().empty() || absl::IsInternal(status) || absl::IsUnknown(status)),
         status.ToString());
}

template <typename Response, typename Start>
void Answer(Start start) {
  Response response;
  Judge(Await<size_t>([&](const Done<size_t>& done) {
          start(response, [done](const absl::Status& status, size_t queries) {
            Deliver(done, status, queries);
          });
        }).status());
  Expect(Response().ParseFromString(response.SerializeAsString()),
         "a client could not parse the reply");
}

template <typename Request, typename Response>
void Ask(const Server& server, Filler& filler) {
  Request request;
  filler.Fill(request);
  Answer<Response>([&](Response& response, const Respond& respond) {
    ridgeline::Handle(request, response, NewCall(server), respond);
  });
}

template <typename Request, typename Response>
void AskInParts(const Server& server, Filler& filler) {
  Request request;
  filler.Fill(request);
  const auto parts = Await<Parts<Response>>([&](const Done<Parts<Response>>& done) {
    ridgeline::Plan(request, NewCall(server), nullptr, done);
  });
  if (!parts.ok()) return Judge(parts.status());
  Answer<Response>([&](Response& response, const Respond& respond) {
    parts->handle(0, response, NewCall(server), respond);
  });
}

struct Link final : SceneLink {
  const Caller& caller() const override { return who; }
  void Send(std::shared_ptr<const MessageGroup> /*group*/) override {}
  std::stop_token lost() const override { return {}; }
  bool is_idle() const override { return true; }
  size_t waiting_bytes() const override { return 0; }
  void DropNews() override {}
  void End(const absl::Status& status) override { Judge(status); }

  Caller who;
};

void PlayScene(const Server& server, Filler& filler) {
  Recorder off;
  SceneRoom room({"fuzz", *server.terrain->engine, *server.metrics, off}, NewCall(server),
                 [](const auto& /*view*/) {});
  const auto link = std::make_shared<Link>();
  for (int turn = 0; turn < 4; ++turn) {
    v1::SceneRequest request;
    filler.Fill(request);
    if (turn == 0) {
      request.mutable_join()->set_member("member");
      request.mutable_join()->set_drives_clock(true);
      if (request.join().has_resume())
        request.mutable_join()->mutable_resume()->set_terrain_hash(server.world->content_hash());
    }
    if (!request.has_advance_to_s()) request.set_advance_to_s(turn);
    room.Receive(link, request);
    for (int i = 0; i < 3; ++i) room.Work();
    room.Picture(std::array<uint64_t, 2>{0, 1});
  }
}

}  // namespace

void Request(std::string_view input) {
  static const Server& server = *new Server;
  constexpr std::array kMethods{
      Ask<v1::GetElevationRequest, v1::GetElevationResponse>,
      Ask<v1::CheckSightRequest, v1::CheckSightResponse>,
      Ask<v1::CheckSightMatrixRequest, v1::CheckSightMatrixResponse>,
      Ask<v1::CastRaysRequest, v1::CastRaysResponse>,
      Ask<v1::GetProfileRequest, v1::GetProfileResponse>,
      Ask<v1::ListFeaturesRequest, v1::ListFeaturesResponse>,
      Ask<v1::ConvertPointsRequest, v1::ConvertPointsResponse>,
      Ask<v1::CostRoutesRequest, v1::CostRoutesResponse>,
      Ask<v1::PlanRoutesRequest, v1::PlanRoutesResponse>,
      Ask<v1::DetectCollisionsRequest, v1::DetectCollisionsResponse>,
      AskInParts<v1::StreamViewshedRequest, v1::StreamViewshedResponse>,
      PlayScene,
      AskInParts<v1::StreamCoverageRequest, v1::StreamCoverageResponse>,
      AskInParts<v1::StreamReachRequest, v1::StreamReachResponse>,
      AskInParts<v1::StreamTravelTimesRequest, v1::StreamTravelTimesResponse>};
  Choices choices(input);
  const auto method = kMethods.at(choices.Next() % kMethods.size());
  Filler filler(choices, server.world->ground().box());
  method(server, filler);
}

}  // namespace ridgeline::fuzz
