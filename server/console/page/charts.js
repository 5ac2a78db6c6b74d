// The live charts.

import { ACCENT, AMBER, blank, FAINT, find, GOOD, listKeys, RULE, strokeLine } from "./dom.js";
import { count, duration, percent, roundStep } from "./words.js";

/** @typedef {import("./metrics.js").Reading} Reading */

const READINGS = 120;
/** @type {{id: string, lines: [keyof Reading, string][], spell: (value: number) => string, top?: number}[]} */
const CHARTS = [
  { id: "rate", lines: [["rate", ACCENT]], spell: count },
  {
    id: "latency",
    lines: [
      ["p50", ACCENT],
      ["p99", AMBER],
    ],
    spell: duration,
  },
  { id: "culled", lines: [["culled", GOOD]], spell: percent, top: 1 },
];

/** @type {Reading[]} */
const history = [];

listKeys("#latency .legend", [
  [ACCENT, "median call"],
  [AMBER, "99th percentile"],
]);

/** @param {Reading} reading */
export function chart(reading) {
  if (history.push(reading) > READINGS) history.shift();
  for (const { id, lines, spell, top } of CHARTS) {
    const latest = lines.map(([key]) => reading[key]);
    find(`#${id} b`, HTMLElement).textContent = latest.some(Number.isNaN)
      ? "–"
      : latest.map(spell).join(" · ");

    const canvas = find(`#${id} canvas`, HTMLCanvasElement);
    const pen = blank(canvas);
    const most = Math.max(0, ...lines.flatMap(([key]) => history.map((one) => one[key] || 0)));
    const step = most > 0 ? roundStep(most) / 2 : 0;
    const ceiling = top ?? (step * Math.ceil(most / step) || 0);
    const [left, right, head, foot] = [48, canvas.clientWidth - 3, 9, canvas.clientHeight - 6];
    pen.textAlign = "right";
    pen.fillStyle = FAINT;
    for (const y of [head, foot])
      strokeLine(
        pen,
        [
          [left, y],
          [right, y],
        ],
        RULE,
        1,
      );
    pen.fillText("0", left - 6, foot + 4);
    if (ceiling > 0) pen.fillText(spell(ceiling), left - 6, head + 4);
    // Until there are enough readings, they are spread wider.
    const span = Math.max(history.length - 1, 20);
    for (const [key, colour] of lines) {
      const points = history.map((one, i) => [
        right - ((right - left) * (history.length - 1 - i)) / span,
        foot - ((foot - head) * one[key]) / (ceiling || 1),
      ]);
      strokeLine(pen, points, colour, 2);
      // A reading between two idle seconds is no line.
      pen.fillStyle = colour;
      for (const [x, y] of points) pen.fillRect(x - 1, y - 1, 2, 2);
    }
  }
}
