#include <filesystem>

#include "terrain/store/database.h"
#include "tests/support/files.h"
#include "tests/support/serving/served_scenes.h"

namespace ridgeline {
namespace {

TEST(PagedScene, EndsForEveryMemberOnceATickNeedsAPageThatIsGone) {
  const Scratch scratch;
  const std::string path = scratch.Path("farm.rdb");
  ASSERT_TRUE(WriteDatabase(*Terrain::Flat(300, 300, 10, 0).MakeWorld(), path).ok());
  Served served(Must(OpenDatabase(path, {.even_if_it_fits = true})).world);
  const Client client = served.Connect();
  const auto driver = Join(client, "drives_clock: true");
  const auto other = Join(client, "");
  Say(*driver, BallAt(1, 100, 100) + kAskAll + "advance_to_s: 1");
  std::filesystem::resize_file(path, 0);
  const auto lost = IsError(absl::StatusCode::kDataLoss, "farm.rdb");
  EXPECT_THAT(
      driver->Send(Parse<v1::SceneRequest>(BallAt(2, 100, 2500) + "advance_to_s: 2")).status(),
      lost);
  EXPECT_THAT(other->Send(Parse<v1::SceneRequest>("want_snapshot: true")).status(), lost);
}

}  // namespace
}  // namespace ridgeline
