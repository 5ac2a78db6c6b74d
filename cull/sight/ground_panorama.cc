// A line that is over every edge that it crosses is over the triangles between them. Seen from the
// eye, an edge's climb is linear across the sectors, so near edges are drawn exactly. Far off,
// where a cell looks small, its highest corner stands for it.
//
// Lines are taken to be straight on the grid, and to rise from the eye as the planet falls away by
// no more than they must. The margin covers how far a bent sheet takes them from there.
#include "cull/sight/ground_panorama.h"

#include <numbers>
#include <utility>
#include <vector>

namespace ridgeline {
namespace {

constexpr size_t kStripsOfEdges = 12;
// A post costs about a fortieth of what a panorama saves on a line.
constexpr double kMostPostsPerLine = 16;
// Higher than any line, and finite when it is divided by the least distance.
constexpr float kDoubtedLevel = 1e30F;

// How far a line may be from where it is taken to be, along either axis, after so many cells.
double DriftAfter(const SheetMap& map, double cells) {
  // It leaves its tangent by four times what it leaves its chord by.
  const double bow = 4.4 * map.BowOver(std::numbers::sqrt2 * map.widest_cell_m() * cells);
  return bow + 2 * map.rim_cells() + 1e-6 * cells;
}

// In levels: what the ground must be passed by, within so many cells.
double PanoramaMargin(const Sheet& sheet, Curvature curvature, double eye_level, double cells) {
  const BoundMaps& bounds = sheet.bounds();
  const double cell_m = sheet.map().widest_cell_m();
  // Posts are rounded by half a level, and a climb passes through under eight float operations.
  return 0.5 + 0x1p-20 * (kUnknownLevel + std::abs(eye_level)) +
         curvature.Sag(cell_m * cell_m) * bounds.levels_per_m() +
         2 * DriftAfter(sheet.map(), cells) * (bounds.steepest_step() + 1);
}

}  // namespace

// In its own frame, x counts cells along it from the eye, and y across it.
class GroundPanorama::Face {
 public:
  Face(const Sheet& sheet, const GridPoint& eye, Curvature curvature, int number)
      : sheet_(sheet),
        curvature_(curvature),
        eye_level_(sheet.bounds().ToLevels(eye.z)),
        is_along_u_(number < 2),
        direction_(number % 2 == 0 ? 1 : -1),
        along_(is_along_u_ ? eye.u : eye.v),
        across_(is_along_u_ ? eye.v : eye.u),
        row_behind_(static_cast<int>(direction_ > 0 ? std::floor(along_) : std::ceil(along_))) {}

  double first_row() const { return 1 - std::abs(along_ - row_behind_); }

  void Survey(size_t strips, float* climbs) {
    const int widest = static_cast<int>(strips) + 5;
    first_post_ = static_cast<int>(across_) - widest;
    for (std::vector<float>* row : {&near_, &far_, &cells_}) row->resize(2 * widest + 1);
    ReadRow(0);
    std::array<float, kSectors> highest;
    highest.fill(-HUGE_VALF);
    for (size_t strip = 0; strip < strips; ++strip) {
      std::swap(near_, far_);
      ReadRow(static_cast<int>(strip) + 1);
      const double far_x = first_row() + static_cast<double>(strip);
      const double near_m = std::max(far_x - 1, 0.0) * sheet_.map().least_cell_m();
      const double lift = PanoramaMargin(sheet_, curvature_, eye_level_, far_x + 1) - eye_level_ -
                          curvature_.Sag(near_m * near_m) * sheet_.bounds().levels_per_m();
      strip < kStripsOfEdges ? DrawEdges(far_x, lift, highest) : DrawCells(far_x, lift, highest);
      std::ranges::copy(highest, climbs + strip * kStride);
    }
  }

 private:
  using Climbs = std::array<float, kSectors>;

  // The posts of a row that are within so many cells to either side, and one more.
  std::array<int, 2> PostsWithin(double cells) const {
    return {static_cast<int>(across_ - cells - first_post_) - 1,
            static_cast<int>(across_ + cells - first_post_) + 3};
  }

  // Beyond the grid's edge, where no line goes, its last post is repeated.
  void ReadRow(int nth) {
    const PagedGrid<uint16_t>& posts = sheet_.bounds().posts();
    const int last_u = sheet_.columns() + 1;
    const int last_v = sheet_.rows() + 1;
    const int along = std::clamp(row_behind_ + direction_ * nth, 0, is_along_u_ ? last_u : last_v);
    const uint16_t doubt_bits = sheet_.bounds().doubt_bits();
    const auto [first, end] = PostsWithin(nth + 1);
    for (int i = first; i < end; ++i) {
      const int across = std::clamp(first_post_ + i, 0, is_along_u_ ? last_v : last_u);
      const uint16_t level = is_along_u_ ? posts(along, across) : posts(across, along);
      far_[i] = level >= doubt_bits ? kDoubtedLevel : static_cast<float>(level);
    }
  }

  void DrawEdges(double far_x, double lift, Climbs& highest) const {
    const auto near = [&](int i) {
      return Vector3{far_x - 1, first_post_ + i - across_, near_[i] + lift};
    };
    const auto far = [&](int i) {
      return Vector3{far_x, first_post_ + i - across_, far_[i] + lift};
    };
    const auto [first, end] = PostsWithin(far_x);
    for (int i = first; i + 1 < end; ++i) {
      DrawEdge(far(i), far(i + 1), highest);
      DrawEdge(near(i), far(i), highest);
      direction_ > 0 ? DrawEdge(near(i), far(i + 1), highest)
                     : DrawEdge(near(i + 1), far(i), highest);
    }
  }

