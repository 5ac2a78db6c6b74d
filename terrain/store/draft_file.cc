#include "terrain/store/draft_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <cstdio>
#include <filesystem>
#include <random>
#include <utility>

#include "absl/strings/str_cat.h"

namespace ridgeline {
namespace {

constexpr const char* kDraftSuffix = ".partial";

// A writer holds a lock on its draft for as long as it lives.
void RemoveDeadDrafts(const std::filesystem::path& path) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(path.parent_path(), error);
       entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    const std::filesystem::path& draft = entry->path();
    const std::string tag = draft.stem().extension();
    if (draft.extension() != kDraftSuffix || draft.stem().stem() != path.filename() ||
        tag.size() < 2 || tag.find_first_not_of("0123456789abcdef", 1) != std::string::npos)
      continue;
    const int file = open(draft.c_str(), O_RDWR | O_CLOEXEC | O_NOFOLLOW);
    if (file < 0) continue;
    if (flock(file, LOCK_EX | LOCK_NB) == 0) unlink(draft.c_str());
    close(file);
  }
}

}  // namespace

DraftFile::DraftFile(std::string path)
    : path_(std::move(path)),
      name_(absl::StrCat(path_, ".", absl::Hex(std::random_device()()), kDraftSuffix)) {
  const std::filesystem::path whole = std::filesystem::absolute(path_);
  RemoveDeadDrafts(whole);
  descriptor_ = open(whole.parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  is_named_ = descriptor_ < 0;
  if (is_named_) descriptor_ = open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ >= 0) flock(descriptor_, LOCK_EX | LOCK_NB);
}

DraftFile::~DraftFile() {
  if (descriptor_ < 0) return;
  unlink(name_.c_str());
  close(descriptor_);
}

// A link cannot replace a file, so it takes two steps.
bool DraftFile::Publish() {
  const std::string self = absl::StrCat("/proc/self/fd/", descriptor_);
  return (is_named_ ||
          linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name_.c_str(), AT_SYMLINK_FOLLOW) == 0) &&
         rename(name_.c_str(), path_.c_str()) == 0;
}

}  // namespace ridgeline
