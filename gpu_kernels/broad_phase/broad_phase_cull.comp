#version 450
#extension GL_GOOGLE_include_directive : require

// The hash grid of broad_phase.h, built and searched on the device. Both halves count, take a prefix
// sum, and then fill, so nothing is allocated for a pair that does not exist.
//
//   once for a step:           1. count each bucket's boxes   2. sort the boxes into their buckets
//   for each run of its boxes: 3. count each one's pairs      4. write them
//
// A box whose range is never written is left unpaired.

layout(local_size_x = 64) in;

struct Box {
  uvec3 low;
  uint row;
  uvec3 high;
  uint level;
};

layout(std430, binding = 1) readonly restrict buffer Boxes { Box boxes[]; };
layout(std430, binding = 2) restrict buffer Sorted { Box sorted[]; };
// Each bucket's count; then its end; and after the sort, its start.
layout(std430, binding = 3) restrict buffer Buckets { uint buckets[]; };
// Each box's count of pairs, and then their end.
layout(std430, binding = 4) restrict buffer Ends { uint ends[]; };
layout(std430, binding = 5) writeonly restrict buffer Ranges { uvec2 ranges[]; };
layout(std430, binding = 6) writeonly restrict buffer Rows { uint rows[]; };

// For each level: (longest sides, first bucket), (cells per unit, bucket mask), (strides).
uniform uvec4 levels[3 * 17];
uniform uint used_levels;
uniform uint first_box, box_count;
uniform uint first_range, first_pair, pair_room;
uniform int step_number;

#include "../gl/loop_guard.glsl"

// One thread must not hold up the device, so a box in a crush is left to the CPU. These also keep
// the sum of a batch's counts within 32 bits.
const uint kMaxLooks = 16384u;
const uint kMaxPairs = 1024u;
const uint kGaveUp = 0xFFFFFFFFu;

uvec3 CellOf(uint level, uvec3 at) {
  uvec3 cell, fraction;
  umulExtended(at, levels[3u * level + 1u].xyz, cell, fraction);
  return cell;
}

uint BucketOf(uint level, uvec3 cell) {
  uvec2 strides = levels[3u * level + 2u].xy;
  uint hash = cell.x + cell.y * strides[0] + cell.z * strides[1];
  return levels[3u * level].w + (hash & levels[3u * level + 1u].w);
}

bool Claims(Box box, Box other) {
  if (any(greaterThan(other.low, box.high)) || any(greaterThan(box.low, other.high))) return false;
  if (other.level != box.level) return true;
  return other.low.x != box.low.x ? other.low.x > box.low.x : other.row > box.row;
}

// Counts the boxes that it claims, and writes the rows of the first `most`.
uint Search(Box box, uint first, uint most) {
  uint found = 0u;
  uint looks = 0u;
  for (uint rest = used_levels >> box.level << box.level; rest != 0u; rest &= rest - 1u) {
    uint level = uint(findLSB(rest));
    uvec3 reach = levels[3u * level].xyz;
    if (level == box.level) reach.x = 0u;
    uvec3 least = CellOf(level, box.low - min(box.low, reach));
    uvec3 sides = CellOf(level, box.high) - least + 1u;
    for (uint i = 0u; i < sides.x * sides.y * sides.z; ++i) {
      uvec3 cell = least + uvec3(i % sides.x, i / sides.x % sides.y, i / (sides.x * sides.y));
      uint bucket = BucketOf(level, cell);
      uint begin = buckets[bucket];
      uint end = buckets[bucket + 1u];
      looks += end - begin;
      if (looks > kMaxLooks) return kGaveUp;
      for (uint j = begin; j < end; ++j) {
        Box other = sorted[j];
        // Another cell of this search may have the same bucket.
        if (!Claims(box, other) || CellOf(level, other.low) != cell) continue;
        if (found < most) rows[first + found] = other.row;
        ++found;
      }
    }
  }
  return found <= kMaxPairs && LoopsStillRun() ? found : kGaveUp;
}

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index >= box_count) return;
  Box box = boxes[first_box + index];
  if (step_number <= 2) {
    uint bucket = BucketOf(box.level, CellOf(box.level, box.low));
    uint before = atomicAdd(buckets[bucket], step_number == 1 ? 1u : 0xFFFFFFFFu);
    if (step_number == 2) sorted[before - 1u] = box;
  } else if (step_number == 3) {
    uint count = Search(box, 0u, 0u);
    ends[index] = count == kGaveUp ? 0u : count;
    if (count == 0u) ranges[first_range + index] = uvec2(0u, 1u);
  } else {
    uint begin = index == 0u ? 0u : ends[index - 1u];
    uint count = ends[index] - begin;
    if (count == 0u || begin + count > pair_room) return;
    if (Search(box, first_pair + begin, count) == count) {
      ranges[first_range + index] = uvec2(first_pair + begin, count + 1u);
    }
  }
}
