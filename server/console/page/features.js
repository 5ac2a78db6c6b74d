// The features in and round the view: fetched, drawn, and found under the pointer.

import { ask, boxOf, fromPoints, toPoints, WORKING } from "./api.js";
import { boxRound, grown, meet, overlap } from "./camera.js";
import { haloText, penOf } from "./dom.js";
import { word } from "./words.js";

/**
 * @typedef {import("./api.js").Box} Box
 * @typedef {import("./api.js").Info} Info
 * @typedef {import("./api.js").Point} Point
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {import("./dom.js").Pen} Pen
 * @typedef {{id: string, name: string, kind: string, featureClass: string, shape: string,
 *            widthM: number, underground: boolean,
 *            paths: {points: import("./api.js").Points}[]}} Listed
 * @typedef {{id: string, name: string, kind: string, featureClass: string, style: string,
 *            isArea: boolean, width: number, box: Box, middle: Point, path: Path2D}} Feature
 */

const MOST_FEATURES = 60_000;
const MOST_LABELS = 24;
// In the order of drawing: the colour, the least width in pixels, and the most metres in a pixel.
/** @type {Record<string, [string, number, number]>} */
const STYLES = {
  forest: ["#3d8b4a59", 0, Infinity],
  water: ["#5b9fdd", 0.8, Infinity],
  tunnel: ["#6b728055", 1, 20],
  path: ["#8a5a2b99", 0.7, 12],
  road: ["#fff", 0.8, 70],
  highway: ["#fbd98c", 1.5, Infinity],
  bridge: ["#7c8490", 2, 20],
  building: ["#96645a", 0.6, Infinity],
  fence: ["#78695a", 0.8, 4],
  wall: ["#463e3c", 1, 4],
  tree: ["#2f7d3fb0", 2, 4],
};

/** @param {Listed} listed @returns {string} */
function styleOf({ featureClass, kind, underground }) {
  if (underground) return "tunnel";
  const isWay = /ROAD|BRIDGE/.test(featureClass);
  if (isWay && /^(motorway|trunk|primary|secondary)/.test(kind)) return "highway";
  if (isWay && /path|foot|steps|cycle|bridle|track/.test(kind)) return "path";
  return word(featureClass) in STYLES ? word(featureClass) : "building";
}

export class Features {
  /** @param {Info} info */
  constructor(info) {
    this.world = boxOf(info.terrain.workingExtent);
    // A canvas has too few digits for a projection's own coordinates.
    /** @type {Point} */
    this.origin = [
      (this.world.west + this.world.east) / 2,
      (this.world.south + this.world.north) / 2,
    ];
    /** @type {Feature[]} */
    this.all = [];
    /**
     * All that is in it has been fetched.
     * @type {Box | undefined}
     */
    this.known = undefined;
    this.probe = penOf(document.createElement("canvas"));
  }

  /**
   * Returns false if there are too many in view to fetch them all.
   * @param {Camera} camera @returns {Promise<boolean>}
   */
  async cover(camera) {
    if (!meet(camera.box, this.world)) return true;
    const seen = overlap(camera.box, this.world);
    if (this.known && JSON.stringify(overlap(seen, this.known)) === JSON.stringify(seen))
      return true;
    const box = overlap(grown(seen, (camera.width * camera.metresPerPixel) / 2), this.world);
    const { west, south, east, north } = box;
    const area = toPoints(
      [
        [west, south],
        [east, south],
        [east, north],
        [west, north],
      ],
      0,
    );
    const found = [];
    let pageToken = "";
    do {
      /** @type {{features: Listed[], nextPageToken: string}} */
      const page = await ask("ListFeatures", {
        frame: WORKING,
        area,
        wantGeometry: true,
        pageToken,
      });
      found.push(...page.features.map((listed) => this.prepare(listed)));
      pageToken = page.nextPageToken;
    } while (pageToken && found.length < MOST_FEATURES);
    this.all = found;
    this.known = pageToken ? undefined : box;
    return !pageToken;
  }

