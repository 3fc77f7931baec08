// What this browser tab knows of the queue. A decision leaves the list at once, and is sent in
// turn behind the reviewer's back; one that the server holds comes back with the reason.

import { call, messageOf, Refusal } from "../common/api.js";
import { tell, warn } from "../common/notices.js";
import { currentRoute, go } from "../common/route.js";
import { Deck } from "./deck.js";
import { Pile } from "./pile.js";
import { disputes, folded, keyOf, proposals } from "./tasks.js";

/** @typedef {{decision?: number | null, summary: string, held?: Map<string, string>}} Outcome */

const POLL_MILLISECONDS = 20_000;
const READING_MILLISECONDS = 700;
const NOTICING_MILLISECONDS = 2000;
const CARDS_KEPT_FRESH = 3;

class Sitting extends EventTarget {
  inbox = new Pile("inbox");
  disputes = new Pile("disputes");
  piles = [this.inbox, this.disputes];
  deck = new Deck();
  isLoaded = false;
  error = "";
  /** Rises with every change that this tab makes to the ledger. */
  changes = 0;
  /** @type {Map<string, string>} Why a decision about a task was not taken. */
  held = new Map();
  /** @type {Map<number, Task>} */
  rewritten = new Map();
  /** @type {Set<number>} */
  pending = new Set();
  /** @type {Set<number>} */
  unfolded = new Set();
  /** @type {{decision: number, summary: string, tasks: Task[]}[]} */
  steps = [];
  /** @type {Task[][]} */
  #waiting = [[], []];
  /** @type {Set<string>} */
  #leaving = new Set();
  /** @type {string[]} Leaving, and sent: the next outline has the last word on them. */
  #landed = [];
  #turn = Promise.resolve();
  #unsent = 0;
  #shift = { key: "", until: 0 };

