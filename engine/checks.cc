#include "engine/checks.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "geometry/body.h"
#include "terrain/frames/coordinate_systems.h"

namespace ridgeline {

absl::Status CheckLimit(size_t count, size_t limit, const char* what, const char* limit_name) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the request has %d %s, over the limit of %d (%s); split it", count, what,
                      limit, limit_name));
}

absl::Status Check(bool holds, const char* field, double value, const char* rule) {
  if (holds) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s is %g, and must be %s", field, value, rule));
}

absl::Status CheckPositive(const char* field, std::optional<double> value) {
  if (!value.has_value()) return absl::OkStatus();
  return Check(*value > 0 && std::isfinite(*value), field, *value, "a positive number");
}

absl::Status CheckRange(const char* field, std::optional<double> value, double least, double most) {
  if (!value.has_value() || (*value >= least && *value <= most)) return absl::OkStatus();
  return Check(false, field, *value, absl::StrFormat("from %g to %g", least, most).c_str());
}

absl::Status CheckDistance(const char* field, std::optional<double> metres) {
  return CheckRange(field, metres, 0, kMaxSizeM);
}

absl::Status CheckName(const char* what, const std::string& name, bool may_be_empty) {
  constexpr size_t kLongestName = 256;
  if ((may_be_empty || !name.empty()) && name.size() <= kLongestName &&
      name.find('\0') == std::string::npos) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("%s must be %d to %d bytes long, with no zero byte", what,
                      may_be_empty ? 0 : 1, kLongestName));
}

absl::Status CheckColumns(const PointColumns& points, const char* name, bool needs_z) {
  if (!points.way_ids.empty() && points.way_ids.size() != points.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has %d points and %d way_ids, and needs one for each or none", name,
                        points.size(), points.way_ids.size()));
  }
  if (points.y.size() == points.size() && (!needs_z || points.z.size() == points.size()))
    return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s has columns of unequal length: %d x, %d y and %d z", name, points.size(),
                      points.y.size(), points.z.size()));
}

absl::Status ValidatePlaces(const Frame& frame, PointColumns& points, const char* name) {
  RETURN_IF_ERROR(CheckColumns(points, name, frame.is_earth_centred() || !points.z.empty()));
  if (!frame.is_earth_centred()) points.z = {};
  return absl::OkStatus();
}

absl::Status ValidateSight(const QueryContext& context, Curvature& curvature,
                           const SightOptions& options) {
  RETURN_IF_ERROR(CheckRange("refraction", curvature.refraction(), kMinRefraction, kMaxRefraction));
  curvature = Curvature(curvature.refraction(), context.frames->planet());
  RETURN_IF_ERROR(CheckPositive("sample_spacing_m", options.sample_spacing_m));
  RETURN_IF_ERROR(
      Check(options.visibility_m > 0, "visibility_m", options.visibility_m, "a positive number"));
  return CheckRange("min_transmittance", options.min_transmittance, 0, 1);
}

absl::Status CheckView(const FieldOfView& view) {
  for (const auto& [field, degrees] : {std::pair("min_azimuth_deg", view.min_azimuth_deg),
                                       {"max_azimuth_deg", view.max_azimuth_deg},
                                       {"heading_deg", view.aim.heading_deg},
                                       {"pitch_deg", view.aim.pitch_deg},
                                       {"roll_deg", view.aim.roll_deg}}) {
    RETURN_IF_ERROR(CheckRange(field, degrees, -720, 720));
  }
  RETURN_IF_ERROR(CheckRange("min_elevation_deg", view.min_elevation_deg, -90, 90));
  RETURN_IF_ERROR(
      CheckRange("max_elevation_deg", view.max_elevation_deg, view.min_elevation_deg, 90));
  RETURN_IF_ERROR(CheckRange("min_range_m", view.min_range_m, 0, 1e9));
  return Check(view.max_range_m >= view.min_range_m, "max_range_m", view.max_range_m,
               "min_range_m or more");
}

absl::Status About(const std::string& subject, const absl::Status& status) {
  return {status.code(), absl::StrCat(subject, ": ", status.message())};
}

}  // namespace ridgeline
