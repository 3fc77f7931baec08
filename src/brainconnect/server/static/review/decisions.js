// Sends a reviewer's decisions to the server, and words the notice that reports each.
// A decision carries its card's seal. If the entry has changed since, the server holds it back.

import { changes, describeFailure, nameFact } from "../common/changes.js";
import { formatCount } from "../common/format.js";
import { showWarning } from "../common/notices.js";
import { parseEntryId } from "../common/router.js";
import { blockingConflicts, factsRetiredBy } from "./neighbours.js";
import { reviewSession } from "./session.js";
import { taskKey } from "./tasks.js";

/** @typedef {Omit<Api["Decision"], "ref" | "seal">} Verdict */

const PAST_TENSE = {
  promote: "Promoted",
  reject: "Rejected",
  archive: "Archived",
  confirm: "Confirmed",
  edit: "Edited",
  anchor: "Anchored",
  unanchor: "Removed an anchor from",
};

/**
 * Sends one decision about one or more entries, and takes their tasks off the list.
 * @param {TaskCard[]} items
 * @param {(card: Api["Card"]) => Verdict} verdictFor
 * @param {string} [note]
 */
export function sendDecision(items, verdictFor, note) {
  const decisions = items.map(({ task, card }) => ({
    ref: card.entry.id,
    seal: card.seal,
    twins: task?.twins.map((twin) => twin.id),
    ...verdictFor(card),
  }));
  const tasks = items.flatMap(({ task }) => task ?? []);
  /** @param {Api["Ruling"]} ruling */
  function describe({ entries }) {
    const taken = decisions.filter((_, index) => !entries[index].held);
    const clearedTwins = taken.flatMap(({ twins }) => twins ?? []).length;
    return describeDecision(decisions[0].action, entries, clearedTwins);
  }
  /** @param {Api["Ruling"]} ruling */
  const taskKeyOf = ({ entries }) => items.find((_, index) => !entries[index].held)?.task?.key;
  return reviewSession.submit(tasks, async () => {
    const options = { describe, taskKeyOf, size: items.length };
    const { entries } = await changes.send("decide", { decisions, note }, options);
    const heldReasons = new Map();
    for (const [index, { held }] of entries.entries()) {
      if (held) heldReasons.set(items[index].task?.key, held);
    }
    return { heldReasons };
  });
}

/**
 * Sends a decision that needs nothing but the name of its action.
 * @param {TaskCard[]} items
 * @param {"reject" | "archive" | "confirm"} action
 * @param {string} [note]
 */
export function sendAction(items, action, note) {
  return sendDecision(items, () => ({ action }), note);
}

/**
 * Returns the verdict that promotes an entry, replaces these facts and keeps its other conflicts.
 * @param {Api["Card"]} card
 * @param {string[]} replacedIds
 * @returns {Verdict}
 */
export function promotionVerdict(card, replacedIds) {
  const keeps = blockingConflicts(card)
    .map(({ id }) => id)
    .filter((id) => !replacedIds.includes(id));
  const supersedes = [
    ...new Set([...replacedIds, ...factsRetiredBy(card.entry).map(({ id }) => id)]),
  ];
  return { action: "promote", supersedes, keeps };
}

/**
 * Saves an edit, and returns the edited entry, or the unchanged one with why it is `held`.
 * That reason, like a refusal, is for the form to show.
 * @param {TaskCard} item
 * @param {Omit<Verdict, "action">} fields
 */
export async function saveEdit({ task, card }, fields) {
  /** @type {Api["Decision"]} */
  const decisions = { ref: card.entry.id, seal: card.seal, action: "edit", ...fields };
  const { entries } = await changes.send(
    "decide",
    { decisions },
    {
      describe: ({ entries }) => (entries[0].held ? "" : describeDecision("edit", entries)),
      taskKeyOf: () => task?.key,
    },
  );
  const [edited] = entries;
  if (task && !edited.held) {
    const id = parseEntryId(edited.id);
    const { originalTasks } = reviewSession;
    originalTasks.set(id, originalTasks.get(task.id) ?? task);
    reviewSession.heldReasons.delete(task.key);
    await reviewSession.goToTaskWhenListed(
      edited.status === "pending" ? taskKey("proposal", id) : undefined,
    );
  }
  return edited;
}

/**
 * Adds or removes an anchor. The entry keeps its place in the list.
 * @param {TaskCard} item
 * @param {"anchor" | "unanchor"} action
 * @param {string} name
 */
export function changeAnchor({ task, card }, action, name) {
  const decisions = { ref: card.entry.id, seal: card.seal, action, anchors: [name] };
  async function send() {
    await changes.send(
      "decide",
      { decisions },
      {
        describe: ({ entries }) => describeDecision(action, entries),
        taskKeyOf: () => task?.key,
      },
    );
    return {};
  }
  return reviewSession.submit(task ? [task] : [], send, { keepInList: true });
}

/**
 * Settles a contradiction by keeping one of its two entries, or both if `keep` is undefined.
 * @param {Task} task
 * @param {string[]} seals
 * @param {number | undefined} keep
 */
