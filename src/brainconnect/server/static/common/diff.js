// Shows the difference between two texts, word by word.

import { diffWordsWithSpace } from "../vendor/libraries.js";
import { html } from "./html.js";

/**
 * A piece of unchanged text, and the change that follows it.
 * @typedef {{same: string, removed: string, added: string}} Hunk
 */

const MAX_EDITS = 200;
const MIN_SHARED_FRACTION = 0.4;
const CONTEXT_CHARACTERS = 140;

/**
 * Shows what changes from `before` to `after`. Texts with little in common get no marks.
 * With `side`, it shows that text whole, and marks the words that only it has.
 * @param {{before: string, after: string, side?: "before" | "after"}} props
 */
export function Diff({ before, after, side }) {
  const hunks = findHunks(before, after);
  if (!hunks) return html`<p class="text" dir="auto">${side === "after" ? after : before}</p>`;
  return html`<p class="text diff" dir="auto">
    ${hunks.map(({ same, removed, added }) => {
      if (side) return [same, markWords("mark", side === "after" ? added : removed)];
      return [elideMiddle(same), markWords("del", removed), markWords("ins", added)];
    })}
  </p>`;
}

/**
 * Splits two texts into hunks, or returns null if they have too little in common.
 * Changed words with only a space between them count as one change.
 * @param {string} before
 * @param {string} after
 */
function findHunks(before, after) {
  const pieces = diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS }) ?? [];
  /** @type {Hunk[]} */
  const hunks = [{ same: "", removed: "", added: "" }];
  for (const [index, { value, added, removed }] of pieces.entries()) {
    const hunk = hunks[hunks.length - 1];
    const next = pieces[index + 1];
    const isSpaceBetweenChanges =
      !value.trim() && hunk.removed && hunk.added && (next?.added || next?.removed);
    if (added) {
      hunk.added += value;
    } else if (removed) {
      hunk.removed += value;
    } else if (isSpaceBetweenChanges) {
      hunk.added += value;
      hunk.removed += value;
    } else {
      hunks.push({ same: value, removed: "", added: "" });
    }
  }
  const sharedLength = hunks.reduce((sum, hunk) => sum + hunk.same.length, 0);
  const meanLength = (before.length + after.length) / 2;
  return sharedLength >= MIN_SHARED_FRACTION * meanLength ? hunks : null;
}

/**
 * Replaces the middle of a long text with an ellipsis.
 * @param {string} text
 */
function elideMiddle(text) {
  if (text.length <= 3 * CONTEXT_CHARACTERS) return text;
  return `${text.slice(0, CONTEXT_CHARACTERS)} … ${text.slice(-CONTEXT_CHARACTERS)}`.toWellFormed();
}

/**
 * Wraps a text in an element such as `del` or `ins`.
 * The space after the words stays outside the mark, unless it is the change.
 * @param {string} tag
 * @param {string} text
 */
function markWords(tag, text) {
  const words = text.trimEnd() || text;
  return text && [html`<${tag}>${words}<//>`, text.slice(words.length)];
}
