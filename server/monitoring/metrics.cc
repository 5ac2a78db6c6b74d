#include "server/monitoring/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <array>
#include <map>

#include "base/mutex.h"
#include "base/process/log.h"
#include "engine/scheduler/admission.h"
#include "server/monitoring/attribution.h"

namespace ridgeline {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Histogram;

Histogram::BucketBoundaries SecondsBuckets() {
  constexpr double kTickAt15Hz = 0.0666;
  return {1e-5,  2.5e-5, 5e-5,        1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01,
          0.025, 0.05,   kTickAt15Hz, 0.1,  0.25,   0.5,  1,    2.5,    5,    10};
}

double Seconds(std::chrono::steady_clock::duration elapsed) {
  return std::chrono::duration<double>(elapsed).count();
}

class Method final : public MethodMetrics {
 public:
  Method(const std::string& name, Family<Counter>& calls, Family<Counter>& queries,
         Family<Histogram>& durations, Family<Counter>& refusals, Attribution& attribution)
      : name_(name),
        attribution_(attribution),
        calls_(calls),
        refusals_(refusals),
        ok_calls_(CallsWith(absl::StatusCode::kOk)),
        queries_(queries.Add({{"method", name}})),
        duration_(durations.Add({{"method", name}}, SecondsBuckets())) {
    // A series that first appears at 1 shows no increase.
    CallsWith(absl::StatusCode::kResourceExhausted);
    CallsWith(absl::StatusCode::kDeadlineExceeded);
  }

  const std::string& name() const override { return name_; }

  void Record(const CallReport& call) override {
    const absl::Status& status = call.status;
    attribution_.Record(name_, call);
    (status.ok() ? ok_calls_ : CallsWith(status.code())).Increment();
    queries_.Increment(static_cast<double>(call.queries));
    static RepeatedWarning damaged(
        "the database cannot be read; restore its file, and send SIGHUP");
    if (absl::IsDataLoss(status)) damaged.Log({{"error", status}});
    // A refusal takes no time, and would make an overloaded server look quick.
    if (const std::optional<std::string> limit = BusyLimit(status)) {
      refusals_.Add({{"reason", *limit}}).Increment();
    } else {
      duration_.Observe(call.elapsed.count());
    }
  }

 private:
  Counter& CallsWith(absl::StatusCode code) {
    return calls_.Add({{"method", name_}, {"code", absl::StatusCodeToString(code)}});
  }

  const std::string name_;
  Attribution& attribution_;
  Family<Counter>& calls_;
  Family<Counter>& refusals_;
  Counter& ok_calls_;
  Counter& queries_;
  Histogram& duration_;
};

class Pairing {
 public:
  Pairing(Family<Counter>& outcomes, Family<Counter>& pairs)
      : dropped_(outcomes.Add({{"outcome", "dropped"}})),
        paired_(outcomes.Add({{"outcome", "paired"}})),
        unpaired_(outcomes.Add({{"outcome", "unpaired"}})),
        pairs_(pairs.Add({})) {}

  void Record(const PairingTally& tally) {
    if (tally.total() == 0) return;
    dropped_.Increment(static_cast<double>(tally.dropped));
    paired_.Increment(static_cast<double>(tally.paired));
    unpaired_.Increment(static_cast<double>(tally.unpaired));
    pairs_.Increment(static_cast<double>(tally.pairs));
  }

 private:
  Counter& dropped_;
  Counter& paired_;
  Counter& unpaired_;
  Counter& pairs_;
};

class PrometheusMetrics final : public Metrics {
 public:
  explicit PrometheusMetrics(double slow_call_ms) : attribution_(slow_call_ms / 1e3) {
    for (const char* limit : {"max_queue_wait_s", "max_queued_requests", "max_queued_queries",
                              "max_queued_bytes", "max_route_requests", "max_held_bytes"}) {
      refusals_.Add({{"reason", limit}});
    }
    last_reload_succeeded_.Set(1);
  }

  MethodMetrics& ForMethod(const std::string& name) override {
    const MutexLock lock(mutex_);
    return methods_
        .try_emplace(name, name, calls_, queries_, call_durations_, refusals_, attribution_)
        .first->second;
  }

