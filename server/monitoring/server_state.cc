#include "server/monitoring/server_state.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <fstream>

namespace ridgeline {
namespace {

const std::time_t kStarted = std::time(nullptr);

// A registry for one scrape, so that a label that has changed leaves no stale series behind.
class Gauges {
 public:
  template <typename Number>
  void Set(const char* name, const char* help, Number value,
           const prometheus::Labels& labels = {}) {
    prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add(labels).Set(
        static_cast<double>(value));
  }
  void Count(const char* name, const char* help, double value) {
    prometheus::BuildCounter().Name(name).Help(help).Register(registry_).Add({}).Increment(value);
  }
  std::string Render() const { return prometheus::TextSerializer().Serialize(registry_.Collect()); }

 private:
  prometheus::Registry registry_;
};

void DescribeCuller(const CullerInfo& culler, Gauges& gauges) {
  gauges.Set("ridgeline_culler_info",
             "The culler of large batches, and the GL renderer if one was opened.", 1,
             {{"culler", Name(culler.kind)},
              {"hardware", culler.hardware},
              {"renderer", culler.renderer}});
  constexpr std::array kStates{"unused", "measuring", "active", "failed", "switched_off"};
  for (size_t i = 0; i < kStates.size(); ++i) {
    gauges.Set("ridgeline_gpu_state", "1 for the state that the GPU is in.",
               i == static_cast<size_t>(culler.gpu), {{"state", kStates[i]}});
  }
  for (const CullerKind kind : {CullerKind::kCpu, CullerKind::kGpu}) {
    gauges.Set("ridgeline_culler_switched_off", "1 for a culler that has failed a spot check.",
               kind == CullerKind::kCpu ? culler.switched_off.cpu : culler.switched_off.gpu,
               {{"culler", Name(kind)}});
  }
}

// Under the names that Prometheus's other client libraries use.
void DescribeProcess(Gauges& gauges) {
  size_t pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  gauges.Set("process_resident_memory_bytes", "Resident memory.",
             resident_pages * sysconf(_SC_PAGESIZE));
  gauges.Count("process_cpu_seconds_total", "User and system time.",
               static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  gauges.Set("process_start_time_seconds", "When it started, in seconds since 1970.", kStarted);
  std::error_code error;
  size_t open_files = 0;
  for (std::filesystem::directory_iterator file("/proc/self/fd", error);
       file != std::filesystem::directory_iterator(); file.increment(error)) {
    ++open_files;
  }
  gauges.Set("process_open_fds", "Open files, connections included.", open_files);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  gauges.Set("process_max_fds", "The limit on open files.", files.rlim_cur);
}

}  // namespace

std::string RenderState(const ServerState& state) {
  Gauges gauges;
  gauges.Set("ridgeline_ready", "0 while it is loading or stopping.", state.is_ready);
  gauges.Set("ridgeline_terrains", "Terrains in memory: after a reload, the old one too.",
             state.terrains);
  gauges.Set("ridgeline_terrain_bytes", "Memory that they hold.", state.terrain_bytes);
  gauges.Set("ridgeline_waiting_queries", "Queries admitted and not yet in a batch.",
             state.waiting_queries);
  gauges.Set("ridgeline_queued_requests", "Requests admitted and unfinished.",
             state.queued_requests);
  gauges.Set("ridgeline_queued_bytes", "Their working memory.", state.queued_bytes);
  gauges.Set("ridgeline_route_requests", "Requests for routes that are unfinished.",
             state.route_requests);
  gauges.Set("ridgeline_held_bytes", "Memory for messages that are unanswered or unread.",
             state.held_bytes);
  for (size_t use = 0; use < kMemoryUses.size(); ++use) {
    gauges.Set("ridgeline_memory_bytes", "What counts against max_memory_bytes.",
               state.memory.by_use[use], {{"use", kMemoryUses[use]}});
  }
  gauges.Set("ridgeline_memory_peak_bytes", "The most that their sum has been.", state.memory.peak);
  gauges.Set("ridgeline_accepting", "0 while it has no file descriptor for a new connection.",
             !state.is_full);
  ForEachLimit([&](const auto& limit) {
    gauges.Set("ridgeline_limit", "Each limit, as it is set.", state.limits.*limit.value,
               {{"limit", limit.name}});
  });
  if (state.certificate_expiry_s.has_value()) {
    gauges.Set("ridgeline_certificate_expiry_timestamp_seconds",
               "When the TLS certificate expires, in seconds since 1970.",
               *state.certificate_expiry_s);
  }
  if (state.recording.has_value()) {
    gauges.Set("ridgeline_recording", "1 until the recording is full or fails.",
               state.recording->is_on);
    gauges.Set("ridgeline_recording_bytes", "Its size.", state.recording->bytes);
    gauges.Count("ridgeline_recording_missed_calls_total",
                 "Calls left out of it because the disk could not keep up.",
                 static_cast<double>(state.recording->missed_calls));
  }
  if (state.terrains > 0) {
    gauges.Set("ridgeline_server_info", "The server's version, and its terrain's content hash.", 1,
               {{"version", RIDGELINE_VERSION}, {"terrain_hash", state.terrain_hash}});
    gauges.Set("ridgeline_threads", "Threads in the CPU pool.", state.threads);
    DescribeCuller(state.culler, gauges);
  }
  DescribeProcess(gauges);
  return gauges.Render();
}

}  // namespace ridgeline