export function resolveContradiction(task, seals, keep) {
  return reviewSession.submit([task], async () => {
    const answer = { contradiction: task.id, keep, keep_both: !keep, seals };
    await changes.send("resolve", answer, pairOptions(task, keep));
    return {};
  });
}

/**
 * Settles two rivals by keeping one of them, or both if `keep` is undefined.
 * @param {Task} task
 * @param {string[]} seals
 * @param {number | undefined} keep
 */
export function settleRivals(task, seals, keep) {
  const [first, second] = task.entries;
  return reviewSession.submit([task], async () => {
    const answer = { first, second, keep, keep_both: !keep, seals };
    await changes.send("settle", answer, pairOptions(task, keep));
    return {};
  });
}

/**
 * Returns how to report a decision about a pair: "Kept", and the one that stays or both.
 * @param {Task} task
 * @param {number | undefined} keep
 */
function pairOptions(task, keep) {
  const names = (keep ? [keep] : task.entries).map(
    (id) => `claim_${id} ${nameFact(reviewSession.cardCache.get(id)?.entry.text ?? "")}`,
  );
  const text = `Kept ${keep ? "" : "both "}${names.join(" and ")}.`;
  return { describe: () => text, taskKeyOf: () => task.key };
}

/**
 * Sends one decision about whole documents, which the server takes for all of them or for none.
 * They stay in the list until it answers, so that after a refusal the reviewer is still on them.
 * @param {DocumentTask[]} tasks
 * @param {"promote" | "reject" | "archive"} action
 * @param {string} [note]
 */
export function decideDocuments(tasks, action, note) {
  const documents = tasks.map(({ document: { id, seal } }) => ({ id, seal }));
  async function send() {
    try {
      await changes.send(
        "decide_documents",
        { documents, action, note },
        {
          describe: (ruling) => summariseDocuments(tasks, action, ruling),
          taskKeyOf: () => tasks[0].key,
          size: tasks.length,
        },
      );
    } catch (error) {
      // Alone, a document is marked "Look again". Of several, only one that has changed is.
      if (tasks.length === 1) throw error;
      showWarning(describeFailure(error));
    }
    return {};
  }
  return reviewSession.submit(tasks, send, { keepInList: true });
}

/**
 * Returns a notice such as "Promoted AGENTS.md: 12 passages, and retired 1."
 * @param {DocumentTask[]} tasks
 * @param {"promote" | "reject" | "archive"} action
 * @param {Api["DocumentRuling"]} ruling
 */
function summariseDocuments(tasks, action, { decided, retired, held = [] }) {
  const { name, is_change: isChange } = tasks[0].document;
  const single = isChange ? `the change to ${name}` : name;
  const subject = tasks.length === 1 ? single : formatCount(tasks.length, "document");
  const counts = [
    decided > 0 && formatCount(decided, "passage"),
    retired > 0 && `${formatCount(retired, "old passage")} retired`,
  ].filter(Boolean);
  const details = counts.length > 0 ? ` (${counts.join(", ")})` : "";
  const sentences = [`${PAST_TENSE[action]} ${subject}${details}.`];
  if (held.length === 1) sentences.push(held[0]);
  if (held.length > 1) sentences.push(`${held.length} passages need a decision of their own.`);
  return sentences.join(" ");
}

/**
 * Returns the notice for a decision: what was done, the first warning, and what was held back.
 * @param {Verdict["action"]} action
 * @param {Api["Decided"][]} entries
 */
function describeDecision(action, entries, clearedTwins = 0) {
  const done = entries.filter((entry) => !entry.held);
  const held = entries.filter((entry) => entry.held);
  const sentences = [];
  if (done.length > 0) sentences.push(describeDone(action, done, clearedTwins));

  const [firstWarning] = done.flatMap((entry) => entry.warnings ?? []);
  if (firstWarning) sentences.push(firstWarning);
  const isDisputed = done.some((entry) => entry.status === "promoted" && !entry.trusted);
  if (["promote", "edit"].includes(action) && isDisputed)
    sentences.push("A contradiction is open.");

  if (held.length === 1) sentences.push(`Not done: ${held[0].held}`);
  if (held.length > 1) sentences.push(`${held.length} need another look, and stay in the list.`);
  return { text: sentences.join(" "), isProblem: held.length > 0 };
}

/**
 * Returns a sentence such as "Promoted claim_7 “The port is 80”, replacing claim_3."
 * @param {Verdict["action"]} action
 * @param {Api["Decided"][]} done
 * @param {number} clearedTwins
 */
function describeDone(action, done, clearedTwins) {
  const [{ id, text, supersedes = [] }] = done;
  const isSingle = done.length === 1;
  const subject = isSingle
    ? `${id} ${nameFact(text)}`
    : `${formatCount(done.length, "entry", "entries")}: ${nameFact(text)} and ${done.length - 1} more`;
  const clauses = [`${PAST_TENSE[action]} ${subject}`];
  if (action === "promote" && isSingle && supersedes.length > 0) {
    clauses.push(`replacing ${supersedes.join(", ")}`);
  }
  if (clearedTwins > 0) clauses.push(`and cleared ${formatCount(clearedTwins, "duplicate")}`);
  return `${clauses.join(", ")}.`;
}
