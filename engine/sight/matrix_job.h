// A MatrixJob judges the pairs of points that have been placed. Its two kinds differ in what they
// give the culler.
#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <utility>

#include "engine/scheduler/job.h"
#include "engine/sight/line_judge.h"
#include "engine/sight/matrix_points.h"

namespace ridgeline {

class MatrixJob : public Job {
 public:
  struct Order {
    const Pipeline& pipeline;
    const World& world;
    MatrixQuery query;
    std::shared_ptr<const MatrixPoints> points;
    size_t bytes;
    Done<MatrixAnswer> done;
  };

  // It makes lines of the pairs that horizons leave open.
  static std::unique_ptr<Job> OfLines(Order order);
  // It hands over the points' SightMatrix.
  static std::unique_ptr<Job> OfWords(Order order);

  static size_t RowBytes(const MatrixQuery& query) { return (query.targets.size() + 7) / 8; }

  size_t bytes() const final { return bytes_; }
  void Finish(absl::Status status) final { Deliver(done_, status, answer_); }

 protected:
  explicit MatrixJob(Order order)
      : pipeline_(order.pipeline),
        world_(order.world),
        query_(std::move(order.query)),
        sets_(std::move(order.points)),
        judge_{world_, query_.frame.above_ground(), query_.curvature, query_.options,
               query_.want_details},
        bytes_(order.bytes),
        done_(std::move(order.done)) {
    const size_t pairs = query_.observers.size() * query_.targets.size();
    answer_.observer_statuses = sets_->observers.Statuses();
    answer_.target_statuses = sets_->targets.Statuses();
    answer_.row_bytes = RowBytes(query_);
    answer_.visible.resize(query_.observers.size() * answer_.row_bytes);
    if (query_.want_no_data) answer_.no_data.resize(answer_.visible.size());
    if (!query_.want_details) return;
    answer_.statuses.assign(pairs, SightStatus::kOutOfRange);
    answer_.hit_features.assign(pairs, kNothing);
    if (query_.options.want_transmittances) answer_.transmittances.assign(pairs, NAN);
  }

  bool sees_all_round() const { return query_.max_range_m == HUGE_VAL && query_.views.empty(); }

  // Returns whether the ends settle a pair, so that it needs no line.
  bool RecordByEnds(size_t observer, size_t target) {
    const PlacedPoint& from = sets_->observers.placed[observer];
    const PlacedPoint& to = sets_->targets.placed[target];
    const std::optional<SightStatus> status = StatusFromEnds(from.status, to.status);
    if (!status.has_value()) [[likely]]
      return false;
    if (status != SightStatus::kNoData || InView(observer, from.point, to.point))
      Record({*status}, observer, target);
    return true;
  }

  // An end over a void has no height, and then the horizontal distance decides.
  bool InView(size_t observer, const Vector3& from, const Vector3& to) const {
    if (sees_all_round()) return true;
    Vector3 step = to - from;
    if (std::isnan(step.z)) step.z = 0;
    return Dot(step, step) <= query_.max_range_m * query_.max_range_m &&
           (query_.views.empty() ||
            sets_->lookouts[observer].Covers(step, query_.curvature.Sag(PlanDot(step, step))));
  }

  void Record(const Judgement& judgement, size_t observer, size_t target) {
    const SightStatus status = judgement.status;
    if (query_.want_details) {
      const size_t pair = observer * query_.targets.size() + target;
      answer_.statuses[pair] = status;
      if (status == SightStatus::kBlocked) answer_.hit_features[pair] = judgement.hit.feature;
      if (!answer_.transmittances.empty()) answer_.transmittances[pair] = judgement.transmittance;
    }
    if (status != SightStatus::kVisible && status != SightStatus::kNoData) return;
    std::vector<uint8_t>& bits =
        status == SightStatus::kVisible ? answer_.visible : answer_.no_data;
    if (bits.empty()) return;
    // Two slices can share a byte.
    std::atomic_ref(bits[observer * answer_.row_bytes + target / 8])
        .fetch_or(1U << (target % 8), std::memory_order_relaxed);
  }

  const Pipeline& pipeline_;
  const World& world_;
  const MatrixQuery query_;
  const std::shared_ptr<const MatrixPoints> sets_;
  const LineJudge judge_;
  MatrixAnswer answer_;

 private:
  const size_t bytes_;
  const Done<MatrixAnswer> done_;
};

}  // namespace ridgeline
