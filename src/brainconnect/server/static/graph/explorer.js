// The drawing of the graph beside a pane for reading. Selecting a node fetches what is near it.

import { Badge, Callout } from "../common/components.js";
import { describeState, EntryState, RecalledItemMeta } from "../common/entry-labels.js";
import { capitalise, formatCount, truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { pageUrl } from "../common/router.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { useLayoutEffect, useRef } from "../vendor/libraries.js";
import { GraphDrawing } from "./drawing.js";
import { useWalk } from "./walk.js";

/** @typedef {import("./subgraph.js").GraphNode} GraphNode */

const LINE_CHARACTERS = 90;
/** @type {Record<string, {outgoing: string, incoming: string}>} */
const RELATION_HEADINGS = {
  supersedes: { outgoing: "Supersedes", incoming: "Superseded by" },
  contradicts: { outgoing: "Contradicts", incoming: "Contradicts" },
  mentions: { outgoing: "Mentions", incoming: "Mentioned in" },
  CALLS: { outgoing: "Calls", incoming: "Called by" },
  CONTAINS: { outgoing: "Contains", incoming: "Part of" },
  DEFINED_IN: { outgoing: "Defined in", incoming: "Defines" },
  DEPENDS_ON: { outgoing: "Depends on", incoming: "Needed by" },
  IMPLEMENTS: { outgoing: "Implements", incoming: "Implemented by" },
};

/**
 * Shows a page of the graph, which grows as the user selects nodes.
 * @param {{initialGraph: Api["Graph"], initialKey?: string, session: Session, scope: string,
 *   pager: View, fetchGraph: (args: Arguments<"graph">) => Promise<Api["Graph"]>}} props
 */
export function GraphExplorer({ initialGraph, initialKey, session, scope, pager, fetchGraph }) {
  const walk = useWalk(initialGraph, initialKey, fetchGraph);
  const { subgraph, node, select: selectNode, startOfMore } = walk;
  const readingPane = useRef(/** @type {HTMLElement | null} */ (null));
  useScrollPlace(!walk.isLoading, ".reader");

  // The button that was pressed is gone, and a keyboard should go on from the new text.
  useLayoutEffect(() => {
    if (document.activeElement === document.body)
      readingPane.current?.focus({ preventScroll: true });
  }, [node?.key]);

  /** @param {GraphNode} node */
  function renderSelectedNode(node) {
    const neighboursByHeading = Map.groupBy(subgraph.neighboursOf(node.key), relationHeading);
    return html`<button class="small" onClick=${() => selectNode(undefined)}>
        All that is shown
      </button>
      ${
        node.entry
          ? html`<p class="text lead" dir="auto">${node.entry.text}</p>
              <${RecalledItemMeta} item=${node.entry} session=${session} />`
          : html`<h2 class="statement" dir="auto">${node.label}</h2>`
      }
      ${node.concept && html`<${ConceptDetails} concept=${node.concept} />`}
      ${[...neighboursByHeading].map(
        ([heading, neighbours]) =>
          html`<h2>${heading}</h2>
            <${NodeButtons} nodes=${neighbours.map(({ node }) => node)} onSelect=${selectNode} />`,
      )}
      ${
        startOfMore &&
        html`<a
          class="button"
          href=${pageUrl("graph", { entry: startOfMore.ref, entity: startOfMore.entity, scope })}
        >
          There is more: start from here
        </a>`
      }`;
  }

  function renderAllNodes() {
    const nodes = [...subgraph.nodes.values()];
    const names = nodes.filter(({ entry }) => !entry);
    const entries = nodes.filter(({ entry }) => entry);
    return html`<p class="muted">
        ${initialGraph.truncated ? "This is a part of the ledger. " : ""}
        Choose a fact or a name to read it and to see what is near it.
      </p>
      ${
        names.length > 0 &&
        html`<h2>${formatCount(names.length, "name")}</h2>
          <${NodeButtons} nodes=${names} onSelect=${selectNode} />`
      }
      <h2>${formatCount(entries.length, "fact")}</h2>
      <${NodeButtons} nodes=${entries} onSelect=${selectNode} />`;
  }

  return html`<div class="explorer">
    <${GraphDrawing} subgraph=${subgraph} selectedKey=${node?.key} onSelect=${selectNode} />
    <section
      class="reader"
      ref=${readingPane}
      tabindex="0"
      aria-label=${node ? "The chosen node" : "What the graph shows"}
    >
      ${(!node || node.key === initialKey) && pager}
      ${
        walk.error &&
        html`<${Callout} tone="warn">
          <p role="alert">${walk.error}</p>
          ${!walk.isRefused && html`<button class="small" onClick=${walk.retry}>Try again</button>`}
        <//>`
      }
      ${node ? renderSelectedNode(node) : renderAllNodes()}
    </section>
  </div>`;
}

/**
 * Lists nodes as buttons that select them. An entry that is not simply trusted shows its state.
 * @param {{nodes: GraphNode[], onSelect: (key: string) => void}} props
 */
function NodeButtons({ nodes, onSelect }) {
  return html`<ul class="links">
    ${nodes.map(
      ({ key, kind, label, concept, entry }) =>
        html`<li key=${key}>
          <button class="kind" data-kind=${kind} onClick=${() => onSelect(key)}>
            <bdi>
              ${truncate(label, LINE_CHARACTERS)}
              ${
                entry &&
                describeState(entry).tone !== "good" &&
                html` <${EntryState} isBrief entry=${entry} />`
              }
              ${
                concept?.path &&
                concept.path !== label &&
                html`<small class="muted">${concept.path}</small>`
              }
            </bdi>
          </button>
        </li>`,
    )}
  </ul>`;
}

/**
 * Shows a concept's types and scope, and for code its location and documentation.
 * @param {{concept: Api["Concept"]}} props
 */
function ConceptDetails({ concept: { origin, types, untrusted_types, path, line, scope, doc } }) {
  return html`<p class="meta">
      ${origin === "derived" && html`<${Badge} tone="plain">Read from code<//>`}
      ${types.map(
        (type) =>
          html`<bdi>${type}${untrusted_types?.includes(type) ? " (not trusted)" : ""}</bdi>`,
      )}
      <bdi class="scope">${scope}</bdi>
    </p>
    ${path && html`<p class="code-location"><bdi>${line ? `${path}:${line}` : path}</bdi></p>`}
    ${doc && html`<p class="text doc" dir="auto">${doc}</p>`}`;
}

/**
 * Returns the heading under which a neighbour of the selected node is listed.
 * @param {import("./subgraph.js").Neighbour} neighbour
 */
function relationHeading({ relation, isOutgoing, trustLevel }) {
  const words = relation.toLowerCase().replaceAll("_", " ");
  const { outgoing, incoming } = RELATION_HEADINGS[relation] ?? {
    outgoing: capitalise(words),
    incoming: `… ${words} this`,
  };
  const heading = isOutgoing ? outgoing : incoming;
  if (trustLevel === "trusted") return `${heading} (says a fact)`;
  return trustLevel === "untrusted" ? `${heading} (not trusted)` : heading;
}
