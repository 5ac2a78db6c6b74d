#include "terrain/edits/patch_edits.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/quoted.h"
#include "terrain/features/sea.h"
#include "terrain/ground/ground_range.h"
#include "terrain/sight_line.h"

namespace ridgeline {
namespace {

// One segment of a patch.
struct Stroke {
  const std::string* id;
  const GroundPatch* patch;
  uint32_t segment;
};

EditSize SizeOf(const GroundPatch& patch, const Ground& ground) {
  EditSize size{1, patch.path.size()};
  for (size_t i = 0; i < patch.segments(); ++i)
    size.posts += PostsIn(ground, patch.BoxOn(ground, i));
  return size;
}

// Rises add up in the order of the ids, so that rounding does not depend on the order of edits.
Grid<float> PatchedPosts(const World& original, const Sheet& sheet, const GridBlock& block,
                         std::vector<Stroke> strokes) {
  std::ranges::sort(strokes, [](const Stroke& a, const Stroke& b) { return *a.id < *b.id; });
  Grid<double> rises_m(block.east - block.west + 1, block.south - block.north + 1);
  Grid<double> shares = rises_m;
  for (size_t first = 0, end = 0; first < strokes.size(); first = end) {
    const GroundPatch& patch = *strokes[first].patch;
    for (; end < strokes.size() && strokes[end].patch == &patch; ++end) {
      patch.PostsUnder(sheet, strokes[end].segment).Within(block).ForEach([&](int column, int row) {
        double& share = shares(column - block.west, row - block.north);
        share = std::max(share, patch.ShareAt(sheet, strokes[end].segment, column, row));
      });
    }
    for (size_t i = 0; i < shares.values().size(); ++i)
      rises_m.values()[i] += std::exchange(shares.values()[i], 0) * patch.rise_m;
  }
  Grid<float> heights_m(rises_m.columns(), rises_m.rows());
  block.ForEach([&](int column, int row) {
    const Vector3 post =
        sheet.map().ToWorking({1.0 * column, 1.0 * row, sheet.PostAt(column, row)});
    const double rise_m = rises_m(column - block.west, row - block.north);
    const bool stays = rise_m == 0 || SeaAt(original, post) != kNoFeature;
    heights_m(column - block.west, row - block.north) =
        static_cast<float>(stays ? post.z : post.z + rise_m);
  });
  return heights_m;
}

// A line that passes under the box is buried both before and after.
WorldChange ChangeIn(Aabb box, bool rises, const World& before, const Ground& after) {
  const GroundRange range = PostsRound(after, box, INT64_MAX);
  const GroundRange old = PostsRound(before.ground(), box, INT64_MAX);
  box.low.z = std::min(range.lowest_m, old.lowest_m) - 2 * kTouchDepthM;
  box.high.z = std::max(range.highest_m, old.highest_m);
  WorldChange change{box, rises, !rises};
  for (const Bvh* volumes : {&before.index().solids, &before.index().foliage}) {
    volumes->SearchInPlan(box, [&](BvhItem item) {
      const Feature& feature = before.features()[item.index];
      if (feature.footing != Footing::kDraped) return;
      change.box.high.z = std::max(change.box.high.z, box.high.z + feature.top_m);
      if (feature.bottom_m != -HUGE_VAL) change.may_block = change.may_clear = true;
    });
  }
  return change;
}

}  // namespace

absl::StatusOr<PatchEdits::Stage> PatchEdits::Plan(const WorldEdit& edit,
                                                   const Ground& ground) const {
  Stage stage{.size = size_};
  for (const std::string& id : edit.remove_patches) {
    if (!patches_.contains(id) || !stage.patches.emplace(id, nullptr).second)
      return absl::NotFoundError("the scene has no patch " + Quoted(id));
  }
  for (const auto& [id, patch] : edit.put_patches) {
    if (std::exchange(stage.patches[id], &patch) != nullptr)
      return absl::InvalidArgumentError(absl::StrFormat("patch %s is given twice", Quoted(id)));
  }
  ForEachTouched(stage, [&](const GroundPatch& patch, bool is_put) {
    stage.size = is_put ? stage.size + SizeOf(patch, ground) : stage.size - SizeOf(patch, ground);
  });
  return stage;
}

// Calls `visit(patch, is_put)` for each that comes or goes.
template <typename Visit>
void PatchEdits::ForEachTouched(const Stage& stage, Visit visit) const {
  for (const auto& [id, patch] : stage.patches) {
    if (const auto old = patches_.find(id); old != patches_.end()) visit(old->second.patch, false);
    if (patch != nullptr) visit(*patch, true);
  }
}

absl::StatusOr<size_t> PatchEdits::Survey(const Ground& ground, Stage& stage) const {
  for (const auto& [id, patch] : stage.patches) {
    if (patch == nullptr || patch->MovesAPost(ground)) continue;
    const Sheet& sheet = ground.sheets()[std::max(ground.Find(patch->path.front()).sheet, 0)];
    return absl::InvalidArgumentError(absl::StrFormat(
        "patch %s reaches no known post of the ground, whose posts are %.3g m apart; check its "
        "place and radius, or use an obstacle for something so small",
        Quoted(id), sheet.map().widest_cell_m()));
  }
  ForEachTouched(stage, [&](const GroundPatch& patch, bool /*is_put*/) {
    for (size_t i = 0; i < patch.segments(); ++i) {
      for (const int number : ground.SheetsNear(patch.BoxOf(i)))
        stage.stale[number].Add(patch.PostsUnder(ground.sheets()[number], i));
    }
  });
  // A tile of heights, one of levels, and a share of its neighbours and of the windows.
  constexpr size_t kBytesOfATile = 4 * sizeof(TileOverlay<float>::Tile);
  size_t bytes = 0;
  for (const auto& [number, blocks] : stage.stale) bytes += blocks.size() * kBytesOfATile;
  return bytes;
}

Ground PatchEdits::Repatch(const World& original, const World& before, Stage& stage,
                           std::vector<WorldChange>& changes) const {
  Bvh::Builder segments(original.ground().origin());
  std::vector<Bvh::IndexRange> gone;
  std::map<uint32_t, Named> put;
  for (const auto& [id, patch] : stage.patches) {
    if (const auto old = patches_.find(id); old != patches_.end())
      gone.push_back({old->second.slot, old->second.slot + 1});
    if (patch == nullptr) continue;
    const uint32_t slot = SlotFor(put.size());
    put[slot] = {&id, patch};
    for (uint32_t i = 0; i < patch->segments(); ++i)
      segments.Add(patch->BoxOn(original.ground(), i), {slot, i});
  }
  std::ranges::sort(gone, {}, &Bvh::IndexRange::first);
  stage.index = index_.With(std::move(segments), gone);

  Ground ground = stage.size.edits == 0 ? original.ground() : before.ground();
  if (stage.size.edits == 0) stage.stale.clear();
  for (const auto& [number, blocks] : stage.stale) {
    const Sheet& sheet = original.ground().sheets()[number];
    ground.Patch(number, blocks, [&](const GridBlock& block) {
      std::vector<Stroke> strokes;
      const Aabb box = sheet.map().BoxRound(
          {1.0 * block.west, 1.0 * block.north, 1.0 * block.east, 1.0 * block.south});
      stage.index.SearchInPlan(box, [&](BvhItem item) {
        const auto [id, patch] = put.contains(item.index) ? put.at(item.index) : slots_[item.index];
        strokes.push_back({id, patch, item.vertex});
      });
      return PatchedPosts(original, sheet, block, std::move(strokes));
    });
  }
  ForEachTouched(stage, [&](const GroundPatch& patch, bool is_put) {
    for (size_t i = 0; i < patch.segments(); ++i) {
      const WorldChange change =
          ChangeIn(patch.BoxOn(ground, i), (patch.rise_m > 0) == is_put, before, ground);
      if (change.box.low.z <= change.box.high.z) changes.push_back(change);
    }
  });
  return ground;
}

std::vector<GroundPatch> PatchEdits::List(size_t most) const {
  std::vector<GroundPatch> list;
  list.reserve(std::min(most, patches_.size()));
  for (const auto& [id, kept] : patches_) {
    if (list.size() == most) break;
    list.push_back(kept.patch);
  }
  return list;
}

void PatchEdits::Commit(Stage stage) {
  std::vector<uint32_t> freed;
  for (const auto& [id, patch] : stage.patches) {
    if (const auto old = patches_.extract(id)) freed.push_back(old.mapped().slot);
    if (patch == nullptr) continue;
    const auto& [own_id, kept] = *patches_.emplace(id, Kept{*patch, SlotFor(0)}).first;
    free_.empty() ? slots_.resize(slots_.size() + 1) : free_.pop_back();
    slots_[kept.slot] = {&own_id, &kept.patch};
  }
  free_.insert(free_.end(), freed.begin(), freed.end());
  size_ = stage.size;
  index_ = std::move(stage.index);
}

}  // namespace ridgeline
