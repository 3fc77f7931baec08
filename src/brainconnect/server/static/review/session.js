// The review session: what this browser tab knows of the two queues, and what it has decided.
// Updates are optimistic. A decided task leaves the list at once, while `changes` saves the
// decision. A task whose decision the server holds back returns with the reason.

import { callOperation, errorMessage } from "../common/api.js";
import { changes, describeFailure } from "../common/changes.js";
import { showWarning } from "../common/notices.js";
import { currentRoute, navigate } from "../common/router.js";
import { CardCache } from "./card-cache.js";
import { TaskQueue } from "./task-queue.js";
import {
  disputeTasks,
  documentTasks,
  foldTwins,
  inboxTasks,
  proposalTasks,
  taskKey,
} from "./tasks.js";

/**
 * What became of a decision. `heldReasons` says by task key why it was not taken.
 * @typedef {{heldReasons?: Map<string, string>}} Outcome
 */

const POLL_MILLISECONDS = 20_000;
// How long decisions are refused after the card in view changes by itself, or another replaces it.
const CHANGED_CARD_MILLISECONDS = 700;
const REPLACED_CARD_MILLISECONDS = 2000;
const CARDS_KEPT_FRESH = 3;

/** The state of the review pages. It fires "change" after every update. */
class ReviewSession extends EventTarget {
  inbox = new TaskQueue("inbox");
  disputes = new TaskQueue("disputes");
  queues = [this.inbox, this.disputes];
  cardCache = new CardCache();
  isLoaded = false;
  error = "";
  /** @type {Map<string, string>} Why a decision was not taken, by task key. */
  heldReasons = new Map();
  /** @type {Map<number, Task>} For each edited entry, the task whose place it keeps. */
  originalTasks = new Map();
  /** @type {Set<number>} The proposals that still wait for a decision. */
  pendingIds = new Set();
  /** @type {Set<number>} The duplicates that the reviewer wants as rows of their own. */
  unfoldedIds = new Set();
  /** The key of the document whose passages are listed one by one, or "". */
  openedKey = "";

  /** @type {DocumentTask[]} As the server last listed them. */
  #documentTasks = [];
  /** @type {Task[]} As the server last listed them. */
  #proposalTasks = [];
  /** @type {Task[]} As the server last listed them. */
  #disputeTasks = [];
  /** @type {Set<string>} The tasks that are decided here, and so are left out of the queues. */
  #hiddenKeys = new Set();
  #lastFetch = Promise.resolve();
  /** The value of `changes.count` that the queues were last fetched for. */
  #fetchedCount = 0;
  /** Whether the reviewer expects the card in view to change with the next fetch. */
  #isChangeExpected = false;
  /** @type {string | undefined} The task to go to after the next fetch. */
  #wantedKey;
  /** The task whose card last changed by itself, and until when it takes no decision. */
  #changedCard = { key: "", until: 0 };

  /** The queue whose page is open, if one is. */
  get queueInView() {
    const pageInView = currentRoute().page || "inbox";
    return this.queues.find(({ page }) => page === pageInView);
  }

