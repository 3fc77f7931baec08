// The part of the graph that has been fetched.

/** @typedef {{key: string, label: string, kind: string, entry?: Api["Item"]}} Node */
/** @typedef {{source: string, relation: string, target: string}} Edge */

// Past this, a drawing is slow to lay out and too dense to read.
const MOST_NODES = 160;

/** @param {string} name */
export const entityKey = (name) => `name:${name.toLowerCase()}`;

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
    const added = [
      ...graph.entities.map((name) => ({ key: entityKey(name), label: name, kind: "name" })),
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
    const edges = graph.links.map((link) =>
      link.relation === "mentions" ? { ...link, target: entityKey(link.target) } : link,
    );
    const next = new Neighbourhood();
    next.nodes = new Map([...kept, ...added].slice(-MOST_NODES).map((node) => [node.key, node]));
    next.edges = new Map(
      [...this.edges.values(), ...edges]
        .filter(({ source, target }) => next.nodes.has(source) && next.nodes.has(target))
        .map((edge) => [`${edge.source} ${edge.relation} ${edge.target}`, edge]),
    );
    return next;
  }

  /** @param {string | undefined} key */
  around(key) {
    return [...this.edges.values()].flatMap(({ source, relation, target }) => {
      const node = this.nodes.get(source === key ? target : target === key ? source : "");
      return node ? [{ node, relation, isSource: source === key }] : [];
    });
  }
}
