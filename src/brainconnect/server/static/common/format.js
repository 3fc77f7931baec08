const RELATIVE = new Intl.RelativeTimeFormat("en");
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["year", 31_536_000],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/** @param {number} count @param {string} one */
export const counted = (count, one, many = `${one}s`) =>
  `${number(count)} ${count === 1 ? one : many}`;

/** @param {string} moment */
export function ago(moment) {
  const seconds = (Date.now() - Date.parse(moment)) / 1000;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return unit && length ? RELATIVE.format(-Math.floor(seconds / length), unit) : "just now";
}

/**
 * In UTC, as the ledger keeps it: a date that was given alone must not slip by a day.
 * @param {string} moment
 */
export const day = (moment) =>
  new Date(moment).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });

/** @param {{valid_from?: string | null, valid_until?: string | null}} entry */
export function period({ valid_from: from, valid_until: until }) {
  return [from && `from ${day(from)}`, until && `until ${day(until)}`].filter(Boolean).join(" ");
}

/** @param {string} text @param {number} most */
export function clipped(text, most) {
  const line = text.replace(/\s+/g, " ");
  return line.length <= most ? line : `${line.slice(0, most).toWellFormed().trimEnd()}…`;
}

/** @param {Api["Scope"]} scope */
export const scopeName = ({ scope_type: type, scope_id: id }) => (id ? `${type}:${id}` : type);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
