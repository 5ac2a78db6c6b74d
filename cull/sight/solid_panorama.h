// A SolidPanorama sorts the solids round one eye by bearing and distance, so that each of a
// scanning sensor's rays finds the few that it may meet with no search of a tree.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "geometry/sectors.h"
#include "terrain/sight_line.h"
#include "terrain/world.h"

namespace ridgeline {

class SolidPanorama {
 public:
  // How near a thing comes within one sector, and the climb, in metres a metre, above which a line
  // passes over it.
  struct Extent {
    float near_m = HUGE_VALF;
    float climb = -HUGE_VALF;
  };
  struct Solid : Extent {
    float climb_from_here;  // the greatest, of this one and those beyond it
    BvhItem item;
  };

  // What one line may meet. Fractions are of that line.
  class Ahead {
   public:
    bool HasTriangles(double within) const { return Meets(triangles_, within); }
    bool IsClear(double within) const { return !Reaches(*next_, within) && !HasTriangles(within); }

    // As a search of the tree of solids.
    template <typename Visit>
    void Search(double within, Visit visit) const {
      for (const Solid* solid = next_; Reaches(*solid, within); ++solid) {
        if (climb_ <= solid->climb) within = std::min(within, visit(solid->item));
      }
    }

   private:
    friend SolidPanorama;

    bool Meets(const Extent& extent, double within) const {
      return extent.near_m <= within * length_m_ && climb_ <= extent.climb;
    }
    bool Reaches(const Solid& solid, double within) const {
      return Meets({solid.near_m, solid.climb_from_here}, within);
    }

    const Solid* next_;
    Extent triangles_;
    double length_m_;
    double climb_;
  };

  // What it may hold, for each of the lines that it is made for.
  static constexpr size_t kBytesPerLine = 2 * sizeof(Solid);

  // For lines of up to `reach_m` in plan. Empty if so few would not repay it.
  static std::optional<SolidPanorama> Of(const World& world, const Vector3& eye, double reach_m,
                                         ClassMask classes, size_t lines);

  // Curvature only lifts a line from the climb that it sets out at.
  Ahead Along(const SightLine& line) const {
    const Vector3 step = line.to - line.from;
    const Sector& sector = sectors_[SectorOf(step)];
    Ahead ahead;
    ahead.length_m_ = std::max(PlanLength(step), 1e-12);
    ahead.climb_ = (step.z - line.sag_m) / ahead.length_m_;
    ahead.triangles_ = sector.triangles;
    ahead.next_ = &solids_[sector.first_solid];
    while (ahead.climb_ > ahead.next_->climb && ahead.climb_ <= ahead.next_->climb_from_here)
      ++ahead.next_;
    return ahead;
  }

 private:
  class Builder;

  struct Sector {
    uint32_t first_solid = 0;
    Extent triangles;  // all the opaque ones together
  };

  std::vector<Sector> sectors_;
  // A sector's are nearest first, and end with one that is never reached.
  std::vector<Solid> solids_;
};

}  // namespace ridgeline
