// What is at the top of an entry's page for every role.

import { Callout } from "../common/components.js";
import { EntryLink, EntryState } from "../common/entry-labels.js";
import { html } from "../common/html.js";
import { pageUrl } from "../common/router.js";

/**
 * Shows an entry's reference and state, with a link to the graph if it is there, and `children`.
 * @param {{entry: Api["Item"] | Api["ClaimDetail"], children?: View}} props
 */
export function EntryHeader({ entry, children }) {
  const isInGraph = ["promoted", "superseded"].includes(entry.status);
  return html`<header class="title">
    <h1>${entry.id}</h1>
    <${EntryState} entry=${entry} />
    ${entry.status === "promoted" && html`<span class="muted">${entry.confidence} confidence</span>`}
    <div class="buttons">
      ${
        isInGraph &&
        html`<a class="button" href=${pageUrl("graph", { entry: entry.id })}>Show in the graph</a>`
      }
      ${children}
    </div>
  </header>`;
}

/**
 * Names each entry that this one is in an open contradiction with.
 * @param {{refs: string[]}} props
 */
export const Contradictions = ({ refs }) =>
  refs.map(
    (ref) =>
      html`<${Callout} tone="bad">
        It contradicts <${EntryLink} to=${ref} />, so agents are given neither.
      <//>`,
  );
