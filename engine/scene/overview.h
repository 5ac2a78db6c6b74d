// An Overview is as much of a scene as a screen can show. Unlike a snapshot, it takes a time that
// does not grow with the answers.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "engine/scene/questions.h"
#include "terrain/edits/ground_patch.h"

namespace ridgeline::scene {

struct Overview {
  // Of patches, routes, collisions and each question's pairs.
  static constexpr size_t kMaxListed = 4'096;

  struct Mark {
    uint64_t id;
    Vector3 centre;
    Attitude attitude;
    std::string group;
    std::string owner;
  };
  // The pairs of one sight or radio question. If there are too many, only those of the entities
  // that were asked about are listed.
  struct Links {
    std::string question;
    bool is_radio = false;
    size_t count = 0;
    std::vector<IdPair> pairs;
  };

  uint64_t tick = 0;
  double time_s = 0;
  std::vector<Links> links;

  // In the working frame.
  std::vector<Mark> entities;
  std::shared_ptr<const World> world;  // with its edits
  std::vector<GroundPatch> patches;

  // In the scene's.
  Frame frame;
  std::vector<RouteEvent> routes;
  std::vector<Collision> collisions;  // in force
  size_t collision_count = 0;
};

}  // namespace ridgeline::scene
