#include "loadtest/replay/stage.h"

#include <cmath>
#include <thread>
#include <utility>

#include "absl/strings/str_format.h"
#include "clients/cli/failure.h"
#include "loadtest/load/raw_call.h"

namespace ridgeline::load {
namespace {

using cli::Printable;

constexpr size_t kMaxDifferences = 10;

Stage::Clock::duration Lasting(double seconds) {
  constexpr double kLongestS = 1e9;
  return std::chrono::duration_cast<Stage::Clock::duration>(
      std::chrono::duration<double>(std::fmin(seconds, kLongestS)));
}

double MillisecondsAfter(Stage::Clock::time_point then) {
  return std::chrono::duration<double, std::milli>(Stage::Clock::now() - then).count();
}

bool WasGivenUp(const recording::RecordedAnswer& recorded) {
  const auto code = static_cast<absl::StatusCode>(recorded.code());
  return code == absl::StatusCode::kDeadlineExceeded || code == absl::StatusCode::kCancelled;
}

std::string HowItDiffers(absl::StatusCode recorded, const absl::Status& now) {
  if (recorded == now.code()) return "got another answer.";
  return absl::StrCat("was ", absl::StatusCodeToString(recorded), ", and is now ",
                      absl::StatusCodeToString(now.code()), now.ok() ? "." : ": ", now.message());
}

}  // namespace

Connection Stage::ConnectionFor(const std::string& client, int copy) const {
  const size_t which = (std::hash<std::string>()(client) + copy) % connections_.size();
  const bool has_instance = client.find('/') != std::string::npos;
  return connections_[which].As(
      absl::StrCat("replay:", client.substr(0, 100), has_instance ? "-" : "/", copy + 1));
}

Stage::Clock::duration Stage::Patience(const recording::RecordedAnswer& recorded) const {
  return connections_.front().options().timeout + Lasting(2 * recorded.duration_s());
}

void Stage::Rewind() { start_ = Clock::now(); }

Stage::Clock::time_point Stage::Due(double time_s) const {
  return start_.load() + Lasting(time_s / options_.speed);
}

bool Stage::AwaitTime(double time_s) const {
  constexpr std::chrono::milliseconds kNap{100};
  const Clock::time_point due = Due(time_s);
  while (!interrupted_ && Clock::now() < due)
    std::this_thread::sleep_until(std::min(due, Clock::now() + kNap));
  return !interrupted_;
}

void Stage::Play(const recording::RecordedCall& call, double time_s, const std::string& scene,
                 int copy, std::function<void()> done) {
  {
    MutexLock lock(mutex_);
    while (in_flight_ >= options_.max_in_flight) changed_.wait(lock);
    ++in_flight_;
  }
  const Clock::time_point since = std::isinf(options_.speed) ? Clock::now() : Due(time_s);
  scores_.AddSendLag(MillisecondsAfter(since));

  const auto reply = std::make_shared<Reply>();
  const auto on_reply = [reply, method = call.method()](std::string_view bytes) {
    reply->digest = recording::Digest(method, bytes, reply->digest);
    reply->terrain_hash = recording::TerrainHashOf(bytes);
  };
  const auto describe = [method = call.method(), client = call.client(), id = call.request_id(),
                         time_s] {
    return absl::StrFormat("At %.3f s, %s from %s (request %s)", time_s, Printable(method),
                           Printable(client), Printable(id));
  };
  const auto on_end = [=, this, method = Printable(call.method()), recorded = call.answer(),
                       done = std::move(done)](const absl::Status& status) {
    reply->status = status;
    Judge(method, recorded, *reply, since, copy == 0 ? std::function(describe) : nullptr);
    if (done) done();
    const MutexLock lock(mutex_);
    --in_flight_;
    changed_.notify_all();
  };
  const Deadline deadline =
      std::chrono::system_clock::now() +
      (WasGivenUp(call.answer()) ? Lasting(call.answer().duration_s()) : Patience(call.answer()));
  const std::shared_ptr<RawCall> sent =
      RawCall::Start(ConnectionFor(call.client(), copy).InScene(scene), Printable(call.method()),
                     deadline, {on_reply, on_end});
  for (int i = 0; i < call.messages_size(); ++i)
    sent->Write(call.messages(i), i + 1 == call.messages_size());
}

void Stage::AwaitCalls() {
  MutexLock lock(mutex_);
  while (in_flight_ > 0) changed_.wait(lock);
}

size_t Stage::in_flight() const {
  const MutexLock lock(mutex_);
  return in_flight_;
}

bool Stage::Judge(const std::string& workload, const recording::RecordedAnswer& recorded,
                  const Reply& reply, Clock::time_point since,
                  const std::function<std::string()>& describe) {
  const auto code = static_cast<absl::StatusCode>(recorded.code());
  const bool is_settled = recording::IsRepeatable(reply.status);
  const bool is_compared = is_settled && recorded.is_repeatable();
  const bool differs = is_compared && (reply.status.code() != code ||
                                       (reply.status.ok() && reply.digest != recorded.digest()));
  // One that is refused as it was, or is given up as it was, has gone as it should.
  const bool is_answered = (is_settled && reply.status.code() == code) ||
                           (WasGivenUp(recorded) && absl::IsDeadlineExceeded(reply.status));
  scores_.Add({workload, is_answered ? absl::OkStatus() : reply.status, MillisecondsAfter(since),
               reply.status.ok() ? recorded.queries() : 0, reply.terrain_hash, differs});

  const MutexLock lock(mutex_);
  check_.compared += is_compared ? 1 : 0;
  if (differs && describe && check_.differences.size() < kMaxDifferences)
    check_.differences.push_back(absl::StrCat(describe(), " ", HowItDiffers(code, reply.status)));
  if (!reply.terrain_hash.empty() && !recorded.terrain_hash().empty() &&
      reply.terrain_hash != recorded.terrain_hash() && !std::exchange(has_noted_terrain_, true)) {
    check_.notes.push_back(absl::StrCat("What was recorded on terrain ",
                                        Printable(recorded.terrain_hash()), " was played on ",
                                        reply.terrain_hash, "."));
  }
  return differs;
}

std::pair<Step, ReplayCheck> Stage::Finish() {
  Step step = scores_.Finish();
  const MutexLock lock(mutex_);
  return {std::move(step), std::move(check_)};
}

}  // namespace ridgeline::load
