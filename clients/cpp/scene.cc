#include "ridgeline/scene.h"

#include <random>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "clients/cpp/scene_call.h"
#include "clients/cpp/scene_memory.h"

namespace ridgeline {
namespace {

using Clock = std::chrono::system_clock;

constexpr std::chrono::milliseconds kPauseBeforeRetry{50};
constexpr std::chrono::seconds kTimeToLeave{2};

uint64_t RandomNumber() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1, uint64_t{1} << 48)(device);
}

class Member final : public LiveScene {
 public:
  Member(std::shared_ptr<const Connection> connection, v1::SceneJoin join,
         size_t largest_request_bytes)
      : connection_(std::move(connection)),
        largest_request_bytes_(largest_request_bytes),
        join_(std::move(join)) {
    if (join_.member().empty())
      join_.set_member(absl::StrCat("member-", absl::Hex(RandomNumber())));
    join_.set_token(RandomNumber());
    join_.clear_resume();
  }

  ~Member() override {
    if (!has_joined_ || call_ == nullptr) return;
    v1::SceneRequest request;
    request.set_leave(true);
    call_->Write(std::move(request));
    const Deadline deadline = Clock::now() + kTimeToLeave;
    while (call_->Read(deadline).has_value()) {
    }
  }

  absl::Status Join() {
    v1::SceneRequest request;
    request.set_serial(kJoinSerial);
    *request.mutable_join() = join_;
    const Deadline deadline = connection_->NextDeadline();
    for (int attempt = 1;; ++attempt) {
      call_ = std::make_unique<SceneCall>(*connection_, /*waits_for_server=*/false, request);
      absl::Status joined = AwaitOrFail(deadline, [this] { return has_joined_; });
      if (joined.ok() || call_ != nullptr || !connection_->PauseToRetry(attempt, ending_, deadline))
        return joined;
      failure_ = absl::OkStatus();
    }
  }

  absl::StatusOr<SceneNews> Send(v1::SceneRequest request) override {
    if (request.has_join() || request.leave()) {
      return absl::InvalidArgumentError("the library sends join and leave itself");
    }
    const Deadline deadline = connection_->NextDeadline();
    if (const absl::Status earlier = AwaitReceipt(deadline); !earlier.ok()) {
      if (!failure_.ok()) return failure_;
      return absl::AbortedError(absl::StrCat(
          "this request was not sent, because the one that timed out ",
          unanswered_.has_value() ? "is still under way: " : "was refused: ", earlier.message()));
    }
    request.set_serial(++serial_);
    for (v1::EntityMotion& motion : *request.mutable_motions()) {
      if (!motion.has_time_s()) motion.set_time_s(state_.time_s);
    }
    for (v1::Journey& journey : *request.mutable_journeys()) {
      if (!journey.has_time_s()) journey.set_time_s(state_.time_s);
      if (journey.id() == 0) journey.set_id(++journey_id_);
    }
    if (absl::Status fits = CheckSize(request.ByteSizeLong()); !fits.ok()) return fits;
    unanswered_ = request;
    if (call_ != nullptr) call_->Write(std::move(request));
    if (absl::Status answered = AwaitReceipt(deadline); !answered.ok()) return answered;
    return std::exchange(news_, {});
  }

  absl::StatusOr<SceneNews> Poll(std::chrono::milliseconds wait) override {
    Await(Clock::now() + wait, [this] { return !news_.ticks.empty() || !news_.edits.empty(); });
    // And all else that has come, or a member that polls slowly would fall ever further behind.
    while (call_ != nullptr) {
      std::optional<v1::SceneResponse> response = call_->Read(Clock::now());
      if (!response.has_value()) break;
      Take(*response);
    }
    if (!failure_.ok()) return failure_;
    if (!refusal_.ok()) return std::exchange(refusal_, {});
    return std::exchange(news_, {});
  }

  bool is_waiting() const override { return unanswered_.has_value(); }
  const SceneState& state() const override { return state_; }
  std::vector<std::string> members() const override {
    return {memory_.roster.members().begin(), memory_.roster.members().end()};
  }

 private:
  static constexpr uint64_t kJoinSerial = 0;

