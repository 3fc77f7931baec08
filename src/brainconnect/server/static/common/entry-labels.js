// The small labels that describe an entry on any page: its status, kind, proposer and sources.

import { Badge } from "./components.js";
import { formatScope, formatValidity } from "./format.js";
import { html } from "./html.js";
import { entryUrl, pageUrl } from "./router.js";

/**
 * Shows an entry's kind after a dot in that kind's colour.
 * @param {{kind: string}} props
 */
export const KindLabel = ({ kind }) => html`<span class="kind" data-kind=${kind}>${kind}</span>`;

/**
 * Shows whether an entry is trusted, expired or disputed, and otherwise its status.
 * @param {{entry: {status: string, trusted: boolean, expired?: boolean}}} props
 */
export function StatusBadge({ entry: { status, trusted, expired } }) {
  if (trusted && expired) return html`<${Badge} tone="warn">Expired<//>`;
  if (trusted) return html`<${Badge} tone="good">Trusted<//>`;
  if (status === "promoted") return html`<${Badge} tone="bad">Disputed<//>`;
  return html`<${Badge} tone="plain">${status}<//>`;
}

/**
 * Links to an entry's page, with its reference as the text.
 * @param {{to: string}} props
 */
export const EntryLink = ({ to }) => html`<a class="ref" href=${entryUrl(to)}>${to}</a>`;

/**
 * Shows each source's quote or pointer, or its origin if it has neither.
 * @param {{sources?: Api["Source"][]}} props
 */
export const SourcePointers = ({ sources = [] }) =>
  sources.map((source) => html`<bdi>${source.quote_or_pointer ?? source.origin}</bdi>`);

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
 * Shows a doubt as a badge. The text of a rival, which is too long for one, follows it.
 * @param {{doubt: string}} props
 */
function Doubt({ doubt }) {
  const [phrase] = doubt.split(": “", 1);
  const quote = doubt.slice(phrase.length + ": ".length);
  return html`
    <${Badge} tone="warn"><bdi>${phrase.charAt(0).toUpperCase() + phrase.slice(1)}</bdi><//>
    ${quote && html`<bdi>${quote}</bdi>`}
  `;
}

/**
 * Shows the line of details under a recalled entry.
 * Only a reviewer may open an entry's page, so the link takes anybody else to the graph.
 * @param {{item: Api["Item"], session: Session}} props
 */
export function RecalledItemMeta({ item, session }) {
  const scope = formatScope(item.scope);
  const link = session.reviews ? entryUrl(item.id) : pageUrl("graph", { entry: item.id });
  return html`<p class="meta">
    <${StatusBadge} entry=${item} />
    ${item.doubts?.map((doubt) => html`<${Doubt} doubt=${doubt} />`)}
    <a class="ref" href=${link}>${item.id}</a>
    <${KindLabel} kind=${item.kind} />
    <bdi class="scope">${scope}</bdi>
    ${scope === `user:${session.name}` && html`<span>for your own agents</span>`}
    ${formatValidity(item) && html`<span>${formatValidity(item)}</span>`}
    <${SourcePointers} sources=${item.sources} />
  </p>`;
}
