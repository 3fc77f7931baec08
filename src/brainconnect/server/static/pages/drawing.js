// Draws a neighbourhood. The list beside it does all the same for a keyboard or a screen reader.

import { clipped } from "../common/format.js";
import { html } from "../common/html.js";
import { Kind } from "../common/parts.js";
import { select, zoom, zoomIdentity } from "../vendor/d3.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { layOut } from "./layout.js";

/** @typedef {import("./layout.js").Place} Place */
/** @typedef {import("./neighbourhood.js").Node} Node */

const LINE_CHARACTERS = 19;
const LINES = new RegExp(`\\S.{0,${LINE_CHARACTERS - 1}}(?= |$)|\\S{${LINE_CHARACTERS}}`, "gu");
const MARGIN = 65;
const CLOSEST_FIT = 1.2;
const SMALLEST_LEGIBLE = 0.7;
const NODE_RADIUS = 12;

/** @param {string} label */
function twoLines(label) {
  const [first, ...rest] = clipped(label, 3 * LINE_CHARACTERS).match(LINES) ?? [];
  return rest.length ? [first, clipped(rest.join(" "), LINE_CHARACTERS)] : [first];
}

/**
 * @param {{known: import("./neighbourhood.js").Neighbourhood, chosen?: string,
 *   onChoose: (key: string) => void}} props
 */
export function Drawing({ known, chosen, onChoose }) {
  const frame = useRef(/** @type {SVGSVGElement | null} */ (null));
  const [places, setPlaces] = useState(() => /** @type {Map<string, Place>} */ (new Map()));
  const [view] = useState(() =>
    zoom()
      .scaleExtent([0.15, 2.5])
      .clickDistance(4)
      .on("zoom", ({ transform }) =>
        frame.current?.firstElementChild?.setAttribute("transform", transform),
      ),
  );
  const svg = () => select(/** @type {Element} */ (frame.current));
  const size = () => frame.current?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);

  const next = known.around(chosen).map(({ node }) => node.key);
  const near = new Set([
    chosen,
    ...next,
    ...next.flatMap((key) => known.around(key).map(({ node }) => node.key)),
  ]);
  const isFar = (/** @type {string[]} */ ...keys) => chosen && !keys.every((key) => near.has(key));

  /** @param {Place[]} shown */
  function fit(shown, farthest = 0) {
    const [xs, ys] = [shown.map(({ x }) => x), shown.map(({ y }) => y)];
    const [left, right, top, bottom] = [
      Math.min(...xs),
      Math.max(...xs),
      Math.min(...ys),
      Math.max(...ys),
    ];
    const { width, height } = size();
    const scale = Math.min(
      CLOSEST_FIT,
      width / (right - left + 2 * MARGIN),
      height / (bottom - top + 2 * MARGIN),
    );
    const centred = zoomIdentity.translate(width / 2, height / 2).scale(Math.max(scale, farthest));
    view.transform(
      svg(),
      centred.translate(-(left + right) / 2, -(top + bottom) / 2 - NODE_RADIUS),
    );
  }

  useLayoutEffect(() => void svg().call(view).on("dblclick.zoom", null), []);
  useLayoutEffect(() => {
    const { width, height } = size();
    const laid = layOut(known, places, places.get(chosen ?? "") ?? { x: 0, y: 0 }, width / height);
    setPlaces(laid);
    fit(
      [...laid.values()].filter(({ id }) => known.nodes.has(id) && !isFar(id)),
      SMALLEST_LEGIBLE,
    );
  }, [known, chosen]);

  const kinds = new Set([...known.nodes.values()].map((node) => node.kind));
  const standings = new Set([...known.edges.values()].flatMap((edge) => edge.standing ?? []));
  return html`<div class="drawing">
    <svg class="canvas" ref=${frame} role="img" aria-label="A drawing of what is listed after it">
      <g>
        ${[...known.edges].map(
          ([key, { source, relation, target, standing }]) =>
            html`<${Edge}
              key=${key}
              from=${places.get(source)}
              to=${places.get(target)}
              style="${standing ?? relation} ${isFar(source, target) ? "far" : ""}"
            />`,
        )}
        ${[...known.nodes].map(
          ([key, node]) =>
            html`<${Dot}
              key=${key}
              node=${node}
              at=${places.get(key)}
              onChoose=${onChoose}
              style=${key === chosen ? "chosen" : isFar(key) ? "far" : ""}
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
      <button class="small" aria-label="Zoom in" onClick=${() => view.scaleBy(svg(), 1.4)}>
        +
      </button>
      <button class="small" aria-label="Zoom out" onClick=${() => view.scaleBy(svg(), 0.7)}>
        −
      </button>
      <button class="small" onClick=${() => fit([...places.values()])}>Fit</button>
    </div>
    <p class="meta legend">
      ${[...kinds].map((kind) => html`<${Kind} key=${kind} kind=${kind} />`)}
      <span class="kind hollow">not trusted</span>
      ${["mentions", "supersedes", "contradicts", ...standings].map(
        (name) => html`<span class="line ${name}">${name}</span>`,
      )}
    </p>
  </div>`;
}

/** @param {{from?: Place, to?: Place, style: string}} props */
function Edge({ from, to, style }) {
  if (!from || !to || from === to) return null;
  const [across, down] = [to.x - from.x, to.y - from.y];
  const short = NODE_RADIUS / Math.hypot(across, down);
  return html`<line
    class="edge ${style}"
    x1=${from.x}
    y1=${from.y}
    x2=${to.x - short * across}
    y2=${to.y - short * down}
  />`;
}

/** The end of a path says more than its start. @param {Node} node */
function shortLabel({ label, concept }) {
  if (concept?.origin !== "derived") return label;
  const last = concept.path === label ? (label.match(/[^/]+\/?$/)?.[0] ?? label) : label;
  return last.length > LINE_CHARACTERS ? last.replace(/\.(?=[^.]*$)/, " .") : last;
}

/** @param {{node: Node, at?: Place, style: string, onChoose: (key: string) => void}} props */
function Dot({ node, at, style, onChoose }) {
  if (!at) return null;
  const { key, kind, label, entry } = node;
  const shape = kind === "code" ? "M-6-6h12v12h-12z" : "M0-9l9 9-9 9-9-9z";
  return html`<g
    class="node ${style} ${entry?.trusted === false ? "untrusted" : ""}"
    data-kind=${kind}
    transform="translate(${at.x} ${at.y})"
    onClick=${() => onChoose(key)}
  >
    <title>${clipped(label, 300)}</title>
    <circle class="halo" r="15" />
    ${entry ? html`<circle class="dot" r="7" />` : html`<path class="dot" d=${shape} />`}
    ${twoLines(shortLabel(node)).map((line, index) => html`<text y=${27 + 14 * index}>${line}</text>`)}
  </g>`;
}
