#include <gmock/gmock.h>
#include <unistd.h>
#include <filesystem>
#include <set>

#include "terrain/store/draft_file.h"
#include "tests/support/files.h"

namespace ridgeline {
namespace {

using testing::ElementsAre;

std::set<std::string> NamesIn(const Scratch& folder) {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(folder.Path("")))
    names.insert(entry.path().filename());
  return names;
}

TEST(DraftFile, HasNoNameUntilItIsWholeAndClearsAwayDeadOnes) {
  const Scratch folder;
  const std::string path = folder.Write("a.rdb", "old");
  for (const char* name :
       {"a.rdb.9f3c02d1.partial", "a.rdb.mine.partial", "b.rdb.9f3c02d1.partial"})
    folder.Write(name, "half");
  const auto others = ElementsAre("a.rdb", "a.rdb.mine.partial", "b.rdb.9f3c02d1.partial");
  DraftFile draft(path);
  ASSERT_EQ(write(draft.descriptor(), "new", 3), 3);
  EXPECT_THAT(NamesIn(folder), others);
  EXPECT_EQ(ReadFile(path), "old");
  ASSERT_TRUE(draft.Publish());
  EXPECT_THAT(NamesIn(folder), others);
  EXPECT_EQ(ReadFile(path), "new");
}

}  // namespace

}  // namespace ridgeline
