// Shows a waiting document: its passages or its diff, and what has been pulled out of it.

import { Badge, Callout } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { formatCount, truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { reviewSession } from "./session.js";
import { taskKey } from "./tasks.js";

const HELD_CHARACTERS = 300;
const HEADING_SEPARATOR = " > ";
// A block of code with its fences. A split by it has the blocks at the odd indexes.
const FENCED_CODE = /(^ *```.*\n[\s\S]*?\n *``` *$)/m;

/**
 * Returns the folder of a document's name with its closing slash, or "" if it is in none.
 * @param {string} name
 */
export const folderOf = (name) => name.slice(0, name.lastIndexOf("/") + 1);

/**
 * Shows a document's name after an icon, with its folder set back.
 * @param {{name: string}} props
 */
export function DocumentName({ name }) {
  const folder = folderOf(name);
  return html`<${Icon} name="document" />
    <bdi><span class="folder">${folder}</span>${name.slice(folder.length)}</bdi>`;
}

/**
 * Shows how much a document brings and removes, and whether anything is pulled out of it.
 * @param {{document: Api["WaitingDocument"]}} props
 */
export function DocumentBadges({ document: { is_change: isChange, passages, removed, held } }) {
  const counts = [
    passages.length > 0 && formatCount(passages.length, isChange ? "new passage" : "passage"),
    removed.length > 0 && `${formatCount(removed.length, "passage")} to retire`,
  ];
  return [
    isChange && html`<${Badge} tone="info">Changed<//>`,
    html`<span class="passage-count">${counts.filter(Boolean).join(", ")}</span>`,
    held.length > 0 && html`<${Badge} tone="warn">${held.length} pulled out<//>`,
  ];
}

/**
 * Shows all that a decision on a document is about, and what is left out of that decision.
 * @param {{card: Api["DocumentCard"]}} props
 */
export const DocumentContent = ({ card }) => html`
  ${
    card.tags &&
    html`<p class="tags">${card.tags.map((tag) => html`<bdi class="tag">${tag}</bdi>`)}</p>`
  }
  <${DocumentNotes} card=${card} />
  ${card.held.length > 0 && html`<${HeldPassages} entries=${card.held} />`}
  ${
    card.document.is_change
      ? html`<${DocumentDiff} diff=${card.diff ?? ""} />`
      : html`<${DocumentText} passages=${card.passages} />`
  }
`;

/**
 * Says what deciding does, where that is more than to trust or to refuse the text.
 * @param {{card: Api["DocumentCard"]}} props
 */
function DocumentNotes({ card }) {
  const hasRemoved = card.document.removed.length > 0;
  return [
    card.is_gone &&
      html`<${Callout} tone="warn" title="The file is gone, or no longer included">
        Retiring its passages takes them out of recall. Keeping them leaves them trusted.
      <//>`,
    hasRemoved &&
      !card.is_gone &&
      html`<p class="reason">
        The old text stays trusted until you decide, and also if you turn the change down.
      </p>`,
    card.retired &&
      html`<${Callout} tone="warn">
        Its status says that it no longer holds, so promoting files it as history.
      <//>`,
  ];
}

/**
 * Lists the passages that conflict or are quarantined, each with a button that goes to its card.
 * @param {{entries: Api["Candidate"][]}} props
 */
const HeldPassages = ({ entries }) =>
  html`<section class="held">
    <h2>Pulled out: not part of this decision</h2>
    <ul class="stack">
      ${entries.map(
        ({ id, ref, text, quarantined, conflicts }) =>
          html`<li key=${id} class="box bad">
            <div class="meta">
              <${Badge} tone="bad">${quarantined ? "Quarantined" : "Conflict"}<//>
              <span class="ref">${ref}</span>
              <button
                class="small"
                onClick=${() => reviewSession.goToTask(reviewSession.inbox, taskKey("proposal", id))}
              >
                Go to its card
              </button>
            </div>
            <p class="text" dir="auto">${truncate(text, HELD_CHARACTERS)}</p>
            ${conflicts
              .filter((fact) => !fact.retired_by)
              .map(
                (fact) =>
                  html`<p class="reason">
                    Against ${fact.id}: <bdi>${truncate(fact.text, HELD_CHARACTERS)}</bdi>
                  </p>`,
              )}
          </li>`,
      )}
    </ul>
  </section>`;

/**
 * Shows passages in the file's order, with each heading once.
 * @param {{passages: Api["ShownPassage"][]}} props
 */
function DocumentText({ passages }) {
  /** @type {string[]} */
  let previous = [];
  return html`<div class="document">
    ${passages.map(({ id, heading, text }) => {
      const path = heading ? heading.split(HEADING_SEPARATOR) : [];
      const headings = renderNewHeadings(path, previous);
      previous = path;
      return [
        headings,
        html`<div key=${id} class="passage">${text.split(FENCED_CODE).map(renderPiece)}</div>`,
      ];
    })}
  </div>`;
}

/**
 * Renders those of a passage's headings, outermost first, that the passage before it is not under.
 * @param {string[]} path
 * @param {string[]} previous
 */
function renderNewHeadings(path, previous) {
  const firstNew = path.findIndex((heading, depth) => heading !== previous[depth]);
  if (firstNew < 0 && path.length === previous.length) return null;
  if (path.length === 0) return html`<hr />`;
  // A passage that is back under an outer heading has that one repeated.
  const start = firstNew < 0 ? path.length - 1 : firstNew;
  return path
    .map((heading, depth) => html`<h3 class=${depth ? "" : "outermost"} dir="auto">${heading}</h3>`)
    .slice(start);
}

/**
 * Renders a block of code, or the prose between two.
 * @param {string} piece
 * @param {number} index
 */
function renderPiece(piece, index) {
  if (index % 2 === 1) return html`<pre>${piece}</pre>`;
  const prose = piece.replace(/^\n+|\n+$/g, "");
  return prose && html`<p class="text" dir="auto">${prose}</p>`;
}

/**
 * Shows a document's diff. Where lines replace others, the words that differ are marked.
 * @param {{diff: string}} props
 */
function DocumentDiff({ diff }) {
  const runs = splitIntoRuns(diff);
  return html`<div class="document document-diff">
    ${runs.map(({ sign, text }, index) => {
      if (sign === "@") return html`<h3 dir="auto">${text.trim() || "No heading"}</h3>`;
      if (sign === " ") return html`<p class="text unchanged" dir="auto">${text}</p>`;
      const isAdded = sign === "+";
      const other = runs[isAdded ? index - 1 : index + 1];
      const otherText = other?.sign === (isAdded ? "-" : "+") ? other.text : text;
      return isAdded
        ? html`<ins><${Diff} before=${otherText} after=${text} side="after" /></ins>`
        : html`<del><${Diff} before=${text} after=${otherText} side="before" /></del>`;
    })}
  </div>`;
}

/**
 * Joins the lines of a diff that follow one another and start with the same sign.
 * @param {string} diff
 */
function splitIntoRuns(diff) {
  /** @type {{sign: string, text: string}[]} */
  const runs = [];
  for (const line of diff.split("\n")) {
    const [sign, text] = [line[0], line.slice(1)];
    const last = runs.at(-1);
    if (last && last.sign === sign && sign !== "@") last.text += `\n${text}`;
    else runs.push({ sign, text });
  }
  return runs;
}
