#include "engine/sight/scans.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "cpu_exact/sight/head_starts.h"
#include "cpu_exact/sight/solid_tester.h"

namespace ridgeline {

std::vector<Scan> Scan::FindAll(const RayQuery& query) {
  const PointColumns& origins = query.origins;
  std::vector<Scan> scans;
  for (size_t begin = 0, end = 0; begin < origins.size(); begin = end) {
    const Vector3 origin = origins[begin];
    const std::string_view way = origins.WayOf(begin);
    for (++end; end < origins.size() && origins[end] == origin && origins.WayOf(end) == way;) ++end;
    if (end - begin >= kLeastRays) scans.push_back({begin, end});
  }
  return scans;
}

void Scan::Survey(const World& world, const RayQuery& query) {
  const Points working = query.frame.ToWorking(query.origins.Slice(begin, begin + 1));
  origin = {Place(world, working.view()[0], query.frame.above_ground(), query.origins.WayOf(begin)),
            query.frame.NorthBearings(working)[0]};
  if (origin.placed.status != PointStatus::kOk || origin.placed.is_covered()) return;
  double reach_m = 0;
  for (const double range_m : query.ranges_m.subspan(begin, end - begin)) {
    if (range_m > reach_m) reach_m = range_m;
  }
  const Aabb& box = world.ground().box();
  reach_m = std::min(reach_m, PlanLength(box.high - box.low));
  const Vector3& eye = origin.placed.point;
  ground = GroundPanorama::Of(world.ground(), eye, reach_m, query.curvature, end - begin);
  if (ground.has_value() && !(world.index().solids.empty() && world.index().opaque.empty()))
    solids = SolidPanorama::Of(world, eye, reach_m, query.options.classes, end - begin);
}

std::string Scan::Check(const World& world, const RayQuery& query, size_t ray) const {
  SightLine line;
  RayAimer(world.ground(), query).Aim(ray, origin, line);
  if (std::isnan(line.to.x)) return "";
  const uint64_t failed_reads = world.failed_reads();
  const auto first_solid = [&](const SolidPanorama* panorama) {
    const Hit hit =
        FindSolid(world, line, query.options.classes, /*first=*/true, 1, panorama).value_or(Hit{});
    return std::pair(hit.fraction, hit.feature);
  };
  if ((AllowsHeadStart(world, line, ground->HeadStartOf(line)) &&
       (!solids.has_value() || first_solid(&*solids) == first_solid(nullptr))) ||
      world.failed_reads() != failed_reads)
    return "";
  return absl::StrFormat(
      "a panorama missed the first hit of the line from (%.4f, %.4f, %.4f) to (%.4f, %.4f, %.4f), "
      "at absolute heights",
      line.from.x, line.from.y, line.from.z, line.to.x, line.to.y, line.to.z);
}

}  // namespace ridgeline
