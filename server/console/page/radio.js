// The radio loss from A to the ground round it.

import { askViewshed, CellPicture, css, HIDDEN, RAMP } from "./cells.js";
import { length } from "./words.js";

const LIMITS_DB = [90, 105, 120, 135];

/** @type {import("./questions.js").Question} */
export const radio = {
  prompts: ["Click the transmitter’s place."],
  async answer(asking) {
    const tiles = await askViewshed(asking, 300, {
      frequencyHz: 1e6 * Number(asking.settings.mhz),
    });
    const picture = new CellPicture(tiles[0].grid);
    /** @type {number[]} */
    const losses = [];
    for (const tile of tiles) {
      tile.lossesDb.map(Number).forEach((loss, i) => {
        if (Number.isNaN(loss)) return;
        const band = LIMITS_DB.findIndex((limit) => loss < limit);
        picture.paint(picture.cellOf(tile, i), RAMP[band] ?? HIDDEN);
        losses.push(loss);
      });
    }
    if (losses.length === 0)
      return { verdict: "No cell has a figure. Is the transmitter indoors?" };
    return {
      verdict: `Median loss ${Math.round(losses.sort((a, b) => a - b)[losses.length >> 1])} dB`,
      isGood: true,
      figures: [
        ["Radius", length(asking.radiusM)],
        ["Cells", length(picture.grid.cellXM)],
      ],
      legend: [
        ...LIMITS_DB.map((limit, band) => [css(RAMP[band]), `under ${limit} dB`]),
        [css(HIDDEN), "more"],
      ],
      layers: picture.layers(asking),
    };
  },
};
