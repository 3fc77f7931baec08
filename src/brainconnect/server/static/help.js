import { html } from "./common/html.js";
import { keysAreOn } from "./common/keys.js";
import { Dialog } from "./common/parts.js";
import { preferences } from "./common/state.js";

const KEYS = {
  Decide: [
    ["p", "Promote, or: it still holds"],
    ["r", "Reject"],
    ["R", "Reject with a reason"],
    ["x", "Replace the old fact"],
    ["b", "Keep both"],
    ["1 2", "Replace that fact, or keep that side"],
    ["e", "Edit the text, scope or tags"],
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
    ["Esc", "Select nothing"],
    ["d", "Unfold duplicates"],
    ["Enter", "Go into the card"],
    ["o", "Open the entry's page"],
  ],
  "Press g, then": [
    ["i", "Inbox"],
    ["t", "To settle"],
    ["s", "Search"],
    ["g", "Graph"],
    ["o", "Overview"],
  ],
  Anywhere: [
    ["/", "Search"],
    ["?", "This list"],
  ],
};

/** @param {{onClose: () => void}} props */
export function Help({ onClose }) {
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const choose = (event) => preferences.set("keys", event.currentTarget.checked ? "on" : "off");
  return html`<${Dialog} title="Keyboard shortcuts" onClose=${onClose}>
    <div class="help">
      ${Object.entries(KEYS).map(
        ([title, rows]) =>
          html`<section>
            <h3>${title}</h3>
            <dl>
              ${rows.map(
                ([keys, what]) =>
                  html`<div>
                    <dt>${keys.split(" ").map((key) => html`<kbd>${key}</kbd>`)}</dt>
                    <dd>${what}</dd>
                  </div>`,
              )}
            </dl>
          </section>`,
      )}
    </div>
    <label class="tick">
      <input type="checkbox" defaultChecked=${keysAreOn()} onChange=${choose} />
      Use one-key shortcuts. Speech input works better without them.
    </label>
  <//>`;
}
