// Judges a line against the solids of terrain/indexes/edge_map.h. The proofs are those of
// cull/sight/simd_solids-inl.h, an edge at a time.

layout(binding = 3) uniform usamplerBuffer edge_tiles;   // (ceiling, first cell)
layout(binding = 4) uniform usamplerBuffer edge_cells;   // (ceiling, first block, blocks, footprints)
layout(binding = 5) uniform isamplerBuffer edge_blocks;  // a column of eight 16-bit values a texel
uniform ivec2 edge_tile_count;                           // zero if there are no solids
uniform int edge_cell_bits;
uniform ivec2 edge_first_cell;
uniform float edge_widest_cells;
uniform vec2 edge_margin_terms;  // (fixed, per cell)

const int kTileSide = 8;
const float kStepsPerCell = 8192.0;
const float kStepsPerMetre = 32.0;
const float kNoFloor = 32767.0;
const float kPadCells = 1.0 / 64.0;
const float kNudge = kPadCells / 4.0;
const vec2 kReference = vec2(0.48171997, 0.51708984);

// A straight path in plan, in cells from the corner of some cell.
struct Heading {
  vec2 start;
  vec2 ahead;
  float cells;
};

struct Walk {
  ivec2 first_cell;  // that `path` counts from
  Heading path;
  float margin;  // in cells
  vec3 height;   // in metres, as a Track's is in levels
  float under_m, over_m;
  int classes;
} walk;

// How a path meets one edge.
struct Meeting {
  bool near;     // it may come within the edge's radius
  bool crossed;  // it surely crosses
  bool enters;
  vec2 interval;  // of the path, outside which it is not near
  float radius;
  int classes;
};

// Edges are numbered through all blocks, eight to each.
int EdgeField(int edge, int column) {
  int pair = texelFetch(edge_blocks, (edge & ~7) + column)[(edge & 7) >> 1];
  return bitfieldExtract(pair, (edge & 1) * 16, 16);
}

Meeting Meet(Heading path, int edge) {
  Meeting meeting;
  meeting.radius = float(EdgeField(edge, 4)) / kStepsPerCell;
  meeting.classes = EdgeField(edge, 5);
  vec2 a = vec2(EdgeField(edge, 0), EdgeField(edge, 1)) / kStepsPerCell - path.start;
  vec2 b = vec2(EdgeField(edge, 2), EdgeField(edge, 3)) / kStepsPerCell - path.start;
  vec2 left = vec2(-path.ahead.y, path.ahead.x);
  vec2 aside = vec2(dot(a, left), dot(b, left));
  vec2 along = vec2(dot(a, path.ahead), dot(b, path.ahead));
  float reach = meeting.radius + walk.margin;

  meeting.enters = aside[0] > aside[1];
  float to_go = aside[0] < aside[1] ? -aside[0] : aside[0];
  vec2 shares = clamp((to_go + vec2(-reach, reach)) / max(abs(aside[0] - aside[1]), 1e-9), 0.0, 1.0);
  vec2 ends = along[0] + shares * (along[1] - along[0]);
  meeting.interval = vec2(min(ends[0], ends[1]) - reach, max(ends[0], ends[1]) + reach);
  float least = min(aside[0], aside[1]);
  float most = max(aside[0], aside[1]);
  meeting.near = least <= reach && most >= -reach && meeting.interval[1] >= 0.0 &&
                 meeting.interval[0] <= path.cells;
  meeting.crossed = least < -walk.margin && most > walk.margin && meeting.interval[0] > 0.0 &&
                    meeting.interval[1] < path.cells;
  return meeting;
}

float WalkHeight(float s) { return walk.height[0] + s * (walk.height[1] + s * walk.height[2]); }

// Beyond the map it is a cell of the border, which knows of nothing that is out there.
ivec2 PlaceAt(float s) {
  return clamp(walk.first_cell + ivec2(floor(walk.path.start + s * walk.path.ahead)), ivec2(0),
               edge_tile_count * kTileSide - 1);
}
uvec2 TileAt(ivec2 place) {
  ivec2 tile = place / kTileSide;
  return texelFetch(edge_tiles, tile.y * edge_tile_count.x + tile.x).xy;
}
uvec4 CellAt(ivec2 place) {
  ivec2 within = place & (kTileSide - 1);
  return texelFetch(edge_cells, int(TileAt(place).y) + within.y * kTileSide + within.x);
}
Heading PathIn(ivec2 place) {
  return Heading(walk.path.start - vec2(place - walk.first_cell), walk.path.ahead, walk.path.cells);
}

