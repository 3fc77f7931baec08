// An entry's page for a reviewer, with what can be done to it.

import { ApiError, callOperation, errorMessage } from "../common/api.js";
import { changes, nameFact } from "../common/changes.js";
import { LoadingOrError } from "../common/components.js";
import { useLoad, useRerenderOn, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { showWarning } from "../common/notices.js";
import { entryUrl, navigate, parseEntryId } from "../common/router.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { AnchorList, hasAnchorsToShow } from "../review/anchors.js";
import { EntryByline, EntryFields, EntryText, EntryWarnings, SourceList } from "../review/card.js";
import { changeAnchor, sendAction } from "../review/decisions.js";
import { EditDialog } from "../review/dialogs.js";
import { mayAlter } from "../review/permissions.js";
import { reviewSession } from "../review/session.js";
import { useLayoutEffect, useState } from "../vendor/libraries.js";
import { Contradictions, EntryHeader } from "./header.js";
import { FeedbackCounts, HistoryTimeline, ReaderTable, VersionTimeline } from "./panels.js";

/**
 * Returns an entry as readers get it, or null if the safety scan keeps it from them.
 * @param {string} ref
 */
function fetchFact(ref) {
  return callOperation("fact", { ref, client: "ui" }).catch((error) => {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  });
}

/**
 * Leaves a version that an undo discards while its page is open, for the one that stands again.
 * @param {Api["ClaimDetail"] | undefined} claim
 * @param {Api["Item"][]} versions
 */
function useStandingVersion(claim, versions = []) {
  const [countOnArrival] = useState(changes.count);
  useLayoutEffect(() => {
    const isDiscarded = claim?.history?.at(-1)?.note === "edit undone";
    const standing = versions.findLast((version) => version.status !== "archived");
    if (isDiscarded && standing && changes.count > countOnArrival)
      location.replace(entryUrl(standing.id));
  }, [claim]);
}

/**
 * Shows an entry's card, sources, anchors, versions, readers, feedback and history.
 * @param {{reference: string}} props
 */
export function ReviewerEntryPage({ reference: ref }) {
  useRerenderOn(changes);
  useRerenderOn(reviewSession);
  // A passage turns stale when the inbox is fetched and its file is seen to have changed.
  const waitingDocument = reviewSession.inbox.findDocument(parseEntryId(ref))?.document;
  const loaded = useLoad(
    () =>
      Promise.all([
        callOperation("cards", { refs: ref }),
        callOperation("claim", { ref }),
        fetchFact(ref),
      ]),
    [ref, changes.count, waitingDocument?.seal],
  );
  useTitle(loaded.value?.[1].id ?? "Entry");
  useStandingVersion(loaded.value?.[1], loaded.value?.[2]?.versions);
  useScrollPlace(Boolean(loaded.value));
  if (!loaded.value)
    return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
  const [[card], claim, fact] = loaded.value;
  // Of a withheld entry there is only the card. Scopes limit nothing on what was never promoted.
  const mayChange = fact?.may_change ?? (claim.id.startsWith("candidate_") || mayAlter(card));
  const openContradictions = (claim.contradictions ?? []).filter(
    (contradiction) => contradiction.status === "open",
  );
  const isPassage = card.entry.anchors?.some((anchor) => anchor.is_passage);
  /** @type {import("../review/anchors.js").OnAnchorChange} */
  const onAnchorChange = (action, name) => changeAnchor({ card }, action, name);
  return html`<div class="page wide">
    <${EntryHeader} entry=${fact?.entry ?? claim}>
      <${EntryActions} card=${card} mayChange=${mayChange} />
    <//>
    <article class="card">
      ${
        claim.status === "erased"
          ? html`<p class="statement muted">Its text was erased.</p>`
          : html`<${EntryText} text=${claim.text} />`
      }
      <${EntryByline} card=${card} />
      <${EntryFields} entry=${card.entry} />
      <${EntryWarnings} entry=${card.entry} />
      <${Contradictions} refs=${openContradictions.map((each) => each.with)} />
    </article>
    <div class="columns">
      <div>
        <section class="panel">
          <h2>Sources</h2>
          <${SourceList} card=${card} />
        </section>
        ${
          mayChange &&
          hasAnchorsToShow(card.entry) &&
          html`<section class="panel">
            <h2>Code</h2>
            <${AnchorList} entry=${card.entry} onChange=${onAnchorChange} />
          </section>`
        }
        ${
          fact &&
          html`<section class="panel">
            <h2>Versions</h2>
            <${VersionTimeline} versions=${fact.versions} current=${claim.id} />
          </section>`
        }
        <section class="panel">
          <h2>Recalled by</h2>
          <${ReaderTable} readers=${claim.recalled ?? []} />
        </section>
      </div>
      <div>
        <section class="panel">
          <h2>Feedback</h2>
          <${FeedbackCounts} counts=${claim.feedback} />
        </section>
        <section class="panel">
          <h2>History</h2>
          <${HistoryTimeline} lines=${claim.history ?? []} isPassage=${isPassage} />
        </section>
      </div>
    </div>
  </div>`;
}

/**
 * Shows the buttons that fit an entry's status: review, edit, archive and restore.
 * @param {{card: Api["Card"], mayChange: boolean}} props
 */
function EntryActions({ card, mayChange }) {
  const [isEditing, setEditing] = useState(false);
  const { id, status, text } = card.entry;
  const queue = reviewSession.queues.find((candidate) => candidate.findByEntry(id));
  const task = queue?.findByEntry(id);
  const entryLabel = status === "pending" ? "Review it" : "Settle it";
  const documentLabel = task?.document?.is_change ? "Review the change" : "Review its document";
  /** @param {number} [editedId] */
  function closeDialog(editedId) {
    setEditing(false);
    if (editedId) navigate(`entry/${editedId}`);
  }
  function restore() {
    changes
      .send(
        "change_facts",
        { refs: [id], action: "restore" },
        { describe: () => `Restored ${nameFact(text)}.` },
      )
      .catch((error) => showWarning(errorMessage(error)));
  }
  return html`
    ${
      queue &&
      html`<button
        class="primary"
        onClick=${() => reviewSession.goToTask(queue, task?.key)}
      >
        ${task?.document ? documentLabel : entryLabel}
      </button>`
    }
    ${
      mayChange &&
      status === "promoted" &&
      html`<button onClick=${() => setEditing(true)}>Edit</button>
        <button onClick=${() => sendAction([{ card }], "archive")}>Archive</button>`
    }
    ${mayChange && status === "archived" && html`<button onClick=${restore}>Restore</button>`}
    ${isEditing && html`<${EditDialog} item=${{ card }} onClose=${closeDialog} />`}
  `;
}
