// The dialogs that ask which tags to change, and where to move facts.

import { errorMessage } from "../common/api.js";
import { Problem, submitHandler } from "../common/components.js";
import { Dialog } from "../common/dialog.js";
import { useDraft } from "../common/drafts.js";
import { html } from "../common/html.js";
import { ScopeField } from "../common/scope-field.js";
import { useEffect, useRef, useState } from "../vendor/libraries.js";

/**
 * `count` is how many facts are selected, with its noun.
 * @typedef {{count: string, onSend: (action: string, values: object) => Promise<void>,
 *   onClose: () => void}} ActionProps
 */

/**
 * Asks for the tags to add and to remove. The facts keep their other tags.
 * @param {ActionProps} props
 */
export function RetagDialog({ count, onSend, onClose }) {
  const [tags, setTags, discard] = useDraft("retag facts", { add_tags: "", remove_tags: "" });
  /** @type {(name: keyof typeof tags, label: string) => View} */
  const field = (name, label) =>
    html`<label class="field">
      <span>${label}</span>
      <input
        autocapitalize="off"
        autocomplete="off"
        value=${tags[name]}
        onInput=${(/** @type {{currentTarget: HTMLInputElement}} */ event) =>
          setTags({ ...tags, [name]: event.currentTarget.value })}
      />
    </label>`;
  return html`<${ActionDialog}
    title="Retag ${count}"
    hint="Put commas between tags. Their other tags stay."
    isReady=${Boolean(tags.add_tags.trim() || tags.remove_tags.trim())}
    onSave=${() => onSend("retag", tags).then(discard)}
    onClose=${onClose}
  >
    ${field("add_tags", "Add tags")} ${field("remove_tags", "Remove tags")}
  <//>`;
}

/**
 * Asks for the scope to move the facts to.
 * @param {ActionProps} props
 */
export function MoveDialog({ count, onSend, onClose }) {
  const [scope, setScope, discard] = useDraft("move facts", "");
  return html`<${ActionDialog}
    title="Move ${count}"
    hint="A conflict with a fact there opens a contradiction."
    isReady=${Boolean(scope.trim())}
    onSave=${() => onSend("move", { scope }).then(discard)}
    onClose=${onClose}
  >
    <${ScopeField} name="scope" label="To the scope" defaultValue=${scope} onChange=${setScope} />
  <//>`;
}

/**
 * A dialog with a form, which stays open and shows the reason if saving is refused.
 * @param {{title: string, hint: string, isReady: boolean, onSave: () => Promise<void>,
 *   onClose: () => void, children: View}} props
 */
function ActionDialog({ title, hint, isReady, onSave, onClose, children }) {
  const [problem, setProblem] = useState("");
  const form = useRef(/** @type {HTMLFormElement | null} */ (null));
  useEffect(() => form.current?.querySelector("input")?.focus(), []);
  const save = () => onSave().catch((error) => setProblem(errorMessage(error)));
  return html`<${Dialog} title=${title} onClose=${onClose}>
    <form ref=${form} onSubmit=${submitHandler(save)}>
      ${children}
      <${Problem} text=${problem} />
      <footer>
        <p class="muted">${hint}</p>
        <button class="primary" disabled=${!isReady}>Save</button>
      </footer>
    </form>
  <//>`;
}
