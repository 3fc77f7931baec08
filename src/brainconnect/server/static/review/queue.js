// The two pages on which a person decides: a list beside a card.

import { counted, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { useKeys } from "../common/keys.js";
import { Empty, Message, Unloaded } from "../common/parts.js";
import { address, currentRoute, go } from "../common/route.js";
import { useTitle, useUpdates } from "../common/state.js";
import { useEffect, useLayoutEffect, useRef } from "../vendor/libraries.js";
import { Detail } from "./detail.js";
import { isSelectable, List, toggleGroup } from "./list.js";
import { sitting } from "./sitting.js";

/** @typedef {import("./pile.js").Pile} Pile */

export function InboxPage() {
  useUpdates(sitting);
  const { size } = sitting.disputes;
  return html`<${Queue} pile=${sitting.inbox} title="Inbox">
    <${Empty}
      icon="check"
      title=${sitting.steps.length ? "All reviewed" : "Nothing waits for review"}
    >
      ${
        size > 0 &&
        html`<p><a href=${address("disputes")}>${counted(size, "thing")} to settle</a></p>`
      }
      <p>What agents propose arrives here. To connect one, or to bring your own notes:</p>
      <pre>
${'brainconnect mcp info\nbrainconnect import docs/\nbrainconnect capture "A fact."'}</pre>
    <//>
  <//>`;
}

export const DisputesPage = () =>
  html`<${Queue} pile=${sitting.disputes} title="To settle">
    <${Empty} icon="check" title="Nothing to settle">
      <p>
        Trusted facts that contradict each other wait here, and so do those that an agent reports
        stale or wrong.
      </p>
      <p>To compare every trusted fact with its neighbours now:</p>
      <pre>brainconnect lint --open</pre>
    <//>
  <//>`;

/** @param {{pile: Pile, title: string, children: View}} props `children` is for an empty pile. */
function Queue({ pile, title, children }) {
  useUpdates(sitting);
  useUpdates(window, "hashchange");
  useTitle(pile.size ? `${title} (${number(pile.size)})` : title);
  // A phone shows the list or the card. A wide screen shows both, whatever this says.
  // It is in the address, so that the phone's Back returns to the list.
  const isOpen = currentRoute().query.get("show") === "card";
  const root = useRef(/** @type {HTMLElement | null} */ (null));
  const { current, selected } = pile;
  /** @type {(selector: string) => HTMLElement | null | undefined} */
  const part = (selector) => root.current?.querySelector(selector);

  useLayoutEffect(() => void sitting.fetchCards(pile));
  function focusCurrent() {
    if (document.querySelector("dialog[open]")) return;
    const row = part(".current .row-body");
    (row?.offsetParent ? row : part(".scroll"))?.focus({ preventScroll: true });
    row?.parentElement?.scrollIntoView({ block: "nearest" });
  }
  // Left on a button of the bar, the focus would make Space decide instead of select.
  useLayoutEffect(() => {
    if (!part("select:focus[data-by-keys]")) focusCurrent();
  }, [current?.key, pile.only, isOpen, sitting.changes]);
  useEffect(() => {
    if (document.activeElement === document.body && !part(".scroll:hover, .rows:hover"))
      focusCurrent();
  });

  function reveal() {
    const isHidden = !part(".scroll")?.offsetParent;
    if (isHidden) go(pile.page, { show: "card" });
    return isHidden;
  }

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
    if (isByKeyboard && task.key === current?.key) return reveal() || part(".scroll")?.focus();
    sitting.update(() => {
      if (!selected.length) pile.goTo(task.key);
      else if (isSelectable(task)) pile.toggle(task.key);
    });
    if (!selected.length) reveal();
  }

  const retry = () => sitting.refresh();
  if (!sitting.isLoaded) return html`<${Unloaded} of=${{ error: sitting.error, retry }} />`;
  const undo = html`<button
    class="quiet"
    aria-label="Undo"
    title="Undo (u)"
    disabled=${!sitting.steps.length}
    onClick=${() => sitting.undo()}
  >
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
          <${Message} text=${sitting.error} />
          <button class="small" onClick=${retry}>Try again</button>
        </p>`
      }
      ${current ? html`<${List} pile=${pile} open=${open} />` : children}
      ${
        selected.length > 0 &&
        html`<div class="selection">
          <span>${selected.length} selected</span>
          <button class="small" onClick=${clear}>Clear <kbd aria-hidden="true">Esc</kbd></button>
          <button class="primary narrow" onClick=${reveal}>Review them</button>
        </div>`
      }
    </div>
    ${
      current &&
      html`<div class="detail">
        <header class="narrow">
          <h1 class="unseen">${title}</h1>
          <button class="quiet" onClick=${() => location.replace(address(pile.page))}>
            <${Icon} name="back" /> ${title}
          </button>
          <span class="muted">${number(pile.size)} waiting</span>
          ${undo}
          <button class="quiet" onClick=${move(1)}>Skip</button>
        </header>
        <${Detail} pile=${pile} current=${current} reveal=${reveal} />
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
  // Each arrow key picks a group, so a keyboard keeps the focus here until it moves on.
  /** @param {Event & {currentTarget: HTMLElement}} event */
  const note = ({ type, currentTarget }) =>
    currentTarget.toggleAttribute("data-by-keys", type === "keydown");
  return html`<select
    aria-label="Group"
    value=${pile.only}
    onChange=${pick}
    onKeyDown=${note}
    onPointerDown=${note}
  >
    <option value="">All ${number(pile.groups.size)} groups</option>
    ${[...pile.groups.values()].map(
      ({ key, title, detail, size }) =>
        html`<option key=${key} value=${key}>${title} · ${detail} (${number(size)})</option>`,
    )}
  </select>`;
}
