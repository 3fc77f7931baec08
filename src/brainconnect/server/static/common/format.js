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

/** @param {string} moment */
const isUtcMidnight = (moment) => moment.endsWith("T00:00:00Z");

/**
 * The reader's own day. A file's bare date, which is kept as UTC, stays that date.
 * @param {string} moment
 */
export function day(moment) {
  const timeZone = isUtcMidnight(moment) ? "UTC" : undefined;
  return new Date(moment).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone });
}

/**
 * The moment at which a date input's day begins for the reader.
 * @param {string} date
 */
export function startOfDay(date) {
  const start = new Date(`${date}T00:00`);
  // In some zones the calendar's first day begins before year 1. The server refuses a non-date.
  return start.getUTCFullYear() >= 1 ? start.toISOString() : date;
}

/**
 * A start or an end of validity: a bare date only if it begins one of the reader's days.
 * @param {string} moment
 */
function boundary(moment) {
  const time = new Date(moment).toLocaleTimeString("en-GB", { timeStyle: "short" });
  if (time === "00:00") return day(moment);
  return isUtcMidnight(moment) ? `${day(moment)} UTC` : `${day(moment)}, ${time}`;
}

/** @param {{valid_from?: string | null, valid_until?: string | null}} entry */
export function period({ valid_from: from, valid_until: until }) {
  const isExpired = until && Date.parse(until) <= Date.now();
  return [
    from && `from ${boundary(from)}`,
    until && `until ${boundary(until)}`,
    isExpired && "(expired)",
  ]
    .filter(Boolean)
    .join(" ");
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
