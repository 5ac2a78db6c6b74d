#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "tests/fuzz/targets.h"
#include "tests/support/files.h"

namespace ridgeline {
namespace {

class Fuzz : public testing::TestWithParam<std::string> {};

TEST_P(Fuzz, TheStoredInputsAndSomeRandomOnesAreHandled) {
  const auto target = fuzz::Targets().at(GetParam());
  int files = 0;
  for (const auto& file :
       std::filesystem::directory_iterator(RIDGELINE_ROOT "/tests/data/fuzz/" + GetParam())) {
    EXPECT_NO_THROW(target(ReadFile(file.path()))) << file;
    ++files;
  }
  EXPECT_GT(files, 0);
  std::mt19937 random(1);
  for (int i = 0; i < 200; ++i) {
    std::string input(random() % 100, '\0');
    for (char& byte : input) byte = static_cast<char>(random() % 2 == 0 ? 1 : random());
    EXPECT_NO_THROW(target(input)) << i;
  }
}

INSTANTIATE_TEST_SUITE_P(, Fuzz,
                         testing::Values("cigi", "database", "dis", "recording", "request", "table",
                                         "tags"),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace ridgeline
