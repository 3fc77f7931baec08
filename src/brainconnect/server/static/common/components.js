// Small components that know nothing about entries.

import { formatTimeAgo } from "./format.js";
import { html } from "./html.js";
import { Icon } from "./icons.js";

/**
 * A short coloured label. The tones are "good", "bad", "warn", "info" and "plain".
 * @param {{tone?: string, children: View}} props
 */
export const Badge = ({ tone = "", children }) =>
  html`<span class="badge ${tone}">${children}</span>`;

/**
 * A coloured box with a message, in one of the tones of `Badge`.
 * @param {{tone: string, title?: string, children: View}} props
 */
export const Callout = ({ tone, title, children }) =>
  html`<div class="callout ${tone}">
    ${title && html`<strong>${title}</strong>`}
    <div>${children}</div>
  </div>`;

/**
 * Shows one of the ledger's own messages, with the commands in backticks set as code.
 * @param {{text: string}} props
 */
export function LedgerMessage({ text }) {
  return text.split("`").map((piece, index) => {
    const isCode = index % 2 === 1;
    return isCode ? html`<code>${piece}</code>` : html`<span>${piece}</span>`;
  });
}

/**
 * Shows how long ago something happened, with the exact time as a tooltip.
 * @param {{at: string}} props
 */
export const TimeAgo = ({ at }) =>
  html`<time datetime=${at} title=${new Date(at).toLocaleString()}>${formatTimeAgo(at)}</time>`;

/**
 * Fills a page or a list that has nothing to show.
 * @param {{icon: string, title: string, children: View}} props
 */
export const EmptyState = ({ icon, title, children }) =>
  html`<div class="empty">
    <${Icon} name=${icon} />
    <h2>${title}</h2>
    ${children}
  </div>`;

/**
 * Stands in for content that has not loaded: "Loading…", or the error and, unless it is a
 * refusal, a retry button.
 * @param {{error?: string, isRefused?: boolean, onRetry: () => void}} props
 */
export function LoadingOrError({ error, isRefused, onRetry }) {
  if (!error) return html`<p class="loading" role="status">Loading…</p>`;
  return html`<${EmptyState} icon="warning" title="That could not be shown">
    <p role="alert"><${LedgerMessage} text=${error} /></p>
    ${!isRefused && html`<button onClick=${onRetry}>Try again</button>`}
  <//>`;
}

/**
 * A horizontal bar that is filled to a `fraction` between 0 and 1.
 * @param {{fraction: number}} props
 */
export const Meter = ({ fraction }) =>
  html`<span class="meter" aria-hidden="true">
    <span style=${{ width: `${100 * fraction}%` }} />
  </span>`;

/**
 * A labelled drop-down list. With `emptyLabel`, it also offers the empty value.
 * @param {{label: string, value: string, options: string[], emptyLabel?: string,
 *   onChange: (value: string) => void}} props
 */
export function SelectField({ label, value, options, emptyLabel, onChange }) {
  const allOptions = new Set([...options, value].filter(Boolean));
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  const handleChange = (event) => onChange(event.currentTarget.value);
  return html`<label class="field">
    <span>${label}</span>
    <select value=${value} onChange=${handleChange}>
      ${emptyLabel && html`<option value="">${emptyLabel}</option>`}
      ${[...allOptions].map(
        (option) => html`<option key=${option} value=${option}>${option}</option>`,
      )}
    </select>
  </label>`;
}

/**
 * Returns a form's submit handler, which calls `onSubmit` with the values of the fields.
 * @param {(fields: Record<string, string>) => void} onSubmit
 * @returns {(event: SubmitEvent) => void}
 */
export function submitHandler(onSubmit) {
  return (event) => {
    event.preventDefault();
    const fields = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget));
    onSubmit(Object.fromEntries([...fields].map(([name, value]) => [name, String(value)])));
  };
}

/**
 * Shows a refusal, if there is one.
 * @param {{text: string}} props
 */
export const Problem = ({ text }) =>
  html`<div role="alert">
    ${text && html`<${Callout} tone="bad"><${LedgerMessage} text=${text} /><//>`}
  </div>`;
