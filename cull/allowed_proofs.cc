#include "cull/allowed_proofs.h"

#include <cmath>

namespace ridgeline {

AllowedProofs::AllowedProofs(const World& world, const SightOptions& options, bool want_hits)
    : sample_spacing_m(options.sample_spacing_m), blocked_is_answer(!want_hits) {
  using enum FeatureClass;
  constexpr ClassMask kMayBeFoliage =
      MaskOf(kFence) | MaskOf(kTree) | MaskOf(kForest) | MaskOf(kSmoke);
  const FeatureIndex& index = world.index();
  const bool is_hazy = options.visibility_m != HUGE_VAL;
  const bool is_veiled =
      !index.glass.empty() || (!index.foliage.empty() && (options.classes & kMayBeFoliage) != 0);
  const bool light_counts = options.min_transmittance > 0;

  may_obscure = light_counts && (is_hazy || is_veiled);
  clear_is_answer = !may_obscure && !options.want_transmittances;
  horizons = blocked_is_answer && !sample_spacing_m.has_value();
  panoramas = !sample_spacing_m.has_value();
  clear_lasts = !(light_counts && is_hazy);
  swept_lines = clear_lasts && !sample_spacing_m.has_value();
}

}  // namespace ridgeline
