// Keyboard shortcuts. A component binds them while it is mounted; "g i" is g, then i.

import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { getPreference } from "./preferences.js";

/** @typedef {Record<string, () => void>} Bindings */

// A key that is held down may move. It must never decide on entries that flash past.
const REPEATABLE_KEYS = ["j", "k", "J", "K", "ArrowDown", "ArrowUp"];
// How long a `g` waits for its second key.
const PREFIX_MILLISECONDS = 1500;

/** @type {Set<{current: Bindings}>} */
const mountedBindings = new Set();
let prefixPressedAt = -Infinity;

/**
 * Binds keys to handlers for as long as the calling component is mounted.
 * @param {Bindings} bindings
 */
export function useShortcuts(bindings) {
  const latest = useRef(bindings);
  latest.current = bindings;
  useLayoutEffect(() => {
    mountedBindings.add(latest);
    return () => {
      mountedBindings.delete(latest);
    };
  }, []);
}

/** Returns whether one-key shortcuts are on, as they are until the user switches them off. */
export const areShortcutsOn = () => getPreference("keys") !== "off";

/**
 * Returns whether a key press is for the browser, a dialog or the focused control.
 * @param {KeyboardEvent} event
 */
function shouldIgnoreKey({ target, key, ctrlKey, metaKey, altKey, isComposing }) {
  if (ctrlKey || metaKey || altKey || isComposing || !(target instanceof Element)) return true;
  if (document.querySelector("dialog[open]") || (key.length === 1 && !areShortcutsOn()))
    return true;
  if (target.matches("input:not([type=checkbox]), textarea, select")) return true;
  if (key.startsWith("Arrow")) return Boolean(target.closest(".detail"));
  return key === " " && target.matches("button:not(.row-body), summary, input");
}

/**
 * Returns the handler of the first mounted component that binds a key.
 * @param {string} key
 */
function findHandler(key) {
  for (const { current: bindings } of mountedBindings) {
    if (Object.hasOwn(bindings, key)) return bindings[key];
  }
  return undefined;
}

addEventListener("keydown", (event) => {
  if (shouldIgnoreKey(event) || event.key === "Shift") return;
  const followsPrefix = event.timeStamp - prefixPressedAt < PREFIX_MILLISECONDS;
  prefixPressedAt = event.key === "g" ? event.timeStamp : -Infinity;
  const key = followsPrefix ? `g ${event.key}` : event.key;
  const handler = findHandler(key);
  if (!handler) return;
  event.preventDefault();
  if (!event.repeat || REPEATABLE_KEYS.includes(key)) handler();
});