  /** Loads the queues and keeps them up to date. Returns a function that stops this. */
  startPolling() {
    const controller = new AbortController();
    const { signal } = controller;
    const poll = () => {
      if (!document.hidden) this.refresh();
    };
    const timer = setInterval(poll, POLL_MILLISECONDS);
    document.addEventListener("visibilitychange", poll, { signal });
    changes.addEventListener("change", () => this.#followChanges(), { signal });
    changes.showUndone = (key) => this.goToTaskWhenListed(key);
    this.refresh();
    return () => {
      clearInterval(timer);
      controller.abort();
    };
  }

  /**
   * Returns whether a task's card changed by itself a moment ago.
   * If so, a key press may have been meant for what was there before.
   * @param {Task} task
   */
  hasCardJustChanged({ key }) {
    return key === this.#changedCard.key && performance.now() < this.#changedCard.until;
  }

  /**
   * Runs `change`, rebuilds both queues, and has the components render again.
   * @param {() => void} change
   */
  update(change) {
    change();
    const isVisible = (/** @type {Task} */ task) => !this.#hiddenKeys.has(task.key);
    const proposals = this.#proposalTasks.filter(isVisible);
    this.pendingIds = new Set(proposals.map((task) => task.id));
    const waiting = inboxTasks(this.#documentTasks, proposals, this.openedKey);
    const foldableIds = waiting
      .flatMap((task) => (task.isNested ? [] : task.entries))
      .filter((id) => !this.unfoldedIds.has(id));
    const twinsOf = (/** @type {number} */ id) => this.cardCache.get(id)?.twins ?? [];
    this.inbox.setTasks(waiting, (tasks) => foldTwins(tasks, twinsOf, foldableIds));
    this.disputes.setTasks(this.#disputeTasks.filter(isVisible));
    this.dispatchEvent(new Event("change"));
  }

  /** Fetches the queues again, after any fetch that is under way. */
  refresh() {
    this.#lastFetch = this.#lastFetch
      .then(() => this.#fetchInbox())
      .catch((error) => this.#showError(error));
    return this.#lastFetch;
  }

  /**
   * Fetches the next batch of the cards that a queue shows.
   * @param {TaskQueue} queue
   */
  async fetchCards(queue) {
    try {
      const freshIds = entryIdsOf(queue.tasksFromCurrent(CARDS_KEPT_FRESH));
      const neededIds = entryIdsOf([...queue.selectedTasks, ...queue.renderedTasks]);
      const storeCards = await this.cardCache.fetchBatch(freshIds, neededIds);
      if (storeCards) this.#updateInBackground(storeCards);
    } catch (error) {
      this.#showError(error);
    }
  }

  /**
   * Follows a decision about some tasks. Resolves with whether it was taken for all of them, once
   * the list shows what became of it.
   * @param {Task[]} tasks They leave the list at once, unless `keepInList`.
   * @param {() => Promise<Outcome>} send Calls `changes.send`.
   */
  async submit(tasks, send, { keepInList = false } = {}) {
    // Sent first, so that the list is never empty with nothing being saved.
    const answer = send();
    this.update(() => {
      for (const task of tasks) {
        this.heldReasons.delete(task.key);
        if (!keepInList) for (const key of keysWithTwins(task)) this.#hiddenKeys.add(key);
      }
    });
    const { heldReasons = new Map() } = await answer.catch((error) => reportFailure(tasks, error));
    this.#isChangeExpected = keepInList;
    this.#updateInBackground(() => {
      for (const task of tasks.filter(({ key }) => heldReasons.has(key))) {
        this.heldReasons.set(task.key, heldReasons.get(task.key));
        for (const key of keysWithTwins(task)) this.#hiddenKeys.delete(key);
      }
      this.cardCache.markStale();
    });
    await this.#lastFetch;
    return heldReasons.size === 0;
  }

  /**
   * Goes to a task that a change has just made or brought back, once the queues have it.
   * @param {string | undefined} key
   */
  goToTaskWhenListed(key) {
    this.#wantedKey = key;
    return this.#lastFetch;
  }

  /**
   * Opens a queue's page at a task. It clears the selection, and a filter that hides the task.
   * If the task is a passage, its document is opened.
   * @param {TaskQueue} queue
   * @param {string | undefined} key
   */
  goToTask(queue, key) {
    this.update(() => {
      if (!queue.tasks.some((task) => task.key === key)) {
        queue.groupFilter = "";
        const parent = this.#documentTasks.find(({ document }) =>
          document.passages.some((id) => taskKey("proposal", id) === key),
        );
        if (parent) this.openedKey = parent.key;
      }
      queue.selectedKeys.clear();
    });
    // The task may be in the list only now that the first update has rebuilt it.
    this.update(() => queue.goTo(key));
    if (currentRoute().page !== queue.page) navigate(queue.page, { show: "card" });
  }

  /** Renders what is being saved, and fetches the queues once all of it has been answered. */
  #followChanges() {
    if (changes.unsavedCount === 0 && changes.count !== this.#fetchedCount) {
      this.#fetchedCount = changes.count;
      this.#isChangeExpected = true;
      this.refresh();
    }
    this.dispatchEvent(new Event("change"));
  }

  /** Fetches the ids of all that waits, and rebuilds the queues from them. */
  async #fetchInbox() {
    const countBefore = changes.count;
    // A list that a change has overtaken would bring decided tasks back. Another fetch follows.
    const isOvertaken = () =>
      this.isLoaded && (changes.unsavedCount > 0 || changes.count !== countBefore);
    if (isOvertaken()) return;
    // This comes first, since it is what notices a changed file and proposes its new text.
    const documents = documentTasks(await callOperation("waiting_documents"));
    const inbox = await callOperation("inbox");
    if (isOvertaken()) return;
    const storeInbox = () => {
      this.#storeDocuments(documents);
      this.#proposalTasks = proposalTasks(inbox, this.originalTasks);
      this.#disputeTasks = disputeTasks(inbox);
      this.#hiddenKeys.clear();
      this.cardCache.keepOnly(new Set(entryIdsOf([...this.#proposalTasks, ...this.#disputeTasks])));
      this.cardCache.markStale();
      this.isLoaded = true;
      this.error = "";
    };
    if (this.#isChangeExpected) this.update(storeInbox);
    else this.#updateInBackground(storeInbox);
    const wantedKey = this.#wantedKey;
    this.#isChangeExpected = false;
    this.#wantedKey = undefined;
    const isDispute = this.#disputeTasks.some(({ key }) => key === wantedKey);
    if (wantedKey) this.goToTask(isDispute ? this.disputes : this.inbox, wantedKey);
  }

  /**
   * Replaces the waiting documents. One that is selected and has changed leaves the selection, as
   * it is no longer what the reviewer chose.
   * @param {DocumentTask[]} documents
   */
  #storeDocuments(documents) {
    const earlierSeals = new Set(this.#documentTasks.map(({ document }) => document.seal));
    for (const { key, document } of documents) {
      if (earlierSeals.has(document.seal) || !this.inbox.selectedKeys.delete(key)) continue;
      const reason = `${document.name} has changed since you selected it, and still waits.`;
      this.heldReasons.set(key, reason);
      showWarning(`${reason} It is no longer selected.`);
    }
    this.#documentTasks = documents;
    if (!documents.some(({ key }) => key === this.openedKey)) this.openedKey = "";
  }

  /**
   * Makes an update that the reviewer did not ask for.
   * If that changes the card in view, decisions about it are refused for a moment.
   * @param {() => void} change
   */
  #updateInBackground(change) {
    const queue = this.queueInView;
    const taskBefore = queue?.current;
    const contentBefore = this.#snapshotCards(taskBefore);
    // A document goes by itself once this tab has decided its last passage.
    const passages = taskBefore?.document?.passages ?? [];
    const isFinished = passages.length > 0 && !passages.some((id) => this.pendingIds.has(id));
    this.update(change);
    if (!queue || !taskBefore || !contentBefore) return;
    if (this.#snapshotCards(queue.current) === contentBefore) return;

    const isReplaced = queue.current?.key !== taskBefore.key;
    const pause = isReplaced ? REPLACED_CARD_MILLISECONDS : CHANGED_CARD_MILLISECONDS;
    this.#changedCard = { key: queue.current?.key ?? "", until: performance.now() + pause };
    if (isReplaced && !isFinished && !queue.findByEntry(taskBefore.entries[0])) {
      showWarning("The one that you were on has been dealt with elsewhere.");
    }
  }

  /**
   * Returns what a decision about a task rests on, as a string to compare. It is "" without a card.
   * @param {Task | undefined} task
   */
  #snapshotCards(task) {
    if (task?.document) return task.document.seal;
    const snapshots = [];
    for (const id of task?.entries ?? []) {
      const entry = this.cardCache.get(id)?.entry;
      if (!entry) continue;
      const { scope, tags, sources, complaints, conflicts } = entry;
      const diffs = entry.anchors?.flatMap((anchor) => anchor.diff ?? []) ?? [];
      snapshots.push(JSON.stringify([id, scope, tags, sources, complaints, conflicts, diffs]));
    }
    return snapshots.join("\n");
  }

  /**
   * Shows an error above the list, until the inbox is next fetched.
   * @param {unknown} error
   */
  #showError(error) {
    this.update(() => {
      this.error = errorMessage(error);
    });
  }
}

/**
 * Returns the ids of all the entries that some tasks are about.
 * @param {Task[]} tasks
 */
const entryIdsOf = (tasks) => tasks.flatMap((task) => task.entries);

/**
 * Returns the keys of a task and of the duplicates that are folded into it.
 * @param {Task} task
 */
const keysWithTwins = (task) => [
  task.key,
  ...task.twins.map((twin) => taskKey("proposal", twin.id)),
];

/**
 * Shows why a decision failed, and returns an outcome in which every task is held.
 * @param {Task[]} tasks
 * @param {unknown} error
 * @returns {Outcome}
 */
function reportFailure(tasks, error) {
  const reason = describeFailure(error);
  showWarning(reason);
  return { heldReasons: new Map(tasks.map((task) => [task.key, reason])) };
}

/** This tab's one review session. */
export const reviewSession = new ReviewSession();
