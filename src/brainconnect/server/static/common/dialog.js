// A dialog covers the page, so it says for itself what is still being saved.

import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";
import { SavingStatus } from "./saving-status.js";

/**
 * A modal dialog, which is open for as long as it is mounted.
 * @param {{title: string, onClose: () => void, children: View}} props
 */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, and not only removing it, gives the focus back.
    return () => element?.close();
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby="dialog-title" onCancel=${onClose}>
    <header>
      <h2 id="dialog-title">${title}</h2>
      <button class="quiet" aria-label="Close" onClick=${onClose}>
        <${Icon} name="close" />
      </button>
    </header>
    ${children}
    <${SavingStatus} />
  </dialog>`;
}
