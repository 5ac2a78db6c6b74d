// The map: relief and features, fetched again when the view comes to rest, and an answer on top.

import { boxOf } from "./api.js";
import { Camera } from "./camera.js";
import { blank, dot, haloText, INK, notify, strokeLine } from "./dom.js";
import { Features } from "./features.js";
import { fetchRelief } from "./relief.js";
import { capitalised, length, roundStep } from "./words.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {import("./camera.js").Picture} Picture
 * @typedef {import("./dom.js").Pen} Pen
 * @typedef {(pen: Pen, camera: Camera) => void} Overlay
 */

const REST_MS = 150;
const FINEST_METRES_PER_PIXEL = 0.02;

export class WorldMap {
  /** @param {HTMLCanvasElement} canvas @param {import("./api.js").Info} info */
  constructor(canvas, info) {
    this.canvas = canvas;
    this.info = info;
    this.world = boxOf(info.terrain.workingExtent);
    this.camera = Camera.showing(this.world, this.size);
    this.features = new Features(info);
    /** @type {Point[]} */
    this.markers = [];
    /** @type {Overlay | undefined} */
    this.overlay = undefined;
    this.onRest = () => {};
    /**
     * Shown where `detail` does not reach.
     * @type {Picture | undefined}
     */
    this.overview = undefined;
    /** @type {Picture | undefined} */
    this.detail = undefined;
    this.timer = 0;
    this.refreshing = Promise.resolve();
    new ResizeObserver(() => this.look(this.camera.centre, this.camera.metresPerPixel)).observe(
      canvas,
    );
  }

  /** @returns {number[]} */
  get size() {
    return [this.canvas.clientWidth, this.canvas.clientHeight];
  }

  /** @param {import("./api.js").Box} box */
  show(box) {
    const { centre, metresPerPixel } = Camera.showing(box, this.size);
    this.look(centre, metresPerPixel);
  }

  /** @param {number} metresPerPixel @returns {number} the nearest that is allowed */
  limitScale(metresPerPixel) {
    const coarsest = 2 * Camera.showing(this.world, this.size).metresPerPixel;
    return Math.min(Math.max(metresPerPixel, FINEST_METRES_PER_PIXEL), coarsest);
  }

  /** @param {Point} centre @param {number} metresPerPixel */
  look([x, y], metresPerPixel) {
    const { west, south, east, north } = this.world;
    /** @type {Point} */
    const centre = [Math.min(Math.max(x, west), east), Math.min(Math.max(y, south), north)];
    const camera = new Camera(centre, this.limitScale(metresPerPixel), this.size);
    this.camera = camera;
    this.canvas.setAttribute("aria-busy", "true");
    this.draw();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      // One at a time, so that a restless hand cannot flood the server.
      this.refreshing = this.refreshing
        .then(() => this.refresh(camera))
        .catch((error) => notify(capitalised(error.message)));
    }, REST_MS);
  }

  /** @param {number} factor @param {Point} pixel which stays where it is */
  zoom(factor, pixel = [this.camera.width / 2, this.camera.height / 2]) {
    const { centre, metresPerPixel } = this.camera;
    const share = this.limitScale(metresPerPixel / factor) / metresPerPixel;
    const [x, y] = this.camera.toWorld(pixel);
    this.look([x + (centre[0] - x) * share, y + (centre[1] - y) * share], metresPerPixel * share);
  }

  /** @param {Camera} camera */
  async refresh(camera) {
    if (camera !== this.camera) return;
    this.overview ??= await fetchRelief(this.info, Camera.showing(this.world, [500, 500]));
    const relief = await fetchRelief(this.info, camera);
    const paint = () => {
      const image = document.createElement("canvas");
      const pen = blank(image, camera.width, camera.height);
      pen.imageSmoothingQuality = "high";
      camera.draw(pen, relief);
      this.features.draw(pen, camera);
      this.detail = { image, box: camera.box };
      this.draw();
    };
    paint();
    const before = this.features.all;
    const hasAll = await this.features.cover(camera);
    if (this.features.all !== before) paint();
    notify(hasAll ? "" : "There are too many features to draw them all. Zoom in.");
    if (camera !== this.camera) return;
    this.onRest();
    this.canvas.setAttribute("aria-busy", "false");
  }

  draw() {
    const { camera } = this;
    const pen = blank(this.canvas);
    for (const picture of [this.overview, this.detail]) if (picture) camera.draw(pen, picture);
    this.overlay?.(pen, camera);
    pen.textAlign = "center";
    pen.font = "bold 12px system-ui, sans-serif";
    this.markers.forEach((marker, i) => {
      const [x, y] = camera.toScreen(marker);
      dot(pen, [x, y], 10, INK);
      pen.fillStyle = "#fff";
      pen.fillText("AB"[i], x, y + 4);
    });
    const metres = roundStep(130 * camera.metresPerPixel);
    const [left, right, y] = [14, 14 + metres / camera.metresPerPixel, camera.height - 14];
    const bar = [
      [left, y - 5],
      [left, y],
      [right, y],
      [right, y - 5],
    ];
    strokeLine(pen, bar, "#fffd", 4);
    strokeLine(pen, bar, INK, 1.5);
    haloText(pen, length(metres), [(left + right) / 2, y - 7]);
  }
}
