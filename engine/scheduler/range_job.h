// RangeJob: a job with nothing to cull: it runs a function over ranges of its queries.
#pragma once

#include <functional>
#include <utility>

#include "engine/scheduler/job.h"

namespace ridgeline {

class RangeJob final : public Job {
 public:
  using Run = std::function<void(size_t begin, size_t end)>;

  RangeJob(size_t queries, size_t bytes, Run run, std::function<void(absl::Status)> finish,
           size_t weight = 1)
      : queries_(queries),
        weight_(weight),
        bytes_(bytes),
        run_(std::move(run)),
        finish_(std::move(finish)) {}

  size_t queries() const override { return queries_; }
  size_t weight() const override { return weight_; }
  Kernel kernel() const override { return Kernel::kNone; }
  size_t bytes() const override { return bytes_; }
  void Prepare(const Slice& slice, Workspace& /*workspace*/) override {
    run_(slice.begin, slice.end);
  }
  void Complete(const Slice& /*slice*/, Workspace& /*workspace*/) override {}
  void Finish(absl::Status status) override { finish_(std::move(status)); }

 private:
  size_t queries_;
  size_t weight_;
  size_t bytes_;
  Run run_;
  std::function<void(absl::Status)> finish_;
};

}  // namespace ridgeline
