// The code that an entry is tied to, what has become of it, and the code that it seems to name.

import { html } from "../common/html.js";
import { Callout } from "../common/parts.js";

/** @typedef {(action: "anchor" | "unanchor", name: string) => void} Tie */

const LINE_KINDS = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "muted"],
]);

/**
 * The first two lines name the two sides.
 * @param {string} line @param {number} index
 */
const DiffLine = (line, index) =>
  html`<span class=${index < 2 ? "muted" : LINE_KINDS.get(line[0])}>${line}</span>`;

/** @param {Api["Candidate"]} entry @param {Api["AnchorDetail"]} anchor */
function nextStep(entry, anchor) {
  if (entry.status === "pending") return "Once promoted, it waits for a re-check.";
  return anchor.gone ? "Confirming drops this anchor." : "Confirming ties it to the new code.";
}

/** @param {{entry: Api["Candidate"]}} props */
export const Changes = ({ entry }) =>
  (entry.anchors ?? [])
    .filter((one) => one.stale_reason)
    .map(
      (one) =>
        html`<${Callout} tone="warn" title=${one.gone ? "Its code is gone" : "Its code has changed"} key=${one.name}>
          <p class="text">
            <bdi>${one.stale_reason}</bdi>, in the checkout of <bdi>${one.reported_by}</bdi>.
          </p>
          <pre class="code-diff">${(one.diff ?? "").split("\n").map(DiffLine)}</pre>
          <p class="muted">${nextStep(entry, one)}</p>
        <//>`,
    );

/** @param {{entry: Api["Candidate"], tie: Tie, hasKey?: boolean}} props */
export function Anchors({ entry, tie, hasKey = false }) {
  const [held, suggested] = [entry.anchors ?? [], entry.suggested_anchors ?? []];
  const isLive = ["pending", "promoted"].includes(entry.status);
  return html`<ul class="anchors">
    ${held.map(
      ({ name, commit }) =>
        html`<li key=${name} class="meta">
          <bdi class="pointer">${name}</bdi>
          ${commit && html`<span>at ${commit.slice(0, 7)}</span>`}
          ${
            isLive &&
            html`<button class="small" onClick=${() => tie("unanchor", name)}>
              Remove<span class="unseen"> ${name}</span>
            </button>`
          }
        </li>`,
    )}
    ${suggested.map(
      (name, index) =>
        html`<li key=${`suggested ${name}`} class="meta">
          <span>It names</span>
          <bdi class="pointer">${name}</bdi>
          <button class="small" onClick=${() => tie("anchor", name)}>
            Anchor<span class="unseen"> to ${name}</span>
            ${hasKey && !index && html`<kbd aria-hidden="true">c</kbd>`}
          </button>
        </li>`,
    )}
  </ul>`;
}

/** @param {Api["Candidate"]} entry */
export const hasCode = (entry) => Boolean(entry.anchors?.length || entry.suggested_anchors?.length);
