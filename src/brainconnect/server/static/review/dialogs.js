// The dialogs for editing an entry, and for rejecting with a reason.

import { callOperation } from "../common/api.js";
import { describeFailure } from "../common/changes.js";
import { Callout, LedgerMessage, submitHandler } from "../common/components.js";
import { Dialog } from "../common/dialog.js";
import { useDraft } from "../common/drafts.js";
import { useRerenderOn } from "../common/hooks.js";
import { html, removeInvisible } from "../common/html.js";
import { showWarning } from "../common/notices.js";
import { currentRoute, parseEntryId } from "../common/router.js";
import { ScopeField } from "../common/scope-field.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { saveEdit } from "./decisions.js";
import { mayChange } from "./permissions.js";
import { reviewSession } from "./session.js";

/**
 * @typedef {{item: TaskCard, onClose: (editedId?: number) => void}} EditProps
 * @typedef {{text?: string, scope?: string, tags?: string}} EditDraft
 * @typedef {Event & {currentTarget: {value: string}}} TypingEvent
 */

const editEvents = new EventTarget();
/** @type {EditProps | null} */
let openEdit = null;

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
 * Shows this edit's dialog, or none.
 * @param {EditProps | null} edit
 */
function setOpenEdit(edit) {
  openEdit = edit;
  editEvents.dispatchEvent(new Event("change"));
}

/**
 * Opens the dialog that edits an entry. After a save, `onClose` gets the edited entry's id.
 * The shell draws it, so it stays even if its caller goes, as when a colleague decides the entry.
 * @param {EditProps} props
 */
export function EditDialog(props) {
  useLayoutEffect(() => setOpenEdit(props), []);
  return null;
}

/** Draws the dialog that `EditDialog` opened, until it is closed or its page is left. */
export function OpenEditDialog() {
  useRerenderOn(editEvents);
  const edit = openEdit;
  /** @param {number} [editedId] */
  function close(editedId) {
    if (!edit || openEdit !== edit) return;
    setOpenEdit(null);
    edit.onClose(editedId);
  }
  useLayoutEffect(() => {
    // A queue rewrites its own address when its card goes, which is no reason to close.
    const opened = currentRoute();
    function leave() {
      const { page, id } = currentRoute();
      if (page !== opened.page || id !== opened.id) close();
    }
    addEventListener("hashchange", leave);
    return () => removeEventListener("hashchange", leave);
  }, [edit]);
  return (
    edit && html`<${EditForm} key=${edit.item.card.entry.id} item=${edit.item} onClose=${close} />`
  );
}

/**
 * Returns the fields of an edit that differ from the entry's.
 * @param {Api["Card"]["entry"]} entry
 * @param {Required<EditDraft>} fields
 */
const findChanges = (entry, { text, scope, tags }) => ({
  ...(text.trim() !== entry.text && { text }),
  ...(scope.trim() !== entry.scope && { scope }),
  // The server splits the typed line into tags.
  ...(tags !== formatTags(entry.tags) && { tags: [tags] }),
});

/**
 * The dialog with an entry's text, scope and tags.
 * @param {EditProps} props
 */
function EditForm({ item, onClose }) {
  const [card, setCard] = useState(item.card);
  const { entry } = card;
  const [draft, setDraft, discardDraft] = useDraft(
    `edit ${entry.id}`,
    /** @type {EditDraft} */ ({}),
  );
  const opened = item.card.entry;
  const { text = opened.text, scope = opened.scope, tags = formatTags(opened.tags) } = draft;
  const [problem, setProblem] = useState("");
  const [rivals, setRivals] = useState(/** @type {Api["Card"][]} */ ([]));
  const [isSaving, setSaving] = useState(false);
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));

  /** @param {EditDraft} typed */
  function update(typed) {
    setDraft({ ...draft, ...typed });
    setRivals([]);
  }

  /** @param {{supersedes?: number[], keeps?: number[]}} answer What to do about the rivals. */
  async function save(answer = {}) {
    const fields = findChanges(entry, { text, scope, tags });
    if (isSaving) return;
    if (Object.keys(fields).length === 0) {
      discardDraft();
      return onClose();
    }
    setSaving(true);
    setProblem("");
    try {
      const edited = await saveEdit({ ...item, card }, { ...fields, ...answer });
      if (edited.held) {
        await showWhyHeld(edited.held, edited.held_by ?? []);
      } else {
        discardDraft();
        onClose(parseEntryId(edited.id));
      }
    } catch (error) {
      showProblem(describeFailure(error));
    }
    setSaving(false);
  }

  /**
   * Asks about the facts that hold an edit back, or else shows the reason. As that says what has
   * changed, saving again goes by the entry's new card.
   * @param {string} reason
   * @param {string[]} rivalRefs
   */
  async function showWhyHeld(reason, rivalRefs) {
    const refs = [entry.id, ...rivalRefs];
    const [newCard, ...rivalCards] = await callOperation("cards", { refs }).catch(() => []);
    if (newCard?.entry.id === entry.id) setCard(newCard);
    setRivals(rivalCards);
    if (rivalCards.length === 0 || !form.current) showProblem(`Not saved. ${reason}`);
  }

  /** @param {string} message */
  const showProblem = (message) => (form.current ? setProblem(message) : showWarning(message));

  return html`<${Dialog} title=${`Edit ${entry.promoted_claim ?? entry.ref}`} onClose=${() => onClose()}>
    <form ref=${form} onSubmit=${submitHandler(() => save())} onKeyDown=${submitOnControlEnter}>
      <${WordingField} entry=${entry} text=${text} onChange=${(/** @type {string} */ text) => update({ text })} />
      <div class="fields top">
        <${ScopeField}
          name="scope"
          label="Scope"
          defaultValue=${scope}
          alsoKnown=${[opened.scope, entry.scope]}
          onChange=${(/** @type {string} */ scope) => update({ scope })}
        />
        <label class="field">
          <span>Tags</span>
          <input
            name="tags"
            placeholder="one, another"
            autocapitalize="off"
            value=${tags}
            onInput=${(/** @type {TypingEvent} */ event) => update({ tags: event.currentTarget.value })}
          />
        </label>
      </div>
      <div role="alert">
        ${problem && html`<${Callout} tone="bad"><${LedgerMessage} text=${problem} /><//>`}
        ${rivals.length > 0 && html`<${RivalsQuestion} rivals=${rivals} onAnswer=${save} />`}
      </div>
      <footer>
        <p class="muted">
          ${
            entry.status === "pending"
              ? "It stays in the inbox for your decision."
              : "A new text is trusted at once; the old one stays in history."
          }
        </p>
        <button class="primary" aria-disabled=${isSaving}>
          Save <kbd aria-hidden="true">Ctrl ↵</kbd>
        </button>
      </footer>
    </form>
  <//>`;
}

