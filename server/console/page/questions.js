// Asks what the form and the markers say, shows the answer, and keeps both in the page's address.

import { blank, find } from "./dom.js";
import { route } from "./route.js";
import { sight } from "./sight.js";
import { viewshed } from "./viewshed.js";
import { capitalised } from "./words.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {import("./map.js").WorldMap} WorldMap
 * @typedef {object} Answer
 * @property {string} verdict
 * @property {boolean} [isGood]
 * @property {string[][]} [figures] each a name and a value
 * @property {import("./map.js").Overlay} [overlay]
 * @property {(canvas: HTMLCanvasElement) => void} [section]
 * @typedef {object} Question
 * @property {string[]} prompts one for each marker
 * @property {(map: WorldMap, settings: Record<string, string>) => Promise<Answer>} answer
 */

const QUESTIONS = new Map(Object.entries({ sight, viewshed, route }));

export class Questions {
  /** @param {WorldMap} map */
  constructor(map) {
    this.map = map;
    this.form = find("#settings", HTMLFormElement);
    this.section = find("#profile", HTMLCanvasElement);
    /** @type {Answer} */
    this.shown = { verdict: "" };
    this.latest = 0;
    /** @type {Question | undefined} */
    this.asked = undefined;
    this.form.addEventListener("change", () => this.ask());
    this.form.addEventListener("submit", (event) => event.preventDefault());
    new ResizeObserver(() => this.shown.section?.(this.section)).observe(this.section);
    const hasView = this.readAddress();
    this.ask();
    if (!hasView) map.show(map.world); // Only now is its size settled.
  }

  /** @returns {Record<string, string>} */
  get settings() {
    /** @type {Record<string, string>} */
    const settings = {};
    new FormData(this.form).forEach((value, name) => {
      settings[name] = String(value);
    });
    return settings;
  }

  /** @returns {Question} */
  get question() {
    return QUESTIONS.get(this.settings.tool) ?? sight;
  }

  /** @param {Point} point */
  pick(point) {
    if (this.map.markers.length >= this.question.prompts.length) this.map.markers = [];
    this.map.markers.push(point);
    this.ask();
  }

  async ask() {
    const { map, question, settings } = this;
    const own = ++this.latest;
    for (const label of this.form.querySelectorAll("label")) {
      label.hidden = label.dataset.for?.includes(settings.tool) === false;
    }
    // Half a question that is left from another tool would put the next two clicks out of step.
    if (question !== this.asked && map.markers.length < question.prompts.length) map.markers = [];
    this.asked = question;
    map.markers = map.markers.slice(0, question.prompts.length);
    this.writeAddress();
    const prompt = question.prompts[map.markers.length];
    if (prompt) return this.show({ verdict: prompt }, "");
    if (!this.form.reportValidity())
      return this.show({ verdict: "Correct the settings." }, "error");
    this.show({ verdict: "Asking…", section: this.shown.section }, "");
    try {
      const answer = await question.answer(map, settings);
      if (own === this.latest) this.show(answer, answer.isGood ? "good" : "bad");
    } catch (error) {
      const cause = error instanceof Error ? error.message : String(error);
      if (own === this.latest) this.show({ verdict: capitalised(cause) }, "error");
    }
  }

  /** @param {Answer} answer @param {string} tone */
  show(answer, tone) {
    this.shown = answer;
    Object.assign(find("#verdict", HTMLElement), { textContent: answer.verdict, className: tone });
    const cells = (answer.figures ?? []).flatMap((figure) =>
      figure.map((textContent, i) =>
        Object.assign(document.createElement(i ? "dd" : "dt"), { textContent }),
      ),
    );
    find("#figures", HTMLElement).replaceChildren(...cells);
    // It stays between two clicks, or the map would move under the second.
    this.section.hidden = this.question !== sight;
    (answer.section ?? blank)(this.section);
    this.map.overlay = answer.overlay;
    this.map.draw();
  }

  writeAddress() {
    const { camera, markers } = this.map;
    /** @type {(numbers: number[]) => string} */
    const spell = (numbers) => numbers.map((number) => Number(number.toFixed(2))).join("_");
    const view = spell([...camera.centre, camera.metresPerPixel]);
    history.replaceState(
      null,
      "",
      `#${new URLSearchParams({ view, at: spell(markers.flat()), ...this.settings })}`,
    );
  }

  /** @returns {boolean} whether it says where to look */
  readAddress() {
    const given = new URLSearchParams(location.hash.slice(1));
    for (const name of Object.keys(this.settings)) {
      const [field, value] = [this.form.elements.namedItem(name), given.get(name)];
      if (field && value) Object.assign(field, { value });
    }
    /** @type {(name: string) => number[]} */
    const numbers = (name) => (given.get(name) ?? "").split("_").map(Number.parseFloat);
    const [x, y, scale] = numbers("view");
    const hasView = Number.isFinite(x + y + scale);
    if (hasView) this.map.look([x, y], scale);
    const at = numbers("at");
    for (let i = 0; Number.isFinite(at[i] + at[i + 1]); i += 2)
      this.map.markers.push([at[i], at[i + 1]]);
    return hasView;
  }
}
