// One queue of tasks, with the reviewer's place and selection in it.

import { isDocument, isSelectable } from "./tasks.js";

const ROWS_PER_PAGE = 20;
export const ROWS_BEFORE_CURRENT = 100;
// Each selected entry is fetched and shown, so that a decision is about what was seen.
export const MAX_ENTRIES_AT_ONCE = 100;

/** The tasks of the inbox or of the disputes. Change it inside `reviewSession.update`. */
export class TaskQueue {
  /** @type {Task[]} The tasks that pass the group filter, with duplicates folded. */
  tasks = [];
  /** How many tasks wait, folded ones and other groups included. */
  size = 0;
  /** @type {Map<string, TaskGroup & {size: number}>} */
  groups = new Map();
  /** The key of the only group to list, or "" for all. */
  groupFilter = "";
  /** @type {Set<string>} */
  selectedKeys = new Set();
  #currentKey = "";
  #currentIndex = 0;
  /** Rows are rendered at least up to this index. */
  #renderedEnd = ROWS_PER_PAGE;

  /** @param {string} page The name of the page that shows this queue. */
  constructor(page) {
    this.page = page;
  }

  /**
   * The task that the reviewer is on.
   * @returns {Task | undefined}
   */
  get current() {
    return this.tasks[this.#currentIndex];
  }

  /** The tasks that have a row. In a long list, that is a window which holds the current one. */
  get renderedTasks() {
    const start = Math.max(0, this.#currentIndex - ROWS_BEFORE_CURRENT);
    const end = Math.max(this.#renderedEnd, this.#currentIndex + ROWS_PER_PAGE / 2);
    return this.tasks.slice(start, end);
  }

  /** The selected tasks, in the order of the list. */
  get selectedTasks() {
    return this.tasks.filter((task) => this.selectedKeys.has(task.key));
  }

  /** The tasks that can be selected, but for documents and their passages. */
  get singleEntries() {
    return this.tasks.filter((task) => isSelectable(task) && !isDocument(task) && !task.isNested);
  }

  /**
   * Returns the current task and those after it, `count` in all.
   * @param {number} count
   */
  tasksFromCurrent(count) {
    return this.tasks.slice(this.#currentIndex, this.#currentIndex + count);
  }

  /**
   * Replaces the tasks, and keeps as much of the place and the selection as is still there.
   * @param {Task[]} waiting
   * @param {(tasks: Task[]) => Task[]} fold Folds duplicates among the tasks that pass the filter.
   */
  setTasks(waiting, fold = (tasks) => tasks) {
    const keysFromCurrent = this.tasks.slice(this.#currentIndex).map((task) => task.key);
    const counted = waiting.filter((task) => !task.isNested);
    this.size = counted.length;
    const earlierGroups = [...this.groups.keys()];
    this.groups = countGroups(counted);
    // A filter ends when its group has no task left.
    const finishedGroup = this.groups.has(this.groupFilter) ? "" : this.groupFilter;
    if (finishedGroup) this.groupFilter = "";
    this.tasks = fold(
      waiting.filter((task) => !this.groupFilter || task.group.key === this.groupFilter),
    );

    const indexByKey = new Map(this.tasks.map((task, index) => [task.key, index]));
    this.selectedKeys = new Set([...this.selectedKeys].filter((key) => indexByKey.has(key)));

    // When the current task goes, the next that is still there takes its place.
    const nextKey = [this.#currentKey, ...keysFromCurrent].find((key) => indexByKey.has(key));
    const nextIndex = indexByKey.get(nextKey ?? "");
    if (nextIndex !== undefined) {
      this.#setCurrent(nextIndex);
    } else if (finishedGroup) {
      const laterGroups = new Set(earlierGroups.slice(earlierGroups.indexOf(finishedGroup)));
      this.#setCurrent(this.tasks.findIndex((task) => laterGroups.has(task.group.key)));
    } else {
      const wasEmpty = keysFromCurrent.length === 0;
      this.#setCurrent(wasEmpty ? 0 : this.tasks.length - 1);
    }
  }

  /**
   * Moves down the list by `step` tasks, or up if it is negative.
   * @param {number} step
   */
  move(step) {
    this.#setCurrent(this.#currentIndex + step);
  }

  /**
   * Moves as `move` does, and selects both the task that it leaves and the one that it reaches.
   * @param {number} step
   */
  moveAndSelect(step) {
    const previous = this.current;
    this.move(step);
    for (const task of [previous, this.current]) {
      if (task && isSelectable(task)) this.selectedKeys.add(task.key);
    }
  }

  /**
   * Makes a task the current one, if it is in the list.
   * @param {string | undefined} key
   */
  goTo(key) {
    const index = this.tasks.findIndex((task) => task.key === key);
    if (index >= 0) this.#setCurrent(index);
  }

  /**
   * Returns the task that is about an entry, or into which it is folded, or else its document.
   * @param {number} entryId
   */
  findByEntry(entryId) {
    const own = this.tasks.find(
      (task) => task.entries.includes(entryId) || task.twins.some((twin) => twin.id === entryId),
    );
    return own ?? this.findDocument(entryId);
  }

  /**
   * Returns the task of the document that brings a passage, or that no longer has it.
   * @param {number} entryId
   */
  findDocument(entryId) {
    return this.tasks
      .filter(isDocument)
      .find(({ document: { passages, removed } }) => [...passages, ...removed].includes(entryId));
  }

  /**
   * Selects a task, or deselects it if it is selected.
   * @param {string} key
   */
  toggleSelected(key) {
    if (this.selectedKeys.has(key)) this.selectedKeys.delete(key);
    else this.selectedKeys.add(key);
  }

  /**
   * Returns the tasks that selecting a whole group selects. One decision cannot be about both
   * entries and documents, so of a group that has both, they are the entries.
   * @param {string} groupKey
   */
  selectableTasks(groupKey) {
    const isInGroup = (/** @type {Task} */ task) => task.group.key === groupKey;
    const entries = this.singleEntries.filter(isInGroup).slice(0, MAX_ENTRIES_AT_ONCE);
    return entries.length > 0 ? entries : this.tasks.filter(isDocument).filter(isInGroup);
  }

  /**
   * Selects these tasks and no others.
   * @param {Task[]} tasks
   */
  selectOnly(tasks) {
    this.selectedKeys = new Set(tasks.map(({ key }) => key));
  }

  /**
   * Selects a group's tasks, or deselects them if all are selected.
   * @param {string} groupKey
   */
  toggleGroup(groupKey) {
    const keys = this.selectableTasks(groupKey).map((task) => task.key);
    const areAllSelected = keys.every((key) => this.selectedKeys.has(key));
    for (const key of keys) {
      if (areAllSelected) this.selectedKeys.delete(key);
      else this.selectedKeys.add(key);
    }
  }

  /**
   * Extends `renderedTasks` by a page of rows after a task.
   * @param {Task | undefined} lastTask
   */
  renderMoreAfter(lastTask) {
    const index = this.tasks.findIndex((task) => task.key === lastTask?.key);
    this.#renderedEnd = Math.max(this.#renderedEnd, index + 1 + ROWS_PER_PAGE);
  }

  /**
   * Makes the task at an index the current one, or the first or last if it is out of range.
   * @param {number} index
   */
  #setCurrent(index) {
    const clamped = Math.max(0, Math.min(index, this.tasks.length - 1));
    // After a jump back, the window must not stretch to where it was.
    if (clamped <= this.#currentIndex - ROWS_BEFORE_CURRENT) this.#renderedEnd = ROWS_PER_PAGE;
    this.#currentIndex = clamped;
    this.#currentKey = this.current?.key ?? "";
  }
}

/**
 * Returns the groups of some tasks by key, each with its number of tasks.
 * @param {Task[]} tasks
 */
function countGroups(tasks) {
  /** @type {TaskQueue["groups"]} */
  const groups = new Map();
  for (const { group } of tasks) {
    const sizeSoFar = groups.get(group.key)?.size ?? 0;
    groups.set(group.key, { ...group, size: sizeSoFar + 1 });
  }
  return groups;
}
