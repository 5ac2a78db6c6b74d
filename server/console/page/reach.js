// Where a mover can be, and how soon, if it sets off from A.

import { fromPoints, toPoints, WORKING } from "./api.js";
import { css, RAMP } from "./cells.js";
import { areas } from "./layers.js";
import { area, duration, length } from "./words.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {{bands: number[], ringCounts: number[], pointCounts: number[],
 *            points?: import("./api.js").Points}} Bands
 */

/** @param {Bands} found @returns {Point[][][]} each band's rings */
function ringsOf({ bands, ringCounts, pointCounts, points }) {
  const corners = points ? fromPoints(points) : [];
  /** @type {Point[][][]} */
  const rings = RAMP.map(() => []);
  let [ring, first] = [0, 0];
  bands.forEach((band, polygon) => {
    for (let left = ringCounts[polygon]; left > 0; --left) {
      rings[band].push(corners.slice(first, first + pointCounts[ring]));
      first += pointCounts[ring++];
    }
  });
  return rings;
}

/**
 * Negative for a hole.
 * @param {Point[]} ring which is closed @returns {number}
 */
function areaIn(ring) {
  return ring
    .slice(1)
    .reduce((sum, [x, y], i) => sum + ((ring[i][0] - x) * (ring[i][1] + y)) / 2, 0);
}

/** @type {import("./questions.js").Question} */
export const reach = {
  prompts: ["Click the start."],
  async answer({ markers, settings, ask }) {
    const withinS = 60 * Number(settings.minutes);
    const limits = RAMP.map((_, band) => (withinS * (band + 1)) / RAMP.length);
    /** @type {{grid: import("./cells.js").Grid, bands: Bands}} */
    const { grid, bands } = await ask("StreamReach", {
      frame: WORKING,
      options: { mover: { profile: `MOVER_PROFILE_${settings.mover.toUpperCase()}` } },
      search: { mode: `PLAN_MODE_${settings.going.toUpperCase()}` },
      origins: toPoints(markers, 0),
      withinS,
      bandLimitsS: limits,
    });
    const rings = ringsOf(bands);
    const reached = rings.flat().reduce((sum, ring) => sum + areaIn(ring), 0);
    return {
      verdict: `${area(reached)} within ${duration(withinS)}`,
      isGood: true,
      figures: [["Cells", length(grid.cellXM)]],
      legend: limits.map((limit, band) => [css(RAMP[band]), duration(limit)]),
      layers: rings.map((own, band) =>
        areas(own, {
          stroke: false,
          fillColor: css(RAMP[band]),
          fillOpacity: 1,
          smoothFactor: 0.3,
        }),
      ),
    };
  },
};
