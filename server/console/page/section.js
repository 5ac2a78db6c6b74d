// The ground, buildings and foliage under a sight line, seen from the side.

import { BAD, blank, dot, FAINT, INK, RULE, strokeLine } from "./dom.js";
import { height, length, roundStep } from "./words.js";

/**
 * @typedef {import("./api.js").Numbers} Numbers
 * @typedef {import("./sight.js").Samples} Samples
 * @typedef {import("./sight.js").Sight} Sight
 */

/** @param {HTMLCanvasElement} canvas @param {Samples} samples @param {Sight} found @param {string} colour */
export function drawSection(canvas, samples, found, colour) {
  const pen = blank(canvas);
  const [left, right, top, bottom] = [64, canvas.clientWidth - 24, 18, canvas.clientHeight - 24];
  const { groundM, topsM, canopyM, points } = samples;
  const heights = [groundM, topsM, canopyM, points.z].flat().map(Number).filter(Number.isFinite);
  const margin = Math.max(0.08 * (Math.max(...heights) - Math.min(...heights)), 1);
  const [low, high] = [Math.min(...heights) - margin, Math.max(...heights) + margin];
  const far = Number(samples.distancesM[samples.distancesM.length - 1]);
  /** @type {(distance: number | string, z: number | string) => number[]} */
  const place = (distance, z) => [
    left + ((right - left) * Number(distance)) / far,
    bottom - ((bottom - top) * (Number(z) - low)) / (high - low),
  ];
  /** @type {(column: Numbers) => number[][]} */
  const trace = (column) => column.map((z, i) => place(samples.distancesM[i], z));

  pen.fillStyle = FAINT;
  pen.textAlign = "right";
  const rise = Math.max(roundStep((high - low) / 2.5), 1);
  for (let z = Math.ceil(low / rise) * rise; z < high; z += rise) {
    strokeLine(pen, [place(0, z), place(far, z)], RULE, 1);
    pen.fillText(height(z), left - 12, place(0, z)[1] + 4);
  }
  pen.textAlign = "center";
  for (let along = 0; along <= far; along += roundStep((far * 160) / (right - left))) {
    pen.fillText(length(along), place(along, 0)[0], bottom + 16);
  }
  /** @type {[Numbers, string][]} */
  const layers = [
    [canopyM, "#8fc493"],
    [topsM, "#96645a"],
    [groundM, "#cfc6b0"],
  ];
  for (const [column, fill] of layers) {
    pen.beginPath();
    for (const [x, y] of [[left, bottom], ...trace(column), [right, bottom]])
      pen.lineTo(x, y || bottom);
    pen.fillStyle = fill;
    pen.fill();
  }
  strokeLine(pen, trace(groundM), "#857a60", 1);
  const line = trace(points.z);
  const stop = place(found.hitDistancesM[0], found.hits.z[0]);
  strokeLine(pen, line, colour, 2.5);
  if (!Number.isNaN(stop[0])) {
    strokeLine(pen, [stop, ...line.filter(([x]) => x > stop[0])], BAD, 3);
    dot(pen, stop, 5, BAD);
  }
  for (const end of [line[0], line[line.length - 1]]) dot(pen, end, 5, INK);
}
