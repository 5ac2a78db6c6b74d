#include "terrain/world.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_format.h"

namespace ridgeline {
namespace {

template <typename T>
size_t BytesOf(const T& part) {
  size_t bytes = 0;
  const auto add = [&bytes](const char* /*name*/, const auto& member) { bytes += BytesOf(member); };
  if constexpr (requires { part.bytes(); }) {
    bytes = part.bytes();
  } else if constexpr (!std::is_trivially_copyable_v<T>) {
    T::ForEachMember(part, add);
  }
  return bytes;
}

// To the millimetre, since the last bits of a fit depend on the maths library.
std::vector<double> PlaceOf(const SheetMap& map) {
  const auto [west_m, north_m, spacing_x_m, spacing_y_m] = map.layout();
  if (map.is_aligned()) return {west_m, north_m, spacing_x_m, spacing_y_m};
  std::vector<double> place;
  Outline points = map.edges().Corners();
  points.push_back({map.columns() / 2.0, map.rows() / 2.0});
  for (const GridPoint& point : points) {
    const Vector3 working = map.ToWorking(point);
    for (const double metres : {working.x, working.y})
      place.push_back(std::round(1000 * metres) + 0.0);
  }
  return place;
}

Ground Sealed(Ground ground) {
  ground.Seal();
  return ground;
}

std::array<uint64_t, 2> HashContent(const World& world) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  const auto add = [&state](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    const uint64_t size = bytes.size();
    XXH3_128bits_update(&state, &size, sizeof(size));
    XXH3_128bits_update(&state, bytes.data(), bytes.size());
  };
  const Georeference& georeference = world.georeference();
  for (const Sheet& sheet : world.ground().sheets()) {
    add(std::array{sheet.columns(), sheet.rows(), static_cast<int>(georeference.datum)});
    add(PlaceOf(sheet.map()));
    std::vector<float> heights_m(sheet.columns() + 2);
    const uint64_t size = heights_m.size() * (sheet.rows() + 2) * sizeof(float);
    XXH3_128bits_update(&state, &size, sizeof(size));
    for (int row = 0; row < sheet.rows() + 2; ++row) {
      for (int column = 0; column < sheet.columns() + 2; ++column)
        heights_m[column] = sheet.PostAt(column, row);
      XXH3_128bits_update(&state, heights_m.data(), heights_m.size() * sizeof(float));
    }
    if (sheet.covers_all()) continue;
    for (const Provenance::File& file : sheet.provenance().files) add(file.outline);
  }
  add(georeference.source_crs);
  add(georeference.working_crs);
  if (world.features().size() > 0) {
    FeatureSet::ForEachMember(world.features(),
                              [&](const char* /*name*/, const auto& array) { add(array.span()); });
  }
  // Only if there are any, so that a world from a file of format 1 keeps its hash.
  const WayRules& rules = world.features().rules;
  if (BytesOf(rules) > 0)
    WayRules::ForEachMember(rules,
                            [&](const char* /*name*/, const auto& array) { add(array.span()); });
  for (const auto& [map, pixels] : world.features().land_cover.rasters) {
    add(PlaceOf(map));
    std::vector<Cover> row(pixels.columns());
    for (size_t first = 0; first < pixels.size(); first += row.size()) {
      pixels.Copy(first, row);
      add(row);
    }
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {hash.high64, hash.low64};
}

}  // namespace

World::World(Ground ground, Georeference georeference, FeatureSet features)
    : World(std::move(ground), std::move(georeference), std::move(features), Indexes(), nullptr) {}

World::World(Ground ground, Georeference georeference, FeatureSet features, Indexes stored,
             std::shared_ptr<const Pager> pager)
    : ground_(Sealed(std::move(ground))),
      features_(std::move(features)),
      index_(stored.index ? std::move(*stored.index).WithGroups()
                          : FeatureIndex::Of(ground_, features_)) {
  const auto shared = std::make_shared<Shared>(Shared{std::move(georeference), std::move(pager)});
  shared_ = shared;
  shared->edges = stored.edges ? *std::move(stored.edges) : EdgeMap::Of(ground_, features_);
  shared->coverage =
      stored.coverage ? *std::move(stored.coverage) : CoverageMap::Of(ground_, features_);
  shared->census = stored.census ? *stored.census : TakeCensus();
  shared->content_hash =
      absl::StrFormat("%016x%016x", census().content_hash[0], census().content_hash[1]);
}

World::World(const World& before, Ground ground, FeatureSet features,
             const FeatureIndex::Edit& edit)
    : ground_(std::move(ground)),
      features_(std::move(features)),
      index_(before.index_.With(ground_, features_, edit)),
      shared_(before.shared_),
      imported_ground_(before.is_edited() ? before.imported_ground_
                                          : std::make_shared<const Ground>(before.ground_)) {}

Census World::TakeCensus() const {
  Census census{.content_hash = HashContent(*this)};
  for (const Sheet& sheet : ground_.sheets()) {
    for (int row = 1; row <= sheet.rows(); ++row) {
      for (int column = 1; column <= sheet.columns(); ++column) {
        if (!sheet.Covers({1.0 * column, 1.0 * row})) continue;
        ++census.covered_posts;
        if (std::isnan(sheet.PostAt(column, row))) ++census.void_posts;
      }
    }
  }
  for (const Feature& feature : features_.features.imported.span()) {
    if (feature.is_land_cover()) continue;
    // Only scenes have the later classes, and they are in no census.
    if (const auto of = static_cast<size_t>(feature.feature_class); of < census.features.size())
      ++census.features[of];
    if (feature.has(Feature::kInTerrain)) ++census.features_in_terrain;
  }
  return census;
}

size_t World::bytes() const {
  size_t bytes = BytesOf(features_) + BytesOf(features_.rules) + BytesOf(index_) +
                 BytesOf(edges()) + BytesOf(coverage());
  for (const Sheet& sheet : ground_.sheets()) bytes += sheet.bytes();
  for (const CoverRaster& raster : features_.land_cover.rasters) bytes += raster.pixels.bytes();
  return bytes;
}

}  // namespace ridgeline
