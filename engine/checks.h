// What validating each kind of query has in common. Messages use the API's names for fields.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "engine/query.h"
#include "geometry/field_of_view.h"
#include "terrain/sight_options.h"

namespace ridgeline {

absl::Status CheckLimit(size_t count, size_t limit, const char* what, const char* limit_name);

// `rule` continues "must be".
absl::Status Check(bool holds, const char* field, double value, const char* rule);
// These three pass a value that is absent.
absl::Status CheckPositive(const char* field, std::optional<double> value);
absl::Status CheckRange(const char* field, std::optional<double> value, double least, double most);
absl::Status CheckDistance(const char* field, std::optional<double> metres);

// For the names of members, groups, questions, features and patches.
absl::Status CheckName(const char* what, const std::string& name, bool may_be_empty = false);

absl::Status CheckColumns(const PointColumns& points, const char* name, bool needs_z = true);
// For points whose height plays no part, unless it is a third of an earth-centred position. It
// drops those that play none.
absl::Status ValidatePlaces(const Frame& frame, PointColumns& points, const char* name);
// It gives the curvature the world's own planet.
absl::Status ValidateSight(const QueryContext& context, Curvature& curvature,
                           const SightOptions& options);

absl::Status CheckView(const FieldOfView& view);

// Begins an error's message with what it is about.
absl::Status About(const std::string& subject, const absl::Status& status);

}  // namespace ridgeline
