// What several observers see between them.

import { toPoints, WORKING } from "./api.js";
import { boxRound } from "./camera.js";
import { CellPicture, cellSize, css, HIDDEN, RAMP } from "./cells.js";
import { area, length, percent } from "./words.js";

const BY_COUNT = [HIDDEN, ...RAMP.slice(0, 3)];

/** @type {import("./questions.js").Question} */
export const coverage = {
  prompts: ["Click each observer’s place."],
  mostMarkers: 16,
  async answer(asking) {
    const { markers, settings, radiusM } = asking;
    const { west, south, east, north } = boxRound(markers);
    /**
     * A count is one more than the observers that see its cell, or 0 where that is not known.
     * @type {{grid: import("./cells.js").Grid, counts: number[]}}
     */
    const { grid, counts } = await asking.ask("StreamCoverage", {
      frame: WORKING,
      observers: toPoints(markers, Number(settings.eye)),
      radiiM: [radiusM],
      targetHeightM: Number(settings.target),
      cellSizeM: cellSize(asking, Math.max(east - west, north - south) + 2 * radiusM, 600),
    });
    const picture = new CellPicture(grid);
    const cells = BY_COUNT.map(() => 0);
    counts.forEach((count, cell) => {
      if (count === 0) return;
      const band = Math.min(count, BY_COUNT.length) - 1;
      picture.paint(cell, BY_COUNT[band]);
      ++cells[band];
    });
    const [unseen, once, twice, more] = cells;
    const seen = once + twice + more;
    return {
      verdict: `${percent(seen / Math.max(seen + unseen, 1))} covered`,
      isGood: true,
      figures: [
        ["Observers", String(markers.length)],
        ["Area in sight", area(seen * picture.cellArea)],
        ["Of two or more", area((twice + more) * picture.cellArea)],
        ["Radius", length(radiusM)],
      ],
      legend: ["seen by none", "one", "two", "more"].map((meaning, i) => [
        css(BY_COUNT[i]),
        meaning,
      ]),
      layers: picture.layers(asking),
    };
  },
};
