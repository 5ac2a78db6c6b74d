#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "tests/support/drafts.h"
#include "tests/support/files.h"
#include "tests/support/imported.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;
using Json = nlohmann::json;
using testing::Contains;
using testing::HasSubstr;

// Far enough north for a float to be half a metre out.
constexpr Vector3 kOrigin{500'100, 6'400'100};

class MeshImport : public testing::Test {
 protected:
  ImportOptions With(const FeatureSource& source) {
    return {.files = {ground_}, .features = {source}};
  }
  std::string Refusal(const FeatureSource& source) {
    return std::string(ImportTerrain(With(source)).status().message());
  }
  static double Range(Imported& world, const Vector3& from, const Vector3& to) {
    return world.Look(kOrigin + from, kOrigin + to).hit_distances_m[0];
  }

  static std::string ObjBox(const Vector3& low, const Vector3& high, const char* material) {
    DraftMesh box;
    AddBox(low, high, box);
    std::string text = absl::StrFormat("g %s_part\nusemtl %s\n", material, material);
    for (const auto& [x, y, z] : box.vertices)
      absl::StrAppendFormat(&text, "v %.4f %.4f %.4f\n", x, y, z);
    for (const auto& [corners, pane] : box.faces)
      absl::StrAppendFormat(&text, "f %d %d %d\n", static_cast<int>(corners[0]) - 8,
                            static_cast<int>(corners[1]) - 8, static_cast<int>(corners[2]) - 8);
    return text;
  }

  // One unit cube, used by a wall 5 m to the north (which is −z) and a pane 5 m to the east.
  static Json Gltf() {
    DraftMesh cube;
    AddBox({0, 0, 0}, {1, 1, 1}, cube);
    std::string bytes;
    const auto append = [&bytes](auto value) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    };
    for (const auto& [x, y, z] : cube.vertices)
      append(std::array{static_cast<float>(x), static_cast<float>(y), static_cast<float>(z)});
    for (const DraftMesh::Face& face : cube.faces) append(face.vertices);
    Json file = Json::parse(R"({"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
      "nodes": [{"name": "hut", "translation": [0, 0, -1], "children": [1, 2]},
                {"name": "Door", "mesh": 0, "translation": [-2, 0, -5], "scale": [4, 3, 1]},
                {"mesh": 1, "matrix": [-0.02,0,0,0, 0,3,0,0, 0,0,4,0, 5,0,-1,1]}],
      "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]},
                 {"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "material": 0}]}],
      "materials": [{"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0.2]}}],
      "accessors": [{"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
                    {"bufferView": 0, "byteOffset": 96, "componentType": 5125, "count": 36, "type": "SCALAR"}],
      "bufferViews": [{"buffer": 0, "byteLength": 240}], "buffers": [{"byteLength": 240}]})");
    file["buffers"][0]["uri"] = "data:application/octet-stream;base64," + absl::Base64Escape(bytes);
    return file;
  }

  Scratch scratch_;
  const std::string ground_ =
      WriteRaster(scratch_.Path("ground.tif"),
                  {20, 20, {500'000, 10, 0, 6'400'200, 0, -10}, "EPSG:32631", [](double, double) {
                     return 50;
                   }});
  const std::string materials_ =
      scratch_.Write("a.mtl", "newmtl brick\nnewmtl glass\nd 0.2\nnewmtl air\nd 0.1\n");
};

TEST_F(MeshImport, GltfIsPlacedByPositionAndHeading) {
  const std::string hut = scratch_.Write("hut.gltf", Gltf().dump());
  Imported straight(With({.path = hut, .place = kOrigin}));
  EXPECT_NEAR(Range(straight, {0, 0, 1}, {0, 20, 1}), 5, 1e-6);
  EXPECT_EQ(straight.Blocker(kOrigin + Vector3{0, 0, 1}, kOrigin + Vector3{0, 20, 1}), "hut");
  // The pane is mirrored, and so inside out.
  EXPECT_NEAR(
      straight.Look(kOrigin + Vector3{0, 0, 1}, kOrigin + Vector3{20, 0, 1}).transmittances[0],
      std::exp(-15 * 0.02), 1e-6);

  Imported turned(
      With({.path = hut, .place = kOrigin + Vector3{0, 0, 10}, .heading_deg = 90, .scale = 2}));
  EXPECT_NEAR(Range(turned, {0, 0, 15}, {20, 0, 15}), 10, 1e-6);
  EXPECT_THAT(Range(turned, {0, 0, 9}, {20, 0, 9}), testing::IsNan());

  Imported open(With({.path = hut, .place = kOrigin, .skipped_parts = {"door"}}));
  EXPECT_THAT(Range(open, {0, 0, 1}, {0, 20, 1}), testing::IsNan());
  EXPECT_THAT(Refusal({.path = hut, .place = kOrigin, .skipped_parts = {"gate"}}),
              HasSubstr("no part, object or material with \"gate\""));
  EXPECT_THAT(Refusal({.path = hut, .place = Vector3{1, 2}}),
              HasSubstr("--place 1,2 is off the terrain"));
  EXPECT_THAT(Imported(With({hut})).terrain.report.warnings,
              Contains(HasSubstr("or --place a model")));
}

TEST_F(MeshImport, ObjInMapCoordinatesKeepsItsMillimetresAndLosesItsRoomsAir) {
  const Vector3 floor = kOrigin + Vector3{0, 0, 50};
  // The last face is an L, which a fan of triangles from its first corner would overfill.
  std::string text = "\xEF\xBB\xBFmtllib a.mtl\r\n" +
                     ObjBox(floor + Vector3{-5, 10.123, 0}, floor + Vector3{5, 10.4, 3}, "brick") +
                     ObjBox(floor + Vector3{-5, -5, 0}, floor + Vector3{5, 5, 3}, "air") +
                     "usemtl brick\n";
  for (const auto& [x, y] : {std::pair(40, 0), {40, 5}, {25, 5}, {25, 20}, {20, 20}, {20, 0}})
    absl::StrAppendFormat(&text, "v %.0f %.0f 53\n", kOrigin.x + x, kOrigin.y + y);
  Imported world(With({scratch_.Write("site.obj", text + "f -6 -5 -4 -3 -2 -1\n")}));
  EXPECT_NEAR(Range(world, {0, 0, 1}, {0, 20, 1}), 10.123, 1e-6);
  EXPECT_EQ(world.Look(kOrigin + Vector3{-20, 0, 1}, kOrigin + Vector3{0, 0, 1}).transmittances[0],
            1);
  EXPECT_EQ(world.Counted(Action::kDropped, "a room's air"), 1);
  EXPECT_NEAR(Range(world, {22, 15, 9}, {22, 15, 1}), 6, 1e-6);
  EXPECT_THAT(Range(world, {28, 8, 9}, {28, 8, 1}), testing::IsNan());
}

TEST_F(MeshImport, CityJsonTakesTheFinestDetailWithItsOpeningsAndWindows) {
  // A wall 10 m by 6, with a doorway cut in it and a window that fills a hole.
  const std::string city = scratch_.Write("city.json", R"({"type": "CityJSON", "version": "2.0",
    "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/32631"},
    "transform": {"scale": [0.5, 1, 1], "translate": [500100, 6400100, 50]},
    "vertices": [[0,0,0],[20,0,0],[20,0,6],[0,0,6], [2,0,1],[6,0,1],[6,0,3],[2,0,3], [12,0,1],[16,0,1],[16,0,3],[12,0,3], [0,30,0],[20,30,0],[20,40,0],[0,40,0]],
    "CityObjects": {
      "b1": {"type": "Building", "attributes": {"name": "Gate"}, "geometry": [
        {"type": "MultiSurface", "lod": "1", "boundaries": [[[0,1,2,3]]]},
        {"type": "Solid", "lod": "3.1", "boundaries": [[[[0,1,2,3],[4,5,6,7],[8,9,10,11]], [[8,9,10,11]], [[4,5,6,7]]]],
         "semantics": {"surfaces": [{"type": "Window"}, {"type": "ClosureSurface"}], "values": [[null, 0, 1]]}}]},
      "r1": {"type": "Road", "geometry": [{"type": "MultiSurface", "lod": "1", "boundaries": [[[12,13,14]], [[12,14,15]]]}]},
      "g1": {"type": "PlantCover", "geometry": [{"type": "MultiSurface", "lod": "1", "boundaries": [[[12,13,14]]]}]}}})");
  Imported world(With({city}));
  const auto through = [&](double x) {
    return world.Look(kOrigin + Vector3{x, -5, 2}, kOrigin + Vector3{x, 5, 2}).transmittances[0];
  };
  EXPECT_EQ(through(2), 1);
  EXPECT_EQ(through(4.5), 0);
  EXPECT_NEAR(through(7), std::exp(-15 * 0.006), 1e-9);
  EXPECT_EQ(world.features().TextOf(world.Named("b1")).name, "Gate");
  EXPECT_EQ(world.Named("r1").paths, 1);
  EXPECT_EQ(world.Counted(Action::kDropped, "PlantCover"), 1);
  EXPECT_EQ(world.Counted(Action::kRepaired), 0);
}

TEST_F(MeshImport, DamagedMeshesAreRefusedByName) {
  const auto gltf_with = [&](const char* pointer, const Json& value) {
    Json file = Gltf();
    file[Json::json_pointer(pointer)] = value;
    return Refusal({.path = scratch_.Write("bad.gltf", file.dump()), .place = kOrigin});
  };
  EXPECT_THAT(gltf_with("/accessors/0/count", 800), HasSubstr("bad.gltf: is truncated or damaged"));
  EXPECT_THAT(gltf_with("/accessors/0/count", 4), HasSubstr("a vertex that is not there"));
  EXPECT_THAT(gltf_with("/nodes/1/children", {0}), HasSubstr("do not form a tree"));
  EXPECT_THAT(gltf_with("/nodes/1/mesh", 9), HasSubstr("bad.gltf: is damaged"));
  EXPECT_THAT(gltf_with("/extensionsRequired", {"KHR_draco_mesh_compression"}),
              HasSubstr("needs the extension KHR_draco"));
  for (const char* name : {"deep.json", "deep.gltf"}) {
    const std::string nest = std::string(200'000, '[') + std::string(200'000, ']');
    EXPECT_THAT(Refusal({scratch_.Write(name, R"({"type": "CityJSON", "extras": )" + nest + "}")}),
                HasSubstr("nests over 200 deep"));
  }
  EXPECT_THAT(Refusal({scratch_.Write("cut.glb", "glTF\2")}), HasSubstr("cut.glb: is truncated"));
  EXPECT_THAT(Refusal({scratch_.Write("a.obj", "v 0 0 0\nv 1,5 0 0\n")}),
              HasSubstr("a.obj: line 2: a vertex needs three numbers"));
  EXPECT_THAT(Refusal({scratch_.Write("a.obj", "v 0 0 0\nf 1 2 3\n")}),
              HasSubstr("a vertex that is not there"));
  EXPECT_THAT(Refusal({scratch_.Write("a.json", R"({"type": "CityJSON", "vertices": [[1,)")}),
              HasSubstr("a.json: is truncated"));
  EXPECT_THAT(Imported(With({.path = scratch_.Write(
                                 "a.obj", "mtllib lost.mtl\n" + ObjBox({}, {1, 1, 1}, "glass")),
                             .place = kOrigin}))
                  .terrain.report.warnings,
              Contains(HasSubstr("materials are not all found")));
}

}  // namespace
}  // namespace ridgeline
