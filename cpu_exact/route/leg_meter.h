// A LegMeter adds up a leg's time, climb and exposure. It is told what covers the leg, and then the
// leg's heights piece by piece, so that each surface meets each slope exactly.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "cpu_exact/route/leg.h"
#include "cpu_exact/route/travel.h"
#include "terrain/ground/walk.h"

namespace ridgeline {

class LegMeter {
 public:
  explicit LegMeter(const Travel& travel) : travel_(travel) {}

  // A way that is named is passable whether or not the ground's heights are known.
  void Begin(double length_m, bool names_way);
  // `heading` is 1 for what serves this way alone, and −1 for what serves only the way back.
  void Cover(const Interval& interval, Surface surface, uint32_t feature, int heading = 0) {
    Mark(interval, static_cast<size_t>(surface), feature, heading);
  }
  void Expose(const Interval& interval) { Mark(interval, kExposed, kNoFeature); }
  // For running along a closed way, which stops the mover unless an open one is there too.
  void Trespass(const Interval& interval, uint32_t way) { Mark(interval, kClosed, way); }
  // For a road that has been told to Cover, and is for local traffic alone.
  void Intrude(const Interval& interval, int heading) {
    Mark(interval, kLocal, kNoFeature, heading);
  }
  void Penalise(double seconds) { penalty_s_ += seconds; }
  // For what stops the mover whichever way it goes.
  void Stop(const Obstruction& obstruction) {
    StopForward(obstruction);
    StopBack();
  }
  void StopForward(const Obstruction& obstruction) { stop_.KeepFirst(obstruction); }
  void StopBack() { stops_back_ = true; }
  bool is_stopped() const { return stop_.exists(); }

  // In order, after all that covers or exposes the leg.
  void Go(const GroundPiece& piece);
  // In place of going over the ground.
  void Fly(double rise_m);
  void MeetVoid(const GroundPiece& piece);

  LegCost Finish() const;

 private:
  // The layers that are not surfaces.
  static constexpr size_t kExposed = kSurfaces;
  static constexpr size_t kClosed = kSurfaces + 1;
  static constexpr size_t kLocal = kSurfaces + 2;

  using Depths = std::array<int, kSurfaces + 3>;
  struct Change {
    double at;
    uint8_t layer;  // a Surface, or one of the above
    int8_t by;
    int8_t heading;
    uint32_t feature;
  };

  void Mark(const Interval& interval, size_t layer, uint32_t feature, int heading = 0);
  void EnterNextZone();
  void MeetRules(double begin, double run_m);
  Surface TopOf(const Depths& depths) const;
  bool IsTooSteep(Surface surface, double run_m, double rise_m) const;
  void GoInZone(double begin, double end, double rise_m);
  uint32_t FeatureOfZone(size_t layer) const;

  const Travel& travel_;
  double length_m_ = 0;
  bool names_way_ = false;
  // A shorter piece is only touched, and neither stops a leg nor sets its grade.
  double sliver_ = 0;

  std::vector<Change> changes_;
  size_t next_change_ = 0;
  Depths depths_{};
  Depths back_depths_{};
  double zone_end_ = 0;
  Surface surface_ = Surface::kGround;
  Surface back_surface_ = Surface::kGround;

  Effort effort_;
  double penalty_s_ = 0;
  double back_s_ = 0;
  double back_penalty_s_ = 0;
  double back_exposed_s_ = 0;
  Obstruction stop_;
  bool stops_back_ = false;
  double first_void_ = HUGE_VAL;
  bool knows_climb_ = true;
};

}  // namespace ridgeline
