// The ground, tinted by height and lit from the north-west.

import { boxOf, post } from "./api.js";
import { meet, overlap } from "./camera.js";
import { canvasOf } from "./dom.js";

/**
 * @typedef {import("./api.js").Info} Info
 * @typedef {import("./camera.js").Camera} Camera
 * @typedef {import("./layers.js").Picture} Picture
 * @typedef {{west: number, north: number, stepX: number, stepY: number, columns: number,
 *            rows: number}} Grid
 */

const TINTS = [
  [186, 209, 166],
  [212, 221, 176],
  [232, 224, 187],
  [222, 201, 168],
  [206, 193, 183],
  [250, 250, 250],
];
const SHADOW = [58, 68, 96];
const MOST_CELLS_A_CALL = 1 << 18;
const MOST_CELLS_A_SIDE = 1400;

/**
 * Every nth post, so that the light does not shimmer as the map moves; none between posts, where
 * the ground's flat triangles would show.
 * @param {Info} info @param {Camera} camera @returns {Grid}
 */
function gridFor({ terrain, limits }, camera) {
  const world = boxOf(terrain.workingExtent);
  const box = meet(camera.box, world)
    ? overlap(camera.box, world)
    : { ...world, east: world.west, south: world.north };
  const mostColumns = Math.max(Math.min(MOST_CELLS_A_SIDE, Number(limits.maxItems) - 4), 1);
  const cell =
    camera.metresPerPixel * Math.max(1, Math.max(camera.width, camera.height) / mostColumns);
  const { spacingXM, spacingYM } = terrain.sheets.length > 1 ? terrain.sheets[0] : terrain;
  const stepX = spacingXM * Math.ceil(cell / spacingXM);
  const stepY = spacingYM * Math.ceil(cell / spacingYM);
  const west =
    terrain.firstPostXM + stepX * Math.floor((box.west - terrain.firstPostXM) / stepX - 1);
  const north =
    terrain.firstPostYM + stepY * Math.ceil((box.north - terrain.firstPostYM) / stepY + 1);
  const columns = Math.max(Math.ceil((box.east - west) / stepX) + 2, 1);
  return {
    west,
    north,
    stepX,
    stepY,
    columns,
    rows: Math.max(Math.ceil((north - box.south) / stepY) + 2, 1),
  };
}

/** @param {Info} info @param {Grid} grid @returns {Promise<Float32Array>} */
async function fetchHeights(info, grid) {
  const heights = new Float32Array(grid.columns * grid.rows);
  const most = Math.min(MOST_CELLS_A_CALL, Number(info.limits.maxItems));
  const band = Math.max(Math.floor(most / grid.columns), 1);
  for (let row = 0; row < grid.rows; row += band) {
    const part = {
      ...grid,
      north: grid.north - row * grid.stepY,
      rows: Math.min(band, grid.rows - row),
    };
    const reply = await post("GetRelief", part);
    heights.set(new Float32Array(await reply.arrayBuffer()), row * grid.columns);
  }
  return heights;
}

/**
 * Beside a void or the edge, from one side.
 * @type {(a: number, b: number, c: number) => number}
 */
const rise = (before, here, after) => (after - before) / 2 || after - here || here - before || 0;

/** @param {Info} info @param {Grid} grid @param {Float32Array} heights @returns {ImageData} */
function shade({ terrain }, { columns, rows, stepX, stepY }, heights) {
  const pixels = new ImageData(columns, rows);
  // Lowlands keep to the greens, and their slopes are exaggerated.
  const span = Math.max(terrain.maxElevationM - terrain.minElevationM, 800);
  const steepening = Math.max(1, 1600 / span);
  for (let i = 0; i < heights.length; ++i) {
    const here = heights[i];
    if (Number.isNaN(here)) continue;
    const column = i % columns;
    const [before, after] = [column > 0 ? i - 1 : -1, column + 1 < columns ? i + 1 : -1];
    const east = (steepening * rise(heights[before], here, heights[after])) / stepX;
    const south = (steepening * rise(heights[i - columns], here, heights[i + columns])) / stepY;
    const light = (0.5 * east + 0.5 * south + 0.7) / Math.hypot(east, south, 1) - 0.7;
    const level =
      Math.min(Math.max((here - terrain.minElevationM) / span, 0), 0.999) * (TINTS.length - 1);
    const [low, high] = [TINTS[Math.floor(level)], TINTS[Math.floor(level) + 1]];
    for (let part = 0; part < 3; ++part) {
      const tint = low[part] + (level % 1) * (high[part] - low[part]);
      pixels.data[4 * i + part] =
        light > 0
          ? tint + 1.6 * light * (255 - tint)
          : tint + Math.min(-0.85 * light, 0.75) * (SHADOW[part] - tint);
    }
    pixels.data[4 * i + 3] = 255;
  }
  return pixels;
}

/** @param {Info} info @param {Camera} camera @returns {Promise<Picture>} */
export async function fetchRelief(info, camera) {
  const grid = gridFor(info, camera);
  const [west, north] = [grid.west - grid.stepX / 2, grid.north + grid.stepY / 2];
  return {
    image: canvasOf(shade(info, grid, await fetchHeights(info, grid))),
    box: {
      west,
      north,
      east: west + grid.columns * grid.stepX,
      south: north - grid.rows * grid.stepY,
    },
  };
}
