// One line about what just happened, which screen readers announce.

import { html } from "./html.js";
import { Icon } from "./icons.js";
import { Message } from "./parts.js";
import { useUpdates } from "./state.js";

/**
 * @typedef {{text: string, isProblem?: boolean, action?: {label: string, act: () => void}}} Notice
 */

const SHOWN_MILLISECONDS = 6000;
const PROBLEM_MILLISECONDS = 12_000;

const board = new EventTarget();
/** @type {Notice | null} */
let current = null;
let timer = 0;

/** @param {Notice | null} notice */
export function tell(notice) {
  current = notice;
  clearTimeout(timer);
  const time = notice?.isProblem ? PROBLEM_MILLISECONDS : SHOWN_MILLISECONDS;
  if (notice) timer = setTimeout(() => tell(null), time);
  board.dispatchEvent(new Event("change"));
}

/** @param {string} text */
export const warn = (text) => tell({ text, isProblem: true });

export function Notices() {
  useUpdates(board);
  return html`<div class="notices" role="status">
    ${
      current &&
      html`<div class="notice ${current.isProblem ? "problem" : ""}">
        <p><${Message} text=${current.text} /></p>
        ${
          current.action &&
          html`<button onClick=${current.action.act}>${current.action.label}</button>`
        }
        <button aria-label="Dismiss" onClick=${() => tell(null)}><${Icon} name="close" /></button>
      </div>`
    }
  </div>`;
}
