// TerrainCollider: the exact test of one body against the ground and the features.
// docs/collisions.md gives the rules for depth and for resting.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "cpu_exact/collision/body_pair.h"
#include "cpu_exact/collision/piece_search.h"
#include "terrain/world.h"

namespace ridgeline {

class TerrainCollider {
 public:
  // Items of one feature, or none for the ground.
  using Obstacle = std::span<const BvhItem>;

  // `candidates` are in order, and hold all that is within the rules' reach. Others among them
  // change nothing.
  TerrainCollider(const World& world, const ContactRules& rules, const BoundingSphere& ball,
                  const Core& core, std::span<const BvhItem> candidates, WorkBudget& budget);

  std::optional<Encounter> Meet(Obstacle obstacle);

  // Removes the first feature's items from a list that has some.
  static Obstacle TakeFeature(std::span<const BvhItem>& items);

 private:
  struct Touch : TimeOfImpact {
    Vector3 up;      // the normal of the piece's top
    Vector3 on_top;  // over the point of contact, or if the top is steep, its highest corner
    double highest_m = HUGE_VAL;  // of the pieces that it overlaps from the start, if any
  };

  void ForEachPiece(Obstacle obstacle, const PieceSearch& search, TakePiece take) const;
  std::optional<Touch> FirstTouchOf(Obstacle obstacle, const MovingHull& body, double sink_m) const;
  std::optional<TimeOfImpact> NearestApproachTo(Obstacle obstacle) const;
  Separation WayOutOfGround(const Touch& touch, const Hull& body) const;

  bool PlainlyRestsOnGround() const;
  std::optional<Separation> SupportFrom(Obstacle obstacle) const;
  bool MaySinkInto(Obstacle obstacle, const Touch& touch);

  const World& world_;
  const ContactRules rules_;
  const Vector3 origin_;
  const MovingHull body_;
  const std::span<const BvhItem> candidates_;
  WorkBudget& budget_;
  std::optional<std::vector<Separation>> supports_;  // found when they are first needed
};

// Whether that is a gate, or a row of bollards, that a route for such a body may cross.
bool LetsThrough(const FeatureSet& set, uint32_t feature, const BoundingSphere& ball,
                 const Core& core);

}  // namespace ridgeline
