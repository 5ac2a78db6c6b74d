// Draws a picture of a scene on the map.

import { AMBER, BAD, INK } from "./dom.js";
import { areas, circle, isKnown, lines, spot, toLatLng } from "./layers.js";

/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {import("./scene.js").Picture} Picture
 * @typedef {{colour: string, meaning: string, layers: L.Layer[]}} Part
 */

// From Okabe and Ito's palette. Sides that are named after a colour get it.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9", "#e69f00", INK];
const SIDES = [/^(blue|friendly)/i, /^(red|opposing)/i, /^(green|neutral)/i];
const [SIGHT, RADIO, EARTH, ADDED] = ["#e0008a", "#8e44ad", "#6b4423", "#475569"];
const HEADING_PIXELS = 10;

/** @param {string[]} groups @returns {Map<string, string>} */
function coloursOf(groups) {
  const sides = groups.map((group) => SIDES.findIndex((side) => side.test(group)));
  const free = COLOURS.filter((_, i) => !sides.includes(i));
  let next = 0;
  return new Map(
    groups.map((group, i) => [group, COLOURS[sides[i]] ?? free[next++ % free.length]]),
  );
}

/**
 * @param {Point[]} line @param {number} widthM @param {string} color @param {number} pixelsAMetre
 * @returns {L.Layer}
 */
function band(line, widthM, color, pixelsAMetre) {
  const weight = Math.max(widthM * pixelsAMetre, 4);
  const isPoint = line.every(([x, y]) => x === line[0][0] && y === line[0][1]);
  return isPoint
    ? circle(line[0], { radius: weight / pixelsAMetre / 2, color, stroke: false, fillOpacity: 0.6 })
    : lines([line], { color, weight, opacity: 0.6 });
}

/** @param {Picture} picture @param {number} pixelsAMetre @returns {Part[]} */
function editParts({ patches, features }, pixelsAMetre) {
  /** @type {(outlines: import("./scene.js").Outline[], color: string) => L.Layer[]} */
  const outline = (outlines, color) =>
    outlines.flatMap((own) =>
      own.isArea
        ? areas(own.lines, { color, weight: 2, fillOpacity: 0.45 })
        : own.lines.map((line) => band(line, own.width, color, pixelsAMetre)),
    );
  const dug = patches.map(({ line, radius }) => band(line, 2 * radius, EARTH, pixelsAMetre));
  return [
    { colour: EARTH, meaning: "crater or berm", layers: dug },
    { colour: BAD, meaning: "removed", layers: outline(features.removed, BAD) },
    { colour: ADDED, meaning: "added", layers: outline(features.added, ADDED) },
  ];
}

/** @param {Picture} picture @param {string} focus @returns {Part[]} */
function lineParts({ entities, links, routes }, focus) {
  const places = new Map(entities.map(({ id, at }) => [id, at]));
  /** @type {(colour: string, meaning: string, paths: Point[][], style: L.PathOptions) => Part} */
  const part = (colour, meaning, paths, style) => ({
    colour,
    meaning,
    layers: paths.length > 0 ? [lines(paths, { color: colour, ...style })] : [],
  });
  /** @type {(isRadio: boolean) => Point[][]} */
  const linked = (isRadio) =>
    links
      .filter((own) => own.isRadio === isRadio && (focus || own.pairs.length === own.count))
      .flatMap(({ pairs }) => pairs.filter((pair) => !focus || pair.includes(focus)))
      .map((pair) => pair.map((id) => places.get(id) ?? [Number.NaN, Number.NaN]));
  /** @type {(isBroken: boolean) => Point[][]} */
  const routed = (isBroken) =>
    routes.filter((own) => own.isBroken === isBroken).map(({ line }) => line);
  return [
    part(SIGHT, "sees", linked(false), { weight: 1.5, opacity: focus ? 0.9 : 0.55 }),
    part(RADIO, "radio link", linked(true), { weight: 1, opacity: 0.6 }),
    part(INK, "route", routed(false), { weight: 2, dashArray: "5 5" }),
    part(AMBER, "broken route", routed(true), { weight: 2, dashArray: "5 5" }),
  ];
}

export class SceneLayers {
  /** @param {L.Map} leaflet @param {(id: string) => void} select */
  constructor(leaflet, select) {
    this.leaflet = leaflet;
    this.select = select;
    // Entities have a canvas of their own, over all other lines.
    leaflet.createPane("entities").style.zIndex = "450";
    this.renderer = L.canvas({ pane: "entities", tolerance: 3 });
    this.rest = L.layerGroup().addTo(leaflet);
    /**
     * Kept from one picture to the next, since there may be thousands.
     * @type {Map<string, L.CircleMarker>}
     */
    this.dots = new Map();
  }

  /** @param {Picture | undefined} picture @param {string} focus @returns {string[][]} its legend */
  draw(picture, focus) {
    const entities = picture?.entities.filter(({ at }) => isKnown(at)) ?? [];
    const colours = coloursOf([...new Set(entities.map(({ group }) => group))].sort());
    this.placeDots(entities, colours, focus);
    this.rest.clearLayers();
    if (!picture) return [];

    const pixelsAMetre = 2 ** this.leaflet.getZoom();
    const burst = { radius: 9, color: INK, weight: 1, fillColor: "#ffd400" };
    const bursts = picture.collisions.filter(isKnown).map((at) => spot(at, burst));
    const parts = [
      ...editParts(picture, pixelsAMetre),
      ...lineParts(picture, focus),
      { colour: burst.fillColor, meaning: "collision", layers: bursts },
    ].filter(({ layers }) => layers.length > 0);
    for (const layer of parts.flatMap(({ layers }) => layers)) this.rest.addLayer(layer);

    const lengthM = HEADING_PIXELS / pixelsAMetre;
    /** @type {Point[][]} */
    const headings = entities.map(({ at: [x, y], heading }) => {
      const radians = (heading * Math.PI) / 180;
      return [
        [x, y],
        [x + lengthM * Math.sin(radians), y + lengthM * Math.cos(radians)],
      ];
    });
    this.rest.addLayer(lines(headings, { color: INK, weight: 1.5 }));
    return [
      ...[...colours]
        .slice(0, COLOURS.length)
        .map(([group, colour]) => [colour, group || "entity"]),
      ...parts.map(({ colour, meaning }) => [colour, meaning]),
    ];
  }

  /**
   * @param {import("./scene.js").Entity[]} entities @param {Map<string, string>} colours
   * @param {string} focus
   */
  placeDots(entities, colours, focus) {
    const gone = this.dots;
    this.dots = new Map();
    for (const { id, at, group } of entities) {
      const style = { fillColor: colours.get(group), radius: id === focus ? 8 : 4.5 };
      const dot =
        gone.get(id) ??
        spot(at, {
          weight: 1,
          renderer: this.renderer,
          interactive: true,
          bubblingMouseEvents: false,
        })
          .on("click", () => this.select(id))
          .addTo(this.leaflet);
      this.dots.set(id, dot.setStyle(style).setLatLng(toLatLng(at)));
      gone.delete(id);
    }
    for (const dot of gone.values()) dot.remove();
  }
}
