// The two pages on which a person decides: a list beside a card.

import { counted, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { useKeys } from "../common/keys.js";
import { Empty, Message, Unloaded } from "../common/parts.js";
import { address, go } from "../common/route.js";
import { useTitle, useUpdates } from "../common/state.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { Detail } from "./detail.js";
import { isSelectable, List, toggleGroup } from "./list.js";
import { sitting } from "./sitting.js";

/** @typedef {import("./pile.js").Pile} Pile */

export function InboxPage() {
  useUpdates(sitting);
  const { size } = sitting.disputes;
  return html`<${Queue} pile=${sitting.inbox} title="Inbox">
    <${Empty} icon="check" title=${sitting.steps.length ? "All reviewed" : "Nothing waits for review"}>
      ${size > 0 && html`<p><a href=${address("disputes")}>${counted(size, "thing")} to settle</a></p>`}
      <p>What agents propose arrives here. To connect one, or to bring your own notes:</p>
      <pre>${'brainconnect mcp info\nbrainconnect import docs/\nbrainconnect capture "A fact."'}</pre>
    <//>
  <//>`;
}

export const DisputesPage = () =>
  html`<${Queue} pile=${sitting.disputes} title="To settle">
    <${Empty} icon="check" title="Nothing to settle">
      <p>Trusted facts that contradict each other wait here, and so do those that an agent reports stale or wrong.</p>
      <p>To compare every trusted fact with its neighbours now:</p>
      <pre>brainconnect lint</pre>
    <//>
  <//>`;

/** @param {{pile: Pile, title: string, children: View}} props `children` is for an empty pile. */
function Queue({ pile, title, children }) {
  useUpdates(sitting);
  useTitle(pile.size ? `${title} (${number(pile.size)})` : title);
  // A phone shows the list or the card. A wide screen shows both, whatever this says.
  const [isOpen, setOpen] = useState(false);
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const { current, selected } = pile;
  /** @type {(selector: string) => HTMLElement | null | undefined} */
  const part = (selector) => root.current?.querySelector(selector);

  useLayoutEffect(() => void sitting.fetchCards(pile));
  useLayoutEffect(() => {
    if (document.querySelector("dialog[open]")) return;
    // Left on a button of the bar, the focus would make Space decide instead of select.
    const row = part(".current .row-body");
    (row?.offsetParent ? row : part(".scroll"))?.focus({ preventScroll: true });
    row?.parentElement?.scrollIntoView({ block: "nearest" });
  }, [current?.key, pile.only, isOpen, sitting.changes]);

  const move = (/** @type {number} */ step) => () => sitting.update(() => pile.move(step));
  const extend = (/** @type {number} */ step) => () =>
    sitting.update(() => {
      const passed = [pile.current];
      pile.move(step);
      for (const task of [...passed, pile.current])
        if (task && isSelectable(task)) pile.selection.add(task.key);
    });
  const clear = () => sitting.update(() => pile.selection.clear());
  useKeys(
    current
      ? {
          j: move(1),
          n: move(1),
          ArrowDown: move(1),
          k: move(-1),
          ArrowUp: move(-1),
          J: extend(1),
          K: extend(-1),
          " ": () => isSelectable(current) && sitting.update(() => pile.toggle(current.key)),
          "*": () => toggleGroup(pile, current.group.key),
          Escape: clear,
          o: () => go(`entry/${current.entries.at(-1)}`),
        }
      : {},
  );

  /** @param {Task} task @param {MouseEvent} event */
  function open(task, event) {
    const isByKeyboard = event.detail === 0;
    if (isByKeyboard && part(".scroll")?.offsetParent) return part(".scroll")?.focus();
    sitting.update(() => {
      if (!selected.length) pile.goTo(task.key);
      else if (isSelectable(task)) pile.toggle(task.key);
    });
    setOpen(!selected.length);
  }

  const retry = () => sitting.refresh();
  if (!sitting.isLoaded) return html`<${Unloaded} of=${{ error: sitting.error, retry }} />`;
  const undo = html`<button type="button" class="quiet" aria-label="Undo" title="Undo (u)" disabled=${!sitting.steps.length} onClick=${() => sitting.undo()}>
    <${Icon} name="undo" />
  </button>`;
  return html`<div ref=${root} class="queue ${isOpen ? "open" : ""} ${current ? "" : "cleared"}">
    <div class="list">
      <header>
        <h1>${title}</h1>
        <span class="muted">${pile.size > 0 && `${number(pile.size)} waiting`}</span>
        ${undo}
        ${pile.groups.size > 1 && html`<${GroupPicker} pile=${pile} />`}
      </header>
      ${
        sitting.error &&
        html`<p class="offline" role="alert">
          <${Message} text=${sitting.error} /> <button type="button" class="small" onClick=${retry}>Try again</button>
        </p>`
      }
      ${current ? html`<${List} pile=${pile} open=${open} />` : children}
      ${
        selected.length > 0 &&
        html`<div class="selection">
          <span>${selected.length} selected</span>
          <button type="button" class="small" onClick=${clear}>Clear <kbd aria-hidden="true">Esc</kbd></button>
          <button type="button" class="primary narrow" onClick=${() => setOpen(true)}>Review them</button>
        </div>`
      }
    </div>
    ${
      current &&
      html`<div class="detail">
        <header class="narrow">
          <button type="button" class="quiet" onClick=${() => setOpen(false)}><${Icon} name="back" /> ${title}</button>
          <span class="muted">${number(pile.size)} waiting</span>
          ${undo}
          <button type="button" class="quiet" onClick=${move(1)}>Skip</button>
        </header>
        <${Detail} tasks=${selected.length ? selected : [current]} isSelection=${selected.length > 0} />
      </div>`
    }
  </div>`;
}

/** @param {{pile: Pile}} props */
function GroupPicker({ pile }) {
  /** @param {Event & {currentTarget: HTMLSelectElement}} event */
  function pick({ currentTarget: { value } }) {
    sitting.update(() => {
      pile.only = value;
    });
    sitting.update(() => pile.move(-Infinity));
  }
  return html`<select aria-label="Group" value=${pile.only} onChange=${pick}>
    <option value="">All ${number(pile.groups.size)} groups</option>
    ${[...Map.groupBy(pile.groups.values(), (group) => group.title)].map(
      ([title, groups]) => html`<optgroup key=${title} label=${title}>
        ${groups.map(({ key, detail, size }) => html`<option key=${key} value=${key}>${detail} (${number(size)})</option>`)}
      </optgroup>`,
    )}
  </select>`;
}
