// SweptEntities: a tick of some entities, as the columns of a collision query.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/collision/collisions.h"
#include "engine/scene/entity.h"

namespace ridgeline::scene {

class SweptEntities {
 public:
  enum class Direction : uint8_t { kForward, kBackward };

  SweptEntities(const World& world, std::span<const Entity* const> entities, Direction direction) {
    const bool is_forward = direction == Direction::kForward;
    for (const Entity* entity : entities) {
      const EntitySpec& spec = entity->spec();
      shapes_.push_back(static_cast<int>(spec.body_shape()) + 1);
      radii_m_.push_back(spec.size.radius_m);
      lengths_m_.push_back(spec.size.length_m);
      widths_m_.push_back(spec.size.width_m);
      heights_m_.push_back(spec.size.height_m);
      layers_.push_back(spec.layers);
      masks_.push_back(spec.mask);
      (is_forward ? start_ : end_).Add(CentreOf(entity->start(), world), entity->start().attitude);
      (is_forward ? end_ : start_).Add(entity->centre(), entity->end().attitude);
    }
  }

  // With absolute heights.
  EntityColumns columns(std::span<const uint8_t> are_settled) const {
    return {{},          shapes_, radii_m_, lengths_m_, widths_m_, heights_m_, start_.view(),
            end_.view(), layers_, masks_,   are_settled};
  }

 private:
  struct Poses {
    PoseColumns view() const { return {centres.view(), angles.x, angles.y, angles.z}; }
    void Add(const Vector3& centre, const Attitude& attitude) {
      centres.Add(centre);
      angles.Add({attitude.heading_deg, attitude.pitch_deg, attitude.roll_deg});
    }

    Points centres;
    Points angles;
  };

  std::vector<int> shapes_;
  std::vector<double> radii_m_, lengths_m_, widths_m_, heights_m_;
  std::vector<uint32_t> layers_, masks_;
  Poses start_;
  Poses end_;
};

}  // namespace ridgeline::scene
