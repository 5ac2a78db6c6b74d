#include "loadtest/bench/coal_peer.h"

#include <coal/broadphase/broadphase_dynamic_AABB_tree_array.h>
#include <coal/collision.h>
#include <coal/shape/geometric_shapes.h>

#include <algorithm>
#include <utility>

namespace ridgeline::bench {
namespace {

struct ContactCollector final : coal::CollisionCallBackBase {
  bool collide(coal::CollisionObject* a, coal::CollisionObject* b) override {
    result.clear();
    if (coal::collide(a, b, request, result) > 0) {
      // Its depth is a signed distance.
      contacts.push_back({{static_cast<uint32_t>(std::min(a, b) - first), ContactKind::kEntity,
                           static_cast<uint32_t>(std::max(a, b) - first)},
                          -result.getContact(0).penetration_depth});
    }
    return false;
  }

  const coal::CollisionObject* first = nullptr;
  coal::CollisionRequest request{coal::CONTACT, 1};
  coal::CollisionResult result;
  std::vector<PeerContact> contacts;
};

}  // namespace

struct CoalSpheres::Objects {
  std::vector<coal::CollisionObject> spheres;
  std::vector<coal::CollisionObject*> pointers;
};

CoalSpheres::CoalSpheres(std::span<const Entity> spheres) : objects_(std::make_unique<Objects>()) {
  objects_->spheres.reserve(spheres.size());
  for (const Entity& sphere : spheres) {
    const auto [x, y, z] = sphere.from - spheres[0].from;
    objects_->pointers.push_back(
        &objects_->spheres.emplace_back(std::make_shared<coal::Sphere>(sphere.size.radius_m),
                                        coal::Transform3s(coal::Vec3s(x, y, z))));
  }
}

CoalSpheres::~CoalSpheres() = default;

std::vector<PeerContact> CoalSpheres::Collide() const {
  ContactCollector collector;
  collector.first = objects_->spheres.data();
  coal::DynamicAABBTreeArrayCollisionManager tree;
  tree.tree_init_level = 2;  // by Morton codes, which is its quickest
  tree.registerObjects(objects_->pointers);
  tree.collide(&collector);
  return std::move(collector.contacts);
}

}  // namespace ridgeline::bench
