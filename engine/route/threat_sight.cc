#include "engine/route/threat_sight.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ridgeline {

// One threat is enough, and a search asks next about places beside the last. So the few that saw
// most of those go first, and leave the rest much less to look at.
void ThreatSight::Look(const QueryContext& context, Points places,
                       const Done<std::vector<bool>>& done) {
  const std::vector<uint32_t> favourites = Favourites();
  credits_.assign(observers_.size(), 0);
  places_ = std::move(places);
  seen_.assign(places_.size(), false);
  LookFrom(context, favourites, [this, context, favourites, done](const absl::Status& first) {
    if (!first.ok()) return done(first);
    std::vector<uint32_t> rest(observers_.size());
    std::iota(rest.begin(), rest.end(), 0);
    std::erase_if(rest,
                  [&](uint32_t threat) { return std::ranges::count(favourites, threat) > 0; });
    LookFrom(context, std::move(rest),
             [this, done](const absl::Status& second) { Deliver(done, second, seen_); });
  });
}

std::vector<uint32_t> ThreatSight::Favourites() const {
  constexpr size_t kFavourites = 8;
  std::vector<uint32_t> best;
  for (uint32_t threat = 0; threat < credits_.size(); ++threat) {
    if (credits_[threat] > 0) best.push_back(threat);
  }
  std::ranges::sort(best, std::greater(), [this](uint32_t threat) { return credits_[threat]; });
  best.resize(std::min(best.size(), kFavourites));
  return best;
}

void ThreatSight::LookFrom(const QueryContext& context, std::vector<uint32_t> threats,
                           const std::function<void(absl::Status)>& done) {
  threats_ = std::move(threats);
  unseen_.clear();
  from_ = to_ = {};
  Aabb area;
  for (uint32_t i = 0; i < places_.size() && !threats_.empty(); ++i) {
    if (seen_[i]) continue;
    unseen_.push_back(i);
    to_.Add(places_.view()[i]);
    area.Extend(places_.view()[i]);
  }
  std::erase_if(threats_, [&](uint32_t threat) {
    return unseen_.empty() ||
           !area.GrownInPlan(options_.range_m + 1).HoldsInPlan(observers_.view()[threat]);
  });
  if (threats_.empty()) return done(absl::OkStatus());
  from_ways_.clear();
  for (const uint32_t threat : threats_) {
    from_.Add(observers_.view()[threat]);
    if (!options_.observers.way_ids.empty())
      from_ways_.push_back(options_.observers.way_ids[threat]);
  }
  const MatrixQuery query{.observers = {from_.x, from_.y, from_.z, from_ways_},
                          .targets = to_.view(),
                          .frame = Frame::Working(),
                          .curvature = options_.curvature,
                          .max_range_m = options_.range_m,
                          .options = options_.options};
  Run(context, query, [this, done](const absl::StatusOr<MatrixAnswer>& matrix) {
    if (matrix.ok()) Credit(*matrix);
    done(matrix.status());
  });
}

void ThreatSight::Credit(const MatrixAnswer& matrix) {
  matrix.ForEachVisible([this](size_t row, size_t column) {
    if (seen_[unseen_[column]]) return;
    seen_[unseen_[column]] = true;
    ++credits_[threats_[row]];
  });
}

}  // namespace ridgeline
