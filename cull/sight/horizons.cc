#include "cull/sight/horizons.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "cull/sight/sight_batch.h"
#include "terrain/sight_line.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cull/sight/horizons.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "cull/simd_support-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

constexpr int kSectors = Horizons::kSectors;
constexpr int kRingSlopes = Horizons::kFaces * kSectors;
// Counted from the point. Each ring adds its own, and a 0 is none.
constexpr std::array<std::array<int, 6>, Horizons::kRings> kRows{
    {{1, 2, 3, 4, 5, 7}, {10, 14}, {20, 28}, {40, 56}}};
constexpr int kFarthestRow = 56;
constexpr float kShortestRun = 8;
// Fixed point has 14 bits of fraction at least, so a run of 8 cells or more is out by under 2^-17
// of itself. The division and the heights' rounding add under 2^-21.
constexpr float kSlopeError = 0x1p-16F;

// The posts as one face sees them.
struct Face {
  const BoundMaps* bounds;
  bool is_along_u;
  int last_along, last_across;
  double along, across;  // the point's place
  int direction;
};

// Raises each sector's slope to that of the lowest ground where it crosses the nth row of posts.
void Rise(const Face& face, int nth, double eye_level, float* slopes) {
  const double row =
      face.direction > 0 ? std::floor(face.along) + nth : std::ceil(face.along) - nth;
  const double run = std::abs(row - face.along);
  if (row < 0 || row > face.last_along) return;

  // Beyond the grid's edge, where no line goes, its last post is repeated.
  const int first = static_cast<int>(std::floor(face.across - run));
  const int count = 2 * nth + 3;
  std::array<float, 2 * kFarthestRow + 4> levels;
  const PagedGrid<uint16_t>& posts = face.bounds->posts();
  const auto along = static_cast<int>(row);
  const uint16_t doubt_bits = face.bounds->doubt_bits();
  const auto read = [&](auto level_at) {
    for (int i = 0; i < count; ++i) {
      const uint16_t level = level_at(std::clamp(first + i, 0, face.last_across));
      // Far under any ground, at whatever weight it is blended in; at 0 it plays no part.
      levels[i] = level >= doubt_bits ? -0x1p60F : static_cast<float>(level);
    }
  };
  if (posts.overlay() != nullptr || posts.is_paged()) {
    read([&](int across) { return face.is_along_u ? posts(along, across) : posts(across, along); });
  } else {
    const ptrdiff_t step = face.is_along_u ? posts.columns() : 1;
    const uint16_t* start =
        posts.data() + ptrdiff_t{along} * (face.is_along_u ? 1 : posts.columns());
    read([start, step](int across) { return start[across * step]; });
  }

  const auto width = static_cast<float>(2 * run / kSectors);
  const auto start = static_cast<float>(face.across - run - first);
  std::array<int32_t, kSectors + 1> before;  // the post before each sector's edge
  std::array<float, kSectors + 1> edges;
  for (int i = 0; i <= kSectors; ++i) {
    const float at = start + static_cast<float>(i) * width;
    before[i] = static_cast<int32_t>(at);
    const float past = at - static_cast<float>(before[i]);
    edges[i] = (1 - past) * levels[before[i]] + past * levels[before[i] + 1];
  }
  std::array<float, kSectors> lowest;
  for (int i = 0; i < kSectors; ++i) lowest[i] = std::min(edges[i], edges[i + 1]);
  // A sector with fewer posts than another takes one that is higher than any.
  levels.back() = kUnreachable;
  for (int step = 1; step <= (2 * nth + kSectors - 1) / kSectors; ++step) {
    for (int i = 0; i < kSectors; ++i) {
      const int post = before[i] + step;
      lowest[i] = std::min(lowest[i], levels[post <= before[i + 1] ? post : levels.size() - 1]);
    }
  }
  const auto per_run = static_cast<float>(1 / run);
  for (int i = 0; i < kSectors; ++i)
    slopes[i] = std::max(slopes[i], (lowest[i] - static_cast<float>(eye_level)) * per_run);
}

}  // namespace

