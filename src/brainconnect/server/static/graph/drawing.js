// Draws a subgraph as SVG. The list beside it does all the same for a keyboard or a screen reader.

import { KindLabel } from "../common/entry-labels.js";
import { truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { select, zoom, zoomIdentity } from "../vendor/d3.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { layOutNodes } from "./layout.js";

/** @typedef {import("./layout.js").Position} Position */
/** @typedef {import("./subgraph.js").GraphNode} GraphNode */
/** @typedef {import("./subgraph.js").Subgraph} Subgraph */

const LINE_CHARACTERS = 19;
// Matches one line of a label: as many whole words as fit, or a piece of a longer word.
const LABEL_LINE = new RegExp(
  `\\S.{0,${LINE_CHARACTERS - 1}}(?= |$)|\\S{${LINE_CHARACTERS}}`,
  "gu",
);
const MARGIN = 65;
const MAX_FIT_SCALE = 1.2;
const MIN_LEGIBLE_SCALE = 0.7;
const NODE_RADIUS = 12;
/** @type {Record<string, string>} */
const LINE_LABELS = {
  derived: "read from code",
  trusted: "says a fact",
  untrusted: "not trusted",
};
const SQUARE_PATH = "M-6-6h12v12h-12z";
const DIAMOND_PATH = "M0-9l9 9-9 9-9-9z";

/**
 * Draws the nodes and edges, with zoom and a legend. What is far from the selected node is dimmed.
 * @param {{subgraph: Subgraph, selectedKey?: string, onSelect: (key: string) => void}} props
 */
export function GraphDrawing({ subgraph, selectedKey, onSelect }) {
  const svg = useRef(/** @type {SVGSVGElement | null} */ (null));
  const [positions, setPositions] = useState(
    () => /** @type {Map<string, Position>} */ (new Map()),
  );
  const [zoomBehaviour] = useState(() =>
    zoom()
      .scaleExtent([0.15, 2.5])
      .clickDistance(4)
      .on("zoom", ({ transform }) =>
        svg.current?.firstElementChild?.setAttribute("transform", transform),
      ),
  );
  const selectSvg = () => select(/** @type {Element} */ (svg.current));
  const measureSvg = () => svg.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
  const zoomBy = (/** @type {number} */ factor) => zoomBehaviour.scaleBy(selectSvg(), factor);
  /** @param {Position[]} targets */
  const zoomToFit = (targets, minScale = 0) =>
    zoomBehaviour.transform(selectSvg(), fitTransform(targets, measureSvg(), minScale));

  const nearKeys = selectedKey ? keysWithinTwoEdges(subgraph, selectedKey) : null;
  const isDimmed = (/** @type {string} */ key) => nearKeys !== null && !nearKeys.has(key);

  useLayoutEffect(() => {
    selectSvg().call(zoomBehaviour).on("dblclick.zoom", null);
  }, []);
  useLayoutEffect(() => {
    const { width, height } = measureSvg();
    const origin = positions.get(selectedKey ?? "") ?? { x: 0, y: 0 };
    const newPositions = layOutNodes(subgraph, positions, origin, width / height);
    setPositions(newPositions);
    const inFocus = [...newPositions.values()].filter(
      ({ id }) => subgraph.nodes.has(id) && !isDimmed(id),
    );
    zoomToFit(inFocus, MIN_LEGIBLE_SCALE);
  }, [subgraph, selectedKey]);

  return html`<div class="drawing">
    <svg class="canvas" ref=${svg} role="img" aria-label="A drawing of what is listed after it">
      <g>
        ${[...subgraph.edges].map(
          ([key, { source, relation, target, trustLevel }]) =>
            html`<${EdgeLine}
              key=${key}
              from=${positions.get(source)}
              to=${positions.get(target)}
              kind=${trustLevel ?? relation}
              isDimmed=${isDimmed(source) || isDimmed(target)}
            />`,
        )}
        ${[...subgraph.nodes].map(
          ([key, node]) =>
            html`<${NodeShape}
              key=${key}
              node=${node}
              position=${positions.get(key)}
              isSelected=${key === selectedKey}
              isDimmed=${isDimmed(key)}
              onSelect=${onSelect}
            />`,
        )}
      </g>
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX="7"
        refY="4"
        markerWidth="5"
        markerHeight="5"
        orient="auto"
      >
        <path d="M0 0l8 4-8 4z" />
      </marker>
    </svg>
    <div class="buttons zoom">
      <button class="small" aria-label="Zoom in" onClick=${() => zoomBy(1.4)}>+</button>
      <button class="small" aria-label="Zoom out" onClick=${() => zoomBy(0.7)}>−</button>
      <button class="small" onClick=${() => zoomToFit([...positions.values()])}>Fit</button>
    </div>
    <${Legend} subgraph=${subgraph} />
  </div>`;
}

/**
 * Returns the keys of a node, of its neighbours and of their neighbours.
 * @param {Subgraph} subgraph
 * @param {string} key
 */
function keysWithinTwoEdges(subgraph, key) {
  const keys = new Set([key]);
  for (const first of subgraph.neighboursOf(key)) {
    keys.add(first.node.key);
    for (const second of subgraph.neighboursOf(first.node.key)) keys.add(second.node.key);
  }
  return keys;
}

/**
 * Returns the zoom transform that centres some positions in a frame, and fits them if it may.
 * @param {Position[]} positions
 * @param {DOMRect} frame
 * @param {number} minScale It never zooms out further than this.
 */
function fitTransform(positions, { width, height }, minScale) {
  const xs = positions.map(({ x }) => x);
  const ys = positions.map(({ y }) => y);
  const [left, right] = [Math.min(...xs), Math.max(...xs)];
  const [top, bottom] = [Math.min(...ys), Math.max(...ys)];
  const scale = Math.min(
    MAX_FIT_SCALE,
    width / (right - left + 2 * MARGIN),
    height / (bottom - top + 2 * MARGIN),
  );
  return zoomIdentity
    .translate(width / 2, height / 2)
    .scale(Math.max(scale, minScale))
    .translate(-(left + right) / 2, -(top + bottom) / 2 - NODE_RADIUS);
}

/**
 * Explains the colours and lines that the drawing uses.
 * @param {{subgraph: Subgraph}} props
 */
function Legend({ subgraph }) {
  const kinds = new Set([...subgraph.nodes.values()].map((node) => node.kind));
  const trustLevels = new Set(
    [...subgraph.edges.values()].flatMap((edge) => edge.trustLevel ?? []),
  );
  return html`<p class="meta legend">
    ${[...kinds].map((kind) => html`<${KindLabel} key=${kind} kind=${kind} />`)}
    <span class="kind legend-untrusted">not relied on</span>
    ${["mentions", "supersedes", "contradicts", ...trustLevels].map(
      (name) => html`<span class="legend-line ${name}">${LINE_LABELS[name] ?? name}</span>`,
    )}
  </p>`;
}

/**
 * Draws an edge. It stops short of its target, so that the arrowhead shows.
 * @param {{from?: Position, to?: Position, kind: string, isDimmed: boolean}} props
 */
function EdgeLine({ from, to, kind, isDimmed }) {
  if (!from || !to || from === to) return null;
  const dx = to.x - from.x;
  const dy = to.y - from.y;
  const gapFraction = NODE_RADIUS / Math.hypot(dx, dy);
  return html`<line
    class="edge ${kind} ${isDimmed ? "dimmed" : ""}"
    x1=${from.x}
    y1=${from.y}
    x2=${to.x - gapFraction * dx}
    y2=${to.y - gapFraction * dy}
  />`;
}

/**
 * Draws a node above its label: a circle for an entry, a square for code, a diamond for a name.
 * @param {{node: GraphNode, position?: Position, isSelected: boolean, isDimmed: boolean,
 *   onSelect: (key: string) => void}} props
 */
function NodeShape({ node, position, isSelected, isDimmed, onSelect }) {
  if (!position) return null;
  const { key, kind, label, entry } = node;
  const classes = ["node"];
  if (isSelected) classes.push("selected-node");
  if (isDimmed) classes.push("dimmed");
  if (entry && !(entry.trusted && entry.validity === "current")) classes.push("untrusted");
  const path = kind === "code" ? SQUARE_PATH : DIAMOND_PATH;
  const labelLines = wrapLabel(shortLabel(node));
  return html`<g
    class=${classes.join(" ")}
    data-kind=${kind}
    transform="translate(${position.x} ${position.y})"
    onClick=${() => onSelect(key)}
  >
    <title>${truncate(label, 300)}</title>
    <circle class="halo" r="15" />
    ${entry ? html`<circle class="dot" r="7" />` : html`<path class="dot" d=${path} />`}
    ${labelLines.map((line, index) => html`<text y=${27 + 14 * index}>${line}</text>`)}
  </g>`;
}

/**
 * Returns the label to draw for a node. Of a file's path it keeps the end, which says the most.
 * @param {GraphNode} node
 */
function shortLabel({ label, concept }) {
  if (concept?.origin !== "derived") return label;
  const lastSegment = label.match(/[^/]+\/?$/)?.[0] ?? label;
  const name = concept.path === label ? lastSegment : label;
  // A space before the last dot lets a long name wrap there.
  return name.length > LINE_CHARACTERS ? name.replace(/\.(?=[^.]*$)/, " .") : name;
}

/**
 * Wraps a label onto at most two lines.
 * @param {string} label
 */
function wrapLabel(label) {
  const [first, ...rest] = truncate(label, 3 * LINE_CHARACTERS).match(LABEL_LINE) ?? [];
  return rest.length ? [first, truncate(rest.join(" "), LINE_CHARACTERS)] : [first];
}
