// Formats numbers, dates and short texts for display.

const RELATIVE_TIME = new Intl.RelativeTimeFormat("en");
/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNIT_SECONDS = [
  ["year", 31_536_000],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

/**
 * Formats a number with thousands separators.
 * @param {number} value
 */
export const formatNumber = (value) => value.toLocaleString("en");

/**
 * Formats a count with its noun, as in "1 fact" or "2 facts".
 * @param {number} count
 * @param {string} singular
 */
export const formatCount = (count, singular, plural = `${singular}s`) =>
  `${formatNumber(count)} ${count === 1 ? singular : plural}`;

/**
 * Formats a past time in the largest unit that fits, as in "3 days ago".
 * @param {string} timestamp
 */
export function formatTimeAgo(timestamp) {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  for (const [unit, unitSeconds] of UNIT_SECONDS) {
    if (seconds >= unitSeconds)
      return RELATIVE_TIME.format(-Math.floor(seconds / unitSeconds), unit);
  }
  return "just now";
}

/**
 * Returns whether a timestamp is midnight in UTC, which is how a bare date is stored.
 * @param {string} timestamp
 */
const isUtcMidnight = (timestamp) => timestamp.endsWith("T00:00:00Z");

/**
 * Formats a timestamp as a day in the user's time zone. A bare date stays that date.
 * @param {string} timestamp
 */
export function formatDay(timestamp) {
  const timeZone = isUtcMidnight(timestamp) ? "UTC" : undefined;
  return new Date(timestamp).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone });
}

/**
 * Returns the timestamp at which a date input's day begins in the user's time zone.
 * @param {string} date
 */
export function startOfDay(date) {
  const start = new Date(`${date}T00:00`);
  // In some zones the calendar's first day begins before year 1. The server refuses a non-date.
  return start.getUTCFullYear() >= 1 ? start.toISOString() : date;
}

/**
 * Returns whether a date input's day is today in the user's time zone.
 * @param {string} date
 */
export const isToday = (date) =>
  new Date(`${date}T00:00`).toDateString() === new Date().toDateString();

/**
 * Formats a start or an end of validity: as a bare date only if it begins one of the user's days.
 * @param {string} timestamp
 */
function formatValidityBound(timestamp) {
  const time = new Date(timestamp).toLocaleTimeString("en-GB", { timeStyle: "short" });
  if (time === "00:00") return formatDay(timestamp);
  return isUtcMidnight(timestamp)
    ? `${formatDay(timestamp)} UTC`
    : `${formatDay(timestamp)}, ${time}`;
}

/**
 * Formats when an entry is valid, as in "from 1 Jan 2026 until 1 Feb 2026 (expired)".
 * @param {{valid_from?: string | null, valid_until?: string | null, status?: string}} entry
 */
export function formatValidity({ valid_from: from, valid_until: until, status }) {
  // A superseded entry ended because it was replaced.
  const isExpired = status !== "superseded" && until && Date.parse(until) <= Date.now();
  return [
    from && `from ${formatValidityBound(from)}`,
    until && `until ${formatValidityBound(until)}`,
    isExpired && "(expired)",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Puts a text on one line, and cuts it with an ellipsis after `maxLength` characters.
 * @param {string} text
 * @param {number} maxLength
 */
export function truncate(text, maxLength) {
  const line = text.replace(/\s+/g, " ");
  return line.length <= maxLength ? line : `${line.slice(0, maxLength).toWellFormed().trimEnd()}…`;
}

/**
 * Formats a scope as a person types it, as in "repo:api".
 * @param {Api["Scope"]} scope
 */
export const formatScope = ({ scope_type: type, scope_id: id }) => (id ? `${type}:${id}` : type);

/**
 * Returns a text with its first letter in upper case.
 * @param {string} text
 */
export const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
