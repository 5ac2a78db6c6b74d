#include "cull/temporal/buried_point_search.h"

#include <algorithm>
#include <array>
#include <cstdint>

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cull/temporal/buried_point_search.cc"
#include <hwy/foreach_target.h>  // must come before highway.h
#include <hwy/highway.h>

#include "cull/simd_support-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ridgeline::HWY_NAMESPACE {
namespace {

// Closer near the ends, where a shallow buried point beside an end that stands still lasts long.
constexpr std::array kFractions{0.008F, 0.025F, 0.06F, 0.12F, 0.21F, 0.32F,  0.44F,
                                0.56F,  0.68F,  0.79F, 0.88F, 0.94F, 0.975F, 0.992F};

// How fast a point uses up depth, on a usual slope.
float WearOf(const SpeedBound& speed_bound) {
  return static_cast<float>(speed_bound.climb_m_per_s + 0.25 * speed_bound.plan_m_per_s + 1e-3);
}

Ints PairsFromPages(const PagedGrid<uint16_t>& posts, Ints bytes) {
  std::array<int32_t, kLanes> words;
  hn::StoreU(hn::ShiftRight<1>(bytes), kInts, words.data());
  for (int32_t& word : words) word = WordAt(posts, word);
  return hn::LoadU(kInts, words.data());
}

// In levels, blended from the four posts round each point.
Floats GroundAt(const PagedGrid<uint16_t>& posts, Floats u, Floats v) {
  const Floats west = hn::Floor(u);
  const Floats north = hn::Floor(v);
  const Ints row_bytes = Splat(int32_t{2 * posts.columns()});
  const Ints offset = WholeToInts(north) * row_bytes + hn::ShiftLeft<1>(WholeToInts(west));
  const auto along = [&](Ints bytes) {
    const Ints pair =
        posts.is_paged()
            ? PairsFromPages(posts, bytes)
            : hn::GatherOffset(kInts, reinterpret_cast<const int32_t*>(posts.data()), bytes);
    const Floats first = ToFloats(LowHalf(pair));
    return hn::MulAdd(u - west, ToFloats(HighHalf(pair)) - first, first);
  };
  const Floats upper = along(offset);
  return hn::MulAdd(v - north, along(offset + row_bytes) - upper, upper);
}

}  // namespace

void Search(const World& world, Curvature curvature, const MovingPoint& from,
            std::span<const MovingPoint> to, std::span<float> fractions) {
  const BoundMaps& bounds = world.ground().sheets()[from.under.sheet].bounds();
  const auto splat = [](double value) { return Splat(static_cast<float>(value)); };
  const double from_z = bounds.ToLevels(from.at.z);
  for (size_t first = 0; first < to.size(); first += kLanes) {
    const size_t count = std::min(kLanes, to.size() - first);
    std::array<std::array<float, kLanes>, 5> steps{};
    for (size_t i = 0; i < count; ++i) {
      const MovingPoint& end = to[first + i];
      if (end.under.sheet != from.under.sheet) continue;
      steps[0][i] = static_cast<float>(end.under.at.u - from.under.at.u);
      steps[1][i] = static_cast<float>(end.under.at.v - from.under.at.v);
      steps[2][i] = static_cast<float>(bounds.ToLevels(end.at.z) - from_z);
      steps[3][i] = WearOf(end.speed_bound) - WearOf(from.speed_bound);
      steps[4][i] = static_cast<float>(curvature.Sag(PlanDot(end.at - from.at, end.at - from.at)) *
                                       bounds.levels_per_m());
    }
    const auto step = [&](size_t column) { return hn::LoadU(kFloats, steps[column].data()); };
    Floats best = Splat(-1.0F);
    Floats longest = Splat(0.0F);
    for (const float fraction : kFractions) {
      const Floats t = Splat(fraction);
      const Floats ground = GroundAt(bounds.posts(), hn::MulAdd(t, step(0), splat(from.under.at.u)),
                                     hn::MulAdd(t, step(1), splat(from.under.at.v)));
      const Floats line = hn::NegMulAdd(Splat(fraction * (1 - fraction)), step(4),
                                        hn::MulAdd(t, step(2), splat(from_z)));
      const Floats life = (ground - line) / hn::MulAdd(t, step(3), Splat(WearOf(from.speed_bound)));
      best = hn::IfThenElse(life > longest, t, best);
      longest = hn::Max(life, longest);
    }
    hn::StoreU(best, kFloats, steps[0].data());
    std::copy_n(steps[0].begin(), count, &fractions[first]);
  }
}

}  // namespace ridgeline::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ridgeline {

HWY_EXPORT(Search);

void SearchForBuriedPoints(const World& world, Curvature curvature, const MovingPoint& from,
                           std::span<const MovingPoint> to, std::span<float> fractions) {
  HWY_DYNAMIC_DISPATCH(Search)(world, curvature, from, to, fractions);
}

// In columns, which the compiler turns into vectors.
PostSurvey SurveyPosts(const Sheet& sheet, int west, int north) {
  using Row = std::array<float, 4>;
  std::array<Row, 4> rows{};
  for (int v = 0; v < 4; ++v) {
    for (int u = 0; u < 4; ++u) rows[v][u] = sheet.PostAt(west + u, north + v);
  }
  Row lowest = rows[0];
  Row sum{};
  Row step_u{};
  Row step_v{};
  for (int v = 0; v < 4; ++v) {
    const Row& row = rows[v];
    const Row& above = rows[std::max(v - 1, 0)];
    const Row beside{row[1], row[2], row[3], row[3]};
    for (int u = 0; u < 4; ++u) {
      lowest[u] = std::min(lowest[u], row[u]);
      sum[u] += row[u];
      step_u[u] = std::max(step_u[u], std::abs(beside[u] - row[u]));
      step_v[u] = std::max(step_v[u], std::abs(above[u] - row[u]));
    }
  }
  const auto most = [](const Row& row) {
    return std::max(std::max(row[0], row[1]), std::max(row[2], row[3]));
  };
  const float least = std::min(std::min(lowest[0], lowest[1]), std::min(lowest[2], lowest[3]));
  return {std::isnan(sum[0] + sum[1] + sum[2] + sum[3]) ? kVoid : least, most(step_u),
          most(step_v)};
}

}  // namespace ridgeline
#endif
