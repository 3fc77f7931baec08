// Turns the inbox's ids into things to decide on.

const CONTRADICTIONS = {
  key: "contradictions",
  title: "Contradictions",
  detail: "out of recall until settled",
};
const RECHECKS = { key: "rechecks", title: "To re-check", detail: "still recalled" };

/** @type {(type: Task["type"], id: number, group: Heading, entries?: number[]) => Task} */
const task = (type, id, group, entries = [id]) => ({
  key: keyOf(type, id),
  type,
  id,
  group,
  entries,
  twins: [],
});

/** @param {Task["type"]} type @param {number} id */
export const keyOf = (type, id) => `${type}-${id}`;

/**
 * @param {Api["Inbox"]} inbox
 * @param {Map<number, Task>} rewritten For each edited entry, the task whose place it keeps.
 */
export function proposals(inbox, rewritten) {
  const placed = inbox.groups.flatMap(({ scope, source, author, entries }) => {
    const detail = `${source} · ${author}`;
    const group = { key: [scope, source, author].join("\n"), title: scope, detail };
    return entries.map((id) => ({ id, place: rewritten.get(id) ?? { id, group } }));
  });
  // An edit changes an entry's author or scope, but must not take the reviewer elsewhere.
  placed.sort(({ place: a }, { place: b }) =>
    a.group.key === b.group.key ? a.id - b.id : a.group.key < b.group.key ? -1 : 1,
  );
  return placed.map(({ id, place }) => task("proposal", id, place.group));
}

/** @param {Api["Inbox"]} inbox */
export const disputes = (inbox) => [
  ...inbox.contradictions.map((one) =>
    task("contradiction", one.id, CONTRADICTIONS, [one.claim_a, one.claim_b]),
  ),
  ...inbox.rechecks.map((id) => task("recheck", id, RECHECKS)),
];

/**
 * Puts each proposal's twins under it, and takes them out of the list.
 * @param {Task[]} tasks
 * @param {(id: number) => Api["Peer"][]} twinsOf
 * @param {Set<number>} free The entries that may still be folded. They are taken out as it goes.
 */
export function folded(tasks, twinsOf, free) {
  const taken = new Set();
  return tasks.flatMap((one) => {
    if (taken.has(one.id)) return [];
    const twins = free.delete(one.id) ? twinsOf(one.id).filter((twin) => free.delete(twin.id)) : [];
    for (const twin of twins) taken.add(twin.id);
    return [{ ...one, twins }];
  });
}
