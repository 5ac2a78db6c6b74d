#version 450

// One pass of an inclusive prefix sum, in place. Passes go up with strides of 1, 16, 256 and so on,
// each leaving the sum of a run at its end, and then come down, adding what lies before each run.

layout(local_size_x = 64) in;

layout(std430, binding = 0) restrict buffer Values { uint values[]; };

uniform uint count;  // of the values that this pass sees: the last of every `stride`
uniform uint stride;
uniform int goes_up;  // SPIR-V has no uniform bool

const uint kRun = 16u;

void main() {
  uint first = gl_GlobalInvocationID.x * kRun;
  if (first >= count || (goes_up == 0 && first == 0u)) return;
  uint sum = goes_up != 0 ? 0u : values[first * stride - 1u];
  // On the way down, the last of a whole run is complete already.
  uint end = min(first + (goes_up != 0 ? kRun : kRun - 1u), count);
  for (uint i = first; i < end; ++i) {
    uint at = (i + 1u) * stride - 1u;
    uint total = values[at] + sum;
    values[at] = total;
    if (goes_up != 0) sum = total;
  }
}
