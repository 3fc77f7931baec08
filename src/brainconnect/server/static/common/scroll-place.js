// Keeps how far a view was scrolled. A browser does that only for a page that loads all at once.

import { useLayoutEffect } from "../vendor/libraries.js";

/** Returns a name for the current step of the tab's history, which a reload keeps. */
function nameHistoryStep() {
  if (!history.state?.step) history.replaceState({ ...history.state, step: Math.random() }, "");
  return history.state.step;
}

/**
 * Scrolls an element to where it was at this step of the history, or to the top at a new step.
 * The caller must render again when the address changes.
 * @param {boolean} isLoaded Whether the element has the content that the address names.
 * @param {string} selector
 */
export function useScrollPlace(isLoaded, selector = "main") {
  const storageName = `brainconnect-scroll ${nameHistoryStep()} ${selector}`;
  useLayoutEffect(() => {
    const element = document.querySelector(selector);
    if (!isLoaded || !element) return;
    element.scrollTop = Number(sessionStorage.getItem(storageName));
    const save = () => sessionStorage.setItem(storageName, String(element.scrollTop));
    const controller = new AbortController();
    const { signal } = controller;
    element.addEventListener("scroll", save, { signal });
    // A scroll is only reported at the next frame, by which time a click may have left the view.
    element.addEventListener("click", save, { signal, capture: true });
    return () => controller.abort();
  }, [storageName, isLoaded]);
}
