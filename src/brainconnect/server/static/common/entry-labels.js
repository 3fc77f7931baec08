// The small labels that describe an entry on any page: its status, kind, proposer and sources.

import { Badge } from "./components.js";
import { capitalise, formatScope, formatValidity } from "./format.js";
import { html } from "./html.js";
import { entryUrl } from "./router.js";

/**
 * Shows an entry's kind after a dot in that kind's colour.
 * @param {{kind: string}} props
 */
export const KindLabel = ({ kind }) => html`<span class="kind" data-kind=${kind}>${kind}</span>`;

/**
 * What any operation says of an entry's state.
 * @typedef {{status: string, trusted?: boolean, doubts?: string[], doubted?: boolean,
 *   expired?: boolean, validity?: string, superseded_by?: string | null}} StateFields
 */

/**
 * Returns the word for an entry's state, with its tone. Only what is relied on today is "Trusted".
 * @param {StateFields} entry
 */
export function describeState({ status, trusted, doubted, expired, validity }) {
  if (status === "pending") return { label: "Pending", tone: "info" };
  if (status !== "promoted") return { label: capitalise(status), tone: "plain" };
  if (!trusted) return { label: "Disputed", tone: "bad" };
  if (expired || validity === "expired") return { label: "Expired", tone: "plain" };
  if (validity === "upcoming") return { label: "Not yet valid", tone: "info" };
  if (doubted) return { label: "Doubted", tone: "warn" };
  return { label: "Trusted", tone: "good" };
}

/**
 * Shows an entry's state, with its doubts and its successor. With `isBrief`, it is one badge and
 * has no link, so it fits inside a button.
 * @param {{entry: StateFields, isBrief?: boolean}} props
 */
export function EntryState({ entry, isBrief = false }) {
  const { label, tone } = describeState(entry);
  const badge = html`<${Badge} tone=${tone}>${label}<//>`;
  if (isBrief) return badge;
  const { status, doubts = [], superseded_by: successor } = entry;
  return html`<span class="entry-state">
    ${badge}
    ${
      successor &&
      html`<span>${status === "superseded" ? " by" : " gives way to"} <${EntryLink} to=${successor} /></span>`
    }
    ${doubts.map((doubt) => html`<bdi class="doubt"> ${capitalise(doubt)}</bdi>`)}
  </span>`;
}

/**
 * Links to an entry's page, with its reference as the text.
 * @param {{to: string}} props
 */
export const EntryLink = ({ to }) => html`<a class="ref" href=${entryUrl(to)}>${to}</a>`;

/**
 * Shows each source's quote or pointer, or its origin if it has neither.
 * One that was carried over from the text before an edit is no evidence for this one, and says so.
 * @param {{sources?: Api["Source"][]}} props
 */
export const SourcePointers = ({ sources = [] }) =>
  sources.map(
    ({ quote_or_pointer: pointer, origin, evidence_type: evidence }) =>
      html`<span>
        <bdi>${pointer ?? origin}</bdi>
        ${pointer && evidence === "derived" && " (cited for an earlier wording)"}
      </span>`,
  );

/**
 * Shows the name that a proposer gave, and the token or user that sent it if that differs.
 * @param {{who: {proposed_by: string, author: string}}} props
 */
export const ProposerName = ({ who }) =>
  html`<span title="What it called itself, and the token or user that sent it">
    <bdi class="strong">${who.proposed_by}</bdi>
    ${who.proposed_by !== who.author && ` via ${who.author}`}
  </span>`;

/**
 * Shows the line of details under a recalled entry.
 * @param {{item: Api["Item"], session: Session}} props
 */
export function RecalledItemMeta({ item, session }) {
  const scope = formatScope(item.scope);
  return html`<p class="meta">
    <${EntryLink} to=${item.id} />
    <${EntryState} entry=${item} />
    <${KindLabel} kind=${item.kind} />
    <bdi class="scope">${scope}</bdi>
    ${scope === `user:${session.name}` && html`<span>for your own agents</span>`}
    ${formatValidity(item) && html`<span>${formatValidity(item)}</span>`}
    <${SourcePointers} sources=${item.sources} />
  </p>`;
}
