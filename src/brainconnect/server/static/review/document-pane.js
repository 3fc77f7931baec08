// The right-hand side of the inbox for a document, or for a selection of them, with its choices.

import { callOperation } from "../common/api.js";
import { Callout, LoadingOrError } from "../common/components.js";
import { formatCount, formatNumber } from "../common/format.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";
import { useEffect, useState } from "../vendor/libraries.js";
import { CardFrame } from "./card-frame.js";
import { useChoices } from "./choice-buttons.js";
import { decideDocuments } from "./decisions.js";
import { ReasonDialog } from "./dialogs.js";
import { DocumentBadges, DocumentContent, DocumentName, folderOf } from "./document-card.js";
import { describeReadOnly, ReadOnlyNote } from "./permissions.js";
import { SelectButtons } from "./selection.js";
import { reviewSession } from "./session.js";
import { isDocument } from "./tasks.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {"promote" | "reject" | "archive"} Action */

// In a selection of up to so many documents, the diffs are shown without a click.
const MAX_UNFOLDED_CHANGES = 10;

/**
 * Shows the documents that a decision is about, and binds the buttons and keys that make it.
 * @param {{queue: TaskQueue, current: Task, revealCard: () => boolean,
 *   showDialog: ShowDialog}} props
 */
export function DocumentPane({ queue, current, revealCard, showDialog }) {
  const isSelection = queue.selectedKeys.size > 0;
  const inView = isSelection ? queue.selectedTasks : [current];
  const tasks = inView.filter(isDocument);
  const isMixed = tasks.length < inView.length;
  const readOnly = tasks.find(({ document }) => document.read_only);
  const { card, ...loading } = useDocumentCard(isSelection ? undefined : current.document);
  const [isSaving, setSaving] = useState(false);

  /** @type {(action: Action, note?: string) => Promise<boolean>} */
  async function decide(action, note) {
    setSaving(true);
    const wasTaken = await decideDocuments(tasks, action, note);
    setSaving(false);
    return wasTaken;
  }
  const reject = (/** @type {string} */ reason) => decide("reject", reason);
  const askForReason = () =>
    showDialog((onClose) => html`<${ReasonDialog} onReject=${reject} onClose=${onClose} />`);
  const mayDecide = !isSaving && !isMixed && (isSelection || card);
  /** @type {Choice[]} */
  const choices = [
    ...decisionChoices(tasks, isSelection, decide, askForReason),
    ...(isSelection ? [] : [openChoice(tasks[0])]),
  ];
  const choose = useChoices(mayDecide ? choices : [], tasks, revealCard);

  return html`
    <${CardFrame}
      queue=${queue}
      choices=${mayDecide ? choices : []}
      onChoose=${choose}
      isSaving=${isSaving}
    >
      ${
        isMixed &&
        html`<${Callout} tone="warn" title="Both documents and single entries are selected">
          Decide on them separately. Esc clears the selection.
        <//>`
      }
      ${!isSelection && html`<${DocumentHeader} queue=${queue} task=${current} card=${card} />`}
      ${readOnly && html`<${ReadOnlyNote} scope=${readOnly.document.scope} />`}
      ${
        isSelection
          ? html`<${SelectedDocuments} tasks=${tasks} />`
          : html`<${LoadedContent} card=${card} ...${loading} />`
      }
    <//>
  `;
}

/**
 * Fetches the card of a document. It gives none but the one with the listed seal, which is the seal
 * that a decision sends. If the document has changed since it was listed, it fetches the list again.
 * @param {Api["WaitingDocument"] | undefined} document
 */
function useDocumentCard(document) {
  const { value, error, isLoading, retry } = useLoad(
    async () => document && callOperation("document_card", { document: document.id }),
    [document?.seal],
  );
  const card = value?.document.seal === document?.seal ? value : undefined;
  const isOutdated = Boolean(document) && !isLoading && !card;
  useEffect(() => {
    if (isOutdated) reviewSession.refresh();
  }, [isOutdated]);
  return { card, error: isLoading ? undefined : error, retry };
}

/**
 * Shows a document's content, once its card has been fetched.
 * @param {ReturnType<typeof useDocumentCard>} props
 */
const LoadedContent = ({ card, error, retry }) =>
  card
    ? html`<${DocumentContent} card=${card} />`
    : html`<${LoadingOrError} error=${error} onRetry=${retry} />`;

/**
 * Returns the choices that promote, reject and archive documents.
 * @param {DocumentTask[]} tasks
 * @param {boolean} isSelection
 * @param {(action: Action) => void} decide
 * @param {() => void} askForReason
 * @returns {Choice[]}
 */
function decisionChoices(tasks, isSelection, decide, askForReason) {
  const { is_change: isChange, passages } = tasks[0].document;
  let labels = [isChange ? "Promote the change" : "Promote whole", "Reject", "Archive"];
  if (isSelection) labels[0] = `Promote ${formatNumber(tasks.length)}`;
  // With no new text, to reject and to archive are the same.
  else if (passages.length === 0) labels = ["Retire the text", "Keep it trusted"];
  const forOneEntry = "That is for one entry; `o` opens a document to decide by passage.";
  const readOnly = tasks.map(({ document }) => document).filter((document) => document.read_only);
  // Turning a change down vouches for the trusted text that it would remove.
  const [cannotPromote, cannotTurnDown] = [
    readOnly[0],
    readOnly.find(({ removed }) => removed.length > 0),
  ].map((document) => document && describeReadOnly(document.scope));
  /** @type {Choice[]} */
  const turnDownChoices = [
    {
      key: "r",
      label: labels[1],
      tone: labels[2] ? "danger" : undefined,
      run: () => decide("reject"),
    },
    { key: "R", label: labels[2] && "Reject with a reason", run: askForReason },
    { key: "a", label: labels[2], run: () => decide("archive") },
  ];
  return [
    {
      key: "p",
      label: labels[0],
      tone: "primary",
      refusal: cannotPromote,
      run: () => decide("promote"),
    },
    ...turnDownChoices.map((choice) => ({ ...choice, refusal: cannotTurnDown })),
    ...["x", "b", "e", "s"].map((key) => ({ key, refusal: forOneEntry })),
  ];
}

/**
 * Returns the choice that lists a document's passages under it and goes to the first, or folds them.
 * @param {DocumentTask} task
 * @returns {Choice}
 */
function openChoice({ key, document: { passages } }) {
  if (passages.length === 0) return { key: "o", refusal: "It has no new passage to open." };
  const isOpen = reviewSession.openedKey === key;
  function run() {
    reviewSession.update(() => {
      reviewSession.openedKey = isOpen ? "" : key;
    });
    if (!isOpen) reviewSession.update(() => reviewSession.inbox.move(1));
  }
  return { key: "o", label: isOpen ? "Close passages" : "Open by passage", run };
}

/**
 * Shows a document's name and origin, with a button that selects its folder.
 * @param {{queue: TaskQueue, task: DocumentTask, card?: Api["DocumentCard"]}} props
 */
function DocumentHeader({ queue, task: { document }, card }) {
  const folder = folderOf(document.name);
  const inFolder = queue.tasks
    .filter(isDocument)
    .filter(({ document: { scope, name } }) => scope === document.scope && name.startsWith(folder));
  const label = `Select the ${inFolder.length} in ${folder || document.scope}`;
  return html`
    <h2 class="statement document-name"><${DocumentName} name=${document.name} /></h2>
    <p class="meta">
      <${DocumentBadges} document=${document} />
      <bdi class="scope">${document.scope}</bdi>
      ${card && html`<span>from <bdi class="strong">${card.reported_by.join(", ")}</bdi></span>`}
    </p>
    <${SelectButtons} queue=${queue} offers=${[{ key: "f", label, tasks: inFolder }]} />
  `;
}

/**
 * Lists the selected documents. Each unfolds to show what its own card does.
 * @param {{tasks: DocumentTask[]}} props
 */
function SelectedDocuments({ tasks }) {
  const passages = new Set(tasks.flatMap(({ document }) => document.passages));
  const held = new Set(tasks.flatMap(({ document }) => document.held));
  return html`
    <p class="statement">${formatCount(tasks.length, "document")} selected</p>
    <p class="muted">
      One decision covers ${formatCount(passages.size, "passage")}, and one undo takes it back.
      ${held.size > 0 && ` It leaves out the ${formatNumber(held.size)} pulled out.`}
    </p>
    <ul class="stack">
      ${tasks.map(
        ({ key, document }) =>
          html`<${SelectedDocument}
            key=${key}
            document=${document}
            startsOpen=${document.is_change && tasks.length <= MAX_UNFOLDED_CHANGES}
          />`,
      )}
    </ul>
  `;
}

/**
 * Shows one document of a selection, and fetches its card once it is unfolded.
 * @param {{document: Api["WaitingDocument"], startsOpen: boolean}} props
 */
function SelectedDocument({ document, startsOpen }) {
  const [isOpen, setOpen] = useState(startsOpen);
  const loaded = useDocumentCard(isOpen ? document : undefined);
  /** @param {Event & {currentTarget: HTMLDetailsElement}} event */
  const onToggle = (event) => setOpen(event.currentTarget.open);
  return html`<li class="box">
    <details class="selected-document" open=${isOpen} onToggle=${onToggle}>
      <summary>
        <span class="document-name"><${DocumentName} name=${document.name} /></span>
        <span class="meta"><${DocumentBadges} document=${document} /></span>
      </summary>
      ${isOpen && html`<div class="content"><${LoadedContent} ...${loaded} /></div>`}
    </details>
  </li>`;
}
