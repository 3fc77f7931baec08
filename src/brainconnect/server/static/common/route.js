// The address after #, as in #/entry/7 or #/search?q=timeout.

export function currentRoute() {
  const [, page = "", id = "", query = ""] =
    location.hash.match(/^#\/(\w*)\/?([^?]*)\??(.*)$/) ?? [];
  return { page, id, query: new URLSearchParams(query) };
}

/** @param {string} page @param {Record<string, string | undefined>} query */
export function address(page, query = {}) {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length ? `#/${page}?${new URLSearchParams(given)}` : `#/${page}`;
}

/** @param {string} page @param {Record<string, string | undefined>} [query] */
export function go(page, query) {
  location.hash = address(page, query);
}

/** @param {string | number} ref */
export const idOf = (ref) => Number(String(ref).replace(/^\D+/, ""));

/** @param {string | number} ref */
export const entryAddress = (ref) => address(`entry/${idOf(ref)}`);
