#include "clients/cli/render/pose_file.h"

#include <cerrno>
#include <cstring>

#include "clients/cli/failure.h"
#include "clients/cli/input/route_table.h"
#include "clients/cli/points.h"

namespace ridgeline::cli {

PoseFile::PoseFile(const std::string& path, Client client, v1::CostRoutesRequest request)
    : client_(std::move(client)),
      request_(std::move(request)),
      file_(std::fopen(path.c_str(), "w"), std::fclose),
      output_(file_.get()) {
  if (file_ == nullptr) throw Failure(path, ": ", std::strerror(errno));
  // They change no pose, and are dear to look for.
  request_.mutable_options()->clear_threats();
  output_.Field("id,time_s,x,y,z,heading,pitch,roll,way").EndRow();
  output_.Flush();
}

// A route at a time, since each may have very many.
void PoseFile::Add(const v1::Routes& routes, std::span<const std::string> ids) {
  auto id = ids.begin();
  for (const RouteRange& range : RangesOf(routes)) {
    *request_.mutable_routes() = RouteAt(routes, range);
    const v1::RoutePoses all = Require(client_.CostRoutes(request_)).poses();
    const v1::Poses& poses = all.poses();
    for (int i = 0; i < all.times_s_size(); ++i) {
      output_.Text(*id).Number(all.times_s(i), kMetreDecimals);
      WritePosition(poses.positions(), i, output_);
      for (const double degrees : {poses.headings_deg(i), poses.pitches_deg(i), poses.rolls_deg(i)})
        output_.Number(degrees, kMetreDecimals);
      output_.Text(poses.positions().way_ids(i)).EndRow();
    }
    ++id;
  }
  output_.Flush();
}

}  // namespace ridgeline::cli
