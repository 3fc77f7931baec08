// The part of the graph that has been fetched.

/**
 * @typedef {{key: string, label: string, kind: string, entry?: Api["Item"],
 *   concept?: Api["Concept"]}} Node
 */
/** @typedef {{source: string, relation: string, target: string, standing?: string}} Edge */

// Past this, a drawing is slow to lay out and too dense to read.
const MOST_NODES = 160;

/** @param {string} name */
export const entityKey = (name) => `name:${name.toLowerCase()}`;

/** An asserted concept and a name in a text are one node. @param {Api["Concept"]} concept */
export const conceptKey = ({ id, origin }) => (origin === "derived" ? `code:${id}` : entityKey(id));

/** @param {{origin: string, trusted: boolean}} part */
export const standingOf = ({ origin, trusted }) =>
  origin === "derived" ? origin : trusted ? "trusted" : "untrusted";

/** @type {(concept: Api["Concept"]) => Node} */
const conceptNode = (concept) => ({
  key: conceptKey(concept),
  label: concept.name,
  kind: concept.origin === "derived" ? "code" : "name",
  concept,
});

export class Neighbourhood {
  /** @type {Map<string, Node>} */
  nodes = new Map();
  /** @type {Map<string, Edge>} */
  edges = new Map();

  /**
   * A copy that has `graph` too. What was fetched longest ago makes room.
   * @param {Api["Graph"]} graph
   */
  with(graph) {
    const concepts = graph.concepts ?? [];
    const keys = new Map(concepts.map((concept) => [concept.id, conceptKey(concept)]));
    const keyOf = (/** @type {string} */ id) => keys.get(id) ?? "";
    const added = [
      ...graph.entities.map(
        (name) =>
          this.nodes.get(entityKey(name)) ?? { key: entityKey(name), label: name, kind: "name" },
      ),
      ...concepts.map(conceptNode),
      ...graph.entries.map((entry) => ({
        key: entry.id,
        label: entry.text,
        kind: entry.kind,
        entry,
      })),
    ];
    const kept = [...this.nodes.values()].filter(
      ({ key }) => !added.some((node) => node.key === key),
    );
    const edges = [
      ...graph.links.map((link) => {
        if (link.relation === "about")
          return { ...link, relation: "mentions", target: keyOf(link.target) };
        return link.relation === "mentions" ? { ...link, target: entityKey(link.target) } : link;
      }),
      ...(graph.edges ?? []).map((edge) => ({
        source: keyOf(edge.source),
        relation: edge.relation,
        target: keyOf(edge.target),
        standing: standingOf(edge),
      })),
    ];
    const next = new Neighbourhood();
    next.nodes = new Map([...kept, ...added].slice(-MOST_NODES).map((node) => [node.key, node]));
    next.edges = new Map(
      [...this.edges.values(), ...edges]
        .filter(({ source, target }) => next.nodes.has(source) && next.nodes.has(target))
        .map((/** @type {Edge} */ edge) => [
          `${edge.source} ${edge.relation} ${edge.target} ${edge.standing}`,
          edge,
        ]),
    );
    return next;
  }

  /** @param {string | undefined} key */
  around(key) {
    return [...this.edges.values()].flatMap(({ source, relation, target, standing }) => {
      const node = this.nodes.get(source === key ? target : target === key ? source : "");
      return node ? [{ node, relation, standing, isSource: source === key }] : [];
    });
  }
}
