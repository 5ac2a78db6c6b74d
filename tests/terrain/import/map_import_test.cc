#include <gdal_priv.h>
#include <gdal_utils.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "terrain/import/tags/lengths.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"

namespace ridgeline {
namespace {

using Action = FeatureReport::Action;
using Json = nlohmann::json;
using enum FeatureClass;
using testing::Contains;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Optional;

// The terrain is 200 m square in UTM, from here.
constexpr double kEast = 500'000;

Json Ring(std::initializer_list<std::pair<double, double>> corners) {
  Json ring;
  for (const auto& [x, y] : corners) ring.push_back({kEast + x, y});
  return ring;
}
Json Square(double x, double y, double side) {
  return Ring({{x, y}, {x + side, y}, {x + side, y + side}, {x, y + side}, {x, y}});
}
Json Record(const Json& id, const Json& tags, const char* type, const Json& coordinates) {
  return {{"type", "Feature"},
          {"id", id},
          {"properties", tags},
          {"geometry", {{"type", type}, {"coordinates", coordinates}}}};
}
Json Area(const Json& id, const Json& tags, const Json& ring = Square(10, 10, 20)) {
  return Record(id, tags, "Polygon", Json::array({ring}));
}
Json Way(const Json& id, const Json& tags) {
  return Record(id, tags, "LineString", Ring({{10, 100}, {90, 100}}));
}

class MapImport : public testing::Test {
 protected:
  std::string Raster(const std::string& name, const std::function<double(double, double)>& height) {
    return WriteRaster(scratch_.Path(name),
                       {100, 100, {kEast, 2, 0, 200, 0, -2}, "EPSG:32631", [&](double x, double y) {
                          return height(x - kEast, y);
                        }});
  }
  std::string GeoJson(const std::vector<Json>& records, const std::string& name = "map.geojson") {
    return scratch_.Write(
        name, Json{{"type", "FeatureCollection"},
                   {"crs", {{"type", "name"}, {"properties", {{"name", "EPSG:32631"}}}}},
                   {"features", records}}
                  .dump());
  }
  // As ogr2ogr would.
  std::string Convert(const std::string& from, const std::string& name,
                      std::vector<const char*> arguments) {
    arguments.push_back(nullptr);
    GDALDatasetH source = GDALOpenEx(from.c_str(), GDAL_OF_VECTOR, nullptr, nullptr, nullptr);
    GDALVectorTranslateOptions* options =
        GDALVectorTranslateOptionsNew(const_cast<char**>(arguments.data()), nullptr);
    GDALClose(
        GDALVectorTranslate(scratch_.Path(name).c_str(), nullptr, 1, &source, options, nullptr));
    GDALVectorTranslateOptionsFree(options);
    GDALClose(source);
    return scratch_.Path(name);
  }
  ImportOptions With(std::vector<FeatureSource> sources) {
    return {.files = {ground_}, .features = std::move(sources)};
  }
  std::string Refusal(const FeatureSource& source) {
    return std::string(ImportTerrain(With({source})).status().message());
  }

  // Node n is at (10 · (n % 10), 10 · (n / 10)) m, to within a percent, and 99 is missing.
  std::string Osm(const std::string& body, const std::string& name = "map.osm") {
    std::string text = "<?xml version='1.0'?><osm version='0.6'>" + body;
    for (int node = 98; node > 0; --node) {
      absl::StrAppend(&text, "<node id='", node, "' lon='", 3 + node % 10 * 9e-5, "' lat='",
                      std::floor(node / 10.0) * 9e-5, "'/>");
    }
    return scratch_.Write(name, text + "</osm>");
  }
  static std::string OsmWay(int id, std::initializer_list<int> nodes,
                            const std::string& tags = "") {
    std::string text = absl::StrCat("<way id='", id, "'>");
    for (const int node : nodes) absl::StrAppend(&text, "<nd ref='", node, "'/>");
    return text + tags + "</way>";
  }

