// The right-hand side of the queue: the current task or the selection, and the choices about it.

import { Diff } from "../common/diff.js";
import { counted } from "../common/format.js";
import { html } from "../common/html.js";
import { useKeys } from "../common/keys.js";
import { warn } from "../common/notices.js";
import { Callout, Message, Pointers, Proposer, Unloaded } from "../common/parts.js";
import { useState } from "../vendor/libraries.js";
import { Anchors, hasCode } from "./anchors.js";
import {
  Byline,
  Cautions,
  FinePrint,
  Flags,
  Length,
  Neighbours,
  Opponents,
  Sources,
  Statement,
  Twins,
} from "./card.js";
import {
  contradictionChoices,
  proposalChoices,
  recheckChoices,
  selectionChoices,
  tie,
} from "./choices.js";
import { EditDialog, ReasonDialog } from "./dialogs.js";
import { sitting } from "./sitting.js";

/** @typedef {{task: Task, card: Api["Card"]}} Shown */
/** @typedef {(key: string, event?: MouseEvent) => void} Choose */

/**
 * `reveal` brings the card into view, and returns whether it had to.
 * @param {{pile: import("./pile.js").Pile, current: Task, reveal: () => boolean}} props
 */
export function Detail({ pile, current, reveal }) {
  const isSelection = pile.selection.size > 0;
  const tasks = isSelection ? pile.selected : [current];
  // A dialog keeps the cards that it was opened on, whatever the list does meanwhile.
  const [dialog, setDialog] = useState(/** @type {{name: string, shown: Shown[]} | null} */ (null));
  const shown = tasks.flatMap((task) =>
    task.entries.flatMap((id) => {
      const card = sitting.deck.get(id);
      return card ? [{ task, card }] : [];
    }),
  );
  const isComplete =
    shown.length > 0 && shown.length === tasks.flatMap((task) => task.entries).length;
  const choices = isComplete
    ? choicesFor(shown, isSelection, (name) => setDialog({ name, shown }))
    : [];

  /** @type {Choose} */
  const choose = (key, event) => {
    const choice = choices.find((one) => one.key === key);
    // The second click of a double click would land on the next entry.
    if (!choice || (event?.detail ?? 0) > 1 || reveal()) return;
    if (choice.refusal) warn(choice.refusal);
    else if (tasks.some((task) => sitting.hasJustShifted(task)))
      warn("This card has just changed; read it, then decide.");
    else choice.act();
  };
  useKeys(Object.fromEntries(choices.map(({ key }) => [key, () => choose(key)])));

  const close = () => sitting.update(() => setDialog(null));
  const passed =
    isSelection && !pile.selection.has(current.key) && sitting.deck.get(current.entries[0]);
  const held = !isSelection && sitting.held.get(tasks[0].key);
  const Body = isSelection ? Selection : tasks[0].type === "contradiction" ? Sides : Single;
  return html`
    <div
      class="scroll"
      tabindex="0"
      role="region"
      aria-label="Card"
      key=${isSelection || tasks[0].key}
    >
      <article class="card">
        ${
          held &&
          html`<${Callout} tone="warn" title="Your decision was not taken">
            <${Message} text=${held} />
          <//>`
        }
        ${
          passed &&
          html`<${Callout} tone="plain" title="Not selected. Space adds it.">
            <p class="text" dir="auto">${passed.entry.text}</p>
          <//>`
        }
        ${
          isComplete
            ? html`<${Body} shown=${shown} choose=${choose} />`
            : html`<${Unloaded} of=${{ error: sitting.error, retry: () => sitting.refresh() }} />`
        }
      </article>
    </div>
    <div class="actions" role="group" aria-label="Decide">
      ${choices
        .filter(({ label }) => label)
        .map(
          ({ key, label, tone, refusal }) =>
            html`<button
              key=${key}
              class=${tone}
              aria-disabled=${Boolean(refusal)}
              aria-keyshortcuts=${key}
              onClick=${(/** @type {MouseEvent} */ event) => choose(key, event)}
            >
              ${label} <kbd aria-hidden="true">${key}</kbd>
            </button>`,
        )}
    </div>
    ${dialog?.name === "edit" && html`<${EditDialog} shown=${dialog.shown[0]} onClose=${close} />`}
    ${dialog?.name === "reason" && html`<${ReasonDialog} shown=${dialog.shown} onClose=${close} />`}
  `;
}

/** @param {Shown[]} shown @param {boolean} isSelection @param {(dialog: string) => void} open */
function choicesFor(shown, isSelection, open) {
  const [{ task }] = shown;
  if (isSelection) return selectionChoices(shown, open);
  if (task.type === "contradiction")
    return contradictionChoices(
      task,
      shown.map(({ card }) => card.seal),
    );
  return (task.type === "proposal" ? proposalChoices : recheckChoices)(shown[0], open);
}

/** @param {{shown: Shown[], choose: Choose}} props */
function Single({ shown: [{ task, card }], choose }) {
  const unfold = () =>
    sitting.update(() => {
      for (const twin of task.twins) sitting.unfolded.add(twin.id);
    });
  useKeys({ d: unfold });
  return html`
    <${Byline} card=${card} />
    <${Statement} text=${card.entry.text} />
    <${FinePrint} entry=${card.entry} listsAnchors=${false} />
    <${Cautions} entry=${card.entry} />
    ${
      hasCode(card.entry) &&
      html`<section>
        <h2>Code</h2>
        <${Anchors} entry=${card.entry} tie=${tie.bind(null, { task, card })} hasKey />
      </section>`
    }
    <section>
      <h2>Nearest trusted facts</h2>
      <${Neighbours} card=${card} choose=${choose} />
    </section>
    <${Opponents} card=${card} />
    ${
      task.twins.length > 0 &&
      html`<${Twins} twins=${task.twins} text=${card.entry.text} unfold=${unfold} />`
    }
    <section>
      <h2>Evidence</h2>
      <${Sources} card=${card} />
    </section>
  `;
}

/** @param {{shown: Shown[]}} props */
function Sides({ shown }) {
  const [first, second] = shown.map(({ card }) => card.entry);
  const reason = second.conflicts.find(({ id }) => id === first.promoted_claim)?.reason;
  const advice = shown[1].card.rulings[first.promoted_claim ?? ""];
  const beganEarlier =
    first.valid_from && second.valid_from && second.valid_from < first.valid_from;
  const fate = beganEarlier
    ? "supersedes the second, which stays in history"
    : "rejects the second";
  const sides = [
    ["First", "before", `Keeping it ${fate}.`],
    ["Second", "after", "Keeping it supersedes the first, which stays in history."],
  ];
  return html`
    <p class="meta">Contradiction ${shown[0].task.id}</p>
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
      ${shown.map(({ card }, index) => {
        const [title, side, outcome] = sides[index];
        return html`<section class="box" key=${card.entry.id}>
          <h2>${title}</h2>
          <${Diff} before=${first.text} after=${second.text} side=${side} />
          <${Byline} card=${card} />
          <${FinePrint} entry=${card.entry} />
          <${Cautions} entry=${card.entry} />
          <h3>Sources</h3>
          <${Sources} card=${card} />
          <p class="reason">Promoted by <bdi>${card.entry.reviewed_by}</bdi>. ${outcome}</p>
        </section>`;
      })}
    </div>
  `;
}

/**
 * Every selected text is here in full, since the decision is about all of it.
 * @param {{shown: Shown[]}} props
 */
const Selection = ({ shown }) => html`
  <p class="statement">${counted(shown.length, "entry", "entries")} selected</p>
  <ul class="stack">
    ${shown.map(
      ({ task, card }) =>
        html`<li key=${task.key} class="box">
          <${Length} text=${card.entry.text} />
          <p class="text" dir="auto">${card.entry.text}</p>
          ${task.twins.map(
            (twin) => html`<p class="text muted">Folded in: <bdi>${twin.text}</bdi></p>`,
          )}
          <${FinePrint} entry=${card.entry} />
          <${Cautions} entry=${card.entry} />
          <p class="meta">
            <${Flags} card=${card} twins=${task.twins.length} />
            <bdi class="scope">${card.entry.scope}</bdi>
            <${Proposer} who=${card.entry} />
            <${Pointers} sources=${card.entry.sources} />
          </p>
        </li>`,
    )}
  </ul>
`;
