#include "terrain/world.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_format.h"

namespace ridgeline {
namespace {

std::string HashContent(const Ground& ground, const Footprint& footprint,
                        const Georeference& georeference) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  const auto add = [&state](const auto& values) {
    const auto bytes = std::as_bytes(std::span(values));
    const uint64_t size = bytes.size();
    XXH3_128bits_update(&state, &size, sizeof(size));
    XXH3_128bits_update(&state, bytes.data(), bytes.size());
  };
  const PostLayout& layout = ground.layout();
  add(std::array{ground.columns(), ground.rows(), static_cast<int>(georeference.datum)});
  add(std::array{layout.west_m, layout.north_m, layout.spacing_x_m, layout.spacing_y_m});
  add(ground.posts().values());
  for (const Outline& outline : footprint.outlines()) add(outline);
  add(georeference.source_crs);
  add(georeference.working_crs);
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return absl::StrFormat("%016x%016x", hash.high64, hash.low64);
}

}  // namespace

World::World(Ground ground, std::vector<Outline> outlines, Georeference georeference)
    : ground_(std::move(ground)),
      footprint_(ground_, std::move(outlines)),
      bounds_(ground_),
      georeference_(std::move(georeference)),
      content_hash_(HashContent(ground_, footprint_, georeference_)) {
  for (int row = 1; row <= ground_.rows(); ++row) {
    for (int column = 1; column <= ground_.columns(); ++column) {
      if (!footprint_.Contains(column, row)) continue;
      ++covered_posts_;
      if (std::isnan(ground_.posts()(column, row))) ++void_posts_;
    }
  }
}

}  // namespace ridgeline
