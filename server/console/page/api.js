// Calls to the server, whose messages are the API's own in protobuf's JSON form.

/**
 * @typedef {[number, number]} Point in the working frame
 * @typedef {{west: number, south: number, east: number, north: number}} Box
 * @typedef {(number | string)[]} Numbers JSON has NaN as a string
 * @typedef {{x: Numbers, y: Numbers, z: Numbers}} Points
 * @typedef {{crsName: string, minX: number, minY: number, maxX: number, maxY: number}} Extent
 * @typedef {object} Terrain
 * @property {Extent} sourceExtent
 * @property {Extent} workingExtent
 * @property {Extent} [lonLatExtent]
 * @property {number} spacingXM
 * @property {number} spacingYM
 * @property {{spacingXM: number, spacingYM: number}[]} sheets finest first
 * @property {number} firstPostXM
 * @property {number} firstPostYM
 * @property {number} minElevationM
 * @property {number} maxElevationM
 * @property {{featureClass: string, count: string}[]} features
 * @typedef {object} Info
 * @property {string} terrainHash
 * @property {Terrain} terrain
 * @property {{kind: string}} culler
 * @property {{maxItems: string, maxViewshedCells: string}} limits
 */

export const WORKING = { working: true };
const TOKEN_KEY = "ridgeline-token";
const MOST_ATTEMPTS = 20;

export class Refusal extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/**
 * It is kept only as long as the tab.
 * @param {string} token
 */
export function setToken(token) {
  sessionStorage.setItem(TOKEN_KEY, token.trim().replace(/[^!-~]/g, "?"));
}

/** @param {number} ms @returns {Promise<void>} */
export function sleep(ms) {
  return new Promise((wake) => setTimeout(wake, ms));
}

/** @param {string} method @param {object} request @returns {Promise<Response>} */
export async function post(method, request) {
  const token = sessionStorage.getItem(TOKEN_KEY);
  for (let attempt = 1; ; ++attempt) {
    const reply = await fetch(`console/${method}`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(token ? { Authorization: `Bearer ${token}` } : {}),
      },
      body: JSON.stringify(request),
    }).catch(() => {
      throw new Refusal(0, "the server cannot be reached");
    });
    if (reply.ok) return reply;
    const text = await reply.text();
    if (!text.startsWith("the server is busy") || attempt === MOST_ATTEMPTS) {
      throw new Refusal(reply.status, text);
    }
    await sleep(200);
  }
}

/** @template Reply @param {string} method @param {object} request @returns {Promise<Reply>} */
export async function ask(method, request) {
  return (await post(method, request)).json();
}

/** @param {Point[]} points @param {number} z @returns {Points} */
export function toPoints(points, z) {
  return { x: points.map((p) => p[0]), y: points.map((p) => p[1]), z: points.map(() => z) };
}

/** @param {Points} points @returns {Point[]} */
export function fromPoints(points) {
  return points.x.map((x, i) => [Number(x), Number(points.y[i])]);
}

/** @param {Extent} extent @returns {Box} */
export function boxOf(extent) {
  return { west: extent.minX, south: extent.minY, east: extent.maxX, north: extent.maxY };
}
