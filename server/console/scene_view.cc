#include "server/console/scene_view.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "server/console/json.h"

namespace ridgeline {
namespace {

using scene::Overview;

constexpr size_t kMaxEntities = 20'000;
constexpr size_t kMaxRoutePoints = 50'000;
constexpr size_t kBytesOfAnItem = 1'024;

double ToCentimetre(double metres) { return std::round(metres * 100) / 100; }
Json PlanPoint(const Vector3& point) { return {ToCentimetre(point.x), ToCentimetre(point.y)}; }

Json PlanLine(std::span<const Vector3> path) {
  Json line = Json::array();
  for (const Vector3& point : path) line.push_back(PlanPoint(point));
  return line;
}

// Of every nth point, and the last. Their heights are absolute.
Json PlanLine(const Overview& overview, const Points& points, size_t nth = 1) {
  Points kept;
  for (size_t i = 0; i < points.size(); ++i) {
    if (i % nth == 0 || i + 1 == points.size()) kept.Add(points.view()[i]);
  }
  const Points working = overview.frame.ToWorking(kept.view());
  Json line = Json::array();
  for (size_t i = 0; i < working.size(); ++i) line.push_back(PlanPoint(working.view()[i]));
  return line;
}

// Ids are text, since JavaScript's numbers cannot hold them all.
Json Entities(const Overview& overview) {
  Json entities = Json::array();
  for (const Overview::Mark& mark : overview.entities) {
    if (entities.size() == kMaxEntities) break;
    entities.push_back({{"id", absl::StrCat(mark.id)},
                        {"at", PlanPoint(mark.centre)},
                        {"z", ToCentimetre(mark.centre.z)},
                        {"heading", std::round(mark.attitude.heading_deg)},
                        {"group", mark.group},
                        {"owner", mark.owner}});
  }
  return entities;
}

Json Links(const Overview& overview) {
  Json questions = Json::array();
  for (const Overview::Links& links : overview.links) {
    Json pairs = Json::array();
    for (const auto& [from, to] : links.pairs)
      pairs.push_back(Json::array({absl::StrCat(from), absl::StrCat(to)}));
    questions.push_back({{"question", links.question},
                         {"isRadio", links.is_radio},
                         {"count", links.count},
                         {"pairs", std::move(pairs)}});
  }
  return questions;
}

Json Routes(const Overview& overview) {
  using Kind = scene::RouteEvent::Kind;
  const auto is_shown = [](const scene::RouteEvent& event) {
    return event.route != nullptr && event.kind != Kind::kArrived;
  };
  size_t points = 0;
  for (const scene::RouteEvent& event : overview.routes)
    points += is_shown(event) ? event.route->points.size() : 0;
  Json routes = Json::array();
  for (const scene::RouteEvent& event : overview.routes) {
    if (!is_shown(event)) continue;
    routes.push_back(
        {{"isBroken", event.kind != Kind::kStarted},
         {"line", PlanLine(overview, event.route->points, 1 + points / kMaxRoutePoints)}});
  }
  return routes;
}

// Where each began.
Json Collisions(const ScenePicture& picture) {
  constexpr double kShownForS = 5;
  const Overview& overview = picture.overview;
  Points points;
  for (const scene::Collision& collision : overview.collisions) points.Add(collision.point);
  for (const scene::Collision& collision : picture.recent_collisions) {
    if (overview.time_s - collision.time_s < kShownForS &&
        std::ranges::count(overview.collisions, collision.id, &scene::Collision::id) == 0)
      points.Add(collision.point);
  }
  return PlanLine(overview, points);
}

Json Patches(const Overview& overview) {
  Json patches = Json::array();
  for (const GroundPatch& patch : overview.patches) {
    patches.push_back(
        {{"line", PlanLine(patch.path)}, {"radius", patch.radius_m}, {"rise", patch.rise_m}});
  }
  return patches;
}

Json EditedFeatures(const World& world) {
  const FeatureSet& set = world.features();
  const auto describe = [&set](uint32_t index) {
    const Feature& feature = set[index];
    Json lines = Json::array();
    for (const PathRange& path : set.PathsOf(feature))
      lines.push_back(PlanLine(set.VerticesOf(path)));
    return Json{{"kind", Name(feature.feature_class)},
                {"width", feature.width_m},
                {"isArea", feature.shape == Shape::kPolygon || feature.shape == Shape::kMesh},
                {"lines", std::move(lines)}};
  };
  std::map<std::string_view, Json> added;
  for (auto index = static_cast<uint32_t>(set.features.imported.size());
       index < set.size() && added.size() < Overview::kMaxListed; ++index) {
    if (!set.IsRemoved(index)) added[set.TextOf(set[index]).id] = describe(index);
  }
  Json edits{{"added", Json::array()}, {"removed", Json::array()}};
  for (const uint32_t index : set.removed) {
    if (!set.IsImported(index) || edits["removed"].size() == Overview::kMaxListed) break;
    Json before = describe(index);
    // One beside a crater is only stood again, where it was.
    const auto again = added.find(set.TextOf(set[index]).id);
    if (again != added.end() && again->second == before) {
      added.erase(again);
    } else {
      edits["removed"].push_back(std::move(before));
    }
  }
  for (auto& [id, feature] : added) edits["added"].push_back(std::move(feature));
  return edits;
}

}  // namespace

absl::StatusOr<std::string> DescribeScene(ConsoleCall& call, const std::string& json) {
  uint64_t focus = 0;
  const bool has_focus = absl::SimpleAtoi(TextOf(json, "focus"), &focus);
  Json reply{{"names", call.scenes().Names()}};
  const std::shared_ptr<const ScenePicture> picture =
      call.scenes().Look(TextOf(json, "name"), has_focus ? std::optional(focus) : std::nullopt);
  if (picture == nullptr) return Dump(reply);

  const Overview& overview = picture->overview;
  size_t items = std::min(overview.entities.size(), kMaxEntities) + overview.patches.size();
  for (const Overview::Links& links : overview.links) items += links.pairs.size() / 4;
  RETURN_IF_ERROR(call.Hold(items * kBytesOfAnItem));
  reply["picture"] = {{"tick", overview.tick},
                      {"time", overview.time_s},
                      {"members", picture->members},
                      {"entityCount", overview.entities.size()},
                      {"entities", Entities(overview)},
                      {"links", Links(overview)},
                      {"routes", Routes(overview)},
                      {"collisionCount", overview.collision_count},
                      {"collisions", Collisions(*picture)},
                      {"patches", Patches(overview)},
                      {"features", EditedFeatures(*overview.world)}};
  return Dump(reply);
}

}  // namespace ridgeline
