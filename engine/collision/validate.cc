#include "engine/collision/validate.h"

#include <array>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "engine/checks.h"

namespace ridgeline {
namespace {

// The first is the one that the others are measured against.
std::array<std::pair<const char*, size_t>, 18> SizesOf(const EntityColumns& entities) {
  const PoseColumns& start = entities.start;
  const PoseColumns& end = entities.end;
  return {{{"start.positions", start.positions.size()},
           {"start.positions.way_ids", start.positions.way_ids.size()},
           {"end.positions.way_ids", end.positions.way_ids.size()},
           {"ids", entities.ids.size()},
           {"shapes", entities.shapes.size()},
           {"radii_m", entities.radii_m.size()},
           {"lengths_m", entities.lengths_m.size()},
           {"widths_m", entities.widths_m.size()},
           {"heights_m", entities.heights_m.size()},
           {"start.headings_deg", start.headings_deg.size()},
           {"start.pitches_deg", start.pitches_deg.size()},
           {"start.rolls_deg", start.rolls_deg.size()},
           {"end.positions", end.positions.size()},
           {"end.headings_deg", end.headings_deg.size()},
           {"end.pitches_deg", end.pitches_deg.size()},
           {"end.rolls_deg", end.rolls_deg.size()},
           {"layers", entities.layers.size()},
           {"masks", entities.masks.size()}}};
}

absl::Status CheckEntityLimit(size_t count, const Limits& limits) {
  if (count <= limits.entities) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the step has more than %d entities (max_entities)", limits.entities));
}

}  // namespace

absl::Status CheckEntities(const EntityColumns& entities) {
  RETURN_IF_ERROR(CheckColumns(entities.start.positions, "start.positions"));
  RETURN_IF_ERROR(CheckColumns(entities.end.positions, "end.positions"));
  for (const auto& [name, size] : SizesOf(entities)) {
    if (size == 0 || size == entities.size()) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "%s has %d values, and must have none or one for each of the %d start.positions", name,
        size, entities.size()));
  }
  if (entities.size() > 0 && entities.shapes.empty() && entities.radii_m.empty())
    return absl::InvalidArgumentError("the entities need radii_m, or shapes with their sizes");
  return absl::OkStatus();
}

absl::Status CheckOptions(const CollisionOptions& options) {
  RETURN_IF_ERROR(CheckDistance("proximity_m", options.rules.within_m));
  return CheckDistance("support_tolerance_m", options.rules.support_tolerance_m);
}

absl::Status CheckCanJoin(const EntityColumns& earlier, const EntityColumns& later,
                          const Limits& limits) {
  RETURN_IF_ERROR(CheckEntities(earlier));
  RETURN_IF_ERROR(CheckEntities(later));
  const auto before = SizesOf(earlier);
  const auto after = SizesOf(later);
  for (size_t i = 0; i < before.size() && earlier.size() > 0 && later.size() > 0; ++i) {
    if ((before[i].second == 0) == (after[i].second == 0)) continue;
    return absl::InvalidArgumentError(
        absl::StrFormat("%s is in some messages of the step and not in others", before[i].first));
  }
  return CheckEntityLimit(earlier.size() + later.size(), limits);
}

absl::Status Validate(const QueryContext& context, CollisionQuery& query) {
  RETURN_IF_ERROR(CheckEntities(query.entities));
  RETURN_IF_ERROR(CheckEntityLimit(query.entities.size(), context.limits()));
  return CheckOptions(query.options);
}

}  // namespace ridgeline
