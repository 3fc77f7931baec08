// The entries near a card's own: facts that it conflicts with or repeats, and similar proposals.

import { Badge } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { EntryLink, EntryState, ProposerName } from "../common/entry-labels.js";
import { formatCount } from "../common/format.js";
import { html } from "../common/html.js";
import { describeReadOnly, mayChange } from "./permissions.js";
import { reviewSession } from "./session.js";

// The keys 1 to 9 each replace one of the nearest facts.
export const NUMBER_KEY_COUNT = 9;
const QUARANTINED = "It is quarantined. Reject it, edit it, or override that at the command line.";

/**
 * Returns the facts that conflict with a proposal for certain, unless promoting it retires them.
 * @param {Api["Card"]} card
 */
export const blockingConflicts = ({ entry }) =>
  entry.conflicts.filter((fact) => !fact.retired_by && !fact.suspected);

/**
 * Returns the facts that only the judge finds in conflict with a proposal.
 * @param {Api["Card"]} card
 */
export const suspectedConflicts = ({ entry }) => entry.conflicts.filter((fact) => fact.suspected);

/**
 * Returns the facts that promoting an entry retires: those with its key, and earlier versions.
 * @param {Api["Candidate"]} entry
 */
export const factsRetiredBy = (entry) => entry.conflicts.filter((fact) => fact.retired_by);

/**
 * Returns the proposals that disagree with a card's entry and still wait for review.
 * @param {Api["Card"]} card
 */
export const pendingOpponents = (card) =>
  card.opponents.filter(({ id }) => reviewSession.pendingIds.has(id));

/**
 * Returns the facts near a card's entry, in the order in which they are shown and numbered.
 * @param {Api["Card"]} card
 */
export const nearestFacts = ({ entry }) => [
  ...entry.conflicts,
  ...entry.duplicates,
  ...entry.related,
];

/**
 * Returns whether an entry may be meant to replace a fact, which is then more than related to it.
 * @param {Api["Candidate"]} entry
 * @param {Api["Neighbour"]} fact
 */
export const isRival = (entry, fact) => Boolean(fact.is_rival) || !entry.related.includes(fact);

/**
 * Returns why the reviewer cannot promote a proposal in place of these facts, if they cannot.
 * @param {Api["Card"]} card
 * @param {string[]} replacedIds
 */
export function findPromotionObstacle(card, replacedIds = []) {
  if (card.entry.quarantined) return QUARANTINED;
  const replaced = nearestFacts(card).filter(
    (fact) => fact.retired_by || replacedIds.includes(fact.id),
  );
  const readOnly = [card.entry, ...replaced].find(({ scope }) => !mayChange(card, scope));
  return readOnly && describeReadOnly(readOnly.scope);
}

/**
 * Lists the facts nearest to an entry, each with a diff. A rival has a button that replaces it.
 * @param {{card: Api["Card"], onChoose: OnChoose}} props
 */
export function NearestFacts({ card, onChoose }) {
  const { entry } = card;
  const facts = nearestFacts(card);
  if (!facts.length) return html`<p class="muted">Nothing trusted is close to this.</p>`;
  return html`<ul class="stack">
    ${facts.map((fact, index) => {
      const { tone, label } = describeRelation(entry, fact);
      const mayReplace =
        entry.status === "pending" &&
        isRival(entry, fact) &&
        index < NUMBER_KEY_COUNT &&
        !findPromotionObstacle(card, [fact.id]);
      return html`<li key=${fact.id} class="box ${tone}">
        <div class="meta">
          <${Badge} tone=${tone}>${label}<//>
          <${EntryLink} to=${fact.id} />
          ${fact.scope !== entry.scope && html`<bdi class="scope">${fact.scope}</bdi>`}
          ${!fact.trusted && html`<${EntryState} entry=${{ status: "promoted", trusted: false }} />`}
          ${
            mayReplace &&
            html`<button
              class="small"
              onClick=${(/** @type {MouseEvent} */ event) => onChoose(`${index + 1}`, event)}
            >
              Replace<span class="visually-hidden"> ${fact.id}</span>
              <kbd aria-hidden="true">${index + 1}</kbd>
            </button>`
          }
        </div>
        <${Diff} before=${fact.text} after=${entry.text} />
        ${fact.reason && !fact.retired_by && html`<p class="reason" dir="auto">${fact.reason}</p>`}
        ${
          fact.scope_warning &&
          isRival(entry, fact) &&
          !fact.retired_by &&
          html`<p class="reason">
            ${fact.scope_warning}${tone === "bad" && " For an exception, keep both."}
          </p>`
        }
      </li>`;
    })}
  </ul>`;
}

/**
 * Returns the tone and label of the badge that says how a fact relates to an entry.
 * @param {Api["Candidate"]} entry
 * @param {Api["Candidate"]["conflicts"][number]} fact
 */
export function describeRelation(entry, fact) {
  if (fact.retired_by === "key") return { tone: "info", label: "Same key" };
  if (fact.retired_by) return { tone: "info", label: "Earlier version" };
  if (fact.suspected) return { tone: "warn", label: "May conflict" };
  if (entry.conflicts.includes(fact)) return { tone: "bad", label: "Conflicts" };
  if (entry.duplicates.includes(fact)) return { tone: "warn", label: "Says the same" };
  return { tone: "plain", label: "Related" };
}

/**
 * Lists the waiting proposals that disagree with a card's entry, if there are any.
 * @param {{card: Api["Card"]}} props
 */
export const OpposingProposals = ({ card }) =>
  pendingOpponents(card).length > 0 &&
  html`<section>
    <h2>Other proposals disagree</h2>
    <${PeerList} peers=${pendingOpponents(card)} text=${card.entry.text} />
  </section>`;

/**
 * Lists a proposal's twins: the duplicates that a decision about it also clears.
 * @param {{twins: Api["Peer"][], text: string, onUnfold: () => void}} props
 */
export const FoldedDuplicates = ({ twins, text, onUnfold }) =>
  html`<section>
    <header>
      <h2>${formatCount(twins.length, "duplicate")} folded in</h2>
      <button class="small" onClick=${onUnfold}>Unfold <kbd aria-hidden="true">d</kbd></button>
    </header>
    <${PeerList} peers=${twins} text=${text} />
    <p class="muted">
      Your decision clears ${twins.length === 1 ? "it" : "them"} too. Only the wording at the top
      becomes trusted.
    </p>
  </section>`;

/**
 * Lists other proposals, with the words marked in which each differs from `text`.
 * @param {{peers: Api["Peer"][], text: string}} props
 */
const PeerList = ({ peers, text }) =>
  html`<ul class="peers">
    ${peers.map(
      (peer) =>
        html`<li key=${peer.id}>
          <${Diff} before=${text} after=${peer.text} side="after" />
          <p class="meta"><${ProposerName} who=${peer} /></p>
        </li>`,
    )}
  </ul>`;
