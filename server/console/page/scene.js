// Follows one live scene, and says what is in it.

import { given, remember } from "./address.js";
import { abortedBy, ask, sleep } from "./api.js";
import { boxRound, grown } from "./camera.js";
import { find, listFigures, listKeys } from "./dom.js";
import { isKnown } from "./layers.js";
import { SceneLayers } from "./scene_layers.js";
import { height } from "./words.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {{id: string, at: Point, z: number | null, heading: number, group: string,
 *            owner: string}} Entity
 * @typedef {{kind: string, width: number, isArea: boolean, lines: Point[][]}} Outline
 * @typedef {object} Picture
 * @property {number} tick
 * @property {number} time
 * @property {string[]} members
 * @property {number} entityCount
 * @property {Entity[]} entities
 * @property {{question: string, isRadio: boolean, count: number, pairs: string[][]}[]} links
 * @property {{isBroken: boolean, line: Point[]}[]} routes
 * @property {number} collisionCount of those in force
 * @property {Point[]} collisions those, and any of the last few seconds
 * @property {{line: Point[], radius: number, rise: number}[]} patches
 * @property {{added: Outline[], removed: Outline[]}} features
 */

const POLL_MS = 200;
const IDLE_POLL_MS = 2000;
const PATIENCE_MS = 4000;

/** @param {number} number @returns {string} */
const whole = (number) => number.toLocaleString("en");

/** @param {Picture} picture @param {string} focus @returns {string[][]} */
function figuresOf(picture, focus) {
  const { entities, entityCount, links, patches, features } = picture;
  const drawn = entities.length < entityCount ? `, ${whole(entities.length)} drawn` : "";
  const figures = [
    ["Tick", `${whole(picture.tick)}, at ${picture.time.toFixed(1)} s`],
    ["Members", picture.members.join(", ")],
    ["Entities", whole(entityCount) + drawn],
    ...links.map(({ question, count, pairs }) => [
      question,
      `${whole(count)} pairs${pairs.length < count && !focus ? "; click an entity" : ""}`,
    ]),
    ["Collisions", whole(picture.collisionCount)],
    ["Edits", whole(patches.length + features.added.length + features.removed.length)],
  ];
  const entity = entities.find(({ id }) => id === focus);
  if (!entity) return figures;
  /** @type {(end: number) => string} */
  const linked = (end) => {
    const pairs = links.flatMap((own) => (own.isRadio ? [] : own.pairs));
    return whole(
      new Set(pairs.filter((pair) => pair[end] === focus).map((pair) => pair[1 - end])).size,
    );
  };
  return [
    ...figures,
    ["Entity", [entity.id, entity.group, entity.owner].filter(Boolean).join(", ")],
    ["Its height", entity.z === null ? "not known" : height(entity.z)],
    ["It sees", linked(0)],
    ["It is seen by", linked(1)],
  ];
}

export class SceneView {
  /** @param {import("./map.js").WorldMap} map */
  constructor(map) {
    this.menu = find("#scenes", HTMLSelectElement);
    /** Until one is chosen, the first that there is. An empty name is none. */
    this.chosen = given.get("scene");
    /** The name of the scene that is shown, while it lasts. */
    this.live = "";
    this.focus = "";
    /** @type {Picture | undefined} */
    this.picture = undefined;
    this.wake = () => {};
    this.layers = new SceneLayers(map.leaflet, (id) => {
      this.focus = id === this.focus ? "" : id;
    });
    this.menu.onchange = () => {
      this.chosen = this.menu.value;
      this.focus = "";
      this.wake();
    };
    find("#show-scene", HTMLElement).onclick = () => {
      const places = this.picture?.entities.map(({ at }) => at).filter(isKnown) ?? [];
      if (places.length > 0) map.show(grown(boxRound(places), 100));
    };
  }

  /** @param {() => void} changed called at once, and whenever another world is shown */
  async watch(changed) {
    for (let isFirst = true; ; isFirst = false) {
      const before = this.live;
      await this.poll().catch(() => this.show(undefined));
      if (isFirst || this.live !== before) changed();
      await Promise.race([
        sleep(this.live && !document.hidden ? POLL_MS : IDLE_POLL_MS),
        new Promise((wake) => {
          this.wake = () => wake(undefined);
        }),
      ]);
    }
  }

  async poll() {
    /** @type {{names: string[], picture?: Picture}} */
    const { names, picture } = await ask(
      "GetScene",
      { name: this.live, focus: this.focus },
      { signal: abortedBy(undefined, PATIENCE_MS) },
    );
    const before = this.live;
    const wanted =
      this.chosen ??
      [before, given.get("follows"), names[0]].find((name) => name && names.includes(name)) ??
      "";
    this.live = names.includes(wanted) ? wanted : "";
    remember("scene", this.chosen !== null ? { scene: wanted } : wanted ? { follows: wanted } : {});
    this.offer(names, wanted);
    this.show(this.live === before ? picture : undefined);
  }

  /** @param {string[]} names @param {string} wanted */
  offer(names, wanted) {
    const options = [
      new Option("None", ""),
      ...names.map((name) => new Option(name, name)),
      ...(wanted && !this.live ? [new Option(`${wanted} (not running)`, wanted)] : []),
    ];
    /** @type {(all: Iterable<HTMLOptionElement>) => string} */
    const spelt = (all) => [...all].map(({ text }) => text).join();
    // Changing the menu would close it.
    if (spelt(options) !== spelt(this.menu.options)) this.menu.replaceChildren(...options);
    if (this.menu.value !== wanted) this.menu.value = wanted;
    find("#scene", HTMLElement).hidden = options.length === 1;
  }

  /** @param {Picture | undefined} picture */
  show(picture) {
    this.picture = picture;
    if (!picture?.entities.some(({ id }) => id === this.focus)) this.focus = "";
    listFigures("#scene-figures", picture ? figuresOf(picture, this.focus) : []);
    listKeys("#scene-legend", this.layers.draw(picture, this.focus));
  }
}
