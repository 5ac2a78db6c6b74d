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
      (is_forward ? start_ : end_).Add(CentreOf(entity->start(), world), entity->start());
      (is_forward ? end_ : start_).Add(entity->centre(), entity->end());
      names_ways_ = names_ways_ || !entity->start().way_id.empty() || !entity->end().way_id.empty();
    }
  }

  // With absolute heights.
  EntityColumns columns(std::span<const uint8_t> are_settled) const {
    return {{},
            shapes_,
            radii_m_,
            lengths_m_,
            widths_m_,
            heights_m_,
            start_.view(names_ways_),
            end_.view(names_ways_),
            layers_,
            masks_,
            are_settled};
  }

 private:
  struct Poses {
    PoseColumns view(bool with_ways) const {
      return {{centres.x, centres.y, centres.z, with_ways ? WayIds(way_ids) : WayIds()},
              angles.x,
              angles.y,
              angles.z};
    }
    void Add(const Vector3& centre, const Pose& pose) {
      const Attitude& attitude = pose.attitude;
      way_ids.push_back(&pose.way_id);
      centres.Add(centre);
      angles.Add({attitude.heading_deg, attitude.pitch_deg, attitude.roll_deg});
    }

    Points centres;
    Points angles;
    std::vector<const std::string*> way_ids;
  };

  std::vector<int> shapes_;
  std::vector<double> radii_m_, lengths_m_, widths_m_, heights_m_;
  std::vector<uint32_t> layers_, masks_;
  Poses start_;
  Poses end_;
  bool names_ways_ = false;
};

}  // namespace ridgeline::scene
