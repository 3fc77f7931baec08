// The decision about a contradiction, or about two rivals, that neither side holds.

import { changes, nameFact } from "../common/changes.js";
import { reviewSession } from "./session.js";

/**
 * Rejects both facts of a pair in one step, and takes its task off the list.
 * @param {Required<TaskCard>[]} sides
 */
export function rejectBoth(sides) {
  const { task } = sides[0];
  const [first, second] = task.entries;
  const answer = { keep_neither: true, seals: sides.map(({ card }) => card.seal) };
  const names = sides.map(({ card: { entry } }) => `claim_${entry.id} ${nameFact(entry.text)}`);
  const options = {
    describe: () => `Rejected both ${names.join(" and ")}.`,
    taskKeyOf: () => task.key,
  };
  return reviewSession.submit([task], async () => {
    if (task.type === "rivals") await changes.send("settle", { first, second, ...answer }, options);
    else await changes.send("resolve", { contradiction: task.id, ...answer }, options);
    return {};
  });
}
