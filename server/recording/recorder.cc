#include "server/recording/recorder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/process/log.h"
#include "base/status_macros.h"

namespace ridgeline {
namespace {

// A crash loses about this much.
constexpr std::chrono::milliseconds kWriteInterval{100};
constexpr size_t kBytesOfAWrite = size_t{1} << 20;
// A scene cannot be replayed past a gap, so its steps may wait where calls are left out.
constexpr size_t kMaxWaitingForCalls = size_t{64} << 20;
constexpr size_t kMaxWaitingForScenes = size_t{256} << 20;
constexpr size_t kRoomForEnding = 128;

absl::Status FileError(const std::string& path, const char* cause = std::strerror(errno)) {
  return absl::FailedPreconditionError(absl::StrCat("--record ", path, ": ", cause));
}

// A server that is restarted must neither lose its last recording nor refuse to start.
absl::Status MakeWay(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::exists(path, error)) return absl::OkStatus();
  if (!std::filesystem::is_regular_file(path, error))
    return FileError(path, "it is not a plain file");
  const int old = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (old < 0) return FileError(path);
  const absl::Cleanup closer = [old] { close(old); };
  if (flock(old, LOCK_EX | LOCK_NB) != 0)
    return FileError(path, "another server is recording to it");
  if (std::filesystem::is_empty(path, error)) return absl::OkStatus();

  std::ifstream file(path, std::ios::binary);
  std::string signature;
  if (!file.read(signature.append(recording::kSignature).data(), recording::kSignature.size()) ||
      signature != recording::kSignature)
    return FileError(path, "it exists and is not a recording, so it is left as it is");
  const uint64_t size = std::filesystem::file_size(path, error);
  if (size == signature.size()) return absl::OkStatus();
  if (const auto first = recording::ReadFramed(file, size); first && first->has_ending())
    return absl::OkStatus();

  std::string kept;
  for (int n = 1; kept.empty() || std::filesystem::exists(kept, error); ++n)
    kept = absl::StrCat(path, ".", n);
  if (std::rename(path.c_str(), kept.c_str()) != 0) return FileError(path);
  LogInfo("kept the last recording", {{"file", kept}});
  return absl::OkStatus();
}

}  // namespace

absl::Status Recorder::Open(const std::string& path, uint64_t max_bytes) {
  RETURN_IF_ERROR(MakeWay(path));
  // It tells where clients' forces are, so it is for its owner alone.
  file_ = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (file_ < 0 || flock(file_, LOCK_EX | LOCK_NB) != 0) return FileError(path);
  path_ = path;
  max_bytes_ = max_bytes;
  unwritten_ = recording::kSignature;
  RETURN_IF_ERROR(Flush());
  start_ = Clock::now();
  is_on_ = true;
  thread_ = std::jthread(std::bind_front(&Recorder::Run, this));
  return absl::OkStatus();
}

void Recorder::Close() {
  thread_ = {};
  if (file_ >= 0) close(std::exchange(file_, -1));
}

bool Recorder::TakesCall() {
  if (!is_on_) return false;
  if (waiting_bytes_ < kMaxWaitingForCalls) return true;
  ++missed_calls_;
  return false;
}

void Recorder::Add(Clock::time_point began, recording::Entry entry) {
  if (!is_on_ || (entry.has_call() && !TakesCall())) return;
  entry.set_time_s(std::chrono::duration<double>(began - start_).count());
  if (waiting_bytes_ > kMaxWaitingForScenes) {
    is_on_ = false;
    entry.set_ending("the disk could not keep up");
  }
  const size_t bytes = entry.ByteSizeLong();
  const MutexLock lock(mutex_);
  waiting_.push_back(std::move(entry));
  waiting_bytes_ += bytes;
  if (waiting_bytes_ >= kBytesOfAWrite) filling_.notify_one();
}

std::optional<RecordingState> Recorder::Describe() const {
  if (path_.empty()) return std::nullopt;
  return RecordingState{is_on_, written_bytes_, missed_calls_};
}

void Recorder::Run(const std::stop_token& stop) {
  std::optional<std::string> ending;
  for (bool is_last = false; !ending.has_value() && !is_last;) {
    MutexLock lock(mutex_);
    filling_.wait_for(lock, stop, kWriteInterval,
                      [this] { return waiting_bytes_ >= kBytesOfAWrite; });
    is_last = stop.stop_requested();
    std::vector<recording::Entry> entries = std::exchange(waiting_, {});
    lock.unlock();
    ending = Write(entries);
  }
  is_on_ = false;
  recording::Entry last;
  last.set_ending(ending.value_or(recording::kServerStopped));
  last.set_missed_calls(missed_calls_ - told_of_missed_);
  recording::AppendFramed(last, unwritten_);
  const absl::Status flushed = Flush();
  if (ending.has_value() || !flushed.ok()) {
    LogWarning("the recording has ended",
               {{"file", path_}, {"reason", ending.value_or(std::string(flushed.message()))}});
  }
  const MutexLock lock(mutex_);
  waiting_ = {};
}

std::optional<std::string> Recorder::Write(std::vector<recording::Entry>& entries) {
  for (size_t i = 0; i < entries.size(); ++i) {
    recording::Entry entry = std::move(entries[i]);
    if (entry.has_ending()) return entry.ending();
    const size_t bytes = entry.ByteSizeLong();
    waiting_bytes_ -= bytes;
    if (written_bytes_ + unwritten_.size() + bytes + kRoomForEnding > max_bytes_)
      return "it reached --max-record-bytes";
    const uint64_t missed = missed_calls_;
    entry.set_missed_calls(missed - std::exchange(told_of_missed_, missed));
    recording::AppendFramed(entry, unwritten_);
    if (unwritten_.size() < kBytesOfAWrite && i + 1 < entries.size()) continue;
    if (const absl::Status flushed = Flush(); !flushed.ok()) return std::string(flushed.message());
  }
  return std::nullopt;
}

absl::Status Recorder::Flush() {
  const absl::Cleanup forget = [this] { unwritten_.clear(); };
  for (std::string_view left = unwritten_; !left.empty();) {
    const ssize_t written = write(file_, left.data(), left.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return FileError(path_);
    left.remove_prefix(written);
    written_bytes_ += written;
  }
  return absl::OkStatus();
}

}  // namespace ridgeline
