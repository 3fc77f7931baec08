// The graph page: chooses where to start, and loads the first part of the graph.

import { callOperation } from "../common/api.js";
import { EmptyState, LoadingOrError, SelectField, submitHandler } from "../common/components.js";
import { useLoad, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { withoutCountingUse } from "../common/looking.js";
import { isEntryRef, navigate, pageUrl, parseEntryId, useAddress } from "../common/router.js";
import { GraphExplorer } from "../graph/explorer.js";
import { conceptKey, entityKey } from "../graph/subgraph.js";

const PAGE_ENTRIES = 24;

/**
 * Shows the form for a name and a scope, above one page of the graph around that name.
 * @param {PageProps} props
 */
export function GraphPage({ session }) {
  useTitle("Graph");
  const [address] = useAddress({ entry: "", entity: "", scope: "", page: "1" });
  const { entry, entity, scope } = address;
  const page = Math.max(1, Number.parseInt(address.page, 10) || 1);
  /** @param {Arguments<"graph">} args */
  const fetchGraph = (args) =>
    callOperation("graph", { scopes: scope || null, ...withoutCountingUse(session), ...args });
  const scopes = useLoad(() => callOperation("scopes"), []);
  const loaded = useLoad(
    () =>
      fetchGraph({
        ref: entry || null,
        entity: entity || null,
        limit: PAGE_ENTRIES,
        offset: (page - 1) * PAGE_ENTRIES,
      }),
    [entry, entity, scope, page],
  );
  const startFromName = submitHandler(({ name }) =>
    navigate("graph", { [isEntryRef(name) ? "entry" : "entity"]: name.trim(), scope }),
  );

  function renderGraph() {
    if (loaded.isLoading) return html`<${LoadingOrError} />`;
    const graph = loaded.value;
    if (!graph)
      return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
    if (!graph.entries.length && !graph.concepts)
      return html`<${EmptyGraph} entity=${entity} isFirstPage=${page === 1} />`;
    return html`<${GraphExplorer}
      initialGraph=${graph}
      initialKey=${startingNodeKey(graph, entity, entry)}
      session=${session}
      scope=${scope}
      fetchGraph=${fetchGraph}
      pager=${html`<${Pager} start=${{ entry, entity, scope }} page=${page} graph=${graph} />`}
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
          value=${scope}
          emptyLabel="all of yours"
          options=${Object.keys(scopes.value ?? {})}
          onChange=${(/** @type {string} */ scope) => navigate("graph", { entity, scope })}
        />
        <button>Show</button>
      </form>
    </header>
    ${renderGraph()}
  </div>`;
}

/**
 * Says that the graph has several pages, if it has, and links to the one before and the one after.
 * @param {{start: Record<string, string>, page: number, graph: Api["Graph"]}} props
 */
function Pager({ start, page, graph }) {
  if (page === 1 && !graph.next_offset) return null;
  /** @type {(label: string, to: number) => View} */
  const link = (label, to) =>
    html`<a class="button" href=${pageUrl("graph", { ...start, page: String(to) })}>${label}</a>`;
  return html`<div class="graph-pager">
    <span class="muted">Page ${page}${!graph.next_offset && ", the last"}</span>
    ${page > 1 && link("Previous", page - 1)} ${graph.next_offset && link("Next", page + 1)}
  </div>`;
}

/**
 * Returns the key of the node for the name or the entry that the URL asks for, if it asks for one.
 * @param {Api["Graph"]} graph
 * @param {string} entity
 * @param {string} ref
 */
function startingNodeKey(graph, entity, ref) {
  if (entity) {
    const center = graph.concepts?.find(({ id }) => id === graph.center);
    return center ? conceptKey(center) : entityKey(entity);
  }
  return ref ? `claim_${parseEntryId(ref)}` : undefined;
}

/**
 * Says that the page is past the last, that nothing has the name `entity`, or that all is empty.
 * @param {{entity: string, isFirstPage: boolean}} props
 */
function EmptyGraph({ entity, isFirstPage }) {
  if (!isFirstPage) {
    return html`<${EmptyState} icon="graph" title="There are not so many pages">
      <a href=${pageUrl("graph", { entity })}>Go to the first</a>
    <//>`;
  }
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
