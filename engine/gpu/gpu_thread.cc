#include "engine/gpu/gpu_thread.h"

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "base/mutex.h"
#include "base/status_macros.h"

namespace ridgeline {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds kTimeToOpen{60};
// Each holds a copy of the terrain on the device, so trying again must stop somewhere.
constexpr int kMaxLeftBehind = 4;

std::atomic<int> left_behind = 0;

}  // namespace

// What the thread, its watchdog and their owner share.
class GpuThread::SharedState {
 public:
  void Serve(const CullerFactory& make_culler) {
    MutexLock lock(mutex_);
    absl::StatusOr<std::unique_ptr<Culler>> culler;
    InDriver(lock, [&] { culler = make_culler(); });
    opened_ = culler.ok() ? absl::StatusOr<std::string>((*culler)->hardware()) : culler.status();
    if (culler.ok()) culler_ = culler->get();
    changed_.notify_all();
    while (culler.ok() && health_.ok()) {
      changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return !batches_.empty() || is_closing_;
      });
      if (batches_.empty()) break;
      Step(lock, **culler);
    }
    // Even after a failure, other threads may be packing or unpacking.
    changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return is_closing_; });
    InDriver(lock, [&] { culler = nullptr; });
    if (is_hung_) --left_behind;
    has_ended_ = true;
    changed_.notify_all();
  }

  // It counts its own naps, so that a process that was frozen does not blame the GPU on waking.
  void Watch(const std::stop_token& stop, Seconds timeout) {
    const Seconds nap = timeout / 8;
    std::condition_variable_any never;
    MutexLock lock(mutex_);
    uint64_t call = 0;
    for (Seconds waited{0}; !stop.stop_requested();) {
      never.wait_for(lock, stop, nap, [] { return false; });
      waited = is_in_driver_ && driver_calls_ == call ? waited + nap : Seconds(0);
      call = driver_calls_;
      if (waited < (opened_.has_value() ? timeout : timeout + kTimeToOpen)) continue;
      is_hung_ = true;
      ++left_behind;
      return Fail(lock, absl::DeadlineExceededError(absl::StrFormat(
                            "the GPU hung: its driver did not return in %.3g s", waited.count())));
    }
  }

  void Add(std::shared_ptr<CullBatch> batch, Done done) {
    MutexLock lock(mutex_);
    const auto size = static_cast<double>(1 + batch->size());
    batches_.push_back({std::move(batch), std::move(done), size});
    if (!health_.ok()) return Fail(lock, health_);
    changed_.notify_all();
  }

  absl::StatusOr<std::string> AwaitOpening() {
    MutexLock lock(mutex_);
    changed_.wait(lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return opened_.has_value() || is_hung_;
    });
    return is_hung_ ? health_ : *opened_;
  }

  // From its opening until Close.
  Culler& culler() const { return *culler_; }

  // Returns whether the thread has ended.
  bool Close() {
    MutexLock lock(mutex_);
    is_closing_ = true;
    changed_.notify_all();
    changed_.wait(
        lock, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return has_ended_ || is_hung_; });
    return has_ended_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;
  struct Work {
    std::shared_ptr<CullBatch> batch;
    Done done;
    double size;
    Seconds taken{0};
  };

  template <typename Call>
  void InDriver(Lock& lock, Call call) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    is_in_driver_ = true;
    ++driver_calls_;
    lock.unlock();
    call();
    lock.lock();
    is_in_driver_ = false;
  }

  void Step(Lock& lock, Culler& culler) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    const bool submits = submitted_ < batches_.size();
    const std::shared_ptr<CullBatch> batch = batches_[submits ? submitted_ : 0].batch;
    absl::Status status;
    const auto start = std::chrono::steady_clock::now();
    InDriver(lock, [&] { status = submits ? culler.Submit(*batch) : culler.Collect(*batch); });
    if (is_hung_) return;
    if (!status.ok()) return Fail(lock, status);
    Share(std::chrono::steady_clock::now() - start, submits ? submitted_ : 0,
          submitted_ + (submits ? 1 : 0));
    submitted_ = submits ? submitted_ + 1 : submitted_ - 1;
    if (submits) return;
    const Done done = std::move(batches_.front().done);
    const Seconds taken = batches_.front().taken;
    batches_.pop_front();
    lock.unlock();
    done(absl::OkStatus(), taken);
    lock.lock();
  }

  // A wait is for all the batches on the device, and a small one must not pay for the large.
  void Share(Seconds time, size_t first, size_t end) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    double whole = 0;
    for (size_t i = first; i < end; ++i) whole += batches_[i].size;
    for (size_t i = first; i < end; ++i) batches_[i].taken += time * batches_[i].size / whole;
  }

  void Fail(Lock& lock, const absl::Status& cause) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    health_.Update(cause);
    const absl::Status health = health_;
    const std::deque<Work> failed = std::exchange(batches_, {});
    changed_.notify_all();
    lock.unlock();
    for (const Work& work : failed) work.done(health, {});
    lock.lock();
  }

  Culler* culler_ = nullptr;
  Mutex mutex_;
  std::condition_variable changed_;
  std::optional<absl::StatusOr<std::string>> opened_ ABSL_GUARDED_BY(mutex_);  // its hardware
  std::deque<Work> batches_ ABSL_GUARDED_BY(mutex_);
  size_t submitted_ ABSL_GUARDED_BY(mutex_) = 0;  // of those
  absl::Status health_ ABSL_GUARDED_BY(mutex_);
  uint64_t driver_calls_ ABSL_GUARDED_BY(mutex_) = 0;
  bool is_in_driver_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_hung_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_closing_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_ended_ ABSL_GUARDED_BY(mutex_) = false;
};

GpuThread::GpuThread() : state_(std::make_shared<SharedState>()) {}

GpuThread::~GpuThread() { state_->Close() ? thread_.join() : thread_.detach(); }

absl::StatusOr<std::unique_ptr<GpuThread>> GpuThread::Start(CullerFactory make_culler,
                                                            Seconds timeout) {
  if (left_behind >= kMaxLeftBehind)
    return absl::UnavailableError("the GPU's driver has hung too often; restart the server");
  std::unique_ptr<GpuThread> gpu(new GpuThread);
  const std::shared_ptr<SharedState>& state = gpu->state_;
  gpu->thread_ = std::thread([state, make = std::move(make_culler)] { state->Serve(make); });
  gpu->hang_timer_ =
      std::jthread([state, timeout](const std::stop_token& stop) { state->Watch(stop, timeout); });
  ASSIGN_OR_RETURN(gpu->hardware_, state->AwaitOpening());
  return gpu;
}

int GpuThread::threads_left_behind() { return left_behind; }

void GpuThread::Cull(std::shared_ptr<CullBatch> batch, Done done) {
  // Once `done` has run, another thread may destroy this.
  const std::shared_ptr<SharedState> state = state_;
  state->culler().Pack(*batch);
  state->Add(std::move(batch), std::move(done));
}

void GpuThread::Unpack(CullBatch& batch) { state_->culler().Unpack(batch); }

}  // namespace ridgeline
