// SightBatch: what a culler is given: sight lines in 32-bit columns, with a verdict for each to
// fill in.
//
// Cullers put the ends on the ground themselves. Preparing a batch then reads no terrain, and the
// exact heights are looked up only for the few lines that survive.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "cull/sight/verdict.h"
#include "terrain/ground/bound_maps.h"

namespace ridgeline {

class World;

// A line that is all zeros stands for one that is not to be culled; it comes back undecided.
class SightBatch {
 public:
  // Columns hold this many entries past the last line, so that kernels can use whole vectors.
  static constexpr size_t kSpareLines = 16;

  static constexpr int kStepsShift = 16;
  static constexpr int32_t kWantsHit = 1 << 15;
  static constexpr int32_t kClassBits = kWantsHit - 1;
  // In grid cells, along the longer axis. Shorter lines are left undecided.
  static constexpr float kShortestCells = 1.0F / 64;
  // So are lines beyond this height, which keeps the kernels' floats finite.
  static constexpr double kFarthestHeightM = 1e9;
  // Taken off a head start on a bent sheet, where the fraction of a line at a place is approximate.
  static constexpr float kBentSlackCells = 0.25F;

  size_t size() const { return size_; }
  // New lines are left for the caller to write.
  void Resize(size_t lines);
  void Withdraw(size_t line);
  void ForgetVerdicts() {
    std::fill_n(verdicts.begin(), size_, Verdict::kUndecided);
    std::fill_n(head_starts.begin(), size_, 0);
  }

  // Calls `visit` with a pointer to each member that is a column of the questions.
  template <typename Visit>
  static void ForEachColumn(Visit visit) {
    using Self = SightBatch;
    for (const auto column :
         {&Self::sheet, &Self::from_u, &Self::from_v, &Self::to_u, &Self::to_v, &Self::options,
          &Self::from_x, &Self::from_y, &Self::to_x, &Self::to_y})
      visit(column);
    for (const auto column : {&Self::from_z, &Self::to_z, &Self::lift, &Self::sag, &Self::skew,
                              &Self::curl, &Self::stray})
      visit(column);
  }

  // Each line is culled on one sheet that has both its ends, in that sheet's fixed point and
  // levels.
  std::vector<int32_t> sheet;
  std::vector<int32_t> from_u, from_v, to_u, to_v;
  // In levels. An end is at z + lift · ground, so lift is 1 for heights above the ground and 0 for
  // absolute ones. An end that is lifted is not below the ground.
  std::vector<float> from_z, to_z, lift, sag;
  // The classes of feature that count; kWantsHit; and above those the steps of sampled sight.
  std::vector<int32_t> options;
  // Only on a sheet that bends lines. At the fraction s of its longer axis, a line is curl · s · (1
  // − s) cells across from its chord, and has come s − skew · s · (1 − s) of its way. The errors in
  // that add `stray` levels to its margin.
  std::vector<float> skew, curl, stray;
  // Only if there are solids: the ends in the EdgeMap's fixed point.
  std::vector<int32_t> from_x, from_y, to_x, to_y;

  std::vector<Verdict> verdicts;
  // Only for a line that wants its hit, whatever its verdict: the fraction of it from its start
  // that is proved to be over known ground. It mostly ends where the triangle that is hit begins.
  std::vector<float> head_starts;

  // Lines that are in an edited world. They are culled on its ground, but among the imported
  // solids, and so their verdicts must be looked over.
  struct Edited {
    const World* world;
    size_t first;
    size_t end;
  };
  std::vector<Edited> edited;
  // For the lines from `first` on.
  void MarkEdited(const World& world, size_t first);
  // Null for a line that is in the imported world.
  const World* EditOf(size_t line) const;
  bool has_patched_ground() const;

 private:
  size_t size_ = 0;
};

}  // namespace ridgeline
