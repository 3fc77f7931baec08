// What a reviewer can do with the selected facts. Each action is one decision, and one undo.

import { errorMessage } from "../common/api.js";
import { changes, nameFact } from "../common/changes.js";
import { Callout, LedgerMessage } from "../common/components.js";
import { Dialog } from "../common/dialog.js";
import { EntryLink } from "../common/entry-labels.js";
import { capitalise, formatCount, formatNumber, truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { showWarning } from "../common/notices.js";
import { useState } from "../vendor/libraries.js";
import { MoveDialog, RetagDialog } from "./dialogs.js";

/** @type {Record<string, {done: string, statuses: string[]}>} The statuses that each can change. */
const ACTIONS = {
  retag: { done: "Retagged", statuses: ["promoted"] },
  move: { done: "Moved", statuses: ["promoted"] },
  archive: { done: "Archived", statuses: ["promoted", "superseded"] },
  restore: { done: "Restored", statuses: ["archived"] },
};

/**
 * Returns the notice for a change, which names a single fact and counts several.
 * @param {string} action
 * @param {Api["Ruling"]} ruling
 */
function describeChange(action, { entries }) {
  const changed = entries.filter((entry) => !entry.held);
  if (!changed.length) return "Nothing needed to change.";
  const what =
    changed.length === 1 ? nameFact(changed[0].text) : formatCount(changed.length, "fact");
  const sentences = [
    `${ACTIONS[action].done} ${what}${action === "move" ? ` to ${changed[0].scope}` : ""}.`,
  ];
  /** @param {number} count */
  function subject(count) {
    if (changed.length === 1) return "It is";
    return `${formatNumber(count)} ${count === 1 ? "is" : "are"}`;
  }
  const pending = changed.filter((entry) => entry.status === "pending").length;
  if (pending) sentences.push(`${subject(pending)} back in the inbox.`);
  const disputed = changed.filter((entry) => entry.contradictions?.length).length;
  if (disputed) sentences.push(`${subject(disputed)} in a contradiction, and out of recall.`);
  return sentences.join(" ");
}

/**
 * Returns how many of the selected facts an action can change, and the arguments that name them.
 * @param {string} action
 * @param {import("./selection.js").Selection} selection
 * @param {Api["FactPage"]} listing
 */
function findTargets(action, selection, listing) {
  const { statuses } = ACTIONS[action];
  if (selection.isAll) {
    const count = Object.entries(listing.statuses)
      .filter(([status]) => statuses.includes(status))
      .reduce((sum, [, each]) => sum + each, 0);
    return { count, chosen: { refs: selection.where, expected: listing.total } };
  }
  const refs = selection.facts
    // A status may have changed since the tick.
    .map((fact) => listing.facts.find(({ id }) => id === fact.id) ?? fact)
    .filter((fact) => statuses.includes(fact.status))
    .map((fact) => fact.id);
  return { count: refs.length, chosen: { refs } };
}

/**
 * Shows the actions while anything is selected, and afterwards what they had to leave.
 * @param {{listing: Api["FactPage"], selection: import("./selection.js").Selection}} props
 */
export function ActionBar({ listing, selection }) {
  const [dialog, setDialog] = useState("");
  const [held, setHeld] = useState(/** @type {Api["Decided"][]} */ ([]));
  const size = selection.isAll ? listing.total : selection.facts.length;

  /** @type {(action: string, values?: object) => Promise<void>} */
  async function send(action, values = {}) {
    const { count, chosen } = findTargets(action, selection, listing);
    const ruling = await changes.send(
      "change_facts",
      { ...chosen, action, ...values },
      { size: count, describe: (result) => describeChange(action, result) },
    );
    selection.release();
    setDialog((open) => (open === action ? "" : open));
    setHeld(ruling.entries.filter((entry) => entry.held));
  }

  /** @param {string} action */
  function choose(action) {
    if (action === "retag" || action === "move") setDialog(action);
    else send(action).catch((error) => showWarning(errorMessage(error)));
  }

  /** @param {string} action */
  function renderButton(action) {
    const { count } = findTargets(action, selection, listing);
    if (!count) return null;
    const label = capitalise(action) + (count < size ? ` ${formatNumber(count)}` : "");
    return html`<button key=${action} onClick=${() => choose(action)}>${label}</button>`;
  }

  if (held.length) return html`<${HeldDialog} entries=${held} onClose=${() => setHeld([])} />`;
  if (!size) return null;
  const dialogProps = {
    count: dialog && formatCount(findTargets(dialog, selection, listing).count, "fact"),
    onSend: send,
    onClose: () => setDialog(""),
  };
  return html`<div class="fact-actions" role="group" aria-label="The selected facts">
    <p class="meta">
      <span class="strong">${formatNumber(size)} selected</span>
      <${SelectAll} listing=${listing} selection=${selection} size=${size} />
      <button class="small" onClick=${selection.clear}>Select none</button>
    </p>
    <div class="buttons">${Object.keys(ACTIONS).map(renderButton)}</div>
    ${dialog === "retag" && html`<${RetagDialog} ...${dialogProps} />`}
    ${dialog === "move" && html`<${MoveDialog} ...${dialogProps} />`}
  </div>`;
}

/**
 * Offers to select all that the filter picks, or says why that cannot be done.
 * @param {{listing: Api["FactPage"], selection: import("./selection.js").Selection,
 *   size: number}} props
 */
function SelectAll({ listing: { total, most_changed: most }, selection, size }) {
  if (size >= total) return null;
  if (total > most) return html`<span>To select all, filter down to ${formatNumber(most)}</span>`;
  return html`<button class="small" onClick=${selection.selectAll}>
    Select all ${formatNumber(total)}
  </button>`;
}

/**
 * Lists the facts that an action left as they were, each with the reason.
 * @param {{entries: Api["Decided"][], onClose: () => void}} props
 */
const HeldDialog = ({ entries, onClose }) =>
  html`<${Dialog} title="${formatCount(entries.length, "fact")} could not be changed" onClose=${onClose}>
    <ul class="stack">
      ${entries.map(
        (entry) =>
          html`<li key=${entry.id} class="box">
            <p><${EntryLink} to=${entry.id} /> <bdi>${truncate(entry.text, 160)}</bdi></p>
            <${Callout} tone="warn"><${LedgerMessage} text=${entry.held} /><//>
          </li>`,
      )}
    </ul>
  <//>`;
