#include "loadtest/solid_meshes.h"

#include <geos_c.h>

#include <cmath>
#include <memory>
#include <numbers>

#include "terrain/features/volume.h"
#include "terrain/ground/ground_range.h"
#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

// How far a solid with no bottom reaches under its lowest ground.
constexpr double kFoundationM = 10;

// Three corners for each triangle of an outline and the holes that follow it.
std::vector<Vector3> Triangulate(std::span<const Path> rings) {
  const std::unique_ptr<GEOSContextHandle_HS, decltype(&GEOS_finish_r)> context(GEOS_init_r(),
                                                                                GEOS_finish_r);
  GEOSContextHandle_t geos = context.get();
  std::vector<GEOSGeometry*> made;
  for (const Path ring : rings) {
    made.push_back(GEOSGeom_createLinearRing_r(
        geos, GEOSCoordSeq_copyFromBuffer_r(geos, &ring[0].x, ring.size(), 1, 0)));
  }
  GEOSGeometry* polygon = GEOSGeom_createPolygon_r(geos, made[0], made.data() + 1, made.size() - 1);
  GEOSGeometry* triangles = GEOSConstrainedDelaunayTriangulation_r(geos, polygon);
  std::vector<Vector3> corners;
  for (int i = 0; triangles != nullptr && i < GEOSGetNumGeometries_r(geos, triangles); ++i) {
    const GEOSCoordSequence* ring = GEOSGeom_getCoordSeq_r(
        geos, GEOSGetExteriorRing_r(geos, GEOSGetGeometryN_r(geos, triangles, i)));
    for (int j = 0; j < 3; ++j) {
      Vector3& corner = corners.emplace_back();
      GEOSCoordSeq_getXY_r(geos, ring, j, &corner.x, &corner.y);
    }
  }
  GEOSGeom_destroy_r(geos, triangles);
  GEOSGeom_destroy_r(geos, polygon);
  return corners;
}

bool IsConvex(Path ring) {
  for (size_t i = 1; i < ring.size(); ++i) {
    const Vector3& next = ring[i + 1 == ring.size() ? 1 : i + 1];
    if (PlanCross(ring[i] - ring[i - 1], next - ring[i]) < 0) return false;
  }
  return true;
}

class Mesher {
 public:
  Mesher(const World& world, BvhItem item)
      : ground_(world.ground()),
        set_(world.features()),
        index_(item.index),
        volume_(VolumeOf(set_, item, Substance::kSolid)),
        foundation_m_(GroundUnder(ground_, PlanAabbOf(set_, item)).lowest_m - kFoundationM) {}

  void AddTo(std::vector<SolidMesh>& meshes) const {
    if (volume_.is_polygon) return meshes.push_back(Prism());
    if (!volume_.is_draped()) return meshes.push_back(Stadium(volume_.from, volume_.to));
    WalkSegment(ground_, volume_.from, volume_.to, {}, [&](const GroundPiece& piece) {
      if (piece.is_void()) return;
      meshes.push_back(Stadium(Between(volume_.from, volume_.to, piece.begin),
                               Between(volume_.from, volume_.to, piece.end)));
    });
  }

 private:
  double BaseAt(const Vector3& at) const {
    return volume_.is_draped() ? ground_.HeightNearest(at) : volume_.BaseAt(at);
  }
  Vector3 Top(const Vector3& at) const { return {at.x, at.y, BaseAt(at) + volume_.top_m}; }
  Vector3 Bottom(const Vector3& at) const {
    return {at.x, at.y,
            volume_.bottom_m == -HUGE_VAL ? foundation_m_ : BaseAt(at) + volume_.bottom_m};
  }

  SolidMesh Stadium(const Vector3& from, const Vector3& to) const {
    const double radius_m = volume_.radius_m;
    const int sides = static_cast<int>(
        std::ceil(std::numbers::pi / 2 / std::acos(std::max(1 - kFacetErrorM / radius_m, 0.0))));
    const Vector3 ahead = PlanDirection(to - from);
    SolidMesh mesh{index_, true};
    for (int i = 0; i <= sides; ++i) {
      const double angle = std::numbers::pi * i / sides;
      const Vector3 out = radius_m * (std::sin(angle) * ahead + std::cos(angle) * LeftOf(ahead));
      for (const Vector3& at : {to + out, from - out}) {
        mesh.points.insert(mesh.points.end(), {Top(at), Bottom(at)});
      }
    }
    return mesh;
  }

  SolidMesh Prism() const {
    std::vector<Path> rings;
    for (const PathRange& ring : set_.PathsOf(*volume_.feature)) {
      rings.push_back(set_.VerticesOf(ring));
    }
    SolidMesh mesh{index_, rings.size() == 1 && IsConvex(rings[0])};
    std::vector<Vector3>& points = mesh.points;
    for (const Path ring : rings) {
      for (size_t i = 1; i < ring.size(); ++i) {
        const Vector3& a = ring[i - 1];
        const Vector3& b = ring[i];
        points.insert(points.end(), {Top(a), Bottom(a)});
        if (!mesh.is_convex) points.insert(points.end(), {Top(b), Bottom(a), Bottom(b), Top(b)});
      }
    }
    for (size_t first = 0, end = 1; first < rings.size() && !mesh.is_convex; first = end++) {
      while (end < rings.size() && SignedArea(rings[end]) < 0) ++end;
      const std::vector<Vector3> corners =
          Triangulate(std::span(rings).subspan(first, end - first));
      for (const Vector3& corner : corners) points.push_back(Top(corner));
      if (volume_.bottom_m == -HUGE_VAL) continue;
      for (const Vector3& corner : corners) points.push_back(Bottom(corner));
    }
    return mesh;
  }

  const Ground& ground_;
  const FeatureSet& set_;
  const uint32_t index_;
  const Volume volume_;
  const double foundation_m_;
};

}  // namespace

std::vector<SolidMesh> MeshSolids(const World& world) {
  const FeatureSet& set = world.features();
  std::vector<SolidMesh> meshes;
  for (uint32_t i = 0; i < set.size(); ++i) {
    if (HasVolumes(set[i], Substance::kSolid)) {
      ForEachItem(set, i, [&](BvhItem item) { Mesher(world, item).AddTo(meshes); });
    } else if (set[i].shape == Shape::kMesh) {
      SolidMesh& mesh = meshes.emplace_back(i, false);
      for (const Triangle& triangle : set.TrianglesOf(set[i])) {
        for (const Vector3& corner : set.CornersOf(triangle)) mesh.points.push_back(corner);
      }
    }
  }
  std::erase_if(meshes, [](const SolidMesh& mesh) {
    return mesh.points.empty() || !std::ranges::all_of(mesh.points, &Vector3::is_finite);
  });
  return meshes;
}

}  // namespace ridgeline
