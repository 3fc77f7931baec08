// The form for a new fact, and what its author is shown once it is proposed.

import { changes, nameFact } from "../common/changes.js";
import {
  Callout,
  LedgerMessage,
  Problem,
  SelectField,
  submitHandler,
} from "../common/components.js";
import { useDraft } from "../common/drafts.js";
import { useRerenderOn } from "../common/hooks.js";
import { html } from "../common/html.js";
import { entryUrl, parseEntryId } from "../common/router.js";
import { ScopeField } from "../common/scope-field.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { ProposalReview } from "./proposal-review.js";
import { useSaving } from "./saving.js";
import { WaitingLink } from "./waiting-link.js";

const CONVERSATION_KINDS = ["episode", "session"];

/** @typedef {{text: string, scope: string, kind: string, tags: string}} Draft */
/** @typedef {{receipt: Api["Captured"], typed: Draft}} Proposed */

/**
 * Asks for a fact and proposes it. A reviewer may then trust it, or go back and change it.
 * @param {{session: Session, scope: string, onProposedChange: (isProposed: boolean) => void,
 *   onClose: () => void}} props
 */
export function FactForm({ session, scope, onProposedChange, onClose }) {
  const initial = { text: "", scope, kind: "fact", tags: "" };
  const key = `new fact in ${scope}`;
  const [draft, setDraft] = useDraft(key, initial);
  // A fact that was sent before this form opened may be saved, which discards its draft.
  useRerenderOn(changes);
  const [proposed, setProposed] = useState(/** @type {Proposed | null} */ (null));
  const { isSaving, problem, save } = useSaving();
  const textarea = useRef(/** @type {HTMLTextAreaElement | null} */ (null));
  useLayoutEffect(() => {
    onProposedChange(Boolean(proposed));
    textarea.current?.focus();
  }, [proposed]);

  async function propose() {
    const name = nameFact(draft.text);
    // The server splits the typed line into tags.
    const receipt = await changes.send(
      "add_fact",
      { ...draft, tags: [draft.tags] },
      {
        describe: ({ repeat }) => (repeat ? "" : `Proposed ${name}.`),
        proposal: { name, draft: { key, value: draft } },
      },
    );
    setProposed({ receipt, typed: draft });
  }

  const hasTypedMore = Boolean(proposed && draft.text && draft.text !== proposed.typed.text);
  /** @param {Draft} next */
  function returnToForm(next) {
    if (!hasTypedMore) setDraft(next);
    setProposed(null);
  }

  if (proposed) {
    const { receipt, typed } = proposed;
    const note =
      hasTypedMore &&
      html`<${Callout} tone="warn">
        What you typed after Propose is not part of this. It is kept for the next time you add a fact.
      <//>`;
    if (!session.reviews || receipt.status !== "pending") {
      const addAnother = () => returnToForm({ ...typed, text: "" });
      return html`${note}<${Receipt} receipt=${receipt} onAnother=${addAnother} onClose=${onClose} />`;
    }
    return html`${note}<${ProposalReview}
      id=${parseEntryId(receipt.candidate_id)}
      onTakenBack=${receipt.repeat ? undefined : () => returnToForm(typed)}
      onDone=${onClose}
    />`;
  }

  /** @type {(name: keyof Draft) => (value: string) => void} */
  const changeHandler = (name) => (value) => setDraft({ ...draft, [name]: value });
  /** @type {(name: keyof Draft) => (event: Event & {currentTarget: HTMLInputElement}) => void} */
  const inputHandler = (name) => (event) => changeHandler(name)(event.currentTarget.value);
  return html`<form onSubmit=${submitHandler(() => save(propose))}>
    <label class="field">
      <span>Text</span>
      <textarea
        ref=${textarea}
        rows="4"
        dir="auto"
        required
        autofocus
        placeholder="One thing that agents should know, in words that stand alone"
        value=${draft.text}
        onInput=${inputHandler("text")}
      />
    </label>
    <div class="fields">
      <${ScopeField}
        name="scope"
        label="Scope"
        defaultValue=${draft.scope}
        onChange=${changeHandler("scope")}
      />
      <${SelectField}
        label="Kind"
        value=${draft.kind}
        options=${session.kinds.filter((kind) => !CONVERSATION_KINDS.includes(kind))}
        onChange=${changeHandler("kind")}
      />
      <label class="field">
        <span>Tags</span>
        <input
          placeholder="one, another"
          autocapitalize="off"
          value=${draft.tags}
          onInput=${inputHandler("tags")}
        />
      </label>
    </div>
    <${Problem} text=${problem} />
    <footer>
      <p class="muted">
        ${
          session.reviews
            ? "Next you see the facts nearest to it."
            : "Agents get it once a reviewer has trusted it."
        }
      </p>
      <button class="primary" disabled=${isSaving}>${isSaving ? "Saving…" : "Propose"}</button>
    </footer>
  </form>`;
}

/**
 * Says that a fact waits for a reviewer, or that it was decided on before.
 * @param {{receipt: Api["Captured"], onAnother: () => void, onClose: () => void}} props
 */
function Receipt({ receipt, onAnother, onClose }) {
  const { candidate_id: ref, status, message, conflicts = [], duplicates = [] } = receipt;
  const isWaiting = status === "pending";
  return html`
    <div role="status">
      <${Callout}
        tone=${isWaiting && !receipt.quarantined ? "info" : "warn"}
        title=${isWaiting ? "Waiting for a reviewer" : "Nothing was added"}
      >
        <${LedgerMessage} text=${message} />
      <//>
    </div>
    ${[...conflicts, ...duplicates].map(
      (fact) =>
        html`<div key=${fact.id} class="box">
          <p class="meta"><a class="ref" href=${entryUrl(fact.id)}>${fact.id}</a></p>
          <p class="text" dir="auto">${fact.text}</p>
        </div>`,
    )}
    <footer>
      ${isWaiting && html`<${WaitingLink} onClose=${onClose} />`}
      ${!isWaiting && status !== "rejected" && html`<a href=${entryUrl(ref)}>See how it stands</a>`}
      <div class="buttons">
        <button onClick=${onAnother}>Add another</button>
        <button class="primary" onClick=${onClose}>Done</button>
      </div>
    </footer>
  `;
}
