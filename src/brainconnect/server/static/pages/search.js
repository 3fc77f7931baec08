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
import { formatCount, formatScope, isToday, startOfDay } from "../common/format.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { withoutCountingUse } from "../common/looking.js";
import { isEntryRef, useAddress } from "../common/router.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { useShortcuts } from "../common/shortcuts.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const TYPING_PAUSE_MILLISECONDS = 150;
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
export function SearchPage({ session }) {
  useTitle("Search");
  const searchInput = useRef(/** @type {HTMLInputElement | null} */ (null));
  const [form, setForm] = useAddress({
    q: "",
    scope: "",
    kind: "",
    profile: session.profiles[0],
    as_of: "",
  });
  // What is typed goes into the URL at a pause, since browsers limit how often that may change.
  const [typed, setTyped] = useState(/** @type {string | null} */ (null));
  useLayoutEffect(() => {
    if (typed === null) return;
    const timer = setTimeout(() => {
      setForm({ q: typed }, { replace: true });
      setTyped(null);
    }, TYPING_PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [typed]);
  useLayoutEffect(() => searchInput.current?.focus(), []);
  useShortcuts({ "/": () => searchInput.current?.select() });

  const scopes = useLoad(() => callOperation("scopes"), []);
  const knownScopes = [
    ...new Set(["global", ...session.scopes, ...Object.keys(scopes.value ?? {})]),
  ];
  // Recall adds the reader's own scope. An admin searches somebody else's only by choosing it.
  const allScopes = knownScopes.filter(
    (scope) => !scope.startsWith("user:") || session.scopes.includes(scope),
  );
  /** @param {string[]} scopes */
  const recall = (scopes) =>
    callOperation("recall", {
      query: form.q,
      scopes,
      kinds: form.kind || null,
      profile: form.profile,
      as_of: form.as_of && !isToday(form.as_of) ? startOfDay(form.as_of) : null,
      at_most: session.limit,
      explain: true,
      ...withoutCountingUse(session),
    });
  const isRef = isEntryRef(form.q);
  const isQuestion = Boolean(form.q.trim()) && !isRef;
  const results = useLoad(
    async () => (isQuestion && scopes.value ? recall(form.scope ? [form.scope] : allScopes) : null),
    [form, scopes.value],
  );
  const pack = results.value;
  useScrollPlace(Boolean(pack) && !results.isLoading);

  const mayMatchElsewhere =
    form.scope && pack && !results.isLoading && (pack.weak || !pack.items.length);
  const betterScopes = useLoad(async () => {
    const widerPack = mayMatchElsewhere ? await recall(allScopes) : null;
    const matchingScopes =
      widerPack && !widerPack.weak ? widerPack.items.map((item) => formatScope(item.scope)) : [];
    return [...new Set(matchingScopes)].filter(
      (scope) => scope !== "global" && scope !== form.scope,
    );
  }, [mayMatchElsewhere]);

  /** @type {(name: string) => (value: string) => void} */
  const changeHandler = (name) => (value) => setForm({ [name]: value });

  function renderResults() {
    if (isRef) return html`<${NamedEntry} reference=${form.q} session=${session} />`;
    if (!isQuestion) {
      return html`<${EmptyState} icon="search" title="Ask a question">
        <p>Plain words work best, such as “which day do we ship?”. Only trusted facts are found.</p>
      <//>`;
    }
    if (pack) return html`<${SearchResults} pack=${pack} session=${session} scope=${form.scope} />`;
    const { error, isRefused, retry } = scopes.error ? scopes : results;
    return html`<${LoadingOrError} error=${error} isRefused=${isRefused} onRetry=${retry} />`;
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
          value=${typed ?? form.q}
          onInput=${inputHandler(setTyped)}
        />
      </label>
      <div class="fields">
        <${SelectField}
          label="Scope"
          value=${form.scope}
          options=${knownScopes}
          emptyLabel="all of yours"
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
            onInput=${inputHandler((date) => setForm({ as_of: date }, { replace: true }))}
          />
        </label>
      </div>
    </search>
    <div class="results" aria-busy=${results.isLoading || typed !== null}>
      ${
        betterScopes.value?.[0] &&
        html`<p class="meta">
          Better matches are in
          ${betterScopes.value.map(
            (scope) =>
              html`<button class="small" onClick=${() => setForm({ scope })}>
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
 * Returns an input's handler, which calls `onInput` with its value.
 * @param {(value: string) => void} onInput
 * @returns {(event: Event & {currentTarget: HTMLInputElement}) => void}
 */
const inputHandler = (onInput) => (event) => onInput(event.currentTarget.value);

/**
 * Shows the entry that a reference names, whatever its state and whatever the form's filters.
 * @param {{reference: string, session: Session}} props
 */
function NamedEntry({ reference, session }) {
  const loaded = useLoad(
    () => callOperation("fact", { ref: reference, client: "ui" }),
    [reference],
  );
  if (!loaded.value)
    return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
  const { entry } = loaded.value;
  return html`<div class="box found named">
    <p class="text" dir="auto">${entry.text}</p>
    <${RecalledItemMeta} item=${entry} session=${session} />
  </div>`;
}

/**
 * Shows what a recall returned: its warnings, its facts, and the reply as an agent gets it.
 * @param {{pack: Api["Pack"], session: Session, scope: string}} props
 */
function SearchResults({ pack, session, scope }) {
  const agentReply = { ...pack, items: pack.items.map(({ explanation: _, ...item }) => item) };
  const chosenText = scope === "global" ? scope : `${scope} and global`;
  const scopeText = scope ? chosenText : "all of your scopes";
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
