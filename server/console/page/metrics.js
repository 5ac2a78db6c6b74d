// What the server's metrics say of the time between two scrapes.

import { abortedBy } from "./api.js";

/**
 * @typedef {{name: string, labels: Record<string, string>, value: number}} Sample
 * @typedef {{seconds: number, samples: Map<string, Sample>}} Scrape
 * @typedef {{rate: number, p50: number, p99: number, culled: number}} Reading NaN where idle
 */

// A server that is frozen takes the connection, and then says nothing.
const PATIENCE_MS = 3000;

/** @returns {Promise<Scrape>} */
export async function scrape() {
  const reply = await fetch("console/metrics", { signal: abortedBy(undefined, PATIENCE_MS) });
  if (!reply.ok) throw new Error(reply.statusText);
  const samples = new Map();
  for (const [, series, name, pairs, value] of (await reply.text()).matchAll(
    /^((\w+)(\{.*\})?) (\S+)$/gm,
  )) {
    const labels = [...(pairs ?? "").matchAll(/(\w+)="((?:[^"\\]|\\.)*)"/g)].map((pair) =>
      pair.slice(1),
    );
    samples.set(series, { name, labels: Object.fromEntries(labels), value: Number(value) });
  }
  return { seconds: performance.now() / 1000, samples };
}

/** @param {Scrape} from @param {string} name @returns {Sample | undefined} */
export function first(from, name) {
  return [...from.samples.values()].find((sample) => sample.name === name);
}

/**
 * How much each counter of this name has grown, summed by one label. Drawing the map is left out.
 * @param {Scrape} before @param {Scrape} now @param {string} name @param {string} label
 * @returns {Map<string, number>}
 */
function growth(before, now, name, label) {
  const sums = new Map();
  for (const [series, sample] of now.samples) {
    if (sample.name !== name || sample.labels.method === "ConsoleMap") continue;
    const grown = Math.max(sample.value - (before.samples.get(series)?.value ?? 0), 0);
    sums.set(sample.labels[label], (sums.get(sample.labels[label]) ?? 0) + grown);
  }
  return sums;
}

/**
 * Linear within a bucket, as in Prometheus.
 * @param {Map<string, number>} buckets @param {number} share @returns {number}
 */
function quantile(buckets, share) {
  const wanted = share * (buckets.get("+Inf") ?? 0);
  let [floor, below] = [0, 0];
  for (const [bound, count] of buckets) {
    if (bound === "+Inf") break;
    if (count >= wanted)
      return floor + ((Number(bound) - floor) * (wanted - below)) / (count - below);
    [floor, below] = [Number(bound), count];
  }
  return wanted > 0 ? floor : Number.NaN;
}

/** @param {Scrape} before @param {Scrape} now @returns {Reading} */
export function compare(before, now) {
  /** @type {(sums: Map<string, number>, keys?: string[]) => number} */
  const total = (sums, keys = [...sums.keys()]) =>
    keys.reduce((sum, key) => sum + (sums.get(key) ?? 0), 0);
  const buckets = growth(before, now, "ridgeline_call_duration_seconds_bucket", "le");
  const lines = growth(before, now, "ridgeline_sight_lines_total", "settled_by");
  const culled = total(lines, ["cull_clear", "cull_blocked"]);
  return {
    rate:
      total(growth(before, now, "ridgeline_queries_total", "method")) /
      (now.seconds - before.seconds),
    p50: quantile(buckets, 0.5),
    p99: quantile(buckets, 0.99),
    culled: culled / (culled + total(lines, ["exact"])),
  };
}

/**
 * Each figure is for a second.
 * @param {Scrape} before @param {Scrape} now
 * @returns {{name: string, cores: number, calls: number, refusals: number}[]}
 */
export function busiest(before, now) {
  const [work, calls, refusals] = ["work_seconds", "calls", "refusals"].map((counted) =>
    growth(before, now, `ridgeline_client_${counted}_total`, "client"),
  );
  /** @type {(sums: Map<string, number>, name: string) => number} */
  const rate = (sums, name) => (sums.get(name) ?? 0) / (now.seconds - before.seconds);
  return [...work.keys()]
    .map((name) => ({
      name,
      cores: rate(work, name),
      calls: rate(calls, name),
      refusals: rate(refusals, name),
    }))
    .filter((client) => client.cores + client.calls > 0)
    .sort((a, b) => b.cores - a.cores || b.calls - a.calls);
}
