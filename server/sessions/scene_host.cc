#include "server/sessions/scene_host.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "base/process/log.h"
#include "base/quoted.h"

namespace ridgeline {
namespace {

absl::Status Stopping() { return absl::UnavailableError("the server is stopping"); }

}  // namespace

SceneHost::SceneHost(const std::string& name, const std::shared_ptr<const ServedTerrain>& terrain,
                     Metrics& metrics, Recorder& recorder, Task first)
    : tasks_{std::move(first)},
      terrain_(terrain),
      thread_([this, services = SceneServices{name, *terrain->engine, metrics, recorder}](
                  const std::stop_token& closing) {
        LogInfo("scene opened", {{"scene", services.name}});
        Run(services, closing);
        LogInfo("scene closed", {{"scene", services.name}});
        const MutexLock lock(mutex_);
        view_ = absl::NotFoundError("");
        terrain_ = nullptr;
      }) {}

bool SceneHost::Post(Task task) {
  const MutexLock lock(mutex_);
  if (is_closed_) return false;
  tasks_.push_back(std::move(task));
  posted_.notify_one();
  return true;
}

void SceneHost::Close() {
  thread_.request_stop();
  thread_.join();
}

bool SceneHost::is_closed() const {
  const MutexLock lock(mutex_);
  return is_closed_;
}

absl::StatusOr<Call> SceneHost::BeginCall() const {
  const MutexLock lock(mutex_);
  if (!view_.ok()) return view_.status();
  return Call{{}, *view_, terrain_};
}

std::shared_ptr<const ScenePicture> SceneHost::Look(std::optional<uint64_t> focus) {
  std::shared_ptr<const ScenePicture> picture = window_.Look(focus);
  const MutexLock lock(mutex_);
  is_looked_at_ = true;
  posted_.notify_one();
  return picture;
}

bool SceneHost::is_idle() const {
  const MutexLock lock(mutex_);
  return tasks_.empty();
}

void SceneHost::Run(const SceneServices& services, const std::stop_token& closing) {
  // A scene is a client of its own, so that nothing its members ask elsewhere holds up its ticks.
  const CallControl control{.cancelled = closing,
                            .client = reinterpret_cast<uintptr_t>(this),
                            .meter = std::make_shared<WorkMeter>()};
  SceneRoom room(services, control, [this](absl::StatusOr<SceneView> view) {
    const MutexLock lock(mutex_);
    std::swap(view_, view);
  });
  SceneCounts counted;
  const auto count = [&](const SceneCounts& now) {
    services.metrics.Recount(std::exchange(counted, now), now);
  };
  for (SceneRoom::Clock::time_point next = SceneRoom::Clock::now();;) {
    MutexLock lock(mutex_);
    if (room.members() > 0) {
      // The far future overflows in the wait.
      next = std::min(next, SceneRoom::Clock::now() + std::chrono::hours(1));
      posted_.wait_until(lock, closing, next, [this]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return !tasks_.empty() || is_looked_at_;
      });
    }
    const std::vector<Task> tasks = std::exchange(tasks_, {});
    const bool closes = closing.stop_requested() || (tasks.empty() && room.members() == 0);
    is_closed_ = closes;
    is_looked_at_ = false;
    lock.unlock();

    for (const Task& task : tasks) task(room);
    if (closes) break;
    next = room.Work();
    count({room.members() > 0 ? 1U : 0U, room.members(), room.entities()});
    const auto take = [&room](std::span<const uint64_t> focus) { return room.Picture(focus); };
    next = std::min(next, window_.Serve(next > SceneRoom::Clock::now() && is_idle(), take));
  }
  room.EndAll(Stopping());
  window_.Close();
  count({});
}

absl::StatusOr<std::weak_ptr<SceneHost>> Scenes::Join(
    const std::string& name, const std::shared_ptr<const ServedTerrain>& terrain,
    const SceneHost::Task& task) {
  if (!IsSceneName(name)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "the call's metadata %s must name the scene; %s", kSceneKey, kSceneNameRule));
  }
  const MutexLock lock(mutex_);
  if (is_closed_) return Stopping();
  if (const auto found = hosts_.find(name); found != hosts_.end() && found->second->Post(task)) {
    return found->second;
  }
  std::erase_if(hosts_, [](const auto& named) { return named.second->is_closed(); });
  if (hosts_.size() >= most_) {
    return absl::ResourceExhaustedError(absl::StrFormat(
        "the server has %d scenes, which is its limit (max_scenes)", hosts_.size()));
  }
  return hosts_[name] = std::make_shared<SceneHost>(name, terrain, metrics_, recorder_, task);
}

absl::StatusOr<Call> Scenes::Find(const std::string& name) const {
  if (!IsSceneName(name)) return absl::InvalidArgumentError(kSceneNameRule);
  const MutexLock lock(mutex_);
  if (is_closed_) return Stopping();
  const auto found = hosts_.find(name);
  absl::StatusOr<Call> call =
      found == hosts_.end() ? absl::NotFoundError("") : found->second->BeginCall();
  if (!absl::IsNotFound(call.status())) return call;
  return absl::NotFoundError("this server has no scene " + Quoted(name) +
                             "; a scene lasts only while it has a member");
}

std::vector<std::string> Scenes::Names() const {
  std::vector<std::string> names;
  const MutexLock lock(mutex_);
  for (const auto& [name, host] : hosts_) {
    if (!host->is_closed()) names.push_back(name);
  }
  return names;
}

std::shared_ptr<const ScenePicture> Scenes::Look(const std::string& name,
                                                 std::optional<uint64_t> focus) {
  const MutexLock lock(mutex_);
  const auto found = hosts_.find(name);
  return found == hosts_.end() || found->second->is_closed() ? nullptr : found->second->Look(focus);
}

void Scenes::Announce(const std::shared_ptr<const World>& next) {
  const MutexLock lock(mutex_);
  for (const auto& [name, host] : hosts_)
    host->Post([own = name, next](SceneRoom& room) { room.Announce(own, *next); });
}

void Scenes::Close() {
  MutexLock lock(mutex_);
  is_closed_ = true;
  const auto hosts = std::exchange(hosts_, {});
  lock.unlock();
  for (const auto& [name, host] : hosts) host->Close();
}

}  // namespace ridgeline
