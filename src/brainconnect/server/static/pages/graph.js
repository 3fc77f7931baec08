// The graph page: chooses where to start, and loads the first part of the graph.

import { callOperation } from "../common/api.js";
import { EmptyState, LoadingOrError, SelectField, submitHandler } from "../common/components.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { navigate, pageUrl } from "../common/router.js";
import { GraphExplorer } from "../graph/explorer.js";
import { conceptKey, entityKey } from "../graph/subgraph.js";

const FIRST_ENTRIES = 24;

/**
 * Shows the form for a name and a scope, above the graph around that name.
 * @param {PageProps} props
 */
export function GraphPage({ session, query }) {
  useTitle("Graph");
  const ref = query.get("entry") || undefined;
  const entity = query.get("entity") || undefined;
  const scope = query.get("scope") || undefined;
  /** @param {Arguments<"graph">} args */
  const fetchGraph = (args) =>
    callOperation("graph", { scopes: scope, preview: session.reviews, client: "ui", ...args });
  const scopes = useLoad(() => callOperation("scopes"), []);
  const loaded = useLoad(
    () => fetchGraph({ ref, entity, limit: FIRST_ENTRIES }),
    [ref, entity, scope],
  );
  /** @param {Record<string, string>} changes */
  const changeQuery = (changes) => navigate("graph", { entity, scope, ...changes });
  const startFromName = submitHandler(({ name }) => changeQuery({ entity: name.trim() }));

  function renderGraph() {
    if (loaded.isLoading) return html`<${LoadingOrError} />`;
    const graph = loaded.value;
    if (!graph) return html`<${LoadingOrError} error=${loaded.error} onRetry=${loaded.retry} />`;
    if (!graph.entries.length && !graph.concepts) return html`<${EmptyGraph} entity=${entity} />`;
    return html`<${GraphExplorer}
      initialGraph=${graph}
      initialKey=${startingNodeKey(graph, entity, ref)}
      session=${session}
      fetchGraph=${fetchGraph}
    />`;
  }

  return html`<div class="graph">
    <header>
      <h1>Graph</h1>
      <form class="fields" onSubmit=${startFromName}>
        <label class="field">
          <span>Start from a name</span>
          <input
            name="name"
            type="search"
            placeholder="Redis"
            autocomplete="off"
            key=${entity}
            defaultValue=${entity}
          />
        </label>
        <${SelectField}
          label="Scope"
          value=${scope ?? ""}
          emptyLabel="all"
          options=${Object.keys(scopes.value ?? {})}
          onChange=${(/** @type {string} */ scope) => changeQuery({ scope })}
        />
        <button>Show</button>
      </form>
    </header>
    ${renderGraph()}
  </div>`;
}

/**
 * Returns the key of the node for the name or the entry that the URL asks for, if it asks for one.
 * @param {Api["Graph"]} graph
 * @param {string | undefined} entity
 * @param {string | undefined} ref
 */
function startingNodeKey(graph, entity, ref) {
  if (entity) {
    const center = graph.concepts?.find(({ id }) => id === graph.center);
    return center ? conceptKey(center) : entityKey(entity);
  }
  return ref ? graph.entries[0]?.id : undefined;
}

/**
 * Says that nothing has the name `entity`, or that the whole graph is empty.
 * @param {{entity?: string}} props
 */
function EmptyGraph({ entity }) {
  if (entity) {
    return html`<${EmptyState} icon="graph" title="No fact or code has that name">
      <p>Check the spelling and the scope.</p>
      <a href=${pageUrl("graph")}>Show the newest facts</a>
    <//>`;
  }
  return html`<${EmptyState} icon="graph" title="Nothing to draw yet">
    <p>Promoted facts and learned code appear here, tied together by the names in them.</p>
  <//>`;
}
