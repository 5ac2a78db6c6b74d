import { ask, fromPoints, Refusal, setToken, sleep, toPoints, WORKING } from "./api.js";
import { chart } from "./charts.js";
import { find, notify } from "./dom.js";
import { listen } from "./gestures.js";
import { WorldMap } from "./map.js";
import { compare, first, scrape } from "./metrics.js";
import { Questions } from "./questions.js";
import { capitalised, height, length, word } from "./words.js";

/**
 * @typedef {import("./api.js").Info} Info
 * @typedef {import("./api.js").Point} Point
 */

const HOVER_MS = 60;
/** Of the terrain that is drawn. */
let terrainHash = "";

/** @returns {Promise<void>} */
function askForToken() {
  const [form, field] = [find("#sign-in", HTMLFormElement), find("#token", HTMLInputElement)];
  form.hidden = false;
  field.focus();
  return new Promise((done) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      setToken(field.value);
      form.reset();
      form.hidden = true;
      done();
    };
  });
}

/** Waits for a server that is loading, and for a token. @returns {Promise<Info>} */
async function connect() {
  for (;;) {
    try {
      return await ask("GetInfo", {});
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      notify(error.message.includes("needs a token") ? "" : capitalised(error.message));
      await (error.status === 401 ? askForToken() : sleep(error.status === 403 ? 60_000 : 1000));
    }
  }
}

/** @param {Info} info @returns {string} */
function describe({ terrain }) {
  const { minX, minY, maxX, maxY } = terrain.workingExtent;
  const features = terrain.features.reduce((sum, { count }) => sum + Number(count), 0);
  return [
    `${length(maxX - minX)} × ${length(maxY - minY)}`,
    `posts ${length(terrain.spacingXM)} apart`,
    `${features.toLocaleString("en")} features`,
    terrain.sourceExtent.crsName,
  ].join("  ·  ");
}

/** @param {WorldMap} map @returns {(point: Point | undefined) => void} */
function describerOfPlaces(map) {
  const box = find("#pointer", HTMLElement);
  const isOnEarth = map.info.terrain.lonLatExtent !== undefined;
  let timer = 0;
  /** @param {Point} point @param {number} own */
  const describePlace = async (point, own) => {
    const targetFrame = {
      ...(isOnEarth ? { epsg: 4326 } : WORKING),
      heights: "HEIGHT_REFERENCE_ABSOLUTE",
    };
    /** @type {{points: import("./api.js").Points}} */
    const { points } = await ask("ConvertPoints", {
      frame: WORKING,
      targetFrame,
      points: toPoints([point], 0),
    });
    if (own !== timer) return;
    const feature = map.features.at(point, map.camera);
    const [x, y] = fromPoints(points)[0];
    const place = isOnEarth
      ? `lon ${x.toFixed(5)}, lat ${y.toFixed(5)}`
      : `x ${x.toFixed(1)}, y ${y.toFixed(1)}`;
    const about = feature && [feature.name, `${word(feature.featureClass)} ${feature.id}`];
    box.textContent = [...(about ?? []), `${place}, ground ${height(points.z[0])}`]
      .filter(Boolean)
      .join("\n");
    box.hidden = Number.isNaN(Number(points.z[0]));
  };
  return (point) => {
    clearTimeout(timer);
    box.hidden ||= !point;
    timer = point ? setTimeout(() => describePlace(point, timer).catch(() => {}), HOVER_MS) : 0;
  };
}

async function watchServer() {
  const health = find("#health", HTMLElement);
  let before;
  for (; ; await sleep(1000)) {
    const now = await scrape().catch(() => undefined);
    const isReady = now && first(now, "ridgeline_ready")?.value === 1;
    const culler = now && first(now, "ridgeline_culler_info")?.labels.culler;
    health.className = isReady ? "good" : "";
    health.textContent = isReady ? `Ready, culler: ${culler}` : now ? "Not ready" : "Not answering";
    const served = now && first(now, "ridgeline_server_info")?.labels.terrain_hash;
    if (served && terrainHash && served !== terrainHash) location.reload();
    chart(before && now ? compare(before, now) : { rate: NaN, p50: NaN, p99: NaN, culled: NaN });
    before = now;
  }
}

async function start() {
  const info = await connect();
  terrainHash = info.terrainHash;
  notify("");
  find("#world", HTMLElement).textContent = describe(info);
  const map = new WorldMap(find("#map", HTMLCanvasElement), info);
  const questions = new Questions(map);
  listen(map, {
    pick: (point) => questions.pick(point),
    markerMoved: () => questions.ask(),
    hover: describerOfPlaces(map),
  });
  find("#zoom-in", HTMLElement).onclick = () => map.zoom(2);
  find("#zoom-out", HTMLElement).onclick = () => map.zoom(0.5);
  find("#show-all", HTMLElement).onclick = () => map.show(map.world);
  map.onRest = () => {
    questions.writeAddress();
    const town = map.features.town();
    if (town)
      Object.assign(find("#show-town", HTMLElement), {
        hidden: false,
        onclick: () => map.show(town),
      });
  };
}

addEventListener("hashchange", () => location.reload());
watchServer();
start();
