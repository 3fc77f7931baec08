// The frame around every card: the part that scrolls, and the buttons under it.

import { Callout, LedgerMessage } from "../common/components.js";
import { capitalise } from "../common/format.js";
import { html } from "../common/html.js";
import { ChoiceButtons } from "./choice-buttons.js";
import { reviewSession } from "./session.js";

/**
 * Frames the card of the current task or of the selection. It says why a task is needed, and why a
 * decision on it was held back. While `isSaving`, it has no buttons.
 * @param {{queue: import("./task-queue.js").TaskQueue, choices: Choice[], onChoose: OnChoose,
 *   isSaving?: boolean, children: View}} props
 */
export function CardFrame({ queue, choices, onChoose, isSaving = false, children }) {
  const task = queue.selectedKeys.size > 0 ? undefined : queue.current;
  const heldReason = task && reviewSession.heldReasons.get(task.key);
  return html`
    <div class="scroll" tabindex="0" role="region" aria-label="Card" key=${task?.key ?? "selection"}>
      <article class="card">
        ${
          heldReason &&
          html`<${Callout} tone="warn" title="Look again"><${LedgerMessage} text=${heldReason} /><//>`
        }
        ${task && html`<${NeedReason} task=${task} />`}
        ${children}
      </article>
    </div>
    ${
      isSaving
        ? html`<p class="actions muted unanswered" role="status">Saving…</p>`
        : html`<${ChoiceButtons} choices=${choices} onChoose=${onChoose} />`
    }
  `;
}

/**
 * Says why a task is ahead of the rest of the queue, if it is.
 * @param {{task: Task}} props
 */
export function NeedReason({ task }) {
  const card = task.type === "proposal" ? reviewSession.cardCache.get(task.id) : undefined;
  const need = task.document?.need ?? card?.entry.need;
  return need && html`<span class="need">${capitalise(need)}</span>`;
}
