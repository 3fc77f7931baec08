// One fact in the list.

import { TimeAgo } from "../common/components.js";
import { EntryState, KindLabel } from "../common/entry-labels.js";
import { formatCount } from "../common/format.js";
import { html } from "../common/html.js";
import { entryUrl } from "../common/router.js";

/**
 * Shows a fact with its labels. A click on its scope or a tag filters by that.
 * @param {{fact: Api["BrowsedFact"], selection?: import("./selection.js").Selection,
 *   onFilter: (values: Record<string, string>) => void}} props
 */
export function FactRow({ fact, selection, onFilter }) {
  /** @type {(name: string, value: string) => View} */
  const filterButton = (name, value) =>
    html`<button class=${name} title="Filter by this ${name}" onClick=${() => onFilter({ [name]: value })}>
      <bdi>${value}</bdi>
    </button>`;
  const isSelected = Boolean(selection?.has(fact));
  return html`<li class="fact-row" data-selected=${isSelected}>
    ${
      selection &&
      html`<label title=${fact.may_change ? undefined : `Your token cannot change ${fact.scope}`}>
        <input
          type="checkbox"
          aria-label="Select ${fact.id}"
          disabled=${!fact.may_change || selection.isAll}
          checked=${isSelected}
          onChange=${() => selection.set([fact], !isSelected)}
        />
      </label>`
    }
    <div>
      <a class="text" dir="auto" href=${entryUrl(fact.id)}>${fact.text}</a>
      <p class="meta">
        <${EntryState} entry=${fact} />
        <${KindLabel} kind=${fact.kind} />
        ${filterButton("scope", fact.scope)}
        ${fact.tags.map((tag) => filterButton("tag", tag))}
        <span>
          by <bdi>${fact.author}</bdi>
          ${fact.sources.length > 0 && html`, from <bdi>${fact.sources.slice(0, 3).join(", ")}</bdi>`}
        </span>
        <${TimeAgo} at=${fact.at} />
        ${fact.times_recalled > 0 && html`<span>${formatCount(fact.times_recalled, "recall")}</span>`}
      </p>
    </div>
  </li>`;
}
