// The drawing of the graph beside a pane for reading. Selecting a node fetches what is near it.

import { errorMessage } from "../common/api.js";
import { Badge } from "../common/components.js";
import { RecalledItemMeta } from "../common/entry-labels.js";
import { formatCount, truncate } from "../common/format.js";
import { html } from "../common/html.js";
import { showWarning } from "../common/notices.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { GraphDrawing } from "./drawing.js";
import { Subgraph } from "./subgraph.js";

/** @typedef {import("./subgraph.js").GraphNode} GraphNode */

// A node first expands by this many entries. "Show more" doubles that, up to the maximum.
const EXPAND_ENTRIES = 12;
const MAX_EXPAND_ENTRIES = 96;
const LINE_CHARACTERS = 90;
/** @type {Record<string, {outgoing: string, incoming: string}>} */
const RELATION_HEADINGS = {
  supersedes: { outgoing: "Supersedes", incoming: "Superseded by" },
  contradicts: { outgoing: "Contradicts", incoming: "Contradicts" },
  mentions: { outgoing: "Mentions", incoming: "Mentioned in" },
};

/**
 * Shows a part of the graph, which grows as the user selects nodes.
 * @param {{initialGraph: Api["Graph"], initialKey?: string, session: Session,
 *   fetchGraph: (args: Arguments<"graph">) => Promise<Api["Graph"]>}} props
 */
export function GraphExplorer({ initialGraph, initialKey, session, fetchGraph }) {
  const [subgraph, setSubgraph] = useState(() => new Subgraph().merge(initialGraph));
  const [selectedKey, setSelectedKey] = useState(initialKey);
  // By node key: how many entries were last fetched around it, and whether more can be.
  const [expansions, setExpansions] = useState(
    /** @type {Record<string, {limit: number, hasMore: boolean}>} */ ({}),
  );
  const readingPane = useRef(/** @type {HTMLElement | null} */ (null));
  const node = subgraph.nodes.get(selectedKey ?? "");

  /**
   * Fetches what is near a node, and adds it to the subgraph.
   * @param {GraphNode} node
   */
  async function expandNode({ key, entry, concept, label }, limit = EXPAND_ENTRIES) {
    try {
      const graph = await fetchGraph(
        entry ? { limit, ref: entry.id } : { limit, entity: concept?.id ?? label },
      );
      const hasMore = graph.truncated && limit < MAX_EXPAND_ENTRIES;
      setSubgraph((old) => old.merge(graph));
      setExpansions((old) => ({ ...old, [key]: { limit, hasMore } }));
    } catch (error) {
      showWarning(errorMessage(error));
    }
  }

  /**
   * Selects a node and expands it. Undefined selects none.
   * @param {string | undefined} key
   */
  function selectNode(key) {
    setSelectedKey(key);
    const clicked = subgraph.nodes.get(key ?? "");
    if (clicked) expandNode(clicked, expansions[clicked.key]?.limit);
  }

  // The button that was pressed is gone, and a keyboard should go on from the new text.
  useLayoutEffect(() => {
    readingPane.current?.scrollTo(0, 0);
    if (document.activeElement === document.body)
      readingPane.current?.focus({ preventScroll: true });
  }, [selectedKey]);

  /** @param {GraphNode} node */
  function renderSelectedNode(node) {
    const neighboursByHeading = Map.groupBy(subgraph.neighboursOf(node.key), relationHeading);
    return html`<button class="small" onClick=${() => selectNode(undefined)}>
        All that is shown
      </button>
      ${
        node.entry
          ? html`<p class="text lead" dir="auto">${node.label}</p>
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
        expansions[node.key]?.hasMore &&
        html`<button onClick=${() => expandNode(node, 2 * expansions[node.key].limit)}>
          Show more
        </button>`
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
      <h2>${formatCount(entries.length, "entry", "entries")}</h2>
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
      ${node ? renderSelectedNode(node) : renderAllNodes()}
    </section>
  </div>`;
}

/**
 * Lists nodes as buttons that select them.
 * @param {{nodes: GraphNode[], onSelect: (key: string) => void}} props
 */
function NodeButtons({ nodes, onSelect }) {
  return html`<ul class="links">
    ${nodes.map(
      ({ key, kind, label, concept }) =>
        html`<li key=${key}>
          <button class="kind" data-kind=${kind} onClick=${() => onSelect(key)}>
            <bdi>
              ${truncate(label, LINE_CHARACTERS)}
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
      ${origin === "derived" && html`<${Badge} tone="plain">Derived<//>`}
      ${types.map(
        (type) => html`<bdi>${type}${untrusted_types?.includes(type) ? " (untrusted)" : ""}</bdi>`,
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
  if (trustLevel) return `${relation} ${isOutgoing ? "to" : "from"} (${trustLevel})`;
  const { outgoing, incoming } = RELATION_HEADINGS[relation];
  return isOutgoing ? outgoing : incoming;
}
