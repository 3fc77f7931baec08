// The card of two trusted facts that disagree: a contradiction, or a pair of rivals.

import { Callout } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { capitalise } from "../common/format.js";
import { html } from "../common/html.js";
import { CardState, EntryByline, EntryFields, EntryWarnings, SourceList } from "./card.js";
import { mayChange, ReadOnlyNote } from "./permissions.js";

/** @typedef {{items: Required<TaskCard>[]}} PairProps */

/**
 * Shows the two entries of a contradiction side by side, with what keeping each would do.
 * @param {PairProps} props
 */
export function ContradictionSides({ items }) {
  const [first, second] = items.map(({ card }) => card.entry);
  const reason = second.conflicts.find(({ id }) => id === first.promoted_claim)?.reason;
  const advice = items[1].card.rulings[first.promoted_claim ?? ""];
  const secondBeganEarlier =
    first.valid_from && second.valid_from && second.valid_from < first.valid_from;
  const effectOnSecond = secondBeganEarlier
    ? "supersedes the second, which stays in history"
    : "rejects the second";
  return html`
    <p class="meta">Contradiction ${items[0].task.id}</p>
    <p class="text statement" dir="auto">${reason ?? "These two facts disagree."}</p>
    <p class="muted">Agents are given neither until you settle it.</p>
    ${
      advice &&
      html`<${Callout} tone="info" title="Recommendation">
        <p class="text" dir="auto">${advice}</p>
      <//>`
    }
    <${ScopeNote} items=${items}>
      Dropping the global one drops it everywhere. For a local exception, keep both.
    <//>
    <div class="sides">
      <${Side} title="First" card=${items[0].card} effect=${effectOnSecond}>
        <${Diff} before=${first.text} after=${second.text} side="before" />
      <//>
      <${Side} title="Second" card=${items[1].card} effect="supersedes the first, which stays in history">
        <${Diff} before=${first.text} after=${second.text} side="after" />
      <//>
    </div>
  `;
}

/**
 * Shows two rivals side by side as one question, the older first.
 * @param {PairProps} props
 */
export function RivalSides({ items }) {
  const [older, newer] = items.map(({ card }) => card.entry);
  const conflict = newer.conflicts.find(({ id }) => id === older.promoted_claim);
  return html`
    <p class="meta">${newer.promoted_claim} may replace ${older.promoted_claim}</p>
    <p class="text statement">Does the newer fact replace the older?</p>
    <div class="phone-only pair-texts">
      <p class="text" dir="auto"><span class="muted">Older: </span>${older.text}</p>
      <p class="text" dir="auto"><span class="muted">Newer: </span>${newer.text}</p>
    </div>
    ${conflict?.reason && html`<p class="reason" dir="auto">${capitalise(conflict.reason)}.</p>`}
    <p class="muted">Until you settle it, an agent that is given the older gets the newer too.</p>
    <${ScopeNote} items=${items}>
      Their scopes differ. If one is an exception to the other, both hold.
    <//>
    <div class="sides">
      <${Side} title="Older" card=${items[0].card} effect="rejects the newer">
        <p class="text" dir="auto">${older.text}</p>
      <//>
      <${Side} title="Newer" card=${items[1].card} effect="supersedes the older, which stays in history">
        <p class="text" dir="auto">${newer.text}</p>
      <//>
    </div>
  `;
}

/**
 * Says that a side is not the reviewer's to change, or else shows `children` if the scopes differ.
 * @param {PairProps & {children: View}} props
 */
function ScopeNote({ items, children }) {
  const [first, second] = items.map(({ card }) => card);
  const readOnly = [first, second].find((card) => !mayChange(card));
  if (readOnly) return html`<${ReadOnlyNote} scope=${readOnly.entry.scope} />`;
  return first.entry.scope !== second.entry.scope && html`<${Callout} tone="warn">${children}<//>`;
}

/**
 * Shows one side: its text in `children`, its evidence, and the `effect` of keeping only it.
 * @param {{title: string, card: Api["Card"], effect: string, children: View}} props
 */
const Side = ({ title, card, effect, children }) =>
  html`<section class="box">
    <header><h2>${title}</h2> <${CardState} card=${card} /></header>
    ${children}
    <${EntryByline} card=${card} />
    <${EntryFields} entry=${card.entry} />
    <${EntryWarnings} entry=${card.entry} />
    <h3>Sources</h3>
    <${SourceList} card=${card} />
    <p class="reason">Promoted by <bdi>${card.entry.reviewed_by}</bdi>. Keeping it ${effect}.</p>
  </section>`;
