#include "terrain/ground/walk.h"

namespace ridgeline {
namespace {

class PieceWalk {
 public:
  PieceWalk(const Vector3& from, const Vector3& to,
            absl::FunctionRef<void(const GroundPiece&)> visit)
      : walk_(from, to, /*backward=*/false, *this), visit_(visit) {}

  bool Walk(std::span<const Layer> layers, const Interval& interval) {
    return walk_.Walk(layers, interval);
  }

  bool Follow(const Sheet& sheet, const Chord& chord, std::span<const Layer> later) {
    WalkChord(sheet, chord, [&](const GroundPiece& piece) {
      if (piece.is_void()) {
        Walk(later, {piece.begin, piece.end});
      } else {
        visit_(piece);
      }
    });
    return false;
  }
  bool Leave(const Interval& part) {
    visit_({part.begin, part.end, NAN, NAN});
    return false;
  }
  static bool Skips(const Sheet& /*sheet*/, const Chord& /*run*/) { return false; }

 private:
  LayerWalk<PieceWalk> walk_;
  const absl::FunctionRef<void(const GroundPiece&)> visit_;
};

}  // namespace

void WalkLayers(std::span<const Layer> layers, const Vector3& from, const Vector3& to,
                const Interval& interval, absl::FunctionRef<void(const GroundPiece&)> visit) {
  PieceWalk(from, to, visit).Walk(layers, interval);
}

}  // namespace ridgeline
