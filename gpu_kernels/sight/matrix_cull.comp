#version 450
#extension GL_GOOGLE_include_directive : require

// Judges a part of a MatrixBatch, one pair to a thread. Each makes its own line, as
// cull/sight/cull_input.cc would have, where the bounds on bending are explained.

layout(local_size_x = 64) in;
const uint kGroupWords = 2u;

struct End {
  dvec2 plan, grid;
  ivec2 grid_units, edge_units;
  double z_m;
  float level;
};

// The part's observers; and its targets, from those of its first word and round again.
layout(std430, binding = 0) readonly restrict buffer Ends { End ends[]; };
// (hidden, clear)
layout(std430, binding = 1) writeonly restrict buffer Verdicts { uvec2 verdicts[]; };
uniform uint first_observer, first_target, first_verdict;
uniform uint word_count, row_words;
uniform uint words_skipped;  // of the first observer's row
uniform int options;
uniform double sag_per_m2;  // in levels
uniform double range_m2;

// Only of a bent sheet.
uniform dvec2 fit[66];
uniform int fit_degree;
uniform dvec2 fit_centre, fit_per_half;
uniform dvec2 far_corner;
uniform double twist_per_m2_cell, rim_cells, steepest_step;

#include "../sight/line_cull.glsl"

shared uint bits[2u * kGroupWords];

dvec2 ToGrid(dvec2 plan) {
  dvec2 at = (plan - fit_centre) * fit_per_half;
  dvec2 sum = dvec2(0.0);
  int next = 0;
  for (int terms = 1; terms <= fit_degree + 1; ++terms) {
    dvec2 part = fit[next++];
    for (int term = 1; term < terms; ++term) part = part * at.x + fit[next++];
    sum = sum * at.y + part;
  }
  return sum;
}

// Returns whether it is mild enough to follow.
bool Bend(End from, End to, double squared_m2, inout Line line) {
  dvec2 middle = ToGrid((from.plan + to.plan) * 0.5);
  dvec2 stride = to.grid - from.grid;
  dvec2 bow = 2.0 * ((middle - from.grid) + (middle - to.grid));
  dvec2 control = middle + 0.25 * bow;
  if (abs(stride.x) < abs(stride.y)) {
    stride = stride.yx;
    bow = bow.yx;
  }
  if (abs(stride.x) < kShortestCells) return false;
  double per_major = 1.0 / stride.x;
  double skew = bow.x * per_major;
  double curl = bow.y - stride.y * skew;
  double turn = abs(curl) * per_major * per_major;
  double veer = turn * (abs(stride.x) + 2.0);
  double eighth = abs(skew) * 0.125;
  double drift = twist_per_m2_cell * squared_m2 * (abs(stride.x) + abs(stride.y)) +
                 2.0 * eighth * (abs(bow.x) + abs(bow.y)) + turn * 0.25 + rim_cells * 0.5;
  double rise = abs(to.level - from.level);
  double stray = drift * 2.0 * steepest_step +
                 eighth * (abs(skew) * (rise + kUnknownLevel) + 2.0 * line.sag);
  line.bending = vec3(skew, curl, stray);
  return all(greaterThanEqual(control, dvec2(0.5))) && all(lessThanEqual(control, far_corner)) &&
         abs(stride.y) + 1.0 / 1024.0 < abs(stride.x) * (1.0 - veer) &&
         max(max(veer, abs(skew)), max(drift, turn * 256.0)) < 0.2;
}

uint JudgePair(uint word, uint bit) {
  End from = ends[first_observer + (words_skipped + word) / row_words];
  End to = ends[first_target + word % row_words * 32u + bit];
  if (from.grid_units.x == 0 || to.grid_units.x == 0) return kUndecided;
  double squared_m2 = dot(to.plan - from.plan, to.plan - from.plan);
  if (squared_m2 > range_m2) return kBlocked;
  Line line = Line(from.grid_units, to.grid_units, vec2(from.level, to.level), false,
                   float(squared_m2 * sag_per_m2), options, vec3(0.0),
                   ivec4(from.edge_units, to.edge_units));
  if (is_bent != 0 && !Bend(from, to, squared_m2, line)) return kUndecided;
  return JudgeLine(line);
}

void main() {
  uint word = gl_GlobalInvocationID.x / 32u;
  uint bit = gl_LocalInvocationID.x % 32u;
  uint own = 2u * (gl_LocalInvocationID.x / 32u);
  if (bit < 2u) bits[own + bit] = 0u;
  barrier();
  uint verdict = word < word_count ? JudgePair(word, bit) : kUndecided;
  if (verdict != kUndecided) atomicOr(bits[own + uint(verdict == kClear)], 1u << bit);
  barrier();
  if (bit == 0u && word < word_count) verdicts[first_verdict + word] = uvec2(bits[own], bits[own + 1u]);
}
