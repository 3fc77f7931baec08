// All that the ledger knows about one entry.

import { call } from "../common/api.js";
import { Diff } from "../common/diff.js";
import { capitalised, number, period } from "../common/format.js";
import { html } from "../common/html.js";
import { Badge, Callout, Ref, Standing, Unloaded, When } from "../common/parts.js";
import { address, go, idOf } from "../common/route.js";
import { useLoad, useTitle, useUpdates } from "../common/state.js";
import { Anchors, hasCode } from "../review/anchors.js";
import { Byline, Cautions, FinePrint, Sources, Statement } from "../review/card.js";
import { decide, tie } from "../review/choices.js";
import { EditDialog } from "../review/dialogs.js";
import { sitting } from "../review/sitting.js";
import { useState } from "../vendor/libraries.js";

const LISTED_EVENTS = 200;
/** @type {Record<string, string>} */
const ACTIONS = {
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

/** @param {PageProps} props */
export function EntryPage({ id: ref }) {
  useUpdates(sitting);
  const loaded = useLoad(
    () =>
      Promise.all([
        call("cards", { refs: ref }),
        call("claim", { ref }),
        call("versions", { ref }),
      ]),
    [ref, sitting.changes],
  );
  useTitle(loaded.value?.[1].id ?? "Entry");
  if (!loaded.value) return html`<${Unloaded} of=${loaded} />`;
  const [[card], claim, versions] = loaded.value;
  const disputes = (claim.contradictions ?? []).filter((one) => one.status === "open");
  return html`<div class="page wide">
    <header class="title">
      <h1>${claim.id}</h1>
      <${Standing} entry=${claim} />
      ${claim.promoted_by && html`<span class="muted">${claim.confidence} confidence</span>`}
      <${Actions} card=${card} />
    </header>
    <article class="card">
      ${
        claim.status === "erased"
          ? html`<p class="statement muted">Its text was erased.</p>`
          : html`<${Statement} text=${claim.text} />`
      }
      <${Byline} card=${card} />
      <${FinePrint} entry=${card.entry} />
      <${Cautions} entry=${card.entry} />
      ${disputes.map(
        (one) =>
          html`<${Callout} tone="bad">
            It contradicts <${Ref} to=${one.with} />, so agents are given neither.
          <//>`,
      )}
      ${
        claim.superseded_by &&
        html`<${Callout} tone="info">It gives way to <${Ref} to=${claim.superseded_by} />.<//>`
      }
    </article>
    <div class="columns">
      <div>
        <section class="panel">
          <h2>Sources</h2>
          <${Sources} card=${card} />
        </section>
        ${
          hasCode(card.entry) &&
          html`<section class="panel">
            <h2>Code</h2>
            <${Anchors} entry=${card.entry} tie=${tie.bind(null, { card })} />
          </section>`
        }
        <section class="panel">
          <h2>Versions</h2>
          <${Versions} versions=${versions} current=${claim.id} />
        </section>
        <section class="panel">
          <h2>Recalled by</h2>
          <${Readers} readers=${claim.recalled ?? []} />
        </section>
      </div>
      <div>
        <section class="panel">
          <h2>Feedback</h2>
          <${Feedback} counts=${claim.feedback} />
        </section>
        <section class="panel">
          <h2>History</h2>
          <${History} lines=${claim.history ?? []} />
        </section>
      </div>
    </div>
  </div>`;
}

/** @param {{card: Api["Card"]}} props */
function Actions({ card }) {
  const [isEditing, setEditing] = useState(false);
  const { id, status, promoted_claim: claim } = card.entry;
  const pile = sitting.piles.find((one) => one.find(id));
  /** @param {number} [edited] */
  function close(edited) {
    setEditing(false);
    if (edited) go(`entry/${edited}`);
  }
  return html`<div class="buttons">
    ${
      pile &&
      html`<button class="primary" onClick=${() => sitting.show(pile, pile.find(id)?.key)}>
        ${status === "pending" ? "Review it" : "Settle it"}
      </button>`
    }
    ${
      claim &&
      ["promoted", "superseded"].includes(status) &&
      html`<a class="button" href=${address("graph", { entry: claim })}>Show in the graph</a>`
    }
    ${
      status === "promoted" &&
      html`<button onClick=${() => setEditing(true)}>Edit</button>
        <button onClick=${() => decide([{ card }], () => ({ action: "archive" }))}>Archive</button>`
    }
    ${isEditing && html`<${EditDialog} shown=${{ card }} onClose=${close} />`}
  </div>`;
}

/** @param {{versions: Api["ClaimDetail"][], current: string}} props */
function Versions({ versions, current }) {
  if (versions.length < 2)
    return html`<p class="muted">This is the only version. An edit or a replacement adds one.</p>`;
  const listed = versions.map((version, index) => {
    const isThis = idOf(version.id) === idOf(current);
    return html`<li key=${version.id} class=${isThis ? "here" : ""}>
      <p class="meta">
        ${isThis ? html`<span class="ref">${version.id}</span>` : html`<${Ref} to=${version.id} />`}
        <${Standing} entry=${version} />
        <span>${period(version) || html`proposed <${When} at=${version.created_at} />`}</span>
      </p>
      <${Diff}
        before=${versions[index - 1]?.text ?? version.text}
        after=${version.text}
        side="after"
      />
    </li>`;
  });
  return html`<ol class="timeline">
    ${listed.reverse()}
  </ol>`;
}

/** @param {{counts: Record<string, number>}} props */
function Feedback({ counts }) {
  const given = Object.entries(counts);
  if (!given.length) return html`<p class="muted">No agent has reported on it.</p>`;
  const tone = (/** @type {string} */ verdict) => (verdict === "useful" ? "good" : "warn");
  return html`<p class="tags">
    ${given.map(
      ([verdict, count]) =>
        html`<${Badge} tone=${tone(verdict)}>${verdict.replace("_", " ")} × ${count}<//>`,
    )}
  </p>`;
}

/** @param {{readers: Api["Reader"][]}} props */
function Readers({ readers }) {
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
        (one) =>
          html`<tr>
            <td><bdi>${one.actor}</bdi></td>
            <td><bdi>${one.client}</bdi></td>
            <td class="number">${number(one.times)}</td>
            <td class="number"><${When} at=${one.last_at} /></td>
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/** @param {Api["HistoryLine"]} line */
function described({ action, details }) {
  const after = /** @type {Record<string, unknown>} */ (details.after ?? {});
  if (action === "feedback") return `reported ${String(details.feedback).replace("_", " ")}`;
  if (action === "advised") return `advised: ${details.recommendation}`;
  if (action === "rescoped" && after.scope) return `moved to ${after.scope}`;
  return ACTIONS[action] ?? action.replaceAll("_", " ");
}

/** @param {{lines: Api["HistoryLine"][]}} props */
function History({ lines }) {
  const undone = new Set(lines.map((line) => line.details.undoes));
  return html`<ol class="timeline">
      ${lines
        .slice(-LISTED_EVENTS)
        .reverse()
        .map((line) => {
          const credited = line.details.by ?? line.details.proposed_by ?? line.actor;
          return html`<li key=${line.seq}>
            <p>
              ${capitalised(
                described(line),
              )}${undone.has(line.seq) && html` <${Badge} tone="plain">undone<//>`}
            </p>
            ${line.note && html`<p class="text note" dir="auto">${line.note}</p>`}
            <p class="meta">
              <bdi>${credited}${credited !== line.actor && ` via ${line.actor}`}</bdi>
              <${When} at=${line.at} />
            </p>
          </li>`;
        })}
    </ol>
    ${
      lines.length > LISTED_EVENTS &&
      html`<p class="muted">
        <code>brainconnect claims show</code> has the earlier ones.
      </p>`
    }`;
}
