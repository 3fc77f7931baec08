// What can be done about a task, and the decision that each choice sends.

import { call } from "../common/api.js";
import { counted } from "../common/format.js";
import { idOf } from "../common/route.js";
import { sitting } from "./sitting.js";
import { keyOf } from "./tasks.js";

/** @typedef {Omit<Api["Decision"], "ref" | "seal">} Verdict */
/** @typedef {{task?: Task, card: Api["Card"]}} Shown */
/** @typedef {(dialog: "edit" | "reason") => void} Open */

const DONE = {
  promote: "Promoted",
  reject: "Rejected",
  archive: "Archived",
  confirm: "Confirmed",
  edit: "Edited",
  anchor: "Anchored",
  unanchor: "Removed an anchor from",
};
const QUARANTINED = "It is quarantined. Reject it, edit it, or override that at the command line.";

/**
 * The facts that stand in a proposal's way. Those that promoting it retires do not.
 * @param {Api["Card"]} card
 */
export const rivals = ({ entry }) => entry.conflicts.filter((fact) => !fact.retired_by);

/** @param {Api["Candidate"]} entry */
export const retiredBy = (entry) => entry.conflicts.filter((fact) => fact.retired_by);

/** @param {Api["Card"]} card */
export const opponents = (card) => card.opponents.filter(({ id }) => sitting.pending.has(id));

/** @param {Api["Card"]} card */
export const neighbours = ({ entry }) => [
  ...entry.conflicts,
  ...entry.duplicates,
  ...entry.related,
];

/**
 * @param {Shown[]} shown
 * @param {(card: Api["Card"]) => Verdict} verdictOn
 * @param {string} [note]
 */
export function decide(shown, verdictOn, note) {
  const decisions = shown.map(({ task, card }) => ({
    ref: card.entry.id,
    seal: card.seal,
    twins: task?.twins.map((twin) => twin.id),
    ...verdictOn(card),
  }));
  return sitting.write(
    shown.flatMap(({ task }) => task ?? []),
    async () => {
      const { decision, entries } = await call("decide", { decisions, note });
      const held = new Map();
      for (const [index, one] of entries.entries())
        if (one.held) held.set(shown[index].task?.key, one.held);
      const twins = decisions.flatMap((one, index) =>
        entries[index].held ? [] : (one.twins ?? []),
      );
      return { decision, held, summary: summary(decisions[0].action, entries, twins.length) };
    },
  );
}

