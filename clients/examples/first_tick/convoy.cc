// Five lorries drive over the river and through town, and round a wreck that falls in their way.
// Start `ridgeline-server --demo` first. Usage: convoy [HOST:PORT]
#include <absl/strings/str_format.h>
#include <google/protobuf/text_format.h>
#include <ridgeline/client.h>
#include <ridgeline/scene.h>

#include <iostream>

namespace v1 = ridgeline::v1;
using google::protobuf::TextFormat;

// Messages are shorter as text than as setters.
constexpr absl::string_view kLorry = R"(
  entities {id: %1$d shape: ENTITY_SHAPE_BOX length_m: 7 width_m: 2.4 height_m: 3}
  motions {id: %1$d position {x: 12035 y: %2$d} clamped: true}
  journeys {entity: %1$d goal {x: 12035 y: %3$d} mode: PLAN_MODE_NETWORK replans: true
            options {mover {profile: MOVER_PROFILE_WHEELED}}})";
constexpr const char* kWreck = R"(
  edit {put_features {id: "wreck" feature_class: FEATURE_CLASS_OBSTACLE shape: FEATURE_SHAPE_CIRCLE
                      paths {points {x: 12035 y: 11120}} width_m: 5 height_m: 3}})";

template <typename T>
T OrExit(absl::StatusOr<T> result) {
  if (result.ok()) return *std::move(result);
  std::cerr << result.status().message() << '\n';
  std::exit(1);
}

int main(int argc, char** argv) {
  const ridgeline::Client client({.address = argc > 1 ? argv[1] : "127.0.0.1:50051"});
  v1::SceneJoin join;
  join.set_drives_clock(true);
  const auto scene = OrExit(client.JoinScene("convoy", join));

  std::string orders = "questions {name: 'crashes' collisions {}}";
  for (int id = 0; id < 5; ++id)
    orders += absl::StrFormat(kLorry, id, 10500 - 40 * id, 11500 - 40 * id);

  for (int step = 1; step < 15 * 120; ++step) {
    v1::SceneRequest request;
    TextFormat::ParseFromString(step == 1 ? orders : step == 15 * 20 ? kWreck : "", &request);
    request.set_advance_to_s(step / 15.0);
    for (const v1::SceneReport& tick : OrExit(scene->Send(request)).ticks) {
      for (const v1::RouteEvent& event : tick.routes()) {
        absl::PrintF("%.1f s: lorry %d %s%s%s\n", event.time_s(), event.entity(),
                     v1::RouteEventKind_Name(event.kind()).substr(sizeof("ROUTE_EVENT_KIND")),
                     event.feature_id().empty() ? "" : " ", event.feature_id());
      }
      for (const v1::CollisionAnswer& crashes : tick.collisions()) {
        for (const v1::CollisionEvent& crash : crashes.events())
          absl::PrintF("%.1f s: lorry %d crashes\n", crash.time_s(), crash.a());
      }
    }
  }
}
