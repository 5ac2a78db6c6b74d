// What every part of the page does with its elements. Text only ever goes in as text.

/** @typedef {CanvasRenderingContext2D} Pen */

export const INK = "#1d2733";
export const FAINT = "#5d6874";
export const RULE = "#dde1e5";
export const GOOD = "#12794a";
export const BAD = "#c2302b";
export const AMBER = "#d97a06";
export const ACCENT = "#1f63c6";

/**
 * @template {Element} Type
 * @param {string} selector @param {new () => Type} type @returns {Type}
 */
export function find(selector, type) {
  const found = document.querySelector(selector);
  if (found instanceof type) return found;
  throw new Error(`the page has no ${selector}`);
}

/** @param {string} tag @param {string} textContent @returns {HTMLElement} */
export function element(tag, textContent = "") {
  return Object.assign(document.createElement(tag), { textContent });
}

/** @param {string} selector @param {string[][]} figures each a name and a value */
export function listFigures(selector, figures) {
  const cells = figures.flatMap(([name, value]) => [element("dt", name), element("dd", value)]);
  find(selector, HTMLElement).replaceChildren(...cells);
}

/** @param {string} selector @param {string[][]} keys each a colour and its meaning */
export function listKeys(selector, keys) {
  const items = keys.map(([colour, meaning]) => {
    const [item, swatch] = [element("li", meaning), element("i")];
    swatch.style.background = colour;
    item.prepend(swatch);
    return item;
  });
  find(selector, HTMLElement).replaceChildren(...items);
}

/** @param {HTMLCanvasElement} canvas @returns {Pen} */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (pen) return pen;
  throw new Error("this browser cannot draw");
}

/**
 * Clears the canvas, for drawing in CSS pixels at the screen's resolution.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height @returns {Pen}
 */
export function blank(canvas, width = canvas.clientWidth, height = canvas.clientHeight) {
  canvas.width = Math.max(1, Math.round(width * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height * devicePixelRatio));
  const pen = penOf(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.lineJoin = pen.lineCap = "round";
  return pen;
}

/** @param {ImageData} pixels @returns {HTMLCanvasElement} */
export function canvasOf(pixels) {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [pixels.width, pixels.height];
  penOf(canvas).putImageData(pixels, 0, 0);
  return canvas;
}

/**
 * A point that is NaN breaks the line.
 * @param {Pen} pen @param {number[][]} points @param {string} colour @param {number} width
 */
export function strokeLine(pen, points, colour, width) {
  pen.beginPath();
  let isDown = false;
  for (const [x, y] of points) {
    const isKnown = !Number.isNaN(x + y);
    if (isKnown && !isDown) pen.moveTo(x, y);
    if (isKnown) pen.lineTo(x, y);
    isDown = isKnown;
  }
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}

/** @param {Pen} pen @param {number[]} at @param {number} radius @param {string} colour */
export function dot(pen, [x, y], radius, colour) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = colour;
  pen.strokeStyle = "#fff";
  pen.lineWidth = 2;
  pen.fill();
  pen.stroke();
}

/**
 * Text that can be read on any ground.
 * @param {Pen} pen @param {string} text @param {number[]} at
 */
export function haloText(pen, text, [x, y]) {
  pen.strokeStyle = "#fffd";
  pen.lineWidth = 3;
  pen.fillStyle = INK;
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

/** @param {string} text which hides it if it is empty */
export function notify(text) {
  const notice = find("#notice", HTMLElement);
  notice.textContent = text;
  notice.hidden = !text;
}
