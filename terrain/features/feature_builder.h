// A FeatureBuilder stands features on the ground, and packs them into a FeatureSet.
//
//   FeatureBuilder builder(ground);
//   builder.Add({.feature_class = FeatureClass::kBuilding, .substance = Substance::kSolid,
//                .id = "barn", .paths = {{ring}}, .height_m = 6});
//   World world(std::move(ground), {}, {}, std::move(builder).Finish());
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "terrain/features/feature_draft.h"
#include "terrain/features/features.h"
#include "terrain/ground/ground.h"
#include "terrain/ground/ground_range.h"

namespace ridgeline {

// A turn restriction, by the numbers that the builder gave its ways.
struct TurnDraft {
  std::vector<uint32_t> ways;  // from, any between, and to
  std::optional<Vector3> via;  // where two ways meet, if there are no more
  uint32_t flags = 0;
};

GroundRange GroundUnderRings(const Ground& ground, std::vector<DraftPath> rings);
// The lowest known ground under a polygon.
std::optional<double> LowestGround(const Ground& ground, std::vector<DraftPath> rings);

class FeatureBuilder {
 public:
  explicit FeatureBuilder(const Ground& ground) : ground_(ground) {}

  // Returns its number. A building's footprint must have a LowestGround.
  uint32_t Add(FeatureDraft draft);
  // False, and ignored, unless each way ends where the next one does.
  bool Restrict(const TurnDraft& draft);
  // Whether the arrays have outgrown their 32-bit indexes.
  bool is_overfull() const;

  FeatureSet Finish() &&;

 private:
  void Stand(const FeatureDraft& draft, Feature& feature) const;
  void StandBuilding(const FeatureDraft& draft, Feature& feature) const;
  std::vector<uint32_t> EndsOf(uint32_t way) const;
  void AddMesh(const DraftMesh& mesh, Feature& feature);

  const Ground& ground_;
  std::vector<Feature> features_;
  std::vector<PathRange> paths_;
  std::vector<Vector3> vertices_;
  std::vector<Triangle> triangles_;
  std::vector<Pane> panes_;
  std::vector<char> text_;
  std::vector<WayRules::LimitedFeature> limits_;
  std::vector<TurnRestriction> turns_;
  std::vector<TurnStep> turn_steps_;
};

}  // namespace ridgeline
