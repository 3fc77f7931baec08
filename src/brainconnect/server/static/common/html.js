// The `html` template tag, with which everything is rendered.
// Templates make elements, never markup, so whatever is put into one stays text.

import { h, htm } from "../vendor/libraries.js";
import { collapsePadding, PADDING_NOTE } from "./padding.js";

// Characters that draw nothing, apart from line ends, tabs, and those that join or style an emoji.
const IN_EMOJI = /(?<=\p{Emoji})[\ufe0e\ufe0f]|(?<=\p{ExtPict}|\p{EMod}|\ufe0f)\u200d\p{ExtPict}/u;
const BLANK = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}\u2800]/u;
const INVISIBLE = new RegExp(`(?![\t\n]|${IN_EMOJI.source})${BLANK.source}`, "gu");

/**
 * Replaces each invisible character with its code point, as in <U+200B>.
 * A reviewer must see all that an agent would read.
 * @param {string} text
 */
function escapeInvisible(text) {
  return text.replace(INVISIBLE, (char) => {
    const code = (char.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}

/**
 * Returns a text without its invisible characters.
 * @param {string} text
 */
export const removeInvisible = (text) => text.replace(INVISIBLE, "");

/**
 * Returns a text with its invisible characters escaped, and its padding replaced by marked notes.
 * @param {string} text
 */
function revealText(text) {
  const collapsed = collapsePadding(text);
  if (collapsed === text) return escapeInvisible(text);
  const pieces = escapeInvisible(collapsed).split(PADDING_NOTE);
  return pieces.map((piece, index) => {
    const isNote = index % 2 === 1;
    return isNote ? h("span", { class: "padding-note" }, piece) : piece;
  });
}

/**
 * Applies `revealText` to every string in a template's child, which may be a nested array.
 * @type {(child: any) => any}
 */
function revealChild(child) {
  if (typeof child === "string") return revealText(child);
  if (Array.isArray(child)) return child.map(revealChild);
  return child;
}

/**
 * Turns a template into Preact elements, in whose text nothing can hide.
 * @type {(strings: TemplateStringsArray, ...values: unknown[]) => View}
 */
export const html = htm.bind((type, props, ...children) =>
  h(type, props, ...children.map(revealChild)),
);
