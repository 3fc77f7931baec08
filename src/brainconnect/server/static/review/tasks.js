// Turns the ids in the server's inbox into tasks: documents, proposals, re-checks, contradictions.

const CONTRADICTION_GROUP = {
  key: "contradictions",
  title: "Contradictions",
  detail: "out of recall until settled",
};
const RIVALS_GROUP = { key: "rivals", title: "Rivals", detail: "recalled together until settled" };
const RECHECK_GROUP = { key: "rechecks", title: "To re-check", detail: "still recalled" };

/**
 * Returns the key that identifies a task among those of every type.
 * @param {Task["type"]} type
 * @param {number | string} id
 */
export const taskKey = (type, id) => `${type}-${id}`;

/**
 * Returns whether a task can be decided on together with others.
 * @param {Task} task
 */
export const isSelectable = (task) => task.type !== "contradiction" && task.type !== "rivals";

/**
 * Returns whether a task is about a whole document.
 * @param {Task} task
 * @returns {task is DocumentTask}
 */
export const isDocument = (task) => task.type === "document";

/**
 * Returns a task with no twins folded into it.
 * @type {(type: Task["type"], id: number, group: TaskGroup, entries?: number[]) => Task}
 */
const createTask = (type, id, group, entries = [id]) => ({
  key: taskKey(type, id),
  type,
  id,
  group,
  entries,
  twins: [],
});

/**
 * Returns a task for each proposal, sorted by group and then by id.
 * An edit changes an entry's id, author or scope, but must not take the reviewer elsewhere, so an
 * edited entry is grouped and sorted as its original was.
 * @param {Api["Inbox"]} inbox
 * @param {Map<number, Task>} originalTasks For each edited entry, the task whose place it keeps.
 */
export function proposalTasks(inbox, originalTasks) {
  const proposals = inbox.groups.flatMap(({ scope, source, author, entries }) => {
    const detail = `${source} · ${author}`;
    const group = { key: [scope, source, author].join("\n"), title: scope, detail };
    return entries.map((id) => ({ id, position: originalTasks.get(id) ?? { id, group } }));
  });
  proposals.sort(({ position: a }, { position: b }) => {
    if (a.group.key === b.group.key) return a.id - b.id;
    return a.group.key < b.group.key ? -1 : 1;
  });
  return proposals.map(({ id, position }) => createTask("proposal", id, position.group));
}

/**
 * Returns a task for each waiting document, in one group for each scope.
 * A document's id changes with its text, so the key is made from its name: the reviewer's place and
 * selection then outlast a change. Checkouts that differ can bring several versions of one name.
 * @param {Api["WaitingDocument"][]} documents
 * @returns {DocumentTask[]}
 */
export function documentTasks(documents) {
  const versionsByName = Map.groupBy(documents, ({ scope, name }) => `${scope}\n${name}`);
  return [...versionsByName].flatMap(([name, versions]) =>
    versions.map((document, index) => {
      // The line end sorts these groups before those of the proposals.
      const group = { key: `\n${document.scope}`, title: document.scope, detail: "documents" };
      const key = taskKey("document", `${name}\n${index}`);
      return { ...createTask("document", 0, group, []), key, document };
    }),
  );
}

/**
 * Returns the inbox's tasks by group. A document stands in for its passages, unless it is the
 * opened one: then they follow it, in the file's order.
 * @param {DocumentTask[]} documents
 * @param {Task[]} proposals
 * @param {string} openedKey
 */
export function inboxTasks(documents, proposals, openedKey) {
  const passageIds = new Set(documents.flatMap(({ document }) => document.passages));
  const pendingIds = new Set(proposals.map(({ id }) => id));
  /** @type {(task: DocumentTask) => Task[]} */
  const passageTasks = ({ document, group }) =>
    document.passages
      .filter((id) => pendingIds.has(id))
      .map((id) => ({ ...createTask("proposal", id, group), isNested: true }));
  const tasks = [
    ...documents.flatMap((task) => (task.key === openedKey ? [task, ...passageTasks(task)] : task)),
    ...proposals.filter(({ id }) => !passageIds.has(id)),
  ];
  const tasksByGroup = Map.groupBy(tasks, (task) => task.group.key);
  return [...tasksByGroup.keys()].sort().flatMap((key) => tasksByGroup.get(key) ?? []);
}

/**
 * Returns a task for each open contradiction, each fact to check again, and each pair of rivals.
 * @param {Api["Inbox"]} inbox
 */
export function disputeTasks(inbox) {
  const contradictions = inbox.contradictions.map(({ id, claim_a, claim_b }) =>
    createTask("contradiction", id, CONTRADICTION_GROUP, [claim_a, claim_b]),
  );
  const rechecks = inbox.rechecks.map((id) => createTask("recheck", id, RECHECK_GROUP));
  const rivals = (inbox.rivals ?? []).map(({ older, newer }) => ({
    ...createTask("rivals", newer, RIVALS_GROUP, [older, newer]),
    key: taskKey("rivals", `${older}-${newer}`),
  }));
  return [...contradictions, ...rechecks, ...rivals];
}

/**
 * Returns the tasks with each proposal's twins (its duplicates) put under it and out of the list.
 * @param {Task[]} tasks
 * @param {(id: number) => Api["Peer"][]} twinsOf
 * @param {number[]} foldableIds The entries that may have twins, or be folded as one.
 */
export function foldTwins(tasks, twinsOf, foldableIds) {
  const available = new Set(foldableIds);
  const foldedIds = new Set();
  const result = [];
  for (const task of tasks) {
    if (foldedIds.has(task.id)) continue;
    const candidates = available.has(task.id) ? twinsOf(task.id) : [];
    available.delete(task.id);
    const twins = [];
    for (const twin of candidates) {
      if (!available.has(twin.id)) continue;
      available.delete(twin.id);
      foldedIds.add(twin.id);
      twins.push(twin);
    }
    result.push({ ...task, twins });
  }
  return result;
}
