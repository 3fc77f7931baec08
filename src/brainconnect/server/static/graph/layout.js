// Positions the nodes of a subgraph with a force simulation.

import {
  forceCollide,
  forceLink,
  forceManyBody,
  forceSimulation,
  forceX,
  forceY,
} from "../vendor/d3.js";

/** @typedef {{id: string, x: number, y: number}} Position */

const SIMULATION_STEPS = 200;
// Room for a node's label.
const ENTRY_RADIUS = 58;
const NAME_RADIUS = 36;
// Turning by this many radians for each new node spreads them evenly over a spiral.
const GOLDEN_ANGLE = 2.4;

/**
 * Returns a position for each node, by key.
 * A node that has a position starts from it, so that the picture stays familiar as it grows.
 * @param {import("./subgraph.js").Subgraph} subgraph
 * @param {Map<string, Position>} previous
 * @param {{x: number, y: number}} origin Where new nodes come from.
 * @param {number} aspect The frame's width over its height.
 */
export function layOutNodes(subgraph, previous, origin, aspect) {
  const keys = [...subgraph.nodes.keys()];
  if (keys.every((key) => previous.has(key))) return previous;
  const positions = keys.map((id, index) => {
    const radius = 20 * Math.sqrt(index + 1);
    const onSpiral = {
      x: origin.x + radius * Math.cos(GOLDEN_ANGLE * index),
      y: origin.y + radius * Math.sin(GOLDEN_ANGLE * index),
    };
    const { x, y } = previous.get(id) ?? onSpiral;
    return { id, x, y };
  });
  const links = [...subgraph.edges.values()].map(({ source, target }) => ({ source, target }));
  const idOf = (/** @type {object} */ position) => /** @type {Position} */ (position).id;
  const simulation = forceSimulation(positions)
    .stop()
    .alpha(previous.size ? 0.4 : 1)
    .force("links", forceLink(links).id(idOf).distance(80))
    .force("repulsion", forceManyBody().strength(-420))
    .force("x", forceX().strength(0.13 / aspect))
    .force("y", forceY().strength(0.13 * aspect))
    // Nodes untangle only while they may pass through each other.
    .tick(previous.size ? 0 : SIMULATION_STEPS / 2);
  const collision = forceCollide((position) =>
    subgraph.nodes.get(idOf(position))?.kind === "name" ? NAME_RADIUS : ENTRY_RADIUS,
  );
  simulation.force("collision", collision.iterations(2)).tick(SIMULATION_STEPS);
  return new Map(positions.map((position) => [position.id, position]));
}
