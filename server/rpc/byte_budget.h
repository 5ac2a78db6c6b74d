#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace ridgeline {

// Memory that many holders share up to a limit. Safe to use from any thread.
class ByteBudget {
 public:
  struct Return {
    size_t bytes;
    void operator()(ByteBudget* budget) const { budget->used_ -= bytes; }
  };
  // Returns its bytes when it is destroyed.
  using Share = std::unique_ptr<ByteBudget, Return>;

  explicit ByteBudget(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }

  // Null if that would pass the limit.
  Share Take(size_t bytes) {
    Share share(this, Return{bytes});
    if (used_.fetch_add(bytes) + bytes > limit_) share.reset();
    return share;
  }

 private:
  const size_t limit_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace ridgeline
