// The input is a list of changes to a real database. Random bytes would never get past a checksum,
// so those of the header are put right again, and sections are changed after they have been
// checked.
#include <sys/mman.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <cmath>
#include <filesystem>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "cpu_exact/feature_lookup.h"
#include "cpu_exact/placement.h"
#include "cpu_exact/sight/sight_tester.h"
#include "terrain/ground/ground.h"
#include "terrain/store/database.h"
#include "tests/fuzz/targets.h"

namespace ridgeline::fuzz {
namespace {

constexpr std::array kOriginals{RIDGELINE_ROOT "/tests/data/version1/world.rdb",
                                RIDGELINE_ROOT "/tests/data/version2/world.rdb"};

const OpenSections& Original(size_t format) {
  static const std::array originals{ReadSections(kOriginals[0]).value(),
                                    ReadSections(kOriginals[1]).value()};
  return originals[format];
}

void Change(Choices& choices, std::vector<std::byte>& bytes, size_t within) {
  const int how = choices.Next() % 8;
  const size_t place = choices.Next<uint16_t>();
  if (how == 0) return bytes.resize(bytes.size() - place % (bytes.size() + 1));
  const size_t at = place % std::max<size_t>(std::min(within, bytes.size()), 1);
  const std::string_view text =
      choices.Text(std::min<size_t>(size_t{1} << how % 4, bytes.size() - at));
  if (!text.empty()) std::memcpy(&bytes[at], text.data(), text.size());
}

void ChangeContainer(size_t format, Choices& choices) {
  constexpr size_t kHeader = 32;
  constexpr size_t kEntry = 64;
  std::vector<std::byte> file(std::filesystem::file_size(kOriginals[format]));
  std::ifstream(kOriginals[format]).read(reinterpret_cast<char*>(file.data()), std::ssize(file));
  while (!choices.empty())
    Change(choices, file, kHeader + kEntry * Original(format).sections.size());

  uint32_t sections = 0;
  if (file.size() >= kHeader) std::memcpy(&sections, &file[12], sizeof(sections));
  if (const size_t front = kHeader + kEntry * sections; front <= file.size()) {
    std::memset(&file[24], 0, 8);
    const uint64_t checksum = XXH3_64bits(file.data(), front);
    std::memcpy(&file[24], &checksum, sizeof(checksum));
  }
  const int memory = memfd_create("changed", 0);
  Expect(write(memory, file.data(), file.size()) == std::ssize(file), "the file cannot be written");
  const auto read =
      ReadSections(absl::StrCat("/proc/self/fd/", memory), {.even_if_it_fits = format == 1});
  close(memory);
  for (const auto& [name, section] : read.value_or(OpenSections()).sections) {
    Expect(section.bytes.size() <= file.size(), "a section is larger than the file");
    if (section.is_blocked && read->pager != nullptr && !section.bytes.empty()) {
      std::byte last{};
      read->pager->Load(&section.bytes.back(), {&last, 1});
    }
  }
}

void Use(const World& world) {
  const Aabb box = world.ground().box();
  const PlacedPoint from = Place(world, {box.low.x, box.low.y, 2}, /*above_ground=*/true);
  const PlacedPoint to = Place(world, {box.high.x, box.high.y, 2}, /*above_ground=*/true);
  if (!StatusFromEnds(from.status, to.status).has_value())
    TestSight(world, LineBetween(from.point, to.point, {}));
  for (const uint32_t feature : FeaturesIn(world, {{box.low}, 1e5}, kAllClasses))
    Expect(feature < world.features().size(), "an index names no feature");
}

// The indexes are left out, and so rebuilt: with a good checksum, they are taken on trust.
void ChangeSections(size_t format, Choices& choices) {
  OpenSections changed;
  for (const auto& [name, section] : Original(format).sections) {
    if (name.starts_with("ground.") || name.starts_with("sheet.") || name.starts_with("cover.") ||
        name.starts_with("features."))
      changed.sections[name] = section;
  }
  std::map<std::string, std::vector<std::byte>> copies;
  while (!choices.empty()) {
    auto& [name, section] =
        *std::next(changed.sections.begin(), choices.Next() % changed.sections.size());
    std::vector<std::byte>& bytes =
        copies.try_emplace(name, section.bytes.begin(), section.bytes.end()).first->second;
    if (name.ends_with(".posts") && choices.Next() % 4 == 0) section.columns = choices.Next();
    Change(choices, bytes, SIZE_MAX);
    bytes.shrink_to_fit();
    section.bytes = bytes;
  }
  const absl::StatusOr<OpenedDatabase> opened = OpenDatabase("changed", changed);
  if (opened.ok()) Use(*opened->world);
  Expect(opened.ok() || absl::IsDataLoss(opened.status()), opened.status().ToString());
}

}  // namespace

void Database(std::string_view input) {
  Choices choices(input);
  const uint8_t first = choices.Next();
  (first % 4 == 0 ? ChangeContainer : ChangeSections)(first / 128, choices);
}

}  // namespace ridgeline::fuzz
