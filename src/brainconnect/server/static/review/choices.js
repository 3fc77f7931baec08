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
  findPromotionObstacle,
  NUMBER_KEY_COUNT,
  nearestFacts,
  suspectedConflicts,
} from "./neighbours.js";
import { describeReadOnly, mayChange } from "./permissions.js";
import { rejectBoth } from "./reject-both.js";
import { reviewSession } from "./session.js";

/** @typedef {(dialog: "edit" | "reason" | "split") => void} OpenDialog */

const CONTRADICTION = {
  settle: resolveContradiction,
  labels: {
    first: "Keep the first",
    second: "Keep the second",
    rejectFirst: "Reject the first",
    both: "Keep both",
  },
};
const RIVALS = {
  settle: settleRivals,
  labels: {
    first: "Older stays",
    second: "Newer replaces older",
    rejectFirst: "Reject the older",
    both: "Both hold",
  },
};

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
  if (type === "contradiction" || type === "rivals") return pairChoices(items);
  if (type === "recheck") return recheckChoices(items[0], openDialog);
  return proposalChoices(items[0], openDialog);
}

/**
 * Returns the choices for one proposal.
 * @param {TaskCard} item
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function proposalChoices(item, openDialog) {
  const hasConflicts = blockingConflicts(item.card).length > 0;
  const numberedFacts = nearestFacts(item.card).slice(0, NUMBER_KEY_COUNT);
  const cannotSplit = item.card.parts?.length ? undefined : "It has no parts to split it into.";
  return [
    ...(hasConflicts ? conflictChoices(item) : promoteChoices(item)),
    ...numberedFacts.map(({ id }, index) => ({ key: `${index + 1}`, ...promotion(item, [id]) })),
    ...rejectAndArchiveChoices([item], openDialog),
    anchorChoice(item),
    { key: "e", label: "Edit", run: () => openDialog("edit") },
    { key: "s", refusal: cannotSplit, run: () => openDialog("split") },
  ];
}

/**
 * Returns the ways to promote a proposal that conflicts with facts: replace them, or keep both.
 * @param {TaskCard} item
 * @returns {Choice[]}
 */
function conflictChoices(item) {
  const conflictIds = blockingConflicts(item.card).map(({ id }) => id);
  const label = conflictIds.length > 1 ? `Replace ${conflictIds.length} old` : "Replace old";
  const whichWay = "It conflicts with a fact: replace that (x), or keep both (b).";
  return [
    { key: "x", label, tone: "primary", ...promotion(item, conflictIds) },
    { key: "b", label: "Keep both", ...promotion(item, []) },
    { key: "p", refusal: findPromotionObstacle(item.card) ?? whichWay },
  ];
}

/**
 * Returns the ways to promote a proposal that has no certain conflict, but may resemble a fact.
 * @param {TaskCard} item
 * @returns {Choice[]}
 */
function promoteChoices(item) {
  const { duplicates, replaces } = item.card.entry;
  const plain = promotion(item, []);
  /** @type {Choice} */
  const promoteChoice = {
    key: "p",
    label: replaces ? "Promote update" : "Promote",
    tone: "primary",
    ...plain,
  };
  const suspectedIds = suspectedConflicts(item.card).map(({ id }) => id);
  if (suspectedIds.length > 0) {
    const keepBoth = () =>
      sendDecision([item], (card) => ({ ...promotionVerdict(card, []), keeps: suspectedIds }));
    // Of several, a number picks the one to replace, since the judge may be wrong about the rest.
    const replacement =
      suspectedIds.length > 1
        ? { refusal: plain.refusal ?? "Press the number of the fact to replace." }
        : promotion(item, suspectedIds);
    return [
      promoteChoice,
      { key: "x", label: "Replace old", ...replacement },
      { key: "b", label: "Keep both", refusal: plain.refusal, run: keepBoth },
    ];
  }
  if (duplicates.length > 0) {
    return [
      promoteChoice,
      { key: "b", ...plain },
      { key: "x", label: "Replace old", ...promotion(item, [duplicates[0].id]) },
    ];
  }
  const nothingToReplace = "No fact conflicts. To replace a related one, press its number.";
  return [
    promoteChoice,
    { key: "b", refusal: "It conflicts with nothing; promote it with p." },
    { key: "x", ...(replaces ? plain : { refusal: nothingToReplace }) },
  ];
}

