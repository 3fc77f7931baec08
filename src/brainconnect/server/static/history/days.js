// Puts things under the days on which they happened, in the user's time zone.

/**
 * Formats a timestamp's time of day, as in "14:05".
 * @param {string} timestamp
 */
export const formatTime = (timestamp) =>
  new Date(timestamp).toLocaleTimeString("en-GB", { timeStyle: "short" });

/**
 * Returns each day's name with its items, in their order.
 * @template {{at: string}} Item
 * @param {Item[]} items
 */
export const groupByDay = (items) => [
  ...Map.groupBy(items, ({ at }) =>
    new Date(at).toLocaleDateString("en-GB", { dateStyle: "full" }),
  ),
];
