// Proves a sight line clear or blocked. The proofs are those of cull/simd_culler.cc, the units those
// of cull/sight/sight_batch.h, and the margin is derived in cull/margin.cc. Nothing here relies on NaN
// or infinity, which GLSL does not promise.

layout(binding = 0) uniform usampler2DArray posts;
layout(binding = 1) uniform usampler2DArray fine_windows;
layout(binding = 2) uniform usampler2DArray coarse_windows;
layout(binding = 9) uniform usampler2D tile_table;  // each tile's layer plus one, or zero
uniform int has_every_tile;  // SPIR-V has no uniform bool
uniform int tile_bits;
uniform ivec2 fine_shape, coarse_shape;  // (span cells, stride bits)

// Of the sheet that the lines are on.
uniform int is_bent;
uniform ivec2 tile_numbering;  // (first, across)
uniform int fraction_bits;
uniform float least_doubtful;  // of its posts' levels
uniform float metres_per_level;
uniform float level_zero_m;  // above the edge map's
uniform vec4 margin_terms;  // (fixed, per cell, per level, per sag)

const uint kUndecided = 0u;
const uint kClear = 1u;
const uint kBlocked = 2u;
const uint kBlockedOrBuried = 3u;

// One thread must not hold up the device, so a line that takes more looks is left undecided.
int looks_left = 8192;

#include "../sight/edge_cull.glsl"

const float kUnknownLevel = 65535.0;
const float kShortestCells = 1.0 / 64.0;
const float kAmongSolids = 1.5;
const float kEndSampleCells = 2.5;
const float kBentSlackCells = 0.25;
const int kWantsHit = 1 << 15;
const int kInnerSamples = 6;
const float kNotCrossed = 1e30;

struct Line {
  ivec2 start, end;
  vec2 z;
  bool lifted;
  float sag;
  int options;
  vec3 bending;       // (skew, curl, stray)
  ivec4 among_edges;  // its ends
};

// The line, forward along its longer grid axis. Vectors are (major, minor).
struct Track {
  bool along_u;
  ivec2 post;   // before the start
  vec2 offset;  // of the start from that post
  float cells;  // its length; some compilers reserve a member of that name
  float slope;  // x cells add x * slope + x * x * turn to the minor axis
  float turn;
  float skew;
  vec3 height;  // after x cells it is height[0] + x * height[1] + x * x * height[2]
  float margin;
} track;
bool wants_hit;
float head_start = 0.0;

// What a map holds for a post.
vec2 Fetch(usampler2DArray map, int stride_bits, ivec2 post) {
  ivec2 tile = post >> tile_bits;
  int layer = tile_numbering.x + tile.y * tile_numbering.y + tile.x;
  if (has_every_tile == 0)
    layer = int(texelFetch(tile_table, ivec2(layer & 1023, layer >> 10), 0).x) - 1;
  if (layer < 0) return vec2(kUnknownLevel);
  return vec2(texelFetch(map, ivec3((post - (tile << tile_bits)) >> stride_bits, layer), 0).xy);
}

ivec2 InGridOrder(ivec2 at) { return track.along_u ? at : at.yx; }
float PostAt(ivec2 at) { return Fetch(posts, 0, InGridOrder(at)).x; }
vec2 Cells(ivec2 units) { return ldexp(vec2(units), ivec2(-fraction_bits)); }
vec2 Fraction(ivec2 units) { return Cells(units & ((1 << fraction_bits) - 1)); }

// Written out because mix() may be computed in a way that rounds worse.
float Between(float from, float to, float t) { return from + t * (to - from); }

// Returns whether the ground is known there.
bool SurfaceAt(ivec2 post, vec2 offset, out float level) {
  vec2 within = offset - floor(offset);
  ivec2 cell = post + ivec2(floor(offset));
  float first = PostAt(cell);
  float corner = PostAt(cell + (within.x < within.y ? ivec2(0, 1) : ivec2(1, 0)));
  float last = PostAt(cell + 1);
  level = Between(first, corner, max(within.x, within.y)) + min(within.x, within.y) * (last - corner);
  return max(max(first, corner), last) < least_doubtful;
}

float HeightAlong(float x) {
  return track.height[0] + x * (track.height[1] + x * track.height[2]);
}
float MinorAlong(float x) { return track.offset.y + x * (track.slope + x * track.turn); }

uint JudgePoint(float x) {
  float ground;
  if (!SurfaceAt(track.post, vec2(track.offset.x + x, MinorAlong(x)), ground)) return kUndecided;
  float clearance = HeightAlong(x) - ground;
  if (clearance < -track.margin) return kBlocked;
  return clearance > track.margin ? kClear : kUndecided;
}
bool IsUnderGround(float x) { return JudgePoint(x) == kBlocked; }

// Judges sampled sight between the track's ends.
uint Sample(int steps) {
  bool in_doubt = false;
  int next = 1;
  for (; next < steps && --looks_left > 0; ++next) {
    float t = float(next) / float(steps);
    uint verdict = JudgePoint((t + track.skew * (t - t * t)) * track.cells);
    if (verdict == kBlocked) return kBlocked;
    in_doubt = in_doubt || verdict == kUndecided;
  }
  return next >= steps && !in_doubt ? kClear : kUndecided;
}

