// Offers a card's choices as keys and buttons, and guards against a decision that was not meant.

import { html } from "../common/html.js";
import { showWarning } from "../common/notices.js";
import { useShortcuts } from "../common/shortcuts.js";
import { reviewSession } from "./session.js";

/**
 * Binds the keys of the choices about these tasks, and returns the function that takes one.
 * `revealCard` brings the card into view, and returns whether it had to.
 * @param {Choice[]} choices
 * @param {Task[]} tasks
 * @param {() => boolean} revealCard
 */
export function useChoices(choices, tasks, revealCard) {
  /** @type {OnChoose} */
  const choose = (key, event) => {
    const choice = choices.find((candidate) => candidate.key === key);
    // The second click of a double click would land on the next entry.
    const isRepeatedClick = (event?.detail ?? 0) > 1;
    if (!choice || isRepeatedClick) return;
    // Nothing is decided about a card that was out of sight.
    const wasHidden = revealCard();
    if (wasHidden) return;
    if (choice.refusal) {
      showWarning(choice.refusal);
    } else if (tasks.some((task) => reviewSession.hasCardJustChanged(task))) {
      showWarning("This card has just changed; read it, then decide.");
    } else {
      choice.run?.();
    }
  };
  useShortcuts(Object.fromEntries(choices.map(({ key }) => [key, () => choose(key)])));
  return choose;
}

/**
 * Shows a button for each choice that has a label and will work.
 * @param {{choices: Choice[], onChoose: OnChoose}} props
 */
export function ChoiceButtons({ choices, onChoose }) {
  const labelled = choices.filter(({ label, refusal }) => label && !refusal);
  return html`<div class="actions" role="group" aria-label="Decide">
    ${labelled.map(
      ({ key, label, tone }) =>
        html`<button
          key=${key}
          class=${tone}
          aria-keyshortcuts=${key}
          onClick=${(/** @type {MouseEvent} */ event) => onChoose(key, event)}
        >
          ${label} <kbd aria-hidden="true">${key}</kbd>
        </button>`,
    )}
  </div>`;
}
