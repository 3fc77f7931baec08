// Where each node of a neighbourhood goes.

import {
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
} from "../vendor/d3.js";

/** @typedef {{id: string, x: number, y: number}} Place */

const STEPS = 200;
// Room for a node's label.
const ENTRY_RADIUS = 58;
const NAME_RADIUS = 36;

/**
 * Nodes that have a place start from it, so that the picture stays familiar as it grows.
 * @param {import("./neighbourhood.js").Neighbourhood} known
 * @param {Map<string, Place>} before
 * @param {{x: number, y: number}} origin Where new nodes come from.
 * @param {number} aspect The frame's width over its height.
 */
export function layOut(known, before, origin, aspect) {
  const keys = [...known.nodes.keys()];
  if (keys.every((key) => before.has(key))) return before;
  const places = keys.map((id, index) => {
    const radius = 20 * Math.sqrt(index + 1);
    const onSpiral = {
      x: origin.x + radius * Math.cos(2.4 * index),
      y: origin.y + radius * Math.sin(2.4 * index),
    };
    const { x, y } = before.get(id) ?? onSpiral;
    return { id, x, y };
  });
  const links = [...known.edges.values()].map(({ source, target }) => ({ source, target }));
  const idOf = (/** @type {object} */ place) => /** @type {Place} */ (place).id;
  const simulation = forceSimulation(places)
    .stop()
    .alpha(before.size ? 0.4 : 1)
    .force("links", forceLink(links).id(idOf).distance(80))
    .force("apart", forceManyBody().strength(-420))
    .force("x", forceX().strength(0.13 / aspect))
    .force("y", forceY().strength(0.13 * aspect))
    // Nodes untangle only while they may pass through each other.
    .tick(before.size ? 0 : STEPS / 2);
  const room = forceCollide((place) =>
    known.nodes.get(idOf(place))?.kind === "name" ? NAME_RADIUS : ENTRY_RADIUS,
  );
  simulation.force("room", room.iterations(2)).tick(STEPS);
  return new Map(places.map((place) => [place.id, place]));
}
