// The page's address holds the view, the question and the scene, so that it can be shared.

/** As the page was opened. */
export const given = new URLSearchParams(location.hash.slice(1));
/** @type {Map<string, Record<string, string>>} */
const parts = new Map();

/** @param {string} name @returns {number[]} */
export function givenNumbers(name) {
  return (given.get(name) ?? "").split("_").map(Number.parseFloat);
}

/**
 * To the centimetre.
 * @param {number} metres @returns {number}
 */
export function rounded(metres) {
  return Number(metres.toFixed(2));
}

/** @param {string} part @param {Record<string, string>} values in place of its last */
export function remember(part, values) {
  parts.set(part, values);
  const hash = `#${new URLSearchParams(Object.assign({}, ...parts.values()))}`;
  if (hash !== location.hash) history.replaceState(null, "", hash);
}
