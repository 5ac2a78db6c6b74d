#include "loadtest/replay/scene_player.h"

#include <map>
#include <memory>
#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/cli/failure.h"
#include "loadtest/load/raw_call.h"

namespace ridgeline::load {
namespace {

using recording::SceneStep;

// One that no other scene has.
std::string NameForReplay(const std::string& scene) {
  constexpr size_t kKeptLength = 40;
  return absl::StrCat(scene.substr(0, kKeptLength), ".replay-", absl::Hex(std::random_device()()));
}

// One member's stream. It reads all its news, as the recorded member had to.
class ReplayMember {
 public:
  ReplayMember(const Connection& connection, bool drives)
      : drives_(drives),
        call_(RawCall::Start(connection, "JoinScene", std::nullopt,
                             {std::bind_front(&ReplayMember::Hear, this),
                              std::bind_front(&ReplayMember::End, this)})) {}
  ~ReplayMember() {
    call_->Cancel();
    MutexLock lock(mutex_);
    while (!ending_.has_value()) changed_.wait(lock);
  }

  // Waits for the receipt; or for one that leaves, until the scene has let it go.
  Reply Ask(const std::string& request, Stage::Clock::duration patience, bool leaves = false) {
    MutexLock lock(mutex_);
    reply_ = {};
    has_receipt_ = false;
    lock.unlock();
    call_->Write(request);
    lock.lock();
    const auto is_over = [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
      return ending_.has_value() || (has_receipt_ && !leaves);
    };
    if (!changed_.wait_for(lock, patience, is_over))
      return {absl::DeadlineExceededError("a scene's request had no receipt in time")};
    if (has_receipt_) return reply_;
    return {ending_->ok() ? absl::InternalError("the server ended the stream early") : *ending_};
  }

 private:
  void Hear(std::string_view bytes) {
    v1::SceneResponse response;
    response.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
    const MutexLock lock(mutex_);
    if (drives_ ? response.has_tick() : response.has_poses())
      reply_.digest = recording::Digest("JoinScene", bytes, reply_.digest);
    if (!response.has_receipt()) return;
    reply_.status = {static_cast<absl::StatusCode>(response.receipt().code()),
                     response.receipt().error()};
    reply_.terrain_hash = response.terrain_hash();
    has_receipt_ = true;
    changed_.notify_all();
  }
  void End(const absl::Status& status) {
    const MutexLock lock(mutex_);
    ending_ = status;
    changed_.notify_all();
  }

  const bool drives_;
  Mutex mutex_;
  std::condition_variable changed_;
  Reply reply_ ABSL_GUARDED_BY(mutex_);
  bool has_receipt_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<absl::Status> ending_ ABSL_GUARDED_BY(mutex_);
  const std::shared_ptr<RawCall> call_;
};

// A member of the replay's own drives the clock. The recorded drivers may have been cut off and
// replaced, at moments that depended on the network.
class ScenePlayer {
 public:
  ScenePlayer(int copy, const std::string& terrain_hash, Stage& stage)
      : copy_(copy), terrain_hash_(terrain_hash), stage_(stage) {}

  // Members that only hung up would keep the scene on the server until they expired.
  ~ScenePlayer() {
    AwaitCalls();
    v1::SceneRequest leaving;
    leaving.set_leave(true);
    members_.emplace(name_, std::move(clock_));
    for (const auto& [name, member] : members_) {
      if (member == nullptr || is_stuck_) continue;
      is_stuck_ = absl::IsDeadlineExceeded(
          member->Ask(leaving.SerializeAsString(), stage_.Patience({}), /*leaves=*/true).status);
    }
  }

  bool has_failed() const { return !failure_.ok(); }

  void Play(const recording::RecordedCall& call, double time_s) {
    if (has_failed()) {
      stage_.Judge(call.method(), call.answer(), {failure_}, Stage::Clock::now(), nullptr);
      return;
    }
    MutexLock lock(mutex_);
    ++calls_;
    lock.unlock();
    stage_.Play(call, time_s, name_, copy_, [this] {
      const MutexLock own(mutex_);
      --calls_;
      changed_.notify_all();
    });
  }

