// One-key shortcuts. A view binds them while it is drawn; "g i" is g, then i.

import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { preferences } from "./state.js";

/** @typedef {Record<string, () => void>} Bindings */

// A held key may move. It must never decide on entries that flash past.
const MAY_REPEAT = ["j", "k", "J", "K", "ArrowDown", "ArrowUp"];
const CHORD_MILLISECONDS = 1500;

/** @type {Set<{current: Bindings}>} */
const bound = new Set();
let chordStarted = -Infinity;

/** @param {Bindings} bindings */
export function useKeys(bindings) {
  const latest = useRef(bindings);
  latest.current = bindings;
  useLayoutEffect(() => {
    bound.add(latest);
    return () => void bound.delete(latest);
  }, []);
}

export const keysAreOn = () => preferences.get("keys") !== "off";

/** @param {KeyboardEvent} event */
function belongsElsewhere({ target, key, ctrlKey, metaKey, altKey, isComposing }) {
  if (ctrlKey || metaKey || altKey || isComposing || !(target instanceof Element)) return true;
  if (document.querySelector("dialog[open]") || (key.length === 1 && !keysAreOn())) return true;
  if (target.matches("input:not([type=checkbox]), textarea, select")) return true;
  if (key.startsWith("Arrow")) return Boolean(target.closest(".detail"));
  return key === " " && target.matches("button:not(.row-body), summary, input");
}

addEventListener("keydown", (event) => {
  if (belongsElsewhere(event) || event.key === "Shift") return;
  const isChord = event.timeStamp - chordStarted < CHORD_MILLISECONDS;
  chordStarted = event.key === "g" ? event.timeStamp : -Infinity;
  const key = isChord ? `g ${event.key}` : event.key;
  const act = [...bound].find((one) => Object.hasOwn(one.current, key))?.current[key];
  if (!act) return;
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.includes(key)) act();
});
