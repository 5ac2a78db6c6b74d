#include "server/rpc/request_fields.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace ridgeline {

absl::StatusOr<Frame> ToFrame(const v1::Frame& message) {
  Frame frame;
  if (message.working()) frame.crs = Frame::Crs::kWorking;
  if (message.has_epsg()) frame = Frame::Epsg(message.epsg());
  switch (message.heights()) {
    case v1::HEIGHT_REFERENCE_UNSPECIFIED:
    case v1::HEIGHT_REFERENCE_AGL:
      return frame;
    case v1::HEIGHT_REFERENCE_ABSOLUTE:
      frame.heights = HeightReference::kAbsolute;
      return frame;
    case v1::HEIGHT_REFERENCE_ELLIPSOID:
      frame.heights = HeightReference::kEllipsoid;
      return frame;
    default:
      return absl::InvalidArgumentError(
          absl::StrFormat("frame.heights is %d, which is no height reference", message.heights()));
  }
}

absl::StatusOr<ClassMask> ToMask(const google::protobuf::RepeatedField<int>& classes,
                                 const char* field) {
  ClassMask mask = 0;
  for (const int of : classes) {
    if (of <= v1::FEATURE_CLASS_GROUND || of > v1::FeatureClass_MAX) {
      return absl::InvalidArgumentError(
          absl::StrFormat("%s has %s, which is no class of feature", field,
                          of == v1::FEATURE_CLASS_GROUND ? "the ground" : absl::StrCat(of)));
    }
    mask |= MaskOf(static_cast<FeatureClass>(of));
  }
  return mask;
}

absl::Status ReadOptions(const v1::SightOptions& message, Curvature& curvature,
                         SightOptions& options) {
  // A flat earth does not excuse a refraction that the engine would refuse.
  const bool is_sound =
      message.refraction() >= kMinRefraction && message.refraction() <= kMaxRefraction;
  curvature = message.flat_earth() && is_sound
                  ? Curvature::FlatEarth()
                  : Curvature(IfGiven(message.has_refraction(), message.refraction()));
  ASSIGN_OR_RETURN(const ClassMask ignored, ToMask(message.ignored_classes(), "ignored_classes"));
  options.classes = ~ignored;
  options.sample_spacing_m = IfGiven(message.has_sample_spacing_m(), message.sample_spacing_m());
  options.want_transmittances = message.has_attenuation();
  const v1::Attenuation& attenuation = message.attenuation();
  if (attenuation.has_visibility_m()) options.visibility_m = attenuation.visibility_m();
  if (attenuation.has_min_transmittance())
    options.min_transmittance = attenuation.min_transmittance();
  return absl::OkStatus();
}

FieldOfView ToView(const v1::FieldOfView& message) {
  FieldOfView view{.min_range_m = message.min_range_m(),
                   .aim = {message.heading_deg(), message.pitch_deg(), message.roll_deg()}};
  if (message.has_min_azimuth_deg()) view.min_azimuth_deg = message.min_azimuth_deg();
  if (message.has_max_azimuth_deg()) view.max_azimuth_deg = message.max_azimuth_deg();
  if (message.has_min_elevation_deg()) view.min_elevation_deg = message.min_elevation_deg();
  if (message.has_max_elevation_deg()) view.max_elevation_deg = message.max_elevation_deg();
  if (message.has_max_range_m()) view.max_range_m = message.max_range_m();
  return view;
}

absl::StatusOr<CollisionOptions> ToOptions(const v1::CollisionOptions& message) {
  CollisionOptions options{.between_entities = !message.ignore_entities()};
  options.rules.within_m = message.proximity_m();
  if (message.has_support_tolerance_m())
    options.rules.support_tolerance_m = message.support_tolerance_m();
  ASSIGN_OR_RETURN(const ClassMask ignored, ToMask(message.ignored_classes(), "ignored_classes"));
  options.classes = ~ignored;
  if (message.has_ground_layers()) options.ground_layers = message.ground_layers();
  if (message.has_feature_layers()) options.feature_layers = message.feature_layers();
  if (message.max_contacts() > 0) options.max_contacts = message.max_contacts();
  return options;
}

}  // namespace ridgeline
