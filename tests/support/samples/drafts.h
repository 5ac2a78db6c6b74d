// Features for tests.
#pragma once

#include <string>
#include <vector>

#include "terrain/features/feature_builder.h"

namespace ridgeline {

DraftPath Rectangle(double west, double south, double east, double north, bool is_hole = false);

FeatureDraft Building(const std::string& id, std::vector<DraftPath> rings, double height_m,
                      double min_height_m = 0);
FeatureDraft Wall(const std::string& id, std::vector<Vector3> path, double height_m,
                  double width_m);
FeatureDraft Bridge(const std::string& id, std::vector<Vector3> path, double width_m);
FeatureDraft Forest(const std::string& id, std::vector<DraftPath> rings, double height_m,
                    double extinction_per_m);
// Its crown is from 3 to 10 m up and 6 m across, on a trunk half a metre thick.
FeatureDraft Tree(const std::string& id, const Vector3& place, double extinction_per_m);
FeatureDraft Mesh(const std::string& id, DraftMesh mesh, double extinction_per_m = 0);

// Twelve triangles that face outward.
void AddBox(const Vector3& low, const Vector3& high, DraftMesh& mesh,
            uint32_t pane = Triangle::kOpaque);

}  // namespace ridgeline
