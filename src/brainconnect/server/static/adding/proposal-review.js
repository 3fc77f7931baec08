// Shows a reviewer what they have just proposed, with its rivals, and sends their decision on it.

import { callOperation } from "../common/api.js";
import { changes, nameFact } from "../common/changes.js";
import { Badge, Callout, LoadingOrError, Problem, submitHandler } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { EntryState } from "../common/entry-labels.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";
import { EntryFields, EntryText, EntryWarnings } from "../review/card.js";
import {
  describeRelation,
  findPromotionObstacle,
  isRival,
  nearestFacts,
} from "../review/neighbours.js";
import { mayChange } from "../review/permissions.js";
import { useSaving } from "./saving.js";

/**
 * Shows a proposal's card. The decision carries the card's seal, so it is refused if there is more
 * to see by then. With `onTakenBack`, it also offers to archive the proposal and write it again.
 * @param {{id: number, onTakenBack?: () => void, onDone: () => void}} props
 */
export function ProposalReview({ id, onTakenBack, onDone }) {
  const loaded = useLoad(() => callOperation("cards", { refs: [id] }), [id]);
  const { isSaving, problem, save } = useSaving();
  const card = loaded.value?.[0];
  if (!card) {
    const { error, isRefused, retry } = loaded;
    return html`<${LoadingOrError} error=${error} isRefused=${isRefused} onRetry=${retry} />`;
  }
  const { entry, seal } = card;
  const facts = nearestFacts(card);

  /** @type {(verdict: Omit<Api["Decision"], "ref" | "seal">, notice: string) => Promise<void>} */
  async function decide(verdict, notice) {
    const { entries } = await changes.send(
      "decide",
      { decisions: [{ ref: id, seal, ...verdict }] },
      { describe: ({ decision }) => (decision ? notice : "") },
    );
    if (!entries[0].held) return;
    loaded.retry();
    throw new Error(entries[0].held);
  }

  /** @param {Record<string, string>} choices By each fact's reference. */
  function trust(choices) {
    const replaced = facts.filter((fact) => fact.retired_by || choices[fact.id] === "replace");
    const kept = entry.conflicts.filter((fact) => !replaced.includes(fact));
    const [supersedes, keeps] = [replaced, kept].map((list) => list.map((fact) => fact.id));
    const instead = replaced.map((fact) => `, in place of ${nameFact(fact.text)}`).join("");
    const notice = `Trusted ${nameFact(entry.text)}${instead}.`;
    return save(() => decide({ action: "promote", supersedes, keeps }, notice).then(onDone));
  }
  const takeBack = () =>
    save(() =>
      decide({ action: "archive" }, `Took back ${nameFact(entry.text)}.`).then(onTakenBack),
    );

  const isPending = entry.status === "pending";
  const obstacle = findPromotionObstacle(card);
  const isBusy = isSaving || loaded.isLoading;
  return html`<form onSubmit=${submitHandler(trust)}>
    <${EntryText} text=${entry.text} />
    <p class="meta">
      <${EntryState} entry=${entry} isBrief />
      <bdi class="scope">${entry.scope}</bdi>
    </p>
    <${EntryFields} entry=${entry} />
    <${EntryWarnings} entry=${entry} />
    ${isPending && obstacle && !entry.quarantined && html`<${Callout} tone="plain">${obstacle}<//>`}
    ${
      card.opponents.length > 0 &&
      html`<${Callout} tone="warn" title="Other proposals disagree">
        ${card.opponents.map((peer) => html`<p class="text" dir="auto">${peer.text}</p>`)}
      <//>`
    }
    ${facts.length === 0 && html`<p class="muted">Nothing trusted is close to this.</p>`}
    ${facts.map((fact) => html`<${Rival} key=${fact.id} card=${card} fact=${fact} />`)}
    <${Problem} text=${problem} />
    <footer class="sticky">
      ${
        isPending &&
        onTakenBack &&
        html`<button type="button" disabled=${isBusy} onClick=${takeBack}>Take it back</button>`
      }
      <div class="buttons">
        <button type="button" onClick=${onDone}>
          ${isPending ? "Leave as a proposal" : "Done"}
        </button>
        ${
          isPending &&
          !obstacle &&
          html`<button class="primary" disabled=${isBusy}>Trust it</button>`
        }
      </div>
    </footer>
  </form>`;
}

/**
 * Shows a trusted fact near a proposal, and offers to replace a rival. A conflict has no default.
 * @param {{card: Api["Card"], fact: Api["Neighbour"]}} props
 */
function Rival({ card, fact }) {
  const { entry } = card;
  const { tone, label } = describeRelation(entry, fact);
  const isOpen = entry.status === "pending" && !findPromotionObstacle(card) && isRival(entry, fact);
  const hasChoice = isOpen && !fact.retired_by;
  const mayReplace = isOpen && mayChange(card, fact.scope);
  const isConflict = entry.conflicts.includes(fact);
  return html`<div class="box rival" role="group" aria-label=${`${label}: ${fact.id}`}>
    <p class="meta">
      <${Badge} tone=${tone}>${label}<//>
      <span class="ref">${fact.id}</span>
      ${fact.scope !== entry.scope && html`<bdi class="scope">${fact.scope}</bdi>`}
    </p>
    <${Diff} before=${fact.text} after=${entry.text} side="before" />
    ${fact.retired_by && html`<p class="reason">Trusting the proposal replaces it.</p>`}
    ${mayReplace && fact.scope_warning && html`<p class="reason">${fact.scope_warning}</p>`}
    ${
      hasChoice &&
      html`<div class="choices">
        <label>
          <input type="radio" name=${fact.id} value="keep" required defaultChecked=${!isConflict} />
          Keep both
        </label>
        ${
          mayReplace &&
          html`<label><input type="radio" name=${fact.id} value="replace" />Replace it</label>`
        }
      </div>`
    }
  </div>`;
}
