// The History page: the reader's own conversations and hand-offs, by day.

import { callOperation } from "../common/api.js";
import { Badge, Callout, EmptyState, LoadingOrError, SelectField } from "../common/components.js";
import { formatCount } from "../common/format.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { pageUrl, useAddress } from "../common/router.js";
import { Conversation } from "../history/conversation.js";
import { formatTime, groupByDay } from "../history/days.js";

const PAGE_SIZE = 25;
// The server skips at most 1,000 items. A date goes further back.
const LAST_PAGE = 1000 / PAGE_SIZE + 1;
const TYPING_PAUSE_MILLISECONDS = 200;
const MAX_FILES = 5;
const DEFAULTS = { q: "", scope: "", until: "", page: "", open: "" };

/** @typedef {typeof DEFAULTS} Address */

/** Shows the timeline, or the conversation that the address opens. */
export function HistoryPage() {
  useTitle("History");
  const [address, setAddress] = useAddress(DEFAULTS);
  /** @param {Partial<Address>} changes */
  const urlWith = (changes) => pageUrl("history", { ...address, ...changes });
  const { q, scope, until, open } = address;
  const page = Math.min(Math.max(Number.parseInt(address.page, 10) || 1, 1), LAST_PAGE);
  const loaded = useLoad(
    () =>
      callOperation("history", {
        query: q,
        scopes: scope || null,
        exact_scopes: true,
        kinds: ["conversation", "hand-off"],
        until: until ? endOfDay(until) : null,
        limit: PAGE_SIZE,
        offset: (page - 1) * PAGE_SIZE,
      }),
    [q, scope, until, page],
    q ? TYPING_PAUSE_MILLISECONDS : 0,
  );
  if (open) return html`<${Conversation} key=${open} id=${open} urlWith=${urlWith} />`;

  /** @type {(name: string) => (event: Event & {currentTarget: HTMLInputElement}) => void} */
  const inputHandler = (name) => (event) =>
    setAddress({ [name]: event.currentTarget.value, page: "" }, { replace: true });
  const found = loaded.value;
  return html`<div class="page history" aria-busy=${loaded.isLoading}>
    <header class="title">
      <h1>History</h1>
      <p class="muted">Your own conversations and hand-offs: what was said, not trusted fact.</p>
    </header>
    <search class="fields">
      <label class="field query">
        <span>Search</span>
        <input
          type="search"
          placeholder="Words, a file, an error, or “last week”"
          value=${q}
          onInput=${inputHandler("q")}
        />
      </label>
      <${SelectField}
        label="Scope"
        value=${scope}
        options=${found?.scopes ?? []}
        emptyLabel="All scopes"
        onChange=${(/** @type {string} */ value) => setAddress({ scope: value, page: "" })}
      />
      <label class="field">
        <span>Up to</span>
        <input type="date" value=${until} onInput=${inputHandler("until")} />
      </label>
    </search>
    ${
      found
        ? html`<${Timeline} found=${found} urlWith=${urlWith} />
            <${Pages} page=${page} found=${found} isSearch=${Boolean(q)} urlWith=${urlWith} />`
        : html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`
    }
  </div>`;
}

/**
 * Returns the last second of a date input's day, in the user's time zone.
 * @param {string} date
 */
function endOfDay(date) {
  const end = new Date(`${date}T23:59:59`);
  return Number.isNaN(end.getTime()) ? date : end.toISOString();
}

/**
 * Lists what was found under its days, the newest first.
 * @param {{found: Api["History"], urlWith: (changes: Partial<Address>) => string}} props
 */
function Timeline({ found, urlWith }) {
  if (!found.scopes) {
    return html`<${EmptyState} icon="history" title="No history yet">
      <p>
        Your conversations with coding agents come here once you let${" "}
        <code>brainconnect setup</code> keep them. <code>brainconnect ingest-sessions</code> reads
        the earlier ones. You see only what was sent under your own name.
      </p>
    <//>`;
  }
  if (found.items.length === 0) {
    return html`<${EmptyState} icon="search" title="Nothing in your history matches">
      <a href=${pageUrl("history")}>Show all of it</a>
    <//>`;
  }
  return [
    found.warnings?.map((warning) => html`<${Callout} tone="info">${warning}<//>`),
    groupByDay(found.items.toReversed()).map(
      ([day, items]) =>
        html`<section key=${day} class="day">
          <h2>${day}</h2>
          <ol class="stack">
            ${items.map(
              (item) =>
                html`<${Item} key=${item.id} item=${item} url=${urlWith({ open: item.id })} />`,
            )}
          </ol>
        </section>`,
    ),
  ];
}

/**
 * Shows a conversation by what was asked and how it ended, or a hand-off, as a link to it.
 * @param {{item: Api["HistoryItem"], url: string}} props
 */
function Item({ item: { kind, at, text, by, scope, ended, match, files = [] }, url }) {
  const moreFiles = files.length - MAX_FILES;
  return html`<li>
    <a class="box history-item" href=${url}>
      <p class="strong" dir="auto">${text || "A conversation with no prompt"}</p>
      ${ended && html`<p class="ended" dir="auto">${ended}</p>`}
      ${match && html`<p dir="auto"><mark>${match}</mark></p>`}
      <p class="meta">
        <time datetime=${at}>${formatTime(at)}</time>
        ${kind === "hand-off" && html`<${Badge} tone="info">Hand-off<//>`}
        <bdi>${by}</bdi>
        <bdi class="scope">${scope}</bdi>
        ${files.slice(0, MAX_FILES).map((file) => html`<bdi class="pointer">${file}</bdi>`)}
        ${moreFiles > 0 && html`<span>and ${formatCount(moreFiles, "more file")}</span>`}
      </p>
    </a>
  </li>`;
}

/**
 * Links to the pages on each side. A search's pages go from the best matches to the worst.
 * @param {{page: number, found: Api["History"], isSearch: boolean,
 *   urlWith: (changes: Partial<Address>) => string}} props
 */
function Pages({ page, found, isSearch, urlWith }) {
  const [back, onward] = isSearch ? ["Previous", "More matches"] : ["Newer", "Older"];
  /** @type {(number: number, label: string) => View} */
  const link = (number, label) =>
    html`<a class="button" href=${urlWith({ page: number > 1 ? `${number}` : "" })}>${label}</a>`;
  return html`<div class="buttons">
    ${page > 1 && link(page - 1, back)}
    ${
      found.more &&
      (page < LAST_PAGE
        ? link(page + 1, onward)
        : html`<p class="muted">To go further back, choose a date under “Up to”.</p>`)
    }
  </div>`;
}