uint JudgeSpan(usampler2DArray windows, ivec2 shape, int strip) {
  float start = float(strip) - track.offset.x;
  float x0 = clamp(start, 0.0, track.cells);
  float x1 = min(start + float(shape.x), track.cells);
  float quarter_square = float(shape.x * shape.x) / 4.0;
  // Only a shallow line can turn within the span.
  float bulge = abs(track.slope) < 0.5 ? max(track.turn, 0.0) * quarter_square : 0.0;
  ivec2 least = track.post + ivec2(strip, int(floor(min(MinorAlong(x0), MinorAlong(x1)) - bulge)));
  vec2 range = Fetch(windows, shape.y, InGridOrder(max(least, 0)));
  if (range.y == kUnknownLevel) return kUndecided;
  float low_end = min(HeightAlong(x0), HeightAlong(x1));
  if (low_end + track.margin < range.x) return kBlocked;
  float dip = max(track.height[2], 0.0) * quarter_square;
  return low_end - dip - track.margin > range.y ? kClear : kUndecided;
}

// The clearance where the track, after `s` of a strip that begins at `x`, meets `ground`.
float ClearanceIn(float x, float s, float ground) {
  bool on_track = s >= max(-x, 0.0) && s <= min(track.cells - x, 1.0);
  return on_track ? HeightAlong(x + s) - ground : kNotCrossed;
}

// The ground on one side of a strip, from 0 to 2 cells along it.
float SideAt(vec3 side, float minor) {
  return Between(side[1], minor < 1.0 ? side[0] : side[2], abs(minor - 1.0));
}
float Least(vec4 values) { return min(min(values.x, values.y), min(values.z, values.w)); }

// In one strip the track stays within two cells. It crosses their near side, up to three edges, and
// their far side, which only a hit needs. `clear_for` is the last of those before any doubt, in cells
// from the observer.
uint JudgeStrip(int strip, bool backward, out float clear_for) {
  float x = float(strip) - track.offset.x;
  float entry = MinorAlong(x);
  float slope = track.slope + (2.0 * x + 1.0) * track.turn;
  // Beyond its ends the track may leave the map, but nothing is tested there.
  float first_cell = max(floor(entry + min(slope, 0.0)), float(-track.post.y));
  float minor = entry - first_cell;
  ivec2 at = track.post + ivec2(strip, int(first_cell));
  vec3 near = vec3(PostAt(at), PostAt(at + ivec2(0, 1)), PostAt(at + ivec2(0, 2)));
  vec3 far = vec3(PostAt(at + ivec2(1, 0)), PostAt(at + 1), PostAt(at + ivec2(1, 2)));
  clear_for = max(backward ? track.cells - x - 1.0 : x, 0.0);
  if (any(greaterThanEqual(max(near, far), vec3(least_doubtful)))) return kUndecided;

  // An edge is met after gap / rate. Those that are not met are kept out of the division.
  vec3 gaps = vec3(1.0 - minor, minor, minor - 1.0);
  vec3 rates = vec3(slope, 1.0 - slope, 1.0 - slope);
  bvec3 is_met = lessThan(abs(gaps), abs(rates));
  vec4 s = vec4(0.0, mix(vec3(2.0), gaps, is_met) / mix(vec3(1.0), rates, is_met));
  vec4 clearances = vec4(ClearanceIn(x, 0.0, SideAt(near, minor)),
                         ClearanceIn(x, s[1], Between(near[1], far[1], s[1])),
                         ClearanceIn(x, s[2], Between(near[0], far[1], s[2])),
                         ClearanceIn(x, s[3], Between(near[1], far[2], s[3])));
  float least = Least(clearances);
  if (wants_hit) {
    float far_side = ClearanceIn(x, 1.0, SideAt(far, minor + slope));
    least = min(least, far_side);
    float observer = backward ? track.cells : 0.0;
    vec4 places = abs(x + s - observer);
    float first_doubt = Least(mix(places, vec4(kNotCrossed), greaterThan(clearances, vec4(track.margin))));
    if (far_side <= track.margin) first_doubt = min(first_doubt, abs(x + 1.0 - observer));
    places = mix(vec4(kNotCrossed), places, lessThan(clearances, vec4(kNotCrossed)));
    clear_for = max(clear_for, -Least(mix(vec4(0.0), -places, lessThan(places, vec4(first_doubt)))));
  }
  if (least < -track.margin) return kBlocked;
  return least > track.margin ? kClear : kUndecided;
}

