#include "cpu_exact/collision/ground_pieces.h"

#include <algorithm>
#include <utility>

#include "terrain/ground/faces.h"

namespace ridgeline {
namespace {

void TakeColumnUnder(const GroundFace& face, const PieceSearch& search, TakePiece take) {
  const Vector3 up = face.Up();
  const Vector3 drop{0, 0, search.DropOf(up)};
  if (search.StaysBefore(up, face.corners[0] - drop)) return;
  Aabb box = AabbOf(face.corners);
  box.high.z -= drop.z;
  const double lowest_m = std::exchange(box.low.z, -HUGE_VAL) - drop.z;
  if (search.EntryInto(box) == HUGE_VAL) return;
  ConvexPiece piece{.up = up, .lowered_m = drop.z};
  const double bottom_m = std::min(search.BottomUnder(box.high.z), lowest_m);
  for (const Vector3& corner : face.corners) {
    piece.still.start.corners.push_back(corner - drop);
    piece.still.start.corners.push_back({corner.x, corner.y, bottom_m});
  }
  piece.still.centre = search.body.centre - up;
  take(piece);
}

}  // namespace

void ForEachGroundPiece(const World& world, const PieceSearch& search, TakePiece take) {
  const Aabb bounds = search.Bounds();
  if (bounds.low.z + search.origin.z > world.ground().highest_m()) return;
  const auto rank = [&search](const Aabb& box) {
    const Vector3& centre = search.body.centre;
    Vector3 nearest = box.Clamp(centre);
    nearest.z = std::min(centre.z, box.high.z);
    return std::pair(search.EntryInto(box), Length(nearest - centre));
  };
  WalkFaces(world.ground(), bounds, search.origin, rank,
            [&](const GroundFace& face) { TakeColumnUnder(face, search, take); });
}

}  // namespace ridgeline
