// A Skyline is the horizon of the ground that a sweep has passed. Each of many narrow sectors has
// bounds on it, which settle most targets, and the crests between those bounds, for the rest.
//
// Positions count sectors, and a climb is a rise over the distance along the sweep's axis.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "cull/sight/verdict.h"

namespace ridgeline {

// An edge of the ground as the eye has it, which is straight in these terms.
struct Crest {
  double ClimbAt(double position) const {
    return begin_climb + rate * (std::clamp(position, begin, end) - begin);
  }
  double GreatestOver(double first, double last) const { return ClimbAt(rate > 0 ? last : first); }
  // That it surely reaches.
  double LeastOver(double first, double last) const {
    return ClimbAt(rate > 0 ? first : last) - slack;
  }

  double begin, end;
  double begin_climb, rate;
  double slack;
  double far_m;  // along the axis, to its further end
};

class Skyline {
 public:
  explicit Skyline(int sectors)
      : last_(sectors - 1), sectors_(sectors), joints_(sectors), groups_(last_ / kGroup + 1) {}

  // Each crest that begins before a target must have been listed. Those that end before it may
  // also have raised the floor.
  void List(const Crest& crest) {
    int listed_in = -1;
    for (int i = SectorOf(crest.begin), last = SectorOf(crest.end); i <= last; ++i) {
      const double climb = crest.GreatestOver(i, i + 1);
      if (climb < sectors_[i].floor) continue;
      sectors_[i].ceiling = std::max(sectors_[i].ceiling, climb);
      if (listed_in == i / kGroup) continue;
      if (listed_in < 0) crests_.push_back(crest);
      listed_in = i / kGroup;
      const uint32_t older = groups_[listed_in].newest;
      entries_.push_back(
          {static_cast<uint32_t>(crests_.size() - 1), older,
           std::max(entries_[older].greatest, crest.GreatestOver(i - 1, i + kGroup + 1))});
      groups_[listed_in].newest = entries_.size() - 1;
    }
  }

  void RaiseFloor(const Crest& crest) {
    for (int i = SectorOf(crest.begin), last = SectorOf(crest.end); i <= last; ++i) {
      const double climb = crest.LeastOver(i, i + 1);
      if (climb <= sectors_[i].floor) continue;
      const bool spans = crest.begin <= i && crest.end >= i + 1;
      sectors_[i].floor = std::max(sectors_[i].floor, spans ? climb : Join(i, crest, climb));
      groups_[i / kGroup].has_risen = true;
    }
  }

  Verdict Judge(double position, double climb, double distance_m) const {
    const Sector& sector = sectors_[SectorOf(position)];
    if (climb < sector.floor) return Verdict::kBlocked;
    return climb > sector.ceiling ? Verdict::kClear : JudgeByCrests(position, climb, distance_m);
  }

  bool HidesAll(double begin, double end, double climb) {
    for (int i = SectorOf(begin) / kGroup, last = SectorOf(end) / kGroup; i <= last; ++i) {
      Group& group = groups_[i];
      if (climb >= group.floor && group.has_risen) {
        group.has_risen = false;
        group.floor = HUGE_VAL;
        for (int sector = i * kGroup; sector <= std::min((i + 1) * kGroup - 1, last_); ++sector)
          group.floor = std::min(group.floor, sectors_[sector].floor);
      }
      if (climb >= group.floor) return false;
    }
    return true;
  }

 private:
  static constexpr int kGroup = 4;
  static constexpr uint32_t kNoEntry = 0;

  struct Sector {
    double floor = -HUGE_VAL;
    double ceiling = -HUGE_VAL;
  };
  struct Group {
    double floor = -HUGE_VAL;
    uint32_t newest = kNoEntry;
    bool has_risen = false;
  };
  struct Entry {
    uint32_t crest;
    uint32_t older;
    double greatest;  // climb in the group, of this and all older ones
  };
  // The latest crests to cover a sector from its beginning, and to its end.
  struct Joint {
    double head_end = -HUGE_VAL, head_climb = -HUGE_VAL;
    double tail_begin = HUGE_VAL, tail_climb = -HUGE_VAL;
  };

  int SectorOf(double position) const {
    return static_cast<int>(std::clamp<double>(position, 0, last_));
  }

  [[gnu::noinline]] Verdict JudgeByCrests(double position, double climb, double distance_m) const {
    constexpr double kRounding = 1e-8;
    Verdict verdict = std::isnan(climb) ? Verdict::kUndecided : Verdict::kClear;
    for (uint32_t i = groups_[SectorOf(position) / kGroup].newest;
         climb <= entries_[i].greatest && i != kNoEntry; i = entries_[i].older) {
      const Crest& crest = crests_[entries_[i].crest];
      const double first = position - kRounding;
      const double last = position + kRounding;
      if (last < crest.begin || first > crest.end || climb > crest.GreatestOver(first, last))
        continue;
      if (crest.far_m <= distance_m && climb < crest.LeastOver(first, last))
        return Verdict::kBlocked;
      verdict = Verdict::kUndecided;
    }
    return verdict;
  }

  // Far from the eye a crest is only a sector or two wide, so most sectors hold a post where two
  // meet. Gives the climb up to which this one is now covered.
  double Join(int sector, const Crest& crest, double climb) {
    Joint& joint = joints_[sector];
    if (crest.begin <= sector) {
      joint.head_end = crest.end;
      joint.head_climb = climb;
    } else if (crest.end >= sector + 1) {
      joint.tail_begin = crest.begin;
      joint.tail_climb = climb;
    } else if (crest.begin <= joint.head_end && crest.end > joint.head_end) {
      joint.head_end = crest.end;
      joint.head_climb = std::min(joint.head_climb, climb);
    } else if (crest.end >= joint.tail_begin && crest.begin < joint.tail_begin) {
      joint.tail_begin = crest.begin;
      joint.tail_climb = std::min(joint.tail_climb, climb);
    }
    return joint.head_end >= joint.tail_begin ? std::min(joint.head_climb, joint.tail_climb)
                                              : -HUGE_VAL;
  }

  const int last_;
  std::vector<Sector> sectors_;
  std::vector<Joint> joints_;
  std::vector<Group> groups_;
  std::vector<Crest> crests_;
  std::vector<Entry> entries_{{0, kNoEntry, -HUGE_VAL}};
};

}  // namespace ridgeline
