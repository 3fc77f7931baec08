// Carries every change that the page makes to the ledger, one at a time and in order.
// A change keeps its idempotency key and is sent until the server answers, even after a reload.
// So it lands once, and the answer to a repeat is the reply that was lost.

import { ApiError, callOperation, errorMessage } from "./api.js";
import { discardSavedDraft } from "./drafts.js";
import { truncate } from "./format.js";
import { showNotice, showWarning } from "./notices.js";
import { ignoreSecondClick } from "./second-click.js";
import { readStored, writeStored } from "./tab-storage.js";

/**
 * @typedef {import("./notices.js").Notice} Notice
 * @typedef {{name: string, draft?: {key: string, value: unknown}}} Proposal
 * @typedef {{operation: string, args: any, key: string, size: number, proposal?: Proposal}} Request
 * @typedef {{decision: number, summary: string, taskKey?: string}} Undoable
 */

/**
 * `describe` gives the notice, `size` is how many things the change decides, and `taskKeyOf` names
 * the review task to go back to after an undo. `proposal` names what is only proposed, and the
 * draft to discard once it is. Unlike the functions, it outlasts a reload.
 * @template R
 * @typedef {{describe: (result: R) => string | Notice, size?: number, proposal?: Proposal,
 *   taskKeyOf?: (result: R) => string | undefined}} SendOptions
 */

const REPLY_MILLISECONDS = 15_000;
// An import takes many transactions, so no key covers it. A repeat finds its passages there.
const IMPORT_MILLISECONDS = 300_000;
// The last pause repeats.
const PAUSES_MILLISECONDS = [300, 1000, 2000, 5000, 10_000];
const UNDO_DEPTH = 200;
// Stands for a proposal on the undo stack, so that Undo does not reach past it unasked.
const NO_DECISION = 0;
const NAME_LENGTH = 48;

/**
 * Returns the start of a fact's text in quotes, for a notice.
 * @param {string} text
 */
export function nameFact(text) {
  // A notice sets what is between backticks as code, and has its own full stop.
  const plain = text.replaceAll("`", "").trim().replace(/\.$/, "");
  return `“${truncate(plain, NAME_LENGTH)}”`;
}

/**
 * Returns what to say of a change that `send` rejected. Only a refusal is known not to be saved.
 * @param {unknown} error
 */
export const describeFailure = (error) =>
  error instanceof ApiError && error.isTemporary
    ? error.message
    : `Not saved. ${errorMessage(error)}`;

// `crypto.randomUUID` is missing on plain HTTP.
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** The queue of changes, and the stack of those to undo. It fires "change" after every update. */
class Changes extends EventTarget {
  /** Rises with every answer to a change, since even a refusal may mean that the view is old. */
  count = 0;
  /** Why the change that is being sent has had no answer yet, or "". */
  delayReason = "";
  /** @type {Undoable[]} */
  undoStack = [];
  /** @type {(taskKey?: string) => Promise<void>} Brings an undone task into view, before the notice. */
  showUndone = async () => {};

  /** @type {Map<Request, Promise<any>>} The changes that have had no answer, oldest first. */
  #unsaved = new Map();
  /** @type {Request | undefined} Given up on, though it may have landed. A repeat takes its key. */
  #abandoned;
  #stopper = new AbortController();
  #endPause = () => {};
  /** @type {Set<number | Request>} The decisions and unanswered changes that are being undone. */
  #undoing = new Set();
  #lastUndo = Promise.resolve();

  /** How many things are decided in this tab, and not yet known to be saved. */
  get unsavedCount() {
    return [...this.#unsaved.keys()].reduce((sum, { size }) => sum + size, 0);
  }

  /** Takes up what this tab could undo before a reload, and what it was still saving. */
  resume() {
    this.undoStack = readStored("undo") ?? [];
    for (const request of readStored("unsaved") ?? []) {
      const name = request.proposal?.name;
      const saved = name ? `Proposed ${name}.` : "Saved what you did before the reload.";
      const failed = name ? `${name} was not proposed.` : "What you did before the reload failed.";
      this.#enqueue(request, { describe: () => saved }).catch((error) =>
        showWarning(`${failed} ${errorMessage(error)}`),
      );
    }
    this.#publish();
  }

