// Most of the exact work of finding hits, for many lines at once.
#pragma once

#include <span>

#include "cpu_exact/sight/sight_result.h"
#include "terrain/world.h"

namespace ridgeline {

// Callers do best to keep to this many lines at a time, which stay in the cache.
inline constexpr size_t kLinesAdvancedAtOnce = 256;

// Takes each head start on through the next few triangles: to the hit that TestGround would find,
// to the last bit, or else as far as the line is plainly over them. On ground of several sheets it
// does nothing.
void Advance(const Ground& ground, std::span<const SightLine> lines,
             std::span<HeadStart> head_starts);

// Whether a line has the very same result with the head start as without.
bool AllowsHeadStart(const World& world, const SightLine& line, double head_start);

}  // namespace ridgeline
