#include "loadtest/bench/jolt_peer.h"

// Its other headers need this one first.
#include <Jolt/Jolt.h>
//
#include <Jolt/Core/Factory.h>
#include <Jolt/Physics/Body/BodyCreationSettings.h>
#include <Jolt/Physics/Collision/BroadPhase/BroadPhaseLayerInterfaceTable.h>
#include <Jolt/Physics/Collision/CollisionCollectorImpl.h>
#include <Jolt/Physics/Collision/CollisionDispatch.h>
#include <Jolt/Physics/Collision/Shape/BoxShape.h>
#include <Jolt/Physics/Collision/Shape/ConvexHullShape.h>
#include <Jolt/Physics/Collision/Shape/MeshShape.h>
#include <Jolt/Physics/Collision/Shape/SphereShape.h>
#include <Jolt/Physics/PhysicsSystem.h>
#include <Jolt/RegisterTypes.h>

#include <mutex>
#include <numbers>

#include "loadtest/bench/threads.h"

namespace ridgeline::bench {
namespace {

constexpr float kConvexRadiusM = 0.04F;

JPH::Vec3 ToJolt(const Vector3& a) {
  return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)};
}

// Null for one that is too thin for it.
JPH::ShapeRefC ShapeOf(const SolidMesh& solid, const Vector3& middle) {
  JPH::Array<JPH::Vec3> points;
  for (const Vector3& point : solid.points) points.push_back(ToJolt(point - middle));
  JPH::TriangleList triangles;
  for (size_t i = 0; !solid.is_convex && i < points.size(); i += 3)
    triangles.emplace_back(points[i], points[i + 1], points[i + 2]);
  const JPH::Shape::ShapeResult made = solid.is_convex
                                           ? JPH::ConvexHullShapeSettings(points, 0).Create()
                                           : JPH::MeshShapeSettings(triangles).Create();
  return made.IsValid() ? made.Get() : nullptr;
}

JPH::ShapeRefC ShapeOf(const Entity& entity) {
  const auto [radius_m, length_m, width_m, height_m] = entity.size;
  if (entity.shape == BodyShape::kSphere) return new JPH::SphereShape(static_cast<float>(radius_m));
  return new JPH::BoxShape(ToJolt(0.5 * Vector3{length_m, width_m, height_m}), kConvexRadiusM);
}

JPH::Quat RotationOf(const Entity& entity) {
  if (entity.shape == BodyShape::kSphere) return JPH::Quat::sIdentity();
  const auto [heading_deg, pitch_deg, roll_deg] = entity.attitude;
  return JPH::Quat::sEulerAngles(
      ToJolt(std::numbers::pi / 180 * Vector3{roll_deg, -pitch_deg, 90 - heading_deg}));
}

void AddContact(const JPH::Body& entity, ContactKind kind, const JPH::Body& other,
                std::vector<PeerContact>& contacts) {
  JPH::CollideShapeSettings settings;
  // A body's middle may be inside the mesh whose wall it touches.
  settings.mBackFaceMode = JPH::EBackFaceMode::CollideWithBackFaces;
  JPH::ClosestHitCollisionCollector<JPH::CollideShapeCollector> deepest;
  const JPH::Vec3 back = -entity.GetCenterOfMassPosition();
  JPH::CollisionDispatch::sCollideShapeVsShape(
      entity.GetShape(), other.GetShape(), JPH::Vec3::sOne(), JPH::Vec3::sOne(),
      entity.GetCenterOfMassTransform().PostTranslated(back),
      other.GetCenterOfMassTransform().PostTranslated(back), {}, {}, settings, deepest);
  if (!deepest.HadHit()) return;
  contacts.push_back({{static_cast<uint32_t>(entity.GetUserData()), kind,
                       static_cast<uint32_t>(other.GetUserData())},
                      deepest.mHit.mPenetrationDepth});
}

}  // namespace

using Near = JPH::AllHitCollisionCollector<JPH::CollideShapeBodyCollector>;

// Bodies in a tree of their own, so that rebuilding the entities' leaves the solids' alone.
class BodyTree {
 public:
  explicit BodyTree(size_t bodies) {
    layers_.MapObjectToBroadPhaseLayer(0, JPH::BroadPhaseLayer(0));
    system_.Init(bodies + 1, 1, 1, 1, layers_, any_layer_, any_pair_);
  }

  const std::vector<JPH::Body*>& bodies() const { return bodies_; }

