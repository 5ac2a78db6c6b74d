#include "terrain/io/features/feature_report.h"

#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace ridgeline {

void FeatureReport::Count(Action action, const std::string& cause, const std::string& example) {
  Tally& tally = tallies_[{action, cause}];
  if (tally.count++ > 0) return;
  // It is a file's own text, and goes to a terminal.
  for (const char c : example) tally.example += static_cast<unsigned char>(c) < ' ' ? '?' : c;
}

void FeatureReport::Guess(const std::string& what, double metres, const std::string& example) {
  Count(Action::kGuessed, what, example);
  tallies_.at({Action::kGuessed, what}).guesses_m.insert(metres);
}

int64_t FeatureReport::kept() const {
  return std::accumulate(kept_.begin(), kept_.end(), int64_t{0});
}

int64_t FeatureReport::Counted(Action action, const std::string& text) const {
  int64_t total = 0;
  for (const auto& [key, tally] : tallies_) {
    if (key.first == action && key.second.find(text) != std::string::npos) total += tally.count;
  }
  return total;
}

std::vector<std::string> FeatureReport::Summary() const {
  static constexpr std::array kVerbs{"unreadable", "guessed", "repaired", "dropped", "noted"};
  std::vector<std::string> lines{absl::StrCat(path_, ": ", DescribeCounts(kept_))};
  for (const auto& [key, tally] : tallies_) {
    const std::string guesses =
        tally.guesses_m.empty()
            ? ""
            : absl::StrCat(" of ", absl::StrJoin(tally.guesses_m, " or "), " m");
    lines.push_back(absl::StrFormat("  %-10s %7d  %s%s (%s%s)",
                                    kVerbs[static_cast<size_t>(key.first)], tally.count, key.second,
                                    guesses, tally.count > 1 ? "first: " : "", tally.example));
  }
  return lines;
}

std::vector<std::string> FeatureReport::Warnings() const {
  std::vector<std::string> warnings = warnings_;
  for (const auto& [key, tally] : tallies_) {
    if (key.first != Action::kUnreadable) continue;
    warnings.push_back(absl::StrCat(path_, ": ", tally.count,
                                    tally.count == 1 ? " value of " : " values of ", key.second,
                                    " cannot be used, such as ", tally.example));
  }
  return warnings;
}

std::string DescribeCounts(const std::array<int64_t, kImportedClasses>& by_class) {
  std::string text;
  for (size_t of = 0; of < by_class.size(); ++of) {
    if (by_class[of] > 0)
      absl::StrAppend(&text, text.empty() ? "" : ", ", by_class[of], " ",
                      std::string(kClassNames[of]));
  }
  return text.empty() ? "none" : text;
}

}  // namespace ridgeline
