// The controls of a queue's list that select many tasks, and the bar that counts the selection.

import { formatNumber } from "../common/format.js";
import { html } from "../common/html.js";
import { useShortcuts } from "../common/shortcuts.js";
import { reviewSession } from "./session.js";
import { MAX_ENTRIES_AT_ONCE } from "./task-queue.js";
import { isDocument } from "./tasks.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {{key: string, label: string, tasks: Task[]}} Offer */

/**
 * Binds a key to each way of selecting many tasks, with a button if it selects more than one.
 * @param {{queue: TaskQueue, offers: Offer[]}} props
 */
export function SelectButtons({ queue, offers }) {
  const select = (/** @type {Task[]} */ tasks) =>
    reviewSession.update(() => queue.selectOnly(tasks));
  useShortcuts(Object.fromEntries(offers.map(({ key, tasks }) => [key, () => select(tasks)])));
  const shown = offers.filter(({ tasks }) => tasks.length > 1);
  return (
    shown.length > 0 &&
    html`<p class="select-buttons">
      ${shown.map(
        ({ key, tasks, label }) =>
          html`<button key=${key} class="small" onClick=${() => select(tasks)}>
            <bdi>${label}</bdi> <kbd aria-hidden="true">${key}</kbd>
          </button>`,
      )}
    </p>`
  );
}

/**
 * Offers to select all the entries in the list, or all the documents.
 * @param {{queue: TaskQueue}} props
 */
export function SelectAll({ queue }) {
  const entries = queue.singleEntries;
  const documents = queue.tasks.filter(isDocument);
  const howMany =
    entries.length > MAX_ENTRIES_AT_ONCE ? `the first ${MAX_ENTRIES_AT_ONCE} of` : "all";
  const noun = queue === reviewSession.inbox ? "proposals" : "to re-check";
  const offers = [
    {
      key: "A",
      label: `Select ${howMany} ${formatNumber(entries.length)} ${noun}`,
      tasks: entries.slice(0, MAX_ENTRIES_AT_ONCE),
    },
    { key: "F", label: `Select all ${formatNumber(documents.length)} documents`, tasks: documents },
  ];
  return html`<${SelectButtons} queue=${queue} offers=${offers} />`;
}

/**
 * Says how many tasks are selected, and why no more are if that is the limit.
 * @param {{queue: TaskQueue, onReview: () => void}} props
 */
export function SelectionBar({ queue, onReview }) {
  const tasks = queue.selectedTasks;
  const leftOut = queue.singleEntries.filter(({ key }) => !queue.selectedKeys.has(key)).length;
  const isAtLimit = tasks.length === MAX_ENTRIES_AT_ONCE && !tasks.some(isDocument) && leftOut > 0;
  return html`<div class="selection-bar">
    <span>${formatNumber(tasks.length)} selected</span>
    <button class="small" onClick=${() => reviewSession.update(() => queue.selectOnly([]))}>
      Clear <kbd aria-hidden="true">Esc</kbd>
    </button>
    <button class="primary phone-only" onClick=${onReview}>Review them</button>
    ${
      isAtLimit &&
      html`<p class="reason">
        Each is shown in full, so ${MAX_ENTRIES_AT_ONCE} are selected at a time. Your decision
        leaves the other ${formatNumber(leftOut)} waiting.
      </p>`
    }
  </div>`;
}
