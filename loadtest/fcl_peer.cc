#include "loadtest/fcl_peer.h"

#include <fcl/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <fcl/narrowphase/collision.h>
#include <fcl/narrowphase/distance.h>

#include <algorithm>
#include <numbers>
#include <stdexcept>

namespace ridgeline {
namespace {

Eigen::Vector3d ToEigen(const Vector3& a) { return {a.x, a.y, a.z}; }

Eigen::Quaterniond RotationOf(const Attitude& attitude) {
  constexpr double kRadians = std::numbers::pi / 180;
  return Eigen::AngleAxisd((90 - attitude.heading_deg) * kRadians, Eigen::Vector3d::UnitZ()) *
         Eigen::AngleAxisd(-attitude.pitch_deg * kRadians, Eigen::Vector3d::UnitY()) *
         Eigen::AngleAxisd(attitude.roll_deg * kRadians, Eigen::Vector3d::UnitX());
}

fcl::CollisionObjectd ObjectOf(const Entity& entity, double t, const Vector3& origin) {
  const auto [radius_m, length_m, width_m, height_m] = entity.size;
  Eigen::Quaterniond rotation =
      RotationOf(entity.attitude)
          .slerp(t, RotationOf(entity.end_attitude.value_or(entity.attitude)));
  std::shared_ptr<fcl::CollisionGeometryd> shape;
  if (entity.shape == BodyShape::kSphere) {
    shape = std::make_shared<fcl::Sphered>(radius_m);
  } else if (entity.shape == BodyShape::kBox) {
    shape = std::make_shared<fcl::Boxd>(length_m, width_m, height_m);
  } else if (entity.shape == BodyShape::kCylinder) {
    shape = std::make_shared<fcl::Cylinderd>(radius_m, height_m);
    rotation.setIdentity();
  } else {
    shape = std::make_shared<fcl::Capsuled>(radius_m, std::fmax(length_m, height_m) - 2 * radius_m);
    // FCL's stands upright.
    if (length_m > 0) rotation *= RotationOf({.heading_deg = 90, .pitch_deg = 90});
  }
  const Vector3 centre = Between(entity.from, entity.to.value_or(entity.from), t) - origin;
  return {shape, rotation.toRotationMatrix(), ToEigen(centre)};
}

}  // namespace

std::optional<double> FclSignedDistance(const Entity& a, const Entity& b, double t) {
  const fcl::CollisionObjectd one = ObjectOf(a, t, a.from);
  const fcl::CollisionObjectd other = ObjectOf(b, t, a.from);
  fcl::DistanceRequestd request;
  request.enable_signed_distance = true;
  request.distance_tolerance = 1e-7;
  fcl::DistanceResultd result;
  try {
    fcl::distance(&one, &other, request, result);
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
  return result.min_distance;
}

struct FclSpheres::Objects {
  std::vector<fcl::CollisionObjectd> spheres;
  std::vector<fcl::CollisionObjectd*> pointers;
};

FclSpheres::FclSpheres(std::span<const Entity> spheres) : objects_(std::make_unique<Objects>()) {
  objects_->spheres.reserve(spheres.size());
  for (const Entity& sphere : spheres) {
    objects_->pointers.push_back(
        &objects_->spheres.emplace_back(ObjectOf(sphere, 0, spheres[0].from)));
  }
}

FclSpheres::~FclSpheres() = default;

std::vector<PeerContact> FclSpheres::Collide() const {
  struct Search {
    const fcl::CollisionObjectd* first;
    fcl::CollisionRequestd request{1, /*enable_contact_=*/true};
    fcl::CollisionResultd result;
    std::vector<PeerContact> contacts;
  } search{objects_->spheres.data()};
  fcl::DynamicAABBTreeCollisionManager_Array<double> tree;
  tree.tree_init_level = 2;  // by Morton codes, which is its quickest
  tree.registerObjects(objects_->pointers);
  tree.collide(&search, [](fcl::CollisionObjectd* a, fcl::CollisionObjectd* b, void* data) {
    auto& [first, request, result, contacts] = *static_cast<Search*>(data);
    result.clear();
    if (fcl::collide(a, b, request, result) > 0) {
      contacts.push_back({{static_cast<uint32_t>(std::min(a, b) - first), ContactKind::kEntity,
                           static_cast<uint32_t>(std::max(a, b) - first)},
                          result.getContact(0).penetration_depth});
    }
    return false;
  });
  return std::move(search.contacts);
}

}  // namespace ridgeline
