// An entry with all that a decision rests on.

import { Diff } from "../common/diff.js";
import { capitalised, clipped, counted, day, period, scopeName } from "../common/format.js";
import { html } from "../common/html.js";
import { collapsePadding, isLong } from "../common/padding.js";
import { Badge, Callout, Kind, Proposer, Ref, When } from "../common/parts.js";
import { Changes } from "./anchors.js";
import { neighbours, opponents, retiredBy, rivals } from "./choices.js";

const ADVICE_TONES = { promote: "good", reject: "bad", hold: "warn" };
const LISTED_COMPLAINTS = 10;
const LONG_TEXT = 240;
// The ledger writes these into a candidate's metadata, and the card shows them in its own way.
const LEDGER_KEYS = ["safety", "quarantined"];

/** @param {{card: Api["Card"], twins?: number}} props */
export function Flags({ card, twins = 0 }) {
  const { entry } = card;
  const isPending = entry.status === "pending";
  return [
    entry.quarantined && html`<${Badge} tone="bad">Quarantined<//>`,
    !entry.quarantined && entry.safety && html`<${Badge} tone="warn">Safety<//>`,
    isPending && rivals(card).length > 0 && html`<${Badge} tone="bad">Conflict<//>`,
    opponents(card).length > 0 && html`<${Badge} tone="warn">Rival proposal<//>`,
    entry.anchors?.some((one) => one.stale_reason) && html`<${Badge} tone="warn">Code changed<//>`,
    entry.replaces && html`<${Badge} tone="info">Update<//>`,
    entry.expired && html`<${Badge} tone="warn">Expired<//>`,
    isPending && entry.duplicates.length > 0 && html`<${Badge} tone="warn">Already known<//>`,
    twins > 0 && html`<${Badge} tone="info">+${counted(twins, "duplicate")}<//>`,
    entry.advice &&
      html`<${Badge} tone=${ADVICE_TONES[entry.advice.recommendation]}>
        Advice: ${entry.advice.recommendation}
      <//>`,
  ];
}

/** @param {{card: Api["Card"]}} props */
export const Byline = ({ card: { entry, times_proposed: times } }) =>
  html`<p class="meta">
    <${Ref} to=${entry.promoted_claim ?? entry.ref} />
    <${Kind} kind=${entry.kind} />
    <bdi class="scope">${entry.scope}</bdi>
    <${Proposer} who=${entry} />
    <${When} at=${entry.created_at} />
    ${times > 1 && html`<span>proposed ${times} times</span>`}
  </p>`;

/** @param {{text: string}} props */
export const Statement = ({ text }) => [
  html`<${Length} text=${text} />`,
  html`<p class="text statement ${text.length > LONG_TEXT ? "long" : ""}" dir="auto">${text}</p>`,
];

/**
 * Says that a text goes on, since its end may be out of sight when a decision is made.
 * @param {{text: string}} props
 */
export function Length({ text }) {
  const shown = collapsePadding(text);
  const lines = counted(shown.split("\n").length, "line");
  return (
    isLong(shown) && html`<p><span class="padding">Long (${lines}): read to its end.</span></p>`
  );
}

/**
 * Entities and relations are lists of flat objects, which read well as their values alone.
 * @param {unknown} value
 */
function plainly(value) {
  const isFlat = (/** @type {any} */ one) =>
    ["name,kind", "src,rel,dst"].includes(Object.keys(one ?? {}).join()) &&
    Object.values(one).every((part) => typeof part === "string");
  if (typeof value === "string") return value;
  if (!Array.isArray(value) || !value.every(isFlat)) return JSON.stringify(value);
  return value
    .map((one) => ("kind" in one ? `${one.name} (${one.kind})` : Object.values(one).join(" → ")))
    .join(", ");
}

/**
 * Everything else that promotion makes visible to agents.
 * @param {{entry: Api["Candidate"], listsAnchors?: boolean}} props
 */
