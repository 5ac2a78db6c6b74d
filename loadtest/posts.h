// A sheet's posts, for peers and for other grounds.
#pragma once

#include "terrain/ground/ground.h"

namespace ridgeline {

// Without the ring.
Grid<float> HeightsOf(const Sheet& sheet);

// A map such as a raster in degrees has, at the latitude where meridians meet `apex_m` to the north
// of its middle: the earth's radius at 45°. There its cells have the layout's size.
SheetMap FanMap(const PostLayout& layout, int columns, int rows, double apex_m = 6.4e6);
// The same posts on such a map.
Ground Bent(const Sheet& sheet);

}  // namespace ridgeline
