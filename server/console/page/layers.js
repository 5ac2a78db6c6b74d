// Leaflet's layers, from the working frame's points. To Leaflet, a metre is a degree.

import { BAD, element } from "./dom.js";

/**
 * @typedef {import("./api.js").Box} Box
 * @typedef {import("./api.js").Point} Point
 * @typedef {{image: HTMLCanvasElement, box: Box}} Picture
 */

/** @param {Point} point @returns {L.LatLng} */
export function toLatLng([x, y]) {
  return L.latLng(y, x);
}

/** @param {L.LatLng} place @returns {Point} */
export function toPoint({ lat, lng }) {
  return [lng, lat];
}

/** @param {Box} box @returns {L.LatLngBounds} */
export function toBounds({ west, south, east, north }) {
  return L.latLngBounds([south, west], [north, east]);
}

/** @param {Point} point @returns {boolean} */
export function isKnown(point) {
  return point.every(Number.isFinite);
}

/** @param {Picture} picture @param {L.ImageOverlayOptions} [options] @returns {L.Layer} */
export function pictureLayer({ image, box }, options) {
  // This overlay only places the element that it is given, which need not be SVG.
  const placed = /** @type {SVGElement} */ (/** @type {unknown} */ (image));
  return L.svgOverlay(placed, toBounds(box), { pane: "answers", ...options });
}

/** @param {Point[][]} paths @param {L.PolylineOptions} style @returns {L.Polyline} */
export function lines(paths, style) {
  const known = paths.map((path) => path.filter(isKnown).map(toLatLng));
  return L.polyline(known, { interactive: false, ...style });
}

/**
 * Each ring inside another is a hole.
 * @param {Point[][]} rings @param {L.PolylineOptions} style
 */
export function areas(rings, style) {
  return L.polygon(
    rings.map((ring) => ring.map(toLatLng)),
    { interactive: false, ...style },
  );
}

/** @param {Point} centre @param {L.CircleMarkerOptions} style @returns {L.Circle} in metres */
export function circle(centre, style) {
  return L.circle(toLatLng(centre), { interactive: false, ...style });
}

/** @param {Point} point @param {L.CircleMarkerOptions} [style] @returns {L.CircleMarker} */
export function spot(point, style) {
  const usual = { radius: 5, color: "#fff", weight: 2, fillColor: BAD, fillOpacity: 1 };
  return L.circleMarker(toLatLng(point), { interactive: false, ...usual, ...style });
}

/** @param {Point} point @param {string} text @returns {L.Layer} */
export function labelledSpot(point, text) {
  // Leaflet would take a string for HTML.
  const label = element("span", text);
  return spot(point).bindTooltip(label, { permanent: true, direction: "top", offset: [0, -10] });
}
