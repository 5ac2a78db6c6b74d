#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "cpu_exact/feature_lookup.h"
#include "server/pipeline/jobs.h"
#include "server/pipeline/range_job.h"
#include "terrain/ground_walk.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

// With these a page stays under gRPC's usual 4 MiB, unless one feature alone is larger.
constexpr size_t kMostPageVertices = 50'000;
constexpr size_t kBytesPerPage = size_t{8} << 20;
// A side that is straight in the request's CRS is curved in the working frame.
constexpr size_t kConvertedCorners = 128;
// Positions with no image in the working frame come back far beyond this.
constexpr double kFarthestM = 1e9;

absl::StatusOr<Area> PlaceArea(const FeatureQuery& query) {
  const PointColumns& given = query.area;
  const size_t sides = given.size() > 2 ? given.size() : given.size() - 1;
  const size_t cuts =
      query.frame.converter == nullptr ? 1 : std::max<size_t>(kConvertedCorners / given.size(), 1);
  Points corners;
  for (size_t side = 0; side < sides; ++side) {
    for (size_t cut = 0; cut < cuts; ++cut) {
      corners.Add(Between(given[side], given[(side + 1) % given.size()],
                          static_cast<double>(cut) / static_cast<double>(cuts)));
    }
  }
  corners.Add(given[sides % given.size()]);
  corners = query.frame.ToWorking(corners.view());

  Area area{.reach_m = query.within_m};
  for (size_t i = 0; i < corners.size(); ++i) {
    const Vector3& corner = area.corners.emplace_back(corners.view()[i]);
    if (PlanLength(corner) < kFarthestM) continue;
    return absl::InvalidArgumentError(
        "the area is not finite, or is too far from the terrain to be placed in its frame; check "
        "its CRS");
  }
  return area;
}

absl::StatusOr<std::vector<uint32_t>> Find(const World& world, const FeatureQuery& query) {
  std::vector<uint32_t> found;
  if (query.area.size() > 0) {
    ASSIGN_OR_RETURN(const Area area, PlaceArea(query));
    found = FeaturesIn(world, area, query.classes);
    found.erase(found.begin(), std::ranges::lower_bound(found, query.first_feature));
    return found;
  }
  const FeatureSet& set = world.features();
  for (uint32_t i = query.first_feature; i < set.size() && found.size() <= query.page_size; ++i) {
    if ((MaskOf(set[i].feature_class) & query.classes) != 0) found.push_back(i);
  }
  return found;
}

Points VerticesOf(const World& world, const Feature& feature) {
  const FeatureSet& set = world.features();
  Points points;
  for (const PathRange& path : set.PathsOf(feature)) {
    for (Vector3 vertex : set.VerticesOf(path)) {
      if (feature.footing != Footing::kDeck) vertex.z = GroundNearest(world.ground(), vertex);
      if (std::isnan(vertex.z)) vertex.z = world.ground().lowest_m();
      points.Add(vertex);
    }
  }
  for (const Vector3& vertex : set.VerticesOf(set.MeshVerticesOf(feature))) points.Add(vertex);
  return points;
}

absl::StatusOr<FeaturePage> ListPage(const World& world, const FeatureQuery& query) {
  ASSIGN_OR_RETURN(const std::vector<uint32_t> found, Find(world, query));
  FeaturePage page;
  size_t vertices = 0;
  for (const uint32_t index : found) {
    Points own = query.want_geometry ? VerticesOf(world, world.features()[index]) : Points();
    vertices += own.size();
    if (page.features.size() == query.page_size ||
        (vertices > kMostPageVertices && !page.features.empty())) {
      page.next_feature = index;
      break;
    }
    page.features.push_back(index);
    if (!query.want_geometry) continue;
    query.frame.FromWorking(own, 0, own.size());
    page.vertices.push_back(std::move(own));
  }
  return page;
}

}  // namespace

void Start(Pipeline& pipeline, const World& world, const FeatureQuery& query,
           const CallControl& control, Done<FeaturePage> done) {
  const auto page = std::make_shared<absl::StatusOr<FeaturePage>>();
  pipeline.Enqueue(std::make_unique<RangeJob>(
                       1, kBytesPerPage,
                       [&world, query, page](size_t, size_t) { *page = ListPage(world, query); },
                       [page, done = std::move(done)](const absl::Status& status) {
                         done(status.ok() ? std::move(*page) : status);
                       }),
                   control);
}

}  // namespace ridgeline
