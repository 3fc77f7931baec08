// The way from a receipt to the list of one's own proposals.

import { html } from "../common/html.js";
import { pageUrl } from "../common/router.js";

/**
 * Links to the Facts page's list of waiting proposals. That page is under the dialog, so the link
 * has to close it.
 * @param {{onClose: () => void}} props
 */
export const WaitingLink = ({ onClose }) =>
  html`<a href=${pageUrl("facts", { state: "waiting" })} onClick=${onClose}>
    See your waiting proposals
  </a>`;
