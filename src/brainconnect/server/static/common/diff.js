import { diffWordsWithSpace } from "../vendor/libraries.js";
import { html } from "./html.js";

const MOST_EDITS = 200;
const LEAST_SHARED = 0.4;
const CONTEXT_CHARACTERS = 140;

/**
 * Changed words that only a space parts are one change.
 * @param {string} before @param {string} after
 */
function changes(before, after) {
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? [];
  /** @type {{same: string, removed: string, added: string}[]} */
  const runs = [{ same: "", removed: "", added: "" }];
  for (const [index, { value, added, removed }] of parts.entries()) {
    const run = runs[runs.length - 1];
    const next = parts[index + 1];
    const isBridge = !value.trim() && run.removed && run.added && (next?.added || next?.removed);
    if (!(added || removed || isBridge)) runs.push({ same: value, removed: "", added: "" });
    else
      Object.assign(run, {
        removed: run.removed + (added ? "" : value),
        added: run.added + (removed ? "" : value),
      });
  }
  const shared = runs.reduce((sum, run) => sum + run.same.length, 0);
  return shared >= (LEAST_SHARED * (before.length + after.length)) / 2 ? runs : null;
}

/** @param {string} text */
const elided = (text) =>
  text.length > 3 * CONTEXT_CHARACTERS
    ? `${text.slice(0, CONTEXT_CHARACTERS)} … ${text.slice(-CONTEXT_CHARACTERS)}`.toWellFormed()
    : text;

/**
 * The space after the words stays outside the mark, unless it is the change.
 * @param {string} tag @param {string} text
 */
function marked(tag, text) {
  const words = text.trimEnd() || text;
  return text && [html`<${tag}>${words}<//>`, text.slice(words.length)];
}

/**
 * What changes from `before` to `after`. With `side`, that text whole, with its own words marked.
 * Texts with little in common get no marks.
 * @param {{before: string, after: string, side?: "before" | "after"}} props
 */
export function Diff({ before, after, side }) {
  const runs = changes(before, after);
  if (!runs) return html`<p class="text" dir="auto">${side === "after" ? after : before}</p>`;
  return html`<p class="text diff" dir="auto">
    ${runs.map(({ same, removed, added }) => {
      const own = side === "after" ? added : removed;
      if (side) return [same, marked("mark", own)];
      return [elided(same), marked("del", removed), marked("ins", added)];
    })}
  </p>`;
}