  static void DrawEdge(Vector3 a, Vector3 b, Climbs& highest) {
    // It is cut a little outside the face, and a hair from the eye, which is above it.
    for (const auto& [inward, least] :
         {std::pair(Vector3{1, 0}, kHairCells), {{1 + 1e-6, 1}, 0}, {{1 + 1e-6, -1}, 0}}) {
      const double a_in = PlanDot(inward, a) - least;
      const double b_in = PlanDot(inward, b) - least;
      if (a_in < 0 && b_in < 0) return;
      if (a_in < 0) a = Between(b, a, b_in / (b_in - a_in));
      if (b_in < 0) b = Between(a, b, a_in / (a_in - b_in));
    }
    // From its higher end, whose precision is what matters.
    if (a.z * b.x < b.z * a.x) std::swap(a, b);
    const double top = a.z / a.x;
    const double top_at = PositionOf(a.y / a.x);
    const double foot_at = PositionOf(b.y / b.x);
    const double fall = (top - b.z / b.x) / std::max(std::abs(top_at - foot_at), 1e-6);
    constexpr double kPad = 1e-6;
    const int last = std::min(static_cast<int>(std::max(top_at, foot_at) + kPad), kSectors - 1);
    for (auto i = static_cast<int>(std::min(top_at, foot_at) - kPad); i <= last; ++i) {
      const double away = std::max(std::abs(i + 0.5 - top_at) - 0.5 - 2 * kPad, 0.0);
      highest[i] = std::max(highest[i], static_cast<float>(top - fall * away));
    }
  }

  void DrawCells(double far_x, double lift, Climbs& highest) {
    const auto per_near = static_cast<float>(1 / (far_x - 1));
    const auto per_far = static_cast<float>(1 / far_x);
    const auto own_lift = static_cast<float>(lift);
    const auto [first, end] = PostsWithin(far_x);
    for (int i = first; i + 1 < end; ++i) {
      cells_[i] = std::max((std::max(near_[i], near_[i + 1]) + own_lift) * per_near,
                           (std::max(far_[i], far_[i + 1]) + own_lift) * per_far);
    }
    // The cells in which each sector's sides are, at their outermost, with room for rounding.
    constexpr float kPad = 1.0F / 256;
    std::array<int, kSectors> firsts;
    std::array<int, kSectors> lasts;
    const auto middle = static_cast<float>(across_ - first_post_);
    const auto x = static_cast<float>(far_x);
    for (int i = 0; i < kSectors; ++i) {
      const float left = static_cast<float>(i) * (2.0F / kSectors) - 1;
      const float right = left + 2.0F / kSectors;
      firsts[i] = static_cast<int>(middle + left * x - std::max(left, 0.0F) - kPad);
      lasts[i] = static_cast<int>(middle + right * x - std::min(right, 0.0F) + kPad);
    }
    const int most = static_cast<int>(2 * far_x / kSectors + 4 * kPad) + 2;
    for (int i = 0; i < kSectors; ++i) {
      float climb = std::max(highest[i], cells_[firsts[i]]);
      for (int step = 1; step <= most; ++step)
        climb = std::max(climb, cells_[std::min(firsts[i] + step, lasts[i])]);
      highest[i] = climb;
    }
  }

  const Sheet& sheet_;
  const Curvature curvature_;
  const double eye_level_;
  const bool is_along_u_;
  const int direction_;
  const double along_;
  const double across_;
  const int row_behind_;           // the last row of posts that is not ahead of the eye
  int first_post_ = 0;             // the post, across the face, at which these rows begin
  std::vector<float> near_, far_;  // the levels on a strip's two sides
  std::vector<float> cells_;       // the greatest climb to each
};

std::optional<GroundPanorama> GroundPanorama::Of(const Ground& ground, const Vector3& eye,
                                                 double reach_m, Curvature curvature,
                                                 size_t lines) {
  constexpr double kMostStrips = 4'096;  // so that floats hold a place in a row
  const GroundPoint under = ground.Find(eye);
  if (under.sheet == GroundPoint::kOffTerrain) return std::nullopt;
  const Sheet& sheet = ground.sheets()[under.sheet];
  const SheetMap& map = sheet.map();
  const double strips = std::ceil(reach_m / map.least_cell_m()) + 2;
  const auto count = static_cast<double>(lines);
  const double eye_level = sheet.bounds().ToLevels(eye.z);
  const double clearance = eye_level - sheet.bounds().ToLevels(under.at.z);
  // Posts are in doubt for a cell round a void, and no line may drift through that.
  if (!(strips <= kMostStrips) || 4 * strips * strips > kMostPostsPerLine * count ||
      strips * kStride * sizeof(float) > kBytesPerLine * count || DriftAfter(map, strips) > 0.5 ||
      !(clearance > 0.5 + PanoramaMargin(sheet, curvature, eye_level, 2) && clearance < 1e9))
    return std::nullopt;

  GroundPanorama panorama;
  const auto [east, north] = map.StepsAt(eye);
  panorama.east_ = east;
  panorama.north_ = north;
  panorama.levels_per_m_ = sheet.bounds().levels_per_m();
  panorama.strips_ = static_cast<size_t>(strips);
  panorama.climbs_ = Array<float>::ForOverwrite(panorama.strips_ * kStride);
  for (int number = 0; number < 4; ++number) {
    Face face(sheet, {under.at.u, under.at.v, eye.z}, curvature, number);
    panorama.first_rows_[number] = face.first_row();
    face.Survey(panorama.strips_, &panorama.climbs_[number * size_t{kSectors}]);
  }
  return panorama;
}

}  // namespace ridgeline
