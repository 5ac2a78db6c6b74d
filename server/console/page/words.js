// Numbers and the API's names, as people read them.

/** @param {number} value @returns {string} */
function threeFigures(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 3 });
}

/** @param {number | string} metres @returns {string} */
export function length(metres) {
  const value = Math.round(Number(metres) * 100) / 100;
  if (Number.isNaN(value)) return "not known";
  return Math.abs(value) < 1000 ? `${threeFigures(value)} m` : `${threeFigures(value / 1000)} km`;
}

/** @param {number | string} metres @returns {string} */
export function height(metres) {
  return `${(Math.round(Number(metres)) + 0).toLocaleString("en")} m`;
}

/** @param {number | string} seconds @returns {string} */
export function duration(seconds) {
  const value = Number(seconds);
  if (value < 1) return `${threeFigures(value * 1000)} ms`;
  if (value < 120) return `${threeFigures(value)} s`;
  const minutes = Math.round(value / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} value @returns {string} */
export function count(value) {
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

/** @param {number} share @returns {string} */
export function percent(share) {
  return share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 3 });
}

/** @param {number} squareMetres @returns {string} */
export function area(squareMetres) {
  return squareMetres < 1e5
    ? `${threeFigures(squareMetres)} m²`
    : `${threeFigures(squareMetres / 1e6)} km²`;
}

/**
 * SIGHT_STATUS_NO_DATA is "no data".
 * @param {string} constant @returns {string}
 */
export function word(constant) {
  return constant
    .replace(/^(\w+?_(STATUS|CLASS|SHAPE)|CAUSE)_/, "")
    .replaceAll("_", " ")
    .toLowerCase();
}

/** @param {string} text @returns {string} */
export function capitalised(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * The largest of 1, 2 or 5 times a power of ten that is no more than `most`.
 * @param {number} most @returns {number}
 */
export function roundStep(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((times) => times * power <= most) ?? 1);
}
