#include "engine/route/poses.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_format.h"
#include "engine/scheduler/pipeline.h"
#include "engine/scheduler/range_job.h"

namespace ridgeline {
namespace {

// Seven doubles and an id, twice over for the reply.
constexpr size_t kBytesPerPose = 112 + 2 * kBytesPerId;
constexpr size_t kWorkOfAPose = 16;

struct Posing {
  void Pose(const World& world, size_t begin, size_t end) {
    const Chassis chassis = ChassisOf(mover);
    size_t route = std::ranges::upper_bound(firsts, begin) - firsts.begin() - 1;
    for (size_t i = begin; i < end; ++i) {
      while (i == firsts[route + 1]) ++route;
      const Track& track =
          *tracks[route];  // NOLINT(bugprone-unchecked-optional-access): it has poses
      poses.times_s[i] =
          std::min(static_cast<double>(i - firsts[route]) * step_s, track.times_s().back());
      Stance stance = track.StanceAt(world, poses.times_s[i], chassis);
      if (track.flies()) stance.underside.z -= mover.width_m / 2;
      poses.positions.Set(i, stance.underside);
      poses.attitudes[i] = stance.attitude;
      poses.way_ids[i] = std::move(stance.way_id);
    }
    Points positions(poses.positions.view().Slice(begin, end));
    FromWorking(frame, positions, std::span(poses.attitudes).subspan(begin, end - begin));
    poses.positions.Write(begin, positions);
  }

  Mover mover;
  Frame frame;
  double step_s;
  std::vector<std::optional<Track>> tracks;
  std::vector<size_t> firsts{0};  // of each route, and then their number
  RoutePoses poses;
};

}  // namespace

Chassis ChassisOf(const Mover& mover) {
  constexpr double kVehicleLengthsInAWidth = 2.25;
  const bool is_round = mover.walks() || mover.flight.has_value();
  return {mover.length_m > 0 ? mover.length_m
                             : mover.width_m * (is_round ? 1 : kVehicleLengthsInAWidth),
          mover.width_m, !mover.walks() && !mover.floats};
}

void FromWorking(const Frame& frame, Points& positions, std::span<Attitude> attitudes) {
  const std::vector<double> heights_m = positions.z;
  for (double& height_m : positions.z) height_m = std::isnan(height_m) ? 0 : height_m;
  const std::vector<double> norths = frame.NorthBearings(positions);
  frame.FromWorking(positions);
  for (size_t i = 0; i < attitudes.size(); ++i) {
    attitudes[i] = attitudes[i].From(norths[i]);
    if (std::isnan(heights_m[i])) positions.z[i] = NAN;
  }
}

void FindPoses(const QueryContext& context, const CostQuery& query,
               std::vector<std::optional<Track>> tracks, Done<RoutePoses> done) {
  const auto posing = std::make_shared<Posing>(
      Posing{query.options.mover, query.frame, query.pose_step_s.value_or(1), std::move(tracks)});
  RoutePoses& poses = posing->poses;
  const size_t most = context.limits().route_points;
  for (const std::optional<Track>& track : posing->tracks) {
    const double count =
        track.has_value() ? std::ceil(track->times_s().back() / posing->step_s - 1e-9) + 1 : 0;
    if (count > static_cast<double>(most - posing->firsts.back())) {
      return done(absl::ResourceExhaustedError(absl::StrFormat(
          "the routes have over %d poses (max_route_points); split them, or give a longer step",
          most)));
    }
    poses.counts.push_back(static_cast<uint32_t>(count));
    posing->firsts.push_back(posing->firsts.back() + poses.counts.back());
  }
  const size_t count = posing->firsts.back();
  const auto memory = std::make_shared<Reservation>(context.Reserve(MemoryUse::kQueries));
  if (const absl::Status reserved = memory->Grow(count * kBytesPerPose); !reserved.ok())
    return done(reserved);
  poses.times_s.resize(count);
  poses.positions.Assign(count, 0);
  poses.attitudes.resize(count);
  poses.way_ids.resize(count);
  context.pipeline.Submit(std::make_unique<RangeJob>(
                              count, 0,
                              [&world = context.world, posing](size_t begin, size_t end) {
                                posing->Pose(world, begin, end);
                              },
                              [posing, memory, done = std::move(done)](const absl::Status& status) {
                                Deliver(done, status, posing->poses);
                              },
                              kWorkOfAPose),
                          context.control);
}

}  // namespace ridgeline
