// The page of one entry, with all that the ledger knows about it.

import { callOperation } from "../common/api.js";
import { Badge, Callout, LoadingOrError, TimeAgo } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { EntryLink, EntryState } from "../common/entry-labels.js";
import { capitalise, formatNumber, formatValidity } from "../common/format.js";
import { useLoad, useRerenderOn, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { navigate, pageUrl, parseEntryId } from "../common/router.js";
import { AnchorList, hasAnchorsToShow } from "../review/anchors.js";
import { EntryByline, EntryFields, EntryText, EntryWarnings, SourceList } from "../review/card.js";
import { changeAnchor, sendAction } from "../review/decisions.js";
import { EditDialog } from "../review/dialogs.js";
import { reviewSession } from "../review/session.js";
import { useState } from "../vendor/libraries.js";

const MAX_EVENTS = 200;
/** @type {Record<string, string>} */
const EVENT_LABELS = {
  repeated: "proposed again",
  retracted: "taken back by its author",
  reanchored: "tied to the new code",
  unanchored: "an anchor was removed",
  undone: "a decision was undone",
  contradiction_open: "a contradiction opened",
  contradiction_resolved: "a contradiction was settled",
  contradiction_false_positive: "kept beside a fact that seemed to conflict",
  contradiction_withdrawn: "a contradiction was withdrawn",
};

/**
 * Shows an entry's card, sources, anchors, versions, readers, feedback and history.
 * @param {PageProps} props
 */
export function EntryPage({ id: ref }) {
  useRerenderOn(reviewSession);
  // A passage turns stale when the inbox is fetched and its file is seen to have changed.
  const waitingDocument = reviewSession.inbox.findDocument(parseEntryId(ref))?.document;
  const loaded = useLoad(
    () =>
      Promise.all([
        callOperation("cards", { refs: ref }),
        callOperation("claim", { ref }),
        callOperation("versions", { ref }),
      ]),
    [ref, reviewSession.changeCount, waitingDocument?.seal],
  );
  useTitle(loaded.value?.[1].id ?? "Entry");
  if (!loaded.value)
    return html`<${LoadingOrError} error=${loaded.error} onRetry=${loaded.retry} />`;
  const [[card], claim, versions] = loaded.value;
  const openContradictions = (claim.contradictions ?? []).filter(
    (contradiction) => contradiction.status === "open",
  );
  const isPassage = card.entry.anchors?.some((anchor) => anchor.is_passage);
  /** @type {import("../review/anchors.js").OnAnchorChange} */
  const onAnchorChange = (action, name) => changeAnchor({ card }, action, name);
  return html`<div class="page wide">
    <header class="title">
      <h1>${claim.id}</h1>
      <${EntryState} isBrief entry=${claim} />
      ${claim.promoted_by && html`<span class="muted">${claim.confidence} confidence</span>`}
      <${EntryActions} card=${card} />
    </header>
    <article class="card">
      ${
        claim.status === "erased"
          ? html`<p class="statement muted">Its text was erased.</p>`
          : html`<${EntryText} text=${claim.text} />`
      }
      <${EntryByline} card=${card} />
      <${EntryFields} entry=${card.entry} />
      <${EntryWarnings} entry=${card.entry} />
      ${openContradictions.map(
        (contradiction) =>
          html`<${Callout} tone="bad">
            It contradicts <${EntryLink} to=${contradiction.with} />, so agents are given neither.
          <//>`,
      )}
      ${
        claim.superseded_by &&
        html`<${Callout} tone="info">
          It gives way to <${EntryLink} to=${claim.superseded_by} />.
        <//>`
      }
    </article>
    <div class="columns">
      <div>
        <section class="panel">
          <h2>Sources</h2>
          <${SourceList} card=${card} />
        </section>
        ${
          hasAnchorsToShow(card.entry) &&
          html`<section class="panel">
            <h2>Code</h2>
            <${AnchorList} entry=${card.entry} onChange=${onAnchorChange} />
          </section>`
        }
        <section class="panel">
          <h2>Versions</h2>
          <${VersionTimeline} versions=${versions} current=${claim.id} />
        </section>
        <section class="panel">
          <h2>Recalled by</h2>
          <${ReaderTable} readers=${claim.recalled ?? []} />
        </section>
      </div>
      <div>
        <section class="panel">
          <h2>Feedback</h2>
          <${FeedbackCounts} counts=${claim.feedback} />
        </section>
        <section class="panel">
          <h2>History</h2>
          <${HistoryTimeline} lines=${claim.history ?? []} isPassage=${isPassage} />
        </section>
      </div>
    </div>
  </div>`;
}

/**
 * Shows the buttons that fit an entry's status: review, show in the graph, edit and archive.
 * @param {{card: Api["Card"]}} props
 */
function EntryActions({ card }) {
  const [isEditing, setEditing] = useState(false);
  const { id, status, promoted_claim: claim } = card.entry;
  const queue = reviewSession.queues.find((candidate) => candidate.findByEntry(id));
  const task = queue?.findByEntry(id);
  const entryLabel = status === "pending" ? "Review it" : "Settle it";
  const documentLabel = task?.document?.is_change ? "Review the change" : "Review its document";
  /** @param {number} [editedId] */
  function closeDialog(editedId) {
    setEditing(false);
    if (editedId) navigate(`entry/${editedId}`);
  }
  return html`<div class="buttons">
    ${
      queue &&
      html`<button
        class="primary"
        onClick=${() => reviewSession.goToTask(queue, task?.key)}
      >
        ${task?.document ? documentLabel : entryLabel}
      </button>`
    }
    ${
      claim &&
      ["promoted", "superseded"].includes(status) &&
      html`<a class="button" href=${pageUrl("graph", { entry: claim })}>Show in the graph</a>`
    }
    ${
      status === "promoted" &&
      html`<button onClick=${() => setEditing(true)}>Edit</button>
        <button onClick=${() => sendAction([{ card }], "archive")}>Archive</button>`
    }
    ${isEditing && html`<${EditDialog} item=${{ card }} onClose=${closeDialog} />`}
  </div>`;
}

/**
 * Lists an entry's versions, newest first, with the words marked that each changed.
 * @param {{versions: Api["ClaimDetail"][], current: string}} props
 */
function VersionTimeline({ versions, current }) {
  if (versions.length < 2)
    return html`<p class="muted">This is the only version. An edit or a replacement adds one.</p>`;
  const rows = versions.map((version, index) => {
    const isCurrent = parseEntryId(version.id) === parseEntryId(current);
    return html`<li key=${version.id} class=${isCurrent ? "current-version" : ""}>
      <p class="meta">
        ${
          isCurrent
            ? html`<span class="ref">${version.id}</span>`
            : html`<${EntryLink} to=${version.id} />`
        }
        <${EntryState} isBrief entry=${version} />
        <span>
          ${formatValidity(version) || html`proposed <${TimeAgo} at=${version.created_at} />`}
        </span>
      </p>
      <${Diff}
        before=${versions[index - 1]?.text ?? version.text}
        after=${version.text}
        side="after"
      />
    </li>`;
  });
  return html`<ol class="timeline">
    ${rows.reverse()}
  </ol>`;
}

/**
 * Shows how often agents gave each kind of feedback on an entry.
 * @param {{counts: Record<string, number>}} props
 */
function FeedbackCounts({ counts }) {
  const verdictCounts = Object.entries(counts);
  if (!verdictCounts.length) return html`<p class="muted">No agent has reported on it.</p>`;
  const toneFor = (/** @type {string} */ verdict) => (verdict === "useful" ? "good" : "warn");
  return html`<p class="tags">
    ${verdictCounts.map(
      ([verdict, count]) =>
        html`<${Badge} tone=${toneFor(verdict)}>${verdict.replace("_", " ")} × ${count}<//>`,
    )}
  </p>`;
}

/**
 * Shows who has recalled an entry, how often and when last.
 * @param {{readers: Api["Reader"][]}} props
 */
function ReaderTable({ readers }) {
  if (!readers.length) return html`<p class="muted">Nobody has been given it yet.</p>`;
  return html`<table>
    <thead>
      <tr>
        <th>Token or user</th>
        <th>Client</th>
        <th class="number">Times</th>
        <th class="number">Last</th>
      </tr>
    </thead>
    <tbody>
      ${readers.map(
        (reader) =>
          html`<tr>
            <td><bdi>${reader.actor}</bdi></td>
            <td><bdi>${reader.client}</bdi></td>
            <td class="number">${formatNumber(reader.times)}</td>
            <td class="number"><${TimeAgo} at=${reader.last_at} /></td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/**
 * Returns what happened in one line of an entry's history, in words.
 * @param {Api["HistoryLine"]} line
 * @param {boolean} isPassage
 */
function describeEvent({ action, details }, isPassage) {
  const after = /** @type {Record<string, unknown>} */ (details.after ?? {});
  if (action === "feedback") return `reported ${String(details.feedback).replace("_", " ")}`;
  if (action === "reanchored" && isPassage) return "kept, although its file no longer has it";
  if (action === "advised") return `advised: ${details.recommendation}`;
  if (action === "rescoped" && after.scope) return `moved to ${after.scope}`;
  return EVENT_LABELS[action] ?? action.replaceAll("_", " ");
}

/**
 * Lists the latest events of an entry's history, newest first.
 * @param {{lines: Api["HistoryLine"][], isPassage?: boolean}} props
 */
function HistoryTimeline({ lines, isPassage = false }) {
  const undoneEvents = new Set(lines.map((line) => line.details.undoes));
  return html`<ol class="timeline">
      ${lines
        .slice(-MAX_EVENTS)
        .reverse()
        .map((line) => {
          const creditedName = line.details.by ?? line.details.proposed_by ?? line.actor;
          return html`<li key=${line.seq}>
            <p>
              ${capitalise(describeEvent(line, isPassage))}
              ${undoneEvents.has(line.seq) && html` <${Badge} tone="plain">undone<//>`}
            </p>
            ${line.note && html`<p class="text note" dir="auto">${line.note}</p>`}
            <p class="meta">
              <bdi>${creditedName}${creditedName !== line.actor && ` via ${line.actor}`}</bdi>
              <${TimeAgo} at=${line.at} />
            </p>
          </li>`;
        })}
    </ol>
    ${
      lines.length > MAX_EVENTS &&
      html`<p class="muted">
        <code>brainconnect claims show</code> has the earlier ones.
      </p>`
    }`;
}
