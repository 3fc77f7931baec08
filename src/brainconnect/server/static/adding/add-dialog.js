// The dialog that adds a fact or a document. It is proposed first, and a reviewer then sees its card.

import { Dialog } from "../common/dialog.js";
import { html } from "../common/html.js";
import { useLayoutEffect, useState } from "../vendor/libraries.js";
import { DocumentForm } from "./document-form.js";
import { DocumentOutcome } from "./document-outcome.js";
import { FactForm } from "./fact-form.js";

/**
 * Asks for a fact or for a file, and then shows what became of it.
 * @param {{session: Session, scope: string, files: File[], onFiles: (files: File[]) => void,
 *   onClose: () => void}} props
 */
export function AddDialog({ session, scope, files, onFiles, onClose }) {
  const [isDocument, setDocument] = useState(files.length > 0);
  const [isProposed, setProposed] = useState(false);
  const [added, setAdded] = useState(/** @type {Api["AddedDocument"] | null} */ (null));
  useLayoutEffect(() => {
    if (files.length === 0) return;
    setDocument(true);
    setAdded(null);
    setProposed(false);
  }, [files]);

  function renderContent() {
    if (added) {
      return html`<${DocumentOutcome} session=${session} added=${added} onClose=${onClose} />`;
    }
    if (isDocument) {
      const props = { session, scope, files, onFiles };
      return html`<${DocumentForm} ...${props} onAdded=${setAdded} />`;
    }
    const props = { session, scope, onClose };
    return html`<${FactForm} ...${props} onProposedChange=${setProposed} />`;
  }

  return html`<${Dialog} title=${isDocument ? "Add a document" : "Add a fact"} onClose=${onClose}>
    <div class="adding">
      ${
        !added &&
        !isProposed &&
        html`<div class="buttons" role="group" aria-label="What to add">
          <button aria-pressed=${!isDocument} onClick=${() => setDocument(false)}>Fact</button>
          <button aria-pressed=${isDocument} onClick=${() => setDocument(true)}>Document</button>
        </div>`
      }
      ${renderContent()}
    </div>
  <//>`;
}
