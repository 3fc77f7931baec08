// The panels of an entry's page: its versions, feedback, readers and history.

import { Badge, TimeAgo } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { EntryLink, EntryState } from "../common/entry-labels.js";
import { capitalise, formatDay, formatNumber, formatValidity } from "../common/format.js";
import { html } from "../common/html.js";
import { parseEntryId } from "../common/router.js";

const MAX_EVENTS = 200;
/** @type {Record<string, string>} */
const EVENT_LABELS = {
  repeated: "proposed again",
  retracted: "taken back by its author",
  unarchived: "restored from the archive",
  reanchored: "tied to the new code",
  unanchored: "an anchor was removed",
  undone: "a decision was undone",
  contradiction_open: "a contradiction opened",
  contradiction_resolved: "a contradiction was settled",
  contradiction_false_positive: "kept beside a fact that seemed to conflict",
  contradiction_withdrawn: "a contradiction was withdrawn",
};

/**
 * Lists an entry's versions, newest first, with the words marked that each changed.
 * @param {{versions: Api["Item"][], current: string}} props
 */
export function VersionTimeline({ versions, current }) {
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
        <span>${formatValidity(version) || formatDay(`${version.date}T00:00:00Z`)}</span>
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
export function FeedbackCounts({ counts }) {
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
export function ReaderTable({ readers }) {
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
            <td><bdi>${reader.client.replace(/^listed:(.*)/, "$1 (only looked)")}</bdi></td>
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
export function HistoryTimeline({ lines, isPassage = false }) {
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