  void Create(const JPH::Shape* shape, uint32_t number, JPH::Vec3 position) {
    JPH::BodyCreationSettings settings(shape, position, JPH::Quat::sIdentity(),
                                       JPH::EMotionType::Static, 0);
    settings.mUserData = number;
    bodies_.push_back(editor().CreateBody(settings));
  }

  void Move(size_t index, JPH::Vec3 position, JPH::Quat rotation) {
    editor().SetPositionAndRotation(bodies_[index]->GetID(), position, rotation,
                                    JPH::EActivation::DontActivate);
  }

  // Moving a body only widens its nodes.
  void Rebuild() {
    if (bodies_.empty()) return;
    if (bodies_[0]->IsInBroadPhase()) return system_.OptimizeBroadPhase();
    JPH::BodyIDVector ids;
    for (const JPH::Body* body : bodies_) ids.push_back(body->GetID());
    const auto count = static_cast<int>(ids.size());
    editor().AddBodiesFinalize(ids.data(), count, editor().AddBodiesPrepare(ids.data(), count),
                               JPH::EActivation::DontActivate);
  }

  template <typename Visit>
  void ForEachNear(const JPH::Body& body, Near& near, Visit visit) const {
    near.Reset();
    system_.GetBroadPhaseQuery().CollideAABox(body.GetWorldSpaceBounds(), near);
    for (const JPH::BodyID id : near.mHits) visit(*bodies_[id.GetIndex()]);
  }

 private:
  JPH::BodyInterface& editor() { return system_.GetBodyInterfaceNoLock(); }

  JPH::BroadPhaseLayerInterfaceTable layers_{1, 1};
  JPH::ObjectVsBroadPhaseLayerFilter any_layer_;
  JPH::ObjectLayerPairFilter any_pair_;
  JPH::PhysicsSystem system_;
  std::vector<JPH::Body*> bodies_;
};

struct JoltPeer::State {
  State(size_t solid_count, std::span<const Entity> all)
      : origin(all[0].from), solids(solid_count), entities(all.size()) {}

  const Vector3 origin;
  BodyTree solids;
  BodyTree entities;
};

JoltPeer::JoltPeer(std::span<const SolidMesh> solids, std::span<const Entity> entities) {
  static std::once_flag is_registered;
  std::call_once(is_registered, [] {
    JPH::RegisterDefaultAllocator();
    JPH::Factory::sInstance = new JPH::Factory;
    JPH::RegisterTypes();
  });
  state_ = std::make_unique<State>(solids.size(), entities);
  for (const SolidMesh& solid : solids) {
    // Each solid's own middle is its origin, which keeps floats precise.
    const Aabb box = AabbOf(solid.points);
    const Vector3 middle = 0.5 * (box.low + box.high);
    if (const JPH::ShapeRefC shape = ShapeOf(solid, middle))
      state_->solids.Create(shape, solid.feature, ToJolt(middle - state_->origin));
  }
  state_->solids.Rebuild();
  for (uint32_t row = 0; row < entities.size(); ++row)
    state_->entities.Create(ShapeOf(entities[row]), row, JPH::Vec3::sZero());
}

JoltPeer::~JoltPeer() = default;

std::vector<PeerContact> JoltPeer::Collide(std::span<const Entity> entities, int threads) {
  for (size_t i = 0; i < entities.size(); ++i)
    state_->entities.Move(i, ToJolt(entities[i].from - state_->origin), RotationOf(entities[i]));
  state_->entities.Rebuild();

  std::vector<PeerContact> contacts;
  std::mutex mutex;
  const auto search = [&](size_t begin, size_t end) {
    Near near;
    std::vector<PeerContact> own;
    for (const JPH::Body* body : std::span(state_->entities.bodies()).subspan(begin, end - begin)) {
      state_->solids.ForEachNear(*body, near, [&](const JPH::Body& solid) {
        AddContact(*body, ContactKind::kFeature, solid, own);
      });
      state_->entities.ForEachNear(*body, near, [&](const JPH::Body& other) {
        if (other.GetUserData() > body->GetUserData())
          AddContact(*body, ContactKind::kEntity, other, own);
      });
    }
    const std::scoped_lock lock(mutex);
    contacts.insert(contacts.end(), own.begin(), own.end());
  };
  constexpr size_t kBodiesAtOnce = 128;
  threads == 1 ? search(0, entities.size())
               : InParallel(threads, entities.size(), kBodiesAtOnce, search);
  return contacts;
}

}  // namespace ridgeline::bench
