// Whether A sees B, and the section between them.

import { fromPoints, toPoints, WORKING } from "./api.js";
import { AMBER, BAD, FAINT, GOOD } from "./dom.js";
import { isKnown, lines, spot } from "./layers.js";
import { drawSection } from "./section.js";
import { capitalised, length, percent, word } from "./words.js";

/**
 * @typedef {import("./api.js").Numbers} Numbers
 * @typedef {import("./api.js").Points} Points
 * @typedef {{distancesM: Numbers, points: Points, groundM: Numbers, topsM: Numbers,
 *            canopyM: Numbers}} Samples
 * @typedef {{lengthsM: Numbers, leastClearances: {values: Numbers}, samples: Samples}} Profile
 * @typedef {{statuses: string[], hits: Points, hitDistancesM: Numbers, hitClasses: string[],
 *            hitFeatureIds: string[], transmittances: Numbers}} Sight
 */

const SAMPLES = 900;
/** @type {Record<string, string>} */
const COLOURS = { visible: GOOD, blocked: GOOD, obscured: AMBER };

/** @type {import("./questions.js").Question} */
export const sight = {
  prompts: ["Click the observer’s place.", "Click the target."],
  async answer({ info, markers: [a, b], settings, ask, describe }) {
    const line = {
      frame: WORKING,
      options: { attenuation: {} },
      observers: toPoints([a], Number(settings.eye)),
      targets: toPoints([b], Number(settings.target)),
    };
    /** @type {Sight} */
    const found = await ask("CheckSight", { ...line, wantHits: true });
    const samples = Math.min(SAMPLES, Number(info.limits.maxItems));
    /** @type {Profile} */
    const profile = await ask("GetProfile", { ...line, samples });

    const status = word(found.statuses[0]);
    const [hit] = fromPoints(found.hits);
    /** @type {string[][]} */
    const figures = [["Distance", length(profile.lengthsM[0])]];
    if (status === "blocked") {
      figures.push(["After", length(found.hitDistancesM[0])]);
      figures.push(["By", await describe(found.hitFeatureIds[0], found.hitClasses[0])]);
    } else if (status === "obscured") {
      figures.push(["Light that passes", percent(Number(found.transmittances[0]))]);
    } else if (status === "visible") {
      figures.push(["Least clearance", length(profile.leastClearances.values[0])]);
      figures.push(["Light that passes", percent(Number(found.transmittances[0]))]);
    }
    const colour = COLOURS[status] ?? FAINT;
    const hasSection =
      !Number.isNaN(Number(profile.lengthsM[0])) && Number(profile.lengthsM[0]) > 0;
    return {
      verdict: status === "outside" ? "Off the terrain" : capitalised(status),
      isGood: status === "visible",
      figures,
      layers: [
        lines([[a, b]], { color: "#fff", weight: 6 }),
        lines([[a, b]], { color: colour, weight: 2.5 }),
        ...(isKnown(hit) ? [lines([[hit, b]], { color: BAD, weight: 3 }), spot(hit)] : []),
      ],
      section: hasSection
        ? (canvas) => drawSection(canvas, profile.samples, found, colour)
        : undefined,
    };
  },
};
