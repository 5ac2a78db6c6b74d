#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "terrain/io/features/polygons.h"
#include "terrain/io/features/text.h"
#include "terrain/io/input_file.h"
#include "terrain/io/json_outline.h"
#include "terrain/io/meshes/model.h"
#include "terrain/status_macros.h"

namespace ridgeline {
namespace {

using Json = nlohmann::json;
using Action = FeatureReport::Action;

// Land use, plant cover and relief describe the ground, which the terrain does already.
FeatureClass ClassOf(const std::string& type) {
  using enum FeatureClass;
  if (type == "BuildingRoom" || type == "BuildingStorey" || type == "BuildingUnit" ||
      type == "BridgeRoom")
    return kNone;
  if (type.starts_with("Building")) return kBuilding;
  if (type.starts_with("Bridge")) return kBridge;
  if (type == "Road" || type == "TransportSquare") return kRoad;
  if (type == "WaterBody") return kWater;
  return type == "GenericCityObject" || type == "OtherConstruction" || type == "CityFurniture"
             ? kWall
             : kNone;
}

double LevelOfDetail(const Json& geometry) {
  const Json lod = geometry.value("lod", Json(0));
  double level = 0;
  return lod.is_number()                                    ? lod.get<double>()
         : absl::SimpleAtod(lod.get<std::string>(), &level) ? level
                                                            : 0;
}

Vector3 ToVector(const Json& triple) { return {triple.at(0), triple.at(1), triple.at(2)}; }

// A file that breaks the format's rules makes a look-up throw.
class CityReader {
 public:
  CityReader(const Json& file, FeatureReport& report) : file_(file), report_(report) {
    const Json transform =
        file.value("transform", Json{{"scale", {1, 1, 1}}, {"translate", {0, 0, 0}}});
    const Vector3 scale = ToVector(transform.at("scale"));
    const Vector3 shift = ToVector(transform.at("translate"));
    for (const Json& vertex : file.at("vertices")) {
      const auto [x, y, z] = ToVector(vertex);
      vertices_.push_back(Vector3{x * scale.x, y * scale.y, z * scale.z} + shift);
    }
  }

  Model Read() {
    Model model{Crs()};
    for (const auto& [id, object] : file_.at("CityObjects").items()) {
      const std::string type = object.at("type");
      const Json* finest = Finest(object);
      if (finest == nullptr) continue;  // Its parts have the geometry.
      if (ClassOf(type) == FeatureClass::kNone) {
        report_.Count(Action::kDropped, AsUtf8(type, 40) + ", which is no class of feature", id);
      } else if (LevelOfDetail(*finest) < 1 && ClassOf(type) == FeatureClass::kBuilding) {
        // A building often has its footprint, beside parts that have its shape.
        if (!object.contains("children"))
          report_.Count(Action::kDropped, "building that is only a footprint (LoD 0)", id);
      } else {
        const Json name = object.value("attributes", Json::object()).value("name", Json());
        model.objects.push_back({id, ClassOf(type), type,
                                 name.is_string() ? name.get<std::string>() : "",
                                 PartsOf(*finest, type)});
      }
    }
    return model;
  }

 private:
  // It is a URL or a URN that ends in the code.
  std::string Crs() const {
    const std::string name = file_.value("metadata", Json::object()).value("referenceSystem", "");
    return absl::StrContains(name, "EPSG") ? "EPSG:" + name.substr(name.find_last_of("/:") + 1)
                                           : "";
  }

  static const Json* Finest(const Json& object) {
    if (!object.contains("geometry") || object["geometry"].empty()) return nullptr;
    const Json& all = object["geometry"];
    return &*std::max_element(all.begin(), all.end(), [](const Json& a, const Json& b) {
      return LevelOfDetail(a) < LevelOfDetail(b);
    });
  }

  std::vector<ModelPart> PartsOf(const Json& geometry, const std::string& type) const {
    if (geometry.at("type") != "GeometryInstance") return PartsOf(geometry, type, vertices_);
    const Json& templates = file_.at("geometry-templates");
    const Vector3 anchor = vertices_.at(geometry.at("boundaries").at(0));
    const std::array<double, 16> m = geometry.at("transformationMatrix");
    std::vector<Vector3> placed;
    for (const Json& vertex : templates.at("vertices-templates")) {
      const auto row = [&](int i) {
        return Dot({m[i], m[i + 1], m[i + 2]}, ToVector(vertex)) + m[i + 3];
      };
      placed.push_back(anchor + Vector3{row(0), row(4), row(8)});
    }
    return PartsOf(templates.at("templates").at(geometry.at("template").get<size_t>()), type,
                   placed);
  }

