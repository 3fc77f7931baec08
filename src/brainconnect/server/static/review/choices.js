// The buttons and keys that are offered for each type of task.

import {
  changeAnchor,
  promotionVerdict,
  resolveContradiction,
  sendAction,
  sendDecision,
  settleRivals,
} from "./decisions.js";
import {
  blockingConflicts,
  NUMBER_KEY_COUNT,
  nearestFacts,
  suspectedConflicts,
} from "./neighbours.js";
import { reviewSession } from "./session.js";

/** @typedef {(dialog: "edit" | "reason") => void} OpenDialog */

const QUARANTINED = "It is quarantined. Reject it, edit it, or override that at the command line.";

/**
 * Returns the choices for the current task or for the selection.
 * @param {Required<TaskCard>[]} items
 * @param {boolean} isSelection
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
export function choicesFor(items, isSelection, openDialog) {
  const { type } = items[0].task;
  if (isSelection && type === "recheck") return selectedRecheckChoices(items, openDialog);
  if (isSelection) return selectedProposalChoices(items, openDialog);
  if (type === "contradiction") return contradictionChoices(items);
  if (type === "rivals") return rivalChoices(items);
  if (type === "recheck") return recheckChoices(items[0], openDialog);
  return proposalChoices(items[0], openDialog);
}

/**
 * Returns the choices for one proposal. A quarantined one cannot be promoted in any way.
 * @param {TaskCard} item
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function proposalChoices(item, openDialog) {
  const refusal = item.card.entry.quarantined ? QUARANTINED : undefined;
  const hasConflicts = blockingConflicts(item.card).length > 0;
  const numberedFacts = nearestFacts(item.card).slice(0, NUMBER_KEY_COUNT);
  return [
    ...(hasConflicts ? conflictChoices(item, refusal) : promoteChoices(item, refusal)),
    ...numberedFacts.map(({ id }, index) => ({
      key: `${index + 1}`,
      refusal,
      run: () => promote(item, [id]),
    })),
    ...rejectAndArchiveChoices([item], openDialog),
    anchorChoice(item),
    { key: "e", label: "Edit", run: () => openDialog("edit") },
  ];
}

/**
 * Returns the ways to promote a proposal that conflicts with facts: replace them, or keep both.
 * @param {TaskCard} item
 * @param {string | undefined} refusal
 * @returns {Choice[]}
 */
function conflictChoices(item, refusal) {
  const conflictIds = blockingConflicts(item.card).map(({ id }) => id);
  const label = conflictIds.length > 1 ? `Replace ${conflictIds.length} old` : "Replace old";
  return [
    { key: "x", label, tone: "primary", refusal, run: () => promote(item, conflictIds) },
    { key: "b", label: "Keep both", refusal, run: () => promote(item, []) },
    {
      key: "p",
      refusal: refusal ?? "It conflicts with a fact: replace that (x), or keep both (b).",
    },
  ];
}

/**
 * Returns the ways to promote a proposal that has no certain conflict, but may resemble a fact.
 * @param {TaskCard} item
 * @param {string | undefined} refusal
 * @returns {Choice[]}
 */
function promoteChoices(item, refusal) {
  const { duplicates, replaces } = item.card.entry;
  const run = () => promote(item, []);
  /** @type {Choice} */
  const promoteChoice = {
    key: "p",
    label: replaces ? "Promote update" : "Promote",
    tone: "primary",
    refusal,
    run,
  };
  const suspectedIds = suspectedConflicts(item.card).map(({ id }) => id);
  if (suspectedIds.length > 0) {
    const keepBoth = () =>
      sendDecision([item], (card) => ({ ...promotionVerdict(card, []), keeps: suspectedIds }));
    // Of several, a number picks the one to replace, since the judge may be wrong about the rest.
    const which = suspectedIds.length > 1 ? "Press the number of the fact to replace." : undefined;
    return [
      promoteChoice,
      {
        key: "x",
        label: "Replace old",
        refusal: refusal ?? which,
        run: () => promote(item, suspectedIds),
      },
      { key: "b", label: "Keep both", refusal, run: keepBoth },
    ];
  }
  if (duplicates.length > 0) {
    return [
      promoteChoice,
      { key: "b", refusal, run },
      { key: "x", label: "Replace old", refusal, run: () => promote(item, [duplicates[0].id]) },
    ];
  }
  const nothingToReplace = "No fact conflicts. To replace a related one, press its number.";
  return [
    promoteChoice,
    { key: "b", refusal: "It conflicts with nothing; promote it with p." },
    { key: "x", refusal: replaces ? refusal : nothingToReplace, run },
  ];
}

