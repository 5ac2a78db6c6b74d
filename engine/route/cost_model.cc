#include "engine/route/cost_model.h"

#include <algorithm>
#include <array>

#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "cpu_exact/placement.h"
#include "engine/scheduler/pipeline.h"

namespace ridgeline {
namespace {

constexpr double kCoarsestExposureCellM = 10;
// Converters put a point that has no image far beyond this.
constexpr double kFarthestCornerM = 2e7;
// A round of looking stays short enough to cancel, and to hold up no other work.
constexpr size_t kCellsInARound = 32'768;

}  // namespace

absl::StatusOr<std::unique_ptr<CostModel>> CostModel::Create(const World& world,
                                                             const TravelOptions& options,
                                                             const Frame& frame) {
  std::unique_ptr<CostModel> cost_model(new CostModel(world));
  cost_model->travel_.mover = options.mover;
  for (const AreaOptions& area : options.areas) RETURN_IF_ERROR(cost_model->AddArea(area, frame));
  if (options.threats.observers.size() > 0)
    RETURN_IF_ERROR(cost_model->AddThreats(options.threats, frame));
  return cost_model;
}

absl::Status CostModel::AddArea(const AreaOptions& options, const Frame& frame) {
  const Points corners = frame.ToWorking(options.corners);
  AvoidedArea area{.within_m = options.within_m, .penalty_s_per_m = options.penalty_s_per_m};
  const Vector3 origin = world_.ground().origin();
  for (size_t i = 0; i < corners.size(); ++i) {
    area.ring.push_back({corners.x[i], corners.y[i]});
    if (!(PlanLength(area.ring.back() - origin) < kFarthestCornerM)) {
      return absl::InvalidArgumentError(
          absl::StrFormat("corner %d of area %d to avoid is not finite, or is nowhere near the "
                          "terrain; check its CRS",
                          i, travel_.areas.size()));
    }
  }
  area.ring.push_back(area.ring.front());
  area.box = AabbOf(area.ring).GrownInPlan(area.within_m);
  travel_.areas.push_back(std::move(area));
  return absl::OkStatus();
}

absl::Status CostModel::AddThreats(const ThreatOptions& options, const Frame& frame) {
  Points observers = frame.ToWorking(options.observers);
  for (size_t i = 0; i < observers.size(); ++i) {
    const PlacedPoint placed =
        Place(world_, observers.view()[i], frame.above_ground(), options.observers.WayOf(i));
    if (placed.status != PointStatus::kOk) {
      return absl::InvalidArgumentError(absl::StrFormat("threat %d %s", i, FaultOf(placed.status)));
    }
    observers.z[i] = placed.point.z;
  }
  threats_.emplace(options, std::move(observers));
  const PostLayout& posts = world_.ground().layout();
  exposure_.emplace(
      world_, travel_.mover,
      options.cell_size_m.value_or(
          std::clamp(std::min(posts.spacing_x_m, posts.spacing_y_m), 1.0, kCoarsestExposureCellM)));
  travel_.exposure = &*exposure_;
  travel_.exposure_penalty = options.penalty;
  return absl::OkStatus();
}

void CostModel::Expose(const QueryContext& context, std::span<const Leg> legs,
                       const std::function<void(absl::Status)>& done) {
  if (!exposure_.has_value() || legs.empty()) return done(absl::OkStatus());
  if (bytes() > kMaxExposureBytes) {
    return done(absl::ResourceExhaustedError(absl::StrFormat(
        "what the threats see of these routes takes over %d bytes; split them, or give the threats "
        "a larger cell size",
        kMaxExposureBytes)));
  }
  if (!memory_.has_value()) memory_.emplace(context.Reserve(MemoryUse::kSearches));
  // The map may double in this round.
  if (const absl::Status reserved = memory_->Resize(3 * bytes()); !reserved.ok())
    return done(reserved);
  corners_.clear();
  size_t asked = 0;
  for (size_t cells = 0; asked < legs.size() && cells < kCellsInARound; ++asked) {
    cells += 1 + exposure_->AskFor(legs[asked], corners_);
  }
  Points places;
  for (const ExposureMap::Corner& corner : corners_) places.Add(exposure_->PlaceOf(corner));
  threats_->Look(context, std::move(places),
                 [this, context, rest = legs.subspan(asked),
                  done](const absl::StatusOr<std::vector<bool>>& seen) {
                   if (!seen.ok()) return done(seen.status());
                   for (size_t i = 0; i < corners_.size(); ++i) {
                     if ((*seen)[i]) exposure_->MarkSeen(corners_[i]);
                   }
                   if (rest.empty()) return done(absl::OkStatus());
                   // Through the queue, since a round with little to look at ends on this very
                   // stack.
                   const auto go_on = [this, context, rest, done](const absl::Status& status) {
                     status.ok() ? Expose(context, rest, done) : done(status);
                   };
                   context.pipeline.Defer(0, context.control, go_on);
                 });
}

}  // namespace ridgeline
