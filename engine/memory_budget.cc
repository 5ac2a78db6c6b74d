#include "engine/memory_budget.h"

#include <algorithm>

#include "engine/scheduler/admission.h"

namespace ridgeline {

void MemoryBudget::SetLimit(size_t bytes) {
  const MutexLock lock(mutex_);
  usage_.limit = bytes;
}

MemoryUsage MemoryBudget::usage() const {
  const MutexLock lock(mutex_);
  return usage_;
}

size_t MemoryBudget::HeldBy(const Holder& holder) const {
  const auto found = held_.find(holder);
  return found == held_.end() ? 0 : found->second;
}

void MemoryBudget::Move(const Holder& holder, size_t from, size_t to) {
  if (from == to) return;
  const auto own = held_.try_emplace(holder).first;
  for (size_t* bytes :
       {&usage_.total, &usage_.by_use[static_cast<size_t>(holder.second)], &own->second})
    *bytes = *bytes - from + to;
  usage_.peak = std::max(usage_.peak, usage_.total);
  if (own->second == 0) held_.erase(own);
}

Reservation::~Reservation() {
  if (budget_ != nullptr && bytes_ > 0) Force(0);
}

absl::Status Reservation::TryFor(size_t bytes) {
  const MemoryUsage& usage = budget_->usage_;
  if (bytes > bytes_ &&
      !HasRoom(usage.limit, usage.total, budget_->HeldBy(holder_), bytes - bytes_))
    return NoRoom(kMemoryLimit, usage.limit, bytes, "bytes");
  budget_->Move(holder_, std::exchange(bytes_, bytes), bytes);
  return absl::OkStatus();
}

absl::Status Reservation::Grow(size_t more) {
  const MutexLock lock(budget_->mutex_);
  return TryFor(bytes_ + more);
}

absl::Status Reservation::Resize(size_t bytes) {
  const MutexLock lock(budget_->mutex_);
  return TryFor(bytes);
}

void Reservation::Force(size_t bytes) {
  const MutexLock lock(budget_->mutex_);
  budget_->Move(holder_, std::exchange(bytes_, bytes), bytes);
}

size_t Reservation::bytes() const {
  const MutexLock lock(budget_->mutex_);
  return bytes_;
}

size_t Reservation::room() const {
  const MutexLock lock(budget_->mutex_);
  return RoomFor(budget_->usage_.limit, budget_->usage_.total, budget_->HeldBy(holder_));
}

}  // namespace ridgeline
