// The search page: a recall, as an agent would make it, with the reasons for its order.

import { callOperation } from "../common/api.js";
import {
  Callout,
  EmptyState,
  LedgerMessage,
  LoadingOrError,
  Meter,
  SelectField,
} from "../common/components.js";
import { RecalledItemMeta } from "../common/entry-labels.js";
import { formatCount, formatScope, startOfDay } from "../common/format.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { currentRoute, pageUrl } from "../common/router.js";
import { useShortcuts } from "../common/shortcuts.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const MAX_SCOPES = 100;
const TYPING_PAUSE_MILLISECONDS = 100;
/** @type {Record<string, string>} */
const SCORE_LABELS = {
  tokens: "Words alike in meaning",
  meaning: "Overall meaning",
  keywords: "Exact words",
  thread: "Nearby turns",
  speaker: "The speaker",
  chatter: "A very short turn",
  date: "The date asked about",
  tier: "Its tier",
  feedback: "Agents' feedback",
  recency: "Its age",
};

/**
 * Shows the search form, recalls as the user types, and keeps the form in the URL.
 * @param {PageProps} props
 */
export function SearchPage({ session, query }) {
  useTitle("Search");
  const searchInput = useRef(/** @type {HTMLInputElement | null} */ (null));
  const formFromUrl = () => ({
    q: "",
    scope: session.scope,
    kind: "",
    profile: session.profiles[0],
    as_of: "",
    ...Object.fromEntries(query),
  });
  const [form, setForm] = useState(formFromUrl);
  useLayoutEffect(() => setForm(formFromUrl()), [query.toString()]);
  useLayoutEffect(() => searchInput.current?.focus(), []);
  useShortcuts({ "/": () => searchInput.current?.select() });

  const scopes = useLoad(() => callOperation("scopes"), []);
  const knownScopes = [
    ...new Set(["global", session.scope, ...session.scopes, ...Object.keys(scopes.value ?? {})]),
  ];
  /** @param {string[]} scopes */
  const recall = (scopes) =>
    callOperation("recall", {
      query: form.q,
      scopes,
      kinds: form.kind || null,
      profile: form.profile,
      as_of: form.as_of ? startOfDay(form.as_of) : null,
      limit: session.limit,
      explain: true,
      preview: session.reviews,
      client: "ui",
    });
  const results = useLoad(
    async () => {
      if (currentRoute().page === "search") history.replaceState(null, "", pageUrl("search", form));
      return form.q.trim() ? recall([form.scope]) : null;
    },
    [form],
    TYPING_PAUSE_MILLISECONDS,
  );

  const hasPoorResults =
    results.value && !results.isLoading && (results.value.weak || !results.value.items.length);
  // For reviewers only: anybody else would be logged as having recalled what they never saw.
  const betterScopes = useLoad(async () => {
    const widerPack =
      hasPoorResults && session.reviews ? await recall(knownScopes.slice(0, MAX_SCOPES)) : null;
    const matchingScopes =
      widerPack && !widerPack.weak ? widerPack.items.map((item) => formatScope(item.scope)) : [];
    return [...new Set(matchingScopes)].filter(
      (scope) => scope !== "global" && scope !== form.scope,
    );
  }, [hasPoorResults, knownScopes]);

  /** @type {(name: string, value: string) => void} */
  const setField = (name, value) => setForm((old) => ({ ...old, [name]: value }));
  /** @type {(name: string) => (value: string) => void} */
  const changeHandler = (name) => (value) => setField(name, value);
  /** @type {(name: string) => (event: Event & {currentTarget: HTMLInputElement}) => void} */
  const inputHandler = (name) => (event) => setField(name, event.currentTarget.value);

  function renderResults() {
    if (results.error) {
      return html`<${LoadingOrError} error=${results.error} onRetry=${results.retry} />`;
    }
    if (results.value) {
      const pack = results.value;
      return html`<${SearchResults} pack=${pack} session=${session} scope=${form.scope} />`;
    }
    return html`<${EmptyState} icon="search" title="Ask a question">
      <p>Plain words work best, such as “which day do we ship?”. Only trusted facts are found.</p>
    <//>`;
  }

  return html`<div class="page">
    <header>
      <h1>Search</h1>
      <p class="muted">What an agent is given when it asks, and why.</p>
    </header>
    <search>
      <label class="search-box">
        <${Icon} name="search" />
        <input
          ref=${searchInput}
          type="search"
          aria-label="Question"
          placeholder="Ask as an agent would"
          autocomplete="off"
          value=${form.q}
          onInput=${inputHandler("q")}
        />
      </label>
      <div class="fields">
        <${SelectField}
          label="Scope"
          value=${form.scope}
          options=${knownScopes}
          onChange=${changeHandler("scope")}
        />
        <${SelectField}
          label="Kind"
          value=${form.kind}
          options=${session.kinds}
          emptyLabel="any"
          onChange=${changeHandler("kind")}
        />
        <${SelectField}
          label="Profile"
          value=${form.profile}
          options=${session.profiles}
          onChange=${changeHandler("profile")}
        />
        <label class="field">
          <span>As of</span>
          <input
            type="date"
            max="9999-12-31"
            value=${form.as_of}
            onInput=${inputHandler("as_of")}
          />
        </label>
      </div>
    </search>
    <div class="results" aria-busy=${results.isLoading}>
      ${
        betterScopes.value?.[0] &&
        html`<p class="meta">
          Better matches are in
          ${betterScopes.value.map(
            (scope) =>
              html`<button class="small" onClick=${() => setField("scope", scope)}>
                ${scope}
              </button>`,
          )}
        </p>`
      }
      ${renderResults()}
    </div>
  </div>`;
}

