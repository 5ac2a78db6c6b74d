// What is under the pointer.

import { ask, fromPoints, toPoints, WORKING } from "./api.js";
import { find } from "./dom.js";
import { toPoint } from "./layers.js";
import { height, word } from "./words.js";

const HOVER_MS = 60;

/** @param {import("./map.js").WorldMap} map */
export function describePointer(map) {
  const box = find("#pointer", HTMLElement);
  const isOnEarth = map.info.terrain.lonLatExtent !== undefined;
  let timer = 0;
  /** @param {import("./api.js").Point} point @param {number} own */
  const describe = async (point, own) => {
    const targetFrame = {
      ...(isOnEarth ? { epsg: 4326 } : WORKING),
      heights: "HEIGHT_REFERENCE_ABSOLUTE",
    };
    /** @type {{points: import("./api.js").Points}} */
    const { points } = await ask("ConvertPoints", {
      frame: WORKING,
      targetFrame,
      points: toPoints([point], 0),
    });
    if (own !== timer) return;
    const feature = map.features.at(point, map.camera);
    const [x, y] = fromPoints(points)[0];
    const place = isOnEarth
      ? `lon ${x.toFixed(5)}, lat ${y.toFixed(5)}`
      : `x ${x.toFixed(1)}, y ${y.toFixed(1)}`;
    const about = feature && [feature.name, `${word(feature.featureClass)} ${feature.id}`];
    box.textContent = [...(about ?? []), `${place}, ground ${height(points.z[0])}`]
      .filter(Boolean)
      .join("\n");
    box.hidden = Number.isNaN(Number(points.z[0]));
  };
  map.leaflet.on("mousemove", ({ latlng }) => {
    clearTimeout(timer);
    timer = setTimeout(() => describe(toPoint(latlng), timer).catch(() => {}), HOVER_MS);
  });
  map.container.addEventListener("mouseleave", () => {
    clearTimeout(timer);
    timer = 0;
    box.hidden = true;
  });
}
