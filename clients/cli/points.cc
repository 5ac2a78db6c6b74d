#include "clients/cli/points.h"

#include "absl/strings/str_cat.h"
#include "clients/cli/failure.h"

namespace ridgeline::cli {

v1::Points Convert(const Client& client, const v1::Points& points, const v1::Frame& frame,
                   const v1::Frame& target) {
  v1::ConvertPointsRequest request;
  *request.mutable_frame() = frame;
  *request.mutable_target_frame() = target;
  *request.mutable_points() = points;
  return Require(client.ConvertPoints(request)).points();
}

void WritePosition(const v1::Points& points, int i, CsvWriter& output) {
  const int decimals = DecimalsFor(points.x(i), points.y(i));
  output.Number(points.x(i), decimals)
      .Number(points.y(i), decimals)
      .Number(points.z(i), kMetreDecimals);
}

void WriteDirection(const v1::Points& vectors, int i, CsvWriter& output) {
  for (const double part : {vectors.x(i), vectors.y(i), vectors.z(i)})
    output.Number(part, kShareDecimals);
}

std::string WktCoordinates(const v1::Points& points, int i, bool with_z, int finer) {
  const int decimals = DecimalsFor(points.x(i), points.y(i)) + finer;
  std::string text =
      absl::StrCat(AsDecimal(points.x(i), decimals), " ", AsDecimal(points.y(i), decimals));
  if (with_z) absl::StrAppend(&text, " ", AsDecimal(points.z(i), kMetreDecimals + finer));
  return text;
}

}  // namespace ridgeline::cli