  static std::vector<ModelPart> PartsOf(const Json& geometry, const std::string& type,
                                        const std::vector<Vector3>& vertices) {
    static const auto* const kNesting = new std::map<std::string, int>{{"MultiSurface", 1},
                                                                       {"CompositeSurface", 1},
                                                                       {"Solid", 2},
                                                                       {"MultiSolid", 3},
                                                                       {"CompositeSolid", 3}};
    const auto nesting = kNesting->find(geometry.at("type"));
    if (nesting == kNesting->end()) return {};
    const Json semantics = geometry.value("semantics", Json::object());
    std::map<std::string, ModelPart> by_surface;
    ForEachFace(
        geometry.at("boundaries"), semantics.value("values", Json()), nesting->second,
        [&](const Json& face, const Json& meaning) {
          Rings rings;
          for (const Json& ring : face) {
            rings.push_back({.is_hole = !rings.empty()});
            for (const Json& index : ring) rings.back().vertices.push_back(vertices.at(index));
          }
          const std::string surface =
              meaning.is_number() ? semantics.at("surfaces").at(meaning.get<size_t>()).at("type")
                                  : "";
          std::ranges::copy(Triangulate(rings), std::back_inserter(by_surface[surface].triangles));
        });
    std::vector<ModelPart> parts;
    for (auto& [surface, part] : by_surface) {
      // It closes an opening for the sake of computing volumes, and is not there.
      if (surface != "ClosureSurface")
        parts.push_back({type, surface, surface == "Window", std::move(part.triangles)});
    }
    return parts;
  }

  // `meanings` is nested as the faces are, but may be null from any level on.
  template <typename Visit>
  static void ForEachFace(const Json& faces, const Json& meanings, int nesting,
                          const Visit& visit) {
    if (nesting == 0) return visit(faces, meanings);
    static const Json kNone;
    for (size_t i = 0; i < faces.size(); ++i) {
      ForEachFace(faces.at(i), meanings.is_array() && i < meanings.size() ? meanings[i] : kNone,
                  nesting - 1, visit);
    }
  }

  const Json& file_;
  FeatureReport& report_;
  std::vector<Vector3> vertices_;
};

}  // namespace

// A file's members may come in any order, but what marks it is near one end.
bool IsCityJson(const std::string& path) {
  constexpr std::streamoff kLookBytes = 1 << 16;
  if (!absl::EndsWithIgnoreCase(path, "json") && !absl::EndsWithIgnoreCase(path, "jsonl"))
    return false;
  std::ifstream file(path, std::ios::ate);
  const std::streamoff size = file.tellg();
  if (size <= 0) return false;
  std::string text(std::min(size, kLookBytes), '\0');
  for (const std::streamoff start : {std::streamoff{0}, size - std::ssize(text)}) {
    file.seekg(start).read(text.data(), std::ssize(text));
    const std::string packed =
        absl::StrReplaceAll(text, {{" ", ""}, {"\t", ""}, {"\r", ""}, {"\n", ""}});
    if (absl::StrContains(packed, R"("type":"CityJSON")") ||
        absl::StrContains(packed, R"("CityObjects":{)"))
      return true;
  }
  return false;
}

absl::StatusOr<Model> ReadCityJson(const std::string& path, FeatureReport& report) {
  if (absl::EndsWithIgnoreCase(path, "jsonl"))
    return Refuse(path, "is a CityJSON sequence; join it into one file");
  RETURN_IF_ERROR(CheckJsonDepth(path));
  try {
    return CityReader(Json::parse(std::ifstream(path)), report).Read();
  } catch (const Json::exception& error) {
    return Refuse(path, "is truncated or damaged (", AsUtf8(error.what(), 160), ")");
  } catch (const std::out_of_range&) {
    return Refuse(path, "is damaged: a face names a vertex that is not there");
  }
}

}  // namespace ridgeline
