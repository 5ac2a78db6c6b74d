// Writes the fields that several responses have.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "ridgeline/v1/collisions.pb.h"
#include "ridgeline/v1/service.pb.h"
#include "terrain/world.h"

namespace ridgeline {

// Each table is in the order of the engine's enum.

inline v1::PointStatus ToWire(PointStatus status) {
  static constexpr std::array kWire{v1::POINT_STATUS_INVALID, v1::POINT_STATUS_OUTSIDE,
                                    v1::POINT_STATUS_OFF_WAY, v1::POINT_STATUS_BELOW_GROUND,
                                    v1::POINT_STATUS_NO_DATA, v1::POINT_STATUS_OK};
  return kWire[static_cast<size_t>(status)];
}

inline int ToWire(SightStatus status) {
  static constexpr std::array kWire{
      v1::SIGHT_STATUS_INVALID, v1::SIGHT_STATUS_OUTSIDE,      v1::SIGHT_STATUS_BELOW_GROUND,
      v1::SIGHT_STATUS_BLOCKED, v1::SIGHT_STATUS_NO_DATA,      v1::SIGHT_STATUS_OBSCURED,
      v1::SIGHT_STATUS_VISIBLE, v1::SIGHT_STATUS_OUT_OF_RANGE, v1::SIGHT_STATUS_OFF_WAY};
  return kWire[static_cast<size_t>(status)];
}

inline int ToWire(RayStatus status) {
  static constexpr std::array kWire{
      v1::RAY_STATUS_INVALID,  v1::RAY_STATUS_OUTSIDE,      v1::RAY_STATUS_BELOW_GROUND,
      v1::RAY_STATUS_NO_DATA,  v1::RAY_STATUS_LEFT_TERRAIN, v1::RAY_STATUS_MISS,
      v1::RAY_STATUS_OBSCURED, v1::RAY_STATUS_HIT,          v1::RAY_STATUS_OFF_WAY};
  return kWire[static_cast<size_t>(status)];
}

inline v1::RadioStatus ToWire(RadioStatus status) {
  static_assert(static_cast<int>(RadioStatus::kOutOfRange) + 1 == v1::RadioStatus_MAX);
  return static_cast<v1::RadioStatus>(static_cast<int>(status) + 1);
}

inline v1::FeatureClass ToWire(FeatureClass of) {
  static_assert(v1::FeatureClass_ARRAYSIZE == kClassNames.size());
  return static_cast<v1::FeatureClass>(of);
}

inline v1::ContactKind ToWire(ContactKind kind) {
  static_assert(static_cast<int>(ContactKind::kGround) + 1 == v1::ContactKind_MAX);
  return static_cast<v1::ContactKind>(static_cast<int>(kind) + 1);
}

template <typename Number, typename Allocator>
void WriteColumn(const std::vector<Number, Allocator>& values,
                 google::protobuf::RepeatedField<Number>* column) {
  column->Assign(values.begin(), values.end());
}

template <typename Enums>
void WriteBytes(const Enums& values, std::string* bytes) {
  bytes->resize(values.size());
  std::ranges::transform(values, bytes->begin(),
                         [](auto value) { return static_cast<char>(ToWire(value)); });
}

inline v1::ViewshedGrid DescribeGrid(const CellGrid& own, const v1::Extent& working) {
  v1::ViewshedGrid grid;
  grid.set_columns(own.columns);
  grid.set_rows(own.rows);
  grid.set_cell_x_m(own.cells.spacing_x_m);
  grid.set_cell_y_m(own.cells.spacing_y_m);
  grid.set_first_x_m(own.cells.west_m);
  grid.set_first_y_m(own.cells.north_m);
  grid.set_crs_wkt(working.crs_wkt());
  grid.set_epsg(working.epsg());
  return grid;
}

inline void WritePoints(const PointColumns& points, v1::Points* message) {
  message->mutable_x()->Assign(points.x.begin(), points.x.end());
  message->mutable_y()->Assign(points.y.begin(), points.y.end());
  message->mutable_z()->Assign(points.z.begin(), points.z.end());
}

inline void WritePoses(const PointColumns& positions, std::span<const Attitude> attitudes,
                       std::span<const std::string> way_ids, v1::Poses* message) {
  WritePoints(positions, message->mutable_positions());
  message->mutable_positions()->mutable_way_ids()->Assign(way_ids.begin(), way_ids.end());
  for (const Attitude& attitude : attitudes) {
    message->add_headings_deg(attitude.heading_deg);
    message->add_pitches_deg(attitude.pitch_deg);
    message->add_rolls_deg(attitude.roll_deg);
  }
}

// `classes` may be null.
inline void AddId(const World& world, uint32_t feature,
                  google::protobuf::RepeatedField<int>* classes,
                  google::protobuf::RepeatedPtrField<std::string>* ids) {
  *ids->Add() = FeatureId(world, feature);
  if (classes == nullptr) return;
  classes->Add(static_cast<int>(feature == kNothing ? FeatureClass::kNone
                                                    : world.features().ClassOf(feature)));
}

inline void WriteIds(const World& world, std::span<const uint32_t> features,
                     google::protobuf::RepeatedField<int>* classes,
                     google::protobuf::RepeatedPtrField<std::string>* ids) {
  ids->Reserve(static_cast<int>(features.size()));
  for (const uint32_t feature : features) AddId(world, feature, classes, ids);
}

template <typename Status>
void WriteStatuses(const std::vector<Status>& statuses,
                   google::protobuf::RepeatedField<int>* column) {
  column->Resize(static_cast<int>(statuses.size()), 0);
  std::ranges::transform(statuses, column->begin(), [](Status status) { return ToWire(status); });
}

}  // namespace ridgeline