uint JudgeCell(uvec4 cell, Heading path) {
  float ceiling_m = uintBitsToFloat(cell.x);
  bool in_doubt = false;
  int edge = int(cell.y) * 8;
  int end = edge + int(cell.z) * 8;
  for (; edge < end && --looks_left > 0; ++edge) {
    Meeting meeting = Meet(path, edge);
    if (!meeting.near || (meeting.classes & walk.classes) == 0) continue;
    float first_m = WalkHeight(max(meeting.interval[0], 0.0));
    float last_m = WalkHeight(min(meeting.interval[1], path.cells));
    vec2 drops = vec2(EdgeField(edge, 6), EdgeField(edge, 7));
    vec2 bounds_m = ceiling_m - drops / kStepsPerMetre;
    if (meeting.crossed && drops[1] < kNoFloor && max(first_m, last_m) + walk.under_m < bounds_m[1]) {
      return kBlocked;
    }
    in_doubt = in_doubt || min(first_m, last_m) - walk.over_m <= bounds_m[0];
  }
  return edge >= end && !in_doubt ? kClear : kUndecided;
}

// Whether an end is over all solids, or in no footprint.
bool IsOutside(float s, float height_m) {
  ivec2 place = PlaceAt(s);
  uvec4 cell = CellAt(place);
  if (height_m - walk.over_m > uintBitsToFloat(cell.x)) return true;
  vec2 offset = PathIn(place).start + s * walk.path.ahead - kReference;
  float cells = length(offset);
  if (cells > 1.0) return true;  // off the map
  if (cells < walk.margin) return false;
  Heading path = Heading(kReference, offset / cells, cells);
  int footprints = int(cell.w);
  int edge = int(cell.y) * 8;
  int end = edge + int(cell.z) * 8;
  for (; edge < end && --looks_left > 0; ++edge) {
    Meeting meeting = Meet(path, edge);
    if (!meeting.near || meeting.classes == 0 || meeting.radius > 0.0) continue;
    if (!meeting.crossed) return false;
    footprints += meeting.enters ? 1 : -1;
  }
  return edge >= end && footprints == 0;
}

bool PassesOver(float s, float next, uint ceiling_bits) {
  float lower_m = min(WalkHeight(s), WalkHeight(min(next, walk.path.cells)));
  return lower_m - walk.over_m > uintBitsToFloat(ceiling_bits);
}

// As in Follow, a loop that is cut short leaves the line undecided.
uint WalkCells() {
  bvec2 level = equal(walk.path.ahead, vec2(0.0));
  vec2 per_step = 1.0 / mix(walk.path.ahead, vec2(1e-20), level);
  ivec2 onward = ivec2(greaterThan(per_step, vec2(0.0)));
  ivec2 size = edge_tile_count * kTileSide;
  vec2 enters = (vec2((1 - onward) * size - walk.first_cell) - walk.path.start) * per_step;
  vec2 leaves = (vec2(onward * size - walk.first_cell) - walk.path.start) * per_step;
  float s = max(0.0, max(enters.x, enters.y));
  float end = min(walk.path.cells, min(leaves.x, leaves.y));
  bool in_doubt = false;
  while (s <= end && --looks_left > 0) {
    ivec2 place = PlaceAt(s);
    ivec4 borders = ivec4((place & -kTileSide) + onward * kTileSide, place + onward);
    vec4 at = (vec4(borders - walk.first_cell.xyxy) - walk.path.start.xyxy) * per_step.xyxy;
    vec2 next = kNudge + max(vec2(s), min(at.xz, at.yw));  // past the tile, and past the cell
    if (PassesOver(s, next[0], TileAt(place).x)) {
      s = next[0];
      continue;
    }
    uvec4 cell = CellAt(place);
    uint verdict = PassesOver(s, next[1], cell.x) ? kClear : JudgeCell(cell, PathIn(place));
    if (verdict == kBlocked) return kBlocked;
    in_doubt = in_doubt || verdict == kUndecided;
    s = next[1];
  }
  return s > end && !in_doubt ? kClear : kUndecided;
}

// Takes a line's ends in the map's fixed point, and its lifted heights, sag and margin in metres.
uint JudgeAmongSolids(ivec2 from, ivec2 to, vec2 z_m, float sag_m, float margin_m, int classes) {
  vec2 extent = ldexp(vec2(to - from), ivec2(-edge_cell_bits));
  float cells = length(extent);
  if (cells == 0.0) return kUndecided;
  walk.first_cell = (from >> edge_cell_bits) - edge_first_cell;
  walk.path = Heading(ldexp(vec2(from & ((1 << edge_cell_bits) - 1)), ivec2(-edge_cell_bits)),
                      extent / cells, cells);
  walk.margin = dot(edge_margin_terms, vec2(1.0, cells));
  if (walk.margin >= kPadCells / 2.0) return kUndecided;
  walk.height = vec3(z_m[0], (z_m[1] - z_m[0] - sag_m) / cells, sag_m / cells / cells);
  float longest = min(cells, max(edge_widest_cells, 1.5 * float(kTileSide)));
  walk.under_m = margin_m;
  walk.over_m = margin_m + walk.height[2] * longest * longest / 2.0;
  walk.classes = classes;

  uint verdict = WalkCells();
  if (verdict != kClear) return verdict;
  return IsOutside(0.0, z_m[0]) && IsOutside(cells, z_m[1]) ? kClear : kUndecided;
}
