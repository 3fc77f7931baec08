// The dialogs for editing an entry, and for rejecting with a reason.

import { errorMessage } from "../common/api.js";
import { Callout, Dialog, LedgerMessage, submitHandler } from "../common/components.js";
import { html, removeInvisible } from "../common/html.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { saveEdit } from "./decisions.js";
import { reviewSession } from "./session.js";

/**
 * The text last typed for each entry, so that a stray Esc does not lose it.
 * @type {Map<number, string>}
 */
const draftTexts = new Map();

/**
 * Formats tags as a person types them: one that holds a comma is in double quotes.
 * @param {string[]} tags
 */
const formatTags = (tags) => tags.map((tag) => (tag.includes(",") ? `"${tag}"` : tag)).join(", ");

/**
 * Submits a form when Ctrl+Enter or Cmd+Enter is pressed in it.
 * @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event
 */
function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
    event.currentTarget.requestSubmit();
}

/**
 * Edits an entry's text, scope and tags. After a save, `onClose` gets the edited entry's id.
 * @param {{item: TaskCard, onClose: (editedId?: number) => void}} props
 */
export function EditDialog({ item, onClose }) {
  const { entry } = item.card;
  const wording = entry.advice?.wording;
  const [problem, setProblem] = useState("");
  const [text, setText] = useState(draftTexts.get(entry.id) ?? entry.text);
  draftTexts.set(entry.id, text);
  const isSaving = useRef(false);
  const textarea = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => textarea.current?.setSelectionRange(text.length, text.length), []);

  /** @param {Record<string, string>} fields */
  async function save({ scope, tags }) {
    /** @type {{text?: string, scope?: string, tags?: string[]}} */
    const changes = {};
    if (text.trim() !== entry.text) changes.text = text;
    if (scope.trim() !== entry.scope) changes.scope = scope;
    // The server splits the typed line into tags.
    if (tags !== formatTags(entry.tags)) changes.tags = [tags];
    if (!Object.keys(changes).length) return onClose();
    if (isSaving.current) return;
    isSaving.current = true;
    // After a refusal the message has said what changed, so saving again goes by the new card.
    const newerCard = problem ? reviewSession.cardCache.get(entry.id) : undefined;
    const card = newerCard ?? item.card;
    await saveEdit({ ...item, card }, changes).then(onClose, (error) =>
      setProblem(errorMessage(error)),
    );
    isSaving.current = false;
  }

  /** @param {Event & {currentTarget: HTMLTextAreaElement}} event */
  const updateText = (event) => setText(event.currentTarget.value);
  // The title of a group in the inbox is its scope.
  const inboxScopes = [...reviewSession.inbox.groups.values()].map(({ title }) => title);
  const scopes = new Set(["global", ...inboxScopes]);
  return html`<${Dialog}
    title=${`Edit ${entry.promoted_claim ?? entry.ref}`}
    onClose=${() => onClose()}
  >
    <form onSubmit=${submitHandler(save)} onKeyDown=${submitOnControlEnter}>
      <label class="field">
        <span>Text</span>
        <textarea
          ref=${textarea}
          rows="5"
          dir="auto"
          required
          autofocus
          value=${text}
          onInput=${updateText}
        />
      </label>
      ${
        removeInvisible(text) !== text &&
        html`<button type="button" class="small" onClick=${() => setText(removeInvisible(text))}>
          Remove invisible characters
        </button>`
      }
      ${
        text !== entry.text &&
        html`<button type="button" class="small" onClick=${() => setText(entry.text)}>
          Back to the original text
        </button>`
      }
      ${
        wording &&
        text !== wording &&
        html`<button type="button" class="small" onClick=${() => setText(wording)}>
          Use the recommended wording
        </button>`
      }
      <div class="fields">
        <label class="field">
          <span>Scope</span>
          <input
            name="scope"
            list="scopes"
            required
            autocapitalize="off"
            defaultValue=${entry.scope}
          />
          <datalist id="scopes">
            ${[...scopes].map((scope) => html`<option value=${scope} />`)}
          </datalist>
        </label>
        <label class="field">
          <span>Tags</span>
          <input
            name="tags"
            placeholder="one, another"
            autocapitalize="off"
            defaultValue=${formatTags(entry.tags)}
          />
        </label>
      </div>
      <div role="alert">
        ${problem && html`<${Callout} tone="bad"><${LedgerMessage} text=${problem} /><//>`}
      </div>
      <footer>
        <p class="muted">
          ${
            entry.status === "pending"
              ? "It stays in the inbox for your decision."
              : "A new text is trusted at once; the old one stays in history."
          }
        </p>
        <button class="primary">Save <kbd aria-hidden="true">Ctrl ↵</kbd></button>
      </footer>
    </form>
  <//>`;
}

/**
 * Asks for a reason, and passes it to `onReject`.
 * @param {{onReject: (reason: string) => unknown, onClose: () => void}} props
 */
export function ReasonDialog({ onReject, onClose }) {
  const reject = submitHandler(({ reason }) => {
    onClose();
    onReject(reason);
  });
  return html`<${Dialog} title="Reject with a reason" onClose=${onClose}>
    <form onSubmit=${reject}>
      <label class="field">
        <span>Reason</span>
        <input name="reason" maxlength="1000" autofocus />
      </label>
      <footer>
        <p class="muted">It goes into the history, and the proposer can read it.</p>
        <button class="primary">Reject</button>
      </footer>
    </form>
  <//>`;
}
