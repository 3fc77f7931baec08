// The left-hand side of the queue: its rows, in groups.

import { clipped, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Badge } from "../common/parts.js";
import { useEffect, useRef } from "../vendor/libraries.js";
import { Flags } from "./card.js";
import { ROWS_BEHIND } from "./pile.js";
import { sitting } from "./sitting.js";

/** @typedef {import("./pile.js").Pile} Pile */

const ROW_CHARACTERS = 200;
// Each selected entry is fetched and shown, so that a decision is about what was seen.
const MOST_SELECTED = 100;

/** @param {Task} task */
export const isSelectable = (task) => task.type !== "contradiction";

/** @param {Pile} pile @param {string} group */
const selectableIn = (pile, group) =>
  pile.tasks
    .filter((task) => task.group.key === group && isSelectable(task))
    .slice(0, MOST_SELECTED);

/** @param {Pile} pile @param {string} group */
export function toggleGroup(pile, group) {
  const keys = selectableIn(pile, group).map((task) => task.key);
  const isWhole = keys.every((key) => pile.selection.has(key));
  sitting.update(() => {
    for (const key of keys) pile.selection[isWhole ? "delete" : "add"](key);
  });
}

/** @param {{pile: Pile, open: (task: Task, event: MouseEvent) => void}} props */
export function List({ pile, open }) {
  const { listed } = pile;
  const last = listed.at(-1);
  const end = useRef(/** @type {HTMLElement | null} */ (null));
  const more = () => sitting.update(() => pile.showPast(last));
  useEffect(() => {
    const watcher = new IntersectionObserver(([seen]) => seen.isIntersecting && more());
    if (end.current) watcher.observe(end.current);
    return () => watcher.disconnect();
  }, [last?.key]);

  const earlier = () => sitting.update(() => pile.move(-ROWS_BEHIND));

  return html`<div class="rows">
    ${
      listed[0] !== pile.tasks[0] &&
      html`<button class="quiet more" onClick=${earlier}>Go to earlier ones</button>`
    }
    ${[...Map.groupBy(listed, (task) => task.group.key)].map(
      ([key, tasks]) =>
        html`<div key=${key}>
          <${GroupHeading} pile=${pile} group=${key} />
          <ul>
            ${tasks.map(
              (task) => html`<${Row} key=${task.key} pile=${pile} task=${task} open=${open} />`,
            )}
          </ul>
        </div>`,
    )}
    ${
      last !== pile.tasks.at(-1) &&
      html`<button class="quiet more" ref=${end} onClick=${more}>Show more</button>`
    }
  </div>`;
}

/** @param {{pile: Pile, group: string}} props */
function GroupHeading({ pile, group }) {
  const { title, detail, size = 0 } = pile.groups.get(group) ?? {};
  const selectable = selectableIn(pile, group);
  return html`<div class="group">
    ${
      selectable.length > 0 &&
      html`<label class="pick">
        <input
          type="checkbox"
          tabindex="-1"
          aria-label=${`Select ${selectable.length} in ${title}, ${detail}`}
          checked=${selectable.every((task) => pile.selection.has(task.key))}
          onChange=${() => toggleGroup(pile, group)}
        />
      </label>`
    }
    <h2 title=${`${title} · ${detail}`}><bdi>${title}</bdi> <bdi class="muted">${detail}</bdi></h2>
    <span class="muted">${number(size)}</span>
  </div>`;
}

/** @param {{pile: Pile, task: Task, open: (task: Task, event: MouseEvent) => void}} props */
function Row({ pile, task, open }) {
  const cards = task.entries.map((id) => sitting.deck.get(id));
  const scope = cards[0]?.entry.scope;
  const isCurrent = task.key === pile.current?.key;
  const isSelected = pile.selection.has(task.key);
  // The keys move between rows, so Tab stops at one of them only.
  const tabindex = isCurrent ? 0 : -1;
  return html`<li class="row ${isCurrent ? "current" : ""} ${isSelected ? "selected" : ""}">
    ${
      isSelectable(task) &&
      html`<label class="pick">
        <input
          type="checkbox"
          tabindex=${tabindex}
          aria-label=${`Select entry ${task.id}`}
          checked=${isSelected}
          onChange=${() => sitting.update(() => pile.toggle(task.key))}
        />
      </label>`
    }
    <button
      class="row-body"
      tabindex=${tabindex}
      aria-current=${isCurrent}
      onClick=${(/** @type {MouseEvent} */ event) => open(task, event)}
    >
      ${isSelected && html`<span class="unseen">Selected: </span>`}
      ${cards.map((card) =>
        card
          ? html`<span class="row-text" dir="auto">
              ${clipped(card.entry.text, ROW_CHARACTERS)}
            </span>`
          : html`<span class="row-text waiting">Loading…</span>`,
      )}
      <span class="flags">
        ${sitting.held.has(task.key) && html`<${Badge} tone="warn">Look again<//>`}
        ${
          task.type === "proposal" &&
          scope &&
          scope !== task.group.title &&
          html`<${Badge} tone="info">Moved to ${scope}<//>`
        }
        ${cards[0] && html`<${Flags} card=${cards[0]} twins=${task.twins.length} />`}
      </span>
    </button>
  </li>`;
}
