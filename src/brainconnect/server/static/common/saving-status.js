// Shows what is still being saved, and why if it is late.

import { changes } from "./changes.js";
import { LedgerMessage } from "./components.js";
import { formatNumber } from "./format.js";
import { useRerenderOn } from "./hooks.js";
import { html } from "./html.js";

/** Renders "Saving 9…" until the server has answered every change. */
export function SavingStatus() {
  useRerenderOn(changes);
  const { unsavedCount, delayReason } = changes;
  if (unsavedCount === 0) return null;
  return html`<div class="saving ${delayReason ? "delayed" : ""}">
    <strong>Saving ${formatNumber(unsavedCount)}…</strong>
    ${
      delayReason &&
      html`<p><${LedgerMessage} text=${delayReason} /> This tab keeps trying.</p>
        <div class="buttons">
          <button type="button" class="small" onClick=${() => changes.retryNow()}>Try now</button>
          <button type="button" class="small" onClick=${() => changes.stopTrying()}>
            Stop trying
          </button>
        </div>`
    }
  </div>`;
}
