// Small pieces that several pages share.

import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { ago, period, scopeName } from "./format.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";
import { address, entryAddress } from "./route.js";

/** @param {{tone?: string, children: View}} props */
export const Badge = ({ tone = "", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

/** @param {{kind: string}} props */
export const Kind = ({ kind }) => html`<span class="kind" data-kind=${kind}>${kind}</span>`;

/** @param {{entry: {status: string, trusted: boolean, expired?: boolean}}} props */
export function Standing({ entry: { status, trusted, expired } }) {
  if (trusted && expired) return html`<${Badge} tone="warn">Expired<//>`;
  if (trusted) return html`<${Badge} tone="good">Trusted<//>`;
  if (status === "promoted") return html`<${Badge} tone="bad">Disputed<//>`;
  return html`<${Badge} tone="plain">${status}<//>`;
}

/** @param {{to: string}} props */
export const Ref = ({ to }) => html`<a class="ref" href=${entryAddress(to)}>${to}</a>`;

/** @param {{sources?: Api["Source"][]}} props */
export const Pointers = ({ sources = [] }) =>
  sources.map((source) => html`<bdi>${source.quote_or_pointer ?? source.origin}</bdi>`);

/**
 * What a recall says about an entry. Only a reviewer has an entry's page to go to.
 * @param {{item: Api["Item"], session: Session}} props
 */
export function AboutItem({ item, session }) {
  const scope = scopeName(item.scope);
  const link = session.reviews ? entryAddress(item.id) : address("graph", { entry: item.id });
  return html`<p class="meta">
    <${Standing} entry=${item} />
    ${item.challenged && html`<${Badge} tone="warn">Challenged<//>`}
    <a class="ref" href=${link}>${item.id}</a>
    <${Kind} kind=${item.kind} />
    <bdi class="scope">${scope}</bdi>
    ${scope === `user:${session.name}` && html`<span>for your own agents</span>`}
    ${period(item) && html`<span>${period(item)}</span>`}
    <${Pointers} sources=${item.sources} />
  </p>`;
}

/** @param {{at: string}} props */
export const When = ({ at }) =>
  html`<time datetime=${at} title=${new Date(at).toLocaleString()}>${ago(at)}</time>`;

/** @param {{who: {proposed_by: string, author: string}}} props */
export const Proposer = ({ who }) =>
  html`<span title="What it called itself, and the token or user that sent it">
    <bdi class="strong">${who.proposed_by}</bdi>
    ${who.proposed_by !== who.author && ` via ${who.author}`}
  </span>`;

/**
 * One of the ledger's own messages, whose commands are in backticks.
 * @param {{text: string}} props
 */
export const Message = ({ text }) =>
  text
    .split("`")
    .map((part, index) => (index % 2 ? html`<code>${part}</code>` : html`<span>${part}</span>`));

/** @param {{tone: string, title?: string, children: View}} props */
export const Callout = ({ tone, title, children }) =>
  html`<div class="callout ${tone}">
    ${title && html`<strong>${title}</strong>`}
    <div>${children}</div>
  </div>`;

/** @param {{icon: string, title: string, children: View}} props */
export const Empty = ({ icon, title, children }) =>
  html`<div class="empty">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    ${children}
  </div>`;

/** @param {{of: {error?: string, retry: () => void}}} props */
export function Unloaded({ of: { error, retry } }) {
  if (!error) return html`<p class="loading" role="status">Loading…</p>`;
  return html`<${Empty} icon="warning" title="That could not be shown">
    <p role="alert"><${Message} text=${error} /></p>
    <button onClick=${retry}>Try again</button>
  <//>`;
}

/** @param {{share: number}} props */
export const Bar = ({ share }) =>
  html`<span class="bar" aria-hidden="true"><span style=${{ width: `${100 * share}%` }} /></span>`;

/**
 * @param {{label: string, value: string, options: string[], none?: string,
 *   onPick: (value: string) => void}} props
 */
export function Picker({ label, value, options, none, onPick }) {
  const listed = new Set([...options, value].filter(Boolean));
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const pick = (event) => onPick(event.currentTarget.value);
  return html`<label class="field">
    <span>${label}</span>
    <select value=${value} onChange=${pick}>
      ${none && html`<option value="">${none}</option>`}
      ${[...listed].map((option) => html`<option key=${option} value=${option}>${option}</option>`)}
    </select>
  </label>`;
}

/** @param {{title: string, onClose: () => void, children: View}} props */
export function Dialog({ title, onClose, children }) {
  const dialog = useRef(/** @type {HTMLDialogElement | null} */ (null));
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing it, and not only removing it, gives the focus back.
    return () => element?.close();
  }, []);
  return html`<dialog ref=${dialog} aria-labelledby="dialog-title" onCancel=${onClose}>
    <header>
      <h2 id="dialog-title">${title}</h2>
      <button class="quiet" aria-label="Close" onClick=${onClose}>
        <${Icon} name="close" />
      </button>
    </header>
    ${children}
  </dialog>`;
}

/**
 * A submit handler that is given the form's fields.
 * @param {(fields: Record<string, string>) => void} act
 */
export const submitting = (act) => (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const fields = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
  act(Object.fromEntries([...fields].map(([name, value]) => [name, String(value)])));
};
