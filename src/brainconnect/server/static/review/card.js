// The sections of a card that show the entry itself: its text, fields, warnings and sources.

import { Badge, Callout, TimeAgo } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { EntryLink, EntryState, KindLabel, ProposerName } from "../common/entry-labels.js";
import {
  capitalise,
  formatCount,
  formatDay,
  formatScope,
  formatValidity,
  truncate,
} from "../common/format.js";
import { html } from "../common/html.js";
import { collapsePadding, isLongerThanScreen } from "../common/padding.js";
import { codeAnchors, StaleAnchorWarnings } from "./anchors.js";
import {
  blockingConflicts,
  factsRetiredBy,
  pendingOpponents,
  suspectedConflicts,
} from "./neighbours.js";

const ADVICE_TONES = { promote: "good", reject: "bad", hold: "warn" };
const MAX_COMPLAINTS = 10;
const LONG_TEXT_CHARACTERS = 240;
// The ledger writes these into a candidate's metadata, and the card shows them in its own way.
const LEDGER_METADATA_KEYS = ["safety", "quarantined"];

/**
 * Returns the anchors to the documents that an entry is a passage of.
 * @param {Api["Candidate"]} entry
 */
const passageFiles = (entry) => (entry.anchors ?? []).filter((anchor) => anchor.is_passage);

/**
 * Returns the documents that no longer have a passage as it is. One that is history has none.
 * @param {Api["Candidate"]} entry
 */
const changedFiles = (entry) =>
  ["pending", "promoted"].includes(entry.status)
    ? passageFiles(entry).filter((file) => file.stale_reason)
    : [];

/**
 * Shows the state of a card's entry as one badge. The card itself has the reasons.
 * @param {{card: Api["Card"]}} props
 */
export function CardState({ card: { entry, doubted } }) {
  // Only a checkout can tell that code has changed, so that is not among the ledger's doubts.
  const hasChanged = entry.anchors?.some((anchor) => anchor.stale_reason);
  return html`<${EntryState} entry=${{ ...entry, doubted: doubted || hasChanged }} isBrief />`;
}

/**
 * Shows a badge for each thing about an entry that needs attention.
 * @param {{card: Api["Card"], twinCount?: number}} props
 */
export function EntryBadges({ card, twinCount = 0 }) {
  const { entry } = card;
  const isPending = entry.status === "pending";
  return [
    !isPending && html`<${CardState} card=${card} />`,
    entry.quarantined && html`<${Badge} tone="bad">Quarantined<//>`,
    !entry.quarantined && entry.safety && html`<${Badge} tone="warn">Safety<//>`,
    isPending && blockingConflicts(card).length > 0 && html`<${Badge} tone="bad">Conflict<//>`,
    isPending &&
      suspectedConflicts(card).length > 0 &&
      html`<${Badge} tone="warn">May conflict<//>`,
    pendingOpponents(card).length > 0 && html`<${Badge} tone="warn">Rival proposal<//>`,
    codeAnchors(entry).some((anchor) => anchor.stale_reason) &&
      html`<${Badge} tone="warn">Code changed<//>`,
    changedFiles(entry).length > 0 && html`<${Badge} tone="warn">File changed<//>`,
    entry.replaces && html`<${Badge} tone="info">Update<//>`,
    isPending && entry.expired && html`<${Badge} tone="warn">Expired<//>`,
    isPending && entry.duplicates.length > 0 && html`<${Badge} tone="warn">Already known<//>`,
    twinCount > 0 && html`<${Badge} tone="info">+${formatCount(twinCount, "duplicate")}<//>`,
    entry.advice &&
      html`<${Badge} tone=${ADVICE_TONES[entry.advice.recommendation]}>
        Advice: ${entry.advice.recommendation}
      <//>`,
  ];
}

/**
 * Shows an entry's reference, kind and scope, and who proposed it when.
 * @param {{card: Api["Card"]}} props
 */