  void Record(const BatchReport& batch) override {
    queue_time_.Observe(Seconds(batch.queue));
    prepare_time_.Observe(Seconds(batch.prepare));
    if (batch.culler != CullerKind::kNone) cull_time_.Observe(Seconds(batch.cull));
    if (batch.sight.total() + batch.footprints.total() + batch.boxes.total() > 0)
      exact_time_.Observe(Seconds(batch.exact));
    batch_queries_.Observe(static_cast<double>(batch.queries));
    batches_by_culler_[static_cast<size_t>(batch.culler)]->Increment();
    by_ends_.Increment(static_cast<double>(batch.sight.by_ends));
    culled_clear_.Increment(static_cast<double>(batch.sight.culled_clear));
    culled_blocked_.Increment(static_cast<double>(batch.sight.culled_blocked));
    exact_.Increment(static_cast<double>(batch.sight.exact));
    footprints_.Record(batch.footprints);
    boxes_.Record(batch.boxes);
    if (!batch.gpu_status.ok()) gpu_failures_.Increment();
    if (batch.spot_checks == 0) return;
    const size_t culler = batch.culler == CullerKind::kGpu ? 1 : 0;
    spot_checks_[culler]->Increment(static_cast<double>(batch.spot_checks));
    if (!batch.mismatch.empty()) mismatches_[culler]->Increment();
  }

  void Record(const TickReport& tick) override {
    attribution_.Record(tick);
    tick_time_.Observe(tick.elapsed.count());
    kept_.Increment(static_cast<double>(tick.kept));
    proved_.Increment(static_cast<double>(tick.proved));
    tested_.Increment(static_cast<double>(tick.tested));
  }

  void Recount(const SceneCounts& before, const SceneCounts& now) override {
    const auto change = [](size_t from, size_t to) {
      return static_cast<double>(to) - static_cast<double>(from);
    };
    scenes_.Increment(change(before.scenes, now.scenes));
    members_.Increment(change(before.members, now.members));
    scene_entities_.Increment(change(before.entities, now.entities));
  }

  void RecordSlowReader() override { slow_readers_.Increment(); }
  void RecordStalledCall() override { stalled_calls_.Increment(); }
  void RecordBadCredentials() override { bad_credentials_.Increment(); }
  void RecordReload(bool succeeded) override {
    (succeeded ? good_reloads_ : bad_reloads_).Increment();
    last_reload_succeeded_.Set(succeeded ? 1 : 0);
  }

  std::string Render(const ServerState& state) override {
    const prometheus::TextSerializer text;
    return text.Serialize(registry_.Collect()) + text.Serialize(attribution_.Collect()) +
           RenderState(state);
  }

 private:
  Family<Counter>& Counters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
  }
  Family<Histogram>& Histograms(const char* name, const char* help) {
    return prometheus::BuildHistogram().Name(name).Help(help).Register(registry_);
  }
  prometheus::Gauge& Level(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add({});
  }
  Histogram& Stage(const char* name) {
    return stage_durations_.Add({{"stage", name}}, SecondsBuckets());
  }
  Counter* Batches(CullerKind culler) { return &batches_.Add({{"culler", Name(culler)}}); }
  static std::array<Counter*, 2> ForCpuAndGpu(Family<Counter>& family) {
    return {&family.Add({{"culler", "cpu"}}), &family.Add({{"culler", "gpu"}})};
  }
  Counter& SettledBy(const char* stage) { return sight_lines_.Add({{"settled_by", stage}}); }

  Attribution attribution_;
  prometheus::Registry registry_;
  Family<Counter>& calls_ =
      Counters("ridgeline_calls_total", "Unary calls and streamed requests, by outcome.");
  Family<Counter>& queries_ =
      Counters("ridgeline_queries_total", "Points, lines, pairs, routes and entities answered.");
  Family<Histogram>& call_durations_ = Histograms(
      "ridgeline_call_duration_seconds", "Time from a parsed request to its finished reply.");

