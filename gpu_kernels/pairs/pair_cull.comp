#version 450
#extension GL_GOOGLE_include_directive : require

// Pairs swept footprints with features in the three steps of pair_culler.cc. A fourth sends the
// answers across the bus in order, since scattered stores are slow there. The map is that of
// coverage_map.h, the drawing that of coverage_mask.h, and a swept footprint whose range is never
// written is left unpaired.

layout(local_size_x = 64) in;

struct SweptFootprint {
  float x0, y0, x1, y1, reach;
  uint classes;
};
// All zeros before the first step.
struct Touched {
  uint mask_low, mask_high;
  uint kept_plus_one;
};

layout(std430, binding = 2) readonly restrict buffer Footprints { SweptFootprint footprints[]; };
layout(std430, binding = 3) writeonly restrict buffer Ranges { uvec2 ranges[]; };
layout(std430, binding = 4) writeonly restrict buffer Pairs { uint pairs[]; };
layout(std430, binding = 5) restrict buffer Cells {
  uint survivor_count;
  uint pair_count;
  Touched touched[];
};
// The entries that each cell keeps, in the places of its own; then the footprints that survive.
layout(std430, binding = 6) restrict buffer Lists { uint lists[]; };
// All zeros before the first step. Each footprint's range, in two words; then the pairs.
layout(std430, binding = 7) restrict buffer Answers { uint answers[]; };

layout(binding = 6) uniform usamplerBuffer tiles;
layout(binding = 7) uniform usamplerBuffer cells;    // (coverage mask, first entry, classes)
layout(binding = 8) uniform usamplerBuffer entries;  // (coverage mask, item, classes)
uniform ivec3 levels[3];                             // (first tile, columns, rows)
uniform uint cell_count, entry_count, footprint_count, pair_room;
uniform int step_number;

#include "../gl/loop_guard.glsl"

const int kSide = 8;
const float kNextLevel = 1.0 / 16.0;
const int kMark = 0, kCount = 1, kFill = 2;
// One thread must not hold up the device, so a footprint that takes more looks is left to the CPU.
const uint kMaxLooks = 16384u;

vec2 start, end;  // the southern one first
float reach, per_rise;

ivec2 RunOver(vec2 range, int count) {
  return ivec2(clamp(range + vec2(0.0, 1.0), 0.0, float(count))) - ivec2(0, 1);
}

vec2 Between(float south, float north) {
  vec2 t = clamp((vec2(south - reach, north + reach) - start.y) * per_rise, 0.0, 1.0);
  vec2 x = start.x + t * (end.x - start.x);
  return vec2(min(x[0], x[1]) - reach, max(x[0], x[1]) + reach);
}

uvec2 Draw(ivec2 cell) {
  vec2 corner = vec2(cell * kSide);
  ivec2 lines = RunOver(vec2(start.y - reach, end.y + reach) - corner.y, kSide);
  uvec2 mask = uvec2(0u);
  for (int line = lines[0]; line <= lines[1]; ++line) {
    float south = corner.y + float(line);
    ivec2 run = RunOver(Between(south, south + 1.0) - corner.x, kSide);
    uint bits = ((1u << (run[1] + 1)) - 1u) >> run[0] << run[0] << (line % 4 * kSide);
    mask |= line < 4 ? uvec2(bits, 0u) : uvec2(0u, bits);
  }
  return mask;
}

bool Meet(uvec2 a, uvec2 b) { return (a & b) != uvec2(0u); }

bool in_doubt = false;
uint looks;

// Adds to `found` the cell, if marking it, or else each of its items that the footprint may touch.
void VisitCell(int task, int index, ivec2 at, uint classes, uint first_pair, uint most,
               inout uint found) {
  uvec4 cell = texelFetch(cells, index);
  if ((cell.w & classes) == 0u) return;
  uvec2 both = Draw(at) & cell.xy;
  if (both == uvec2(0u)) return;
  if (task == kMark) {
    atomicOr(touched[index].mask_low, both.x);
    atomicOr(touched[index].mask_high, both.y);
    ++found;
    return;
  }
  uint kept_plus_one = touched[index].kept_plus_one;
  in_doubt = in_doubt || kept_plus_one == 0u;
  looks += kept_plus_one;
  if (looks > kMaxLooks) return;
  for (uint i = 1u; i < kept_plus_one; ++i) {
    uvec4 entry = texelFetch(entries, int(lists[cell.z + i - 1u]));
    if (!Meet(entry.xy, both) || (entry.w & classes) == 0u) continue;
    if (task == kFill && found < most) answers[2u * footprint_count + first_pair + found] = entry.z;
    ++found;
  }
}