export const EntryByline = ({ card: { entry, times_proposed: times } }) =>
  html`<p class="meta">
    <${EntryLink} to=${entry.promoted_claim ?? entry.ref} />
    <${KindLabel} kind=${entry.kind} />
    <bdi class="scope">${entry.scope}</bdi>
    <${ProposerName} who=${entry} />
    <${TimeAgo} at=${entry.created_at} />
    ${times > 1 && html`<span>proposed ${times} times</span>`}
  </p>`;

/**
 * Shows an entry's text as the headline of its card.
 * @param {{text: string}} props
 */
export function EntryText({ text }) {
  const isLong = text.length > LONG_TEXT_CHARACTERS;
  return html`<${LongTextWarning} text=${text} />
    <p class="text statement ${isLong ? "long" : ""}" dir="auto">${text}</p>`;
}

/**
 * Says that a text goes on, since its end may be out of sight when a decision is made.
 * @param {{text: string}} props
 */
export function LongTextWarning({ text }) {
  const collapsed = collapsePadding(text);
  const lines = formatCount(collapsed.split("\n").length, "line");
  return (
    isLongerThanScreen(collapsed) &&
    html`<p><span class="padding-note">Long (${lines}): read to its end.</span></p>`
  );
}

/**
 * Shows an entry's tags and other fields: all else that promotion makes visible to agents.
 * @param {{entry: Api["Candidate"], showAnchors?: boolean}} props
 */
export function EntryFields({ entry, showAnchors = true }) {
  const metadata = Object.entries(entry.metadata).filter(
    ([name]) => !LEDGER_METADATA_KEYS.includes(name),
  );
  const fields = [
    ["Valid", formatValidity(entry)],
    ["Happened", entry.at && formatDay(entry.at)],
    [
      "Proposed for",
      entry.proposed_scopes.length > 1 && entry.proposed_scopes.map(formatScope).join(" or "),
    ],
    [
      "Passage of",
      passageFiles(entry)
        .map((file) => locatePassage(entry, file))
        .join(", "),
    ],
    [
      "Anchored to",
      showAnchors &&
        codeAnchors(entry)
          .map((anchor) => anchor.name)
          .join(", "),
    ],
    ["Key", entry.key],
    ["Task", entry.task_id],
    ["Thread", entry.thread],
    ["Id", entry.external_id],
    ...metadata.map(([name, value]) => [`metadata.${name}`, formatMetadataValue(value)]),
  ].filter(([, value]) => value);
  return [
    entry.tags.length > 0 &&
      html`<p class="tags">${entry.tags.map((tag) => html`<bdi class="tag">${tag}</bdi>`)}</p>`,
    fields.length > 0 &&
      html`<dl class="entry-fields">
        ${fields.map(
          ([name, value]) =>
            html`<div>
              <dt>${name}</dt>
              <dd dir="auto">${value}</dd>
            </div>`,
        )}
      </dl>`,
  ];
}

/**
 * Returns where a file has a passage: with its line, if the latest source for that file gives one.
 * @param {Api["Candidate"]} entry
 * @param {Api["AnchorDetail"]} file
 */
function locatePassage({ sources }, { name }) {
  const pointers = sources.map((source) => source.quote_or_pointer ?? "");
  const line = pointers.findLast((pointer) => pointer.includes(`${name}:`))?.match(/:(\d+)/)?.[1];
  return line ? `${name}, line ${line}` : name;
}

/**
 * Formats a metadata value: as JSON, unless it is a string or a list of entities and relations.
 * @param {unknown} value
 */
function formatMetadataValue(value) {
  if (typeof value === "string") return value;
  if (!Array.isArray(value) || !value.every(isEntityOrRelation)) return JSON.stringify(value);
  const formatted = value.map((item) =>
    "kind" in item ? `${item.name} (${item.kind})` : `${item.src} → ${item.rel} → ${item.dst}`,
  );
  return formatted.join(", ");
}

/**
 * Returns whether a value has exactly the fields of an entity or of a relation, all as strings.
 * @param {any} value
 */
