// Land cover calls every stream a lake. Where a map has the same water, the map says what it is.
#pragma once

#include "terrain/features/features.h"

namespace ridgeline {

// Makes open ground of the cover's water that lies in or beside mapped water, unless it is part of
// a wider body that the maps lack.
void YieldToMappedWater(FeatureSet& features);

}  // namespace ridgeline
