#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "tests/support/files.h"
#include "tests/support/samples/drafts.h"
#include "tests/support/samples/imported.h"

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

  // Adds a buffer of these values, and returns the index of its view.
  template <typename T>
  static size_t AddView(const std::vector<T>& values, Json& file) {
    const std::string bytes(reinterpret_cast<const char*>(values.data()),
                            values.size() * sizeof(T));
    file["bufferViews"].push_back(
        {{"buffer", file["buffers"].size()}, {"byteLength", bytes.size()}});
    file["buffers"].push_back(
        {{"byteLength", bytes.size()},
         {"uri", "data:application/octet-stream;base64," + absl::Base64Escape(bytes)}});
    return file["bufferViews"].size() - 1;
  }

  // The unit cube alone, at a node that is 1 m up and has this attribute of instances.
  static Json Instanced(const char* attribute, const Json& accessor) {
    Json file = Gltf();
    file["extensionsUsed"] = file["extensionsRequired"] = {"EXT_mesh_gpu_instancing"};
    file["nodes"] = Json::parse(R"([{"mesh": 0, "translation": [0, 1, 0]}])");
    AddAttribute(attribute, accessor, file);
    return file;
  }
  static void AddAttribute(const char* attribute, const Json& accessor, Json& file) {
    file["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"][attribute] =
        file["accessors"].size();
    file["accessors"].push_back(accessor);
  }

  // Its vertices are 20 m apart along x, from kOrigin. Template 0 is a wall 2 m wide and 1 m high,
  // and template 1 is two crossed cards of that size.
  static Json City(const Json& objects) {
    Json file = Json::parse(R"({"type": "CityJSON", "version": "2.0",
      "metadata": {"referenceSystem": "https://www.opengis.net/def/crs/EPSG/0/32631"},
      "transform": {"scale": [20, 1, 1], "translate": [500100, 6400100, 50]},
      "vertices": [[0,0,0], [1,0,0], [2,0,0]],
      "geometry-templates": {
        "vertices-templates": [[-1,0,0],[1,0,0],[1,0,1],[-1,0,1], [0,-1,0],[0,1,0],[0,1,1],[0,-1,1]],
        "templates": [{"type": "MultiSurface", "lod": "2", "boundaries": [[[0,1,2,3]]]},
                      {"type": "MultiSurface", "lod": "2", "boundaries": [[[0,1,2,3]], [[4,5,6,7]]]}]}})");
    file["CityObjects"] = objects;
    return file;
  }
  static Json Instance(int of, int vertex, const std::array<double, 16>& matrix) {
    return {{"type", "GeometryInstance"},
            {"template", of},
            {"boundaries", {vertex}},
            {"transformationMatrix", matrix}};
  }
  static constexpr std::array<double, 16> kEnlarged{3, 0, 0, 0, 0, 3, 0, 0, 0, 0, 8, 0, 0, 0, 0, 1};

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
  Imported shut(With({.path = hut, .place = kOrigin, .skipped_parts = {"gate"}}));
  EXPECT_NEAR(Range(shut, {0, 0, 1}, {0, 20, 1}), 5, 1e-6);
  EXPECT_THAT(shut.terrain.report.warnings,
              Contains(HasSubstr("no part, object or material with \"gate\"")));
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

