#include "server/console/places.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "server/console/json.h"

namespace ridgeline {
namespace {

constexpr size_t kMaxPlaces = 12;
// A street is many ways with one name. Another as far off as this is another place.
constexpr double kApartM = 2'000;

struct NamedPlace {
  FeatureText text;
  FeatureClass feature_class;
  Aabb box;
};

bool AreNear(const Aabb& a, const Aabb& b) {
  return std::max({a.low.x - b.high.x, b.low.x - a.high.x, a.low.y - b.high.y,
                   b.low.y - a.high.y}) < kApartM;
}

std::vector<NamedPlace> Named(const FeatureSet& set, const std::string& words) {
  WordFinder finder(words);
  std::map<std::string_view, std::vector<NamedPlace>> by_name;
  for (uint32_t i = 0; i < set.size(); ++i) {
    const FeatureText text = set.TextOf(set[i]);
    if (text.name.empty() || set.IsRemoved(i) || !finder.IsIn(text.name)) continue;
    const Aabb box = set.PlanAabbOf(set[i]);
    std::vector<NamedPlace>& places = by_name[text.name];
    const auto same = std::ranges::find_if(
        places, [&](const NamedPlace& place) { return AreNear(place.box, box); });
    if (same != places.end()) {
      same->box.Extend(box.low);
      same->box.Extend(box.high);
    } else if (places.size() < kMaxPlaces) {
      places.push_back({text, set[i].feature_class, box});
    }
  }
  std::vector<NamedPlace> found;
  for (const auto& [name, places] : by_name)
    found.insert(found.end(), places.begin(), places.end());
  // The shortest name is the nearest to what was typed.
  std::ranges::sort(found, {}, [](const NamedPlace& place) {
    return std::tuple(place.text.name.size(), place.text.name, place.text.id);
  });
  found.resize(std::min(found.size(), kMaxPlaces));
  return found;
}

std::vector<NamedPlace> WithId(const FeatureSet& set, const std::string& id) {
  for (uint32_t i = 0; i < set.size(); ++i) {
    const FeatureText text = set.TextOf(set[i]);
    if (text.id == id && !set.IsRemoved(i))
      return {{text, set[i].feature_class, set.PlanAabbOf(set[i])}};
  }
  return {};
}

}  // namespace

absl::StatusOr<std::string> FindPlaces(ConsoleCall& call, const std::string& json) {
  RETURN_IF_ERROR(call.Admit(json.size()));
  const FeatureSet& set = call.world().features();
  const std::string words = TextOf(json, "words");
  Json places = Json::array();
  for (const auto& [text, feature_class, box] :
       words.empty() ? WithId(set, TextOf(json, "id")) : Named(set, words)) {
    places.push_back({{"name", text.name},
                      {"kind", Name(feature_class)},
                      {"box",
                       {{"west", box.low.x},
                        {"south", box.low.y},
                        {"east", box.high.x},
                        {"north", box.high.y}}}});
  }
  return Dump(places);
}

}  // namespace ridgeline
