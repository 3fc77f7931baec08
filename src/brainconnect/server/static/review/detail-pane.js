// The right-hand side of a queue's page: the current task or the selection, and its choices.

import { Callout, LedgerMessage, LoadingOrError } from "../common/components.js";
import { Diff } from "../common/diff.js";
import { ProposerName, SourcePointers } from "../common/entry-labels.js";
import { formatCount } from "../common/format.js";
import { html } from "../common/html.js";
import { useShortcuts } from "../common/shortcuts.js";
import { useState } from "../vendor/libraries.js";
import { AnchorList, hasAnchorsToShow } from "./anchors.js";
import {
  EntryBadges,
  EntryByline,
  EntryFields,
  EntryText,
  EntryWarnings,
  LongTextWarning,
  SourceList,
} from "./card.js";
import { ChoiceButtons, useChoices } from "./choice-buttons.js";
import { choicesFor } from "./choices.js";
import { changeAnchor, sendAction } from "./decisions.js";
import { EditDialog, ReasonDialog } from "./dialogs.js";
import { FoldedDuplicates, NearestFacts, OpposingProposals } from "./neighbours.js";
import { reviewSession } from "./session.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {Required<TaskCard>} Item */

/**
 * Shows the cards that a decision is about, and binds the buttons and keys that make it.
 * `revealCard` brings the card into view, and returns whether it had to.
 * @param {{queue: TaskQueue, current: Task, revealCard: () => boolean}} props
 */