TEST_F(MeshImport, GltfHasEveryInstanceMovedTurnedAndScaled) {
  Json file = Instanced(
      "TRANSLATION", {{"bufferView", 1}, {"componentType", 5126}, {"count", 2}, {"type", "VEC3"}});
  AddView<float>({10, 0, 0, 20, 0, 0}, file);
  // The second is turned a quarter to the left, in normalised shorts.
  AddAttribute("ROTATION",
               {{"bufferView", AddView<int16_t>({0, 0, 0, 32'767, 0, -23'170, 0, -23'170}, file)},
                {"componentType", 5122},
                {"normalized", true},
                {"count", 2},
                {"type", "VEC4"}},
               file);
  // And 4 m long, by a sparse accessor.
  AddAttribute(
      "SCALE",
      {{"bufferView", AddView<float>({1, 1, 1, 1, 1, 1}, file)},
       {"componentType", 5126},
       {"count", 2},
       {"type", "VEC3"},
       {"sparse",
        {{"count", 1},
         {"indices", {{"bufferView", AddView<uint8_t>({1}, file)}, {"componentType", 5121}}},
         {"values", {{"bufferView", AddView<float>({4, 1, 1}, file)}}}}}},
      file);
  Imported world(With({.path = scratch_.Write("a.gltf", file.dump()), .place = kOrigin}));
  EXPECT_THAT(Range(world, {0.5, 9, 1.5}, {0.5, -9, 1.5}), testing::IsNan());
  EXPECT_NEAR(Range(world, {10.5, 9, 1.5}, {10.5, -9, 1.5}), 9, 1e-6);
  EXPECT_NEAR(Range(world, {20.5, 9, 1.5}, {20.5, -9, 1.5}), 5, 1e-6);

  file["accessors"].back()["count"] = 3;
  EXPECT_THAT(Refusal({.path = scratch_.Write("a.gltf", file.dump()), .place = kOrigin}),
              HasSubstr("differ in length"));
}

TEST_F(MeshImport, QuantisedGltfIsRead) {
  Json file = Gltf();
  DraftMesh cube;
  AddBox({0, 0, 0}, {255, 255, 255}, cube);
  std::vector<uint8_t> positions;
  for (const auto& [x, y, z] : cube.vertices) {
    for (const double part : {x, y, z, 0.0}) positions.push_back(static_cast<uint8_t>(part));
  }
  file["extensionsRequired"] = {"KHR_mesh_quantization"};
  file["accessors"][0].update(
      {{"bufferView", AddView(positions, file)}, {"componentType", 5121}, {"normalized", true}});
  file["bufferViews"][1]["byteStride"] = 4;
  Imported world(With({.path = scratch_.Write("a.gltf", file.dump()), .place = kOrigin}));
  EXPECT_NEAR(Range(world, {0, 0, 1}, {0, 20, 1}), 5, 1e-6);
}

TEST_F(MeshImport, CityJsonHasEveryInstanceAndItsTreesAreFoliage) {
  constexpr std::array<double, 16> kTurned{0, -1, 0, 2, 1, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1};
  const Json walls{{"type", "Building"},
                   {"geometry", {Instance(0, 0, kEnlarged), Instance(0, 1, kTurned)}}};
  const Json oak{{"type", "SolitaryVegetationObject"},
                 {"geometry", Json::array({Instance(1, 2, kEnlarged)})}};
  const Json feature{{"type", "CityJSONFeature"},
                     {"vertices", City({})["vertices"]},
                     {"CityObjects", {{"walls", walls}, {"oak", oak}}}};
  for (const std::string& path :
       {scratch_.Write("a.json", City(feature["CityObjects"]).dump()),
        scratch_.Write("a.jsonl", City(Json::object()).dump() + "\n" + feature.dump() + "\n")}) {
    Imported world(With({path}));
    EXPECT_NEAR(Range(world, {2.5, -5, 7}, {2.5, 5, 7}), 5, 1e-6);
    EXPECT_NEAR(Range(world, {10, 0.5, 2}, {30, 0.5, 2}), 12, 1e-6);
    const auto through = [&](double x, double z) {
      return world.Look(kOrigin + Vector3{x, -9, z}, kOrigin + Vector3{x, 9, z}).transmittances[0];
    };
    EXPECT_NEAR(through(40, 7.5), std::exp(-0.4 * 6), 1e-6);
    EXPECT_EQ(through(40, 8.5), 1);
    EXPECT_EQ(through(40, 1), 0) << "the trunk";
    EXPECT_EQ(through(41, 1), 1);
  }
}

TEST_F(MeshImport, CityJsonPlantCoverWithAVolumeIsForest) {
  Json file = City(Json::parse(R"({"wood": {"type": "PlantCover", "geometry": [{"type": "Solid",
    "lod": "1", "boundaries": [[[[3,2,1,0]], [[4,5,6,7]]]]}]}})"));
  file["vertices"] =
      Json::parse("[[0,0,0],[1,0,0],[1,9,0],[0,9,0],[0,0,7],[1,0,7],[1,9,7],[0,9,7]]");
  Imported world(With({scratch_.Write("a.json", file.dump())}));
  const auto through = [&](double z) {
    return world.Look(kOrigin + Vector3{-5, 4, z}, kOrigin + Vector3{25, 4, z}).transmittances[0];
  };
  EXPECT_NEAR(through(6.5), std::exp(-0.05 * 20), 1e-6);
  EXPECT_EQ(through(7.5), 1);
}

