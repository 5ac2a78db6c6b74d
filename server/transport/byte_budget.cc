#include "server/transport/byte_budget.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"
#include "engine/scheduler/admission.h"

namespace ridgeline {

ByteBudget::Account::Account(ByteBudget& budget, ClientId client, std::function<void()> cancel)
    : budget_(&budget),
      client_(client),
      cancel_(std::move(cancel)),
      memory_(budget.memory_, client, MemoryUse::kMessages) {
  const MutexLock lock(budget.mutex_);
  place_ = budget.accounts_.insert(budget.accounts_.end(), this);
}

absl::StatusOr<ByteBudget::Account::Share> ByteBudget::Account::Take(size_t bytes, size_t already) {
  if (budget_ == nullptr) return absl::CancelledError("the call has ended");
  if (bytes == 0) return Share();
  ByteBudget& budget = *budget_;
  const MutexLock lock(budget.mutex_);
  budget.CancelStalled(bytes);
  const auto found = budget.used_by_.find(client_);
  const size_t own = found == budget.used_by_.end() ? 0 : found->second;
  if (!HasRoom(budget.limit_, budget.used_ - already, own - already, already + bytes))
    return NoRoom("max_held_bytes", budget.limit_, already + bytes, "bytes");
  RETURN_IF_ERROR(memory_.Grow(bytes));
  budget.used_ += bytes;
  budget.used_by_[client_] += bytes;
  bytes_ += bytes;
  return Share(this, Return{bytes});
}

void ByteBudget::Account::SetWaitsForClient(bool waits) {
  if (waits != (waiting_since_.load() != kNever)) waiting_since_ = waits ? Clock::now() : kNever;
}

void ByteBudget::Account::GiveBack(size_t bytes) {
  if (budget_ == nullptr) return;
  const MutexLock lock(budget_->mutex_);
  budget_->Credit(*this, bytes);
}

void ByteBudget::Account::Close() {
  if (budget_ == nullptr) return;
  ByteBudget& budget = *std::exchange(budget_, nullptr);
  const MutexLock lock(budget.mutex_);
  budget.Credit(*this, bytes_);
  budget.accounts_.erase(place_);
}

size_t ByteBudget::used() const {
  const MutexLock lock(mutex_);
  return used_;
}

size_t ByteBudget::calls() const {
  const MutexLock lock(mutex_);
  return accounts_.size();
}

void ByteBudget::Credit(Account& account, size_t bytes) {
  if (bytes == 0) return;
  account.bytes_ -= bytes;
  account.memory_.Force(account.bytes_);
  used_ -= bytes;
  const auto own = used_by_.find(account.client_);
  own->second -= bytes;
  if (own->second == 0) used_by_.erase(own);
}

// While there is memory to spare, a slow reader does no harm and is left alone.
void ByteBudget::CancelStalled(size_t wanted) {
  const Clock::time_point now = Clock::now();
  if (now < next_look_) return;
  next_look_ = now + std::chrono::duration_cast<Clock::duration>(timeout_ / 8);
  const MemoryUsage memory = memory_->usage();
  const size_t unread = memory.by_use[static_cast<size_t>(MemoryUse::kMessages)] +
                        memory.by_use[static_cast<size_t>(MemoryUse::kNews)];
  // Until it is over half of what other uses leave.
  if (!IsScarce(limit_, used_ + wanted) && memory.total + unread + 2 * wanted <= memory.limit)
    return;
  for (Account* account : accounts_) {
    const Clock::time_point since = account->waiting_since_;
    if (account->is_cancelled_ || since > now || now - since < timeout_) continue;
    account->is_cancelled_ = true;
    account->cancel_();
    metrics_.RecordStalledCall();
  }
}

}  // namespace ridgeline
