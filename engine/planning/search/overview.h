// Overview: a coarse picture of the country between two far ends, which guesses what it costs to
// get from one to any place and on to the other. It knows hills, forests, ways and threats, and no
// obstacle. A search that it guides keeps to the likely valleys, and still goes wherever it must.
#pragma once

#include <array>
#include <cstdint>
#include <queue>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "base/grid.h"
#include "cpu_exact/route/mover.h"
#include "engine/planning/evaluator.h"
#include "terrain/world.h"

namespace ridgeline {

class Overview {
 public:
  // The ends are on the terrain, and apart.
  Overview(const World& world, const Mover& mover, const Vector3& start, const Vector3& goal);

  // Before it is asked anything.
  absl::Status MarkThreats(Evaluator& evaluator);

  double SecondsFromStart(const Vector3& place) { return SecondsAt(waves_[0], place); }
  double SecondsToGoal(const Vector3& place) { return SecondsAt(waves_[1], place); }

  size_t bytes() const { return marks_.values().size() * (sizeof(Mark) + 4 * sizeof(float)); }

 private:
  // A point of the lattice. With a way nearby, it has the way's height and speed.
  struct Mark {
    float height_m = 0;  // NaN over a void
    float speed_m_per_s = 0;
    float way_off = HUGE_VALF;  // the square of the way's distance, in steps
    float dearness = 1;         // what a second there costs
  };
  using Point = std::pair<int16_t, int16_t>;  // a column and a row
  struct ShortCut {
    Point to;
    std::array<float, 2> costs_s;  // to there, and back
  };
  struct Waiting {
    bool operator<(const Waiting& other) const { return cost_s > other.cost_s; }

    float cost_s;
    Point point;
  };
  // Dijkstra's search from one end, which goes only as far as it is asked about.
  struct Wave {
    void Reach(Point point, float cost_s) {
      if (cost_s >= costs_s(point.first, point.second)) return;
      costs_s(point.first, point.second) = cost_s;
      front.push({cost_s, point});
    }

    bool is_backward = false;
    Grid<float> costs_s;
    std::priority_queue<Waiting> front;
  };

  Point NearestTo(const Vector3& place) const;
  Vector3 ToSteps(const Vector3& place) const;
  void MarkGround();
  void MarkFeatures(const Aabb& area);
  void MarkCover(Cover kind);
  void MarkForest(const Feature& forest);
  void MarkSegment(BvhItem segment, const Aabb& area, float speed_m_per_s);
  void MarkDeck(const Feature& deck, float speed_m_per_s);
  void MarkWay(const Vector3& place, float speed_m_per_s);
  float SecondsOver(const Mark& from, const Mark& to, double run_m) const;
  void Spread(Wave& wave) const;
  double SecondsAt(Wave& wave, const Vector3& place) const;

  const World& world_;
  const Mover& mover_;
  const double step_m_;
  Vector3 origin_;
  Grid<Mark> marks_;
  absl::flat_hash_map<Point, std::vector<ShortCut>> short_cuts_;
  std::array<Wave, 2> waves_;
  size_t work_ = 0;
};

}  // namespace ridgeline
