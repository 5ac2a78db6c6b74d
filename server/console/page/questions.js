// Asks what the form and the markers say, and shows the answer.

import { given, givenNumbers, remember, rounded } from "./address.js";
import { ask, causeOf, post } from "./api.js";
import { coverage } from "./coverage.js";
import { blank, find, listFigures, listKeys } from "./dom.js";
import { toLatLng, toPoint } from "./layers.js";
import { radio } from "./radio.js";
import { reach } from "./reach.js";
import { route } from "./route.js";
import { sight } from "./sight.js";
import { viewshed } from "./viewshed.js";
import { roundStep, word } from "./words.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {object} Answer
 * @property {string} verdict
 * @property {boolean} [isGood]
 * @property {string[][]} [figures] each a name and a value
 * @property {string[][]} [legend] each a colour and its meaning
 * @property {L.Layer[]} [layers]
 * @property {(canvas: HTMLCanvasElement) => void} [section]
 * @typedef {object} Asking
 * @property {import("./api.js").Info} info
 * @property {Point[]} markers
 * @property {Record<string, string>} settings
 * @property {number} radiusM
 * @property {<Reply>(method: string, request: object) => Promise<Reply>} ask
 * @property {(id: string, featureClass: string) => Promise<string>} describe a feature
 * @typedef {object} Question
 * @property {string[]} prompts one for each marker that it needs
 * @property {number} [mostMarkers] if it takes more
 * @property {(asking: Asking) => Promise<Answer>} answer
 */

const QUESTIONS = new Map(Object.entries({ sight, viewshed, coverage, radio, route, reach }));
const PAGE = Math.random().toString(36).slice(2);
const form = find("#settings", HTMLFormElement);
const section = find("#profile", HTMLCanvasElement);

/** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
function fields() {
  return [...form.querySelectorAll("input"), ...form.querySelectorAll("select")];
}

/** Those that the tool uses. The others are disabled, so that a bad one is in nobody's way. */
function currentSettings() {
  const tool = find("[name=tool]:checked", HTMLInputElement).value;
  const mover = find("[name=mover]", HTMLSelectElement).value;
  for (const row of form.querySelectorAll("[data-for]")) {
    const uses = row.getAttribute("data-for")?.split(" ") ?? [];
    const isUsed = uses.includes(tool) || (tool === "route" && uses.includes(mover));
    row.toggleAttribute("hidden", !isUsed);
    row.querySelector("input, select")?.toggleAttribute("disabled", !isUsed);
  }
  find("[value=flying]", HTMLOptionElement).hidden = tool === "reach";
  // It stays between two clicks, or the map would move under the second.
  section.hidden = tool !== "sight";
  /** @type {Record<string, string>} */
  const settings = {};
  new FormData(form).forEach((value, name) => {
    settings[name] = String(value);
  });
  return settings;
}

/** Fills in the form from the page's address. */
export function showSettings() {
  for (const name of new Set(fields().map((field) => field.name))) {
    const [field, value] = [form.elements.namedItem(name), given.get(name)];
    if (field && value) Object.assign(field, { value });
  }
  currentSettings();
}

