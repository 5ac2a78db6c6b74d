#include "terrain/edits/edited_world.h"

#include "base/status_macros.h"

namespace ridgeline {
namespace {

size_t BytesOf(const EditSize& size) {
  constexpr size_t kBytesOfAnEdit = 2'048;
  constexpr size_t kBytesOfAVertex = 384;
  return size.edits * kBytesOfAnEdit + size.vertices * kBytesOfAVertex;
}

absl::Status CheckSize(const EditSize& size, const EditSize& limits) {
  RETURN_IF_ERROR(
      CheckSceneLimit(size.edits, limits.edits, "edited features and patches", "max_edits"));
  RETURN_IF_ERROR(CheckSceneLimit(size.vertices, limits.vertices,
                                  "vertices and triangles in its edits", "max_edited_vertices"));
  return CheckSceneLimit(size.posts, limits.posts, "posts under its edits", "max_edited_posts");
}

}  // namespace

size_t EditedWorld::bytes() const {
  size_t bytes = BytesOf(size_);
  for (const Sheet& sheet : world_->ground().sheets()) bytes += sheet.patched_bytes();
  return bytes;
}

absl::StatusOr<WorldChanges> EditedWorld::Apply(const WorldEdit& edit, const EditLimits& limits) {
  const World& original = *original_->world();
  const uint64_t failed_reads = original.failed_reads();
  ASSIGN_OR_RETURN(FeatureEdits::Stage features, features_.Plan(edit));
  ASSIGN_OR_RETURN(PatchEdits::Stage patches, patches_.Plan(edit, original.ground()));
  const EditSize size = features.size + patches.size;
  RETURN_IF_ERROR(CheckSize(size, limits.in_force));
  ASSIGN_OR_RETURN(const size_t tile_bytes, patches_.Survey(original.ground(), patches));
  RETURN_IF_ERROR(
      limits.reserve(tile_bytes + BytesOf(size) - std::min(BytesOf(size), BytesOf(size_))));

  WorldChanges changes;
  Ground ground = patches_.Repatch(original, *world_, patches, changes.ground);
  ASSIGN_OR_RETURN(FeatureEdits::Stood stood, features_.Stand(*world_, ground, features, changes));
  auto next =
      std::make_shared<const World>(*world_, std::move(ground), std::move(stood.set), stood.edit);
  RETURN_IF_ERROR(original.CheckReadsSince(failed_reads));

  features_.Commit(std::move(features));
  patches_.Commit(std::move(patches));
  size_ = size;
  world_ = size.edits == 0 ? original_->world() : next;
  if (features_.IsLittered(*world_)) world_ = features_.Compact(*world_);
  return changes;
}

}  // namespace ridgeline
