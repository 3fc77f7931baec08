// The part of the graph that has been fetched.

/**
 * An entry, a concept, or a name that occurs in a text.
 * @typedef {{key: string, label: string, kind: string, entry?: Api["Item"],
 *   concept?: Api["Concept"]}} GraphNode
 */
/**
 * An edge between two node keys. Only one between concepts has a `trustLevel`.
 * @typedef {{source: string, relation: string, target: string, trustLevel?: string}} GraphEdge
 */
/**
 * The node at the other end of an edge.
 * @typedef {{node: GraphNode, relation: string, isOutgoing: boolean,
 *   trustLevel?: string}} Neighbour
 */

// Past this, a drawing is slow to lay out and too dense to read.
const MAX_NODES = 160;

/**
 * Returns the key of a name's node.
 * @param {string} name
 */
export const entityKey = (name) => `name:${name.toLowerCase()}`;

/**
 * Returns the key of a concept's node.
 * An asserted concept and a name in a text are one node.
 * @param {Api["Concept"]} concept
 */
export const conceptKey = ({ id, origin }) => (origin === "derived" ? `code:${id}` : entityKey(id));

/** Nodes and edges by key. It never changes: `merge` returns a new one. */
export class Subgraph {
  /** @type {Map<string, GraphNode>} */
  nodes = new Map();
  /** @type {Map<string, GraphEdge>} */
  edges = new Map();

  /**
   * Returns a copy that also has `graph`. The nodes that were fetched longest ago make room.
   * @param {Api["Graph"]} graph
   */
  merge(graph) {
    const newNodes = [
      ...graph.entities.map((name) => this.nodes.get(entityKey(name)) ?? nameNode(name)),
      ...(graph.concepts ?? []).map(conceptNode),
      ...graph.entries.map(entryNode),
    ];
    const newKeys = new Set(newNodes.map((node) => node.key));
    const oldNodes = [...this.nodes.values()].filter((node) => !newKeys.has(node.key));

    const merged = new Subgraph();
    for (const node of [...oldNodes, ...newNodes].slice(-MAX_NODES))
      merged.nodes.set(node.key, node);
    for (const edge of [...this.edges.values(), ...readEdges(graph)]) {
      const { source, relation, target, trustLevel } = edge;
      if (merged.nodes.has(source) && merged.nodes.has(target)) {
        merged.edges.set(`${source} ${relation} ${target} ${trustLevel}`, edge);
      }
    }
    return merged;
  }

  /**
   * Returns the node at the other end of each of a node's edges.
   * @param {string} key
   * @returns {Neighbour[]}
   */
  neighboursOf(key) {
    const neighbours = [];
    for (const { source, relation, target, trustLevel } of this.edges.values()) {
      if (source !== key && target !== key) continue;
      const isOutgoing = source === key;
      const node = this.nodes.get(isOutgoing ? target : source);
      if (node) neighbours.push({ node, relation, isOutgoing, trustLevel });
    }
    return neighbours;
  }
}

/**
 * Returns the node for a name that occurs in a text.
 * @type {(name: string) => GraphNode}
 */
const nameNode = (name) => ({ key: entityKey(name), label: name, kind: "name" });

/**
 * Returns the node for a concept.
 * @type {(concept: Api["Concept"]) => GraphNode}
 */
const conceptNode = (concept) => ({
  key: conceptKey(concept),
  label: concept.name,
  kind: concept.origin === "derived" ? "code" : "name",
  concept,
});

/**
 * Returns the node for an entry.
 * @type {(entry: Api["Item"]) => GraphNode}
 */
const entryNode = (entry) => ({ key: entry.id, label: ownWords(entry), kind: entry.kind, entry });

/**
 * Returns an entry's text without the headings that it shares with its document's other passages.
 * @param {Api["Item"]} entry
 */
function ownWords({ text, sources = [] }) {
  const heading = sources.find(({ title }) => title && text.startsWith(`${title}: `))?.title;
  return heading ? text.slice(`${heading}: `.length) : text;
}

/**
 * Returns the links of a reply's entries and the edges of its concepts, as edges between node keys.
 * @param {Api["Graph"]} graph
 * @returns {GraphEdge[]}
 */
function readEdges(graph) {
  const concepts = graph.concepts ?? [];
  const keysById = new Map(concepts.map((concept) => [concept.id, conceptKey(concept)]));
  const keyOf = (/** @type {string} */ conceptId) => keysById.get(conceptId) ?? "";
  const entryEdges = graph.links.map((link) => {
    if (link.relation === "about")
      return { ...link, relation: "mentions", target: keyOf(link.target) };
    if (link.relation === "mentions") return { ...link, target: entityKey(link.target) };
    return link;
  });
  const conceptEdges = (graph.edges ?? []).map((edge) => ({
    source: keyOf(edge.source),
    relation: edge.relation,
    target: keyOf(edge.target),
    trustLevel: trustLevelOf(edge),
  }));
  return [...entryEdges, ...conceptEdges];
}

/**
 * Returns "derived" for an edge that was read from code, and otherwise "trusted" or "untrusted".
 * @param {{origin: string, trusted: boolean}} edge
 */
function trustLevelOf({ origin, trusted }) {
  if (origin === "derived") return "derived";
  return trusted ? "trusted" : "untrusted";
}
