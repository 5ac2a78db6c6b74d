#include "loadtest/replay/script.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>

#include "clients/cli/failure.h"

namespace ridgeline::load {
namespace {

using recording::SceneStep;

constexpr double kLongestRecordingS = 1e9;

struct Run {
  std::vector<Cue> steps;
  std::vector<Cue> calls;
};

// Puts each call as near to its time as it can be while the scene has the edits that it saw.
// Returns how many saw edits that the recording lacks.
size_t Interleave(Run& run, SceneScript& script) {
  const std::vector<Cue>& steps = run.steps;
  // A scene takes no calls while it is being made again, and ends with its last member.
  auto first = std::ranges::find(steps, SceneStep::RESTORE, &Cue::kind);
  if (first == steps.end()) first = steps.begin();
  const bool ends = !steps.empty() && steps.back().kind == SceneStep::LEAVE;
  const std::ranges::subrange open(first, std::max(first, steps.end() - (ends ? 1 : 0)));

  std::multimap<size_t, Cue> after_step;
  std::ranges::sort(run.calls, {}, &Cue::time_s);
  for (const Cue& call : run.calls) {
    const auto same = std::ranges::equal_range(open, call.edit_number, {}, &Cue::edit_number);
    if (same.empty()) continue;
    const auto later = std::ranges::upper_bound(same, call.time_s, {}, &Cue::time_s);
    after_step.emplace(std::max(later, same.begin() + 1) - 1 - steps.begin(), call);
  }
  auto call = after_step.begin();
  for (size_t i = 0; i < steps.size(); ++i) {
    script.push_back(steps[i]);
    for (; call != after_step.end() && call->first == i; ++call) script.push_back(call->second);
  }
  return run.calls.size() - after_step.size();
}

}  // namespace

Script::Script(const std::string& path, const std::string& terrain_hash)
    : path_(path), file_(path, std::ios::binary) {
  std::error_code error;
  size_ = std::filesystem::file_size(path, error);
  if (error || !file_)
    throw cli::Failure(path, ": ", error ? error.message() : "it cannot be read");
  std::string signature(recording::kSignature);
  if (!file_.read(signature.data(), std::ssize(signature)) || signature != recording::kSignature)
    throw cli::Failure(path, " is not a recording that ridgeline-server --record made");

  std::map<uint64_t, Run> runs;
  std::optional<std::string> ending;
  uint64_t missed = 0;
  uint64_t offset = signature.size();
  while (const auto entry = recording::ReadFramed(file_, size_ - offset)) {
    if (!(entry->time_s() >= 0 && entry->time_s() < kLongestRecordingS)) break;
    missed += entry->missed_calls();
    if (entry->has_ending()) ending = entry->ending();
    if (const SceneStep& step = entry->step(); entry->has_step()) {
      runs[step.run()].steps.push_back({entry->time_s(), offset, step.edit_number(),
                                        /*is_step=*/true, step.kind(),
                                        step.answer().terrain_hash() == terrain_hash});
    } else if (const recording::RecordedCall& call = entry->call(); entry->has_call()) {
      (call.run() == 0 ? calls_ : runs[call.run()].calls)
          .push_back({entry->time_s(),
                      offset,
                      call.edit_number(),
                      /*is_step=*/false,
                      {},
                      call.answer().terrain_hash() == terrain_hash});
    }
    offset = file_.tellg();
  }
  for (auto& [number, run] : runs) missed += Interleave(run, scenes_.emplace_back());
  std::erase_if(scenes_, [](const SceneScript& scene) { return scene.empty(); });
  if (calls_.empty() && scenes_.empty()) throw cli::Failure(path, " holds no calls");
  KeepToTerrain();
  PutInOrderFromZero();

  if (offset < size_) {
    notes_.push_back(absl::StrCat("The recording is cut short or damaged after ", offset,
                                  " of its ", size_, " bytes, and was played that far."));
  } else if (!ending.has_value()) {
    notes_.emplace_back(
        "The recording was cut short or is still being made, and was played as far as it goes.");
  } else if (*ending != recording::kServerStopped) {
    notes_.push_back(absl::StrCat("The recording ended early: ", cli::Printable(*ending), "."));
  }
  if (missed > 0) notes_.push_back(absl::StrCat(missed, " calls are missing from the recording."));
}

void Script::PutInOrderFromZero() {
  std::ranges::sort(calls_, {}, &Cue::time_s);
  std::ranges::sort(scenes_, {}, [](const SceneScript& scene) { return scene.front().time_s; });
  const double first_s = std::min(calls_.empty() ? HUGE_VAL : calls_[0].time_s,
                                  scenes_.empty() ? HUGE_VAL : scenes_[0][0].time_s);
  for (Cue& cue : calls_) cue.time_s -= first_s;
  for (SceneScript& scene : scenes_) {
    for (Cue& cue : scene) cue.time_s -= first_s;
  }
}

// The server was reloaded while it recorded. A scene keeps one terrain all its life.
void Script::KeepToTerrain() {
  const auto is_elsewhere = [](const Cue& cue) { return !cue.is_on_terrain; };
  const auto was_elsewhere = [&](const SceneScript& scene) { return is_elsewhere(scene.front()); };
  if (std::ranges::all_of(calls_, is_elsewhere) && std::ranges::all_of(scenes_, was_elsewhere))
    return;
  const size_t calls = std::erase_if(calls_, is_elsewhere);
  const size_t scenes = std::erase_if(scenes_, was_elsewhere);
  if (calls + scenes == 0) return;
  notes_.push_back(absl::StrCat("Left out, for being on another terrain than the server's: calls ",
                                calls, ", scenes ", scenes, "."));
}

recording::Entry Script::Read(const Cue& cue) const {
  const MutexLock lock(mutex_);
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(cue.offset));
  std::optional<recording::Entry> entry = recording::ReadFramed(file_, size_ - cue.offset);
  if (!entry.has_value()) throw cli::Failure(path_, " has changed while it was being played");
  return *std::move(entry);
}

}  // namespace ridgeline::load
