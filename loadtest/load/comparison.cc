#include "loadtest/load/comparison.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/text.h"
#include "loadtest/load/results.h"

namespace ridgeline::load {
namespace {

constexpr size_t kMaxReportBytes = size_t{64} << 20;
constexpr const char* kAllCalls = "all calls";

struct Measure {
  const char* key;
  const char* label;
  bool more_is_better;
};
constexpr std::array<Measure, 4> kMeasures{{{"queries_per_s", "queries/s", true},
                                            {"p50_ms", "p50 ms", false},
                                            {"p99_ms", "p99 ms", false},
                                            {"error_share", "share of errors", false}}};
using Measured = std::array<double, kMeasures.size()>;

struct Report {
  std::map<std::string, std::string> settings;
  std::map<std::string, Measured> rows;  // by workload
};

Measured MeasuresOf(nlohmann::json tally) {
  tally["error_share"] = tally.at("errors").get<double>() / tally.at("calls").get<double>();
  Measured measured{};
  for (size_t i = 0; i < kMeasures.size(); ++i) {
    const nlohmann::json& value = tally.at(kMeasures[i].key);
    measured[i] = value.is_null() ? NAN : value.get<double>();
  }
  return measured;
}

absl::StatusOr<Report> ReadReport(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 65'536> piece{}; file && bytes.size() < kMaxReportBytes;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (!file.is_open() || file.bad())
    return absl::NotFoundError(absl::StrCat(path, ": ", std::strerror(errno)));
  std::string text;
  TextDecoder(bytes).Decode(bytes, /*is_last=*/true, text);
  if (const size_t hidden = text.find(kJsonInHtml); hidden != std::string::npos) {
    text.erase(0, hidden + kJsonInHtml.size());
    text.resize(std::min(text.size(), text.find('<')));
  }
  try {
    const auto json = nlohmann::json::parse(text);
    Report report{.rows = {{kAllCalls, MeasuresOf(json)}}};
    for (const char* key :
         {"workload", "rate", "concurrency", "connections", "terrain_hashes", "mismatches"})
      report.settings[key] = json.at(key).dump();
    report.settings["speed"] = json.contains("replay") ? json["replay"].at("speed").dump() : "null";
    for (const auto& [name, tally] : json.at("workloads").items()) {
      if (json["workloads"].size() > 1) report.rows[name] = MeasuresOf(tally);
    }
    return report;
  } catch (const nlohmann::json::exception&) {
    return absl::InvalidArgumentError(path +
                                      " is not the whole of what one run of ridgeline-load "
                                      "printed with --json or wrote with --report");
  }
}

bool IsWorse(const Measure& measure, double before, double after, double max_slowdown) {
  return measure.more_is_better ? after * max_slowdown < before : after > before * max_slowdown;
}

}  // namespace

absl::StatusOr<Comparison> Compare(const std::string& before_path, const std::string& after_path,
                                   std::optional<double> max_slowdown) {
  ASSIGN_OR_RETURN(const Report before, ReadReport(before_path));
  ASSIGN_OR_RETURN(const Report after, ReadReport(after_path));
  Comparison comparison{
      absl::StrFormat("%-22s %-16s %12s %12s %9s\n", "", "", "before", "after", "ratio")};
  nlohmann::ordered_json json;
  std::vector<std::string> notes;
  const auto add = [&](const std::string& name) {
    if (!after.rows.contains(name)) return notes.push_back(name + " is only in the first");
    for (size_t i = 0; i < kMeasures.size(); ++i) {
      const Measure& measure = kMeasures[i];
      const double was = before.rows.at(name)[i];
      const double is = after.rows.at(name)[i];
      const double ratio = was > 0 ? is / was : NAN;
      absl::StrAppendFormat(&comparison.text, "%-22s %-16s %12s %12s %9s\n", i == 0 ? name : "",
                            measure.label, Figure(was), Figure(is), Figure(ratio));
      (name == kAllCalls ? json : json["workloads"][name])[measure.key] = {
          {"before", was}, {"after", is}, {"ratio", ratio}};
      if (max_slowdown.has_value() && IsWorse(measure, was, is, *max_slowdown)) {
        comparison.missed.push_back(absl::StrCat("for ", name, ", ", measure.label, " went from ",
                                                 Figure(was), " to ", Figure(is)));
      }
    }
  };
  add(kAllCalls);
  for (const auto& [name, measured] : before.rows) {
    if (name != kAllCalls) add(name);
  }
  for (const auto& [name, measured] : after.rows) {
    if (!before.rows.contains(name)) notes.push_back(name + " is only in the second");
  }
  for (const auto& [key, was] : before.settings) {
    if (const std::string& is = after.settings.at(key); is != was)
      notes.push_back(absl::StrCat("the runs differ in ", key, ": ", was, " and ", is));
  }
  for (const std::string& note : notes) absl::StrAppend(&comparison.text, "Note: ", note, "\n");
  json["notes"] = notes;
  json["missed"] = comparison.missed;
  comparison.json = json.dump() + "\n";
  return comparison;
}

}  // namespace ridgeline::load
