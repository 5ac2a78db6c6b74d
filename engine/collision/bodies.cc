#include "engine/collision/bodies.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "cpu_exact/roadway.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

constexpr Vector3 kEachWay{1, 1, 1};

template <typename T>
T ValueOr(std::span<const T> column, size_t row, T otherwise) {
  return column.empty() ? otherwise : column[row];
}

std::string_view WayOf(const EntityColumns& entities, size_t row, bool at_end) {
  const PointColumns& ends = entities.end.positions;
  return (at_end && !ends.way_ids.empty() ? ends : entities.start.positions).WayOf(row);
}

Attitude AttitudeOf(const PoseColumns& poses, size_t row, const Attitude& otherwise) {
  return {ValueOr(poses.headings_deg, row, otherwise.heading_deg),
          ValueOr(poses.pitches_deg, row, otherwise.pitch_deg),
          ValueOr(poses.rolls_deg, row, otherwise.roll_deg)};
}

}  // namespace

Bodies::Bodies(const World& world, const CollisionQuery& query)
    : world_(world),
      query_(query),
      statuses_(query.entities.size()),
      balls_(Array<BoundingSphere>::ForOverwrite(query.entities.size())),
      cores_(Array<Core>::ForOverwrite(query.entities.shapes.size())),
      ways_(std::max(query.entities.start.positions.way_ids.size(),
                     query.entities.end.positions.way_ids.size()),
            {kNoFeature, kNoFeature}),
      boxes_(Array<BroadPhaseBox>::ForOverwrite(query.entities.size())) {}

size_t Bodies::BytesFor(const CollisionQuery& query) {
  constexpr size_t kBytesInGrid = sizeof(BroadPhaseBox) + 2 * sizeof(uint32_t);
  return query.entities.size() * (sizeof(BoundingSphere) + sizeof(BroadPhaseBox) + kBytesInGrid) +
         query.entities.shapes.size() * sizeof(Core);
}

void Bodies::Place(size_t begin, size_t end) {
  const EntityColumns& entities = query_.entities;
  const Frame& frame = query_.frame;
  const bool moves = entities.end.positions.size() > 0;
  const Points starts = frame.ToWorking(entities.start.positions.Slice(begin, end));
  const Points ends = moves ? frame.ToWorking(entities.end.positions.Slice(begin, end)) : Points();
  std::vector<double> start_norths;
  std::vector<double> end_norths;
  if (frame.converts() && !are_spheres()) {
    start_norths = frame.NorthBearings(starts);
    end_norths = moves ? frame.NorthBearings(ends) : start_norths;
  }
  const Vector3 origin = world_.ground().origin();
  for (size_t row = begin, i = 0; row < end; ++row, ++i) {
    Vector3 from = starts.view()[i];
    Vector3 to = moves ? ends.view()[i] : from;
    const EntityStatus stood = Stand(row, from, to);
    const auto north_deg = [&](const std::vector<double>& norths) {
      return norths.empty() || !IsTested(stood) ? 0 : norths[i];
    };
    const EntityStatus shaped = are_spheres()
                                    ? CheckRadius(row)
                                    : Shape(row, north_deg(start_norths), north_deg(end_norths));
    statuses_[row] =
        stood == EntityStatus::kInvalid || shaped == EntityStatus::kOk ? stood : shaped;
    if (!IsTested(statuses_[row])) continue;

    const double radius_m = are_spheres() ? entities.radii_m[row] : cores_[row].BallRadiusM();
    balls_[row] = {from, to - from, radius_m, ValueOr(entities.layers, row, kAllLayers),
                   ValueOr(entities.masks, row, kAllLayers)};
    const Vector3 half = (are_spheres() ? radius_m * kEachWay : cores_[row].HalfExtents()) +
                         (query_.options.rules.within_m / 2 + kContactGapM) * kEachWay;
    const Aabb path = AabbOf({{from - origin, to - origin}});
    boxes_[row] = BroadPhaseBox::Round({path.low - half, path.high + half}, row);
  }
}

EntityStatus Bodies::CheckRadius(size_t row) const {
  return IsSize(ValueOr<double>(query_.entities.radii_m, row, NAN)) ? EntityStatus::kOk
                                                                    : EntityStatus::kBadSize;
}