/**
 * Shows what a recall returned: its warnings, its facts, and the reply as an agent gets it.
 * @param {{pack: Api["Pack"], session: Session, scope: string}} props
 */
function SearchResults({ pack, session, scope }) {
  const agentReply = { ...pack, items: pack.items.map(({ explanation: _, ...item }) => item) };
  const scopeText = scope === "global" ? scope : `${scope} and global`;
  const methodText =
    pack.retrieval_mode === "hybrid" ? "by meaning and keywords" : "by keywords alone";
  return html`
    <p class="muted" role="status">
      ${formatCount(pack.items.length, "fact")} from ${scopeText}, ${methodText}
    </p>
    ${
      pack.warnings.length > 0 &&
      html`<${Callout} tone="warn" title="The agent is also told">
        ${pack.warnings.map((text) => html`<p><${LedgerMessage} text=${text} /></p>`)}
      <//>`
    }
    ${
      pack.items.length
        ? html`<ol class="stack">
            ${pack.items.map(
              (item) =>
                html`<${SearchResult}
                  key=${item.id}
                  item=${item}
                  session=${session}
                  bestScore=${pack.items[0].score}
                />`,
            )}
          </ol>`
        : html`<${EmptyState} icon="search" title="An agent would get nothing">
            <p>
              Try other words, another scope or another profile. A proposal is found only once it is
              promoted.
            </p>
          <//>`
    }
    <details>
      <summary>The reply as the agent receives it</summary>
      <pre>${JSON.stringify(agentReply, null, 2)}</pre>
    </details>
  `;
}

/**
 * Shows one recalled fact, with its score and what each signal added to it.
 * @param {{item: Api["Item"], session: Session, bestScore: number}} props
 */
function SearchResult({ item, session, bestScore }) {
  const signals = Object.entries(item.explanation ?? {}).sort(([, a], [, b]) => b - a);
  const fractionOfBest = bestScore > 0 ? Math.max(0, item.score / bestScore) : 0;
  // A passage is anchored to its own file, which its source names already.
  const anchors = (item.anchors ?? []).filter(
    (name) =>
      !item.sources?.some(
        ({ origin, quote_or_pointer: pointer }) => origin === "import" && pointer?.includes(name),
      ),
  );
  return html`<li class="box found">
    <div>
      <p class="text" dir="auto">${item.text}</p>
      <${RecalledItemMeta} item=${item} session=${session} />
      ${anchors.length > 0 && html`<p class="meta">Anchored to <bdi>${anchors.join(", ")}</bdi></p>`}
    </div>
    <dl class="why">
      <div class="total">
        <dt>Score</dt>
        <dd>
          <${Meter} fraction=${fractionOfBest} />${item.score.toFixed(2)}
        </dd>
      </div>
      ${signals.map(
        ([name, amount]) =>
          html`<div>
            <dt>${SCORE_LABELS[name] ?? name}</dt>
            <dd>${amount < 0 ? "−" : "+"}${Math.abs(amount).toFixed(3)}</dd>
          </div>`,
      )}
    </dl>
  </li>`;
}