  void Play(const SceneStep& step, double time_s) {
    if (name_.empty()) name_ = NameForReplay(step.scene());
    // A call that is still on its way must find the edits that it saw.
    if (std::exchange(edit_number_, step.edit_number()) != step.edit_number() ||
        step.kind() == SceneStep::LEAVE)
      AwaitCalls();
    const Stage::Clock::time_point since = Stage::Clock::now();
    const Reply reply = has_failed() ? Reply{failure_} : Take(step);
    const bool is_tick = step.kind() == SceneStep::TICK;
    const auto describe = [&] {
      return absl::StrFormat("At %.3f s, in scene %s, %s", time_s, cli::Printable(step.scene()),
                             is_tick
                                 ? absl::StrCat("tick ", step.tick())
                                 : absl::StrCat("a request of ", cli::Printable(step.member())));
    };
    // Later differences mostly follow from the first.
    has_differed_ |=
        stage_.Judge(is_tick ? "scene ticks" : "scene requests", step.answer(), reply, since,
                     has_differed_ || copy_ > 0 ? nullptr : std::function(describe));
    if (has_failed() || reply.status.ok() ||
        static_cast<int>(reply.status.code()) == step.answer().code())
      return;
    // What follows would be about another scene than the one that was recorded.
    failure_ =
        absl::AbortedError(absl::StrCat("a scene was given up after: ", reply.status.message()));
    is_stuck_ = absl::IsDeadlineExceeded(reply.status);
  }

 private:
  Reply Take(const SceneStep& step) {
    const Stage::Clock::duration patience = stage_.Patience(step.answer());
    if (step.kind() == SceneStep::JOIN) return Join(step);
    if (step.kind() == SceneStep::RESTORE) return StartClock(step);
    if (step.kind() == SceneStep::TICK) {
      Reply joined = clock_ == nullptr ? StartClock(step) : Reply();
      return joined.status.ok() ? clock_->Ask(step.request(), patience) : joined;
    }
    const auto member = members_.find(step.member());
    if (member == members_.end()) return {absl::DataLossError("the recording lacks a join")};
    const bool leaves = step.kind() == SceneStep::LEAVE;
    Reply reply = member->second->Ask(step.request(), patience, leaves);
    if (leaves) members_.erase(member);
    return reply;
  }

  Reply Join(const SceneStep& step) {
    v1::SceneRequest request;
    request.ParseFromString(step.request());
    frame_ = request.join().frame();
    // One that is started again takes its own place, once the server has seen its connection go.
    const bool is_back = members_.erase(step.member()) > 0;
    for (int attempt = 1;; ++attempt) {
      auto member = std::make_unique<ReplayMember>(ConnectionFor(step.client()), /*drives=*/false);
      Reply reply = member->Ask(step.request(), stage_.Patience(step.answer()));
      if (reply.status.ok()) members_[step.member()] = std::move(member);
      if (!is_back || !absl::IsAlreadyExists(reply.status) || attempt == 100) return reply;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
  }

  Reply StartClock(const SceneStep& step) {
    v1::SceneRequest request;
    if (step.kind() == SceneStep::RESTORE) {
      request.ParseFromString(step.request());
      v1::SceneResume& resume = *request.mutable_join()->mutable_resume();
      resume.set_terrain_hash(terrain_hash_);
      resume.clear_members();  // They are all back.
    }
    request.mutable_join()->set_member(name_);
    request.mutable_join()->set_drives_clock(true);
    *request.mutable_join()->mutable_frame() = frame_;
    clock_ = std::make_unique<ReplayMember>(ConnectionFor("clock"), /*drives=*/true);
    return clock_->Ask(request.SerializeAsString(), stage_.Patience(step.answer()));
  }

  Connection ConnectionFor(const std::string& client) const {
    return stage_.ConnectionFor(client, copy_).InScene(name_);
  }

  void AwaitCalls() {
    MutexLock lock(mutex_);
    while (calls_ > 0) changed_.wait(lock);
  }

  const int copy_;
  const std::string& terrain_hash_;
  Stage& stage_;
  std::string name_;
  v1::Frame frame_;
  std::map<std::string, std::unique_ptr<ReplayMember>> members_;
  std::unique_ptr<ReplayMember> clock_;
  uint64_t edit_number_ = 0;
  bool has_differed_ = false;
  absl::Status failure_;
  bool is_stuck_ = false;

  Mutex mutex_;
  std::condition_variable changed_;
  int calls_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace

void PlayScene(const Script& script, const SceneScript& cues, int copy,
               const std::string& terrain_hash, Stage& stage) {
  ScenePlayer player(copy, terrain_hash, stage);
  for (const Cue& cue : cues) {
    const recording::Entry entry = script.Read(cue);
    if (!stage.AwaitTime(player.has_failed() ? 0 : cue.time_s)) return;
    cue.is_step ? player.Play(entry.step(), cue.time_s) : player.Play(entry.call(), cue.time_s);
  }
}

}  // namespace ridgeline::load
