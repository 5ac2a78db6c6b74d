#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "terrain/cull_batch.h"

namespace ridgeline {

// A line as the SIMD culler follows it: forward along its longer ("major") grid axis, in floats
// relative to the post before its start. The cells' diagonals look the same from either axis.
struct alignas(64) Track {
  int32_t major_post;
  int32_t minor_post;
  int32_t strips;      // whole or part cells along the major axis
  float major_offset;  // of the start from that post
  float minor_offset;
  float length;     // in cells along the major axis, at least 1
  float slope;      // minor cells per major cell, from −1 to 1
  float per_slope;  // 1 / slope
  float per_skew;   // 1 / (1 − slope): major cells from one diagonal to the next
  float z;          // after x cells the height is z + x · climb + x² · bend
  float climb;
  float bend;
  float margin;
  bool blocked;
  bool in_doubt;
  bool may_be_buried;  // an end is not proved to be above the ground

  Verdict verdict() const {
    if (blocked) return may_be_buried ? Verdict::kBlockedOrBuried : Verdict::kBlocked;
    return in_doubt ? Verdict::kUndecided : Verdict::kClear;
  }
};

// What the culler learns from the ground under a line's ends.
struct Footing {
  float from_z;  // lifted
  float to_z;
  float margin;
  bool ends_clear;  // both by more than the margin
};

template <bool kAlongU>
Track TrackOf(const CullBatch& batch, size_t line, int fraction_bits, const Footing& footing) {
  // Indexing, where a branch would be mispredicted on every second line.
  const int32_t major[] = {(kAlongU ? batch.from_u : batch.from_v)[line],
                           (kAlongU ? batch.to_u : batch.to_v)[line]};
  const int32_t minor[] = {(kAlongU ? batch.from_v : batch.from_u)[line],
                           (kAlongU ? batch.to_v : batch.to_u)[line]};
  const float z[] = {footing.from_z, footing.to_z};
  const int start = static_cast<int>(major[1] < major[0]);
  const int end = 1 - start;

  const int32_t fraction_mask = (1 << fraction_bits) - 1;
  const float cells_per_unit = 1 / static_cast<float>(fraction_mask + 1);
  const auto cells = [cells_per_unit](int32_t units) {
    return static_cast<float>(units) * cells_per_unit;
  };
  const float length = cells(major[end] - major[start]);
  const float per_length = 1 / length;
  const float slope = cells(minor[end] - minor[start]) * per_length;
  const float sag = batch.sag[line];
  const int32_t major_post = major[start] >> fraction_bits;
  // Dividing by zero gives crossings that are infinite or NaN, which no strip contains.
  return {.major_post = major_post,
          .minor_post = minor[start] >> fraction_bits,
          .strips = ((major[end] - 1) >> fraction_bits) - major_post + 1,
          .major_offset = cells(major[start] & fraction_mask),
          .minor_offset = cells(minor[start] & fraction_mask),
          .length = length,
          .slope = slope,
          .per_slope = 1 / slope,
          .per_skew = 1 / (1 - slope),
          .z = z[start],
          .climb = (z[end] - z[start] - sag) * per_length,
          .bend = sag * per_length * per_length,
          .margin = footing.margin,
          .blocked = false,
          .in_doubt = !footing.ends_clear,
          .may_be_buried = !footing.ends_clear && batch.lift[line] == 0};
}

}  // namespace ridgeline
