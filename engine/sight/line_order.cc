#include "engine/sight/line_order.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "cpu_exact/placement.h"
#include "geometry/coverage_mask.h"
#include "terrain/edits/ground_patch.h"

namespace ridgeline {
namespace {

// With fewer, too few lines share each cache line of posts to repay the sorting.
constexpr size_t kMinLines = 131'072;
constexpr int64_t kPostsInCache = 1'500'000;
// Lines that keep higher than this read little of the terrain.
constexpr double kLowM = 64;
constexpr size_t kSamples = 64;
// Each tile is a stream of writes, and its number is a byte.
constexpr int kTilesAcross = 16;

Points SampleOf(const PointColumns& points) {
  Points sample;
  for (size_t i = 0; i < kSamples; ++i) sample.Add(points[i * points.size() / kSamples]);
  return sample;
}

// It passes over what is not a number.
Aabb AabbOf(const Points& points) {
  Aabb box;
  for (size_t i = 0; i < points.size(); ++i) box.Extend(points.view()[i]);
  return box;
}

}  // namespace

bool LineOrder::Pays(const World& world, const SightQuery& query) {
  if (query.from.size() < kMinLines) return false;
  const Points from = query.frame.ToWorking(SampleOf(query.from).view());
  const Points to = query.frame.ToWorking(SampleOf(query.to).view());
  Aabb area;
  size_t low_ends = 0;
  for (size_t i = 0; i < 2 * kSamples; ++i) {
    const Vector3 end = (i < kSamples ? from : to).view()[i % kSamples];
    const PlacedPoint placed = Place(world, end, query.frame.above_ground());
    if (placed.status != PointStatus::kOk || placed.point.z > world.ground().HeightAt(end) + kLowM)
      continue;
    area.Extend(end);
    ++low_ends;
  }
  if (low_ends < kSamples / 2) return false;
  return PostsIn(world.ground(), area) > kPostsInCache;
}

LineOrder::LineOrder(const PointColumns& from, const PointColumns& to)
    : from_(from),
      to_(to),
      lines_(Array<Line>::ForOverwrite(from.size())),
      numbers_(Array<uint32_t>::ForOverwrite(from.size())) {}

// A counting sort by the tile that holds a line's middle. Any coordinates will do for that.
void LineOrder::Sort(size_t block) {
  const size_t first = block * kBlockLines;
  const size_t end = std::min(first + kBlockLines, from_.size());
  const PointColumns from = from_.Slice(first, end);
  const PointColumns to = to_.Slice(first, end);
  const Aabb box = AabbOf(SampleOf(from));
  const double per_x = kTilesAcross / (box.high.x - box.low.x);
  const double per_y = kTilesAcross / (box.high.y - box.low.y);
  const auto step = [](double tiles) {
    return static_cast<int>(Clamp<double>(tiles, 0, kTilesAcross - 1));
  };
  std::vector<uint8_t> tiles(from.size());
  for (size_t i = 0; i < tiles.size(); ++i) {
    tiles[i] = step(((from.y[i] + to.y[i]) / 2 - box.low.y) * per_y) * kTilesAcross +
               step(((from.x[i] + to.x[i]) / 2 - box.low.x) * per_x);
  }
  std::array<uint32_t, size_t{kTilesAcross} * kTilesAcross> nexts{};
  for (const uint8_t tile : tiles) ++nexts[tile];
  std::exclusive_scan(nexts.begin(), nexts.end(), nexts.begin(), static_cast<uint32_t>(first));
  for (size_t i = 0; i < tiles.size(); ++i) {
    const uint32_t place = nexts[tiles[i]]++;
    __builtin_prefetch(&lines_[std::min<size_t>(place + 3, end - 1)], 1);
    lines_[place] = {from[i], to[i]};
    numbers_[place] = first + i;
  }
}

void LineOrder::Copy(size_t begin, size_t end, Points& from, Points& to, size_t first) const {
  from.Grow(first + end - begin);
  to.Grow(first + end - begin);
  for (const Line& line : lines_.span().subspan(begin, end - begin)) {
    from.Set(first, line.from);
    to.Set(first++, line.to);
  }
}

}  // namespace ridgeline
