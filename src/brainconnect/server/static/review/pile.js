// One list of things to decide on, with the reviewer's place and selection in it.

const ROWS_AT_A_TIME = 20;
export const ROWS_BEHIND = 100;

export class Pile {
  /** @type {Task[]} */
  tasks = [];
  /** How many entries wait, folded ones and other groups included. */
  size = 0;
  /** @type {Map<string, Heading & {size: number}>} */
  groups = new Map();
  /** The key of the only group to list, if one is chosen. */
  only = "";
  /** @type {Set<string>} */
  selection = new Set();
  #key = "";
  #index = 0;
  #rows = ROWS_AT_A_TIME;

  /** @param {string} page */
  constructor(page) {
    this.page = page;
  }

  /** @returns {Task | undefined} */
  get current() {
    return this.tasks[this.#index];
  }

  /** The tasks that have a row. In a long list, that is a window which holds the current one. */
  get listed() {
    const first = Math.max(0, this.#index - ROWS_BEHIND);
    return this.tasks.slice(first, Math.max(this.#rows, this.#index + ROWS_AT_A_TIME / 2));
  }

  get selected() {
    return this.tasks.filter((task) => this.selection.has(task.key));
  }

  /** @param {number} count */
  fromCurrent(count) {
    return this.tasks.slice(this.#index, this.#index + count);
  }

  /**
   * @param {Task[]} waiting
   * @param {(tasks: Task[]) => Task[]} fold
   */
  fill(waiting, fold) {
    const following = this.tasks.slice(this.#index).map((task) => task.key);
    this.size = waiting.length;
    this.groups = new Map();
    for (const { group } of waiting) {
      this.groups.set(group.key, { ...group, size: (this.groups.get(group.key)?.size ?? 0) + 1 });
    }
    const finished = this.groups.has(this.only) ? "" : this.only;
    if (finished) this.only = "";
    this.tasks = fold(waiting.filter((task) => !this.only || task.group.key === this.only));
    const places = new Map(this.tasks.map((task, index) => [task.key, index]));
    this.selection = new Set([...this.selection].filter((key) => places.has(key)));
    // When the current one goes, the next that is still there takes its place.
    const next = [this.#key, ...following].find((key) => places.has(key));
    const last = following.length ? this.tasks.length - 1 : 0;
    const nextGroup = () => this.tasks.findIndex((task) => task.group.key > finished);
    this.#place(places.get(next ?? "") ?? (finished ? nextGroup() : last));
  }

  /** @param {number} step */
  move(step) {
    this.#place(this.#index + step);
  }

  /** @param {number} id An entry's. */
  find(id) {
    return this.tasks.find((t) => t.entries.includes(id) || t.twins.some((one) => one.id === id));
  }

  /** @param {string | undefined} key */
  goTo(key) {
    const index = this.tasks.findIndex((task) => task.key === key);
    if (index >= 0) this.#place(index);
  }

  /** @param {string} key */
  toggle(key) {
    if (!this.selection.delete(key)) this.selection.add(key);
  }

  /** @param {Task | undefined} last */
  showPast(last) {
    const index = this.tasks.findIndex((task) => task.key === last?.key);
    this.#rows = Math.max(this.#rows, index + 1 + ROWS_AT_A_TIME);
  }

  /** @param {number} index */
  #place(index) {
    const placed = Math.max(0, Math.min(index, this.tasks.length - 1));
    // After a jump back, the window must not stretch to where it was.
    if (placed <= this.#index - ROWS_BEHIND) this.#rows = ROWS_AT_A_TIME;
    this.#index = placed;
    this.#key = this.current?.key ?? "";
  }
}
