// An entry's page for somebody who does not review.

import { callOperation } from "../common/api.js";
import { LoadingOrError } from "../common/components.js";
import { KindLabel } from "../common/entry-labels.js";
import { formatScope, formatValidity } from "../common/format.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { EntryText } from "../review/card.js";
import { Contradictions, EntryHeader } from "./header.js";
import { VersionTimeline } from "./panels.js";

/**
 * Shows an entry's text and state, with its sources and versions.
 * @param {{reference: string}} props
 */
export function ReaderEntryPage({ reference: ref }) {
  const loaded = useLoad(() => callOperation("fact", { ref, client: "ui" }), [ref]);
  useTitle(loaded.value?.entry.id ?? "Entry");
  useScrollPlace(Boolean(loaded.value));
  if (!loaded.value)
    return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
  const { entry, versions, contradicts } = loaded.value;
  const validity = formatValidity(entry);
  return html`<div class="page">
    <${EntryHeader} entry=${entry} />
    <article class="card">
      <${EntryText} text=${entry.text} />
      <p class="meta">
        <${KindLabel} kind=${entry.kind} />
        <bdi class="scope">${formatScope(entry.scope)}</bdi>
        ${validity && html`<span>${validity}</span>`}
        ${entry.anchors && html`<span>Anchored to <bdi>${entry.anchors.join(", ")}</bdi></span>`}
      </p>
      ${
        entry.tags &&
        html`<p class="tags">${entry.tags.map((tag) => html`<bdi class="tag">${tag}</bdi>`)}</p>`
      }
      <${Contradictions} refs=${contradicts} />
    </article>
    <section class="panel">
      <h2>Sources</h2>
      <${Sources} sources=${entry.sources} />
    </section>
    <section class="panel">
      <h2>Versions</h2>
      <${VersionTimeline} versions=${versions} current=${entry.id} />
    </section>
  </div>`;
}

/**
 * Lists sources by their pointers. One that an edit came from is no evidence for the new text.
 * @param {{sources?: Api["Source"][]}} props
 */
function Sources({ sources }) {
  if (!sources) return html`<p class="muted">It cites no source.</p>`;
  return html`<ul class="sources">
    ${sources.map(
      ({ id, title, origin, evidence_type: evidence, quote_or_pointer: pointer }) =>
        html`<li key=${id}>
          <p class="meta">
            ${pointer && html`<bdi class="pointer">${pointer}</bdi>`}
            ${title && !pointer?.startsWith(title) && html`<bdi>${title}</bdi>`}
            <span>${origin}</span>
            ${evidence === "derived" && html`<span>cited for an earlier wording</span>`}
          </p>
        </li>`,
    )}
  </ul>`;
}
