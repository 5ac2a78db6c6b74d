// A way from A to B.

import { fromPoints, toPoints, WORKING } from "./api.js";
import { ACCENT, BAD } from "./dom.js";
import { isKnown, labelledSpot, lines } from "./layers.js";
import { capitalised, duration, height, length, word } from "./words.js";

/**
 * @typedef {import("./api.js").Numbers} Numbers
 * @typedef {import("./api.js").Points} Points
 * @typedef {{causes: string[], legs: number[], points: Points, classes: string[], featureIds: string[]}} Stops
 * @typedef {{statuses: string[], lengthsM: Numbers, ascentsM: Numbers, descentsM: Numbers,
 *            timesS: Numbers, obstructions: Stops}} Costs
 */

/** @type {import("./questions.js").Question} */
export const route = {
  prompts: ["Click the start.", "Click the goal."],
  async answer({ markers, settings, ask, describe }) {
    /** @type {{costs: Costs, routes: {points?: Points}}} */
    const { costs, routes } = await ask("PlanRoutes", {
      frame: WORKING,
      options: { mover: { profile: `MOVER_PROFILE_${settings.mover.toUpperCase()}` } },
      waypoints: { points: toPoints(markers, Number(settings.height ?? 0)) },
      mode: `PLAN_MODE_${settings.mode.toUpperCase()}`,
    });
    const status = word(costs.statuses[0]);
    const path = routes.points ? fromPoints(routes.points) : [];
    const { causes, legs, points, classes, featureIds } = costs.obstructions;
    /** @type {string[][]} */
    const figures = [];
    const layers = [];
    if (path.length > 0) figures.push(["Length", length(costs.lengthsM[0])]);
    if (status === "ok") {
      figures.push(["Up", height(costs.ascentsM[0])], ["Down", height(costs.descentsM[0])]);
    } else if (word(causes[0]) !== "unspecified") {
      // With no route, the leg is the end that cannot be reached or left.
      figures.push([status === "no route" ? `At ${"AB"[legs[0]]}` : "Cause", word(causes[0])]);
      const feature = featureIds[0] && (await describe(featureIds[0], classes[0]));
      if (feature) figures.push(["Which is", feature]);
      const [stop] = fromPoints(points);
      const label = [capitalised(word(causes[0])), feature].filter(Boolean).join("\n");
      if (isKnown(stop)) layers.push(labelledSpot(stop, label));
    } else if (status === "no route") {
      figures.push(["Cause", "the search found no gap wide enough, and no one obstacle"]);
    }
    const failure = status === "outside" ? "Off the terrain" : capitalised(status);
    return {
      verdict: status === "ok" ? duration(costs.timesS[0]) : failure,
      isGood: status === "ok",
      figures,
      layers: [
        lines([path], { color: "#fff", weight: 7 }),
        lines([path], { color: status === "ok" ? ACCENT : BAD, weight: 3.5 }),
        ...layers,
      ],
    };
  },
};