  /**
   * Sends a change after the earlier ones, and shows its notice. Resolves with the result, or
   * rejects with the refusal. A call that repeats an unanswered one gets that one's promise.
   * @template {string} Name
   * @param {Name} operation
   * @param {Arguments<Name>} args
   * @param {SendOptions<Result<Name>>} options
   * @returns {Promise<Result<Name>>}
   */
  send(operation, args, options) {
    ignoreSecondClick();
    const isSame = (/** @type {Request | undefined} */ other) =>
      other?.operation === operation && JSON.stringify(other.args) === JSON.stringify(args);
    for (const [request, answer] of this.#unsaved) {
      if (isSame(request)) return answer;
    }
    const key = (isSame(this.#abandoned) && this.#abandoned?.key) || newKey();
    const { size = 1, proposal } = options;
    return this.#enqueue({ operation, args, key, size, proposal }, options);
  }

  /**
   * Undoes a decision, or else this tab's latest. Does nothing while another undo is under way.
   * @param {number} [decision]
   */
  undo(decision) {
    ignoreSecondClick();
    if (this.#undoing.size > 0) return;
    if (decision) this.#undoDecision(decision);
    else this.undoOneMore();
  }

  /** Undoes the latest change that is not being undone already, even one still being saved. */
  async undoOneMore() {
    const unanswered = [...this.#unsaved.keys()].findLast(
      (request) => request.operation !== "undo" && !this.#undoing.has(request),
    );
    const saved = this.undoStack.findLast(({ decision }) => !this.#undoing.has(decision));
    if (unanswered) {
      this.#undoing.add(unanswered);
      const result = await this.#unsaved.get(unanswered)?.catch(() => null);
      this.#undoing.delete(unanswered);
      if (result && unanswered.proposal) this.#refuseToUndoProposal(unanswered.proposal.name);
      else this.#lastUndo = this.#undoDecision(result?.decision);
    } else if (saved?.decision === NO_DECISION) {
      this.#refuseToUndoProposal(saved.summary);
    } else if (saved) {
      this.#lastUndo = this.#undoDecision(saved.decision);
    } else {
      await this.#lastUndo;
      showWarning("Nothing to undo in this tab. `brainconnect undo` goes further back.");
    }
  }

  /** Sends the delayed change again without waiting out the pause. */
  retryNow() {
    this.#endPause();
  }

  /** Gives up on every unanswered change. */
  stopTrying() {
    ignoreSecondClick();
    [this.#abandoned] = this.#unsaved.keys();
    // It may have landed, and then Undo would take back another than the latest.
    this.undoStack = [];
    this.#stopper.abort();
    this.#stopper = new AbortController();
    this.#endPause();
  }

  /**
   * Says that a proposal cannot be undone, and offers the latest decision instead.
   * @param {string} name
   */
  #refuseToUndoProposal(name) {
    const text = `Undo cannot take back the proposal of ${name}; reject it in the inbox.`;
    const earlier = this.undoStack.findLast(({ decision }) => decision !== NO_DECISION);
    if (!earlier) return showWarning(text);
    showNotice({
      text: `${text} Before that: ${earlier.summary}`,
      isProblem: true,
      action: { label: "Undo that", run: () => this.undo(earlier.decision) },
    });
  }

  /**
   * Undoes a decision, if it is one of this tab's and still stands.
   * @param {number} decision
   */
  async #undoDecision(decision) {
    const undoable = this.undoStack.find((each) => each.decision === decision);
    if (!undoable) return;
    this.#undoing.add(decision);
    try {
      await this.send("undo", { decision }, { describe: () => "" });
      await this.showUndone(undoable.taskKey);
      showNotice({ text: `Undone: ${undoable.summary}` });
    } catch (error) {
      showWarning(`Undo failed. ${errorMessage(error)}`);
    }
    this.#undoing.delete(decision);
  }

  /**
   * Sends a request once all the earlier ones have been answered.
   * @param {Request} request
   * @param {SendOptions<any>} options
   * @returns {Promise<any>}
   */
  #enqueue(request, options) {
    const { signal } = this.#stopper;
    const answer = Promise.allSettled(this.#unsaved.values())
      .then(() => this.#sendUntilAnswered(request, signal))
      .then((result) => {
        this.#report(request, result, options);
        return result;
      })
      .finally(() => this.#finish(request, signal));
    this.#unsaved.set(request, answer);
    this.#publish();
    return answer;
  }

  /**
   * Returns a request's result or throws its refusal, after as many attempts as that takes.
   * @param {Request} request
   * @param {AbortSignal} stopped
   */
  async #sendUntilAnswered({ operation, args, key }, stopped) {
    if (stopped.aborted) throw new ApiError("You stopped before it was sent.", 400);
    const milliseconds = operation === "add_document" ? IMPORT_MILLISECONDS : REPLY_MILLISECONDS;
    for (let attempt = 0; !stopped.aborted; attempt += 1) {
      try {
        return await callOperation(operation, args, { key, signal: stopped, milliseconds });
      } catch (error) {
        if (!(error instanceof ApiError && error.isTemporary)) throw error;
        if (stopped.aborted) break;
        this.delayReason = error.message;
        this.#publish();
      }
      await new Promise((resume) => {
        this.#endPause = () => resume(null);
        setTimeout(resume, PAUSES_MILLISECONDS[attempt] ?? PAUSES_MILLISECONDS.at(-1));
      });
    }
    throw new ApiError("It may or may not have been saved; doing it again is safe.", 0);
  }

  /**
   * Shows a saved change's notice, and keeps its decision for undo.
   * @param {Request} request
   * @param {any} result
   * @param {SendOptions<any>} options
   */
  #report({ proposal }, result, { describe, taskKeyOf }) {
    const described = describe(result);
    const notice = typeof described === "string" ? { text: described } : described;
    const { decision } = result;
    if (decision) {
      const undoable = { decision, summary: notice.text, taskKey: taskKeyOf?.(result) };
      this.undoStack = [...this.undoStack, undoable].slice(-UNDO_DEPTH);
      notice.action = { label: "Undo", run: () => this.undo(decision) };
    }
    if (proposal?.draft) discardSavedDraft(proposal.draft);
    if (proposal && notice.text) {
      this.undoStack = [...this.undoStack, { decision: NO_DECISION, summary: proposal.name }];
    }
    if (notice.text) showNotice(notice);
  }

  /**
   * Forgets a request that was answered or given up on.
   * @param {Request} request
   * @param {AbortSignal} stopped
   */
  #finish(request, stopped) {
    this.#unsaved.delete(request);
    if (!stopped.aborted) this.#abandoned = undefined;
    // A refused undo leaves the stack too, or it would block those under it.
    if (request.operation === "undo")
      this.undoStack = this.undoStack.filter(({ decision }) => decision !== request.args.decision);
    this.delayReason = "";
    this.count += 1;
    this.#publish();
  }

  /** Stores what must survive a reload, and has the components render again. */
  #publish() {
    writeStored("undo", this.undoStack);
    writeStored("unsaved", [...this.#unsaved.keys()]);
    this.dispatchEvent(new Event("change"));
  }
}

/** This tab's one queue of changes. */
export const changes = new Changes();

addEventListener("online", () => changes.retryNow());
addEventListener("beforeunload", (event) => {
  if (changes.unsavedCount > 0) event.preventDefault();
});