export class Questions {
  /** @param {import("./map.js").WorldMap} map @param {import("./scene.js").SceneView} scene */
  constructor(map, scene) {
    this.map = map;
    this.scene = scene;
    /** @type {Point[]} */
    this.markers = [];
    const at = givenNumbers("at");
    for (let i = 0; Number.isFinite(at[i] + at[i + 1]); i += 2)
      this.markers.push([at[i], at[i + 1]]);
    // The radius that fitted the view when the first marker was put. Another window would fit another.
    this.fittedM = givenNumbers("fit")[0];
    this.pins = L.layerGroup().addTo(map.leaflet);
    this.pinned = "";
    // A pin that is let go before it has caught up with the pointer leaves a click on the map.
    this.isDropping = false;
    this.drawn = L.layerGroup().addTo(map.leaflet);
    /** @type {Answer} */
    this.shown = { verdict: "" };
    this.question = QUESTIONS.get(currentSettings().tool) ?? sight;
    this.turn = 0;
    /** @type {AbortController | undefined} */
    this.underWay = undefined;
    this.isAnswered = false;

    form.addEventListener("change", () => this.ask());
    form.addEventListener("submit", (event) => event.preventDefault());
    find("#clear", HTMLElement).onclick = () => {
      this.markers = [];
      this.ask();
    };
    map.leaflet.on("click", ({ latlng }) => this.isDropping || this.pick(toPoint(latlng)));
    map.container.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.pick(map.camera.centre);
    });
    addEventListener("pagehide", () => this.supersede());
    new ResizeObserver(() => this.shown.section?.(section)).observe(section);
  }

  /** @returns {number} */
  get mostMarkers() {
    return this.question.mostMarkers ?? this.question.prompts.length;
  }

  /** @param {Point} point */
  pick([x, y]) {
    if (this.markers.length >= this.mostMarkers) this.markers = [];
    if (this.markers.length === 0) this.fittedM = Number.NaN;
    this.markers.push([rounded(x), rounded(y)]);
    this.ask();
  }

  pinMarkers() {
    if (this.pinned === this.markers.join()) return;
    this.pinned = this.markers.join();
    this.pins.clearLayers();
    this.markers.forEach((point, i) => {
      const html = String.fromCharCode("A".charCodeAt(0) + i);
      const icon = L.divIcon({ html, className: "marker", iconSize: [24, 24] });
      const pin = L.marker(toLatLng(point), { icon, draggable: true, keyboard: false });
      pin.addTo(this.pins).on("dragend", () => {
        const [x, y] = toPoint(pin.getLatLng());
        this.markers[i] = [rounded(x), rounded(y)];
        this.pinned = this.markers.join();
        this.isDropping = true;
        setTimeout(() => Object.assign(this, { isDropping: false }));
        this.ask();
      });
    });
  }

  /** Stops any question that is under way, in the server too. */
  supersede() {
    const query = { page: PAGE, turn: String(++this.turn) };
    this.underWay?.abort();
    if (this.underWay) post("Cancel", {}, { query }).catch(() => {});
    this.underWay = undefined;
    return query;
  }

  askIfUnanswered() {
    if (!this.isAnswered) this.ask();
  }

  async ask() {
    const query = this.supersede();
    const settings = currentSettings();
    const question = QUESTIONS.get(settings.tool) ?? sight;
    // Half a question that is left from another tool would put the next two clicks out of step.
    if (question !== this.question && this.markers.length < question.prompts.length)
      this.markers = [];
    this.question = question;
    this.markers = this.markers.slice(0, this.mostMarkers);
    this.pinMarkers();
    const { width, height, metresPerPixel } = this.map.camera;
    const fits = settings.radius === "" && this.markers.length > 0;
    if (fits && !(this.fittedM > 0))
      this.fittedM = roundStep(0.5 * Math.min(width, height) * metresPerPixel);
    const at = this.markers.flat().join("_");
    remember("question", { at, ...settings, ...(fits ? { fit: String(this.fittedM) } : {}) });

    this.isAnswered = false;
    const bad = fields().find((field) => !field.checkValidity());
    if (bad) {
      const label = bad.closest("label")?.firstElementChild?.textContent;
      return this.show({ verdict: `${label}: ${bad.validationMessage}` }, "error");
    }
    const prompt = question.prompts[this.markers.length];
    if (prompt) return this.show({ verdict: prompt }, "");
    this.show({ verdict: "Asking…", section: this.shown.section }, "");
    await this.answer(settings, query);
  }

  /** @param {Record<string, string>} settings @param {Record<string, string>} turn */
  async answer(settings, turn) {
    this.underWay = new AbortController();
    const { signal } = this.underWay;
    const scene = this.scene.live;
    const options = { query: { ...turn, ...(scene ? { scene } : {}) }, signal };
    try {
      const answer = await this.question.answer({
        info: this.map.info,
        markers: [...this.markers],
        settings,
        radiusM: Number(settings.radius) || this.fittedM,
        ask: (method, request) => ask(method, request, options),
        describe: (id, featureClass) => describeFeature(id, featureClass, options),
      });
      if (signal.aborted) return;
      if (scene) answer.figures?.push(["With the edits of", scene]);
      this.show(answer, answer.isGood ? "good" : "bad");
      this.isAnswered = true;
    } catch (error) {
      if (signal.aborted) return;
      this.show({ verdict: causeOf(error) }, "error");
    }
    this.underWay = undefined;
  }

  /** @param {Answer} answer @param {string} tone */
  show(answer, tone) {
    this.shown = answer;
    Object.assign(find("#verdict", HTMLElement), { textContent: answer.verdict, className: tone });
    listFigures("#figures", answer.figures ?? []);
    listKeys("#legend", answer.legend ?? []);
    (answer.section ?? blank)(section);
    this.drawn.clearLayers();
    for (const layer of answer.layers ?? []) this.drawn.addLayer(layer);
  }
}

/**
 * @param {string} id @param {string} featureClass @param {import("./api.js").CallOptions} options
 * @returns {Promise<string>}
 */
async function describeFeature(id, featureClass, options) {
  if (id.startsWith("sea/")) return "the sea";
  if (!id) return `the ${word(featureClass)}`;
  /** @type {import("./search.js").Place[]} */
  const [place] = await ask("FindPlaces", { id }, options);
  return `${word(featureClass)} ${place?.name || id}`;
}
