// Keeps what was typed through Esc, a failed save and a reload.

import { useState } from "../vendor/libraries.js";
import { readStored, writeStored } from "./tab-storage.js";

/**
 * Discards a draft that has been saved, unless more was typed in the meantime.
 * @param {{key: string, value: unknown}} saved
 */
export function discardSavedDraft({ key, value }) {
  const name = `draft ${key}`;
  if (JSON.stringify(readStored(name)) === JSON.stringify(value)) writeStored(name, undefined);
}

/**
 * Like `useState`, for a JSON value that outlasts its component. Returns the value, its setter,
 * and a function that discards the draft, to be called once it is saved.
 * @template T
 * @param {string} key
 * @param {T} initial
 * @returns {[T, (value: T) => void, () => void]}
 */
export function useDraft(key, initial) {
  const name = `draft ${key}`;
  const [typed, setTyped] = useState(/** @type {Record<string, T | undefined>} */ ({}));
  /** @param {T | undefined} value */
  function setDraft(value) {
    const isUntouched = JSON.stringify(value) === JSON.stringify(initial);
    writeStored(name, isUntouched ? undefined : value);
    setTyped({ [name]: value });
  }
  const draft = name in typed ? typed[name] : readStored(name);
  return [draft ?? initial, setDraft, () => setDraft(undefined)];
}
