// While the ends keep to their speed bounds, the line's point at fraction t keeps to the blend of
// the two, and its sag changes only with its length. A proof compares that with ground that it
// cannot leave.
#include "cull/temporal/sight_forecast.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cull/temporal/buried_point_search.h"

namespace ridgeline {
namespace {

// More than the touching rule, the rim of a void and all rounding.
constexpr double kMarginM = 0.005;
// Keeps the quotients below finite for a point that does not move.
constexpr double kMinRate = 1e-9;

double TopOfFeatures(const FeatureIndex& index) {
  return std::max({index.solids.HighestM(), index.foliage.HighestM(), index.opaque.HighestM(),
                   index.glass.HighestM()});
}

}  // namespace

struct SightForecast::BuriedPoint {
  const Sheet* sheet;
  GridPoint at;  // raised by the margin
  double drift_m_per_s;
  double rise_m_per_s;
};

SightForecast::SightForecast(const World& world, Curvature curvature, const SightOptions& options)
    : world_(world),
      curvature_(curvature),
      proofs_(world, options),
      features_top_m_(TopOfFeatures(world.index())) {}

void SightForecast::Aim(const MovingPoint& from, std::span<const MovingPoint> to,
                        std::span<float> fractions) const {
  SearchForBuriedPoints(world_, curvature_, from, to, fractions);
}

// A bound on how fast SightLine::sag_m changes, for up to kLongestS.
double SightForecast::SagRate(const MovingPoint& from, const MovingPoint& to,
                              double length_m) const {
  const double stretch_m_per_s = from.speed_bound.plan_m_per_s + to.speed_bound.plan_m_per_s;
  return curvature_.Sag((2 * length_m + stretch_m_per_s * kLongestS) * stretch_m_per_s);
}

double SightForecast::BlockedFor(const MovingPoint& from, const MovingPoint& to,
                                 double fraction) const {
  const double squared_m2 = PlanDot(to.at - from.at, to.at - from.at);
  const double length_m = std::sqrt(squared_m2);
  double t = fraction;
  double longest_s = kLongestS;
  if (proofs_.sample_spacing_m.has_value()) {
    const double spacing_m = *proofs_.sample_spacing_m;
    // Sampled sight sees only its samples, which stay at their fractions until their number
    // changes.
    const double steps = std::ceil(length_m / spacing_m);
    if (steps < 2 || steps >= kMaxSampleSteps) return 0;
    t = std::clamp(std::round(t * steps), 1.0, steps - 1) / steps;
    const double room_m =
        std::min(steps * spacing_m - length_m, length_m - (steps - 1) * spacing_m);
    longest_s = std::min(
        longest_s, (room_m - kMarginM - 1e-8 * spacing_m) /
                       (from.speed_bound.plan_m_per_s + to.speed_bound.plan_m_per_s + kMinRate));
  }
  const auto blend = [t](double a, double b) { return a + t * (b - a) + kMinRate; };
  // Where another sheet gives the ground, this one is in doubt, and so proves nothing.
  const Sheet& sheet = world_.ground().sheets()[std::max(from.under.sheet, to.under.sheet)];
  BuriedPoint buried{
      &sheet, sheet.map().Locate(SightLine{from.at, to.at, curvature_.Sag(squared_m2)}.At(t)),
      blend(from.speed_bound.plan_m_per_s, to.speed_bound.plan_m_per_s),
      blend(from.speed_bound.climb_m_per_s, to.speed_bound.climb_m_per_s) +
          t * (1 - t) * SagRate(from, to, length_m)};
  if (!sheet.Spans(buried.at)) return 0;
  buried.at.z += kMarginM;
  longest_s = std::min(longest_s, kMaxDriftM / buried.drift_m_per_s);

  double seconds = UnderWindowFor(buried, sheet.bounds().fine());
  if (seconds * buried.drift_m_per_s < sheet.map().least_cell_m()) {
    seconds = std::max(seconds, UnderPostsFor(buried));
  } else if (seconds < longest_s) {
    seconds = std::max(seconds, UnderWindowFor(buried, sheet.bounds().coarse()));
  }
  return std::max(std::min(seconds, longest_s), 0.0);
}

// Until it drifts out of the window that is centred on it, or rises to the window's floor.
double SightForecast::UnderWindowFor(const BuriedPoint& buried, const WindowMap& windows) const {
  const int half = windows.span_cells / 2;
  const LevelRange range = windows.At(std::max(static_cast<int>(buried.at.u) - half, 0),
                                      std::max(static_cast<int>(buried.at.v) - half, 0));
  if (range.ceiling == kUnknownLevel) return 0;
  const BoundMaps& bounds = buried.sheet->bounds();
  const double depth_m =
      bounds.base_m() + (range.floor - 0.5) / bounds.levels_per_m() - buried.at.z;
  if (depth_m <= 0) return 0;
  return std::min(depth_m / buried.rise_m_per_s,
                  half * buried.sheet->map().least_cell_m() / buried.drift_m_per_s);
}

// Within a cell of it, the ground is no lower than the 4 × 4 posts round it, and no steeper than
// their steps.
double SightForecast::UnderPostsFor(const BuriedPoint& buried) const {
  const Sheet& sheet = *buried.sheet;
  const int west = static_cast<int>(buried.at.u) - 1;
  const int north = static_cast<int>(buried.at.v) - 1;
  if (west < 0 || north < 0 || west + 2 > sheet.columns() || north + 2 > sheet.rows()) return 0;
  if (world_.ground().is_composite() &&
      sheet.bounds().fine().At(west, north).ceiling == kUnknownLevel)
    return 0;
  const auto [lowest_m, step_u_m, step_v_m] = SurveyPosts(sheet, west, north);
  const double depth_m = sheet.HeightAt(buried.at.u, buried.at.v) - buried.at.z;
  if (std::isnan(lowest_m) || !(depth_m > 0)) return 0;
  const double slope = 1.0001 * PlanLength({step_u_m / sheet.map().least_spacing_m().x,
                                            step_v_m / sheet.map().least_spacing_m().y});
  const double seconds = std::max(depth_m / (buried.rise_m_per_s + slope * buried.drift_m_per_s),
                                  (lowest_m - buried.at.z) / buried.rise_m_per_s);
  return std::min(seconds, sheet.map().least_cell_m() / buried.drift_m_per_s);
}

// How much of its clearance over the ground a line keeps, wherever it drifts. One wreck on a summit
// must not cost every aircraft that flies lower its proofs.
double SightForecast::AmongFeatures(const SightLine& line, double clearance_m) const {
  const double over_all_m =
      std::min(line.from.z, line.to.z) - line.sag_m / 4 - kMarginM - features_top_m_;
  if (over_all_m >= clearance_m / 2) return std::min(over_all_m, clearance_m);
  const FeatureIndex& index = world_.index();
  // It may climb as far as it may fall.
  const Vector3 reach{kMaxDriftM, kMaxDriftM, clearance_m / 2 + line.sag_m / 4 + kMarginM};
  for (const Bvh* tree : {&index.solids, &index.foliage, &index.opaque, &index.glass}) {
    if (tree->MayMeet(line.from, line.to, reach)) return over_all_m;
  }
  return clearance_m / 2;
}

double SightForecast::ClearFor(const MovingPoint& from, const MovingPoint& to) const {
  if (!proofs_.clear_lasts || from.under.sheet != to.under.sheet) return 0;
  const Sheet& sheet = world_.ground().sheets()[from.under.sheet];
  const BoundMaps& bounds = sheet.bounds();
  const WindowMap& windows = bounds.coarse();
  // Half a window is for a piece of the line, and a quarter on each side for its drift.
  const int side = windows.span_cells / 4;
  const double squared_m2 = PlanDot(to.at - from.at, to.at - from.at);
  const SightLine line{from.at, to.at, curvature_.Sag(squared_m2)};
  const double cells = std::max(std::abs(to.under.at.u - from.under.at.u),
                                std::abs(to.under.at.v - from.under.at.v));
  const int pieces = 1 + static_cast<int>(cells / (2 * side - 1));
  const double dip_m = line.sag_m / pieces / pieces / 4 + kMarginM;

  double clearance_m = HUGE_VAL;
  const double bow_cells = sheet.map().BowOver(std::sqrt(squared_m2) / pieces);
  GridPoint b{from.under.at.u, from.under.at.v, from.at.z};
  for (int i = 1; i <= pieces; ++i) {
    const GridPoint a = std::exchange(b, sheet.map().Locate(line.At(1.0 * i / pieces)));
    if (!sheet.Spans(b) || std::max(std::abs(b.u - a.u), std::abs(b.v - a.v)) > 2 * side ||
        bow_cells > 1)
      return 0;
    const uint16_t ceiling = windows
                                 .At(std::max(static_cast<int>(std::min(a.u, b.u)) - side, 0),
                                     std::max(static_cast<int>(std::min(a.v, b.v)) - side, 0))
                                 .ceiling;
    const double top_m = bounds.base_m() + (ceiling + 0.5) / bounds.levels_per_m();
    clearance_m = std::min(clearance_m, std::min(a.z, b.z) - dip_m - top_m);
    if (ceiling == kUnknownLevel || clearance_m <= 0) return 0;
  }
  clearance_m = AmongFeatures(line, clearance_m);
  if (clearance_m <= 0) return 0;
  const double drift_m_per_s =
      std::max(from.speed_bound.plan_m_per_s, to.speed_bound.plan_m_per_s) + kMinRate;
  const double fall_m_per_s =
      std::max(from.speed_bound.climb_m_per_s, to.speed_bound.climb_m_per_s) +
      SagRate(from, to, std::sqrt(squared_m2)) / 4 + kMinRate;
  return std::min(
      {kLongestS, clearance_m / fall_m_per_s,
       std::min((side - bow_cells) * sheet.map().least_cell_m(), kMaxDriftM) / drift_m_per_s});
}

}  // namespace ridgeline