void Survey(const BoundMaps& bounds, const GridPoint& point, double eye_level, float* slopes) {
  const PagedGrid<uint16_t>& posts = bounds.posts();
  const int last_u = posts.columns() - 1;
  const int last_v = posts.rows() - 1;
  std::fill_n(slopes, kRingSlopes, -kUnreachable);
  for (int ring = 0; ring < Horizons::kRings; ++ring, slopes += kRingSlopes) {
    if (ring > 0) std::copy_n(slopes - kRingSlopes, kRingSlopes, slopes);
    for (int number = 0; number < Horizons::kFaces; ++number) {
      const int direction = number % 2 == 0 ? 1 : -1;
      const Face face = number < 2
                            ? Face{&bounds, true, last_u, last_v, point.u, point.v, direction}
                            : Face{&bounds, false, last_v, last_u, point.v, point.u, direction};
      for (const int nth : kRows[ring]) {
        if (nth > 0) Rise(face, nth, eye_level, slopes + number * kSectors);
      }
    }
  }
}

// In three passes, since loops of nothing but loads are several times as fast as gathers.
size_t Sift(const Horizons::Columns& own, const Horizons::Columns& others, int fraction_bits,
            float veer_per_cell, size_t first, size_t end, int32_t* unhidden) {
  constexpr size_t kPassPairs = 512;
  // Where each line is in this end's horizon, and the most that it can climb from this end and from
  // the other. Those are NaN if it is too short, or has an end that was never set.
  alignas(64) std::array<int32_t, kPassPairs> entries;
  alignas(64) std::array<float, kPassPairs> climbs;
  alignas(64) std::array<float, kPassPairs> climbs_back;
  std::array<int32_t, kPassPairs> open;
  const Floats cells_per_unit = Splat(1 / static_cast<float>(1 << fraction_bits));
  const Ints own_u = Splat(*own.u);
  const Ints own_v = Splat(*own.v);
  const Floats own_z = Splat(*own.z);
  size_t count = 0;
  for (; first < end; first += kPassPairs) {
    const auto pairs = static_cast<int32_t>(std::min(kPassPairs, end - first));
    for (int32_t i = 0; i < pairs; i += kLanes) {
      const Floats du = ToFloats(hn::LoadU(kInts, others.u + first + i) - own_u) * cells_per_unit;
      const Floats dv = ToFloats(hn::LoadU(kInts, others.v + first + i) - own_v) * cells_per_unit;
      const Mask along_v = hn::Abs(du) < hn::Abs(dv);
      const Floats major = hn::IfThenElse(along_v, dv, du);
      const Floats run = hn::Max(hn::Abs(major), Splat(kShortestRun));
      const Floats per_run = Splat(1.0F) / run;

      const Floats aside = hn::IfThenElse(along_v, du, dv) * per_run;
      const Floats place =
          hn::Floor(hn::MulAdd(aside, Splat(kSectors / 2.0F), Splat(kSectors / 2.0F)));
      const Ints sector = hn::Min(hn::Max(WholeToInts(place), Splat(0)), Splat(kSectors - 1));
      const Ints doublings =
          hn::ShiftRight<23>(hn::BitCast(kInts, run) - hn::BitCast(kInts, Splat(kShortestRun)));
      const Ints ring = hn::Min(doublings, Splat(Horizons::kRings - 1));
      hn::Store(ring * Splat(kRingSlopes) + Where(along_v, 2 * kSectors) +
                    Where(major < Splat(0.0F), kSectors) + sector,
                kInts, &entries[i]);

      const Floats slope = (hn::LoadU(kFloats, others.z + first + i) - own_z) * per_run;
      Floats error = Splat(kSlopeError);
      Mask is_sure = run > Splat(kShortestRun);
      if (veer_per_cell > 0) {
        const Floats veer = run * Splat(veer_per_cell);
        const Floats off_middle = hn::Abs(
            hn::MulAdd(aside, Splat(kSectors / 2.0F), Splat(kSectors / 2.0F - 0.5F)) - place);
        is_sure =
            hn::And(is_sure, hn::MulAdd(veer, Splat(1.0F * kSectors), off_middle) < Splat(0.5F));
        error += veer;
      }
      const Floats doubt = hn::IfThenElse(is_sure, hn::Abs(slope) * error, hn::NaN(kFloats));
      hn::Store(doubt + slope, kFloats, &climbs[i]);
      hn::Store(doubt - slope, kFloats, &climbs_back[i]);
    }
    size_t left = 0;
    for (int32_t i = 0; i < pairs; ++i) {
      open[left] = i;
      left += static_cast<size_t>(!(climbs[i] < own.slopes[entries[i]]));
    }
    // From the other end, the face is the opposite one and its sectors run the other way.
    for (size_t n = 0; n < left; ++n) {
      climbs[n] =
          others
              .slopes[(first + open[n]) * others.stride + (entries[open[n]] ^ (2 * kSectors - 1))];
    }
    for (size_t n = 0; n < left; ++n) {
      unhidden[count] = static_cast<int32_t>(first) + open[n];
      count += static_cast<size_t>(!(climbs_back[open[n]] < climbs[n]));
    }
  }
  return count;
}

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(Survey);
HWY_EXPORT(Sift);

