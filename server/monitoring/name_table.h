// A NameTable keeps a row of counts for each of the names that clients choose, and only so many
// that no client can swamp Prometheus with series. It has no lock.
#pragma once

#include <algorithm>
#include <chrono>
#include <map>
#include <string>

namespace ridgeline {

// Names that find no room share the row kOther. A name that has long been idle gives up its row,
// and so does the lightest to a heavier one in kOther: whoever causes the load must have a name.
template <typename Row>
class NameTable {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr size_t kMaxNames = 64;
  static constexpr const char* kOther = "(other)";
  static constexpr std::chrono::minutes kIdle{5};
  // At most one busy name loses its row in each.
  static constexpr std::chrono::seconds kRound{10};

  // `weight` is the work that is being counted.
  Row& Find(const std::string& name, double weight, Clock::time_point now) {
    if (now >= round_ends_) EndRound(now);
    auto found = slots_.find(name);
    if (found == slots_.end()) {
      if (slots_.size() == kMaxNames)
        std::erase_if(slots_, [now](const auto& named) { return now - named.second.used > kIdle; });
      if (slots_.size() == kMaxNames) {
        Vote(name, weight);
        return other_;
      }
      found = slots_.try_emplace(name).first;
    }
    found->second.used = now;
    found->second.weight += weight;
    return found->second.row;
  }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (const auto& [name, slot] : slots_) visit(name, slot.row);
    visit(kOther, other_);
  }

 private:
  struct Slot {
    Row row{};
    double weight = 0;  // in this round
    Clock::time_point used;
  };

  // Boyer and Moore's majority vote, by weight.
  void Vote(const std::string& name, double weight) {
    lead_ += name == challenger_ ? weight : -weight;
    if (lead_ >= 0) return;
    challenger_ = name;
    lead_ = -lead_;
  }

  void EndRound(Clock::time_point now) {
    const auto lightest =
        std::ranges::min_element(slots_, {}, [](const auto& named) { return named.second.weight; });
    if (slots_.size() == kMaxNames && lead_ > lightest->second.weight &&
        !slots_.contains(challenger_)) {
      slots_.erase(lightest);
      slots_[challenger_].used = now;
    }
    for (auto& [name, slot] : slots_) slot.weight = 0;
    lead_ = 0;
    round_ends_ = now + kRound;
  }

  std::map<std::string, Slot> slots_;
  Row other_{};
  std::string challenger_;
  double lead_ = 0;
  Clock::time_point round_ends_;
};

}  // namespace ridgeline
