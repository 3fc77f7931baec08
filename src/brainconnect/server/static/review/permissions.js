// What a reviewer whose token lists scopes may do. The server says so on each card.

import { Callout } from "../common/components.js";
import { html } from "../common/html.js";

/**
 * Returns whether the reviewer may change what is trusted in one of the scopes on a card.
 * @param {Api["Card"]} card
 * @param {string} scope By default, that of the card's own entry.
 */
export const mayChange = (card, scope = card.entry.scope) =>
  !card.read_only_scopes?.includes(scope);

/**
 * Returns whether the reviewer may edit, reject or archive a card's entry, as any proposal allows.
 * @param {Api["Card"]} card
 */
export const mayAlter = (card) => card.entry.status === "pending" || mayChange(card);

/**
 * Returns the sentence that says why a choice is not offered.
 * @param {string} scope
 */
export const describeReadOnly = (scope) =>
  `Only a reviewer whose token lists ${scope} can change what is trusted there.`;

/**
 * Says why some choices are missing, and in `children` what the reviewer can still do.
 * @param {{scope: string, children?: View}} props
 */
export const ReadOnlyNote = ({ scope, children }) =>
  html`<${Callout} tone="plain">${describeReadOnly(scope)} ${children}<//>`;