  /** @param {Listed} listed @returns {Feature} */
  prepare(listed) {
    const lines = listed.paths.map(({ points }) => fromPoints(points));
    const path = new Path2D();
    for (const line of lines) {
      line.forEach(([x, y], i) => {
        if (i === 0) path.moveTo(x - this.origin[0], y - this.origin[1]);
        // A circle is a round cap on a line of next to no length.
        path.lineTo(x - this.origin[0] + (line.length === 1 ? 0.02 : 0), y - this.origin[1]);
      });
    }
    const isArea = /POLYGON|MESH/.test(listed.shape);
    const width = isArea ? 0 : listed.widthM;
    const box = grown(boxRound(lines.flat()), width / 2);
    /** @type {Point} */
    const centre = [(box.west + box.east) / 2, (box.south + box.north) / 2];
    const middle = isArea ? centre : (lines[0]?.[lines[0].length >> 1] ?? centre);
    const { id, name, kind, featureClass } = listed;
    return {
      id,
      name,
      kind,
      featureClass,
      style: styleOf(listed),
      isArea,
      width,
      box,
      middle,
      path,
    };
  }

  /** @param {Camera} camera @returns {Feature[]} from the lowest to the highest */
  shownBy(camera) {
    const { box, metresPerPixel } = camera;
    const order = Object.keys(STYLES);
    return this.all
      .filter((one) => metresPerPixel <= STYLES[one.style][2] && meet(one.box, box))
      .sort((a, b) => order.indexOf(a.style) - order.indexOf(b.style));
  }

  /** @param {Pen} pen @param {Camera} camera */
  draw(pen, camera) {
    const shown = this.shownBy(camera);
    pen.save();
    pen.translate(...camera.toScreen(this.origin));
    pen.scale(1 / camera.metresPerPixel, -1 / camera.metresPerPixel);
    for (const { style, isArea, width, path } of shown) {
      const [colour, leastPixels] = STYLES[style];
      pen.fillStyle = pen.strokeStyle = colour;
      if (isArea) pen.fill(path, "evenodd");
      const drawnWidth = Math.max(width, leastPixels * camera.metresPerPixel);
      pen.lineWidth = drawnWidth;
      if (drawnWidth > 0) pen.stroke(path);
    }
    pen.restore();
    if (camera.metresPerPixel < 2.5) drawLabels(pen, camera, shown);
  }

  /** @param {Point} point @param {Camera} camera @returns {Feature | undefined} the highest there */
  at([x, y], camera) {
    const reach = grown({ west: x, south: y, east: x, north: y }, 3 * camera.metresPerPixel);
    const [u, v] = [x - this.origin[0], y - this.origin[1]];
    const order = Object.keys(STYLES);
    this.probe.lineCap = "round";
    return this.all
      .filter(({ box, style, isArea, width, path }) => {
        if (!meet(box, reach) || camera.metresPerPixel > STYLES[style][2]) return false;
        this.probe.lineWidth = Math.max(width, 6 * camera.metresPerPixel);
        return isArea
          ? this.probe.isPointInPath(path, u, v, "evenodd")
          : this.probe.isPointInStroke(path, u, v);
      })
      .sort((a, b) => order.indexOf(b.style) - order.indexOf(a.style))[0];
  }

  /** @returns {Box | undefined} round the most built-up place, if there are buildings */
  town() {
    const buildings = this.all.filter((one) => one.style === "building");
    /** @type {Map<string, Point[]>} */
    const squares = new Map();
    for (const { middle } of buildings) {
      const key = middle.map((metres) => Math.floor(metres / 1000)).join();
      if (!squares.get(key)?.push(middle)) squares.set(key, [middle]);
    }
    const [fullest] = [...squares.values()].sort((a, b) => b.length - a.length);
    return fullest && grown(boxRound(fullest), 150);
  }
}

/**
 * The largest things are named first.
 * @param {Pen} pen @param {Camera} camera @param {Feature[]} shown
 */
function drawLabels(pen, camera, shown) {
  /** @type {(box: Box) => number} */
  const size = (box) => box.east - box.west + box.north - box.south;
  const screen = { west: 40, south: 50, east: camera.width - 40, north: camera.height - 30 };
  /** @type {Map<string, Box>} */
  const placed = new Map();
  pen.textAlign = "center";
  for (const { name, middle } of shown
    .filter((one) => one.name)
    .sort((a, b) => size(b.box) - size(a.box))) {
    const [x, y] = camera.toScreen(middle);
    const text = name.length > 32 ? `${name.slice(0, 31)}…` : name;
    const half = pen.measureText(text).width / 2 + 20;
    const room = { west: x - half, south: y - 18, east: x + half, north: y + 18 };
    if (placed.size === MOST_LABELS) return;
    if (placed.has(name) || !meet(screen, { west: x, south: y, east: x, north: y })) continue;
    if ([...placed.values()].some((other) => meet(other, room))) continue;
    placed.set(name, room);
    haloText(pen, text, [x, y + 4]);
  }
}
