/**
 * @typedef {import("./api.js").Point} Point
 * @typedef {import("./api.js").Box} Box
 */

/** Which part of the working frame a picture shows, and how large. It does not change. */
export class Camera {
  /** @param {Point} centre @param {number} metresPerPixel @param {number[]} size in CSS pixels */
  constructor(centre, metresPerPixel, [width, height]) {
    this.centre = centre;
    this.metresPerPixel = metresPerPixel;
    this.width = Math.max(width, 1);
    this.height = Math.max(height, 1);
  }

  /** @param {Box} box @param {number[]} size @returns {Camera} */
  static showing({ west, south, east, north }, size) {
    const scale = 1.04 * Math.max((east - west) / (size[0] || 1), (north - south) / (size[1] || 1));
    return new Camera([(west + east) / 2, (south + north) / 2], scale, size);
  }

  /** @returns {Box} */
  get box() {
    const [west, north] = this.toWorld([0, 0]);
    const [east, south] = this.toWorld([this.width, this.height]);
    return { west, south, east, north };
  }

  /** @param {Point} point @returns {Point} */
  toScreen([x, y]) {
    return [
      this.width / 2 + (x - this.centre[0]) / this.metresPerPixel,
      this.height / 2 - (y - this.centre[1]) / this.metresPerPixel,
    ];
  }

  /** @param {Point} pixel @returns {Point} */
  toWorld([x, y]) {
    return [
      this.centre[0] + (x - this.width / 2) * this.metresPerPixel,
      this.centre[1] - (y - this.height / 2) * this.metresPerPixel,
    ];
  }
}

/** @param {Box} a @param {Box} b @returns {boolean} */
export function meet(a, b) {
  return a.west <= b.east && b.west <= a.east && a.south <= b.north && b.south <= a.north;
}

/** @param {Box} a @param {Box} b @returns {Box} */
export function overlap(a, b) {
  return {
    west: Math.max(a.west, b.west),
    south: Math.max(a.south, b.south),
    east: Math.min(a.east, b.east),
    north: Math.min(a.north, b.north),
  };
}

/** @param {Box} box @param {number} by @returns {Box} */
export function grown({ west, south, east, north }, by) {
  return { west: west - by, south: south - by, east: east + by, north: north + by };
}

/** @param {Point[]} points @returns {Box} */
export function boxRound(points) {
  const box = { west: Infinity, south: Infinity, east: -Infinity, north: -Infinity };
  for (const [x, y] of points) {
    [box.west, box.east] = [Math.min(box.west, x), Math.max(box.east, x)];
    [box.south, box.north] = [Math.min(box.south, y), Math.max(box.north, y)];
  }
  return box;
}
