// Reads and builds the part of the URL after #, as in #/entry/7 or #/search?q=timeout.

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
 * Returns the number in a reference, such as 7 for "claim_7".
 * @param {string | number} ref
 */
export const parseEntryId = (ref) => Number(String(ref).replace(/^\D+/, ""));

/**
 * Returns the URL of an entry's page.
 * @param {string | number} ref
 */
export const entryUrl = (ref) => pageUrl(`entry/${parseEntryId(ref)}`);
