// AllowedProofs is the one reading of a query's options that every shortcut goes by. A new option
// that can change a line's status is accounted for here, and so for all of them at once.
#pragma once

#include <optional>

#include "cull/sight/verdict.h"
#include "terrain/sight_options.h"
#include "terrain/world.h"

namespace ridgeline {

struct AllowedProofs {
  AllowedProofs(const World& world, const SightOptions& options, bool want_hits = false);

  // Whether a culler's verdict is all that there is to say of a line.
  bool IsAnswer(Verdict verdict) const {
    // With no branch, since clear and blocked lines come in no order.
    const auto bit = [](Verdict one, bool is_set) {
      return (is_set ? 1U : 0U) << static_cast<int>(one);
    };
    return ((bit(Verdict::kClear, clear_is_answer) | bit(Verdict::kBlocked, blocked_is_answer)) &
            bit(verdict, true)) != 0;
  }

  // With it, a proof that the ground blocks a line must rest on one of the line's samples.
  std::optional<double> sample_spacing_m;
  // Whether foliage, glass or the air can make a line that is clear kObscured.
  bool may_obscure;
  // Otherwise its transmittance must be found.
  bool clear_is_answer;
  // Otherwise its first hit must be, from the culler's head start.
  bool blocked_is_answer;
  // Horizons rest on the ground between any samples.
  bool horizons;
  // Panoramas give head starts, which are of no use to samples.
  bool panoramas;
  // Whether a line that keeps over the ground and all features stays visible, whatever its length.
  bool clear_lasts;
  // The same for the lines between two clear ones, of which samples say nothing.
  bool swept_lines;
};

}  // namespace ridgeline
