// The dialog that splits a note into one proposal for each of its facts.

import { changes, describeFailure, nameFact } from "../common/changes.js";
import { Problem, submitHandler } from "../common/components.js";
import { Dialog } from "../common/dialog.js";
import { useDraft } from "../common/drafts.js";
import { formatCount } from "../common/format.js";
import { html } from "../common/html.js";
import { parseEntryId } from "../common/router.js";
import { useState } from "../vendor/libraries.js";
import { reviewSession } from "./session.js";
import { taskKey } from "./tasks.js";

/**
 * Shows a note's suggested parts, which can be reworded, joined, dropped and added to.
 * @param {{item: Required<TaskCard>, onClose: () => void}} props
 */
export function SplitDialog({ item: { task, card }, onClose }) {
  const [parts, setParts, discardDraft] = useDraft(`split ${task.id}`, card.parts ?? []);
  const [problem, setProblem] = useState("");
  const [isSaving, setSaving] = useState(false);
  const texts = [...new Set(parts.map((part) => part.trim()).filter(Boolean))];

  async function save() {
    setSaving(true);
    // After a refusal the message has said what changed, so splitting again goes by the new card.
    const { seal } = (problem && reviewSession.cardCache.get(task.id)) || card;
    try {
      await splitNote(task, seal, texts);
      discardDraft();
      onClose();
    } catch (error) {
      setProblem(describeFailure(error));
      setSaving(false);
    }
  }

  return html`<${Dialog} title=${`Split ${card.entry.ref}`} onClose=${onClose}>
    <form onSubmit=${submitHandler(save)}>
      <ol class="parts">
        ${parts.map(
          (_, index) => html`<${Part} parts=${parts} index=${index} onChange=${setParts} />`,
        )}
      </ol>
      <p class="select-buttons">
        <button type="button" class="small" onClick=${() => setParts([...parts, ""])}>
          Add a part
        </button>
        ${
          parts.join("\n") !== card.parts?.join("\n") &&
          html`<button type="button" class="small" onClick=${discardDraft}>
            Back to the suggested parts
          </button>`
        }
      </p>
      <${Problem} text=${problem} />
      <footer>
        <p class="muted">
          ${
            texts.length > 1
              ? "Each part waits for a decision of its own, with the note's scope, tags and sources."
              : "It takes two different parts. To keep only one, edit the note instead."
          }
        </p>
        <button class="primary" disabled=${isSaving || texts.length < 2}>
          ${isSaving ? "Saving…" : `Split into ${formatCount(texts.length, "part")}`}
        </button>
      </footer>
    </form>
  <//>`;
}

/**
 * Shows the field of one part. `onChange` gets all the parts as they then are.
 * @param {{parts: string[], index: number, onChange: (parts: string[]) => void}} props
 */
function Part({ parts, index, onChange }) {
  const name = `Part ${index + 1}`;
  /** @param {Event & {currentTarget: HTMLTextAreaElement}} event */
  const reword = (event) => onChange(parts.with(index, event.currentTarget.value));
  const join = () => onChange(parts.toSpliced(index, 2, `${parts[index]} ${parts[index + 1]}`));
  const drop = () => onChange(parts.toSpliced(index, 1));
  return html`<li>
    <label for="part-${index}">${name}</label>
    ${
      index < parts.length - 1 &&
      html`<button type="button" class="small quiet" onClick=${join}>
        <span>Join <span class="visually-hidden">${name} </span>to the next</span>
      </button>`
    }
    <button type="button" class="small quiet" onClick=${drop}>
      Drop<span class="visually-hidden"> ${name}</span>
    </button>
    <textarea
      id="part-${index}"
      rows="2"
      dir="auto"
      autofocus=${index === 0}
      value=${parts[index]}
      onInput=${reword}
    />
  </li>`;
}

/**
 * Proposes each text in place of a note, and goes to the first. They take its place in the list.
 * @param {Task} task
 * @param {string} seal
 * @param {string[]} parts
 */
async function splitNote(task, seal, parts) {
  const { entries } = await changes.send(
    "split",
    { ref: task.id, seal, parts },
    { describe: describeSplit, taskKeyOf: () => task.key },
  );
  const waitingIds = entries.filter(isPending).map(({ id }) => parseEntryId(id));
  const { originalTasks } = reviewSession;
  for (const id of waitingIds) originalTasks.set(id, originalTasks.get(task.id) ?? task);
  await reviewSession.goToTaskWhenListed(
    waitingIds.length > 0 ? taskKey("proposal", waitingIds[0]) : undefined,
  );
}

/** @param {Api["Decided"]} part */
const isPending = (part) => part.status === "pending";

/**
 * Returns the notice of a split, which names each part that had been decided on before.
 * @param {Api["Ruling"]} ruling
 */
function describeSplit({ entries }) {
  const known = entries
    .filter((part) => !isPending(part))
    .map(({ text, status }) => ` ${nameFact(text)} is ${status} already.`);
  const count = formatCount(entries.length, "part");
  return `Split into ${count}, starting with ${nameFact(entries[0].text)}.${known.join("")}`;
}
