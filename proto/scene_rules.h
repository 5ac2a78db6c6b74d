// What the server and the client library must do alike with the API's scenes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "proto/metadata.h"
#include "ridgeline/v1/scenes.pb.h"

namespace ridgeline {

// Whether metadata can carry it as a scene's name, and a balancer read it.
bool IsSceneName(const std::string& name);
inline constexpr const char* kSceneNameRule =
    "a scene's name must be 1 to 128 letters, digits, dots, hyphens or underscores";

// Any number of edits, boiled down to the one that has their effect.
class EditSummary {
 public:
  // Takes one that the server has accepted.
  void Add(const v1::EditState& next);

  uint64_t number() const { return number_; }
  // Whether that request made the member's latest edit.
  bool IsLastOf(const std::string& member, uint64_t serial) const;
  // Those of members who have gone are kept, in case they come back, until there are many.
  void PruneSerials(const v1::SceneRoster& roster);
  v1::EditState AsOne() const;

 private:
  uint64_t number_ = 0;
  std::map<std::string, uint64_t> serials_;
  std::set<std::string> removed_;
  std::map<std::string, v1::NewFeature> features_;
  std::map<std::string, v1::FeatureMove> moves_;
  std::map<std::string, v1::GroundPatch> patches_;
};

}  // namespace ridgeline
