// What became of an added file. A reviewer decides on it whole, and then on each held passage.

import { callOperation } from "../common/api.js";
import { changes } from "../common/changes.js";
import { Callout, LedgerMessage, LoadingOrError, Problem } from "../common/components.js";
import { formatCount } from "../common/format.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";
import { pageUrl } from "../common/router.js";
import { DocumentBadges, DocumentContent, DocumentName } from "../review/document-card.js";
import { ReadOnlyNote } from "../review/permissions.js";
import { useState } from "../vendor/libraries.js";
import { ProposalReview } from "./proposal-review.js";
import { useSaving } from "./saving.js";
import { WaitingLink } from "./waiting-link.js";

const MAX_REMARKS = 10;

/**
 * Leads through what there is to decide about a file, or else says how it stands.
 * @param {{session: Session, added: Api["AddedDocument"], onClose: () => void}} props
 */
export function DocumentOutcome({ session, added, onClose }) {
  const { document, report, held = [] } = added;
  // The index of the held passage that is shown, or -1 for the document.
  const [step, setStep] = useState(document ? -1 : 0);
  const next = () => (step + 1 < held.length ? setStep(step + 1) : onClose());

  if (document && step < 0) {
    return html`<${DocumentReview} document=${document} onTrusted=${next} onClose=${onClose}>
      <${Remarks} report=${report} />
    <//>`;
  }
  if (held.length > 0) {
    return html`
      ${!document && html`<${Remarks} report=${report} />`}
      <h3>Passage ${step + 1} of ${held.length} that need a decision of their own</h3>
      <${ProposalReview} key=${step} id=${held[step]} onDone=${next} />
    `;
  }
  const isWaiting = added.waiting + report.outdated > 0;
  const counts = [
    report.added > 0 && `${formatCount(report.added, "passage")} proposed`,
    report.outdated > 0 && `${report.outdated} changed or removed`,
    report.unchanged > 0 && `${report.unchanged} as you added it before`,
    report.repeats > 0 && `${report.repeats} that the ledger already had`,
  ].filter(Boolean);
  return html`
    <div role="status">
      <${Callout} tone="info" title=${isWaiting ? "Waiting for a reviewer" : "Nothing new"}>
        In <bdi>${added.scope}</bdi>: ${counts.join(", ") || "no passage was found"}.
      <//>
    </div>
    <${Remarks} report=${report} />
    <footer>
      ${isWaiting && session.reviews && html`<a href=${pageUrl("inbox")}>Review it in the inbox</a>`}
      ${added.waiting > 0 && !session.reviews && html`<${WaitingLink} onClose=${onClose} />`}
      <div class="buttons"><button class="primary" onClick=${onClose}>Done</button></div>
    </footer>
  `;
}

/**
 * Shows a waiting document's card, and trusts it as it was shown.
 * @param {{document: Api["WaitingDocument"], onTrusted: () => void, onClose: () => void,
 *   children: View}} props
 */
function DocumentReview({ document: { id }, onTrusted, onClose, children }) {
  const loaded = useLoad(() => callOperation("document_card", { document: id }), [id]);
  const { isSaving, problem, save } = useSaving();
  const card = loaded.value;
  if (!card) {
    const { error, isRefused, retry } = loaded;
    return html`<${LoadingOrError} error=${error} isRefused=${isRefused} onRetry=${retry} />`;
  }
  const { name, seal, scope, is_change: isChange, read_only: isReadOnly } = card.document;

  /** @param {Api["DocumentRuling"]} ruling */
  function describe({ decided, retired, held = [] }) {
    const counts = [
      decided > 0 && formatCount(decided, "new passage"),
      retired > 0 && `${retired} retired`,
    ].filter(Boolean);
    const isProblem = counts.length === 0 && held.length > 0;
    const detail = counts.length > 0 ? ` (${counts.join(", ")})` : "";
    const outcome = isProblem ? `Nothing of ${name} was trusted.` : `Trusted ${name}${detail}.`;
    return { text: [outcome, ...new Set(held)].join(" "), isProblem };
  }
  async function trust() {
    try {
      const documents = [{ id, seal }];
      await changes.send("decide_documents", { documents, action: "promote" }, { describe });
    } catch (error) {
      loaded.retry();
      throw error;
    }
    onTrusted();
  }

  return html`
    <p class="statement document-name"><${DocumentName} name=${name} /></p>
    <p class="meta">
      <${DocumentBadges} document=${card.document} />
      <bdi class="scope">${scope}</bdi>
    </p>
    ${isReadOnly && html`<${ReadOnlyNote} scope=${scope}>It waits for one.<//>`}
    ${children}
    ${
      card.held.length > 0 &&
      html`<${Callout} tone="warn" title=${`${formatCount(card.held.length, "passage")} pulled out`}>
        What conflicts with a fact, or is quarantined, is left out here.
        ${!isReadOnly && " You decide on it next."}
      <//>`
    }
    <${DocumentContent} card=${{ ...card, held: [] }} />
    <${Problem} text=${problem} />
    <footer class="sticky">
      <div class="buttons">
        <button onClick=${onClose}>Leave as a proposal</button>
        ${
          !isReadOnly &&
          html`<button
            class="primary"
            disabled=${isSaving || loaded.isLoading}
            onClick=${() => save(trust)}
          >
            ${isChange ? "Trust the change" : "Trust the document"}
          </button>`
        }
      </div>
    </footer>
  `;
}

/**
 * Lists what the import could not take, and what it noticed.
 * @param {{report: Api["ImportReport"]}} props
 */
function Remarks({ report: { problems, notes } }) {
  const remarks = [...problems, ...notes];
  if (remarks.length === 0) return null;
  const title = problems.length > 0 ? "Part of the file was left out" : undefined;
  return html`<${Callout} tone=${title ? "bad" : "plain"} title=${title}>
    ${remarks
      .slice(0, MAX_REMARKS)
      .map(
        ({ line, message }) =>
          html`<p>${line ? `Line ${line}: ` : ""}<${LedgerMessage} text=${message} /></p>`,
      )}
    ${remarks.length > MAX_REMARKS && html`<p>And ${remarks.length - MAX_REMARKS} more.</p>`}
  <//>`;
}
