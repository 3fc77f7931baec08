// A toast: one line about what just happened, which screen readers announce.

import { LedgerMessage } from "./components.js";
import { useRerenderOn } from "./hooks.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";
import { ignoreSecondClick } from "./second-click.js";

/**
 * @typedef {{text: string, isProblem?: boolean, action?: {label: string, run: () => void}}} Notice
 */

const NOTICE_MILLISECONDS = 6000;
const PROBLEM_MILLISECONDS = 12_000;

const noticeEvents = new EventTarget();
/** @type {Notice | null} */
let currentNotice = null;
let hideTimer = 0;

/**
 * Shows a notice for a few seconds, in place of the last one. Null hides it.
 * @param {Notice | null} notice
 */
export function showNotice(notice) {
  currentNotice = notice;
  clearTimeout(hideTimer);
  const duration = notice?.isProblem ? PROBLEM_MILLISECONDS : NOTICE_MILLISECONDS;
  if (notice) hideTimer = setTimeout(() => showNotice(null), duration);
  noticeEvents.dispatchEvent(new Event("change"));
}

/**
 * Shows a notice about a problem.
 * @param {string} text
 */
export const showWarning = (text) => showNotice({ text, isProblem: true });

/** Hides the notice. On a phone, that uncovers Log out. */
function dismiss() {
  ignoreSecondClick();
  showNotice(null);
}

/**
 * Renders the current notice, if there is one, and `children` beside it.
 * @param {{children: View}} props
 */
export function Notices({ children }) {
  useRerenderOn(noticeEvents);
  return html`<div class="notices" role="status">
    ${children}
    ${
      currentNotice &&
      html`<div class="notice ${currentNotice.isProblem ? "problem" : ""}">
        <p><${LedgerMessage} text=${currentNotice.text} /></p>
        ${
          currentNotice.action &&
          html`<button onClick=${currentNotice.action.run}>${currentNotice.action.label}</button>`
        }
        <button aria-label="Dismiss" onClick=${dismiss}>
          <${Icon} name="close" />
        </button>
      </div>`
    }
  </div>`;
}