/**
 * Returns the choices for a trusted fact that is to be checked again.
 * @param {TaskCard} item
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function recheckChoices(item, openDialog) {
  return [
    { key: "p", label: "Still holds", tone: "primary", run: () => sendAction([item], "confirm") },
    ...rejectAndArchiveChoices([item], openDialog),
    anchorChoice(item),
    { key: "e", label: "Correct", run: () => openDialog("edit") },
  ];
}

/**
 * Returns the choices for a contradiction, given its two sides.
 * @param {Required<TaskCard>[]} sides
 * @returns {Choice[]}
 */
function contradictionChoices(sides) {
  const { task } = sides[0];
  const [firstId, secondId] = task.entries;
  const seals = sides.map(({ card }) => card.seal);
  return [
    { key: "1", label: "Keep the first", run: () => resolveContradiction(task, seals, firstId) },
    { key: "2", label: "Keep the second", run: () => resolveContradiction(task, seals, secondId) },
    { key: "b", label: "Keep both", run: () => resolveContradiction(task, seals, undefined) },
  ];
}

/**
 * Returns the choices for two rivals, the older first.
 * @param {Required<TaskCard>[]} sides
 * @returns {Choice[]}
 */
function rivalChoices(sides) {
  const { task } = sides[0];
  const [olderId, newerId] = task.entries;
  const seals = sides.map(({ card }) => card.seal);
  return [
    { key: "1", label: "Older stays", run: () => settleRivals(task, seals, olderId) },
    { key: "2", label: "Newer replaces older", run: () => settleRivals(task, seals, newerId) },
    { key: "b", label: "Both hold", run: () => settleRivals(task, seals, undefined) },
  ];
}

/**
 * Returns the choices for a selection of facts that are to be checked again.
 * @param {TaskCard[]} items
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function selectedRecheckChoices(items, openDialog) {
  const label = `${items.length} still hold`;
  return [
    { key: "p", label, tone: "primary", run: () => sendAction(items, "confirm") },
    ...rejectAndArchiveChoices(items, openDialog),
  ];
}

/**
 * Returns the choices for a selection of proposals.
 * Promoting leaves out any that is quarantined, or conflicts with a fact or another selected one.
 * @param {Required<TaskCard>[]} items
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function selectedProposalChoices(items, openDialog) {
  const selectedIds = new Set(items.map(({ task }) => task.id));
  const promotable = items.filter(
    ({ card }) =>
      !card.entry.quarantined &&
      blockingConflicts(card).length === 0 &&
      !card.opponents.some(({ id }) => selectedIds.has(id)),
  );
  function run() {
    // What is left needs a look of its own, and must not fall to the next key.
    reviewSession.inbox.selectedKeys.clear();
    sendDecision(promotable, (card) => promotionVerdict(card, []));
  }
  const refusal = promotable.length
    ? undefined
    : "Each of these conflicts or is quarantined; decide on them one by one.";
  const count =
    promotable.length < items.length ? `${promotable.length} of ${items.length}` : items.length;
  const oneAtATime = "That is for one entry at a time; Esc clears the selection.";
  return [
    { key: "p", label: `Promote ${count}`, tone: "primary", refusal, run },
    ...rejectAndArchiveChoices(items, openDialog),
    ...["x", "b", "e"].map((key) => ({ key, refusal: oneAtATime })),
  ];
}

/**
 * Returns the choices that reject, reject with a reason, and archive.
 * @param {TaskCard[]} items
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function rejectAndArchiveChoices(items, openDialog) {
  return [
    { key: "r", label: "Reject", tone: "danger", run: () => sendAction(items, "reject") },
    { key: "R", run: () => openDialog("reason") },
    { key: "a", label: "Archive", run: () => sendAction(items, "archive") },
  ];
}

/**
 * Returns the choice that anchors an entry to the first code that is suggested for it.
 * @param {TaskCard} item
 * @returns {Choice}
 */
function anchorChoice(item) {
  const [name] = item.card.entry.suggested_anchors ?? [];
  if (!name) return { key: "c", refusal: "It names no learned code; use `brainconnect anchor`." };
  return { key: "c", run: () => changeAnchor(item, "anchor", name) };
}

/**
 * Promotes one proposal, in place of these facts.
 * @param {TaskCard} item
 * @param {string[]} replacedIds
 */
function promote(item, replacedIds) {
  return sendDecision([item], (card) => promotionVerdict(card, replacedIds));
}
