// An entry's anchors: the code that it is tied to, how that has changed, and suggested anchors.

import { Callout } from "../common/components.js";
import { html } from "../common/html.js";

/** @typedef {(action: "anchor" | "unanchor", name: string) => unknown} OnAnchorChange */

// The CSS class of a line of a unified diff, by its first character.
const DIFF_LINE_CLASSES = new Map([
  ["+", "added"],
  ["-", "removed"],
  ["@", "muted"],
]);

/**
 * Returns an entry's anchors to code, without those that tie a passage to its document.
 * @param {Api["Candidate"]} entry
 */
export const codeAnchors = (entry) => (entry.anchors ?? []).filter((anchor) => !anchor.is_passage);

/**
 * Returns whether an entry has anchors to code, or suggestions for some.
 * @param {Api["Candidate"]} entry
 */
export const hasAnchorsToShow = (entry) =>
  Boolean(codeAnchors(entry).length || entry.suggested_anchors?.length);

/**
 * Lists an entry's anchors and the suggested ones, with buttons that remove or add them
 * if there is an `onChange`.
 * @param {{entry: Api["Candidate"], onChange?: OnAnchorChange, hasShortcut?: boolean}} props
 */
export function AnchorList({ entry, onChange, hasShortcut = false }) {
  const anchors = codeAnchors(entry);
  const suggested = onChange ? (entry.suggested_anchors ?? []) : [];
  const isLive = ["pending", "promoted"].includes(entry.status);
  return html`<ul class="anchors">
    ${anchors.map(
      ({ name, commit, is_default }) =>
        html`<li key=${name} class="meta">
          ${is_default && html`<span>Anchored by default to</span>`}
          <bdi class="pointer">${name}</bdi>
          ${commit && html`<span>at ${commit.slice(0, 7)}</span>`}
          ${
            isLive &&
            onChange &&
            html`<button class="small" onClick=${() => onChange("unanchor", name)}>
              Remove<span class="visually-hidden"> ${name}</span>
            </button>`
          }
        </li>`,
    )}
    ${suggested.map(
      (name, index) =>
        html`<li key=${`suggested ${name}`} class="meta">
          <span>It names</span>
          <bdi class="pointer">${name}</bdi>
          <button class="small" onClick=${() => onChange?.("anchor", name)}>
            Anchor<span class="visually-hidden"> to ${name}</span>
            ${hasShortcut && index === 0 && html`<kbd aria-hidden="true">c</kbd>`}
          </button>
        </li>`,
    )}
  </ul>`;
}

/**
 * Shows a warning, with the diff, for each anchor whose code has changed or gone.
 * @param {{entry: Api["Candidate"]}} props
 */
export const StaleAnchorWarnings = ({ entry }) =>
  codeAnchors(entry)
    .filter((anchor) => anchor.stale_reason)
    .map(
      (anchor) =>
        html`<${Callout}
          key=${anchor.name}
          tone="warn"
          title=${anchor.gone ? "Its code is gone" : "Its code has changed"}
        >
          <p class="text">
            <bdi>${anchor.stale_reason}</bdi>, in the checkout of <bdi>${anchor.reported_by}</bdi>.
          </p>
          <pre class="code-diff">${(anchor.diff ?? "").split("\n").map(renderDiffLine)}</pre>
          <p class="muted">${describeNextStep(entry, anchor)}</p>
        <//>`,
    );

/**
 * Renders one line of a unified diff. The first two lines name the two sides.
 * @param {string} line
 * @param {number} index
 */
const renderDiffLine = (line, index) =>
  html`<span class=${index < 2 ? "muted" : DIFF_LINE_CLASSES.get(line[0])}>${line}</span>`;

/**
 * Returns the sentence that says what a decision will do about a stale anchor.
 * @param {Api["Candidate"]} entry
 * @param {Api["AnchorDetail"]} anchor
 */
function describeNextStep(entry, anchor) {
  if (entry.status === "pending") return "Once promoted, it waits for a re-check.";
  return anchor.gone ? "Confirming drops this anchor." : "Confirming ties it to the new code.";
}
