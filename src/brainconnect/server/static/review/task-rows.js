// The rows on the left-hand side of a queue's page, in their groups.

import { Badge } from "../common/components.js";
import { formatNumber, truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { useEffect, useRef } from "../vendor/libraries.js";
import { EntryBadges } from "./card.js";
import { NeedReason } from "./card-frame.js";
import { DocumentBadges, DocumentName } from "./document-card.js";
import { reviewSession } from "./session.js";
import { ROWS_BEFORE_CURRENT } from "./task-queue.js";
import { isNeeded, isSelectable, NEEDED_GROUP } from "./tasks.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {(task: Task, event: MouseEvent) => void} OnOpen */

const ROW_CHARACTERS = 200;

/**
 * Lists a queue's tasks, and renders more of them when the end scrolls into view.
 * @param {{queue: TaskQueue, onOpen: OnOpen}} props
 */
export function TaskRows({ queue, onOpen }) {
  const { renderedTasks } = queue;
  const lastTask = renderedTasks.at(-1);
  const moreButton = useRef(/** @type {HTMLElement | null} */ (null));
  const showMore = () => reviewSession.update(() => queue.renderMoreAfter(lastTask));
  const goToEarlier = () => reviewSession.update(() => queue.move(-ROWS_BEFORE_CURRENT));
  useEffect(() => {
    const observer = new IntersectionObserver(([button]) => {
      if (button.isIntersecting) showMore();
    });
    if (moreButton.current) observer.observe(moreButton.current);
    return () => observer.disconnect();
  }, [lastTask?.key]);

  const tasksByGroup = Map.groupBy(renderedTasks, (task) => task.group.key);
  return html`<div class="rows">
    ${
      renderedTasks[0] !== queue.tasks[0] &&
      html`<button class="quiet show-more" onClick=${goToEarlier}>Go to earlier ones</button>`
    }
    ${[...tasksByGroup].map(
      ([groupKey, tasks]) =>
        html`<div key=${groupKey}>
          <${GroupHeading} queue=${queue} groupKey=${groupKey} />
          <ul>
            ${tasks.map(
              (task) =>
                html`<${TaskRow} key=${task.key} queue=${queue} task=${task} onOpen=${onOpen} />`,
            )}
          </ul>
          ${
            groupKey === NEEDED_GROUP.key &&
            tasksByGroup.size > 1 &&
            html`<p class="rest-note">No agent has needed the rest yet. It can wait.</p>`
          }
        </div>`,
    )}
    ${
      lastTask !== queue.tasks.at(-1) &&
      html`<button class="quiet show-more" ref=${moreButton} onClick=${showMore}>Show more</button>`
    }
  </div>`;
}

/**
 * Shows a group's title and size, with a checkbox that selects its tasks.
 * @param {{queue: TaskQueue, groupKey: string}} props
 */
function GroupHeading({ queue, groupKey }) {
  const { title, detail, size = 0 } = queue.groups.get(groupKey) ?? {};
  const selectable = queue.selectableTasks(groupKey);
  return html`<div class="group">
    ${
      selectable.length > 0 &&
      html`<label class="row-checkbox">
        <input
          type="checkbox"
          tabindex="-1"
          aria-label=${`Select ${selectable.length} in ${title}, ${detail}`}
          checked=${selectable.every((task) => queue.selectedKeys.has(task.key))}
          onChange=${() => reviewSession.update(() => queue.toggleGroup(groupKey))}
        />
      </label>`
    }
    <h2 title=${`${title} · ${detail}`}><bdi>${title}</bdi> <bdi class="muted">${detail}</bdi></h2>
    <span class="muted">${formatNumber(size)}</span>
  </div>`;
}

/**
 * Returns a passage's text without its outermost heading, which would fill each of its file's rows.
 * @param {string} text
 */
const withoutTitle = (text) => text.replace(/^.{1,150}? > (?=.*: )/, "");

/**
 * Shows one task: its checkbox, the start of its text and its badges.
 * @param {{queue: TaskQueue, task: Task, onOpen: OnOpen}} props
 */
function TaskRow({ queue, task, onOpen }) {
  const cards = task.entries.map((id) => reviewSession.cardCache.get(id));
  const scope = task.document?.scope ?? cards[0]?.entry.scope;
  const isCurrent = task.key === queue.current?.key;
  const isSelected = queue.selectedKeys.has(task.key);
  // The keys move between rows, so Tab stops at one of them only.
  const tabindex = isCurrent ? 0 : -1;
  const classes = [isCurrent && "current", isSelected && "selected", task.isNested && "nested"];
  return html`<li class="row ${classes.filter(Boolean).join(" ")}">
    ${
      isSelectable(task) &&
      html`<label class="row-checkbox">
        <input
          type="checkbox"
          tabindex=${tabindex}
          aria-label=${`Select ${task.document?.name ?? `entry ${task.id}`}`}
          checked=${isSelected}
          onChange=${() => reviewSession.update(() => queue.toggleSelected(task.key))}
        />
      </label>`
    }
    <button
      class="row-body"
      tabindex=${tabindex}
      aria-current=${isCurrent}
      onClick=${(/** @type {MouseEvent} */ event) => onOpen(task, event)}
    >
      ${isSelected && html`<span class="visually-hidden">Selected: </span>`}
      ${
        task.document &&
        html`<span class="row-text document-name"><${DocumentName} name=${task.document.name} /></span>`
      }
      ${cards.map((card) =>
        card
          ? html`<span class="row-text" dir="auto">
              ${truncate(task.isNested ? withoutTitle(card.entry.text) : card.entry.text, ROW_CHARACTERS)}
            </span>`
          : html`<span class="row-text waiting">Loading…</span>`,
      )}
      <${NeedReason} task=${task} />
      <span class="flags">
        ${task.document && html`<${DocumentBadges} document=${task.document} />`}
        ${reviewSession.heldReasons.has(task.key) && html`<${Badge} tone="warn">Look again<//>`}
        ${
          task.type === "proposal" &&
          scope &&
          !isNeeded(task) &&
          scope !== task.group.title &&
          html`<${Badge} tone="info">Moved to ${scope}<//>`
        }
        ${isNeeded(task) && !task.isNested && html`<bdi class="scope">${scope}</bdi>`}
        ${cards[0] && html`<${EntryBadges} card=${cards[0]} twinCount=${task.twins.length} />`}
      </span>
    </button>
  </li>`;
}
