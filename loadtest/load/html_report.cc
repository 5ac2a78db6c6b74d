#include <algorithm>
#include <array>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "loadtest/load/plot.h"
#include "loadtest/load/results.h"

namespace ridgeline::load {
namespace {

constexpr const char* kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Ridgeline load test</title>
<style>
  :root { color-scheme: light dark; }
  body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em; }
  table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 1em 0; }
  th, td { padding: .25em .8em; text-align: right; border-bottom: 1px solid #8884; }
  th:first-child, td:first-child, .words td, .words th { text-align: left; }
  .plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)); gap: 1.5em; }
  figure { margin: 0; }
  text { font-size: 12px; fill: currentColor; }
  polyline { fill: none; stroke-width: 1.5; }
  .grid { stroke: #8884; }
  .missed { color: #d55e00; font-weight: bold; }
</style>
<h1>Ridgeline load test</h1>
)";

std::string Row(const char* cell, const std::vector<std::string>& texts) {
  std::string row = "<tr>";
  for (const std::string& text : texts)
    absl::StrAppend(&row, "<", cell, ">", EscapeHtml(text), "</", cell, ">");
  return row + "</tr>\n";
}

std::string Heads(const char* first) {
  return Row("th", {first, "calls", "errors", "calls/s", "queries/s", "p50 ms", "p90 ms", "p99 ms",
                    "max ms"});
}

std::string Figures(const std::string& label, const Tally& tally, const Step& step) {
  const Histogram& times = tally.latency;
  return Row(
      "td", {label, absl::StrCat(tally.calls), absl::StrCat(tally.errors),
             Figure(step.PerSecond(tally.calls - tally.errors)),
             Figure(step.PerSecond(tally.queries)), Figure(times.Quantile(0.5)),
             Figure(times.Quantile(0.9)), Figure(times.Quantile(0.99)), Figure(times.Quantile(1))});
}

std::string AgainstLoad(const Results& results) {
  std::vector<const Step*> paced;
  for (const Step& step : results.steps) {
    if (step.rate.has_value()) paced.push_back(&step);
  }
  if (paced.size() < 2) return "";
  std::ranges::sort(paced, {}, &Step::rate);
  Plot latency{"Latency against load, ms", "calls/s offered", {{"p50"}, {"p99"}}, true};
  Plot done{"Calls a second against load", "calls/s offered", {{"answered"}, {"failed"}}};
  for (const Step* step : paced) {
    latency.series[0].points.emplace_back(*step->rate, step->total.latency.Quantile(0.5));
    latency.series[1].points.emplace_back(*step->rate, step->total.latency.Quantile(0.99));
    done.series[0].points.emplace_back(*step->rate, step->answered_per_s());
    done.series[1].points.emplace_back(*step->rate, step->PerSecond(step->total.errors));
  }
  return absl::StrCat("<div class=\"plots\">", Draw(latency), Draw(done), "</div>\n");
}

std::string OverTime(const Step& step) {
  const auto series = [&step](const char* name, double Moment::* value, double scale = 1) {
    Series made{name};
    for (const Moment& moment : step.timeline)
      made.points.emplace_back(moment.time_s, moment.*value * scale);
    return made;
  };
  Plot tail{"Latency by percentile, ms",
            "percentile",
            {{"all calls"}},
            true,
            {"0", "90", "99", "99.9", "99.99"}};
  for (int eighths = 0; eighths <= 32; ++eighths) {
    const double nines = eighths / 8.0;
    if (std::pow(10, nines) > static_cast<double>(step.total.latency.size())) break;
    tail.series[0].points.emplace_back(nines,
                                       step.total.latency.Quantile(1 - std::pow(10, -nines)));
  }
  Plot failures{"Failed calls so far", "seconds", {{"failed"}}};
  uint64_t failed = 0;
  for (const Moment& moment : step.timeline) {
    failed += moment.errors;
    if (step.total.errors > 0) failures.series[0].points.emplace_back(moment.time_s, failed);
  }
  return absl::StrCat("<div class=\"plots\">",
                      Draw({"Latency, ms",
                            "seconds",
                            {series("p50", &Moment::p50_ms), series("p99", &Moment::p99_ms)},
                            true}),
                      Draw({"Calls a second",
                            "seconds",
                            {series("answered", &Moment::answered_per_s),
                             series("failed", &Moment::errors_per_s)}}),
                      Draw(failures), Draw(tail),
                      Draw({"The server's memory, MB",
                            "seconds",
                            {series("resident", &Moment::server_bytes, 1e-6)}}),
                      "</div>\n");
}

std::string Errors(const Results& results) {
  std::string rows;
  for (const Step& step : results.steps) {
    for (const auto& [code, count] : step.total.errors_by_code)
      rows += Row("td", {Pace(step), code, absl::StrCat(count), step.first_errors.at(code)});
  }
  if (rows.empty()) return "";
  return absl::StrCat("<h2>Errors</h2>\n<table class=\"words\">",
                      Row("th", {"run", "code", "calls", "the first"}), rows, "</table>\n");
}

}  // namespace

std::string AsHtml(const Results& results) {
  std::string page = absl::StrCat(
      kHead, "<p><b>", EscapeHtml(results.workload), "</b> on ", EscapeHtml(results.server), " (",
      EscapeHtml(results.server_details), "), over ", results.connections, " connections",
      results.replay.has_value() ? "" : absl::StrCat(" with seed ", results.seed),
      ". With a rate, a call is timed from when it was due to be sent.</p>\n");
  for (const std::string& missed : results.missed)
    absl::StrAppend(&page, "<p class=\"missed\">Missed: ", EscapeHtml(missed), "</p>\n");
  for (const std::string& finding : ReplayFindings(results))
    absl::StrAppend(&page, "<p>", EscapeHtml(finding), "</p>\n");
  if (results.highest_rate.has_value()) {
    absl::StrAppend(&page, "<p>The highest rate within the thresholds is <b>",
                    Figure(*results.highest_rate), " calls/s</b>.</p>\n");
  }
  absl::StrAppend(&page, "<table>", Heads("run"));
  for (const Step& step : results.steps) page += Figures(Pace(step), step.total, step);

  const Step& step = results.headline();
  absl::StrAppend(&page, "</table>\n", AgainstLoad(results), "<h2>The run ", Pace(step), "</h2>\n",
                  OverTime(step));
  if (step.workloads.size() > 1) {
    absl::StrAppend(&page, "<table>", Heads("workload"));
    for (const auto& [name, tally] : step.workloads) page += Figures(name, tally, step);
    page += "</table>\n";
  }
  // With JSON's own escapes it is the same text to a browser and to --compare.
  const std::string json =
      absl::StrReplaceAll(AsJson(results), {{"<", "\\u003c"}, {"&", "\\u0026"}});
  return absl::StrCat(page, Errors(results), std::string(kJsonInHtml), json, "</pre>\n</html>\n");
}

}  // namespace ridgeline::load
