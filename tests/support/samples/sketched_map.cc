#include "tests/support/samples/sketched_map.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"

namespace ridgeline {
namespace {

// At the equator, on WGS 84.
constexpr double kMPerDegreeEast = 111'319.4908;
constexpr double kMPerDegreeNorth = 110'574.2758;

std::string AsXml(const std::string& tags) {
  std::string text;
  for (const absl::string_view tag : absl::StrSplit(tags, ' ', absl::SkipEmpty())) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(tag, '=');
    absl::StrAppend(&text, "<tag k='", parts.first, "' v='", parts.second, "'/>");
  }
  return text;
}

}  // namespace

int SketchedMap::NodeAt(const Vector3& at) {
  return nodes_.emplace(std::pair(at.x, at.y), nodes_.size() + 1).first->second;
}

std::string SketchedMap::Node(const Vector3& at, const std::string& tags) {
  node_tags_[NodeAt(at)] = AsXml(tags);
  return absl::StrCat("node/", NodeAt(at));
}

std::string SketchedMap::Way(const std::vector<Vector3>& points, const std::string& tags) {
  absl::StrAppend(&body_, "<way id='", ++objects_, "'>");
  for (const Vector3& point : points) absl::StrAppend(&body_, "<nd ref='", NodeAt(point), "'/>");
  absl::StrAppend(&body_, AsXml(tags), "</way>");
  return absl::StrCat("way/", objects_);
}

std::string SketchedMap::Area(double west, double south, double east, double north,
                              const std::string& tags) {
  return Way(Aabb{{west, south}, {east, north}}.Ring(), tags);
}

void SketchedMap::Relation(const std::vector<std::pair<std::string, std::string>>& members,
                           const std::string& tags) {
  absl::StrAppend(&body_, "<relation id='", ++objects_, "'>");
  for (const auto& [role, id] : members) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(id, '/');
    absl::StrAppend(&body_, "<member type='", parts.first, "' ref='", parts.second, "' role='",
                    role, "'/>");
  }
  absl::StrAppend(&body_, AsXml(tags), "</relation>");
}

std::string SketchedMap::Raster(const std::string& name, const Height& height,
                                double pixel_m) const {
  return WriteRaster(scratch.Path(name), {static_cast<int>(2000 / pixel_m),
                                          static_cast<int>(1000 / pixel_m),
                                          {0, pixel_m, 0, 1000, 0, -pixel_m},
                                          "+proj=tmerc +lon_0=3 +datum=WGS84",
                                          height});
}

ImportOptions SketchedMap::Options() const {
  std::string text = "<?xml version='1.0'?><osm version='0.6'>";
  for (const auto& [at, id] : nodes_) {
    absl::StrAppendFormat(&text, "<node id='%d' lon='%.7f' lat='%.7f'>%s</node>", id,
                          3 + at.first / kMPerDegreeEast, at.second / kMPerDegreeNorth,
                          node_tags_.contains(id) ? node_tags_.at(id) : "");
  }
  return {.files = {Raster("ground.tif", ground)},
          .features = {{scratch.Write("map.osm", text + body_ + "</osm>")}}};
}

Imported& SketchedMap::Load(const ImportOptions& options) {
  router_.reset();
  return imported_.emplace(options);
}

Router& SketchedMap::RouterFor(const Mover& mover) {
  if (!imported_.has_value()) Load();
  if (!router_.has_value()) router_.emplace(imported_->terrain.world, CullerMode::kCpu);
  router_->options.mover = mover;
  return *router_;
}

}  // namespace ridgeline
