// Calls to the server, whose messages are the API's own in protobuf's JSON form.

import { notify } from "./dom.js";
import { signIn, token } from "./token.js";
import { capitalised } from "./words.js";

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
 * @typedef {{query?: Record<string, string>, signal?: AbortSignal}} CallOptions
 */

export const WORKING = { working: true };
const MOST_ATTEMPTS = 20;
// The server gives up after 30 s, so only a frozen one takes longer.
const TIMEOUT_MS = 35_000;

export class Refusal extends Error {
  /** @param {number} status @param {string} text */
  constructor(status, text) {
    super(text);
    this.status = status;
  }
}

/** @param {number} ms @returns {Promise<void>} */
export function sleep(ms) {
  return new Promise((wake) => setTimeout(wake, ms));
}

/**
 * It waits out a busy server, and asks for a token whenever one is wanted.
 * @param {string} method @param {object} request @param {CallOptions} options
 * @returns {Promise<Response>}
 */
export async function post(method, request, { query, signal } = {}) {
  for (let attempt = 1; ; ++attempt) {
    const sent = token();
    const reply = await fetch(`console/${method}?${new URLSearchParams(query)}`, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        ...(sent ? { Authorization: `Bearer ${sent}` } : {}),
      },
      body: JSON.stringify(request),
      signal: abortedBy(signal, TIMEOUT_MS),
      keepalive: method === "Cancel",
    }).catch(() => {
      throw new Refusal(0, "the server cannot be reached");
    });
    if (reply.ok) return reply;
    const text = await reply.text();
    if (reply.status === 401) {
      if (sent !== token()) continue;
      notify(sent ? capitalised(text) : "");
      await signIn();
      notify("");
    } else if (text.startsWith("the server is busy") && attempt < MOST_ATTEMPTS) {
      await sleep(200);
    } else {
      throw new Refusal(reply.status, text);
    }
  }
}

/** @param {AbortSignal | undefined} signal @param {number} ms @returns {AbortSignal} */
export function abortedBy(signal, ms) {
  const either = new AbortController();
  if (signal?.aborted) either.abort();
  signal?.addEventListener("abort", () => either.abort());
  setTimeout(() => either.abort(), ms);
  return either.signal;
}

/**
 * @template Reply @param {string} method @param {object} request @param {CallOptions} [options]
 * @returns {Promise<Reply>}
 */
export async function ask(method, request, options) {
  return (await post(method, request, options)).json();
}

/** @param {unknown} error @returns {string} */
export function causeOf(error) {
  return capitalised(error instanceof Error ? error.message : String(error));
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
