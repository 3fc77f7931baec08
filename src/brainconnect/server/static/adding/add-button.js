// The Add button. While it is on a page, a file can also be dropped anywhere on that.

import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { useEffect, useState } from "../vendor/libraries.js";
import { AddDialog } from "./add-dialog.js";

/**
 * The button that adds a fact or a document, by default to `scope`. A reader gets none.
 * @param {{session: Session, scope?: string}} props
 */
export function AddButton({ session, scope }) {
  const mayPropose = session.role !== "readonly";
  const [isOpen, setOpen] = useState(false);
  const [files, setFiles] = useState(/** @type {File[]} */ ([]));

  /** @param {DragEvent} event */
  function takeFiles(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    // Otherwise the browser would leave the page, to show the file.
    event.preventDefault();
    if (event.type !== "drop" || !mayPropose) return;
    setFiles([...event.dataTransfer.files]);
    setOpen(true);
  }
  useEffect(() => {
    const listening = new AbortController();
    addEventListener("dragover", takeFiles, { signal: listening.signal });
    addEventListener("drop", takeFiles, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  function close() {
    setOpen(false);
    setFiles([]);
  }
  if (!mayPropose) return null;
  return html`
    <button class="primary add-button" onClick=${() => setOpen(true)}>
      <${Icon} name="add" />Add
    </button>
    ${
      isOpen &&
      html`<${AddDialog}
        session=${session}
        scope=${scope || defaultScope(session)}
        files=${files}
        onFiles=${setFiles}
        onClose=${close}
      />`
    }
  `;
}

/**
 * Returns the page's own scope, or for a token that is limited to others, the first of those.
 * @param {Session} session
 */
const defaultScope = ({ scope, scopes }) =>
  scopes.length === 0 || scopes.includes(scope) ? scope : scopes[0];
