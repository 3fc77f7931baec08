// The user's walk through the graph, which is kept in the URL. What is drawn follows from it.

import { errorMessage, isRefusal } from "../common/api.js";
import { useLoad } from "../common/hooks.js";
import { useAddress } from "../common/router.js";
import { useState } from "../vendor/libraries.js";
import { entityKey, Subgraph } from "./subgraph.js";

/** @typedef {import("./subgraph.js").GraphNode} GraphNode */

const STEP_ENTRIES = 12;
// What was opened before these many steps leaves the drawing, so that the URL stays short.
const MAX_STEPS = 8;
// No name has a line end in it.
const STEP_SEPARATOR = "\n";
const NO_NODE = "none";

/**
 * Returns how a node is written in the URL. That is its key, except that a name keeps its case.
 * @param {GraphNode} node
 */
const stepTo = ({ key, kind, concept, label }) =>
  kind === "name" ? `name:${concept?.id ?? label}` : key;

/**
 * Returns the entry or the name that a step goes to.
 * @param {string} step
 */
function parseStep(step) {
  const [, type, entity] = step.match(/^(name|code):(.*)$/) ?? [];
  if (!type) return { key: step, start: { ref: step } };
  return { key: type === "name" ? entityKey(entity) : step, start: { entity } };
}

/**
 * Returns the first graph with all that is near the nodes of the walk, and the selected node.
 * @param {Api["Graph"]} initialGraph
 * @param {string | undefined} initialKey The node that is selected before the first step.
 * @param {(args: Arguments<"graph">) => Promise<Api["Graph"]>} fetchGraph
 */
export function useWalk(initialGraph, initialKey, fetchGraph) {
  const [address, setAddress] = useAddress({ walk: "", selected: "" });
  const steps = address.walk.split(STEP_SEPARATOR).filter(Boolean).slice(-MAX_STEPS);
  const [graphsByStep] = useState(() => /** @type {Map<string, Api["Graph"]>} */ (new Map()));
  const lastStep = steps.at(-1);

  /** @param {string} step */
  async function fetchStep(step) {
    if (graphsByStep.has(step)) return;
    graphsByStep.set(step, await fetchGraph({ ...parseStep(step).start, limit: STEP_ENTRIES }));
  }
  const [initialSubgraph] = useState(() => new Subgraph().merge(initialGraph));
  const loaded = useLoad(async () => {
    // An earlier step may lead to a fact that has gone since, or that a link's reader may not see.
    const last = (await Promise.allSettled(steps.map(fetchStep))).at(-1);
    const graphs = steps.flatMap((step) => graphsByStep.get(step) ?? []);
    return {
      subgraph: graphs.reduce((merged, graph) => merged.merge(graph), initialSubgraph),
      error: last?.status === "rejected" ? errorMessage(last.reason) : undefined,
      isRefused: last?.status === "rejected" && isRefusal(last.reason),
    };
  }, [steps]);
  const subgraph = loaded.value?.subgraph ?? initialSubgraph;

  /**
   * Selects a node, and fetches what is near it. Undefined selects none.
   * @param {string | undefined} key
   */
  function select(key) {
    const node = subgraph.nodes.get(key ?? "");
    if (!node) return setAddress({ selected: NO_NODE });
    const step = stepTo(node);
    const walk = [...steps.filter((other) => other !== step), step].slice(-MAX_STEPS);
    setAddress({ walk: walk.join(STEP_SEPARATOR), selected: "" });
  }

  const selectedKey = lastStep ? parseStep(lastStep).key : initialKey;
  return {
    isLoading: loaded.isLoading,
    error: loaded.value?.error,
    isRefused: loaded.value?.isRefused,
    retry: loaded.retry,
    subgraph,
    select,
    node: address.selected === NO_NODE ? undefined : subgraph.nodes.get(selectedKey ?? ""),
    /** Where to start from to see all that is near the last step, if that has more than is shown. */
    startOfMore:
      lastStep && graphsByStep.get(lastStep)?.next_offset ? parseStep(lastStep).start : undefined,
  };
}
