// A field for a scope. It offers the known ones, and asks before a typo becomes a new scope.

import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { callOperation } from "./api.js";
import { useLoad } from "./hooks.js";
import { html } from "./html.js";

// Shorter names differ by a letter on purpose, as "api" and "app" do. An owner counts as part of
// the name, so "acme/apl" is long enough.
const SHORTEST_MISSPELT_NAME = 5;

/**
 * Returns a scope's last name in lower case and without punctuation: "myapi" for "repo:Acme/my-api".
 * @param {string} scope
 */
const bareName = (scope) =>
  scope
    .toLowerCase()
    .replace(/^.*[:/](?=.)/, "")
    .replace(/[^\p{L}\p{N}]/gu, "");

/**
 * Returns whether two names differ by at most one letter, or by two that are swapped.
 * @param {string} first
 * @param {string} second
 */
function isOneSlipApart(first, second) {
  let start = 0;
  while (start < first.length && first[start] === second[start]) start += 1;
  const [a, b] = [first.slice(start), second.slice(start)];
  const swapped = a.slice(1, 2) + a.slice(0, 1) + a.slice(2);
  return a.slice(1) === b.slice(1) || a.slice(1) === b || a === b.slice(1) || swapped === b;
}

/**
 * Returns the known scope that an unknown one was probably meant to be, if there is one.
 * @param {string} typed
 * @param {string[]} known
 */
function findNearMiss(typed, known) {
  const name = bareName(typed);
  if (!name || known.includes(typed)) return undefined;
  const path = typed.slice(typed.indexOf(":") + 1);
  const mayBeMisspelt = name.length >= SHORTEST_MISSPELT_NAME;
  return (
    known.find((scope) => scope.toLowerCase() === typed.toLowerCase()) ??
    known.find((scope) => bareName(scope) === name) ??
    known.find((scope) => mayBeMisspelt && isOneSlipApart(bareName(scope), name)) ??
    known.find((scope) => path.length >= SHORTEST_MISSPELT_NAME && isOneSlipApart(scope, typed))
  );
}

/**
 * A form's scope. While it asks about a near miss, the form cannot be submitted.
 * The known scopes are those with trusted facts, and `alsoKnown`.
 * @param {{name: string, label: string, defaultValue?: string, alsoKnown?: string[],
 *   onChange?: (scope: string) => void}} props
 */
export function ScopeField({ name, label, defaultValue = "", alsoKnown = [], onChange }) {
  const [value, setValue] = useState(defaultValue);
  const [confirmed, setConfirmed] = useState("");
  const input = useRef(/** @type {HTMLInputElement | null} */ (null));
  const inUse = useLoad(() => callOperation("scopes"), []).value;
  const known = [...new Set(["global", ...Object.keys(inUse ?? {}), ...alsoKnown])];
  const typed = value.trim();
  const suggestion = typed === confirmed ? undefined : findNearMiss(typed, known);
  const question = suggestion ? `Did you mean ${suggestion}?` : "";
  useLayoutEffect(() => input.current?.setCustomValidity(question), [question]);

  /** @param {string} scope */
  function update(scope) {
    setValue(scope);
    onChange?.(scope);
  }
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  const handleInput = (event) => update(event.currentTarget.value);
  const isNew = inUse && typed && !suggestion && !known.includes(typed);
  return html`<div class="scope-field">
    <label class="field">
      <span>${label}</span>
      <input
        ref=${input}
        name=${name}
        list=${`known-${name}`}
        required
        autocapitalize="off"
        autocomplete="off"
        spellcheck=${false}
        value=${value}
        onInput=${handleInput}
      />
    </label>
    <datalist id=${`known-${name}`}>
      ${known.map((scope) => html`<option key=${scope} value=${scope} />`)}
    </datalist>
    <p class="muted" aria-live="polite">${question}${isNew && "No trusted fact is there yet."}</p>
    ${
      suggestion &&
      html`<div class="buttons">
        <button type="button" class="small" onClick=${() => update(suggestion)}>Yes, use it</button>
        <button type="button" class="small" onClick=${() => setConfirmed(typed)}>
          No, a new scope
        </button>
      </div>`
    }
  </div>`;
}