  Scratch scratch_;
  std::string ground_ = Raster("ground.tif", [](double, double) { return 100; });
  const std::string building_tag_ = "<tag k='building' v='yes'/>";
};

TEST(Lengths, UnitsAreReadAndDoubtIsRefused) {
  for (const auto& [text, metres] : {std::pair("574'", 174.955),
                                     {"22 m", 22},
                                     {"7'4\"", 2.235},
                                     {"12,5", 12.5},
                                     {" 30 FT ", 9.144},
                                     {"7′ 4″", 2.235},
                                     {"1e1", 10},
                                     {"0,125", 0.125},
                                     {"250cm", 2.5}}) {
    EXPECT_THAT(ParseLength(text), Optional(DoubleNear(metres, 1e-3))) << text;
  }
  for (const char* text :
       {"tall", "", "1,200", "10-12", "10;12", "3 floors", "nan", "inf", "1.2.3", "5 m 3\"", "m"}) {
    EXPECT_EQ(ParseLength(text), std::nullopt) << text;
  }
}

TEST_F(MapImport, HeightsComeFromTagsThenLevelsThenTheDefault) {
  std::vector<Json> records;
  for (const char* height : {"574'", "22 m", "7'4\"", "12,5", "tall", "-3"})
    records.push_back(Area(height, {{"building", "yes"}, {"height", height}}));
  records.push_back(
      Area("levels", {{"building", "house"}, {"building:levels", 4}, {"building:min_level", 1}}));
  records.push_back(Area("number", {{"building", true}, {"height", 6.5}, {"building:levels", 4}}));
  records.push_back(Area("upside down", {{"building", "roof"}, {"height", 1}, {"min_height", 4}}));
  ImportOptions options = With({{GeoJson(records)}});
  ASSERT_TRUE(options.defaults.Set("building.height=7 m").ok());
  const Imported town(options);
  for (const auto& [id, metres] : {std::pair("574'", 174.96),
                                   {"22 m", 22},
                                   {"7'4\"", 2.235},
                                   {"12,5", 12.5},
                                   {"tall", 7},
                                   {"-3", 7},
                                   {"levels", 12},
                                   {"number", 6.5},
                                   {"upside down", 5}}) {
    EXPECT_NEAR(town.Named(id).top_m, 100 + metres, 0.005) << id;
  }
  EXPECT_EQ(town.Named("levels").bottom_m, 103);
  EXPECT_TRUE(town.Named("tall").has(Feature::kHeightGuessed));
  EXPECT_EQ(town.Counted(Action::kUnreadable, "height"), 2);
  EXPECT_EQ(town.Counted(Action::kGuessed, "building height"), 2);
  EXPECT_THAT(town.terrain.report.warnings,
              Contains(HasSubstr("2 values of height cannot be used, such as \"tall\"")));
  EXPECT_THAT(options.defaults.Set("building.hight=7"),
              IsError(absl::StatusCode::kInvalidArgument, "building.height=7"));
  EXPECT_THAT(options.defaults.Set("wall.width=0"),
              IsError(absl::StatusCode::kInvalidArgument, "must be a number from"));
}

TEST_F(MapImport, TagsGiveEachClassItsShapeAndSubstance) {
  const Imported town(With({{GeoJson(
      {Way("wall", {{"barrier", "city_wall"}}), Way("hedge", {{"barrier", "hedge"}}),
       Area("pen", {{"barrier", "fence"}, {"landuse", "forest"}, {"height", 3}}),
       Record("tree", {{"natural", "tree"}, {"diameter_crown", 5}}, "Point", {kEast + 50, 50}),
       Way("row", {{"natural", "tree_row"}}), Area("lake", {{"natural", "water"}}),
       Way("culvert", {{"waterway", "stream"}, {"tunnel", "culvert"}}),
       Way("back", {{"highway", "primary"}, {"oneway", "-1"}, {"bridge", "no"}, {"width", "7,5"}}),
       Way("rail", {{"bridge", "viaduct"}}), Way("bore", {{"highway", "path"}, {"tunnel", "yes"}}),
       Way("kerb", {{"barrier", "kerb"}}), Way("plan", {{"highway", "proposed"}}),
       Area("lawn", {{"building", "no"}}), Way("open", {{"building", "yes"}}),
       Area("far", {{"building", "yes"}}, Square(900, 0, 9))})}}));
  const auto expect = [&](const char* id, FeatureClass of, Shape shape, Substance substance) {
    const Feature& feature = town.Named(id);
    EXPECT_TRUE(feature.feature_class == of && feature.shape == shape &&
                feature.substance == substance)
        << id;
  };
  expect("wall", kWall, Shape::kLine, Substance::kSolid);
  expect("hedge", kFence, Shape::kLine, Substance::kFoliage);
  expect("pen", kForest, Shape::kPolygon, Substance::kFoliage);
  expect("pen#fence", kFence, Shape::kLine, Substance::kSolid);
  expect("tree", kTree, Shape::kCircle, Substance::kFoliage);
  expect("row", kTree, Shape::kLine, Substance::kFoliage);
  expect("lake", kWater, Shape::kPolygon, Substance::kNone);
  expect("culvert", kWater, Shape::kLine, Substance::kNone);
  expect("back", kRoad, Shape::kLine, Substance::kNone);
  expect("rail", kBridge, Shape::kLine, Substance::kSolid);
  expect("bore", kTunnel, Shape::kLine, Substance::kNone);
  EXPECT_EQ(town.features().size(), 11);
  EXPECT_EQ(town.Counted(Action::kDropped), 5);
  EXPECT_EQ(town.Named("pen").top_m, 20);
  EXPECT_EQ(town.Named("pen#fence").top_m, 3);
  EXPECT_EQ(town.Named("tree").width_m, 5);
  EXPECT_TRUE(town.Named("culvert").has(Feature::kUnderground) &&
              !town.Named("rail").has(Feature::kHighway));
  const Feature& back = town.Named("back");
  EXPECT_TRUE(back.has(Feature::kOneWay) && back.width_m == 7.5);
  EXPECT_EQ(town.features().VerticesOf(town.features().PathsOf(back)[0]).front().x, kEast + 90);
}

TEST_F(MapImport, EveryFormatAndCrsGivesTheSameTown) {
  Json court = Area("court", {{"building", "yes"}, {"building:levels", 4}, {"name", "Gården"}},
                    Square(0, 0, 30));
  court["geometry"]["coordinates"].push_back(Square(10, 10, 10));
  const std::string utm = GeoJson({court});
  const std::vector<std::string> files{
      utm,
      Convert(utm, "degrees.json",
              {"-f", "GeoJSON", "-t_srs", "EPSG:4326", "-lco", "RFC7946=YES", "-lco",
               "COORDINATE_PRECISION=10"}),
      Convert(utm, "web.shp", {"-t_srs", "EPSG:3857", "-lco", "ENCODING=CP1252", "-q"}),
      Convert(utm, "west.gpkg", {"-t_srs", "EPSG:32630"}),
      Convert(utm, "packed.shp.zip", {"-f", "ESRI Shapefile"})};
  for (const std::string& file : files) {
    Imported town(With({{file}}));
    SCOPED_TRACE(file);
    EXPECT_THAT(town.terrain.report.warnings, IsEmpty());
    EXPECT_EQ(town.features().TextOf(town.Named("court")).name, "Gården");
    EXPECT_EQ(town.Named("court").top_m, 112);
    EXPECT_EQ(town.Blocker({kEast + 12, 15, 2}, {kEast + 18, 15, 2}), "");
    EXPECT_NEAR(town.Look({kEast + 12, 15, 2}, {kEast + 50, 15, 2}).hit_distances_m[0], 8, 1e-3);
  }
}

TEST_F(MapImport, AFileWithoutACrsIsInTheTerrainsAndAWrongOneIsNamed) {
  const std::string bare = scratch_.Write("bare.geojson", Area(7, {{"building", "yes"}}).dump());
  Imported town(With({{bare}}));
  EXPECT_THAT(town.terrain.report.warnings, Contains(HasSubstr("taking the terrain's")));
  EXPECT_EQ(town.Blocker({kEast + 1, 20, 2}, {kEast + 50, 20, 2}), "7");
  EXPECT_THAT(Imported(With({{.path = bare, .crs = "EPSG:32632"}})).terrain.report.warnings,
              Contains(HasSubstr("none of its features is on the terrain")));
}

TEST_F(MapImport, InvalidPolygonsAreRepaired) {
  Json overlapping =
      Record("twins", {{"building", "yes"}}, "MultiPolygon",
             {Json::array({Square(100, 10, 20)}), Json::array({Square(110, 10, 20)})});
  Imported town(With({{GeoJson(
      {Area("bow", {{"building", "yes"}}, Ring({{10, 10}, {50, 30}, {50, 10}, {10, 30}, {10, 10}})),
       overlapping,
       Area("star", {{"building", "yes"}},
            Ring({{150, 180}, {138, 144}, {169, 166}, {131, 166}, {162, 144}, {150, 180}})),
       Area("flat", {{"building", "yes"}}, Ring({{10, 90}, {20, 90}, {30, 90}, {10, 90}}))})}}));
  EXPECT_EQ(town.Counted(Action::kRepaired, "invalid polygon"), 3);
  EXPECT_EQ(town.Counted(Action::kDropped, "no area"), 1);
  for (const double x : {15, 45})
    EXPECT_EQ(town.Blocker({kEast + x, 20, 30}, {kEast + x, 20, 1}), "bow");
  EXPECT_EQ(town.Blocker({kEast + 30, 12, 30}, {kEast + 30, 12, 1}), "");
  EXPECT_EQ(town.Blocker({kEast + 115, 20, 30}, {kEast + 115, 20, 1}), "twins");
}

TEST_F(MapImport, PartsShareTheirBuildingsBaseAndReplaceAnOutlineThatTheyFill) {
  ground_ = Raster("slope.tif", [](double x, double) { return x / 10; });
  const Json low = Ring({{10, 10}, {20, 10}, {20, 30}, {10, 30}, {10, 10}});
  const Json high = Ring({{20, 10}, {30, 10}, {30, 30}, {20, 30}, {20, 10}});
  const Imported town(
      With({{GeoJson({Area("whole", {{"building", "yes"}, {"height", 30}}),
                      Area("low", {{"building:part", "yes"}, {"height", 5}}, low),
                      Area("high", {{"building:part", "yes"}, {"height", 30}}, high),
                      Area("base", {{"building", "yes"}, {"height", 8}}, Square(100, 10, 20)),
                      Area("top", {{"building:part", "yes"}, {"min_height", 8}, {"height", 20}},
                           Square(100, 10, 20))})}}));
  EXPECT_THROW(town.Named("whole"), std::runtime_error);
  EXPECT_NEAR(town.Named("high").top_m, 31, 1e-5);
  EXPECT_EQ(town.Named("base").top_m, town.Named("top").bottom_m);
}

TEST_F(MapImport, AnUntaggedFileTakesAClassAndAnAttribute) {
  const std::string plots = Convert(GeoJson({Area(0, {{"HÖJD", 14}, {"nr", "A-1"}, {"height", 99}}),
                                             Area(1, {{"HÖJD", 0}, {"nr", "A-1"}})}),
                                    "plots.shp", {"-lco", "ENCODING=CP1252"});
  std::filesystem::remove(scratch_.Path("plots.cpg"));
  EXPECT_THAT(Imported(With({{plots}})).terrain.report.warnings,
              Contains(HasSubstr("--feature-class")));
  EXPECT_EQ(Imported(With({{.path = plots, .feature_class = kWall}})).Named("plots/1").shape,
            Shape::kPolygon);
  const Imported town(With({{.path = plots,
                             .feature_class = kBuilding,
                             .height_attribute = "hÖjd",
                             .id_attribute = "NR"}}));
  EXPECT_EQ(town.Named("A-1").top_m, 114);
  EXPECT_EQ(town.Named("A-1#2").top_m, 109);
  EXPECT_THAT(Refusal({.path = plots, .height_attribute = "h"}),
              HasSubstr("has no attribute \"h\" in its layer plots; it has HÖJD"));
  EXPECT_THAT(Refusal({.path = plots, .layer = "roads"}),
              HasSubstr("has no layer \"roads\"; it has plots"));
}

TEST_F(MapImport, HeightsComeFromASurfaceOrACanopyRaster) {
  // A house 11 m high, with a chimney.
  const auto house = [](double x, double y) {
    return x < 10 || x > 30 || y < 10 || y > 30 ? 0 : x < 14 && y < 14 ? 16 : 11;
  };
  const std::string surface =
      Raster("dsm.tif", [&](double x, double y) { return 100 + house(x, y); });
  const std::string canopy = Raster("chm.tif", house);
  const std::string plots =
      GeoJson({Area("house", Json::object()), Area("yard", Json::object(), Square(100, 100, 20))});
  Imported built(With({{.path = plots, .feature_class = kBuilding, .surface_raster = surface}}));
  EXPECT_EQ(built.features().HighestOf(built.Named("house")), 116);
  EXPECT_EQ(built.Look({kEast + 21, 21, 50}, {kEast + 21, 21, 1}).hits.z[0], 111);
  EXPECT_EQ(built.Named("yard").top_m, 109);
  EXPECT_EQ(built.Counted(Action::kGuessed), 1);
  EXPECT_EQ(Imported(With({{.path = plots, .feature_class = kForest, .canopy_raster = canopy}}))
                .Named("house")
                .top_m,
            11);

  Imported wooded(With({{.path = canopy, .feature_class = kForest}}));
  EXPECT_NEAR(wooded.Look({kEast + 1, 20, 10}, {kEast + 50, 20, 10}).transmittances[0],
              std::exp(-20 * 0.05), 1e-9);
  EXPECT_NEAR(wooded.Look({kEast + 1, 12, 12}, {kEast + 50, 12, 12}).transmittances[0],
              std::exp(-4 * 0.05), 1e-9);
  EXPECT_THAT(Refusal({canopy}), HasSubstr("is a raster; with --feature-class forest"));

  ImportOptions on_surface{.files = {surface},
                           .features = {{.path = plots, .feature_class = kBuilding}},
                           .terrain_has_buildings = true};
  Imported once(on_surface);
  EXPECT_EQ(once.Blocker({kEast + 1, 20, 12}, {kEast + 50, 20, 12}), "");
  EXPECT_EQ(once.Blocker({kEast + 1, 20, 5}, {kEast + 50, 20, 5}), "house");
  EXPECT_EQ(once.Blocker({kEast + 90, 110, 2}, {kEast + 130, 110, 2}), "");
}

TEST_F(MapImport, OsmMultipolygonsKeepTheirCourtyardsInEitherStyle) {
  const std::string members =
      "<member type='way' ref='1' role='outer'/><member type='way' ref='2' role=''/><member "
      "type='way' ref='3' role='inner'/><tag k='type' v='multipolygon'/>";
  const std::string hole = OsmWay(3, {22, 23, 33, 32, 22});
  const std::string on_relation = OsmWay(1, {11, 14, 44}) + OsmWay(2, {11, 41, 44}) + hole +
                                  "<relation id='7'>" + members + building_tag_ + "</relation>";
  const std::string on_way = OsmWay(1, {11, 14, 44, 41, 11}, building_tag_) + hole +
                             "<relation id='7'>" + members + "</relation>";
  for (const std::string& body : {on_relation, on_way}) {
    Imported town(With({{Osm(body)}}));
    EXPECT_EQ(town.features().size(), 1);
    EXPECT_EQ(town.Blocker({kEast + 22, 25, 2}, {kEast + 28, 25, 2}), "");
    EXPECT_EQ(town.Blocker({kEast + 22, 25, 2}, {kEast + 60, 25, 2}), "relation/7");
  }
}

TEST_F(MapImport, ASchoolsGroundsDoNotBecomeItsBuilding) {
  const Imported town(With({{Osm(
      OsmWay(1, {11, 12, 22, 11}, building_tag_) + OsmWay(2, {55, 56, 66, 55}) +
      "<relation id='7'><member type='way' ref='1' role='outer'/><member type='way' ref='2' "
      "role='outer'/><tag k='type' v='multipolygon'/><tag k='amenity' v='school'/></relation>")}}));
  EXPECT_EQ(town.features().size(), 1);
  EXPECT_EQ(town.Named("way/1").paths, 1);
}

TEST_F(MapImport, FilesFromJosmOverpassAndOsmiumExportAreReadAsMeant) {
  const std::string deleted =
      "<way id='2' action='delete'><nd ref='55'/><nd ref='56'/><nd ref='66'/><nd ref='55'/>" +
      building_tag_ + "</way>";
  const std::string with_places =
      "<way id='3'><nd ref='700' lon='3.001' lat='0.001'/><nd ref='701' lon='3.0012' "
      "lat='0.001'/><tag k='barrier' v='wall'/></way>";
  const Imported edited(With({{Osm(deleted + with_places)}}));
  EXPECT_EQ(edited.features().size(), 1);
  EXPECT_EQ(edited.Named("way/3").feature_class, kWall);

  const Json circle{{"highway", "primary"}};
  const Json house{{"building", "yes"}};
  const Imported exported(
      With({{GeoJson({Record("w1", circle, "LineString", Square(10, 10, 20)),
                      Record("w2", house, "LineString", Square(50, 50, 9)), Area("a2", circle),
                      Area("a4", house, Square(50, 50, 9)), Area("other", house)})}}));
  EXPECT_EQ(exported.features().size(), 3);
  EXPECT_EQ(exported.Named("w1").shape, Shape::kLine);
  EXPECT_EQ(exported.Counted(Action::kDropped, "repeats a closed line"), 2);
}

TEST_F(MapImport, HeightsInFeetAreConvertedAndAWrongRasterIsWarnedOf) {
  const std::string plots =
      GeoJson({Area("bare", {{"height", 50}}), Area("spelled", {{"height", "5 m"}}),
               Area("none", Json::object())});
  const std::string surface = Raster("dsm.tif", [](double, double) { return 400; });
  const Imported feet(With({{.path = plots,
                             .feature_class = kBuilding,
                             .surface_raster = surface,
                             .metres_per_height_unit = 0.3048}}));
  EXPECT_NEAR(feet.Named("bare").top_m, 115.24, 1e-9);
  EXPECT_EQ(feet.Named("spelled").top_m, 105);
  EXPECT_NEAR(feet.Named("none").top_m, 121.92, 1e-4);
  const Imported both(
      {.files = {ground_},
       .metres_per_height_unit = 0.3048,
       .features = {{.path = plots, .feature_class = kBuilding, .surface_raster = surface}}});
  EXPECT_NEAR(both.Named("none").top_m, 121.92, 1e-4);
  const std::string canopy = Raster("chm.tif", [](double x, double) { return x < 50 ? 100 : 0; });
  EXPECT_EQ(
      Imported(With({{.path = canopy, .feature_class = kForest, .metres_per_height_unit = 0.3048}}))
          .features()[0]
          .top_m,
      30);

  EXPECT_THAT(
      Imported(With({{.path = plots, .feature_class = kBuilding, .canopy_raster = surface}}))
          .terrain.report.warnings,
      Contains(HasSubstr("it is a --surface-raster")));
  EXPECT_THAT(
      Imported(With({{.path = plots, .feature_class = kBuilding, .surface_raster = canopy}}))
          .terrain.report.warnings,
      Contains(HasSubstr("gave most of its features no height")));
}

TEST_F(MapImport, APartWithNoHeightTakesItsOutlines) {
  const Imported town(
      With({{GeoJson({Area("whole", {{"building", "yes"}, {"height", 80}, {"source", "CityJSON"}}),
                      Area("part", {{"building:part", "yes"}})})}}));
  EXPECT_EQ(town.Named("part").top_m, 180);
}

TEST_F(MapImport, OsmWaysWithMissingNodesAreCutAndOverlappingExtractsReadOnce) {
  const std::string body =
      OsmWay(-1, {11, 12, 99, 14, 15}, "<tag k='barrier' v='wall'/>") +
      OsmWay(2, {99, 31}, "<tag k='highway' v='path'/>") +
      "<node id='500' lon='3.0005' lat='0.0005'><tag k='natural' v='tree'/></node>";
  Imported town(With({{Osm(body)}}));
  EXPECT_EQ(town.Blocker({kEast + 15, 1, 1}, {kEast + 15, 20, 1}), "way/-1");
  EXPECT_EQ(town.Blocker({kEast + 30, 1, 1}, {kEast + 30, 20, 1}), "");
  EXPECT_EQ(town.Named("node/500").feature_class, kTree);
  EXPECT_EQ(town.Counted(Action::kRepaired, "nodes missing"), 1);
  EXPECT_EQ(town.Counted(Action::kDropped, "nodes are missing"), 1);
  const Imported twice(With({{Osm(body)}, {Osm(body, "same.osm")}}));
  EXPECT_EQ(twice.terrain.world->content_hash(), town.terrain.world->content_hash());
  EXPECT_EQ(twice.Counted(Action::kDropped, "read already"), 2);
}

TEST_F(MapImport, BadFilesAreRefusedByName) {
  const auto halved = [&](const std::string& path) {
    const std::string whole = ReadFile(path);
    return scratch_.Write(std::filesystem::path(path).filename(),
                          whole.substr(0, whole.size() * 2 / 3));
  };
  const std::string map = GeoJson(std::vector(40, Area("a", {{"building", "yes"}})));
  for (const std::string& file :
       {halved(Convert(map, "cut.shp", {})), halved(Convert(map, "cut.gpkg", {})), halved(Osm("")),
        halved(map), scratch_.Write("a.pbf", "words")}) {
    EXPECT_THAT(Refusal({file}), testing::StartsWith(file + ": is truncated or damaged"));
  }
  const std::string lonely = Convert(GeoJson({Area("a", {{"building", "yes"}})}), "lonely.shp", {});
  std::filesystem::remove(scratch_.Path("lonely.dbf"));
  EXPECT_THAT(Refusal({lonely}), HasSubstr("has no .dbf"));
  EXPECT_THAT(Refusal({scratch_.Write("trees.csv", "lon,lat\n3,0\n")}),
              HasSubstr("has no geometry"));
  Json mistyped = Area("b", {{"building", "yes"}});
  mistyped["type"] = "feature";
  EXPECT_THAT(Refusal({GeoJson({Area("a", {{"building", "yes"}}), mistyped})}),
              HasSubstr(R"(1 of its "features" lack)"));
  EXPECT_THAT(Refusal({scratch_.Path("absent.shp")}), HasSubstr("absent.shp: No such file"));
  EXPECT_THAT(Refusal({scratch_.Write("a.txt", "words")}),
              HasSubstr("a.txt: is not a file of features"));
  EXPECT_THAT(Refusal({.path = map, .place = Vector3()}), HasSubstr("are for meshes"));
  ground_ = WriteRaster(scratch_.Path("local.tif"),
                        {9, 9, {0, 1, 0, 9, 0, -1}, "", [](double, double) { return 0; }});
  EXPECT_THAT(Refusal({Osm("")}), HasSubstr("--terrain-crs"));
}

}  // namespace
}  // namespace ridgeline
