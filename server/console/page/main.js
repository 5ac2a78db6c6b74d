import { ask, causeOf, Refusal, sleep } from "./api.js";
import { find, notify } from "./dom.js";
import { watchServer } from "./health.js";
import { WorldMap } from "./map.js";
import { describePointer } from "./pointer.js";
import { Questions, showSettings } from "./questions.js";
import { SceneView } from "./scene.js";
import { offerSearch } from "./search.js";
import { length } from "./words.js";

/** @typedef {import("./api.js").Info} Info */

/**
 * Waits for a server that is loading.
 * @returns {Promise<Info>}
 */
async function connect() {
  for (;;) {
    try {
      return await ask("GetInfo", {});
    } catch (error) {
      notify(causeOf(error));
      await sleep(error instanceof Refusal && error.status === 403 ? 60_000 : 1000);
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

/** @param {WorldMap} map */
function offerViews(map) {
  find("#zoom-in", HTMLElement).onclick = () => map.leaflet.zoomIn();
  find("#zoom-out", HTMLElement).onclick = () => map.leaflet.zoomOut();
  find("#show-all", HTMLElement).onclick = () => map.show(map.world);
  map.onDrawn = () => {
    const town = map.features.town();
    const button = find("#show-town", HTMLElement);
    if (town) Object.assign(button, { hidden: false, onclick: () => map.show(town) });
  };
}

async function start() {
  /** @type {Parameters<typeof watchServer>[0]} */
  let onReady = () => {};
  watchServer((terrainHash, isBack) => onReady(terrainHash, isBack));
  showSettings(); // They settle the map's size.

  const info = await connect();
  notify("");
  find("#world", HTMLElement).textContent = describe(info);
  const map = new WorldMap(find("#map", HTMLElement), info);
  const scene = new SceneView(map);
  const questions = new Questions(map, scene);
  offerViews(map);
  offerSearch(map);
  describePointer(map);
  onReady = (terrainHash, isBack) => {
    if (terrainHash !== info.terrainHash) return location.reload();
    if (!isBack) return;
    map.redraw();
    questions.askIfUnanswered();
  };
  scene.watch(() => questions.ask());
}

addEventListener("hashchange", () => location.reload());
start();