function isEntityOrRelation(value) {
  const fieldNames = Object.keys(value ?? {}).join();
  if (fieldNames !== "name,kind" && fieldNames !== "src,rel,dst") return false;
  return Object.values(value).every((field) => typeof field === "string");
}

/**
 * Shows a callout for each thing to know before deciding, from safety findings to advice.
 * @param {{entry: Api["Candidate"]}} props
 */
export function EntryWarnings({ entry }) {
  const findings = [...new Set(entry.safety?.findings.map((finding) => finding.message))];
  const complaints = entry.status === "promoted" ? (entry.complaints ?? []) : [];
  const { advice } = entry;
  const command = `brainconnect promote ${entry.id} --safety-override --override-reason WHY`;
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
            <pre>${command}</pre>`
        }
      <//>`,
    entry.retracted &&
      html`<${Callout} tone="warn" title="Taken back">
        <p class="text" dir="auto">${capitalise(entry.retracted)}</p>
      <//>`,
    complaints.length > 0 &&
      html`<${Callout}
        tone="warn"
        title=${`Reported ${complaints.length === 1 ? "once" : `${complaints.length} times`}`}
      >
        ${complaints
          .slice(-MAX_COMPLAINTS)
          .map((line) => html`<p class="text" dir="auto">${capitalise(line)}</p>`)}
      <//>`,
    html`<${StaleAnchorWarnings} entry=${entry} />`,
    changedFiles(entry).map(
      (file) =>
        html`<${Callout} tone="warn" title="Stale: its file no longer says this">
          <bdi>${file.stale_reason}</bdi>, in the checkout of <bdi>${file.reported_by}</bdi>.
          ${entry.status === "promoted" && " Agents there get it with a warning."}
        <//>`,
    ),
    entry.status === "promoted" &&
      passageFiles(entry)
        .filter((file) => file.has_new_version)
        .map(
          (file) =>
            html`<${Callout} tone="info" title="A new version of its file waits for review">
              <bdi>${file.reported_by}</bdi> added a version of <bdi>${file.name}</bdi> that does not
              say this. It stays trusted until a reviewer decides.
            <//>`,
        ),
    entry.expired &&
      html`<${Callout} tone="warn" title="Expired">
        Its validity has ended, so recall leaves it out.
      <//>`,
    factsRetiredBy(entry).map(
      (fact) =>
        html`<${Callout} tone="warn" title=${`Promoting it retires ${fact.id}`}>
          <p class="text" dir="auto">${truncate(fact.text, LONG_TEXT_CHARACTERS)}</p>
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
          <${ProposerName} who=${{ proposed_by: advice.adviser, author: advice.author }} />
        </p>
      <//>`,
  ];
}

/**
 * Lists an entry's sources, each with its quote in context if there is one.
 * A source that came with the text from which it was corrected or split may say something else.
 * @param {{card: Api["Card"]}} props
 */
export function SourceList({ card: { entry, quotes } }) {
  if (!entry.sources.length) return html`<p class="muted">It cites no source.</p>`;
  return html`<ul class="sources">
    ${entry.sources.map((source) => {
      const quote = quotes.find((candidate) => candidate.source === source.id);
      // A draft's pointer is its quote, which is shown above with its surroundings.
      const pointer = quote?.text.includes(source.quote_or_pointer ?? "")
        ? null
        : source.quote_or_pointer;
      const isInherited = source.evidence_type === "derived";
      return html`<li key=${source.id} class=${isInherited ? "inherited" : ""}>
        ${
          isInherited &&
          html`<p class="reason">From the earlier text that this was made from. It may not support this wording.</p>`
        }
        ${
          quote &&
          html`<blockquote class="text" dir="auto">
            ${quote.before && html`<span class="quote-context">${quote.before}</span>`}
            <span>${quote.text}</span>
            ${quote.after && html`<span class="quote-context">${quote.after}</span>`}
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
