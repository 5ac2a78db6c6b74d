#include "clients/cli/outcomes.h"

#include <iostream>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/cli/failure.h"
#include "clients/cli/input/misplacement.h"

namespace ridgeline::cli {

void Outcomes::WarnOfMisses(const Client& client, const std::string& source,
                            const PointSample& sample, const v1::Frame& frame,
                            const char* item) const {
  // A longitude that is taken for a latitude may be no place at all.
  if (!counts_.contains("outside") && !counts_.contains("invalid") &&
      !counts_.contains("unknown_ground"))
    return;
  if (const std::string hint = HintAtMisplacement(client, source, sample, frame); !hint.empty())
    return Warn(hint);
  if (counts_.size() != 1 || !counts_.contains("outside")) return;
  const absl::StatusOr<v1::GetInfoResponse> info = client.GetInfo();
  if (!info.ok()) return;
  const v1::Extent& extent = info->terrain().source_extent();
  Warn(source,
       absl::StrFormat(": every %s is off the terrain, which spans x %.9g to %.9g and y %.9g "
                       "to %.9g in %s; check --crs, and that x is the easting or longitude",
                       item, extent.min_x(), extent.max_x(), extent.min_y(), extent.max_y(),
                       extent.crs_name()));
}

void Outcomes::PrintRate(const char* noun) const {
  const double seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  const auto total = static_cast<double>(total_);
  const bool is_slow = total < 1e5 * seconds;
  std::string line = absl::StrFormat("%d %s in %.2f s (%.2f%s/s)", total_, noun, seconds,
                                     total / seconds / (is_slow ? 1 : 1e6), is_slow ? "" : " M");
  const char* separator = ": ";
  for (const auto& [word, count] : counts_) {
    if (count == 0) continue;
    absl::StrAppendFormat(&line, "%s%.1f%% %s", std::exchange(separator, ", "),
                          100 * static_cast<double>(count) / total, std::string(word));
  }
  std::cerr << line << '\n';
}

}  // namespace ridgeline::cli
