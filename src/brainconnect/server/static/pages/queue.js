// The two pages on which a person decides, Inbox and To settle. Each is a list beside a card.

import { changes } from "../common/changes.js";
import { EmptyState, LedgerMessage, LoadingOrError } from "../common/components.js";
import { formatCount, formatNumber } from "../common/format.js";
import { useRerenderOn, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { navigate, pageUrl } from "../common/router.js";
import { useShortcuts } from "../common/shortcuts.js";
import { DetailPane } from "../review/detail-pane.js";
import { DocumentPane } from "../review/document-pane.js";
import { useQueueAddress } from "../review/queue-address.js";
import { SelectAll, SelectionBar } from "../review/selection.js";
import { reviewSession } from "../review/session.js";
import { TaskRows } from "../review/task-rows.js";
import { isDocument, isSelectable, NEEDED_GROUP } from "../review/tasks.js";
import { useEffect, useLayoutEffect, useRef, useState } from "../vendor/libraries.js";

/** @typedef {import("../review/task-queue.js").TaskQueue} TaskQueue */

const ONLY_REST_LEFT = "No agent has needed any of these yet. They can wait.";

/** The page of the proposals that wait for review. */
export function InboxPage() {
  useRerenderOn(reviewSession);
  const { size } = reviewSession.disputes;
  return html`<${QueuePage} queue=${reviewSession.inbox} title="Inbox">
    <${EmptyState}
      icon="check"
      title=${changes.undoStack.length ? "All reviewed" : "Nothing waits for review"}
    >
      ${
        size > 0 &&
        html`<p><a href=${pageUrl("disputes")}>${formatCount(size, "thing")} to settle</a></p>`
      }
      <p>What agents propose arrives here. To connect one, or to bring your own notes:</p>
      <pre>
${'brainconnect mcp info\nbrainconnect import\nbrainconnect capture "A fact."'}</pre>
    <//>
  <//>`;
}

/** The page of the contradictions, and of the facts to check again. */
export const DisputesPage = () =>
  html`<${QueuePage} queue=${reviewSession.disputes} title="To settle">
    <${EmptyState} icon="check" title="Nothing to settle">
      <p>
        Trusted facts that contradict each other wait here, and so do those that an agent reports
        stale or wrong.
      </p>
      <p>To compare every trusted fact with its neighbours now:</p>
      <pre>brainconnect lint --open</pre>
    <//>
  <//>`;

/**
 * Shows a queue's list beside its current card, or `children` if the queue is empty.
 * @param {{queue: TaskQueue, title: string, children: View}} props
 */
function QueuePage({ queue, title, children }) {
  useRerenderOn(changes);
  useRerenderOn(reviewSession);
  useTitle(queue.size ? `${title} (${formatNumber(queue.size)})` : title);
  // A phone shows the list or the card. A wide screen shows both, whatever this says.
  const { isCardOpen, setCardOpen } = useQueueAddress(queue);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  // A dialog keeps the cards that it was opened on, whatever the list does meanwhile.
  const [dialog, setDialog] = useState(/** @type {View} */ (null));
  /** @type {ShowDialog} */
  const showDialog = (render) => setDialog(render(() => setDialog(null)));
  const { current, selectedTasks } = queue;
  /** @type {(selector: string) => HTMLElement | null | undefined} */
  const findElement = (selector) => root.current?.querySelector(selector);

  // Each batch of cards causes a render, which fetches the next, until none is missing.
  useLayoutEffect(() => {
    reviewSession.fetchCards(queue);
  });

  /** Focuses the current row, or the card if the list is hidden. */
  function focusCurrent() {
    if (document.querySelector("dialog[open]")) return;
    const row = findElement(".current .row-body");
    const target = isDisplayed(row) ? row : findElement(".scroll");
    target?.focus({ preventScroll: true });
    row?.parentElement?.scrollIntoView({ block: "nearest" });
  }
  // Left on a button of the bar, the focus would make Space decide instead of select.
  useLayoutEffect(() => {
    if (!findElement("select:focus[data-using-keyboard]")) focusCurrent();
  }, [current?.key, queue.groupFilter, isCardOpen, changes.count]);
  useEffect(() => {
    const isFocusLost = document.activeElement === document.body;
    if (isFocusLost && !findElement(".scroll:hover, .rows:hover")) focusCurrent();
  });

  /** Opens the card if a phone is showing the list, and returns whether it had to. */
  function revealCard() {
    const isHidden = !isDisplayed(findElement(".scroll"));
    if (isHidden) setCardOpen(true);
    return isHidden;
  }

  /**
   * Handles a click or Enter on a row. While there is a selection, it selects or deselects.
   * @param {Task} task
   * @param {MouseEvent} event
   */
  function openTask(task, event) {
    const isByKeyboard = event.detail === 0;
    if (isByKeyboard && task.key === current?.key) {
      const wasHidden = revealCard();
      if (!wasHidden) findElement(".scroll")?.focus();
    } else if (selectedTasks.length > 0) {
      reviewSession.update(() => {
        if (isSelectable(task)) queue.toggleSelected(task.key);
      });
    } else {
      reviewSession.update(() => queue.goTo(task.key));
      revealCard();
    }
  }

  useShortcuts(current ? queueShortcuts(queue, current) : {});

  const tasksInView = selectedTasks.length > 0 ? selectedTasks : queue.tasksFromCurrent(1);
  const Pane = tasksInView.some(isDocument) ? DocumentPane : DetailPane;
  const isOnlyRestLeft =
    queue === reviewSession.inbox && current && !queue.groups.has(NEEDED_GROUP.key);
  const emptyView = changes.unsavedCount > 0 ? html`<${StillSaving} />` : children;
  const retry = () => reviewSession.refresh();
  if (!reviewSession.isLoaded) {
    return html`<${LoadingOrError} error=${reviewSession.error} onRetry=${retry} />`;
  }
  return html`<div
    ref=${root}
    class="queue ${isCardOpen ? "card-open" : ""} ${current ? "" : "no-tasks"}"
  >
    <div class="list-pane">
      <header>
        <h1>${title}</h1>
        <span class="muted">${queue.size > 0 && `${formatNumber(queue.size)} waiting`}</span>
        <${UndoButton} />
        ${queue.groups.size > 1 && html`<${GroupFilter} queue=${queue} />`}
        <${SelectAll} queue=${queue} />
      </header>
      ${isOnlyRestLeft && html`<p class="rest-note">${ONLY_REST_LEFT}</p>`}
      ${
        reviewSession.error &&
        html`<p class="load-error" role="alert">
          <${LedgerMessage} text=${reviewSession.error} />
          <button class="small" onClick=${retry}>Try again</button>
        </p>`
      }
      ${current ? html`<${TaskRows} queue=${queue} onOpen=${openTask} />` : emptyView}
      ${selectedTasks.length > 0 && html`<${SelectionBar} queue=${queue} onReview=${revealCard} />`}
    </div>
    ${
      current &&
      html`<div class="detail">
        <${PhoneCardHeader} queue=${queue} title=${title} onBack=${() => setCardOpen(false)} />
        ${isOnlyRestLeft && html`<p class="rest-note phone-only">${ONLY_REST_LEFT}</p>`}
        <${Pane} queue=${queue} current=${current} revealCard=${revealCard} showDialog=${showDialog} />
      </div>`
    }
    ${dialog}
  </div>`;
}

/** Stands in for an empty list while decisions are unsaved, since a refused one comes back. */
const StillSaving = () =>
  html`<${EmptyState} icon="history" title="Not saved yet">
    <p>Keep this tab open until the ledger has answered. What it refuses comes back here.</p>
  <//>`;

/**
 * Returns whether an element is there and not hidden by `display: none`.
 * @param {HTMLElement | null | undefined} element
 */
const isDisplayed = (element) => Boolean(element?.offsetParent);

/**
 * Returns the shortcuts that move and select in a queue. Those that decide are in `choices.js`.
 * @param {TaskQueue} queue
 * @param {Task} current
 */
function queueShortcuts(queue, current) {
  const moveDown = () => reviewSession.update(() => queue.move(1));
  const moveUp = () => reviewSession.update(() => queue.move(-1));
  return {
    j: moveDown,
    n: moveDown,
    ArrowDown: moveDown,
    k: moveUp,
    ArrowUp: moveUp,
    J: () => reviewSession.update(() => queue.moveAndSelect(1)),
    K: () => reviewSession.update(() => queue.moveAndSelect(-1)),
    " ": () => {
      if (isSelectable(current)) reviewSession.update(() => queue.toggleSelected(current.key));
    },
    "*": () => reviewSession.update(() => queue.toggleGroup(current.group.key)),
    Escape: () => reviewSession.update(() => queue.selectOnly([])),
    // A document has no page, and its card binds this key.
    ...(!isDocument(current) && { o: () => navigate(`entry/${current.entries.at(-1)}`) }),
  };
}

/** The button that undoes this tab's last decision. */
function UndoButton() {
  return html`<button
    class="quiet"
    aria-label="Undo"
    title="Undo (u)"
    disabled=${changes.undoStack.length === 0}
    onClick=${() => changes.undo()}
  >
    <${Icon} name="undo" />
  </button>`;
}

/**
 * The bar above the card on a phone, where the list is hidden.
 * @param {{queue: TaskQueue, title: string, onBack: () => void}} props
 */
function PhoneCardHeader({ queue, title, onBack }) {
  return html`<header class="phone-only">
    <h1 class="visually-hidden">${title}</h1>
    <button class="quiet" onClick=${onBack}>
      <${Icon} name="back" /> ${title}
    </button>
    <span class="muted">${formatNumber(queue.size)} waiting</span>
    <${UndoButton} />
    <button class="quiet" onClick=${() => reviewSession.update(() => queue.move(1))}>Skip</button>
  </header>`;
}

/**
 * The drop-down list that limits a queue to one group.
 * @param {{queue: TaskQueue}} props
 */
function GroupFilter({ queue }) {
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  function applyFilter({ currentTarget: { value } }) {
    reviewSession.update(() => {
      queue.groupFilter = value;
    });
    reviewSession.update(() => queue.goTo(queue.tasks[0]?.key));
  }
  // Each arrow key picks a group, so a keyboard keeps the focus here until it moves on.
  /** @param {Event & {currentTarget: HTMLElement}} event */
  const recordInputDevice = ({ type, currentTarget }) =>
    currentTarget.toggleAttribute("data-using-keyboard", type === "keydown");
  return html`<select
    aria-label="Group"
    value=${queue.groupFilter}
    onChange=${applyFilter}
    onKeyDown=${recordInputDevice}
    onPointerDown=${recordInputDevice}
  >
    <option value="">All ${formatNumber(queue.groups.size)} groups</option>
    ${[...queue.groups.values()].map(
      ({ key, title, detail, size }) =>
        html`<option key=${key} value=${key}>${title} · ${detail} (${formatNumber(size)})</option>`,
    )}
  </select>`;
}
