// A SceneHost runs one scene's room on a thread of its own, so that a long tick holds up no other
// scene and none of gRPC's threads. Safe to call from any thread; no call but the destructor
// blocks.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <thread>
#include <vector>

#include "base/mutex.h"
#include "server/rpc/methods.h"
#include "server/sessions/scene_room.h"

namespace ridgeline {

class SceneHost {
 public:
  using Task = std::function<void(SceneRoom&)>;

  // It closes when it has run `first` and has no member, and keeps its terrain until then.
  SceneHost(const std::string& name, const std::shared_ptr<const ServedTerrain>& terrain,
            Metrics& metrics, Recorder& recorder, Task first);

  // Returns false, and will not run it, if it has closed.
  bool Post(Task task);
  // Ends its members' connections, and waits for its thread.
  void Close();

  bool is_closed() const;
  // With no deadline or client.
  absl::StatusOr<Call> BeginCall() const;
  // As SceneWindow::Look.
  std::shared_ptr<const ScenePicture> Look(std::optional<uint64_t> focus);

 private:
  void Run(const SceneServices& services, const std::stop_token& closing);
  bool is_idle() const;

  mutable Mutex mutex_;
  std::condition_variable_any posted_;
  std::vector<Task> tasks_ ABSL_GUARDED_BY(mutex_);
  bool is_closed_ ABSL_GUARDED_BY(mutex_) = false;
  bool is_looked_at_ ABSL_GUARDED_BY(mutex_) = false;
  std::shared_ptr<const ServedTerrain> terrain_ ABSL_GUARDED_BY(mutex_);
  absl::StatusOr<SceneView> view_ ABSL_GUARDED_BY(mutex_) =
      absl::NotFoundError("this server has no scene of that name");
  SceneWindow window_;
  std::jthread thread_;  // Last, so that it ends while the rest still stands.
};

// A server's scenes, by name.
class Scenes {
 public:
  Scenes(size_t most, Metrics& metrics, Recorder& recorder)
      : most_(most), metrics_(metrics), recorder_(recorder) {}
  ~Scenes() { Close(); }

  // Gives a link's first request to the scene, which is made on `terrain` if need be. The rest
  // go to the result.
  absl::StatusOr<std::weak_ptr<SceneHost>> Join(const std::string& name,
                                                const std::shared_ptr<const ServedTerrain>& terrain,
                                                const SceneHost::Task& task);
  absl::StatusOr<Call> Find(const std::string& name) const;
  std::vector<std::string> Names() const;
  // Null if there is no such scene, or no picture of it yet.
  std::shared_ptr<const ScenePicture> Look(const std::string& name, std::optional<uint64_t> focus);
  // Tells each scene of the terrain that the server has been reloaded with.
  void Announce(const std::shared_ptr<const World>& next);
  // Members are told that the server is stopping, and so is any that comes later.
  void Close();

 private:
  const size_t most_;
  Metrics& metrics_;
  Recorder& recorder_;
  mutable Mutex mutex_;
  std::map<std::string, std::shared_ptr<SceneHost>> hosts_ ABSL_GUARDED_BY(mutex_);
  bool is_closed_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace ridgeline
