// What the answers that are a grid of cells round some observers have in common.

import { toPoints, WORKING } from "./api.js";
import { canvasOf, INK } from "./dom.js";
import { circle, pictureLayer } from "./layers.js";

/**
 * @typedef {import("./api.js").Numbers} Numbers
 * @typedef {import("./questions.js").Asking} Asking
 * @typedef {number[]} Colour red, green, blue and opacity, each to 255
 * @typedef {{columns: number, rows: number, cellXM: number, cellYM: number, firstXM: number,
 *            firstYM: number}} Grid
 * @typedef {{grid: Grid, firstColumn: number, firstRow: number, columns: number, statuses: string,
 *            transmittances: Numbers, lossesDb: Numbers}} Tile
 */

export const HIDDEN = [25, 35, 70, 100];
// From the least to the most, in an order that the colour-blind can follow too.
export const RAMP = [
  [253, 231, 37, 190],
  [53, 183, 121, 190],
  [49, 104, 142, 190],
  [110, 20, 130, 170],
];

/** @param {Colour} colour @returns {string} */
export function css([red, green, blue, opacity]) {
  return `rgb(${red} ${green} ${blue} / ${opacity / 255})`;
}

/**
 * @param {Asking} asking @param {number} acrossM @param {number} cells that are wanted across it
 * @returns {number}
 */
export function cellSize({ info }, acrossM, cells) {
  return acrossM / Math.min(cells, Math.sqrt(Number(info.limits.maxViewshedCells)) - 2);
}

/** @param {Asking} asking @param {number} cells across @param {object} more @returns {Promise<Tile[]>} */
export function askViewshed(asking, cells, more) {
  const { markers, settings, radiusM } = asking;
  return asking.ask("StreamViewshed", {
    frame: WORKING,
    observer: toPoints(markers, Number(settings.eye)),
    targetHeightM: Number(settings.target),
    radiusM,
    cellSizeM: cellSize(asking, 2 * radiusM, cells),
    ...more,
  });
}

export class CellPicture {
  /** @param {Grid} grid */
  constructor(grid) {
    this.grid = grid;
    this.cellArea = grid.cellXM * grid.cellYM;
    this.pixels = new ImageData(grid.columns, grid.rows);
  }

  /** @param {Tile} tile @param {number} i @returns {number} the number of its ith cell in the grid */
  cellOf(tile, i) {
    const row = tile.firstRow + Math.floor(i / tile.columns);
    return row * this.grid.columns + tile.firstColumn + (i % tile.columns);
  }

  /** @param {number} cell @param {Colour} colour */
  paint(cell, colour) {
    this.pixels.data.set(colour, 4 * cell);
  }

  /**
   * With each observer's range.
   * @param {Asking} asking @returns {L.Layer[]}
   */
  layers({ markers, radiusM }) {
    const { columns, rows, cellXM, cellYM, firstXM, firstYM } = this.grid;
    const [west, north] = [firstXM - cellXM / 2, firstYM + cellYM / 2];
    const box = { west, north, east: west + columns * cellXM, south: north - rows * cellYM };
    const range = { radius: radiusM, color: INK, weight: 1, fill: false };
    return [
      pictureLayer({ image: canvasOf(this.pixels), box }),
      ...markers.map((observer) => circle(observer, range)),
    ];
  }
}
