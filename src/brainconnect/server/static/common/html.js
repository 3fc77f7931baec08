// Templates make elements, never markup, so whatever is put into one stays text.

import { h, htm } from "../vendor/libraries.js";
import { collapsePadding, PADDING_NOTE } from "./padding.js";

// What draws nothing, apart from line ends, tabs, and what joins or styles an emoji.
const IN_EMOJI = /(?<=\p{Emoji})[\ufe0e\ufe0f]|(?<=\p{ExtPict}|\p{EMod}|\ufe0f)\u200d\p{ExtPict}/u;
const BLANK = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{DI}\u2800]/u;
const INVISIBLE = new RegExp(`(?![\t\n]|${IN_EMOJI.source})${BLANK.source}`, "gu");

/**
 * A reviewer must see all that an agent would read.
 * @param {string} text
 */
export function spelled(text) {
  return text.replace(INVISIBLE, (char) => {
    const code = (char.codePointAt(0) ?? 0).toString(16).toUpperCase();
    return `<U+${code.padStart(4, "0")}>`;
  });
}

/** @param {string} text */
export const withoutInvisible = (text) => text.replace(INVISIBLE, "");

/** @param {string} text */
function displayed(text) {
  const collapsed = collapsePadding(text);
  if (collapsed === text) return spelled(text);
  return spelled(collapsed)
    .split(PADDING_NOTE)
    .map((part, index) => (index % 2 ? h("span", { class: "padding" }, part) : part));
}

/** @type {(child: any) => any} */
const shown = (child) =>
  typeof child === "string" ? displayed(child) : Array.isArray(child) ? child.map(shown) : child;

/** @type {(strings: TemplateStringsArray, ...values: unknown[]) => View} */
export const html = htm.bind((type, props, ...children) => h(type, props, ...children.map(shown)));
