// A DraftFile takes another's place once it is whole. Until then it has no name, so a process that
// is killed leaves nothing behind.
#pragma once

#include <string>

namespace ridgeline {

class DraftFile {
 public:
  // It also removes any named draft of `path` whose writer has died.
  explicit DraftFile(std::string path);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  // These leave the cause of a failure in errno.
  int descriptor() const { return descriptor_; }
  bool Publish();

 private:
  const std::string path_;
  const std::string name_;  // that it has just before that, or all along on NFS and its like
  int descriptor_ = -1;
  bool is_named_ = false;
};

}  // namespace ridgeline
