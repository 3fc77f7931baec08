// Which facts a reviewer has selected: some, on any of the pages, or all that the filter picks.

import { html } from "../common/html.js";
import { useLayoutEffect, useState } from "../vendor/libraries.js";

/**
 * @typedef {Api["BrowsedFact"]} Fact
 * @typedef {ReturnType<typeof useSelection>} Selection
 */

/**
 * Returns the selection, which lasts until the filter changes.
 * @param {Record<string, string>} where
 */
export function useSelection(where) {
  const [chosen, setChosen] = useState(/** @type {Fact[] | "all"} */ ([]));
  useLayoutEffect(() => setChosen([]), [JSON.stringify(where)]);
  const isAll = chosen === "all";
  const facts = isAll ? [] : chosen;
  return {
    where,
    isAll,
    facts,
    /** @param {Fact} fact */
    has: (fact) => (isAll ? fact.may_change : facts.some(({ id }) => id === fact.id)),
    /** @type {(changed: Fact[], isSelected: boolean) => void} */
    set(changed, isSelected) {
      const others = facts.filter(({ id }) => !changed.some((fact) => fact.id === id));
      setChosen(isSelected ? [...others, ...changed] : others);
    },
    selectAll: () => setChosen("all"),
    clear: () => setChosen([]),
    /** Unselects what this render has selected, and keeps whatever has been ticked since. */
    release: () =>
      setChosen((now) => {
        if (now === "all") return isAll ? [] : now;
        return now.filter((fact) => !facts.includes(fact));
      }),
  };
}

/**
 * The checkbox that selects every fact of the page that the reviewer may change.
 * @param {{listing: Api["FactPage"], selection: Selection}} props
 */
export function SelectPage({ listing, selection }) {
  const changeable = listing.facts.filter((fact) => fact.may_change);
  const isSelected = changeable.length > 0 && changeable.every(selection.has);
  return html`<label>
    <input
      type="checkbox"
      aria-label="Select this page"
      disabled=${!changeable.length}
      checked=${isSelected}
      indeterminate=${!isSelected && changeable.some(selection.has)}
      onChange=${() => selection.set(changeable, !isSelected)}
    />
  </label>`;
}
