// Sends a reviewer's decisions to the server, and words the notice that reports each.
// A decision carries its card's seal. If the entry has changed since, the server holds it back.

import { callOperation, errorMessage } from "../common/api.js";
import { formatCount } from "../common/format.js";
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
  return reviewSession.submit(tasks, async () => {
    const { decision, entries } = await callOperation("decide", { decisions, note });
    const heldReasons = new Map();
    let clearedTwins = 0;
    for (const [index, entry] of entries.entries()) {
      if (entry.held) heldReasons.set(items[index].task?.key, entry.held);
      else clearedTwins += decisions[index].twins?.length ?? 0;
    }
    const summary = summariseDecision(decisions[0].action, entries, clearedTwins);
    return { decision, heldReasons, summary };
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
 * Saves an edit and returns the edited entry's id, or throws an error for the form to show.
 * @param {TaskCard} item
 * @param {Omit<Verdict, "action">} fields
 */
export async function saveEdit({ task, card }, fields) {
  let failure = null;
  let id = card.entry.id;
  const decisions = /** @type {Api["Decision"]} */ ({
    ref: id,
    seal: card.seal,
    action: "edit",
    ...fields,
  });
  async function send() {
    try {
      const { decision, entries } = await callOperation("decide", { decisions });
      if (entries[0].held) throw new Error(entries[0].held);
      id = parseEntryId(entries[0].id);
      const { originalTasks } = reviewSession;
      if (task) originalTasks.set(id, originalTasks.get(task.id) ?? task);
      return { decision, summary: summariseDecision("edit", entries) };
    } catch (error) {
      // The form shows the error, so the empty summary keeps it out of a notice.
      failure = error;
      return { decision: null, summary: "" };
    }
  }
  await reviewSession.submit(task ? [task] : [], send, { keepInList: true });
  if (failure) throw failure;
  if (task?.type === "proposal")
    reviewSession.goToTask(reviewSession.inbox, taskKey("proposal", id));
  return id;
}

/**
 * Adds or removes an anchor. The entry keeps its place in the list.
 * @param {TaskCard} item
 * @param {"anchor" | "unanchor"} action
 * @param {string} name
 */
export function changeAnchor({ task, card }, action, name) {
  const decisions = { ref: card.entry.id, seal: card.seal, action, anchors: [name] };
  const send = async () => {
    const { decision, entries } = await callOperation("decide", { decisions });
    return { decision, summary: summariseDecision(action, entries) };
  };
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
    const { decision } = await callOperation("resolve", {
      contradiction: task.id,
      keep,
      keep_both: !keep,
      seals,
    });
    return { decision, summary: keep ? `Kept claim_${keep}.` : "Kept both." };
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
    const { decision } = await callOperation("settle", answer);
    return { decision, summary: keep ? `Kept claim_${keep}.` : "Kept both." };
  });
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
      const ruling = await callOperation("decide_documents", { documents, action, note });
      return { decision: ruling.decision, summary: summariseDocuments(tasks, action, ruling) };
    } catch (error) {
      // Alone, a document is marked "Look again". Of several, only one that has changed is.
      if (tasks.length === 1) throw error;
      return { decision: null, summary: `Not saved. ${errorMessage(error)}` };
    }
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
function summariseDecision(action, entries, clearedTwins = 0) {
  const done = entries.filter((entry) => !entry.held);
  const held = entries.filter((entry) => entry.held);
  const sentences = [];
  if (done.length > 0) sentences.push(describeDone(action, done, clearedTwins));

  const [firstWarning] = done.flatMap((entry) => entry.warnings ?? []);
  if (firstWarning) sentences.push(firstWarning);
  const isDisputed = done.some((entry) => entry.status === "promoted" && !entry.trusted);
  if (action === "promote" && isDisputed) sentences.push("A contradiction is open.");

  if (held.length === 1) sentences.push(`Not done: ${held[0].held}`);
  if (held.length > 1) sentences.push(`${held.length} need another look, and stay in the list.`);
  return sentences.join(" ");
}

/**
 * Returns a sentence such as "Promoted claim_7, replacing claim_3, and cleared 2 duplicates."
 * @param {Verdict["action"]} action
 * @param {Api["Decided"][]} done
 * @param {number} clearedTwins
 */
function describeDone(action, done, clearedTwins) {
  const isSingle = done.length === 1;
  const subject = isSingle ? done[0].id : formatCount(done.length, "entry", "entries");
  const clauses = [`${PAST_TENSE[action]} ${subject}`];
  const replaced = done.flatMap((entry) => entry.supersedes ?? []);
  if (action === "promote" && isSingle && replaced.length > 0) {
    clauses.push(`replacing ${replaced.join(", ")}`);
  }
  if (clearedTwins > 0) clauses.push(`and cleared ${formatCount(clearedTwins, "duplicate")}`);
  return `${clauses.join(", ")}.`;
}
