// Cuts a segment of the working frame into chords: parts that are each straight on one sheet.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>

#include "geometry/interval.h"
#include "geometry/plan.h"
#include "terrain/ground/ground.h"

namespace ridgeline {

// Over `part` of the segment, it runs as the line between these two would over the whole.
struct Chord {
  GridPoint At(double t) const {
    return {from.u + t * (to.u - from.u), from.v + t * (to.v - from.v),
            from.z + t * (to.z - from.z)};
  }
  // The part that is over a layer, with its rim and as much again for rounding.
  Interval WhereOver(const Layer& layer) const {
    const GridBox box = layer.window.Grown(2 * layer.sheet->map().rim_cells());
    return part.Within(WhereBetween(from.u, to.u - from.u, box.west, box.east))
        .Within(WhereBetween(from.v, to.v - from.v, box.north, box.south));
  }

  GridPoint from;
  GridPoint to;
  Interval part;
};

// The equal chords of a segment on one sheet. They depend on nothing else, so every walk along the
// segment, or a part of it, finds the same ground.
class Chords {
 public:
  Chords(const SheetMap& map, const Vector3& from, const Vector3& to)
      : map_(map), from_(from), to_(to) {
    constexpr double kMaxChords = 1 << 20;
    const Aabb& box = map.box();
    near_ = near_.Within(WhereBetween(from.x, to.x - from.x, box.low.x, box.high.x))
                .Within(WhereBetween(from.y, to.y - from.y, box.low.y, box.high.y));
    if (near_.empty()) return;
    const double length_m = PlanLength(to - from) * (near_.end - near_.begin);
    count_ =
        1 + static_cast<int>(std::fmin(std::sqrt(map.BowOver(length_m) / kChordCells), kMaxChords));
  }

  // None if the segment misses the sheet's box.
  int count() const { return count_; }
  // The first that may meet an interval, and the one after the last.
  std::array<int, 2> Meeting(const Interval& interval) const {
    if (count_ <= 1) return {0, count_};
    const auto number = [this](double t, double shift) {
      return static_cast<int>(std::clamp<double>(
          (t - near_.begin) / (near_.end - near_.begin) * count_ + shift, 0, count_));
    };
    return {number(interval.begin, -1e-6), number(interval.end, 1 + 1e-6)};
  }

  // Where chord `number` begins, and the one before it ends.
  struct Knot {
    double t;
    GridPoint at;
  };
  Knot KnotOf(int number) const {
    const double t =
        number == count_ ? near_.end : near_.begin + (near_.end - near_.begin) * number / count_;
    return {t, map_.ToGrid(t == 1 ? to_ : ridgeline::Between(from_, to_, t))};
  }
  // Takes the two in either order.
  Chord Between(Knot first, Knot last) const {
    if (last.t < first.t) std::swap(first, last);
    const double per_t = last.t > first.t ? 1 / (last.t - first.t) : 0;
    const double du = (last.at.u - first.at.u) * per_t;
    const double dv = (last.at.v - first.at.v) * per_t;
    return {{first.at.u - first.t * du, first.at.v - first.t * dv, from_.z},
            {last.at.u + (1 - last.t) * du, last.at.v + (1 - last.t) * dv, to_.z},
            {first.t, last.t}};
  }

 private:
  const SheetMap& map_;
  const Vector3 from_;
  const Vector3 to_;
  Interval near_;
  int count_ = 0;
};

// Takes a visitor along a segment, in order, to each layer in turn where the earlier ones are not.
// The visitor's functions return true to stop it:
//
//   // `later` are for any voids that it finds there.
//   bool Follow(const Sheet&, const Chord&, std::span<const Layer> later);
//   bool Leave(const Interval& off_every_layer);
//   // Whether it needs nothing of a run of chords, which keep within a cell of this one.
//   bool Skips(const Sheet&, const Chord&);
template <typename Visitor>
class LayerWalk {
 public:
  LayerWalk(const Vector3& from, const Vector3& to, bool backward, Visitor& visitor)
      : from_(from), to_(to), backward_(backward), visitor_(visitor) {}

  bool Walk(std::span<const Layer> layers, const Interval& interval) {
    if (layers.empty()) return visitor_.Leave(interval);
    Progress progress{layers, interval, backward_ ? interval.end : interval.begin};
    const SheetMap& map = layers[0].sheet->map();
    const bool stopped = map.is_aligned()
                             ? Follow({map.ToGrid(from_), map.ToGrid(to_), {}}, progress)
                             : FollowChords(map, progress);
    if (stopped) return true;
    if (!progress.has_begun) return Walk(layers.subspan(1), interval);
    return CatchUp(backward_ ? interval.begin : interval.end, progress);
  }

 private:
  struct Progress {
    std::span<const Layer> layers;
    Interval interval;
    double reached;
    bool has_begun = false;
  };

  // Leaves to the later layers what lies between the last part and the next.
  bool CatchUp(double t, const Progress& progress) {
    return t != progress.reached &&
           Walk(progress.layers.subspan(1),
                {std::min(t, progress.reached), std::max(t, progress.reached)});
  }

  bool Reach(const Interval& part, Progress& progress) {
    const bool stopped = CatchUp(backward_ ? part.end : part.begin, progress);
    progress.reached = backward_ ? part.begin : part.end;
    progress.has_begun = true;
    return stopped;
  }

  static bool Counts(const Interval& part, const Progress& progress) {
    return part.begin < part.end || (part == progress.interval && !progress.has_begun);
  }

  bool Follow(Chord chord, Progress& progress) {
    chord.part = chord.WhereOver(progress.layers[0]).Within(progress.interval);
    if (!Counts(chord.part, progress)) return false;
    return Reach(chord.part, progress) ||
           visitor_.Follow(*progress.layers[0].sheet, chord, progress.layers.subspan(1));
  }

  bool FollowChords(const SheetMap& map, Progress& progress) {
    constexpr int kRun = 8;
    const Chords chords(map, from_, to_);
    auto [next, last] = chords.Meeting(progress.interval);
    if (next >= last) return false;
    if (backward_) std::swap(next, last);
    const int step = backward_ ? -1 : 1;
    for (Chords::Knot knot = chords.KnotOf(next); next != last;) {
      const int run_end = next + step * std::min(kRun, std::abs(last - next));
      const Chords::Knot end = chords.KnotOf(run_end);
      if (Chord run = chords.Between(knot, end);
          run_end != next + step && visitor_.Skips(*progress.layers[0].sheet, run)) {
        run.part = run.part.Within(progress.interval);
        if (Counts(run.part, progress) && Reach(run.part, progress)) return true;
        next = run_end;
        knot = end;
      }
      while (next != run_end) {
        next += step;
        const Chords::Knot before =
            std::exchange(knot, next == run_end ? end : chords.KnotOf(next));
        if (Follow(chords.Between(before, knot), progress)) return true;
      }
    }
    return false;
  }

  const Vector3 from_;
  const Vector3 to_;
  const bool backward_;
  Visitor& visitor_;
};

}  // namespace ridgeline
