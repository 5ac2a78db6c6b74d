// A CollisionQuery is one step of a simulation, and its answer is every contact in that step.
#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <vector>

#include "base/array.h"
#include "engine/query.h"
#include "geometry/body.h"

namespace ridgeline {

inline constexpr uint32_t kAllLayers = 0xFFFFFFFF;

struct PoseColumns {
  PointColumns positions;
  std::span<const double> headings_deg;
  std::span<const double> pitches_deg;
  std::span<const double> rolls_deg;
};

// Any column but the start's positions may be empty, as collisions.proto says.
struct EntityColumns {
  size_t size() const { return start.positions.size(); }
  uint64_t IdOf(size_t row) const { return ids.empty() ? row : ids[row]; }

  std::span<const uint64_t> ids;
  std::span<const int> shapes;  // each one more than its BodyShape, or 0 for a sphere
  std::span<const double> radii_m;
  std::span<const double> lengths_m;
  std::span<const double> widths_m;
  std::span<const double> heights_m;
  PoseColumns start;
  PoseColumns end;
  std::span<const uint32_t> layers;
  std::span<const uint32_t> masks;
  // For a scene, which knows what these touch already: they are tested only against the others.
  std::span<const uint8_t> are_settled;
};

struct CollisionAnswer;

struct CollisionOptions {
  bool operator==(const CollisionOptions&) const = default;

  ContactRules rules;
  ClassMask classes = kAllClasses;
  uint32_t ground_layers = kAllLayers;
  uint32_t feature_layers = kAllLayers;
  bool between_entities = true;
  size_t max_contacts = SIZE_MAX;  // with proximities; the engine's own limit holds too
};

struct CollisionQuery {
  using Answer = CollisionAnswer;

  EntityColumns entities;
  Frame frame;
  CollisionOptions options;
};

// The numbers of these two are one less than the API's.
enum class EntityStatus : uint8_t {
  kOk,
  kUnknownGround,
  kInvalid,
  kBadSize,
  kRepeatedId,
  kOutside,
  kNoData,
  kOffWay
};
enum class ContactKind : uint8_t { kEntity, kFeature, kGround };

inline bool IsTested(EntityStatus status) { return status <= EntityStatus::kUnknownGround; }

struct PairKey {
  auto operator<=>(const PairKey&) const = default;

  uint32_t a = 0;  // a row
  ContactKind kind = ContactKind::kEntity;
  uint32_t b = 0;  // a row or a feature; for the ground, kNoFeature or the sea
};

// Points are in the request's frame.
struct Contact {
  bool operator==(const Contact&) const = default;

  PairKey pair;
  double time = 0;
  double depth_m = 0;
  Vector3 normal;
  Vector3 on_b;
};
struct Proximity {
  bool operator==(const Proximity&) const = default;

  PairKey pair;
  double time = 0;
  double separation_m = 0;
  Vector3 normal;
  Vector3 on_b;
  Vector3 on_a;
};

// Both lists are in the order of their pairs.
struct CollisionAnswer {
  std::vector<uint64_t> ids;  // the query's
  std::vector<EntityStatus> statuses;
  Array<Contact> contacts;
  Array<Proximity> proximities;
};

absl::Status Validate(const QueryContext& context, CollisionQuery& query);
void Run(const QueryContext& context, const CollisionQuery& query, Done<CollisionAnswer> done);

}  // namespace ridgeline