/**
 * Returns the choices for a trusted fact that is to be checked again.
 * @param {TaskCard} item
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function recheckChoices(item, openDialog) {
  return refuseIfReadOnly(
    [item],
    [
      { key: "p", label: "Still holds", tone: "primary", run: () => sendAction([item], "confirm") },
      ...rejectAndArchiveChoices([item], openDialog),
      anchorChoice(item),
      { key: "e", label: "Correct", run: () => openDialog("edit") },
    ],
  );
}

/**
 * Returns the choices for the two sides of a contradiction, or for two rivals, the older first.
 * @param {Required<TaskCard>[]} sides
 * @returns {Choice[]}
 */
function pairChoices(sides) {
  const [first, second] = sides;
  const { task } = first;
  const { labels, settle } = task.type === "rivals" ? RIVALS : CONTRADICTION;
  const seals = sides.map(({ card }) => card.seal);
  const keep = (/** @type {number | undefined} */ id) => () => settle(task, seals, id);
  // To supersede the first can change the second too, which may not be the reviewer's to change.
  const keepSecond = mayChange(second.card)
    ? { label: labels.second, run: keep(task.entries[1]) }
    : { label: labels.rejectFirst, run: () => sendAction([first], "reject") };
  const isEitherOwn = sides.some(({ card }) => mayChange(card));
  return [
    ...refuseIfReadOnly([second], [{ key: "1", label: labels.first, run: keep(task.entries[0]) }]),
    ...refuseIfReadOnly([first], [{ key: "2", ...keepSecond }]),
    ...refuseIfReadOnly(isEitherOwn ? [] : sides, [
      { key: "b", label: labels.both, run: keep(undefined) },
    ]),
    ...refuseIfReadOnly(sides, [
      { key: "r", label: "Both are wrong", tone: "danger", run: () => rejectBoth(sides) },
    ]),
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
  return refuseIfReadOnly(items, [
    { key: "p", label, tone: "primary", run: () => sendAction(items, "confirm") },
    ...rejectAndArchiveChoices(items, openDialog),
  ]);
}

/**
 * Returns the choices for a selection of proposals.
 * Promoting leaves out any that cannot be promoted, or conflicts with a fact or another selected one.
 * @param {Required<TaskCard>[]} items
 * @param {OpenDialog} openDialog
 * @returns {Choice[]}
 */
function selectedProposalChoices(items, openDialog) {
  const selectedIds = new Set(items.map(({ task }) => task.id));
  const promotable = items.filter(
    ({ card }) =>
      !findPromotionObstacle(card) &&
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
    : "Each of these conflicts or cannot be promoted; decide on them one by one.";
  const count =
    promotable.length < items.length ? `${promotable.length} of ${items.length}` : items.length;
  const oneAtATime = "That is for one entry at a time; Esc clears the selection.";
  return [
    { key: "p", label: `Promote ${count}`, tone: "primary", refusal, run },
    ...rejectAndArchiveChoices(items, openDialog),
    ...["x", "b", "e", "s"].map((key) => ({ key, refusal: oneAtATime })),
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
    { key: "R", label: "Reject with a reason", run: () => openDialog("reason") },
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
 * Returns the part of a choice that promotes a proposal in place of these facts, or refuses to.
 * @param {TaskCard} item
 * @param {string[]} replacedIds
 */
const promotion = (item, replacedIds) => ({
  refusal: findPromotionObstacle(item.card, replacedIds),
  run: () => sendDecision([item], (card) => promotionVerdict(card, replacedIds)),
});

/**
 * Returns choices that change these facts, all refused if the reviewer may not change one of them.
 * @param {TaskCard[]} facts
 * @param {Choice[]} choices
 * @returns {Choice[]}
 */
function refuseIfReadOnly(facts, choices) {
  const scope = facts.find(({ card }) => !mayChange(card))?.card.entry.scope;
  return scope ? choices.map(({ key }) => ({ key, refusal: describeReadOnly(scope) })) : choices;
}
