// The form for a file that is picked or dropped. The server works out its encoding.

import { ApiError } from "../common/api.js";
import { changes } from "../common/changes.js";
import { Callout, Problem, submitHandler } from "../common/components.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { ScopeField } from "../common/scope-field.js";
import { useState } from "../vendor/libraries.js";
import { useSaving } from "./saving.js";

// The server's own limit. A far larger file would not fit in a request, or in this tab's memory.
const MAX_BYTES = 500_000;

/** @typedef {{file: File, name: string, scope: string}} Clash */

/**
 * Returns why these files cannot be sent, or "".
 * @param {File[]} files
 */
function findProblem(files) {
  if (files.length > 1) return "Add one file at a time, or use `brainconnect import` for a folder.";
  if (files[0]?.size > MAX_BYTES) {
    return `${files[0].name} is over the limit of 500 kB; split it, or use \`brainconnect import\`.`;
  }
  return "";
}

/**
 * Returns a file's bytes in base64.
 * @param {File} file
 */
async function readAsBase64(file) {
  const buffer = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} is a folder, or has changed since you chose it; choose a file.`);
  });
  return btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * Asks for a file and its scope, and proposes it.
 * @param {{session: Session, scope: string, files: File[], onFiles: (files: File[]) => void,
 *   onAdded: (added: Api["AddedDocument"]) => void}} props
 */
export function DocumentForm({ session, scope, files, onFiles, onAdded }) {
  const { isSaving, problem, save, clearProblem } = useSaving();
  const refusal = findProblem(files);
  const [file] = files;
  // What was sent, if its scope turned out to have a different file of that name.
  const [taken, setTaken] = useState(/** @type {Clash | null} */ (null));
  const clash = taken?.file === file ? taken : null;

  /** @param {Record<string, string>} fields */
  async function propose(fields) {
    const name = fields.name ?? clash?.name ?? file.name;
    const isNewVersion = fields.relation === "version" && fields.scope === clash?.scope;
    const content = await readAsBase64(file);
    const args = { name, content, scope: fields.scope, new_version: isNewVersion };
    /** @param {Api["AddedDocument"]} added */
    const describe = ({ report }) => (report.added + report.outdated ? `Proposed ${name}.` : "");
    try {
      onAdded(await changes.send("add_document", args, { describe, proposal: { name } }));
    } catch (error) {
      if (isNewVersion || !(error instanceof ApiError && error.status === 409)) throw error;
      setTaken({ file, name, scope: fields.scope });
    }
  }
  /** @param {Event & {currentTarget: HTMLInputElement}} event */
  function pick({ currentTarget: input }) {
    onFiles([...(input.files ?? [])]);
    clearProblem();
    // So that the same file can be picked again, once it is mended.
    input.value = "";
  }

  return html`<form onSubmit=${submitHandler((fields) => save(() => propose(fields)))}>
    <label class="drop-zone">
      <${Icon} name="document" />
      <bdi class="strong">
        ${files.map(({ name }) => name).join(", ") || "Drop a file here, or choose one"}
      </bdi>
      <span class="muted">
        ${session.reviews ? "Markdown, text, CSV or JSON" : "Markdown or text"}, up to 500 kB
      </span>
      <input class="visually-hidden" type="file" aria-label="File" onChange=${pick} />
    </label>
    <${ScopeField} name="scope" label="Scope" defaultValue=${scope} />
    ${clash && html`<${SameNameQuestion} key=${clash.scope + clash.name} clash=${clash} />`}
    <${Problem} text=${refusal || problem} />
    <footer>
      <p class="muted">
        ${session.reviews ? "Next you read it." : "It waits for a reviewer."}
      </p>
      <button class="primary" disabled=${!file || Boolean(refusal) || isSaving}>
        ${isSaving ? "Reading…" : "Propose"}
      </button>
    </footer>
  </form>`;
}

/**
 * Asks whether a file is a new version of the one that has its name, or else for another name.
 * @param {{clash: Clash}} props
 */
function SameNameQuestion({ clash: { name, scope } }) {
  const [isOther, setOther] = useState(false);
  return html`
    <${Callout} tone="warn" title=${`${scope} has a different ${name} already`}>
      Once a new version is trusted, what only the old one says is retired.
    <//>
    <div class="rival" role="radiogroup" aria-label="What this file is">
      <label>
        <input type="radio" name="relation" value="version" required onChange=${() => setOther(false)} />
        A new version of it
      </label>
      <label>
        <input type="radio" name="relation" value="other" onChange=${() => setOther(true)} />
        Another file
      </label>
    </div>
    ${
      isOther &&
      html`<label class="field">
        <span>Another name for it</span>
        <input name="name" required autocapitalize="off" defaultValue=${name} />
      </label>`
    }
  `;
}