// Judges the track between its ends, from its last strip back if `backward`. `clear_for` is how
// many cells it goes before the first doubt.
uint Follow(int strips, bool backward, out float clear_for) {
  // Only a proof moves `done` without raising doubt. If the loop is cut short, here or by a driver,
  // the line is left undecided.
  int done = 0;
  bool in_doubt = false;
  clear_for = 0.0;
  while (done < strips && --looks_left > 0) {
    int strip = backward ? strips - 1 - done : done;
    // A span is tried on coming to it. That it is blocked does not say where.
    int border = backward ? (done == 0 ? 0 : strip + 1) : strip;
    uint verdict = kUndecided;
    int cells = coarse_shape.x;
    if ((border & (cells - 1)) == 0) verdict = JudgeSpan(coarse_windows, coarse_shape, strip & -cells);
    if (verdict == kUndecided || (verdict == kBlocked && wants_hit)) {
      cells = fine_shape.x;
      verdict = kUndecided;
      if ((border & (cells - 1)) == 0) verdict = JudgeSpan(fine_windows, fine_shape, strip & -cells);
    }
    if (verdict == kUndecided || (verdict == kBlocked && wants_hit)) {
      cells = 1;
      float clear_in_strip;
      verdict = JudgeStrip(strip, backward, clear_in_strip);
      if (!in_doubt && verdict != kClear) clear_for = clear_in_strip;
    }
    if (verdict == kBlocked) return kBlocked;
    in_doubt = in_doubt || verdict == kUndecided;
    done += backward ? (strip & (cells - 1)) + 1 : cells;
  }
  if (done < strips || in_doubt) return kUndecided;
  clear_for = track.cells;
  return kClear;
}

bool IsBuriedAtASample() {
  float near_end = min(kEndSampleCells, track.cells / 2.0);
  if (IsUnderGround(near_end) || IsUnderGround(track.cells - near_end)) return true;
  for (int i = 0; i < kInnerSamples; ++i) {
    if (IsUnderGround(track.cells * (float(i) + 0.5) / float(kInnerSamples))) return true;
  }
  return false;
}

uint JudgeLine(Line line) {
  ivec2 start = line.start;
  ivec2 end = line.end;
  vec2 z = line.z;
  bool lifted = line.lifted;
  float sag = line.sag;
  vec3 bending = line.bending;
  int classes = line.options & (kWantsHit - 1);
  wants_hit = (line.options & kWantsHit) != 0;
  int steps = line.options >> 16;

  track.along_u = abs(end.x - start.x) >= abs(end.y - start.y);
  start = InGridOrder(start);
  end = InGridOrder(end);
  bool backward = end.x < start.x;
  if (backward) {
    ivec2 swapped = start;
    start = end;
    end = swapped;
    z = z.yx;
  }
  vec2 extent = Cells(end - start);
  if (extent.x < kShortestCells) return kUndecided;
  track.post = start >> fraction_bits;
  track.offset = Fraction(start);
  track.cells = extent.x;
  track.slope = clamp(extent.y / extent.x, -1.0, 1.0) + bending[1] / extent.x;
  track.turn = -bending[1] / extent.x / extent.x;
  track.skew = backward ? -bending[0] : bending[0];

  vec2 ground;
  bool start_known = SurfaceAt(track.post, track.offset, ground[0]);
  bool end_known = SurfaceAt(end >> fraction_bits, Fraction(end), ground[1]);
  if (lifted && !(start_known && end_known)) return kUndecided;
  if (lifted) z += ground;

  float per_length = 1.0 / track.cells;
  // A climb that is uneven along the major axis is one more sag.
  float grid_sag = sag + (z[1] - z[0]) * track.skew;
  float bend = grid_sag * per_length * per_length;
  track.height = vec3(z[0], (z[1] - z[0] - grid_sag) * per_length, bend);
  float size = (abs(z[0]) + abs(z[1]) + abs(grid_sag)) * max(per_length, 1.0);
  track.margin = dot(margin_terms, vec4(1.0, track.cells, size, min(abs(bend), abs(grid_sag))));
  track.margin += bending[2];
  bool ends_clear = start_known && end_known && all(greaterThan(z - track.margin, ground));

  int strips = ((end.x - 1) >> fraction_bits) - track.post.x + 1;
  float clear_for = 0.0;
  uint verdict = kBlocked;
  if (steps > 0) {
    verdict = Sample(steps);
  } else if (wants_hit || !IsBuriedAtASample()) {
    verdict = Follow(strips, wants_hit && backward, clear_for);
  }
  int observer = backward ? 1 : 0;
  if (wants_hit && (backward ? end_known : start_known) && z[observer] - track.margin > ground[observer]) {
    // The last triangle is proved only with the end.
    if (!ends_clear) clear_for = min(clear_for, track.cells - 1.0);
    float s = max(clear_for - (is_bent != 0 ? kBentSlackCells : 0.0), 0.0) * per_length;
    head_start = verdict == kClear && ends_clear ? 1.0 : s - bending[0] * s * (1.0 - s);
  }
  if (verdict != kBlocked && edge_tile_count.x != 0 && classes != 0) {
    uint among_solids = JudgeAmongSolids(
        line.among_edges.xy, line.among_edges.zw,
        (backward ? z.yx : z) * metres_per_level + level_zero_m, sag * metres_per_level,
        track.margin * metres_per_level * kAmongSolids, classes);
    if (among_solids != kClear) verdict = among_solids;
  }
  if (ends_clear) return verdict;
  if (verdict != kBlocked) return kUndecided;
  return lifted ? kBlocked : kBlockedOrBuried;
}
