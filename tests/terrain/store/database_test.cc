#include "terrain/store/database.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "terrain/store/section_file.h"
#include "tests/support/files.h"
#include "tests/support/samples/imported.h"
#include "tests/support/samples/towns.h"

namespace ridgeline {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

const std::string kVersion1 = RIDGELINE_ROOT "/tests/data/version1/world.rdb";

void ExpectSameAnswers(const std::shared_ptr<const World>& opened,
                       const std::shared_ptr<const World>& built) {
  EXPECT_EQ(opened->content_hash(), built->content_hash());
  EXPECT_EQ(opened->void_posts(), built->void_posts());
  const LineSample lines = SampleLines(*built, {"", 6, 1.5, 90}, 3000, TestSeed());
  SightQuery query = AbsoluteQuery(lines);
  query.options = {.min_transmittance = 0.95, .want_transmittances = true};
  query.want_hits = true;
  const SightAnswer expected = Must(TestEngine(built, CullerMode::kNone)->Ask(query));
  EXPECT_THAT(expected.statuses,
              testing::IsSupersetOf(
                  {SightStatus::kVisible, SightStatus::kObscured, SightStatus::kBlocked}));
  for (const CullerMode mode : {CullerMode::kGpu, CullerMode::kCpu, CullerMode::kNone}) {
    const SightAnswer answer = Must(TestEngine(opened, mode)->Ask(query));
    EXPECT_EQ(answer.statuses, expected.statuses);
    EXPECT_EQ(answer.hit_features, expected.hit_features);
  }
}

class Database : public testing::Test {
 protected:
  // A copy of `original`, with sound checksums, after `change` has had its sections.
  std::string Rewritten(const std::string& original, const std::function<void(Sections&)>& change) {
    OpenSections file = Must(ReadSections(original));
    change(file.sections);
    EXPECT_TRUE(WriteSections(scratch_.Path("changed.rdb"), file.sections).ok());
    return scratch_.Path("changed.rdb");
  }
  absl::Status Open(const std::string& bytes) {
    return OpenDatabase(scratch_.Write("bad.rdb", bytes)).status();
  }

