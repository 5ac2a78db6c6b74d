// A database whose ground is read as it is needed.
#include <filesystem>
#include <fstream>

#include "base/spill.h"
#include "terrain/store/database.h"
#include "tests/support/files.h"
#include "tests/support/oracles/sheet_oracle.h"
#include "tests/support/samples/trials.h"

namespace ridgeline {
namespace {

using absl::StatusCode;

class PagedSheets : public testing::TestWithParam<NamedSheets> {};

TEST_P(PagedSheets, ACacheOfAFewPagesChangesNoAnswer) {
  const Scratch scratch;
  const auto built = GetParam().make(TestSeed()).MakeWorld();
  ASSERT_TRUE(WriteDatabase(*built, scratch.Path("a.rdb")).ok());
  const auto paged = Must(OpenDatabase(scratch.Path("a.rdb"), {.cache_bytes = 32 << 10})).world;
  ASSERT_TRUE(paged->is_paged());
  EXPECT_EQ(paged->content_hash(), built->content_hash());
  const LineSample lines = SampleLines(*built, {"", 20, 20, 2'000}, 4'000, TestSeed());
  SightQuery query = AbsoluteQuery(lines);
  for (const bool want_hits : {false, true}) {
    query.want_hits = want_hits;
    const SightAnswer expected = Must(TestEngine(built, CullerMode::kNone)->Ask(query));
    for (const CullerMode mode : {CullerMode::kGpu, CullerMode::kCpu, CullerMode::kNone}) {
      const SightAnswer answer =
          Must(TestEngine(paged, mode, {.threads = 3, .cpu_batch_queries = 99})->Ask(query));
      EXPECT_EQ(answer.statuses, expected.statuses);
      EXPECT_TRUE(SameBits(answer.hit_distances_m, expected.hit_distances_m));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Database, PagedSheets, testing::ValuesIn(AwkwardSheets()));

class PagedFile : public testing::TestWithParam<CullerMode> {
 protected:
  PagedFile() { EXPECT_TRUE(WriteDatabase(*built_, path_).ok()); }

  static std::shared_ptr<const World> Waves(double height_m) {
    return Terrain::FromFunction(1'000, 1'000, 30,
                                 [=](double x, double y) {
                                   return std::round(height_m * std::sin(x / 300 + y / 500));
                                 })
        .MakeWorld();
  }
  // Counts the short lines, all over the terrain, that are refused. The rest must be right.
  int Refusals(TestEngine& engine) const {
    TestEngine exact(built_, CullerMode::kNone);
    int refusals = 0;
    for (int north = 200; north < 29'700; north += 200) {
      const Vector3 from{100, 1.0 * north, 45};
      const LineSample line{PointsOf({from}),
                            PointsOf({from + Vector3{29'000, 100, north % 30 * 2.0}})};
      SightQuery query = AbsoluteQuery(line, Curvature::FlatEarth());
      query.want_hits = true;
      const absl::StatusOr<SightAnswer> answer = engine->Ask(query);
      if (answer.ok()) {
        EXPECT_TRUE(SameBits(answer->hit_distances_m, Must(exact->Ask(query)).hit_distances_m));
      } else {
        EXPECT_THAT(answer.status(), IsError(StatusCode::kDataLoss, "a.rdb"));
        ++refusals;
      }
    }
    return refusals;
  }
  TestEngine Serve() const {
    return {Must(OpenDatabase(path_, {.cache_bytes = 64 << 10})).world, GetParam()};
  }

  const Scratch scratch_;
  const std::string path_ = scratch_.Path("a.rdb");
  const std::shared_ptr<const World> built_ = Waves(50);
};

TEST_P(PagedFile, DamageFailsOnlyTheCallsThatNeedThePage) {
  std::string bytes = ReadFile(path_);
  for (size_t at = bytes.size() * 6 / 10; at < bytes.size() * 7 / 10; at += 1'000) bytes[at] ^= 1;
  scratch_.Write("a.rdb", bytes);
  TestEngine engine = Serve();
  EXPECT_THAT(Refusals(engine), testing::AllOf(testing::Gt(0), testing::Lt(100)));
  EXPECT_THAT(OpenDatabase(path_).status(), IsError(StatusCode::kDataLoss, "checksum"));
}

TEST_P(PagedFile, AFileThatIsCutOrWrittenOverGivesErrorsAndNoWrongAnswer) {
  ASSERT_TRUE(WriteDatabase(*Waves(49), scratch_.Path("b.rdb")).ok());
  TestEngine engine = Serve();
  EXPECT_EQ(Refusals(engine), 0);
  std::filesystem::resize_file(path_, 5'000);
  EXPECT_GT(Refusals(engine), 0);
  std::ofstream(path_) << ReadFile(scratch_.Path("b.rdb"));
  EXPECT_GT(Refusals(engine), 0);
}

TEST_P(PagedFile, ANewImportToItsPathDisturbsNothing) {
  TestEngine engine = Serve();
  ASSERT_TRUE(WriteDatabase(*Waves(49), path_).ok());
  EXPECT_EQ(Refusals(engine), 0);
}

INSTANTIATE_TEST_SUITE_P(Database, PagedFile, EveryCuller());

TEST(SpilledImport, GivesTheSameFileInUnderThreeBytesAPostAndLeavesNothing) {
  const Scratch scratch;
  const Terrain terrain = Terrain::FromFunction(
      1'200, 1'200, 30, [](double x, double y) { return std::round(900 * std::sin(x * y / 1e7)); });
  ASSERT_TRUE(WriteDatabase(*terrain.MakeWorld(), scratch.Path("heap.rdb")).ok());
  {
    const Spill spill(scratch.Path(""));
    const auto world = terrain.MakeWorld();
    EXPECT_THAT(ReadFile("/proc/self/maps"), testing::HasSubstr(scratch.Path("")));
    ASSERT_TRUE(WriteDatabase(*world, scratch.Path("spilled.rdb")).ok());
  }
  EXPECT_TRUE(ReadFile(scratch.Path("heap.rdb")) == ReadFile(scratch.Path("spilled.rdb")));
  EXPECT_LT(std::filesystem::file_size(scratch.Path("heap.rdb")), 3 * 1'200 * 1'200);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.Path("")), {}), 2);
}

}  // namespace
}  // namespace ridgeline
