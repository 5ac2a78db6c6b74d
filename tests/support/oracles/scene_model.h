// A scene as its users think of it, which answers every question afresh with the stateless calls.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/scene/live_scene.h"
#include "tests/support/worlds.h"

namespace ridgeline {

// What reports add up to. It fails the test if one begins what holds, or ends what does not.
struct Replay {
  void Apply(const scene::Report& report);
  bool Agrees(const Replay& other) const;

  std::map<std::string, std::set<scene::IdPair>> sight;
  std::map<std::string, std::map<scene::Collision::Key, uint64_t>> collisions;  // with their ids
  std::map<std::string, std::set<uint64_t>> areas;
  std::map<uint64_t, PointStatus> misplaced;
};

class SceneModel {
 public:
  struct Body {
    scene::EntitySpec spec;
    std::string owner;
    scene::Motion motion;
    bool appears = true;
    scene::Pose start;
    scene::Pose end;
  };

  // Takes one that is valid, and ignores its edit.
  void Apply(const scene::Change& change);
  void Advance(double to_s);

  // Describes where the last tick's report, and the replay that ends with it, are wrong.
  std::vector<std::string> Mistakes(Engine& stateless, const scene::Report& report,
                                    const Replay& replay) const;

  std::map<uint64_t, Body> bodies;
  std::map<std::string, scene::Question> questions;
  scene::TimeSpan tick;

 private:
  std::vector<const Body*> BodiesOf(const scene::Groups& groups) const;
  std::set<scene::IdPair> Seen(Engine& stateless, const scene::SightQuestion& question) const;
  std::map<scene::Collision::Key, double> Touches(Engine& stateless,
                                                  const scene::CollisionQuestion& question,
                                                  bool at_end) const;
  std::set<uint64_t> Inside(const World& world, const scene::AreaQuestion& question) const;
  bool CollisionsAgree(Engine& stateless, const scene::Question& question,
                       const scene::Report& report, const Replay& replay) const;
};

}  // namespace ridgeline
