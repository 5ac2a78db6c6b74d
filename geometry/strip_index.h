// A StripIndex finds the points that are near a place, in plan. They are sorted along strips, so
// neither empty space nor a dense cluster costs anything.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "geometry/vector3.h"

namespace ridgeline {

class StripIndex {
 public:
  struct Entry {
    Vector3 place;  // finite
    uint32_t number;
    int32_t strip = 0;
  };

  // Searches are quickest for a radius of about the strips' width.
  StripIndex(std::vector<Entry> entries, double width_m)
      : entries_(std::move(entries)), strips_per_m_(1 / std::clamp(width_m, 1.0, 1e9)) {
    for (Entry& entry : entries_) entry.strip = StripOf(entry.place.y);
    std::ranges::sort(entries_, [](const Entry& a, const Entry& b) {
      return a.strip != b.strip ? a.strip < b.strip : a.place.x < b.place.x;
    });
    for (uint32_t i = 0; i < entries_.size(); ++i) {
      if (strips_.empty() || strips_.back().number != entries_[i].strip)
        strips_.push_back({entries_[i].strip, i});
      strips_.back().end = i + 1;
    }
  }

  // Calls `visit(entry)` for at least those within the radius.
  template <typename Visit>
  void ForEachNear(const Vector3& centre, double radius_m, Visit visit) const {
    const double reach_m = radius_m + 1e-3;
    const int32_t last = StripOf(centre.y + reach_m);
    for (auto strip =
             std::ranges::lower_bound(strips_, StripOf(centre.y - reach_m), {}, &Strip::number);
         strip != strips_.end() && strip->number <= last; ++strip) {
      const auto end = entries_.begin() + strip->end;
      auto entry =
          std::partition_point(entries_.begin() + strip->first, end,
                               [&](const Entry& own) { return own.place.x < centre.x - reach_m; });
      for (; entry != end && entry->place.x <= centre.x + reach_m; ++entry) visit(*entry);
    }
  }

 private:
  struct Strip {
    int32_t number;
    uint32_t first;
    uint32_t end = 0;
  };

  int32_t StripOf(double y) const {
    return static_cast<int32_t>(std::clamp(std::floor(y * strips_per_m_), -2e9, 2e9));
  }

  std::vector<Entry> entries_;
  double strips_per_m_;
  std::vector<Strip> strips_;
};

}  // namespace ridgeline
