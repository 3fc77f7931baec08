// The right-hand side of a queue's page: the current task or the selection, and its choices.

import { Callout, LoadingOrError } from "../common/components.js";
import { ProposerName, SourcePointers } from "../common/entry-labels.js";
import { formatCount } from "../common/format.js";
import { html } from "../common/html.js";
import { useShortcuts } from "../common/shortcuts.js";
import { AnchorList, hasAnchorsToShow } from "./anchors.js";
import {
  CardState,
  EntryBadges,
  EntryByline,
  EntryFields,
  EntryText,
  EntryWarnings,
  LongTextWarning,
  SourceList,
} from "./card.js";
import { CardFrame } from "./card-frame.js";
import { useChoices } from "./choice-buttons.js";
import { choicesFor } from "./choices.js";
import { changeAnchor, sendAction } from "./decisions.js";
import { EditDialog, ReasonDialog } from "./dialogs.js";
import { FoldedDuplicates, NearestFacts, OpposingProposals } from "./neighbours.js";
import { ContradictionSides, RivalSides } from "./pair-card.js";
import { mayAlter, mayChange, ReadOnlyNote } from "./permissions.js";
import { reviewSession } from "./session.js";
import { SplitDialog } from "./split-dialog.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {Required<TaskCard>} Item */

/**
 * Shows the cards that a decision is about, and binds the buttons and keys that make it.
 * `revealCard` brings the card into view, and returns whether it had to.
 * @param {{queue: TaskQueue, current: Task, revealCard: () => boolean,
 *   showDialog: ShowDialog}} props
 */
export function DetailPane({ queue, current, revealCard, showDialog }) {
  const isSelection = queue.selectedKeys.size > 0;
  const tasks = isSelection ? queue.selectedTasks : [current];
  const items = pairWithCards(tasks);
  const choices = items
    ? choicesFor(items, isSelection, (name) =>
        showDialog((onClose) => renderDialog(name, items, onClose)),
      )
    : [];
  const choose = useChoices(choices, tasks, revealCard);

  const retry = () => reviewSession.refresh();
  const isCurrentLeftOut = isSelection && !queue.selectedKeys.has(current.key);
  const leftOutCard = isCurrentLeftOut && reviewSession.cardCache.get(current.entries[0]);
  const PairBody = current.type === "rivals" ? RivalSides : ContradictionSides;
  const TaskBody = current.entries.length === 2 ? PairBody : SingleEntry;
  const Body = isSelection ? SelectedEntries : TaskBody;
  return html`
    <${CardFrame} queue=${queue} choices=${choices} onChoose=${choose}>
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
    <//>
  `;
}

/**
 * Renders the dialog that a choice opens about these cards.
 * @param {"edit" | "reason" | "split"} name
 * @param {Item[]} items
 * @param {() => void} onClose
 */
function renderDialog(name, items, onClose) {
  if (name === "edit") return html`<${EditDialog} item=${items[0]} onClose=${onClose} />`;
  if (name === "split") return html`<${SplitDialog} item=${items[0]} onClose=${onClose} />`;
  const reject = (/** @type {string} */ reason) => sendAction(items, "reject", reason);
  return html`<${ReasonDialog} onReject=${reject} onClose=${onClose} />`;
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
    ${task.type === "recheck" && html`<${RecheckState} card=${card} />`}
    <${EntryByline} card=${card} />
    <${EntryText} text=${card.entry.text} />
    <${PermissionNote} card=${card} />
    ${card.parts && html`<${SplitOffer} count=${card.parts.length} onChoose=${onChoose} />`}
    <${EntryFields} entry=${card.entry} showAnchors=${false} />
    <${EntryWarnings} entry=${card.entry} />
    ${
      hasAnchorsToShow(card.entry) &&
      html`<section>
        <h2>Code</h2>
        <${AnchorList} entry=${card.entry} onChange=${mayAlter(card) && onAnchorChange} hasShortcut />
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
 * Says that a note seems to hold several facts, with the button that splits it.
 * @param {{count: number, onChoose: OnChoose}} props
 */
const SplitOffer = ({ count, onChoose }) =>
  html`<p class="meta">
    <span>It seems to hold ${count} facts.</span>
    <button class="small" onClick=${(/** @type {MouseEvent} */ event) => onChoose("s", event)}>
      Split <kbd aria-hidden="true">s</kbd>
    </button>
  </p>`;

/**
 * Shows the state of a fact that is to be checked again, and whether agents are given it meanwhile.
 * @param {{card: Api["Card"]}} props
 */
function RecheckState({ card }) {
  let meaning = "Agents are still given it.";
  if (card.entry.expired || card.entry.quarantined) meaning = "Agents are no longer given it.";
  if (!card.entry.trusted) meaning = "Agents are not given it until its contradiction is settled.";
  return html`<p class="meta"><${CardState} card=${card} /> <span>${meaning}</span></p>`;
}

/**
 * Says which choices the reviewer's token leaves them, if it does not allow all.
 * @param {{card: Api["Card"]}} props
 */
function PermissionNote({ card }) {
  const { scope, status } = card.entry;
  if (!mayChange(card)) {
    return html`<${ReadOnlyNote} scope=${scope}>
      ${status === "pending" && "To promote this, edit it into a scope of your own."}
    <//>`;
  }
  const fact =
    status === "pending" && card.entry.conflicts.find((each) => !mayChange(card, each.scope));
  return fact && html`<${ReadOnlyNote} scope=${fact.scope}>So you cannot replace ${fact.id}.<//>`;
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
          <${PermissionNote} card=${card} />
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
