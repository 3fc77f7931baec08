// Keeps the reviewer's place in a queue in the address, for Back, a reload and a copied link.

import { showWarning } from "../common/notices.js";
import { currentRoute, useAddress } from "../common/router.js";
import { useLayoutEffect } from "../vendor/libraries.js";
import { reviewSession } from "./session.js";

/** @typedef {import("./task-queue.js").TaskQueue} TaskQueue */
/** @typedef {{card: string, group: string, open: string}} Place */

// Browsers refuse an address that changes as fast as a held key moves through the list.
const WRITE_DELAY_MILLISECONDS = 300;

/** @type {Map<TaskQueue, string>} The place that was last written to the address, as JSON. */
const writtenPlaces = new Map();

/**
 * Moves a queue to the place in the address when that changes, and the address when the queue does.
 * Another group or an opened document is a step for Back, and another card is not.
 * A phone shows the list or the card, which is in the address too, so that Back returns to the list.
 * @param {TaskQueue} queue
 */
export function useQueueAddress(queue) {
  const [{ show, ...address }, setAddress] = useAddress({
    card: "",
    group: "",
    open: "",
    show: "",
  });
  // A page can render once more when the address is that of the next.
  const isInView = reviewSession.isLoaded && (currentRoute().page || "inbox") === queue.page;

  /** @param {{replace: boolean}} options */
  function writePlace(options) {
    const place = placeOf(queue);
    writtenPlaces.set(queue, JSON.stringify(place));
    setAddress(place, options);
  }

  useLayoutEffect(() => {
    if (!isInView) return;
    // A bare address, as in the menu, leaves the queue where it was.
    const isBare = !Object.values(address).some(Boolean);
    const isNew = JSON.stringify(address) !== writtenPlaces.get(queue);
    if (isNew && !isBare) goToPlace(queue, address);
    if (isNew) return writePlace({ replace: true });

    const { card, group, open } = placeOf(queue);
    if (group !== address.group || open !== address.open) return writePlace({ replace: false });
    if (card === address.card) return;
    const timer = setTimeout(() => writePlace({ replace: true }), WRITE_DELAY_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [isInView, JSON.stringify([address, placeOf(queue)])]);

  /** @param {boolean} isOpen */
  function setCardOpen(isOpen) {
    writePlace({ replace: true });
    setAddress({ show: isOpen ? "card" : "" }, { replace: !isOpen });
  }
  return { isCardOpen: show === "card", setCardOpen };
}

/**
 * Returns the keys of a queue's current task, of its filter's group and of its opened document.
 * @param {TaskQueue} queue
 * @returns {Place}
 */
const placeOf = (queue) => ({
  card: queue.current?.key ?? "",
  group: queue.groupFilter,
  open: queue === reviewSession.inbox ? reviewSession.openedKey : "",
});

/**
 * Takes a queue to as much of a place as is still there.
 * @param {TaskQueue} queue
 * @param {Place} place
 */
function goToPlace(queue, { card, group, open }) {
  reviewSession.update(() => {
    queue.groupFilter = group;
    if (queue === reviewSession.inbox) reviewSession.openedKey = open;
  });
  // The task may be in the list only now that the first update has rebuilt it.
  reviewSession.update(() => queue.goTo(card));
  // Back leads past cards that were decided here, which is no news.
  const isFirstVisit = !writtenPlaces.has(queue);
  if (isFirstVisit && card && queue.current?.key !== card) {
    showWarning("The card in this link no longer waits here.");
  }
}
