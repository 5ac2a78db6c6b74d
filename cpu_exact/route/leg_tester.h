// LegTester: the exact cost of a leg, in double precision. Every route's figure comes from here,
// whether it is being costed or planned. One tester serves one thread, and may cost any number of
// legs.
//
//   LegTester tester(world, travel);
//   LegCost cost = tester.Cost(leg, tester.LookUp(leg));
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "cpu_exact/candidates.h"
#include "cpu_exact/plan_crossing.h"
#include "cpu_exact/route/leg.h"
#include "cpu_exact/route/leg_meter.h"
#include "cpu_exact/route/travel.h"
#include "terrain/world.h"

namespace ridgeline {

class LegTester {
 public:
  // `crossed` are the classes whose crossings are wanted.
  LegTester(const World& world, const Travel& travel, ClassMask crossed = 0);

  PairBatch::SweptFootprint FootprintFor(const Leg& leg) const;
  // A leg's candidates, in order: from the exact index, or from a culler's pairs for its swept
  // footprint if it has them. They last until the next look-up.
  std::span<const BvhItem> LookUp(const Leg& leg);
  std::span<const BvhItem> LookUp(const Leg& leg, const PairBatch& pairs, size_t footprint);

  // Candidates that the leg does not touch change nothing in these.
  LegCost Cost(const Leg& leg, std::span<const BvhItem> candidates);
  // As Cost, but of an impassable leg it may say no more than that.
  LegCost CostIfPassable(const Leg& leg, std::span<const BvhItem> candidates);
  // Appends those of a leg with good ends, by feature and then by distance.
  void FindCrossings(const Leg& leg, std::span<const BvhItem> candidates,
                     std::vector<Crossing>& crossings) const;

 private:
  // What a feature is to a mover on the ground.
  struct Role {
    uint32_t feature = kNoFeature;
    bool is_obstacle = false;
    bool is_closed_road = false;
    bool is_local_road = false;
    std::optional<Surface> surface;
    std::optional<Surface> as_way;  // for a leg that names it
  };

  const Role& RoleOf(uint32_t feature);
  double ReachM() const;
  ClassMask ClassesFor(const Leg& leg) const;

  void MeetAreas(const PlanLine& line);
  void Fly(const PlanLine& line, std::span<const BvhItem> candidates);
  double CosineTo(const PlanLine& line, BvhItem road) const;
  int HeadingOn(const PlanLine& line, BvhItem road) const;
  double FirstStopAtWater(const PlanLine& line, BvhItem water, std::span<const BvhItem> candidates);
  void MeetObstacles(const Leg& leg, const PlanLine& line, std::span<const BvhItem> candidates);
  bool CoverLand(const PlanLine& line, std::span<const BvhItem> candidates);
  void CoverRoads(const Leg& leg, const PlanLine& line, std::span<const BvhItem> candidates);
  void GoOverGround(const Leg& leg, const PlanLine& line, std::span<const BvhItem> candidates);
  void FollowWay(const Leg& leg, const PlanLine& line, std::span<const BvhItem> candidates);
  void GoOverFloor(const Leg& leg, std::span<const BvhItem> candidates);
  void HeedOneWay(const Leg& leg, const PlanLine& line, std::span<const BvhItem> segments);
  void GoOverDeck(const Leg& leg, const PlanLine& line, std::span<const BvhItem> segments,
                  std::span<const BvhItem> candidates);
  void StopOnDeck(const Leg& leg, const GroundPiece& deck, std::span<const BvhItem> candidates);

  const World& world_;
  const Travel& travel_;
  const ClassMask crossed_;
  // Whether a road can differ from bare ground.
  const bool roads_differ_;
  bool stops_early_ = false;
  LegMeter meter_;
  // The last that each place was used for, since finding one reads text.
  std::array<Role, 128> roles_;
  Candidates candidates_{world_};
};

}  // namespace ridgeline