export function DetailPane({ queue, current, revealCard }) {
  const isSelection = queue.selectedKeys.size > 0;
  const tasks = isSelection ? queue.selectedTasks : [current];
  // A dialog keeps the cards that it was opened on, whatever the list does meanwhile.
  const [dialog, setDialog] = useState(/** @type {{name: string, items: Item[]} | null} */ (null));
  const items = pairWithCards(tasks);
  const choices = items ? choicesFor(items, isSelection, (name) => setDialog({ name, items })) : [];
  const choose = useChoices(choices, tasks, revealCard);

  const closeDialog = () => reviewSession.update(() => setDialog(null));
  const retry = () => reviewSession.refresh();
  const isCurrentLeftOut = isSelection && !queue.selectedKeys.has(current.key);
  const leftOutCard = isCurrentLeftOut && reviewSession.cardCache.get(current.entries[0]);
  const heldReason = !isSelection && reviewSession.heldReasons.get(current.key);
  const PairBody = current.type === "rivals" ? RivalSides : ContradictionSides;
  const TaskBody = current.entries.length === 2 ? PairBody : SingleEntry;
  const Body = isSelection ? SelectedEntries : TaskBody;
  return html`
    <div
      class="scroll"
      tabindex="0"
      role="region"
      aria-label="Card"
      key=${isSelection ? "selection" : current.key}
    >
      <article class="card">
        ${
          heldReason &&
          html`<${Callout} tone="warn" title="Your decision was not taken">
            <${LedgerMessage} text=${heldReason} />
          <//>`
        }
        ${
          leftOutCard &&
          html`<${Callout} tone="plain" title="Not selected. Space adds it.">
            <p class="text" dir="auto">${leftOutCard.entry.text}</p>
          <//>`
        }
        ${
          items
            ? html`<${Body} items=${items} onChoose=${choose} />`
            : html`<${LoadingOrError} error=${reviewSession.error} onRetry=${retry} />`
        }
      </article>
    </div>
    <${ChoiceButtons} choices=${choices} onChoose=${choose} />
    ${
      dialog?.name === "edit" &&
      html`<${EditDialog} item=${dialog.items[0]} onClose=${closeDialog} />`
    }
    ${
      dialog?.name === "reason" &&
      html`<${ReasonDialog}
        onReject=${(/** @type {string} */ reason) => sendAction(dialog.items, "reject", reason)}
        onClose=${closeDialog}
      />`
    }
  `;
}

/**
 * Pairs each task with the card of each of its entries. Returns null until all have been fetched.
 * @param {Task[]} tasks
 */
function pairWithCards(tasks) {
  const items = [];
  for (const task of tasks) {
    for (const id of task.entries) {
      const card = reviewSession.cardCache.get(id);
      if (!card) return null;
      items.push({ task, card });
    }
  }
  return items.length > 0 ? items : null;
}

/**
 * Shows the whole card of one proposal or re-check.
 * @param {{items: Item[], onChoose: OnChoose}} props
 */
function SingleEntry({ items: [{ task, card }], onChoose }) {
  const unfold = () =>
    reviewSession.update(() => {
      for (const twin of task.twins) reviewSession.unfoldedIds.add(twin.id);
    });
  useShortcuts({ d: unfold });
  /** @type {import("./anchors.js").OnAnchorChange} */
  const onAnchorChange = (action, name) => changeAnchor({ task, card }, action, name);
  return html`
    <${EntryByline} card=${card} />
    <${EntryText} text=${card.entry.text} />
    <${EntryFields} entry=${card.entry} showAnchors=${false} />
    <${EntryWarnings} entry=${card.entry} />
    ${
      hasAnchorsToShow(card.entry) &&
      html`<section>
        <h2>Code</h2>
        <${AnchorList} entry=${card.entry} onChange=${onAnchorChange} hasShortcut />
      </section>`
    }
    <section>
      <h2>Nearest trusted facts</h2>
      <${NearestFacts} card=${card} onChoose=${onChoose} />
      ${card.entry.unjudged && html`<p class="muted">It is still being checked for conflicts.</p>`}
    </section>
    <${OpposingProposals} card=${card} />
    ${
      task.twins.length > 0 &&
      html`<${FoldedDuplicates} twins=${task.twins} text=${card.entry.text} onUnfold=${unfold} />`
    }
    <section>
      <h2>Evidence</h2>
      <${SourceList} card=${card} />
    </section>
  `;
}

/**
 * Shows the two entries of a contradiction side by side, with what keeping each would do.
 * @param {{items: Item[]}} props
 */
function ContradictionSides({ items }) {
  const [first, second] = items.map(({ card }) => card.entry);
  const reason = second.conflicts.find(({ id }) => id === first.promoted_claim)?.reason;
  const advice = items[1].card.rulings[first.promoted_claim ?? ""];
  const secondBeganEarlier =
    first.valid_from && second.valid_from && second.valid_from < first.valid_from;
  const effectOnSecond = secondBeganEarlier
    ? "supersedes the second, which stays in history"
    : "rejects the second";
  const sides = [
    { title: "First", side: "before", outcome: `Keeping it ${effectOnSecond}.` },
    {
      title: "Second",
      side: "after",
      outcome: "Keeping it supersedes the first, which stays in history.",
    },
  ];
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
    ${
      first.scope !== second.scope &&
      html`<${Callout} tone="warn">
        Dropping the global one drops it everywhere. For a local exception, keep both.
      <//>`
    }
    <div class="sides">
      ${items.map(({ card }, index) => {
        const { title, side, outcome } = sides[index];
        return html`<section class="box" key=${card.entry.id}>
          <h2>${title}</h2>
          <${Diff} before=${first.text} after=${second.text} side=${side} />
          <${EntryByline} card=${card} />
          <${EntryFields} entry=${card.entry} />
          <${EntryWarnings} entry=${card.entry} />
          <h3>Sources</h3>
          <${SourceList} card=${card} />
          <p class="reason">Promoted by <bdi>${card.entry.reviewed_by}</bdi>. ${outcome}</p>
        </section>`;
      })}
    </div>
  `;
}

/**
 * Shows two rivals side by side, the older first.
 * @param {{items: Item[]}} props
 */
function RivalSides({ items }) {
  const [older, newer] = items.map(({ card }) => card.entry);
  const conflict = newer.conflicts.find(({ id }) => id === older.promoted_claim);
  return html`
    <p class="text statement">${newer.promoted_claim} may replace ${older.promoted_claim}.</p>
    ${conflict?.reason && html`<p class="reason" dir="auto">${conflict.reason}</p>`}
    <p class="muted">Until you settle it, an agent that is given the older gets the newer too.</p>
    ${
      older.scope !== newer.scope &&
      html`<${Callout} tone="warn">
        Their scopes differ. If one is an exception to the other, both hold.
      <//>`
    }
    <div class="sides">
      ${items.map(
        ({ card }, index) =>
          html`<section class="box" key=${card.entry.id}>
            <h2>${index === 0 ? "Older" : "Newer"}</h2>
            <p class="text" dir="auto">${card.entry.text}</p>
            <${EntryByline} card=${card} />
            <${EntryFields} entry=${card.entry} />
            <${EntryWarnings} entry=${card.entry} />
            <h3>Sources</h3>
            <${SourceList} card=${card} />
          </section>`,
      )}
    </div>
  `;
}

/**
 * Shows every selected entry in full, since the decision is about all of it.
 * @param {{items: Item[]}} props
 */
const SelectedEntries = ({ items }) => html`
  <p class="statement">${formatCount(items.length, "entry", "entries")} selected</p>
  <ul class="stack">
    ${items.map(
      ({ task, card }) =>
        html`<li key=${task.key} class="box">
          <${LongTextWarning} text=${card.entry.text} />
          <p class="text" dir="auto">${card.entry.text}</p>
          ${task.twins.map(
            (twin) => html`<p class="text muted">Folded in: <bdi>${twin.text}</bdi></p>`,
          )}
          <${EntryFields} entry=${card.entry} />
          <${EntryWarnings} entry=${card.entry} />
          <p class="meta">
            <${EntryBadges} card=${card} twinCount=${task.twins.length} />
            <bdi class="scope">${card.entry.scope}</bdi>
            <${ProposerName} who=${card.entry} />
            <${SourcePointers} sources=${card.entry.sources} />
          </p>
        </li>`,
    )}
  </ul>
`;
