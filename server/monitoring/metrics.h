// Metrics: the server's Prometheus metrics. docs/monitoring.md lists them.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "server/monitoring/call_report.h"
#include "server/monitoring/server_state.h"

namespace ridgeline {

class MethodMetrics {
 public:
  virtual ~MethodMetrics() = default;
  virtual const std::string& name() const = 0;
  virtual void Record(const CallReport& call) = 0;
};

// What one scene adds to the server's totals.
struct SceneCounts {
  size_t scenes = 0;
  size_t members = 0;
  size_t entities = 0;
};

// Safe to share between threads. It is an interface to keep Prometheus's types in this folder.
class Metrics {
 public:
  static constexpr double kUsualSlowCallMs = 1'000;

  static std::unique_ptr<Metrics> Create(double slow_call_ms = kUsualSlowCallMs);
  virtual ~Metrics() = default;

  // The result lives as long as this does.
  virtual MethodMetrics& ForMethod(const std::string& name) = 0;
  virtual void Record(const BatchReport& batch) = 0;
  virtual void Record(const TickReport& tick) = 0;
  virtual void Recount(const SceneCounts& before, const SceneCounts& now) = 0;
  virtual void RecordSlowReader() = 0;
  virtual void RecordStalledCall() = 0;
  virtual void RecordBadCredentials() = 0;
  virtual void RecordReload(bool succeeded) = 0;
  // In Prometheus's text format.
  virtual std::string Render(const ServerState& state) = 0;
};

}  // namespace ridgeline
