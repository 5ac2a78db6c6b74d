#include "server/rpc/conversion.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

absl::Status CheckLimit(size_t count, size_t limit, const char* what, const char* limit_name) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrFormat("the request has %d %s, over the limit of %d (%s); split it", count, what,
                      limit, limit_name));
}

absl::StatusOr<PointColumns> ToColumns(const v1::Points& points, const char* name,
                                       bool needs_z = true) {
  if (points.y_size() != points.x_size() || (needs_z && points.z_size() != points.x_size())) {
    return absl::InvalidArgumentError(
        absl::StrFormat("%s has columns of unequal length: %d x, %d y and %d z", name,
                        points.x_size(), points.y_size(), points.z_size()));
  }
  const auto view = [](const google::protobuf::RepeatedField<double>& column) {
    return std::span(column.data(), column.size());
  };
  return PointColumns{view(points.x()), view(points.y()), view(points.z())};
}

absl::StatusOr<Curvature> ToCurvature(const v1::SightOptions& options) {
  const double refraction = options.has_refraction() ? options.refraction() : kOpticalRefraction;
  if (!(refraction >= kMinRefraction && refraction <= kMaxRefraction)) {
    return absl::InvalidArgumentError(absl::StrFormat("refraction is %g, and must be from %g to %g",
                                                      refraction, kMinRefraction, kMaxRefraction));
  }
  return options.flat_earth() ? Curvature::FlatEarth() : Curvature(refraction);
}

// Each table is in the order of the engine's enum.
int ToWire(PointStatus status) {
  static constexpr std::array kWire{v1::POINT_STATUS_INVALID, v1::POINT_STATUS_OUTSIDE,
                                    v1::POINT_STATUS_BELOW_GROUND, v1::POINT_STATUS_NO_DATA,
                                    v1::POINT_STATUS_OK};
  return kWire[static_cast<size_t>(status)];
}

int ToWire(SightStatus status) {
  static constexpr std::array kWire{v1::SIGHT_STATUS_INVALID,      v1::SIGHT_STATUS_OUTSIDE,
                                    v1::SIGHT_STATUS_BELOW_GROUND, v1::SIGHT_STATUS_BLOCKED,
                                    v1::SIGHT_STATUS_NO_DATA,      v1::SIGHT_STATUS_VISIBLE};
  return kWire[static_cast<size_t>(status)];
}

template <typename Status>
void WriteStatuses(const std::vector<Status>& statuses,
                   google::protobuf::RepeatedField<int>& column) {
  column.Resize(static_cast<int>(statuses.size()), 0);
  std::ranges::transform(statuses, column.begin(), [](Status status) { return ToWire(status); });
}

void WritePoints(const Points& points, v1::Points& message) {
  message.mutable_x()->Assign(points.x.begin(), points.x.end());
  message.mutable_y()->Assign(points.y.begin(), points.y.end());
  message.mutable_z()->Assign(points.z.begin(), points.z.end());
}

}  // namespace

absl::StatusOr<FrameSpec> ToSpec(const v1::Frame& frame) {
  FrameSpec spec;
  if (frame.working()) spec.crs = FrameSpec::Crs::kWorking;
  if (frame.has_epsg()) spec = {.crs = FrameSpec::Crs::kEpsg, .epsg = frame.epsg()};
  switch (frame.heights()) {
    case v1::HEIGHT_REFERENCE_UNSPECIFIED:
    case v1::HEIGHT_REFERENCE_AGL:
      return spec;
    case v1::HEIGHT_REFERENCE_ABSOLUTE:
      spec.heights = HeightReference::kAbsolute;
      return spec;
    case v1::HEIGHT_REFERENCE_ELLIPSOID:
      spec.heights = HeightReference::kEllipsoid;
      return spec;
    default:
      return absl::InvalidArgumentError(
          absl::StrFormat("frame.heights is %d, which is no height reference", frame.heights()));
  }
}

absl::StatusOr<ElevationQuery> ToQuery(const v1::GetElevationRequest& request) {
  ASSIGN_OR_RETURN(const FrameSpec spec, ToSpec(request.frame()));
  const bool earth_centred = CoordinateSystems::IsEarthCentred(spec);
  ElevationQuery query{.want_normals = request.want_normals()};
  ASSIGN_OR_RETURN(query.points, ToColumns(request.points(), "points",
                                           earth_centred || request.points().z_size() > 0));
  if (!earth_centred) query.points.z = {};
  RETURN_IF_ERROR(CheckLimit(query.points.size(), kMaxItems, "points", "max_items"));
  return query;
}

absl::StatusOr<SightQuery> ToQuery(const v1::CheckSightRequest& request) {
  SightQuery query{.want_hits = request.want_hits()};
  ASSIGN_OR_RETURN(query.from, ToColumns(request.observers(), "observers"));
  ASSIGN_OR_RETURN(query.to, ToColumns(request.targets(), "targets"));
  if (query.from.size() != query.to.size()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("there are %d observers and %d targets, and a line needs one of each",
                        query.from.size(), query.to.size()));
  }
  RETURN_IF_ERROR(CheckLimit(query.from.size(), kMaxItems, "lines", "max_items"));
  ASSIGN_OR_RETURN(query.curvature, ToCurvature(request.options()));
  return query;
}

absl::StatusOr<MatrixQuery> ToQuery(const v1::CheckSightMatrixRequest& request) {
  MatrixQuery query{.want_no_data = request.want_no_data()};
  ASSIGN_OR_RETURN(query.observers, ToColumns(request.observers(), "observers"));
  ASSIGN_OR_RETURN(query.targets, ToColumns(request.targets(), "targets"));
  const size_t observers = query.observers.size();
  const size_t targets = query.targets.size();
  RETURN_IF_ERROR(CheckLimit(observers + targets, kMaxItems, "observers and targets", "max_items"));
  RETURN_IF_ERROR(CheckLimit(observers * targets, kMaxMatrixPairs, "pairs", "max_matrix_pairs"));
  ASSIGN_OR_RETURN(query.curvature, ToCurvature(request.options()));
  if (request.has_max_range_m()) query.max_range_m = request.max_range_m();
  if (!(query.max_range_m >= 0)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("max_range_m is %g, and must be 0 or more", query.max_range_m));
  }
  return query;
}

void Write(const ElevationAnswer& answer, v1::GetElevationResponse& response) {
  WriteStatuses(answer.statuses, *response.mutable_statuses());
  response.mutable_elevations_m()->Assign(answer.elevations_m.begin(), answer.elevations_m.end());
  if (answer.normals.size() > 0) WritePoints(answer.normals, *response.mutable_normals());
}

void Write(const SightAnswer& answer, v1::CheckSightResponse& response) {
  WriteStatuses(answer.statuses, *response.mutable_statuses());
  if (answer.hits.size() == 0) return;
  WritePoints(answer.hits, *response.mutable_hits());
  response.mutable_hit_distances_m()->Assign(answer.hit_distances_m.begin(),
                                             answer.hit_distances_m.end());
}

void Write(const MatrixAnswer& answer, v1::CheckSightMatrixResponse& response) {
  WriteStatuses(answer.observer_statuses, *response.mutable_observer_statuses());
  WriteStatuses(answer.target_statuses, *response.mutable_target_statuses());
  response.set_row_bytes(answer.row_bytes);
  response.set_visible(answer.visible.data(), answer.visible.size());
  response.set_no_data(answer.no_data.data(), answer.no_data.size());
}

}  // namespace ridgeline