  // A request that is too large would end the stream.
  absl::Status CheckSize(size_t bytes) const {
    if (bytes <= largest_request_bytes_) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrCat("the request is over ", largest_request_bytes_,
                                                     " bytes (max_message_bytes); split it"));
  }

  std::string request_id() const { return call_ == nullptr ? "" : call_->request_id(); }

  absl::Status AwaitReceipt(Deadline deadline) {
    absl::Status awaited = AwaitOrFail(deadline, [this] { return !unanswered_.has_value(); });
    return awaited.ok() ? std::exchange(refusal_, {}) : awaited;
  }

  template <typename Condition>
  absl::Status AwaitOrFail(Deadline deadline, Condition holds) {
    Await(deadline, holds);
    if (!failure_.ok() || holds()) return failure_;
    return OfRequest(
        absl::DeadlineExceededError(absl::StrCat(
            connection_->Explain({grpc::StatusCode::DEADLINE_EXCEEDED, ""}, "").message(),
            is_cut_off_ ? "; the connection was lost, and the scene has not been resumed"
                        : absl::StrCat("; the clock may be waiting for a driver or for "
                                       "one in wait_for, and the members are [",
                                       absl::StrJoin(members(), ", "), "]"))),
        request_id());
  }

  template <typename Condition>
  void Await(Deadline deadline, Condition holds) {
    while (failure_.ok() && !holds()) {
      if (call_ == nullptr) Resume();
      if (std::optional<v1::SceneResponse> response = call_->Read(deadline)) {
        Take(*response);
        continue;
      }
      if (!call_->ending().has_value()) return;
      NoteEnding(*std::exchange(call_, nullptr));
      if (Clock::now() >= deadline) return;
      if (failure_.ok()) std::this_thread::sleep_for(kPauseBeforeRetry);
    }
  }

  void NoteEnding(const SceneCall& call) {
    const grpc::Status& status = *call.ending();
    is_cut_off_ = true;
    ending_ = status;
    if (has_joined_ && MayPass(status)) return;
    failure_ = status.ok() ? absl::InternalError("the server ended the stream early")
                           : connection_->Explain(status, call.request_id());
  }

  void Resume() {
    v1::SceneRequest request = memory_.Resumption(join_, state_);
    request.set_serial(kJoinSerial);
    if (unanswered_.has_value()) {
      *request.mutable_join()->mutable_resume()->add_unanswered() = *unanswered_;
    }
    call_ =
        std::make_unique<SceneCall>(*connection_, /*waits_for_server=*/true, std::move(request));
  }

  void Take(v1::SceneResponse& response) {
    failure_.Update(connection_->CheckTerrain(response.terrain_hash()));
    memory_.terrain_hash = response.terrain_hash();
    if (response.has_receipt()) Take(response.receipt());
    if (response.has_snapshot()) CatchUp(std::move(*response.mutable_snapshot()));
    if (response.has_roster()) Take(response.roster());
    if (response.has_poses()) news_.poses = std::move(*response.mutable_poses());
    if (response.has_tick()) {
      state_.Apply(response.tick());
      news_.ticks.push_back(std::move(*response.mutable_tick()));
    }
    if (response.has_edit()) {
      memory_.edits.Add(response.edit());
      news_.edits.push_back(std::move(*response.mutable_edit()));
    }
  }

  void Take(const v1::SceneReceipt& receipt) {
    has_joined_ = true;
    is_cut_off_ = false;
    if (!unanswered_.has_value() || receipt.serial() != unanswered_->serial()) return;
    refusal_ =
        OfRequest({static_cast<absl::StatusCode>(receipt.code()), receipt.error()}, request_id());
    if (refusal_.ok()) memory_.Remember(*unanswered_, state_);
    unanswered_.reset();
  }

  void Take(const v1::SceneRoster& roster) {
    memory_.roster = roster;
    memory_.edits.PruneSerials(roster);
  }

  void CatchUp(v1::SceneReport snapshot) {
    SceneState now;
    now.Apply(snapshot);
    v1::SceneReport missed = state_.ChangesTo(now);
    const int changes = missed.sight_size() + missed.collisions_size() + missed.areas_size() +
                        missed.placements_size() + missed.routes_size() + snapshot.errors_size();
    if (changes > 0 || now.tick != state_.tick ||
        snapshot.edits().number() != memory_.edits.number()) {
      missed.set_edit_number(snapshot.edit_number());
      *missed.mutable_errors() = snapshot.errors();
      *missed.mutable_edits() = snapshot.edits();
      news_.ticks.push_back(std::move(missed));
      news_.caught_up = true;
    }
    state_ = std::move(now);
    memory_.edits = {};
    memory_.edits.Add(snapshot.edits());
    memory_.run_id = snapshot.run_id();
    Take(snapshot.roster());
    if (unanswered_.has_value() && unanswered_->want_snapshot())
      news_.snapshot = std::move(snapshot);
  }

  const std::shared_ptr<const Connection> connection_;
  const size_t largest_request_bytes_;
  v1::SceneJoin join_;
  std::unique_ptr<SceneCall> call_;  // null once it has ended
  grpc::Status ending_;              // of the last
  bool has_joined_ = false;
  bool is_cut_off_ = false;
  absl::Status failure_;  // after which there is no going on

  // It starts anywhere, so that no request is taken for one by an earlier member of this name.
  uint64_t serial_ = RandomNumber();
  uint64_t journey_id_ = RandomNumber();
  std::optional<v1::SceneRequest> unanswered_;
  absl::Status refusal_;  // that the caller has not been told of

  SceneMemory memory_;
  SceneState state_;
  SceneNews news_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<LiveScene>> Client::JoinScene(const std::string& name,
                                                             const v1::SceneJoin& join) const {
  if (!IsSceneName(name)) return absl::InvalidArgumentError(kSceneNameRule);
  const absl::StatusOr<v1::GetInfoResponse> info = InScene("").GetInfo();
  if (!info.ok()) return info.status();
  auto member =
      std::make_unique<Member>(InScene(name).connection_, join, info->limits().max_message_bytes());
  if (absl::Status joined = member->Join(); !joined.ok()) return joined;
  return member;
}

}  // namespace ridgeline
