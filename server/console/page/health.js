// Scrapes the server's metrics each second, for its state, the charts and the table of clients.

import { sleep } from "./api.js";
import { chart } from "./charts.js";
import { element, find } from "./dom.js";
import { busiest, compare, first, scrape } from "./metrics.js";
import { count } from "./words.js";

/** @typedef {import("./metrics.js").Scrape} Scrape */

const CLIENTS = 6;
const CLIENT_SCRAPES = 10;

/** @param {Scrape[]} recent */
function listClients(recent) {
  const clients = recent.length < 2 ? [] : busiest(recent[0], recent[recent.length - 1]);
  const rows = clients.slice(0, CLIENTS).map(({ name, cores, calls, refusals }) => {
    const row = Object.assign(element("tr"), { title: name });
    const cells = [name, cores.toFixed(2), count(calls), count(refusals)];
    row.append(...cells.map((text) => element("td", text)));
    return row;
  });
  find("#clients tbody", HTMLElement).replaceChildren(...rows);
}

/**
 * `ready` is told the terrain's hash, and whether the server was away or has been restarted.
 * @param {(terrainHash: string, isBack: boolean) => void} ready
 */
export async function watchServer(ready) {
  const health = find("#health", HTMLElement);
  /** @type {Scrape[]} */
  let recent = [];
  /** @type {(from: Scrape) => number | undefined} */
  const started = (from) => first(from, "process_start_time_seconds")?.value;
  for (let wasAway = false; ; await sleep(1000)) {
    const now = await scrape().catch(() => undefined);
    const isReady = now && first(now, "ridgeline_ready")?.value === 1;
    const culler = now && first(now, "ridgeline_culler_info")?.labels.culler;
    health.className = isReady ? "good" : "";
    health.textContent = isReady ? `Ready, culler: ${culler}` : now ? "Not ready" : "Not answering";

    const isAnother = now && recent.length > 0 && started(now) !== started(recent[0]);
    if (!now || isAnother) recent = [];
    wasAway ||= !isReady || Boolean(isAnother);
    if (isReady) {
      ready(first(now, "ridgeline_server_info")?.labels.terrain_hash ?? "", wasAway);
      wasAway = false;
    }
    const before = recent[recent.length - 1];
    chart(before && now ? compare(before, now) : { rate: NaN, p50: NaN, p99: NaN, culled: NaN });
    if (now) recent = [...recent.slice(-CLIENT_SCRAPES), now];
    listClients(recent);
  }
}
