import { messageOf } from "../common/api.js";
import { html, withoutInvisible } from "../common/html.js";
import { Callout, Dialog, Message, submitting } from "../common/parts.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { decide, edit } from "./choices.js";
import { sitting } from "./sitting.js";

/** @typedef {import("./choices.js").Shown} Shown */

/** @type {Map<number, string>} A stray Esc must not cost what was typed. */
const drafts = new Map();

/**
 * Tags as a person types them: one that holds a comma is in double quotes.
 * @param {string[]} tags
 */
const typedTags = (tags) => tags.map((tag) => (tag.includes(",") ? `"${tag}"` : tag)).join(", ");

/** @param {KeyboardEvent & {currentTarget: HTMLFormElement}} event */
function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey))
    event.currentTarget.requestSubmit();
}

/** @param {{shown: Shown, onClose: (editedId?: number) => void}} props */
export function EditDialog({ shown, onClose }) {
  const { entry } = shown.card;
  const wording = entry.advice?.wording;
  const [problem, setProblem] = useState("");
  const [text, setText] = useState(drafts.get(entry.id) ?? entry.text);
  drafts.set(entry.id, text);
  const isSaving = useRef(false);
  const area = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => area.current?.setSelectionRange(text.length, text.length), []);

  /** @param {Record<string, string>} fields */
  async function save({ scope, tags }) {
    const changes = {
      ...(text.trim() !== entry.text && { text }),
      ...(scope.trim() !== entry.scope && { scope }),
      ...(tags !== typedTags(entry.tags) && { tags: [tags] }),
    };
    if (!Object.keys(changes).length) return onClose();
    if (isSaving.current) return;
    isSaving.current = true;
    // After a refusal the message has said what changed, so saving again goes by the new card.
    const card = (problem && sitting.deck.get(entry.id)) || shown.card;
    await edit({ ...shown, card }, changes).then(onClose, (error) => setProblem(messageOf(error)));
    isSaving.current = false;
  }

  /** @param {Event & {currentTarget: HTMLTextAreaElement}} event */
  const type = (event) => setText(event.currentTarget.value);
  const scopes = new Set([
    "global",
    ...[...sitting.inbox.groups.values()].map(({ title }) => title),
  ]);
  return html`<${Dialog}
    title=${`Edit ${entry.promoted_claim ?? entry.ref}`}
    onClose=${() => onClose()}
  >
    <form onSubmit=${submitting(save)} onKeyDown=${submitOnControlEnter}>
      <label class="field">
        <span>Text</span>
        <textarea
          ref=${area}
          rows="5"
          dir="auto"
          required
          autofocus
          value=${text}
          onInput=${type}
        />
      </label>
      ${
        withoutInvisible(text) !== text &&
        html`<button type="button" class="small" onClick=${() => setText(withoutInvisible(text))}>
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
            defaultValue=${typedTags(entry.tags)}
          />
        </label>
      </div>
      <div role="alert">
        ${problem && html`<${Callout} tone="bad"><${Message} text=${problem} /><//>`}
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

/** @param {{shown: Shown[], onClose: () => void}} props */
export function ReasonDialog({ shown, onClose }) {
  const reject = submitting(({ reason }) => {
    onClose();
    decide(shown, () => ({ action: "reject" }), reason);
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
