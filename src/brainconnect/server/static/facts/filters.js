// The menus that filter and sort the Facts page.

import { callOperation } from "../common/api.js";
import { changes } from "../common/changes.js";
import { SelectField } from "../common/components.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";

export const NO_FILTER = { scope: "", state: "", kind: "", tag: "", source: "", author: "" };
const STATES = ["trusted", "doubted", "superseded", "expired", "archived", "waiting"];
const SORTS = ["newest", "oldest", "most used", "least used"];

/**
 * Offers the values that the chosen scope has, or that any has.
 * @param {{where: typeof NO_FILTER, sort: string,
 *   onChange: (values: Record<string, string>) => void}} props
 */
export function Filters({ where, sort, onChange }) {
  const choices = useLoad(
    () => callOperation("browse_filters", { within: where.scope }),
    [where.scope, changes.count],
  ).value;
  /** @type {(name: keyof typeof NO_FILTER, label: string, options: string[]) => View} */
  const menu = (name, label, options) =>
    html`<${SelectField}
      label=${label}
      value=${where[name]}
      options=${options}
      emptyLabel="any"
      onChange=${(/** @type {string} */ value) => onChange({ [name]: value })}
    />`;
  return html`<search class="fact-filters">
    ${menu("scope", "Scope", Object.keys(choices?.scopes ?? {}))}
    ${menu("state", "State", STATES)}
    ${menu("kind", "Kind", Object.keys(choices?.kinds ?? {}))}
    ${menu("tag", "Tag", Object.keys(choices?.tags ?? {}))}
    ${menu("source", "Source", Object.keys(choices?.sources ?? {}))}
    ${menu("author", "Author", Object.keys(choices?.authors ?? {}))}
    <${SelectField}
      label="Sort by"
      value=${sort.replace("_", " ")}
      options=${SORTS}
      onChange=${(/** @type {string} */ value) => onChange({ sort: value.replace(" ", "_") })}
    />
    <button disabled=${!Object.values(where).some(Boolean)} onClick=${() => onChange(NO_FILTER)}>
      Clear filters
    </button>
  </search>`;
}