/**
 * The text of an edit, with buttons for the other wordings that are at hand.
 * @param {{entry: Api["Card"]["entry"], text: string, onChange: (text: string) => void}} props
 */
function WordingField({ entry, text, onChange }) {
  const textarea = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => textarea.current?.setSelectionRange(text.length, text.length), []);
  const wordings = Object.entries({
    "Remove invisible characters": removeInvisible(text),
    "Back to the original text": entry.text,
    "Use the recommended wording": entry.advice?.wording || text,
  });
  return html`<label class="field">
      <span>Text</span>
      <textarea
        ref=${textarea}
        rows="5"
        dir="auto"
        required
        autofocus
        value=${text}
        onInput=${(/** @type {TypingEvent} */ event) => onChange(event.currentTarget.value)}
      />
    </label>
    ${wordings.map(
      ([label, wording]) =>
        wording !== text &&
        html`<button type="button" class="small" onClick=${() => onChange(wording)}>${label}</button>`,
    )}`;
}

/**
 * Shows the trusted facts that an edit would contradict, and asks what is to become of them.
 * @param {{rivals: Api["Card"][],
 *   onAnswer: (answer: {supersedes?: number[], keeps?: number[]}) => void}} props
 */
function RivalsQuestion({ rivals, onAnswer }) {
  const ids = rivals.map(({ entry }) => entry.id);
  const isSingle = ids.length === 1;
  return html`<${Callout} tone="warn" title="Not saved yet: this contradicts what is trusted">
    <div class="rivals-question">
      ${rivals.map(
        ({ entry }) =>
          html`<p key=${entry.id} class="text">
            <bdi>${entry.text}</bdi> <span class="muted">${entry.promoted_claim} in <bdi>${entry.scope}</bdi></span>
          </p>`,
      )}
      <div class="buttons">
        ${
          rivals.every((card) => mayChange(card)) &&
          html`<button type="button" onClick=${() => onAnswer({ supersedes: ids })}>
            ${isSingle ? "Save, and replace it" : "Save, and replace them"}
          </button>`
        }
        <button type="button" onClick=${() => onAnswer({ keeps: ids })}>
          ${isSingle ? "Save, and keep both" : "Save, and keep all"}
        </button>
      </div>
    </div>
  <//>`;
}

/**
 * Asks for a reason, and passes it to `onReject`, which resolves with whether it was taken.
 * @param {{onReject: (reason: string) => unknown, onClose: () => void}} props
 */
export function ReasonDialog({ onReject, onClose }) {
  const [draftKey] = useState(`reason ${reviewSession.queueInView?.current?.key}`);
  const [reason, setReason, discardReason] = useDraft(draftKey, "");
  const reject = submitHandler(async () => {
    onClose();
    if (await onReject(reason)) discardReason();
  });
  return html`<${Dialog} title="Reject with a reason" onClose=${onClose}>
    <form onSubmit=${reject}>
      <label class="field">
        <span>Reason</span>
        <input
          name="reason"
          maxlength="1000"
          autofocus
          value=${reason}
          onInput=${(/** @type {TypingEvent} */ event) => setReason(event.currentTarget.value)}
        />
      </label>
      <footer>
        <p class="muted">It goes into the history, and the proposer can read it.</p>
        <button class="primary">Reject</button>
      </footer>
    </form>
  <//>`;
}