// One function serves every step, so that all of them draw a footprint alike.
uint Walk(int task, SweptFootprint footprint, uint first_pair, uint most) {
  bool rises = footprint.y0 <= footprint.y1;
  start = rises ? vec2(footprint.x0, footprint.y0) : vec2(footprint.x1, footprint.y1);
  end = rises ? vec2(footprint.x1, footprint.y1) : vec2(footprint.x0, footprint.y0);
  reach = footprint.reach;
  looks = 0u;
  uint found = 0u;
  for (int number = 0; number < 3; ++number) {
    ivec3 level = levels[number];
    per_rise = 1.0 / max(end.y - start.y, 1e-6);
    ivec2 band = RunOver(vec2(start.y - reach, end.y + reach) / float(kSide), level.z * kSide);
    for (int row = band[0]; row <= band[1]; ++row) {
      vec2 across = Between(float(row * kSide), float((row + 1) * kSide));
      ivec2 run = RunOver(across / float(kSide), level.y * kSide);
      looks += 1u + uint(max(run[1] - run[0], 0));
      if (looks > kMaxLooks) return found;
      for (int column = run[0]; column <= run[1]; ++column) {
        int first = int(texelFetch(tiles, level.x + row / kSide * level.y + column / kSide).x);
        VisitCell(task, first + row % kSide * kSide + column % kSide, ivec2(column, row),
                  footprint.classes, first_pair, most, found);
      }
    }
    start *= kNextLevel;
    end *= kNextLevel;
    reach *= kNextLevel;
  }
  return found;
}

void SetRange(uint index, uint first, uint count) {
  answers[2u * index] = first;
  answers[2u * index + 1u] = count + 1u;
}

// Some compilers mishandle a readonly member as an argument, or an atomic in a subscript.
void DropLoneFootprint(uint index) {
  if (index >= footprint_count) return;
  SweptFootprint footprint = footprints[index];
  if (footprint.classes == 0u) return;
  uint touched_cells = Walk(kMark, footprint, 0u, 0u);
  if (looks > kMaxLooks || !LoopsStillRun()) return;
  if (touched_cells == 0u) {
    SetRange(index, 0u, 0u);
  } else {
    uint survivor = atomicAdd(survivor_count, 1u);
    lists[entry_count + survivor] = index;
  }
}

void KeepTouchedItems(uint index) {
  if (index >= cell_count) return;
  uvec2 mask = uvec2(touched[index].mask_low, touched[index].mask_high);
  if (mask == uvec2(0u)) return;
  uint first = texelFetch(cells, int(index)).z;
  uint last = texelFetch(cells, int(index) + 1).z;
  uint kept = 0u;
  for (uint i = first; i < last; ++i) {
    if (Meet(texelFetch(entries, int(i)).xy, mask)) lists[first + kept++] = i;
  }
  if (LoopsStillRun()) touched[index].kept_plus_one = kept + 1u;
}

// It counts first, so that a footprint's pairs lie together and either all fit or none is used.
void PairSurvivor(uint survivor) {
  if (survivor >= survivor_count) return;
  uint index = lists[entry_count + survivor];
  SweptFootprint footprint = footprints[index];
  uint count = Walk(kCount, footprint, 0u, 0u);
  if (looks > kMaxLooks) return;
  // Looking before adding keeps the sum from wrapping round.
  if (count > pair_room || atomicAdd(pair_count, 0u) > pair_room) return;
  uint first = atomicAdd(pair_count, count);
  if (first > pair_room - count) return;
  bool is_whole = Walk(kFill, footprint, first, count) == count;
  if (is_whole && !in_doubt && LoopsStillRun()) SetRange(index, first, count);
}

void Send(uint index) {
  if (index < footprint_count) ranges[index] = uvec2(answers[2u * index], answers[2u * index + 1u]);
  uint threads = gl_NumWorkGroups.x * gl_NumWorkGroups.y * gl_WorkGroupSize.x;
  uint used = min(pair_count, pair_room);
  for (uint i = index; i < used; i += threads) pairs[i] = answers[2u * footprint_count + i];
}

void main() {
  uint index = (gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x) * gl_WorkGroupSize.x +
               gl_LocalInvocationID.x;
  if (step_number == 1) DropLoneFootprint(index);
  if (step_number == 2) KeepTouchedItems(index);
  if (step_number == 3) PairSurvivor(index);
  if (step_number == 4) Send(index);
}
