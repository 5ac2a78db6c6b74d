// A scene of its own, driven as a simulator would: through the library, a tick at a time.
#include <condition_variable>
#include <deque>
#include <optional>
#include <random>
#include <thread>

#include "absl/strings/str_cat.h"
#include "base/mutex.h"
#include "loadtest/load/callers.h"
#include "loadtest/load/exercise.h"
#include "ridgeline/scene.h"

namespace ridgeline::load {
namespace {

constexpr double kTickS = 1.0 / 15;
// The movers turn back this often, so that a long test is not of entities that have left.
constexpr int kTicksEachWay = 450;
// In an exercise, the simulator is then started again, with its entities where they began.
constexpr int kTicksOfARun = 2 * kTicksEachWay;

class SceneCaller final : public Caller {
 public:
  SceneCaller(const ClientOptions& options, const Workload& workload, Done done)
      : client_(options), timeout_(options.timeout), workload_(workload), done_(std::move(done)) {
    Join().IgnoreError();  // so that no call is charged for it; the first meets any error again
    if (workload.is_exercise) exercise_.emplace(client_, name_, workload.opening);
    thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
  }

  void Send(const Order& order) override {
    const MutexLock lock(mutex_);
    orders_.push_back(order);
    ordered_.notify_one();
  }

 private:
  void Run(const std::stop_token& stop) {
    MutexLock lock(mutex_);
    while (ordered_.wait(
        lock, stop, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return !orders_.empty(); })) {
      const Order order = orders_.front();
      orders_.pop_front();
      lock.unlock();
      const absl::Status status =
          Clock::now() - order.due > timeout_ ? absl::DeadlineExceededError("") : Tick();
      done_(order, {{static_cast<grpc::StatusCode>(status.code()), std::string(status.message())}});
      lock.lock();
    }
  }

  absl::Status Join() {
    v1::SceneJoin join;
    join.mutable_frame()->set_working(true);
    join.set_drives_clock(true);
    // An exercise outlives its driver.
    if (!exercise_.has_value()) {
      name_ = absl::StrCat("load-", absl::Hex(std::random_device()()));
      ticks_ = 0;
    }
    join.set_member("driver");
    scene_ = nullptr;
    auto joined = client_.JoinScene(name_, join);
    if (!joined.ok()) return joined.status();
    scene_ = *std::move(joined);
    ticks_ = (ticks_ + kTicksOfARun - 1) / kTicksOfARun * kTicksOfARun;
    v1::SceneRequest opening = workload_.opening;
    for (v1::EntityMotion& motion : *opening.mutable_motions()) motion.set_time_s(ticks_ * kTickS);
    return Advance(std::move(opening));
  }

  absl::Status Tick() {
    if (scene_ == nullptr || (exercise_.has_value() && ticks_ % kTicksOfARun == 0)) return Join();
    v1::SceneRequest request;
    if (exercise_.has_value()) exercise_->AddEdits(request);
    if (ticks_ % kTicksEachWay != 0) return Advance(request);
    const bool turns_back = ticks_ / kTicksEachWay % 2 == 1;
    for (v1::EntityMotion motion : workload_.opening.motions()) {
      if (!motion.has_velocity_m_per_s()) continue;
      v1::Vector3& position = *motion.mutable_position();
      v1::Vector3& velocity = *motion.mutable_velocity_m_per_s();
      if (turns_back) {
        position.set_x(position.x() + velocity.x() * kTicksEachWay * kTickS);
        position.set_y(position.y() + velocity.y() * kTicksEachWay * kTickS);
        velocity.set_x(-velocity.x());
        velocity.set_y(-velocity.y());
      }
      motion.set_time_s(ticks_ * kTickS);
      *request.add_motions() = std::move(motion);
    }
    return Advance(request);
  }

  absl::Status Advance(v1::SceneRequest request) {
    request.set_advance_to_s(ticks_++ * kTickS);
    const absl::StatusOr<SceneNews> news = scene_->Send(std::move(request));
    if (!news.ok()) {
      scene_ = nullptr;
      return news.status();
    }
    for (const v1::SceneReport& tick : news->ticks) {
      for (const v1::QuestionError& error : tick.errors())
        return {static_cast<absl::StatusCode>(error.code()), error.error()};
    }
    return exercise_.has_value() ? exercise_->TakeFailure() : absl::OkStatus();
  }

  const Client client_;
  const std::chrono::milliseconds timeout_;
  const Workload& workload_;
  const Done done_;
  std::string name_;
  std::optional<Exercise> exercise_;
  std::unique_ptr<LiveScene> scene_;
  int64_t ticks_ = 0;

  Mutex mutex_;
  std::condition_variable_any ordered_;
  std::deque<Order> orders_ ABSL_GUARDED_BY(mutex_);
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<Caller> MakeSceneCaller(const ClientOptions& options, const Workload& workload,
                                        Caller::Done done) {
  return std::make_unique<SceneCaller>(options, workload, std::move(done));
}

}  // namespace ridgeline::load