  /** Returns what ends it. */
  begin() {
    const ending = new AbortController();
    const poll = () => document.hidden || this.refresh();
    const timer = setInterval(poll, POLL_MILLISECONDS);
    document.addEventListener("visibilitychange", poll, ending);
    addEventListener("beforeunload", (event) => this.#unsent && event.preventDefault(), ending);
    this.refresh();
    return () => {
      clearInterval(timer);
      ending.abort();
    };
  }

  /**
   * Whether its card changed by itself a moment ago, so that a key may be meant for what was there.
   * @param {Task} task
   */
  hasJustShifted({ key }) {
    return key === this.#shift.key && performance.now() < this.#shift.until;
  }

  /** @param {() => void} change */
  update(change) {
    change();
    const [proposed, disputed] = this.#waiting.map((tasks) =>
      tasks.filter((task) => !this.#leaving.has(task.key)),
    );
    this.pending = new Set(proposed.map((task) => task.id));
    const free = new Set([...this.pending].filter((id) => !this.unfolded.has(id)));
    this.inbox.fill(proposed, (tasks) =>
      folded(tasks, (id) => this.deck.get(id)?.twins ?? [], free),
    );
    this.disputes.fill(disputed, (tasks) => tasks);
    this.dispatchEvent(new Event("change"));
  }

  refresh() {
    return this.#inTurn(() => this.#fetchOutline());
  }

  /** @param {Pile} pile */
  async fetchCards(pile) {
    const ids = (/** @type {Task[]} */ tasks) => tasks.flatMap((task) => task.entries);
    try {
      const urgent = ids(pile.fromCurrent(CARDS_KEPT_FRESH));
      const putIn = await this.deck.fetch(urgent, ids([...pile.selected, ...pile.listed]));
      if (putIn) this.#absorb(putIn);
    } catch (error) {
      this.#failed(error);
    }
  }

  /**
   * Sends a decision after the earlier ones. Resolves when the list shows what became of it.
   * @param {Task[]} tasks They leave the list at once, unless `stays`.
   * @param {() => Promise<Outcome>} send
   */
  write(tasks, send, stays = false) {
    const keysOf = (/** @type {Task} */ task) => [
      task.key,
      ...task.twins.map((twin) => keyOf("proposal", twin.id)),
    ];
    const keys = stays ? [] : tasks.flatMap(keysOf);
    this.#unsent += 1;
    this.update(() => {
      for (const key of keys) this.#leaving.add(key);
      for (const task of tasks) this.held.delete(task.key);
    });
    return this.#inTurn(async () => {
      const {
        decision,
        summary,
        held = new Map(),
      } = await send().catch((error) => {
        const summary = `Not saved. ${messageOf(error)}`;
        return { decision: null, summary, held: new Map(tasks.map((task) => [task.key, summary])) };
      });
      this.#unsent -= 1;
      this.#landed.push(...keys);
      if (decision)
        this.steps.push({ decision, summary, tasks: tasks.filter((task) => !held.has(task.key)) });
      this.#absorb(() => {
        for (const task of tasks.filter(({ key }) => held.has(key))) {
          this.held.set(task.key, held.get(task.key) ?? "");
          for (const key of keysOf(task)) this.#leaving.delete(key);
        }
        this.deck.age();
      });
      const action = decision ? { label: "Undo", act: () => this.undo() } : undefined;
      if (summary) tell({ text: summary, isProblem: held.size > 0 || !decision, action });
      this.changes += 1;
      if (!this.#unsent || stays) await this.#fetchOutline(stays);
    });
  }

  undo() {
    return this.#inTurn(async () => {
      const step = this.steps.pop();
      if (!step) return warn("Nothing to undo in this tab. `brainconnect undo` goes further back.");
      try {
        await call("undo", { decision: step.decision });
      } catch (error) {
        if (error instanceof Refusal && error.mayPass) this.steps.push(step);
        return this.update(() => warn(`Not undone. ${messageOf(error)}`));
      }
      this.changes += 1;
      await this.#fetchOutline(true);
      tell({ text: `Undone: ${step.summary}` });
      const [first] = step.tasks;
      if (first) this.show(first.type === "proposal" ? this.inbox : this.disputes, first.key);
    });
  }

  /** @param {Pile} pile @param {string | undefined} key */
  show(pile, key) {
    this.update(() => {
      if (!pile.tasks.some((task) => task.key === key)) pile.only = "";
      pile.selection.clear();
    });
    this.update(() => pile.goTo(key));
    if (currentRoute().page !== pile.page) go(pile.page, { show: "card" });
  }

  /** @param {() => Promise<void>} work */
  #inTurn(work) {
    this.#turn = this.#turn.then(work).catch((error) => this.#failed(error));
    return this.#turn;
  }

  /** `isAskedFor`: the reviewer expects the list to change. */
  async #fetchOutline(isAskedFor = false) {
    const inbox = await call("inbox");
    const putIn = () => {
      this.#waiting = [proposals(inbox, this.rewritten), disputes(inbox)];
      for (const key of this.#landed.splice(0)) this.#leaving.delete(key);
      this.deck.keepOnly(new Set(this.#waiting.flat().flatMap((task) => task.entries)));
      this.deck.age();
      this.isLoaded = true;
      this.error = "";
    };
    if (isAskedFor) this.update(putIn);
    else this.#absorb(putIn);
  }

  /**
   * An update that the reviewer did not ask for.
   * @param {() => void} change
   */
  #absorb(change) {
    const pile = this.piles.find(({ page }) => page === (currentRoute().page || "inbox"));
    const inView = () =>
      pile?.current?.entries.flatMap((id) => {
        const entry = this.deck.get(id)?.entry;
        if (!entry) return [];
        const diffs = entry.anchors?.flatMap((one) => one.diff ?? []) ?? [];
        return [
          id,
          entry.scope,
          entry.tags,
          entry.sources,
          entry.complaints,
          entry.conflicts,
          diffs,
        ];
      }) ?? [];
    const [before, wasOn] = [inView(), pile?.current];
    this.update(change);
    if (!pile || !wasOn || !before.length || JSON.stringify(inView()) === JSON.stringify(before))
      return;
    const isAnother = pile.current?.key !== wasOn.key;
    const pause = isAnother ? NOTICING_MILLISECONDS : READING_MILLISECONDS;
    this.#shift = { key: pile.current?.key ?? "", until: performance.now() + pause };
    if (isAnother && !pile.find(wasOn.entries[0]))
      warn("The one that you were on has been dealt with elsewhere.");
  }

  /** @param {unknown} error */
  #failed(error) {
    this.update(() => {
      this.error = messageOf(error);
    });
  }
}

export const sitting = new Sitting();
