#version 450
#extension GL_GOOGLE_include_directive : require

// Judges the lines of a SightBatch, one to a thread.

layout(local_size_x = 64) in;

// Columns from_u, from_v, to_u, to_v, from_z, to_z, lift, sag, options, sheet, skew, curl, stray,
// from_x, from_y, to_x and to_y, each `column_length` long.
layout(std430, binding = 0) readonly restrict buffer Lines { int line_words[]; };
// Each has its line's head start above its two bits, in units of 2^-24.
layout(std430, binding = 1) writeonly restrict buffer Verdicts { uint verdicts[]; };
uniform uint line_count;
uniform uint column_length;
// A dispatch takes the lines of one sheet, or all if that is -1.
uniform int sheet;

#include "../sight/line_cull.glsl"

int Word(uint column) { return line_words[column * column_length + gl_GlobalInvocationID.x]; }
float Real(uint column) { return intBitsToFloat(Word(column)); }

void main() {
  if (gl_GlobalInvocationID.x >= line_count || (sheet >= 0 && Word(9u) != sheet)) return;
  Line line = Line(ivec2(Word(0u), Word(1u)), ivec2(Word(2u), Word(3u)), vec2(Real(4u), Real(5u)),
                   Real(6u) > 0.0, Real(7u), Word(8u), vec3(0.0), ivec4(0));
  if (is_bent != 0) line.bending = vec3(Real(10u), Real(11u), Real(12u));
  if (edge_tile_count.x != 0) line.among_edges = ivec4(Word(13u), Word(14u), Word(15u), Word(16u));
  uint verdict = JudgeLine(line);
  verdicts[gl_GlobalInvocationID.x] = verdict | uint(head_start * 16777216.0) << 2;
}
