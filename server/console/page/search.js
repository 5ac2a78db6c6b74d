// The box that finds a named feature, or goes to a longitude and latitude.

import { ask, causeOf, fromPoints, toPoints, WORKING } from "./api.js";
import { boxRound, grown, meet } from "./camera.js";
import { ACCENT, element, find } from "./dom.js";
import { spot } from "./layers.js";

/**
 * @typedef {import("./map.js").WorldMap} WorldMap
 * @typedef {{name: string, kind: string, box: import("./api.js").Box}} Place
 */

const MARGIN_M = 120;
const NUMBER = String.raw`([-+]?\d+(?:\.\d*)?)\s*°?\s*([NSEW]?)`;
const LETTER_FIRST = /([NSEW])\s*([\d.]+)/gi;
const TWO_NUMBERS = new RegExp(String.raw`^${NUMBER}(?:\s*[,;]\s*|\s+)${NUMBER}$`, "i");

/**
 * Longitude comes first, unless a letter says otherwise.
 * @param {string} text @returns {import("./api.js").Point | undefined}
 */
function readPair(text) {
  const plain = /^[NSEW]/i.test(text) ? text.replace(LETTER_FIRST, "$2$1") : text;
  const [, a, aSide, b, bSide] = TWO_NUMBERS.exec(plain.replaceAll("−", "-")) ?? [];
  if (!a) return undefined;
  /** @type {(number: string, side: string) => number} */
  const signed = (number, side) => Number(number) * (/[SW]/i.test(side) ? -1 : 1);
  const [first, second] = [signed(a, aSide), signed(b, bSide)];
  return /[NS]/i.test(aSide) || /[EW]/i.test(bSide) ? [second, first] : [first, second];
}

/** @param {WorldMap} map @param {import("./api.js").Point} pair @returns {Promise<Place>} */
async function locate(map, pair) {
  const isOnEarth = map.info.terrain.lonLatExtent !== undefined;
  /** @type {{points: import("./api.js").Points}} */
  const { points } = await ask("ConvertPoints", {
    frame: isOnEarth ? { epsg: 4326 } : WORKING,
    targetFrame: WORKING,
    points: toPoints([pair], 0),
  });
  const box = boxRound(fromPoints(points));
  if (meet(box, map.world)) return { name: pair.join(", "), kind: "", box };
  throw new Error(`that is off the terrain${isOnEarth ? "; longitude comes first" : ""}`);
}

/** @param {WorldMap} map */
export function offerSearch(map) {
  const [field, list] = [find("#place", HTMLInputElement), find("#places", HTMLElement)];
  const found = L.layerGroup().addTo(map.leaflet);
  if (!map.info.terrain.lonLatExtent) field.placeholder = "A name, or x, y";

  /** @param {Place} place */
  const go = ({ box }) => {
    list.replaceChildren();
    map.show(grown(box, MARGIN_M));
    const ring = { radius: 14, color: ACCENT, weight: 3, fill: false };
    found.addLayer(spot([(box.west + box.east) / 2, (box.south + box.north) / 2], ring));
  };
  /** @param {string} words */
  const search = async (words) => {
    const pair = readPair(words);
    /** @type {Place[]} */
    const places = pair
      ? [await locate(map, pair)]
      : await ask("FindPlaces", { words: words.replace(/\s+/g, " ") });
    if (words !== field.value.trim()) return;
    if (places.length === 0) throw new Error("no feature has that in its name");
    if (places.length === 1) return go(places[0]);
    const choices = places.map((place) =>
      Object.assign(element("button", `${place.name} (${place.kind})`), {
        type: "button",
        onclick: () => go(place),
      }),
    );
    list.replaceChildren(...choices);
  };
  field.oninput = () => {
    list.replaceChildren();
    found.clearLayers();
  };
  find("#search", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    const words = field.value.trim();
    if (words) search(words).catch((error) => list.replaceChildren(element("p", causeOf(error))));
  };
}
