// A LineJudge turns a culler's verdict on a line into all that a request wants to know of it.
// Lines, matrices, viewsheds and profiles share it, and so cannot disagree.
#pragma once

#include <cmath>
#include <optional>

#include "cpu_exact/placement.h"
#include "cpu_exact/sight/sight_result.h"
#include "cpu_exact/sight/transmittance.h"
#include "cull/allowed_proofs.h"
#include "engine/scheduler/job.h"
#include "terrain/world.h"

namespace ridgeline {

struct Judgement {
  SightStatus status = SightStatus::kInvalid;
  std::optional<SightLine> line;  // unless an end settles the status
  Hit hit;                        // if blocked, and hits are wanted
  // If wanted: 0 if blocked, and NaN if the line is neither that, visible nor obscured.
  double transmittance = NAN;
};

struct LineJudge {
  // Whether the verdict is all that there is to say, so that Judge need not be called.
  bool Suffices(Verdict verdict) const { return proofs.IsAnswer(verdict); }

  // Takes a line's end in the working frame.
  PlacedPoint Place(const Vector3& end, Verdict verdict) const {
    // These verdicts prove both ends good, which saves reading the ground under them.
    const bool is_good =
        !above_ground && (verdict == Verdict::kClear || verdict == Verdict::kBlocked);
    return is_good ? PlacedPoint{end, PointStatus::kOk}
                   : ridgeline::Place(world, end, above_ground);
  }

  // Counts the line in `tally`.
  Judgement Judge(const PlacedPoint& observer, const PlacedPoint& target, Verdict verdict,
                  SightTally& tally, HeadStart head_start = {}) const;
  Judgement Judge(const Vector3& from, const Vector3& to, Verdict verdict,
                  SightTally& tally) const {
    return Judge(Place(from, verdict), Place(to, verdict), verdict, tally);
  }

  const World& world;
  bool above_ground;
  Curvature curvature;
  SightOptions options;
  bool want_hits = false;
  AllowedProofs proofs{world, options, want_hits};
};

}  // namespace ridgeline
