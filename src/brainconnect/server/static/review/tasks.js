// Turns the ids in the server's inbox into tasks: documents, proposals, re-checks, contradictions.

const CONTRADICTION_GROUP = {
  key: "contradictions",
  title: "Contradictions",
  detail: "out of recall until settled",
};
const RIVALS_GROUP = { key: "rivals", title: "Rivals", detail: "recalled together until settled" };
const RECHECK_GROUP = { key: "rechecks", title: "To re-check", detail: "may no longer hold" };
export const NEEDED_GROUP = { key: "needed", title: "Needed", detail: "the most needed first" };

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
 * Returns whether a task is among those that come first because they were needed.
 * @param {Task} task
 */
export const isNeeded = (task) => task.group === NEEDED_GROUP;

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
 * Returns a task for each proposal, sorted by group and then by id. The needed ones are one group.
 * An edit changes an entry's id, author or scope, but must not take the reviewer elsewhere, so an
 * edited entry is grouped and sorted as its original was.
 * @param {Api["Inbox"]} inbox
 * @param {Map<number, Task>} originalTasks For each edited entry, the task whose place it keeps.
 */
export function proposalTasks(inbox, originalTasks) {
  const needRanks = new Map(inbox.needed?.map((id, rank) => [id, rank]));
  const proposals = inbox.groups.flatMap(({ scope, source, author, entries }) => {
    const detail = `${source} · ${author}`;
    const group = { key: [scope, source, author].join("\n"), title: scope, detail };
    return entries.map((id) => {
      const needRank = needRanks.get(id);
      const own = { id, needRank, group: needRank === undefined ? group : NEEDED_GROUP };
      return { id, position: originalTasks.get(id) ?? own };
    });
  });
  proposals.sort(({ position: a }, { position: b }) => compareGroups(a, b) || a.id - b.id);
  return proposals.map(({ id, position: { group, needRank } }) => ({
    ...createTask("proposal", id, group),
    needRank,
  }));
}

/**
 * Compares two tasks by the keys of their groups, for sorting.
 * @type {(a: {group: TaskGroup}, b: {group: TaskGroup}) => number}
 */
const compareGroups = ({ group: a }, { group: b }) => Number(a.key > b.key) - Number(a.key < b.key);

/**
 * Returns a task for each waiting document, in one group for each scope unless it is needed.
 * A document's id changes with its text, so the key is made from its name: the reviewer's place and
 * selection then outlast a change. Checkouts that differ can bring several versions of one name.
 * @param {Api["WaitingDocument"][]} documents
 * @returns {DocumentTask[]}
 */
export function documentTasks(documents) {
  const versionsByName = Map.groupBy(documents, ({ scope, name }) => `${scope}\n${name}`);
  return [...versionsByName].flatMap(([name, versions]) =>
    versions.map((document, index) => {
      const { scope, need } = document;
      const group = need ? NEEDED_GROUP : { key: scope, title: scope, detail: "documents" };
      const key = taskKey("document", `${name}\n${index}`);
      return { ...createTask("document", 0, group, []), key, document };
    }),
  );
}

/**
 * Returns the inbox's tasks as `brainconnect review` orders them: the needed ones, then the other
 * documents, then the other proposals. A document stands in for its passages, unless it is the
 * opened one: then they follow it, in the file's order.
 * @param {DocumentTask[]} documents
 * @param {Task[]} proposals
 * @param {string} openedKey
 */
export function inboxTasks(documents, proposals, openedKey) {
  const passageIds = new Set(documents.flatMap(({ document }) => document.passages));
  const needRanks = new Map(proposals.map(({ id, needRank }) => [id, needRank]));
  /** @type {(task: DocumentTask) => Task[]} */
  const passageTasks = ({ document, group }) =>
    document.passages
      .filter((id) => needRanks.has(id))
      .map((id) => ({ ...createTask("proposal", id, group), isNested: true }));
  const tasks = [
    ...documents
      .map((task) => ({ ...task, needRank: rankDocument(task.document, needRanks) }))
      .sort(compareGroups),
    ...proposals.filter(({ id }) => !passageIds.has(id)),
  ];
  const needed = tasks.filter(isNeeded).sort((a, b) => (a.needRank ?? 0) - (b.needRank ?? 0));
  return [...needed, ...tasks.filter((task) => !isNeeded(task))].flatMap((task) =>
    isDocument(task) && task.key === openedKey ? [task, ...passageTasks(task)] : task,
  );
}

/**
 * Returns a document's place among what is needed: that of its most needed passage, or the very
 * first if it takes trusted text back.
 * @param {Api["WaitingDocument"]} document
 * @param {Map<number, number | undefined>} needRanks
 */
function rankDocument({ removed, passages, held }, needRanks) {
  if (removed.length > 0) return -1;
  const ranks = [...passages, ...held].flatMap((id) => needRanks.get(id) ?? []);
  return ranks.reduce((best, rank) => Math.min(best, rank), Number.MAX_SAFE_INTEGER);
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
