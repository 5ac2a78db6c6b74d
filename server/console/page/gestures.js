// What the pointer and the keyboard do to the map.

/** @typedef {import("./api.js").Point} Point */

const CLICK_PIXELS = 4;
const MARKER_PIXELS = 13;
const KEY_PIXELS = 60;

/**
 * @param {import("./map.js").WorldMap} map
 * @param {{pick: (point: Point) => void, markerMoved: () => void,
 *          hover: (point: Point | undefined) => void}} on
 */
export function listen(map, on) {
  const { canvas } = map;
  /** @type {(event: MouseEvent) => Point} */
  const pixelOf = (event) => {
    const { left, top } = canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  };
  /** @type {(a: Point, b: Point) => number} */
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
  /** @type {{from: Point, held: Point, marker: number, hasMoved: boolean} | undefined} */
  let drag;

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0 || !event.isPrimary) return;
    const from = pixelOf(event);
    const marker = map.markers.findIndex(
      (at) => apart(map.camera.toScreen(at), from) < MARKER_PIXELS,
    );
    drag = { from, held: map.camera.toWorld(from), marker, hasMoved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    const point = map.camera.toWorld(pixelOf(event));
    if (!drag) return on.hover(point);
    drag.hasMoved ||= apart(drag.from, pixelOf(event)) > CLICK_PIXELS;
    if (!drag.hasMoved || !event.isPrimary) return;
    if (drag.marker >= 0) {
      map.markers[drag.marker] = point;
      return map.draw();
    }
    const { centre, metresPerPixel } = map.camera;
    map.look(
      [centre[0] + drag.held[0] - point[0], centre[1] + drag.held[1] - point[1]],
      metresPerPixel,
    );
  });
  canvas.addEventListener("pointerup", () => {
    if (drag && !drag.hasMoved) on.pick(drag.held);
    if (drag?.hasMoved && drag.marker >= 0) on.markerMoved();
    drag = undefined;
  });
  canvas.addEventListener("pointercancel", () => {
    drag = undefined;
  });
  canvas.addEventListener("pointerleave", () => on.hover(undefined));
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    map.zoom(2 ** (-pixels / 240), pixelOf(event));
  });

  /** @type {(right: number, down: number) => () => void} */
  const pan = (right, down) => () => {
    const { width, height, metresPerPixel } = map.camera;
    map.look(
      map.camera.toWorld([width / 2 + KEY_PIXELS * right, height / 2 + KEY_PIXELS * down]),
      metresPerPixel,
    );
  };
  const keys = new Map([
    ["ArrowLeft", pan(-1, 0)],
    ["ArrowRight", pan(1, 0)],
    ["ArrowUp", pan(0, -1)],
    ["ArrowDown", pan(0, 1)],
    ["+", () => map.zoom(2)],
    ["=", () => map.zoom(2)],
    ["-", () => map.zoom(0.5)],
    ["Enter", () => on.pick(map.camera.centre)],
  ]);
  canvas.addEventListener("keydown", (event) => {
    const act = keys.get(event.key);
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
