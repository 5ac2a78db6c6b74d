// What a scene's edits amount to, and the error for a scene that has grown past a limit.
#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace ridgeline {

struct EditSize {
  EditSize operator+(const EditSize& more) const {
    return {edits + more.edits, vertices + more.vertices, posts + more.posts};
  }
  EditSize operator-(const EditSize& less) const {
    return {edits - less.edits, vertices - less.vertices, posts - less.posts};
  }

  size_t edits = 0;     // features and patches
  size_t vertices = 0;  // and triangles
  size_t posts = 0;     // in the boxes of patches and buildings
};

// For what a scene would hold after a change. `name` is the limit's, as GetInfo gives it.
inline absl::Status CheckSceneLimit(uint64_t count, uint64_t limit, const char* what,
                                    const char* name) {
  if (count <= limit) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "the scene would have %d %s, over the limit of %d (%s)", count, what, limit, name));
}

}  // namespace ridgeline
