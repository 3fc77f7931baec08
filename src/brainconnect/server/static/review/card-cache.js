// Fetches cards in batches and keeps them. A stale card stays in use until a newer copy arrives.

import { callOperation } from "../common/api.js";

const BATCH_SIZE = 10;

/** The cards that have been fetched, by entry id. */
export class CardCache {
  /** @type {Map<number, Api["Card"]>} */
  #cards = new Map();
  /** Rises whenever all cards go stale. */
  #generation = 0;
  /** @type {Map<number, number>} The generation in which each card was last requested. */
  #requestedIn = new Map();
  #isFetching = false;

  /**
   * Returns an entry's card, if it has been fetched.
   * @param {number} id
   */
  get(id) {
    return this.#cards.get(id);
  }

  /** Marks every card as stale. After a change to the ledger, any may have new neighbours. */
  markStale() {
    this.#generation += 1;
  }

  /**
   * Drops every card but these.
   * @param {Set<number>} ids
   */
  keepOnly(ids) {
    for (const id of this.#requestedIn.keys()) {
      if (ids.has(id)) continue;
      this.#cards.delete(id);
      this.#requestedIn.delete(id);
    }
  }

  /**
   * Fetches one batch, and returns a function that stores it, or null if it fetched nothing.
   * The caller stores the batch, so that it can compare the card in view before and after.
   * @param {number[]} freshIds Entries whose cards must be up to date.
   * @param {number[]} neededIds Entries for which a stale card will do.
   */
  async fetchBatch(freshIds, neededIds) {
    const isDue = (/** @type {number} */ id) => this.#requestedIn.get(id) !== this.#generation;
    const stale = freshIds.filter(isDue);
    const missing = neededIds.filter((id) => isDue(id) && !this.get(id));
    const refs = [...new Set([...stale, ...missing])].slice(0, BATCH_SIZE);
    if (this.#isFetching || !refs.length) return null;
    for (const id of refs) this.#requestedIn.set(id, this.#generation);
    this.#isFetching = true;
    try {
      const cards = await callOperation("cards", { refs });
      return () => {
        for (const card of cards) this.#cards.set(card.entry.id, card);
      };
    } finally {
      this.#isFetching = false;
    }
  }
}