  Family<Counter>& refusals_ = Counters(
      "ridgeline_refusals_total", "Calls refused for being one too many, or for their token.");
  Counter& bad_credentials_ = refusals_.Add({{"reason", "credentials"}});
  Counter& stalled_calls_ =
      Counters("ridgeline_stalled_calls_total", "Calls cancelled to free memory that they sat on.")
          .Add({});
  Family<Counter>& reloads_ = Counters("ridgeline_reloads_total", "Reloads, by outcome.");
  Counter& good_reloads_ = reloads_.Add({{"outcome", "succeeded"}});
  Counter& bad_reloads_ = reloads_.Add({{"outcome", "failed"}});
  prometheus::Gauge& last_reload_succeeded_ =
      Level("ridgeline_last_reload_succeeded", "0 from a reload that fails until one succeeds.");

  Family<Histogram>& stage_durations_ =
      Histograms("ridgeline_stage_duration_seconds", "Time that a batch spent in each stage.");
  Histogram& queue_time_ = Stage("queue");
  Histogram& prepare_time_ = Stage("prepare");
  Histogram& cull_time_ = Stage("cull");
  Histogram& exact_time_ = Stage("exact");
  Histogram& batch_queries_ =
      Histograms("ridgeline_batch_queries", "Queries in a batch.")
          .Add({}, Histogram::BucketBoundaries{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536});
  Family<Counter>& batches_ = Counters("ridgeline_batches_total", "Batches, by what culled them.");
  std::array<Counter*, 3> batches_by_culler_{Batches(CullerKind::kNone), Batches(CullerKind::kCpu),
                                             Batches(CullerKind::kGpu)};
  Counter& gpu_failures_ =
      Counters("ridgeline_gpu_failures_total", "Batches that the GPU failed and the CPU finished.")
          .Add({});

  std::array<Counter*, 2> spot_checks_ = ForCpuAndGpu(
      Counters("ridgeline_spot_checks_total", "Culled answers that were tested exactly as well."));
  std::array<Counter*, 2> mismatches_ = ForCpuAndGpu(Counters(
      "ridgeline_spot_check_mismatches_total", "Batches in which one of those was wrong."));

  Family<Counter>& sight_lines_ =
      Counters("ridgeline_sight_lines_total",
               "Sight lines and pairs, by the stage that settled their status.");
  Counter& by_ends_ = SettledBy("ends");
  Counter& culled_clear_ = SettledBy("cull_clear");
  Counter& culled_blocked_ = SettledBy("cull_blocked");
  Counter& exact_ = SettledBy("exact");

  Pairing footprints_{
      Counters("ridgeline_probes_total",
               "Route legs and entities, by what culling against features made of them."),
      Counters("ridgeline_candidate_pairs_total",
               "Pairs of a swept footprint and a feature tested exactly.")};
  Pairing boxes_{
      Counters("ridgeline_entities_total",
               "Entities, by what culling against each other made of them."),
      Counters("ridgeline_neighbour_pairs_total", "Pairs of entities whose boxes meet.")};

  prometheus::Gauge& scenes_ = Level("ridgeline_scenes", "Live scenes.");
  prometheus::Gauge& members_ =
      Level("ridgeline_scene_members", "Members of scenes, connected or cut off.");
  prometheus::Gauge& scene_entities_ = Level("ridgeline_scene_entities", "Entities in scenes.");
  Histogram& tick_time_ =
      Histograms("ridgeline_scene_tick_duration_seconds", "Time that a scene's tick took.")
          .Add({}, SecondsBuckets());
  Family<Counter>& scene_pairs_ =
      Counters("ridgeline_scene_pairs_total",
               "Observers times targets in each tick, by how each was known.");
  Counter& kept_ = scene_pairs_.Add({{"verdict", "kept"}});
  Counter& proved_ = scene_pairs_.Add({{"verdict", "proved"}});
  Counter& tested_ = scene_pairs_.Add({{"verdict", "tested"}});
  Counter& slow_readers_ = Counters("ridgeline_scene_slow_reads_total",
                                    "Times that a member fell so far behind that news was dropped.")
                               .Add({});

  Mutex mutex_;
  std::map<std::string, Method> methods_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

std::unique_ptr<Metrics> Metrics::Create(double slow_call_ms) {
  return std::make_unique<PrometheusMetrics>(slow_call_ms);
}

}  // namespace ridgeline
