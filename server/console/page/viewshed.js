// What A sees of the ground round it.

import { askViewshed, CellPicture, css, HIDDEN } from "./cells.js";
import { area, length, percent } from "./words.js";

// SightStatus, as numbers.
const [VISIBLE, BLOCKED, NO_DATA, OBSCURED] = [1, 2, 6, 7];
const LIT = [255, 214, 50, 90];
const UNKNOWN = [150, 90, 190, 110];

/** @type {import("./questions.js").Question} */
export const viewshed = {
  prompts: ["Click the observer’s place."],
  async answer(asking) {
    const tiles = await askViewshed(asking, 600, { options: { attenuation: {} } });
    const picture = new CellPicture(tiles[0].grid);
    let [seen, dim, known] = [0, 0, 0];
    for (const tile of tiles) {
      const statuses = atob(tile.statuses);
      for (let i = 0; i < statuses.length; ++i) {
        const status = statuses.charCodeAt(i);
        if (status === NO_DATA) picture.paint(picture.cellOf(tile, i), UNKNOWN);
        if (![VISIBLE, BLOCKED, OBSCURED].includes(status)) continue;
        const light = Number(tile.transmittances[i]);
        const colour = HIDDEN.map((dark, part) => dark + light * (LIT[part] - dark));
        picture.paint(picture.cellOf(tile, i), colour);
        seen += Number(status === VISIBLE);
        dim += Number(status === OBSCURED);
        ++known;
      }
    }
    return {
      verdict: `${percent(seen / Math.max(known, 1))} in sight`,
      isGood: true,
      figures: [
        ["Area in sight", area(seen * picture.cellArea)],
        ["Obscured", area(dim * picture.cellArea)],
        ["Radius", length(asking.radiusM)],
        ["Cells", length(picture.grid.cellXM)],
      ],
      legend: [
        [css(LIT), "in sight"],
        [css(HIDDEN), "hidden"],
        [css(UNKNOWN), "not known"],
      ],
      layers: picture.layers(asking),
    };
  },
};