export function FinePrint({ entry, listsAnchors = true }) {
  const metadata = Object.entries(entry.metadata).filter(([name]) => !LEDGER_KEYS.includes(name));
  const facts = [
    ["Valid", period(entry)],
    ["Happened", entry.at && day(entry.at)],
    [
      "Proposed for",
      entry.proposed_scopes.length > 1 && entry.proposed_scopes.map(scopeName).join(" or "),
    ],
    ["Anchored to", listsAnchors && entry.anchors?.map((one) => one.name).join(", ")],
    ["Key", entry.key],
    ["Task", entry.task_id],
    ["Thread", entry.thread],
    ["Id", entry.external_id],
    ...metadata.map(([name, value]) => [`metadata.${name}`, plainly(value)]),
  ].filter(([, value]) => value);
  return [
    entry.tags.length > 0 &&
      html`<p class="tags">${entry.tags.map((tag) => html`<bdi class="tag">${tag}</bdi>`)}</p>`,
    facts.length > 0 &&
      html`<dl class="fine">
        ${facts.map(
          ([name, value]) =>
            html`<div>
              <dt>${name}</dt>
              <dd dir="auto">${value}</dd>
            </div>`,
        )}
      </dl>`,
  ];
}

/** @param {{entry: Api["Candidate"]}} props */
export function Cautions({ entry }) {
  const findings = [...new Set(entry.safety?.findings.map((one) => one.message))];
  const complaints = entry.status === "promoted" ? (entry.complaints ?? []) : [];
  const { advice } = entry;
  const override = `brainconnect promote ${entry.id} --safety-override --override-reason WHY`;
  return [
    (entry.quarantined || findings.length > 0) &&
      html`<${Callout}
        tone=${entry.quarantined ? "bad" : "warn"}
        title=${entry.quarantined ? "Quarantined by the safety scan" : "Safety finding"}
      >
        ${findings.map((message) => html`<p>${message}</p>`)}
        ${
          entry.quarantined &&
          entry.status === "pending" &&
          html`<p>If it is harmless, override that on the ledger's host:</p>
            <pre>${override}</pre>`
        }
      <//>`,
    entry.retracted &&
      html`<${Callout} tone="warn" title="Taken back">
        <p class="text" dir="auto">${capitalised(entry.retracted)}</p>
      <//>`,
    complaints.length > 0 &&
      html`<${Callout}
        tone="warn"
        title=${`Reported ${complaints.length === 1 ? "once" : `${complaints.length} times`}`}
      >
        ${complaints
          .slice(-LISTED_COMPLAINTS)
          .map((line) => html`<p class="text" dir="auto">${capitalised(line)}</p>`)}
      <//>`,
    html`<${Changes} entry=${entry} />`,
    entry.expired &&
      html`<${Callout} tone="warn" title="Expired">
        Its validity has ended, so recall leaves it out.
      <//>`,
    retiredBy(entry).map(
      (fact) =>
        html`<${Callout} tone="warn" title=${`Promoting it retires ${fact.id}`}>
          <p class="text" dir="auto">${clipped(fact.text, LONG_TEXT)}</p>
          ${fact.retired_by === "key" && html`<p>Both have the key <bdi>${entry.key}</bdi>.</p>`}
          ${fact.scope_warning && html`<p>${fact.scope_warning}</p>`}
        <//>`,
    ),
    entry.retired &&
      entry.status === "pending" &&
      html`<${Callout} tone="warn">
        Its source marks it superseded, so promoting files it as history.
      <//>`,
    advice &&
      html`<${Callout} tone="info" title=${`Recommendation: ${advice.recommendation}`}>
        ${advice.reason && html`<p class="text" dir="auto">${advice.reason}</p>`}
        ${
          advice.wording &&
          html`<p class="muted">Its wording, which Edit offers:</p>
            <${Diff} before=${entry.text} after=${advice.wording} side="after" />`
        }
        <p class="muted">
          <${Proposer} who=${{ proposed_by: advice.adviser, author: advice.author }} />
        </p>
      <//>`,
  ];
}