/** @param {Verdict["action"]} action @param {Api["Decided"][]} entries @param {number} twins */
function summary(action, entries, twins) {
  const [done, left] = [entries.filter((one) => !one.held), entries.filter((one) => one.held)];
  const replaced = done.flatMap((one) => one.supersedes ?? []);
  const what = [
    `${DONE[action]} ${done.length === 1 ? done[0].id : counted(done.length, "entry", "entries")}`,
    action === "promote" &&
      done.length === 1 &&
      replaced.length &&
      `replacing ${replaced.join(", ")}`,
    twins && `and cleared ${counted(twins, "duplicate")}`,
  ];
  return [
    done.length && `${what.filter(Boolean).join(", ")}.`,
    ...done.flatMap((one) => one.warnings ?? []).slice(0, 1),
    action === "promote" &&
      done.some((one) => one.status === "promoted" && !one.trusted) &&
      "A contradiction is open.",
    left.length === 1
      ? `Not done: ${left[0].held}`
      : left.length && `${left.length} need another look, and stay in the list.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * Every conflict on the card that is not replaced is kept.
 * @param {Api["Card"]} card @param {string[]} replaced
 * @returns {Verdict}
 */
function promotion(card, replaced) {
  const keeps = rivals(card)
    .map(({ id }) => id)
    .filter((id) => !replaced.includes(id));
  const supersedes = [...new Set([...replaced, ...retiredBy(card.entry).map(({ id }) => id)])];
  return { action: "promote", supersedes, keeps };
}

/**
 * Resolves to the edited entry's id, or fails with what to show in the form.
 * @param {Shown} shown @param {Omit<Verdict, "action">} fields
 */
export async function edit({ task, card }, fields) {
  let problem = null;
  let id = card.entry.id;
  await sitting.write(
    task ? [task] : [],
    async () => {
      try {
        const decisions = /** @type {Api["Decision"]} */ ({
          ref: id,
          seal: card.seal,
          action: "edit",
          ...fields,
        });
        const { decision, entries } = await call("decide", { decisions });
        if (entries[0].held) throw new Error(entries[0].held);
        id = idOf(entries[0].id);
        if (task) sitting.rewritten.set(id, sitting.rewritten.get(task.id) ?? task);
        return { decision, summary: summary("edit", entries, 0) };
      } catch (error) {
        problem = error;
        return { decision: null, summary: "" };
      }
    },
    true,
  );
  if (problem) throw problem;
  if (task?.type === "proposal") sitting.show(sitting.inbox, keyOf("proposal", id));
  return id;
}

/**
 * Adds or removes an anchor. The entry keeps its place in the list.
 * @param {Shown} shown @param {"anchor" | "unanchor"} action @param {string} name
 */
export function tie({ task, card }, action, name) {
  const decisions = { ref: card.entry.id, seal: card.seal, action, anchors: [name] };
  const send = async () => {
    const { decision, entries } = await call("decide", { decisions });
    return { decision, summary: summary(action, entries, 0) };
  };
  return sitting.write(task ? [task] : [], send, true);
}

/** @param {Shown} shown @returns {Choice} */
function anchoring(shown) {
  const [name] = shown.card.entry.suggested_anchors ?? [];
  const refusal = name ? undefined : "It names no learned code; use `brainconnect anchor`.";
  return { key: "c", label: "", refusal, act: () => tie(shown, "anchor", name) };
}

/** @param {Shown[]} shown @param {Open} open @returns {Choice[]} */
const dismissals = (shown, open) => [
  {
    key: "r",
    label: "Reject",
    tone: "stop",
    act: () => decide(shown, () => ({ action: "reject" })),
  },
  { key: "R", label: "", act: () => open("reason") },
  { key: "a", label: "Archive", act: () => decide(shown, () => ({ action: "archive" })) },
];

/** A choice with no label has a key, and no button in the bar.
 * @param {Shown} shown @param {Open} open @returns {Choice[]}
 */
export function proposalChoices(shown, open) {
  const { card } = shown;
  const refusal = card.entry.quarantined ? QUARANTINED : undefined;
  const promote = (/** @type {string[]} */ replaced) => () =>
    decide([shown], () => promotion(card, replaced));
  const conflicts = rivals(card).map(({ id }) => id);
  const old = conflicts.length ? conflicts : card.entry.duplicates.slice(0, 1).map(({ id }) => id);
  /** @type {Choice[]} */
  const ways = conflicts.length
    ? [
        {
          key: "x",
          label: conflicts.length > 1 ? `Replace ${conflicts.length} old` : "Replace old",
          tone: "go",
          refusal,
          act: promote(old),
        },
        { key: "b", label: "Keep both", refusal, act: promote([]) },
        {
          key: "p",
          label: "",
          refusal: refusal ?? "It conflicts with a fact: replace that (x), or keep both (b).",
          act() {},
        },
      ]
    : [
        {
          key: "p",
          label: card.entry.replaces ? "Promote update" : "Promote",
          tone: "go",
          refusal,
          act: promote([]),
        },
        {
          key: "b",
          label: "",
          refusal: old.length ? refusal : "It conflicts with nothing; promote it with p.",
          act: promote([]),
        },
        {
          key: "x",
          label: old.length ? "Replace old" : "",
          refusal:
            old.length || card.entry.replaces
              ? refusal
              : "No fact conflicts. To replace a related one, press its number.",
          act: promote(old),
        },
      ];
  const byNumber = neighbours(card)
    .slice(0, 9)
    .map(({ id }, index) => ({ key: `${index + 1}`, label: "", refusal, act: promote([id]) }));
  return [
    ...ways,
    ...byNumber,
    ...dismissals([shown], open),
    anchoring(shown),
    { key: "e", label: "Edit", act: () => open("edit") },
  ];
}

/** @param {Shown} shown @param {Open} open @returns {Choice[]} */
export const recheckChoices = (shown, open) => [
  {
    key: "p",
    label: "Still holds",
    tone: "go",
    act: () => decide([shown], () => ({ action: "confirm" })),
  },
  ...dismissals([shown], open),
  anchoring(shown),
  { key: "e", label: "Correct", act: () => open("edit") },
];

/** @param {Task} task @param {string[]} seals @returns {Choice[]} */
export function contradictionChoices(task, seals) {
  const settle = (/** @type {number | undefined} */ keep) => () =>
    sitting.write([task], async () => {
      const { decision } = await call("resolve", {
        contradiction: task.id,
        keep,
        keep_both: !keep,
        seals,
      });
      return { decision, summary: keep ? `Kept claim_${keep}.` : "Kept both." };
    });
  return [
    { key: "1", label: "Keep the first", act: settle(task.entries[0]) },
    { key: "2", label: "Keep the second", act: settle(task.entries[1]) },
    { key: "b", label: "Keep both", act: settle(undefined) },
  ];
}

/** @param {Required<Shown>[]} shown @param {Open} open @returns {Choice[]} */
export function selectionChoices(shown, open) {
  if (shown[0].task.type === "recheck") {
    const act = () => decide(shown, () => ({ action: "confirm" }));
    return [
      { key: "p", label: `${shown.length} still hold`, tone: "go", act },
      ...dismissals(shown, open),
    ];
  }
  const ids = new Set(shown.map(({ task }) => task.id));
  const clear = shown.filter(
    ({ card }) =>
      !card.entry.quarantined &&
      !rivals(card).length &&
      !card.opponents.some(({ id }) => ids.has(id)),
  );
  const act = () => {
    // What is left needs a look of its own, and must not fall to the next key.
    sitting.inbox.selection.clear();
    decide(clear, (card) => promotion(card, []));
  };
  const refusal = clear.length
    ? undefined
    : "Each of these conflicts or is quarantined; decide on them one by one.";
  const count = clear.length < shown.length ? `${clear.length} of ${shown.length}` : clear.length;
  const label = `Promote ${count}`;
  const alone = "That is for one entry at a time; Esc clears the selection.";
  const unfit = ["x", "b", "e"].map((key) => ({ key, label: "", refusal: alone, act() {} }));
  return [{ key: "p", label, tone: "go", refusal, act }, ...dismissals(shown, open), ...unfit];
}
