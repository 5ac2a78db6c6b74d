// Cuts requests into messages, and joins their replies.
#pragma once

#include <algorithm>
#include <functional>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "ridgeline/v1/service.pb.h"

namespace ridgeline {

// The server checks what it is sent, but slices of ragged columns could each look whole.
inline absl::Status CheckColumns(const v1::Points& points, int count, bool needs_z = true) {
  if (!points.way_ids().empty() && points.way_ids_size() != count)
    return absl::InvalidArgumentError(
        absl::StrCat("there are ", points.way_ids_size(), " way_ids for ", count, " points"));
  if (points.x_size() == count && points.y_size() == count &&
      (points.z_size() == count || (!needs_z && points.z_size() == 0))) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("columns of unequal length: ", points.x_size(), " x, ", points.y_size(),
                   " y and ", points.z_size(), " z, where ", count, " of each were expected"));
}

// These copy up to `count` items, from `first` on.
template <typename Column>
void CopySlice(const Column& column, int first, int count, Column& slice) {
  slice.Assign(column.begin() + std::min(first, column.size()),
               column.begin() + std::min(first + count, column.size()));
}
inline void CopySlice(const v1::Points& points, int first, int count, v1::Points& slice) {
  CopySlice(points.x(), first, count, *slice.mutable_x());
  CopySlice(points.y(), first, count, *slice.mutable_y());
  CopySlice(points.z(), first, count, *slice.mutable_z());
  CopySlice(points.way_ids(), first, count, *slice.mutable_way_ids());
}

// `earlier` is empty for the first part.
template <typename Response>
absl::Status CheckSameTerrain(const std::string& earlier, const Response& part) {
  if (earlier.empty() || earlier == part.terrain_hash()) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat("the parts of one request were answered on two terrains, ",
                                         earlier, " and ", part.terrain_hash(),
                                         "; give every replica the same one"));
}

// MergeFrom appends columns.
template <typename Response>
absl::Status Append(const absl::StatusOr<Response>& part, Response& whole) {
  absl::Status status = part.ok() ? CheckSameTerrain(whole.terrain_hash(), *part) : part.status();
  if (status.ok()) whole.MergeFrom(*part);
  return status;
}

template <typename Request>
using TakePart = std::function<absl::Status(const Request&)>;

// These call `take` with each part in turn, until it fails. A part has `most` lines or points at
// most, unless it is one route that has more.
absl::Status Split(const v1::CheckSightRequest& request, int most,
                   const TakePart<v1::CheckSightRequest>& take);
absl::Status Split(const v1::CostRoutesRequest& request, int most,
                   const TakePart<v1::CostRoutesRequest>& take);
absl::Status Split(const v1::PlanRoutesRequest& request, int most,
                   const TakePart<v1::PlanRoutesRequest>& take);
// These parts are one request, joined by `more`.
absl::Status Split(const v1::DetectCollisionsRequest& request, int most,
                   const TakePart<v1::DetectCollisionsRequest>& take);

}  // namespace ridgeline
