// Scenes over real gRPC, with messages written as text.
#pragma once

#include <google/protobuf/text_format.h>

#include <memory>
#include <string>

#include "ridgeline/scene.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/serving/served.h"

namespace ridgeline {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  if (!google::protobuf::TextFormat::ParseFromString(text, &message))
    throw std::runtime_error(text);
  return message;
}

inline SceneNews Say(LiveScene& member, const std::string& request) {
  return Must(member.Send(Parse<v1::SceneRequest>(request)));
}

inline std::unique_ptr<LiveScene> Join(const Client& client, const std::string& join,
                                       const std::string& scene = "test") {
  return Must(client.JoinScene(scene, Parse<v1::SceneJoin>(join)));
}

// A sphere of 1 m, 2 m above the ground, that moves east.
inline std::string BallAt(int id, int x, int y, int m_per_s = 0) {
  using std::to_string;
  return "entities {id: " + to_string(id) + " radius_m: 1} motions {id: " + to_string(id) +
         " position {x: " + to_string(x) + " y: " + to_string(y) +
         " z: 2} velocity_m_per_s {x: " + to_string(m_per_s) + "}} ";
}

inline constexpr const char* kAskAll =
    "questions {name: 'sight' sight {}} questions {name: 'hits' collisions {}} "
    "questions {name: 'yard' area {corners {x: 100 y: 100} within_m: 50}} ";

inline constexpr const char* kPutWreck =
    "edit {put_features {id: 'wreck' feature_class: FEATURE_CLASS_OBSTACLE height_m: 5 width_m: 8 "
    "shape: FEATURE_SHAPE_CIRCLE paths {points {x: 500 y: 100}}}} ";

// Level ground 1 km square, with a barn round (500, 500).
inline std::shared_ptr<const World> Farm() {
  return Terrain::Flat(101, 101, 10, 0)
      .MakeWorld({Building("barn", {Rectangle(490, 490, 510, 510)}, 8)});
}

inline std::string AsText(const std::vector<v1::SceneReport>& reports) {
  std::string text;
  for (const v1::SceneReport& report : reports) text += report.ShortDebugString() + "\n";
  return text;
}

inline std::string AsText(const SceneState& state) {
  return SceneState().ChangesTo(state).ShortDebugString();
}

}  // namespace ridgeline