  Scratch scratch_;
  const std::string path_ = scratch_.Path("town.rdb");
  const Terrain terrain_ = TownGrounds().back().make(TestSeed());
  const std::shared_ptr<const World> world_ = terrain_.MakeWorld(AwkwardTown(terrain_, TestSeed()));
};

TEST_F(Database, GivesTheAnswersOfItsSourcesAndRebuildsNothing) {
  ASSERT_TRUE(WriteDatabase(*world_, path_).ok());
  const OpenedDatabase opened = Must(OpenDatabase(path_));
  EXPECT_THAT(opened.rebuilt, IsEmpty());
  EXPECT_EQ(opened.world->bytes(), world_->bytes());
  ExpectSameAnswers(opened.world, world_);

  const auto bare = Hills();
  ASSERT_TRUE(WriteDatabase(*bare, path_).ok());
  EXPECT_EQ(Must(OpenDatabase(path_)).world->content_hash(), bare->content_hash());
  ExpectSameAnswers(opened.world, world_);  // Its file has been replaced under it.
}

TEST_F(Database, IsOfFormat2AndKeepsEveryDatum) {
  const std::string file = WriteRaster(
      scratch_.Path("a.tif"),
      {3, 3, {500'000, 10, 0, 30, 0, -10}, "EPSG:32631", [](double, double) { return 5; }});
  using enum VerticalDatum;
  for (const VerticalDatum datum : {kEgm96, kEllipsoid, kEgm2008, kLocal}) {
    const ImportedTerrain terrain = Must(ImportTerrain({.files = {file}, .height_datum = datum}));
    ASSERT_TRUE(WriteDatabase(*terrain.world, path_).ok());
    EXPECT_EQ(Must(OpenDatabase(path_)).world->georeference().datum, datum);
    EXPECT_EQ(ReadFile(path_)[8], 2);
  }
}

TEST_F(Database, TheSameWorldGivesTheSameBytes) {
  ASSERT_TRUE(WriteDatabase(*world_, path_).ok());
  ASSERT_TRUE(WriteDatabase(*terrain_.MakeWorld(AwkwardTown(terrain_, TestSeed())),
                            scratch_.Path("again.rdb"))
                  .ok());
  EXPECT_TRUE(ReadFile(path_) == ReadFile(scratch_.Path("again.rdb")));
}

TEST_F(Database, StaleIndexesAreRebuiltAndUnknownSectionsPassedOver) {
  ASSERT_TRUE(WriteDatabase(*world_, path_).ok());
  const auto rebuilt_after = [&](const std::function<void(Sections&)>& change) {
    const OpenedDatabase opened = Must(OpenDatabase(Rewritten(path_, change)));
    ExpectSameAnswers(opened.world, world_);
    return opened.rebuilt;
  };
  EXPECT_THAT(rebuilt_after([](Sections& all) { all.at("trees.solids.nodes") = {.version = 999}; }),
              ElementsAre("trees"));
  EXPECT_THAT(rebuilt_after([](Sections& all) { all.erase("edges.cells"); }), ElementsAre("edges"));
  EXPECT_THAT(rebuilt_after([](Sections& all) { all["from.the.future"] = all.at("census"); }),
              IsEmpty());
}

TEST_F(Database, AnyChangedOrMissingByteIsRefusedByName) {
  const std::string whole = ReadFile(kVersion1);
  for (size_t at = 0; at < whole.size(); at += at < 200 ? 1 : 61) {
    std::string changed = whole;
    changed[at] ^= 4;
    const absl::Status status = Open(changed);
    ASSERT_FALSE(status.ok()) << "byte " << at;
    EXPECT_THAT(std::string(status.message()), testing::HasSubstr("bad.rdb: "));
    if (at == 0) continue;
    ASSERT_THAT(Open(whole.substr(0, at)), IsError(StatusCode::kDataLoss, "bad.rdb: is truncated"))
        << at;
  }
  EXPECT_THAT(Open(whole + "x"), IsError(StatusCode::kDataLoss, "1 bytes too many"));
  EXPECT_THAT(Open(std::string(whole).replace(whole.size() - 9, 1, "\x7F")),
              IsError(StatusCode::kDataLoss, "fails its checksum"));
  EXPECT_THAT(Open(std::string(whole).replace(8, 1, "\x03")),
              IsError(StatusCode::kFailedPrecondition,
                      "bad.rdb: has format version 3, from a newer Ridgeline"));
  EXPECT_THAT(Open("x,y\n1,2\n"),
              IsError(StatusCode::kInvalidArgument, "is not a Ridgeline database"));
  EXPECT_THAT(Open(""), IsError(StatusCode::kInvalidArgument, "is empty"));
}

TEST_F(Database, FeaturesThatPointOutsideTheirArraysAreRefused) {
  const std::string cut = Rewritten(kVersion1, [](Sections& all) {
    all.at("features.vertices").bytes = all.at("features.vertices").bytes.first(48);
  });
  EXPECT_THAT(OpenDatabase(cut).status(), IsError(StatusCode::kDataLoss, "features contradict"));
  EXPECT_THAT(
      OpenDatabase(Rewritten(kVersion1, [](Sections& all) { all.erase("ground.posts"); })).status(),
      IsError(StatusCode::kDataLoss, "missing or malformed"));
}

TEST_F(Database, NoOtherKindOfFileIsReplaced) {
  const std::string precious = scratch_.Write("dem.tif", "II*precious");
  EXPECT_THAT(WriteDatabase(*world_, precious),
              IsError(StatusCode::kInvalidArgument, "left alone"));
  EXPECT_EQ(ReadFile(precious), "II*precious");
  EXPECT_THAT(WriteDatabase(*world_, scratch_.Path("")),
              IsError(StatusCode::kInvalidArgument, "left alone"));
  EXPECT_THAT(WriteDatabase(*world_, scratch_.Path("absent/a.rdb")),
              IsError(StatusCode::kUnavailable, "No such file"));
}

// Never make this file again, and never loosen this test: users have files like it.
TEST_F(Database, AFileOfFormat1OpensWhole) {
  const std::shared_ptr<const World> world = Must(OpenDatabase(kVersion1)).world;
  EXPECT_EQ(world->content_hash(), "99635e6bd06b17471e694c52f437be9c");
  const FeatureSet& set = world->features();
  std::vector<std::string> records;
  for (const Feature& feature : set.features.imported.span()) {
    const auto [id, kind, name] = set.TextOf(feature);
    records.push_back(absl::StrCat(std::string(id), " ", std::string(Name(feature.feature_class)),
                                   " ", std::string(kind), " ", std::string(name), " ",
                                   feature.top_m, " ", feature.width_m, " ", feature.flags));
  }
  EXPECT_THAT(records, ElementsAre("court building yes Hôtel 18 0 0", "wall wall wall  2 0.3 3",
                                   "oak tree tree  12 7 3", "wood forest wood  20 0 1",
                                   "brook water stream  0 2 2", "lane road residential  0 6 50",
                                   "span bridge residential  0 6 18", "screen building   13 0 0"));

  const Points eyes = PointsOf({{499'965, 75, 2},
                                {499'965, 95, 1},
                                {500'002, 95, 1},
                                {500'006, 95, 1},
                                {499'960, 125, 2},
                                {500'010, 70, 2},
                                {499'900, 70, 2}});
  const Points targets = PointsOf({{499'945, 75, 2},
                                   {499'965, 105, 1},
                                   {500'002, 105, 1},
                                   {500'006, 105, 1},
                                   {499'960, 155, 2},
                                   {500'060, 70, 2},
                                   {500'010, 70, 2}});
  const SightAnswer answer = Must(
      TestEngine(world, CullerMode::kCpu)
          ->Ask(SightQuery{
              eyes.view(), targets.view(), Epsg(32631), {}, true, {.want_transmittances = true}}));
  EXPECT_THAT(answer.hit_features, ElementsAre(0, 1, 7, kNothing, kNothing, kNoFeature, kNothing));
  EXPECT_NEAR(answer.transmittances[3], std::exp(-0.09), 1e-4);
  EXPECT_NEAR(answer.transmittances[4], std::exp(-1), 1e-3);
  EXPECT_EQ(answer.statuses[6], SightStatus::kOutside);

  // This fails if the meaning of an index has changed and its version has not.
  const OpenedDatabase fresh = Must(OpenDatabase(Rewritten(kVersion1, [](Sections& all) {
    std::erase_if(all, [](const auto& section) {
      return !section.first.starts_with("ground") && !section.first.starts_with("features");
    });
  })));
  EXPECT_THAT(fresh.rebuilt, UnorderedElementsAre("trees", "edges", "stencils", "census"));
  ExpectSameAnswers(world, fresh.world);
}

// Likewise.
TEST_F(Database, AFileOfFormat2OpensWhole) {
  const std::string path = RIDGELINE_ROOT "/tests/data/version2/world.rdb";
  const OpenedDatabase fresh = Must(OpenDatabase(Rewritten(path, [](Sections& all) {
    std::erase_if(all, [](const auto& section) {
      return section.first.starts_with("trees") || section.first.starts_with("edges") ||
             section.first.starts_with("stencils") || section.first == "census";
    });
  })));
  EXPECT_EQ(fresh.rebuilt.size(), 4);
  for (const bool is_paged : {false, true}) {
    const auto world = Must(OpenDatabase(path, {.even_if_it_fits = is_paged})).world;
    EXPECT_EQ(world->content_hash(), "131a24b809b42ae15af724201da5e5f6");
    ExpectSameAnswers(world, fresh.world);

    const Points places = PointsOf({{3.00035, 0.00085},
                                    {2.999975, 0.000525},
                                    {3.00055, 0.00155},
                                    {3.00015, 0.00135},
                                    {3.00025, 0.00135},
                                    {3.00015, 0.00125}});
    const ElevationAnswer ground =
        Must(TestEngine(world, CullerMode::kCpu)
                 ->Ask(ElevationQuery{
                     .points = places.view(), .want_surfaces = true, .want_files = true}));
    EXPECT_NEAR(ground.elevations_m[0], 20, 1e-4);
    EXPECT_NEAR(ground.elevations_m[1], 12.75, 1e-4);
    EXPECT_EQ(ground.files[1], "inset.asc");
    EXPECT_EQ(ground.statuses[2], PointStatus::kNoData);
    const FeatureSet& set = world->features();
    const auto id_of = [&](uint32_t feature) { return set.TextOf(set[feature]).id; };
    EXPECT_EQ(id_of(ground.surfaces[3]), "cover/forest");
    EXPECT_EQ(id_of(ground.surfaces[4]), "cover/water");
    EXPECT_EQ(id_of(ground.surfaces[5]), "cover/scrub");
    ASSERT_EQ(set.rules.turns.size(), 1);
    EXPECT_EQ(id_of(set.rules.turns[0].from), "way/1");
    EXPECT_EQ(id_of(set.rules.turn_steps[0].onto), "way/2");
    EXPECT_EQ(set.rules.LimitOf(set.rules.turns[0].from).height_m, 3.5);
  }
}

}  // namespace
}  // namespace ridgeline
