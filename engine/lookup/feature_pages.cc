#include "engine/lookup/feature_pages.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>

#include "base/status_macros.h"
#include "cpu_exact/feature_lookup.h"
#include "engine/checks.h"
#include "engine/lookup/areas.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"
#include "terrain/ground/ground.h"

namespace ridgeline {
namespace {

// With these a page stays under gRPC's usual 4 MiB, unless one feature alone is larger.
constexpr size_t kMaxPageVertices = 50'000;
constexpr size_t kBytesPerPage = size_t{8} << 20;

absl::StatusOr<std::vector<uint32_t>> Find(const World& world, const FeatureQuery& query) {
  std::vector<uint32_t> found;
  if (query.area.size() > 0) {
    ASSIGN_OR_RETURN(const Area area, PlaceArea(query.area, query.within_m, query.frame));
    found = FeaturesIn(world, area, query.classes);
    found.erase(found.begin(), std::ranges::lower_bound(found, query.first_feature));
    return found;
  }
  const FeatureSet& set = world.features();
  for (uint32_t i = query.first_feature; i < set.size() && found.size() <= query.page_size; ++i) {
    if ((MaskOf(set[i].feature_class) & query.classes) != 0 && !set.IsRemoved(i) &&
        !set[i].is_land_cover())
      found.push_back(i);
  }
  return found;
}

Points VerticesOf(const World& world, const Feature& feature) {
  const FeatureSet& set = world.features();
  Points points;
  for (const PathRange& path : set.PathsOf(feature)) {
    for (Vector3 vertex : set.VerticesOf(path)) {
      if (feature.footing != Footing::kDeck) vertex.z = world.ground().HeightNearest(vertex);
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
        (vertices > kMaxPageVertices && !page.features.empty())) {
      page.next_feature = index;
      break;
    }
    page.features.push_back(index);
    if (!query.want_geometry) continue;
    query.frame.FromWorking(own);
    page.vertices.push_back(std::move(own));
  }
  return page;
}

}  // namespace

absl::Status Validate(const QueryContext& /*context*/, FeatureQuery& query) {
  constexpr size_t kMaxAreaCorners = 256;
  RETURN_IF_ERROR(ValidatePlaces(query.frame, query.area, "area"));
  RETURN_IF_ERROR(Check(query.area.size() <= kMaxAreaCorners, "the number of the area's corners",
                        query.area.size(), "at most 256"));
  if (query.page_size == 0 || query.page_size > FeatureQuery::kMaxPageSize)
    query.page_size = FeatureQuery::kMaxPageSize;
  return Check(query.within_m >= 0, "within_m", query.within_m, "0 or more");
}

void Run(const QueryContext& context, const FeatureQuery& query, Done<FeaturePage> done) {
  const auto page = std::make_shared<absl::StatusOr<FeaturePage>>();
  context.pipeline.Enqueue(
      std::make_unique<RangeJob>(
          1, kBytesPerPage,
          [&world = context.world, query, page](size_t, size_t) { *page = ListPage(world, query); },
          [page, done = std::move(done)](const absl::Status& status) {
            done(status.ok() ? std::move(*page) : status);
          }),
      context.control);
}

}  // namespace ridgeline
