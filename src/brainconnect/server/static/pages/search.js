// A recall, as an agent would make it, with the reasons for its order.

import { call } from "../common/api.js";
import { counted, scopeName, startOfDay } from "../common/format.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { useKeys } from "../common/keys.js";
import { AboutItem, Bar, Callout, Empty, Message, Picker, Unloaded } from "../common/parts.js";
import { address, currentRoute } from "../common/route.js";
import { useLoad, useTitle } from "../common/state.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

const MOST_SCOPES = 100;
const TYPING_PAUSE_MILLISECONDS = 100;
/** @type {Record<string, string>} */
const PARTS = {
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

/** @param {PageProps} props */
export function SearchPage({ session, query }) {
  useTitle("Search");
  const box = useRef(/** @type {HTMLInputElement | null} */ (null));
  const fromAddress = () => ({
    q: "",
    scope: session.scope,
    kind: "",
    profile: session.profiles[0],
    as_of: "",
    ...Object.fromEntries(query),
  });
  const [form, setForm] = useState(fromAddress);
  useLayoutEffect(() => setForm(fromAddress()), [query.toString()]);
  useLayoutEffect(() => box.current?.focus(), []);
  useKeys({ "/": () => box.current?.select() });

  const scopes = useLoad(() => call("scopes"), []);
  const known = [
    ...new Set(["global", session.scope, ...session.scopes, ...Object.keys(scopes.value ?? {})]),
  ];
  /** @param {string[]} scopes */
  const recall = (scopes) =>
    call("recall", {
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
  const found = useLoad(
    async () => {
      if (currentRoute().page === "search") history.replaceState(null, "", address("search", form));
      return form.q.trim() ? recall([form.scope]) : null;
    },
    [form],
    TYPING_PAUSE_MILLISECONDS,
  );

  const isPoor = found.value && !found.isLoading && (found.value.weak || !found.value.items.length);
  // For reviewers only: anybody else would be logged as having recalled what they never saw.
  const elsewhere = useLoad(async () => {
    const wider = isPoor && session.reviews ? await recall(known.slice(0, MOST_SCOPES)) : null;
    const having = wider && !wider.weak ? wider.items.map((item) => scopeName(item.scope)) : [];
    return [...new Set(having)].filter((scope) => scope !== "global" && scope !== form.scope);
  }, [isPoor, known]);

  const set = (/** @type {string} */ name) => (/** @type {string} */ value) =>
    setForm((old) => ({ ...old, [name]: value }));
  const typed =
    (/** @type {string} */ name) =>
    (/** @type {Event & {currentTarget: HTMLInputElement}} */ event) =>
      set(name)(event.currentTarget.value);
  return html`<div class="page">
    <header>
      <h1>Search</h1>
      <p class="muted">What an agent is given when it asks, and why.</p>
    </header>
    <search>
      <label class="query">
        <${Icon} name="search" />
        <input
          ref=${box}
          type="search"
          aria-label="Question"
          placeholder="Ask as an agent would"
          autocomplete="off"
          value=${form.q}
          onInput=${typed("q")}
        />
      </label>
      <div class="fields">
        <${Picker} label="Scope" value=${form.scope} options=${known} onPick=${set("scope")} />
        <${Picker}
          label="Kind"
          value=${form.kind}
          options=${session.kinds}
          none="any"
          onPick=${set("kind")}
        />
        <${Picker}
          label="Profile"
          value=${form.profile}
          options=${session.profiles}
          onPick=${set("profile")}
        />
        <label class="field">
          <span>As of</span>
          <input type="date" max="9999-12-31" value=${form.as_of} onInput=${typed("as_of")} />
        </label>
      </div>
    </search>
    <div class="results" aria-busy=${found.isLoading}>
      ${
        elsewhere.value?.[0] &&
        html`<p class="meta">
          Better matches are in
          ${elsewhere.value.map(
            (scope) =>
              html`<button class="small" onClick=${() => set("scope")(scope)}>${scope}</button>`,
          )}
        </p>`
      }
      ${
        found.error
          ? html`<${Unloaded} of=${found} />`
          : found.value
            ? html`<${Results} pack=${found.value} session=${session} scope=${form.scope} />`
            : html`<${Empty} icon="search" title="Ask a question">
                <p>
                  Plain words work best, such as “which day do we ship?”. Only trusted facts are
                  found.
                </p>
              <//>`
      }
    </div>
  </div>`;
}

/** @param {{pack: Api["Pack"], session: Session, scope: string}} props */
function Results({ pack, session, scope }) {
  const asGiven = { ...pack, items: pack.items.map(({ explanation: _, ...item }) => item) };
  const where = scope === "global" ? scope : `${scope} and global`;
  const how = pack.retrieval_mode === "hybrid" ? "by meaning and keywords" : "by keywords alone";
  return html`
    <p class="muted" role="status">${counted(pack.items.length, "fact")} from ${where}, ${how}</p>
    ${
      pack.warnings.length > 0 &&
      html`<${Callout} tone="warn" title="The agent is also told">
        ${pack.warnings.map((text) => html`<p><${Message} text=${text} /></p>`)}
      <//>`
    }
    ${
      pack.items.length
        ? html`<ol class="stack">
            ${pack.items.map(
              (item) =>
                html`<${Found}
                  key=${item.id}
                  item=${item}
                  session=${session}
                  best=${pack.items[0].score}
                />`,
            )}
          </ol>`
        : html`<${Empty} icon="search" title="An agent would get nothing">
            <p>
              Try other words, another scope or another profile. A proposal is found only once it is
              promoted.
            </p>
          <//>`
    }
    <details>
      <summary>The reply as the agent receives it</summary>
      <pre>${JSON.stringify(asGiven, null, 2)}</pre>
    </details>
  `;
}

/** @param {{item: Api["Item"], session: Session, best: number}} props */
function Found({ item, session, best }) {
  const parts = Object.entries(item.explanation ?? {}).sort(([, a], [, b]) => b - a);
  return html`<li class="box found">
    <div>
      <p class="text" dir="auto">${item.text}</p>
      <${AboutItem} item=${item} session=${session} />
      ${item.anchors && html`<p class="meta">Anchored to <bdi>${item.anchors.join(", ")}</bdi></p>`}
    </div>
    <dl class="why">
      <div class="total">
        <dt>Score</dt>
        <dd>
          <${Bar} share=${best > 0 ? Math.max(0, item.score / best) : 0} />${item.score.toFixed(2)}
        </dd>
      </div>
      ${parts.map(
        ([name, amount]) =>
          html`<div>
            <dt>${PARTS[name] ?? name}</dt>
            <dd>${amount < 0 ? "−" : "+"}${Math.abs(amount).toFixed(3)}</dd>
          </div>`,
      )}
    </dl>
  </li>`;
}