EntityStatus Bodies::Shape(size_t row, double start_north_deg, double end_north_deg) {
  const EntityColumns& entities = query_.entities;
  const int number = entities.shapes[row];
  if (number < 0 || number > static_cast<int>(BodyShape::kBox) + 1) return EntityStatus::kInvalid;
  const auto shape = static_cast<BodyShape>(std::max(number - 1, 0));
  Attitude start;
  Attitude end;
  if (shape == BodyShape::kCapsule || shape == BodyShape::kBox) {
    start = AttitudeOf(entities.start, row, {});
    end = AttitudeOf(entities.end, row, start);
    if (!start.is_finite() || !end.is_finite()) return EntityStatus::kInvalid;
    start.heading_deg += start_north_deg;
    end.heading_deg += end_north_deg;
  }
  const BodySize size{
      ValueOr<double>(entities.radii_m, row, NAN), ValueOr<double>(entities.lengths_m, row, NAN),
      ValueOr<double>(entities.widths_m, row, NAN), ValueOr<double>(entities.heights_m, row, NAN)};
  const std::optional<Core> made = Core::Of(shape, size, start, end);
  if (!made.has_value()) return EntityStatus::kBadSize;
  cores_[row] = *made;
  return EntityStatus::kOk;
}

// Makes the heights absolute.
EntityStatus Bodies::Stand(size_t row, Vector3& from, Vector3& to) {
  if (!from.is_finite() || !to.is_finite()) return EntityStatus::kInvalid;
  const Ground& ground = world_.ground();
  bool is_known = true;
  for (Vector3* end : {&from, &to}) {
    const Vector3 away = *end - ground.origin();
    if (std::max({std::abs(away.x), std::abs(away.y), std::abs(away.z)}) > kMaxBodyOffsetM) {
      return EntityStatus::kOutside;
    }
    is_known = is_known && ground.Covers(*end);
    std::optional<double> floor_m;
    if (const std::string_view id = WayOf(query_.entities, row, end == &to); !id.empty()) {
      const std::optional<WayPoint> on = FindRoadway(world_, id, *end);
      if (!on.has_value()) return EntityStatus::kOffWay;
      ways_[row][end == &to ? 1 : 0] = on->segment.index;
      floor_m = on->place.z;
    }
    if (!query_.frame.above_ground()) continue;
    if (!is_known) return EntityStatus::kOutside;
    end->z += floor_m.has_value() ? *floor_m : ground.HeightAt(*end);
  }
  if (std::isnan(from.z + to.z)) return EntityStatus::kNoData;
  if (is_known && !ground.is_whole() && std::ranges::min(ways(row)) == kNoFeature) {
    WalkSegment(ground, from, to, {},
                [&](const GroundPiece& piece) { is_known = is_known && !piece.is_void(); });
  }
  return is_known ? EntityStatus::kOk : EntityStatus::kUnknownGround;
}

void Bodies::MarkRepeatedIds() {
  const std::span<const uint64_t> ids = query_.entities.ids;
  if (std::ranges::adjacent_find(ids, std::greater_equal()) == ids.end()) return;
  absl::flat_hash_set<uint64_t> seen(ids.size());
  for (size_t row = 0; row < ids.size(); ++row) {
    EntityStatus& status = statuses_[row];
    if (!seen.insert(ids[row]).second && status != EntityStatus::kInvalid &&
        status != EntityStatus::kBadSize) {
      status = EntityStatus::kRepeatedId;
    }
  }
}

void Bodies::Gather(bool sort_at_once) {
  MarkRepeatedIds();
  const EntityColumns& entities = query_.entities;
  size_t count = 0;
  for (size_t row = 0; row < entities.size() && query_.options.between_entities; ++row) {
    if (!IsTested(statuses_[row]) || ValueOr(entities.layers, row, kAllLayers) == 0 ||
        ValueOr(entities.masks, row, kAllLayers) == 0) {
      continue;
    }
    if (count != row) boxes_[count] = boxes_[row];
    ++count;
  }
  broad_phase_.emplace(std::move(boxes_), count, sort_at_once);
}

}  // namespace ridgeline
