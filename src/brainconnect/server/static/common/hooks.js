// Preact hooks that tie a component to what changes outside it.

import { useEffect, useLayoutEffect, useReducer, useState } from "../vendor/libraries.js";
import { errorMessage, isRefusal } from "./api.js";

/**
 * Renders the calling component again whenever `target` fires this event.
 * @param {EventTarget} target
 */
export function useRerenderOn(target, event = "change") {
  const [, rerender] = useReducer((/** @type {number} */ count) => count + 1, 0);
  useLayoutEffect(() => {
    target.addEventListener(event, rerender);
    return () => target.removeEventListener(event, rerender);
  }, [target]);
}

/**
 * Calls `load` whenever `inputs` change, after `delay` milliseconds, and returns how that stands.
 * The last value stays while the next one loads, and a late reply never replaces a newer one.
 * `isRefused` says that the error is one which trying again will not mend.
 * @template T
 * @param {() => Promise<T>} load
 * @param {unknown[]} inputs
 * @returns {{value?: T, error?: string, isRefused?: boolean, isLoading: boolean,
 *   retry: () => void}}
 */
export function useLoad(load, inputs, delay = 0) {
  const [attempt, setAttempt] = useState(0);
  const requestKey = JSON.stringify([attempt, inputs]);
  const [result, setResult] = useState(
    /** @type {{value?: T, error?: string, isRefused?: boolean, requestKey?: string}} */ ({}),
  );
  useLayoutEffect(() => {
    let isLatest = true;
    const timer = setTimeout(async () => {
      const outcome = await load().then(
        (value) => ({ value }),
        (error) => ({ error: errorMessage(error), isRefused: isRefusal(error) }),
      );
      if (isLatest) setResult({ ...outcome, requestKey });
    }, delay);
    return () => {
      isLatest = false;
      clearTimeout(timer);
    };
  }, [requestKey]);
  return {
    value: result.value,
    error: result.error,
    isRefused: result.isRefused,
    isLoading: result.requestKey !== requestKey,
    retry: () => setAttempt(attempt + 1),
  };
}

/**
 * Returns a count that rises at this interval while the tab is in view, and on coming back to it.
 * As an input of `useLoad`, it keeps a view fresh.
 * @param {number} milliseconds
 */
export function useRefreshCount(milliseconds) {
  const [count, setCount] = useState(0);
  useEffect(() => {
    const refresh = () => {
      if (!document.hidden) setCount((old) => old + 1);
    };
    const timer = setInterval(refresh, milliseconds);
    document.addEventListener("visibilitychange", refresh);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", refresh);
    };
  }, [milliseconds]);
  return count;
}

/**
 * Sets the title of the browser's tab.
 * @param {string} title
 */
export function useTitle(title) {
  useEffect(() => {
    document.title = `${title} · BrainConnect`;
  }, [title]);
}