TEST_F(MeshImport, InstancesBeyondTheLimitAreRefusedBeforeAnyIsMade) {
  const Json file = Instanced(
      "TRANSLATION", {{"componentType", 5126}, {"count", 1'000'000'000}, {"type", "VEC3"}});
  EXPECT_THAT(Refusal({.path = scratch_.Write("a.gltf", file.dump()), .place = kOrigin}),
              HasSubstr("12000000000 triangles with all its instances, and the limit is 10000000"));

  Json city =
      City({{"a", {{"type", "Building"}, {"geometry", Json(3'000, Instance(0, 0, kEnlarged))}}}});
  city["geometry-templates"]["templates"][0]["boundaries"] = Json(4'000, Json::parse("[[0,1,2]]"));
  EXPECT_THAT(Refusal({scratch_.Write("a.json", city.dump())}), HasSubstr("12000000 triangles"));
}

TEST_F(MeshImport, OpaqueBodiesAreAirOnlyIfTheyFillRooms) {
  scratch_.Write("b.mtl", "newmtl brick\nnewmtl blue\n");
  // A hall 20 m by 10 and 4 m high, with a pair of blue bodies in it, `size` from two corners.
  const auto range_from_inside = [&](const Vector3& size, bool has_roof) {
    std::string text = "mtllib b.mtl\n" + ObjBox({0, 0, 0}, {20, 10, 0.1}, "brick");
    if (has_roof) text += ObjBox({0, 0, 4.1}, {20, 10, 4.3}, "brick");
    for (const double x : {-0.2, 20.0}) text += ObjBox({x, 0, 0}, {x + 0.2, 10, 4.1}, "brick");
    for (const double y : {-0.2, 10.0}) text += ObjBox({0, y, 0}, {20, y + 0.2, 4.1}, "brick");
    for (const Vector3& low : {Vector3{0, 0, 0.1}, Vector3{20 - size.x, 10 - size.y, 0.1}})
      text += ObjBox(low, low + size, "blue");
    Imported world(With({.path = scratch_.Write("a.obj", text), .place = kOrigin, .up_axis = 'z'}));
    return Range(world, {1, 1, 1}, {30, 1, 1});
  };
  EXPECT_NEAR(range_from_inside({10, 10, 4}, true), 19, 1e-6);
  EXPECT_NEAR(range_from_inside({10, 10, 4}, false), 9, 1e-6) << "blocks in a yard";
  EXPECT_NEAR(range_from_inside({10, 10, 2.6}, true), 9, 1e-6) << "stacked goods";
  EXPECT_NEAR(range_from_inside({3, 3, 4}, true), 2, 1e-6) << "lift cores";
}

TEST_F(MeshImport, PublishedSamplesHaveAllTheirInstances) {
  const std::string cubes = DataFile("formats/simple_instancing.glb");
  SKIP_WITHOUT(cubes);
  EXPECT_EQ(Imported(With({.path = cubes, .place = kOrigin})).features().triangles.imported.size(),
            125 * 12);
  const Imported railway(
      With({.path = DataFile("formats/railway_templates.city.json"), .place = kOrigin}));
  EXPECT_EQ(std::ranges::count(railway.features().features.imported.span(), FeatureClass::kTree,
                               &Feature::feature_class),
            15);
}

TEST_F(MeshImport, TheDuplexLoadsThoughNoPartIsCalledADoor) {
  const std::string model = DataFile("formats/duplex.glb");
  SKIP_WITHOUT(model);
  const Imported house(With({.path = model, .place = kOrigin, .skipped_parts = {"door"}}));
  EXPECT_THAT(house.terrain.report.warnings, Contains(HasSubstr("materials are material-000")));
  EXPECT_EQ(house.Counted(Action::kDropped, "opaque body that is a room's air"), 18);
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
