// CollisionsInForce: a question's collisions, found by either of their entities.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "absl/container/btree_set.h"
#include "engine/scene/questions.h"

namespace ridgeline::scene {

class CollisionsInForce {
 public:
  struct ByKey {
    bool operator()(const Collision& a, const Collision& b) const { return a.key() < b.key(); }
  };

  // The memory to keep one, and to tell of it once.
  static size_t BytesToKeep(const Collision& collision) {
    return 3 * sizeof(Collision) / 2 + collision.feature_id.size();
  }
  static size_t BytesToTell(const Collision& collision) {
    return 2 * (sizeof(Collision) + collision.feature_id.size());
  }

  size_t size() const { return all_.size(); }
  // For both, of all of them.
  size_t bytes() const { return bytes_; }
  std::vector<Collision> All() const { return {all_.begin(), all_.end()}; }
  void AppendTo(std::vector<Collision>& list, size_t most) const {
    std::copy_n(all_.begin(), std::min(all_.size(), most - list.size()), std::back_inserter(list));
  }

  // In order, those of the entities with these ids, which are in order too.
  std::vector<Collision> Of(std::span<const uint64_t> ids) const {
    std::vector<Collision> found;
    for (const uint64_t id : ids) {
      for (auto own = all_.lower_bound({.a = id}); own != all_.end() && own->a == id; ++own)
        found.push_back(*own);
      for (auto pair = by_b_.lower_bound({id, 0}); pair != by_b_.end() && pair->first == id;
           ++pair) {
        if (!std::ranges::binary_search(ids, pair->second))
          found.push_back(*all_.find({.a = pair->second, .b = id}));
      }
    }
    if (!std::ranges::is_sorted(found, ByKey())) std::ranges::sort(found, ByKey());
    return found;
  }

  void Add(const Collision& collision) {
    if (!all_.insert(collision).second) return;
    if (collision.kind == ContactKind::kEntity) by_b_.emplace(collision.b, collision.a);
    bytes_ += BytesToKeep(collision) + BytesToTell(collision);
  }
  void Remove(const Collision& collision) {
    all_.erase(collision);
    if (collision.kind == ContactKind::kEntity) by_b_.erase({collision.b, collision.a});
    bytes_ -= BytesToKeep(collision) + BytesToTell(collision);
  }

 private:
  absl::btree_set<Collision, ByKey> all_;
  absl::btree_set<std::pair<uint64_t, uint64_t>> by_b_;
  size_t bytes_ = 0;
};

}  // namespace ridgeline::scene
