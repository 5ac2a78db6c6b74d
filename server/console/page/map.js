// The map: Leaflet pans and zooms it, and the ground is drawn again when the view comes to rest.

import { givenNumbers, remember, rounded } from "./address.js";
import { boxOf, causeOf } from "./api.js";
import { Camera } from "./camera.js";
import { blank, notify } from "./dom.js";
import { Features } from "./features.js";
import { pictureLayer, toBounds, toLatLng, toPoint } from "./layers.js";
import { fetchRelief } from "./relief.js";

const REST_MS = 150;
const FINEST_METRES_PER_PIXEL = 0.02;

/** @param {number} metresPerPixel @returns {number} */
const zoomOf = (metresPerPixel) => -Math.log2(metresPerPixel);

export class WorldMap {
  /** @param {HTMLElement} container @param {import("./api.js").Info} info */
  constructor(container, info) {
    this.container = container;
    this.info = info;
    this.world = boxOf(info.terrain.workingExtent);
    this.features = new Features(info);
    this.onDrawn = () => {};
    this.hasOverview = false;
    this.detail = L.layerGroup();
    this.timer = 0;
    this.refreshing = Promise.resolve();

    this.leaflet = L.map(container, {
      crs: L.CRS.Simple,
      minZoom: zoomOf(Camera.showing(this.world, [200, 200]).metresPerPixel),
      maxZoom: zoomOf(FINEST_METRES_PER_PIXEL),
      zoomSnap: 0,
      wheelPxPerZoomLevel: 40,
      keyboardPanDelta: 60,
      preferCanvas: true,
      attributionControl: false,
      zoomControl: false,
      doubleClickZoom: false,
      tap: false,
    });
    this.leaflet.createPane("answers").style.zIndex = "300";
    this.leaflet.on("movestart", () => this.beBusy());
    this.leaflet.on("moveend", () => this.redraw());
    const [x, y, scale] = givenNumbers("view");
    if (Number.isFinite(x + y + scale) && scale > 0) {
      this.leaflet.setView(toLatLng([x, y]), zoomOf(scale));
    } else {
      this.show(this.world);
    }
    this.detail.addTo(this.leaflet);
    L.control.scale({ imperial: false }).addTo(this.leaflet);
    new ResizeObserver(() => this.leaflet.invalidateSize({ animate: false })).observe(container);
  }

  /** @returns {Camera} */
  get camera() {
    const { x, y } = this.leaflet.getSize();
    return new Camera(toPoint(this.leaflet.getCenter()), 2 ** -this.leaflet.getZoom(), [x, y]);
  }

  /** @param {import("./api.js").Box} box */
  show(box) {
    this.leaflet.fitBounds(toBounds(box), { padding: [12, 12], animate: false });
  }

  beBusy() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.container.setAttribute("aria-busy", "true");
  }

  redraw() {
    const { camera } = this;
    const view = [...camera.centre.map(rounded), Number(camera.metresPerPixel.toPrecision(4))];
    remember("map", { view: view.join("_") });
    this.beBusy();
    const own = setTimeout(() => {
      // One at a time, so that a restless hand cannot flood the server.
      this.refreshing = this.refreshing
        .then(() => (own === this.timer ? this.draw(camera, own) : undefined))
        .catch((error) => notify(causeOf(error)));
    }, REST_MS);
    this.timer = own;
  }

  /** @param {Camera} camera @param {number} own the timer that began it */
  async draw(camera, own) {
    if (!this.hasOverview) {
      const overview = await fetchRelief(this.info, Camera.showing(this.world, [500, 500]));
      pictureLayer(overview, { pane: "tilePane", zIndex: 1 }).addTo(this.leaflet);
      this.hasOverview = true;
    }
    const relief = await fetchRelief(this.info, camera);
    const paint = () => {
      const image = document.createElement("canvas");
      const pen = blank(image, camera.width, camera.height);
      const [left, top] = camera.toScreen([relief.box.west, relief.box.north]);
      const [right, bottom] = camera.toScreen([relief.box.east, relief.box.south]);
      pen.imageSmoothingQuality = "high";
      pen.drawImage(relief.image, left, top, right - left, bottom - top);
      this.features.draw(pen, camera);
      const picture = pictureLayer({ image, box: camera.box }, { pane: "tilePane", zIndex: 2 });
      this.detail.clearLayers().addLayer(picture);
    };
    paint();
    const before = this.features.all;
    const hasAll = await this.features.cover(camera);
    if (this.features.all !== before) paint();
    notify(hasAll ? "" : "There are too many features to draw them all. Zoom in.");
    if (own !== this.timer) return;
    this.onDrawn();
    this.container.setAttribute("aria-busy", "false");
  }
}
