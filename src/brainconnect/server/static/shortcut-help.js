// The dialog that `?` opens.

import { Dialog } from "./common/dialog.js";
import { html } from "./common/html.js";
import { setPreference } from "./common/preferences.js";
import { areShortcutsOn } from "./common/shortcuts.js";

const SHORTCUTS = {
  Decide: [
    ["p", "Promote, or: it still holds"],
    ["r", "Reject, or: both sides are wrong"],
    ["R", "Reject with a reason"],
    ["x", "Replace the old fact"],
    ["b", "Keep both"],
    ["1 2", "Replace that fact, or keep that side"],
    ["e", "Edit the text, scope or tags"],
    ["s", "Split a note into its facts"],
    ["c", "Anchor it to the code that it names"],
    ["a", "Archive, without rejecting"],
    ["u", "Undo"],
  ],
  "Move and select": [
    ["j ↓", "Next"],
    ["k ↑", "Previous"],
    ["Space", "Select"],
    ["J K", "Select and move"],
    ["*", "Select the group"],
    ["A", "Select all entries"],
    ["f", "Select the document's folder"],
    ["F", "Select all documents"],
    ["Esc", "Select nothing"],
    ["d", "Unfold duplicates"],
    ["Enter", "Go into the card"],
    ["o", "Open the entry's page, or the document's passages"],
  ],
  "Press g, then": [
    ["i", "Inbox"],
    ["t", "To settle"],
    ["f", "Facts"],
    ["s", "Search"],
    ["g", "Graph"],
    ["h", "History"],
    ["o", "Overview"],
  ],
  Anywhere: [
    ["/", "Search"],
    ["?", "This list"],
  ],
};

/**
 * Lists the keyboard shortcuts, with a checkbox that switches them off.
 * @param {{onClose: () => void}} props
 */
export function ShortcutHelp({ onClose }) {
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const saveSetting = (event) => setPreference("keys", event.currentTarget.checked ? "on" : "off");
  return html`<${Dialog} title="Keyboard shortcuts" onClose=${onClose}>
    <div class="help">
      ${Object.entries(SHORTCUTS).map(
        ([title, rows]) =>
          html`<section>
            <h3>${title}</h3>
            <dl>
              ${rows.map(
                ([keys, description]) =>
                  html`<div>
                    <dt>${keys.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
                    <dd>${description}</dd>
                  </div>`,
              )}
            </dl>
          </section>`,
      )}
    </div>
    <label class="checkbox-field">
      <input type="checkbox" defaultChecked=${areShortcutsOn()} onChange=${saveSetting} />
      Use one-key shortcuts. Speech input works better without them.
    </label>
  <//>`;
}
