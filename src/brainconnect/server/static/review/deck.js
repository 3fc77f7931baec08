// The cards that have been fetched. One stays in use until a newer copy arrives.

import { call } from "../common/api.js";

const BATCH = 10;

export class Deck {
  /** @type {Map<number, Api["Card"]>} */
  #cards = new Map();
  /** @type {Map<number, number>} The round in which each was last asked for. */
  #asked = new Map();
  #round = 0;
  #isFetching = false;

  /** @param {number} id */
  get(id) {
    return this.#cards.get(id);
  }

  /** The ledger has changed, so any card may have new neighbours. */
  age() {
    this.#round += 1;
  }

  /** @param {Set<number>} ids */
  keepOnly(ids) {
    for (const id of this.#asked.keys()) {
      if (ids.has(id)) continue;
      this.#cards.delete(id);
      this.#asked.delete(id);
    }
  }

  /**
   * Fetches one batch, and returns a function that puts it in; null if there is nothing to do.
   * @param {number[]} urgent Must be up to date.
   * @param {number[]} listed Must be there.
   */
  async fetch(urgent, listed) {
    const due = (/** @type {number} */ id) => this.#asked.get(id) !== this.#round;
    const wanted = [...urgent.filter(due), ...listed.filter((id) => due(id) && !this.get(id))];
    const refs = [...new Set(wanted)].slice(0, BATCH);
    if (this.#isFetching || !refs.length) return null;
    for (const id of refs) this.#asked.set(id, this.#round);
    this.#isFetching = true;
    try {
      const cards = await call("cards", { refs });
      return () => {
        for (const card of cards) this.#cards.set(card.entry.id, card);
      };
    } finally {
      this.#isFetching = false;
    }
  }
}