size_t Horizons::BytesFor(size_t points, bool surveys) {
  return points * sizeof(float) * (3 + (surveys ? kSlopes : 0));
}

Horizons::Horizons(const Sheet& sheet, size_t points, bool surveys)
    : sheet_(sheet),
      fraction_bits_(FractionBits(sheet.bounds())),
      stride_(surveys ? kSlopes : 0),
      u_(points + SightBatch::kSpareLines),
      v_(points + SightBatch::kSpareLines),
      z_(points + SightBatch::kSpareLines, NAN),
      slopes_(surveys && points > 0 ? Array<float>::ForOverwrite(points * kSlopes)
                                    : Array<float>(kSlopes, -HUGE_VALF)) {}

void Horizons::Set(size_t i, const Vector3& working) {
  const GridPoint point = sheet_.map().Locate(working);
  if (!sheet_.Spans(point)) return;
  const BoundMaps& bounds = sheet_.bounds();
  const double level = bounds.ToLevels(point.z);
  if (std::abs(level) > 1e9) return;  // So that floats stay finite, and voids far under it.
  u_[i] = static_cast<int32_t>(std::ldexp(point.u, fraction_bits_));
  v_[i] = static_cast<int32_t>(std::ldexp(point.v, fraction_bits_));
  z_[i] = static_cast<float>(level);
  if (stride_ == 0) return;
  // Each end is truncated by under a unit on each axis, so at a row the line is under four units to
  // the side of where it is taken to be. Floats add under 2^-14 of a cell there.
  const double drift_cells =
      std::ldexp(4.0, -fraction_bits_) + 0x1p-14 + 2 * sheet_.map().rim_cells();
  // Posts are rounded by half a level, and the heights pass through under 8 float operations.
  const double margin = 0.5 + kTouchDepthM * bounds.levels_per_m() +
                        drift_cells * bounds.steepest_step() +
                        0x1p-20 * (kUnknownLevel + std::abs(level));
  HWY_DYNAMIC_DISPATCH(Survey)(bounds, point, level + margin, &slopes_[i * stride_]);
}

size_t Horizons::FindUnhidden(size_t own, const Horizons& others, size_t first, size_t end,
                              int32_t* unhidden) const {
  const Columns point{&u_[own], &v_[own], &z_[own], &slopes_[own * stride_], stride_};
  // Where the sheet bends it, a line of n cells veers from its chord by under this times n, for
  // each cell that it goes along either axis: that is four times its bow over its length, and a
  // tenth for the square of the same. It must keep to its sector though it veer on both.
  const SheetMap& map = sheet_.map();
  const auto veer_per_cell =
      static_cast<float>(4.4 * map.BowOver(std::numbers::sqrt2 * map.widest_cell_m()));
  return HWY_DYNAMIC_DISPATCH(Sift)(point, others.columns(), fraction_bits_, veer_per_cell, first,
                                    end, unhidden);
}

}  // namespace ridgeline
#endif
