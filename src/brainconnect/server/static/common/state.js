// Hooks that tie a view to what changes outside it.

import { useEffect, useLayoutEffect, useReducer, useState } from "../vendor/libraries.js";
import { messageOf } from "./api.js";

/**
 * Draw again whenever `target` has this event.
 * @param {EventTarget} target
 */
export function useUpdates(target, event = "change") {
  const [, redraw] = useReducer((/** @type {number} */ count) => count + 1, 0);
  useLayoutEffect(() => {
    target.addEventListener(event, redraw);
    return () => target.removeEventListener(event, redraw);
  }, [target]);
}

/**
 * The last value stays while the next one loads, and a late reply never replaces a newer one.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown[]} inputs
 * @returns {{value?: T, error?: string, isLoading: boolean, retry: () => void}}
 */
export function useLoad(load, inputs, delay = 0) {
  const [attempt, setAttempt] = useState(0);
  const asked = JSON.stringify([attempt, inputs]);
  const [state, setState] = useState(/** @type {{value?: T, error?: string, of?: string}} */ ({}));
  useLayoutEffect(() => {
    let isWanted = true;
    const timer = setTimeout(async () => {
      const outcome = await load().then(
        (value) => ({ value }),
        (error) => ({ error: messageOf(error) }),
      );
      if (isWanted) setState({ ...outcome, of: asked });
    }, delay);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [asked]);
  return { ...state, isLoading: state.of !== asked, retry: () => setAttempt(attempt + 1) };
}

/** @param {string} title */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · BrainConnect`;
  }, [title]);
}

// Cookies, since they outlast a change of port, and `brainconnect ui` takes a new one each time.
export const preferences = {
  /** @param {string} name */
  get: (name) => document.cookie.match(`(?:^|; )brainconnect-${name}=(\\w*)`)?.[1],
  /** @param {string} name @param {string} value */
  set(name, value) {
    // biome-ignore lint/suspicious/noDocumentCookie: cookieStore is missing on plain HTTP
    document.cookie = `brainconnect-${name}=${value}; max-age=31536000; samesite=strict`;
  },
};