/** @param {{card: Api["Card"]}} props */
export function Sources({ card: { entry, quotes } }) {
  if (!entry.sources.length) return html`<p class="muted">It cites no source.</p>`;
  return html`<ul class="sources">
    ${entry.sources.map((source) => {
      const quote = quotes.find((one) => one.source === source.id);
      // A draft's pointer is its quote, which is shown above with its surroundings.
      const pointer = quote?.text.includes(source.quote_or_pointer ?? "")
        ? null
        : source.quote_or_pointer;
      return html`<li key=${source.id}>
        ${
          quote &&
          html`<blockquote class="text" dir="auto">
            ${quote.before && html`<span class="around">${quote.before}</span>`}
            <span>${quote.text}</span>
            ${quote.after && html`<span class="around">${quote.after}</span>`}
          </blockquote>`
        }
        <p class="meta">
          ${pointer && html`<bdi class="pointer">${pointer}</bdi>`}
          ${source.title && !pointer?.startsWith(source.title) && html`<bdi>${source.title}</bdi>`}
          <span>${source.origin}</span>
          ${
            !quote &&
            source.evidence_type === "asserted" &&
            html`<span>
              ${
                pointer
                  ? "the proposer's word; not checked"
                  : "the proposer's word, with no evidence"
              }
            </span>`
          }
        </p>
      </li>`;
    })}
  </ul>`;
}

/** @param {{card: Api["Card"], choose: (key: string, event: MouseEvent) => void}} props */
export function Neighbours({ card, choose }) {
  const { entry } = card;
  const near = neighbours(card);
  if (!near.length) return html`<p class="muted">Nothing trusted is close to this.</p>`;
  return html`<ul class="stack">
    ${near.map((fact, index) => {
      const [tone, relation] = fact.retired_by
        ? ["info", fact.retired_by === "key" ? "Same key" : "Earlier version"]
        : entry.conflicts.includes(fact)
          ? ["bad", "Conflicts"]
          : entry.duplicates.includes(fact)
            ? ["warn", "Says the same"]
            : ["plain", "Related"];
      const mayReplace = entry.status === "pending" && !entry.quarantined && index < 9;
      return html`<li key=${fact.id} class="box ${tone}">
        <div class="meta">
          <${Badge} tone=${tone}>${relation}<//>
          <${Ref} to=${fact.id} />
          ${fact.scope !== entry.scope && html`<bdi class="scope">${fact.scope}</bdi>`}
          ${!fact.trusted && html`<span>disputed</span>`}
          ${
            mayReplace &&
            html`<button
              class="small"
              onClick=${(/** @type {MouseEvent} */ event) => choose(`${index + 1}`, event)}
            >
              Replace<span class="unseen"> ${fact.id}</span>
              <kbd aria-hidden="true">${index + 1}</kbd>
            </button>`
          }
        </div>
        <${Diff} before=${fact.text} after=${entry.text} />
        ${fact.reason && !fact.retired_by && html`<p class="reason" dir="auto">${fact.reason}</p>`}
        ${
          fact.scope_warning &&
          !fact.retired_by &&
          html`<p class="reason">
            ${fact.scope_warning}${tone === "bad" && " For an exception, keep both."}
          </p>`
        }
      </li>`;
    })}
  </ul>`;
}

/** @param {{card: Api["Card"]}} props */
export const Opponents = ({ card }) =>
  opponents(card).length > 0 &&
  html`<section>
    <h2>Other proposals disagree</h2>
    <${Peers} peers=${opponents(card)} text=${card.entry.text} />
  </section>`;

/** @param {{peers: Api["Peer"][], text: string}} props */
const Peers = ({ peers, text }) =>
  html`<ul class="peers">
    ${peers.map(
      (peer) =>
        html`<li key=${peer.id}>
          <${Diff} before=${text} after=${peer.text} side="after" />
          <p class="meta"><${Proposer} who=${peer} /></p>
        </li>`,
    )}
  </ul>`;

/** @param {{twins: Api["Peer"][], text: string, unfold: () => void}} props */
export const Twins = ({ twins, text, unfold }) =>
  html`<section>
    <header>
      <h2>${counted(twins.length, "duplicate")} folded in</h2>
      <button class="small" onClick=${unfold}>Unfold <kbd aria-hidden="true">d</kbd></button>
    </header>
    <${Peers} peers=${twins} text=${text} />
    <p class="muted">
      Your decision clears ${twins.length === 1 ? "it" : "them"} too. Only the wording at the top
      becomes trusted.
    </p>
  </section>`;
