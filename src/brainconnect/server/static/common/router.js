// Reads and builds the part of the URL after #, as in #/entry/7 or #/search?q=timeout.

import { loginKind } from "./api.js";
import { useRerenderOn } from "./hooks.js";

/** Returns the page, id and query that the URL names. */
export function currentRoute() {
  const [, page = "", id = "", query = ""] =
    location.hash.match(/^#\/(\w*)\/?([^?]*)\??(.*)$/) ?? [];
  return { page, id, query: new URLSearchParams(query) };
}

/**
 * Returns the URL of a page. Empty values are left out of the query.
 * @param {string} page
 * @param {Record<string, string | undefined>} query
 */
export function pageUrl(page, query = {}) {
  const parameters = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) parameters.set(name, value);
  }
  return parameters.size ? `#/${page}?${parameters}` : `#/${page}`;
}

/**
 * Goes to a page.
 * @param {string} page
 * @param {Record<string, string | undefined>} [query]
 */
export function navigate(page, query) {
  location.hash = pageUrl(page, query);
}

/**
 * Keeps a view's values in the URL's query, so that Back, a reload and a copied link restore them.
 * A value that equals its default is left out. Each change is a step for Back, unless `replace`.
 * @template {Record<string, string>} Values
 * @param {Values} defaults
 * @returns {[Values, (changes: Partial<Values>, options?: {replace?: boolean}) => void]}
 */
export function useAddress(defaults) {
  useRerenderOn(window, "hashchange");
  const path = currentPath();
  const values = { ...defaults };
  for (const [name, value] of currentRoute().query) {
    if (Object.hasOwn(defaults, name)) Object.assign(values, { [name]: value });
  }

  /** @param {Partial<Values>} changes */
  function setValues(changes, { replace = false } = {}) {
    // A late caller must not write to the address of the page that came next.
    if (currentPath() !== path) return;
    const { query } = currentRoute();
    for (const [name, value] of Object.entries(changes)) {
      if (value === undefined || value === defaults[name]) query.delete(name);
      else query.set(name, value);
    }
    const url = query.size ? `${path}?${query}` : path;
    if (url === location.hash) return;
    if (replace) history.replaceState(history.state, "", url);
    else history.pushState(null, "", url);
    dispatchEvent(new Event("hashchange"));
  }
  return [values, setValues];
}

/** Returns the part of the URL from # up to the query. */
const currentPath = () => (location.hash.startsWith("#/") ? location.hash.split("?")[0] : "#/");

/**
 * Returns the number in a reference, such as 7 for "claim_7".
 * @param {string | number} ref
 */
export const parseEntryId = (ref) => Number(String(ref).replace(/^\D+/, ""));

/**
 * Returns the URL of an entry's page. The viewer has only the graph, and shows the entry there.
 * @param {string | number} ref
 */
export const entryUrl = (ref) =>
  loginKind === "viewer"
    ? pageUrl("graph", { entry: String(ref) })
    : pageUrl(`entry/${parseEntryId(ref)}`);

/**
 * Returns whether a typed text is an entry's reference, as "claim_7" and "#7" are.
 * @param {string} text
 */
export const isEntryRef = (text) => /^(claim_|candidate_|#)\d{1,15}$/i.test(text.trim());
