// Explores the ledger one neighbourhood at a time.

import { call, messageOf } from "../common/api.js";
import { clipped, counted } from "../common/format.js";
import { html } from "../common/html.js";
import { warn } from "../common/notices.js";
import { AboutItem, Badge, Empty, Picker, submitting, Unloaded } from "../common/parts.js";
import { address, go } from "../common/route.js";
import { useLoad, useTitle } from "../common/state.js";
import { useLayoutEffect, useRef, useState } from "../vendor/libraries.js";
import { Drawing } from "./drawing.js";
import { conceptKey, entityKey, Neighbourhood } from "./neighbourhood.js";

/** @typedef {import("./neighbourhood.js").Node} Node */

const FIRST_ENTRIES = 24;
const MORE_ENTRIES = 12;
const LINE_CHARACTERS = 90;
/** @type {Record<string, [string, string]>} */
const RELATIONS = {
  supersedes: ["Supersedes", "Superseded by"],
  contradicts: ["Contradicts", "Contradicts"],
  mentions: ["Mentions", "Mentioned in"],
};

/** @param {{relation: string, isSource: boolean, standing?: string}} link */
function heading({ relation, isSource, standing }) {
  if (!standing) return RELATIONS[relation][isSource ? 0 : 1];
  return `${relation} ${isSource ? "to" : "from"} (${standing})`;
}

/** @param {string} name @param {Api["Graph"]} [found] */
function keyNamed(name, found) {
  const center = found?.concepts?.find(({ id }) => id === found.center);
  return center ? conceptKey(center) : entityKey(name);
}

/** @param {{concept: Api["Concept"]}} props */
function AboutConcept({ concept: { origin, types, untrusted_types, path, line, scope, doc } }) {
  return html`<p class="meta">
      ${origin === "derived" && html`<${Badge} tone="plain">Derived<//>`}
      ${types.map(
        (type) => html`<bdi>${type}${untrusted_types?.includes(type) ? " (untrusted)" : ""}</bdi>`,
      )}
      <bdi class="scope">${scope}</bdi>
    </p>
    ${path && html`<p class="place"><bdi>${line ? `${path}:${line}` : path}</bdi></p>`}
    ${doc && html`<p class="text doc" dir="auto">${doc}</p>`}`;
}

/** @param {PageProps} props */
export function GraphPage({ session, query }) {
  useTitle("Graph");
  const [ref, entity, scope] = ["entry", "entity", "scope"].map(
    (name) => query.get(name) || undefined,
  );
  /** @param {Arguments<"graph">} around */
  const fetchGraph = (around) =>
    call("graph", { scopes: scope, preview: session.reviews, client: "ui", ...around });
  const scopes = useLoad(() => call("scopes"), []);
  const start = useLoad(
    () => fetchGraph({ ref, entity, limit: FIRST_ENTRIES }),
    [ref, entity, scope],
  );
  const visit = (/** @type {Record<string, string>} */ to) => go("graph", { entity, scope, ...to });
  const focus = entity ? keyNamed(entity, start.value) : ref && start.value?.entries[0]?.id;

  return html`<div class="graph">
    <header>
      <h1>Graph</h1>
      <form class="fields" onSubmit=${submitting(({ name }) => visit({ entity: name.trim() }))}>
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
        <${Picker}
          label="Scope"
          value=${scope ?? ""}
          none="all"
          options=${Object.keys(scopes.value ?? {})}
          onPick=${(/** @type {string} */ scope) => visit({ scope })}
        />
        <button>Show</button>
      </form>
    </header>
    ${
      start.isLoading || !start.value
        ? html`<${Unloaded} of=${{ ...start, error: !start.isLoading && start.error }} />`
        : start.value.entries.length || start.value.concepts
          ? html`<${Explorer}
              start=${start.value}
              focus=${focus}
              session=${session}
              fetchGraph=${fetchGraph}
            />`
          : html`<${Empty}
              icon="graph"
              title=${entity ? "No fact or code has that name" : "Nothing to draw yet"}
            >
              <p>
                ${
                  entity
                    ? "Check the spelling and the scope."
                    : "Promoted facts and learned code appear here, tied together by the names in them."
                }
              </p>
              ${entity && html`<a href=${address("graph")}>Show the newest facts</a>`}
            <//>`
    }
  </div>`;
}

/**
 * @param {{start: Api["Graph"], focus?: string, session: Session,
 *   fetchGraph: (around: Arguments<"graph">) => Promise<Api["Graph"]>}} props
 */
function Explorer({ start, focus, session, fetchGraph }) {
  const [known, setKnown] = useState(() => new Neighbourhood().with(start));
  const [chosen, setChosen] = useState(focus);
  const [more, setMore] = useState(
    /** @type {Record<string, {limit: number, goesOn: boolean}>} */ ({}),
  );
  const reader = useRef(/** @type {HTMLElement | null} */ (null));
  const node = known.nodes.get(chosen ?? "");

  /** @param {Node} node */
  async function expand({ key, entry, concept, label }, limit = MORE_ENTRIES) {
    try {
      const found = await fetchGraph(
        entry ? { limit, ref: entry.id } : { limit, entity: concept?.id ?? label },
      );
      setKnown((old) => old.with(found));
      setMore((old) => ({
        ...old,
        [key]: { limit, goesOn: found.truncated && limit < 8 * MORE_ENTRIES },
      }));
    } catch (error) {
      warn(messageOf(error));
    }
  }

  /** @param {string | undefined} key */
  function choose(key) {
    setChosen(key);
    const clicked = known.nodes.get(key ?? "");
    if (clicked) expand(clicked, more[clicked.key]?.limit);
  }

  // The button that was pressed is gone, and a keyboard should go on from the new text.
  useLayoutEffect(() => {
    reader.current?.scrollTo(0, 0);
    if (document.activeElement === document.body) reader.current?.focus({ preventScroll: true });
  }, [chosen]);

  /** @type {(nodes: Node[]) => View} */
  const list = (nodes) =>
    html`<ul class="links">
      ${nodes.map(
        (one) =>
          html`<li key=${one.key}>
            <button class="kind" data-kind=${one.kind} onClick=${() => choose(one.key)}>
              <bdi>
                ${clipped(one.label, LINE_CHARACTERS)}
                ${
                  one.concept?.path &&
                  one.concept.path !== one.label &&
                  html`<small class="muted">${one.concept.path}</small>`
                }
              </bdi>
            </button>
          </li>`,
      )}
    </ul>`;
  const [names, entries] = [false, true].map((is) =>
    [...known.nodes.values()].filter((one) => Boolean(one.entry) === is),
  );
  const related = Map.groupBy(known.around(chosen), heading);

  return html`<div class="explorer">
    <${Drawing} known=${known} chosen=${node?.key} onChoose=${choose} />
    <section
      class="reader"
      ref=${reader}
      tabindex="0"
      aria-label=${node ? "The chosen node" : "What the graph shows"}
    >
      ${
        node
          ? html`<button class="small" onClick=${() => choose(undefined)}>All that is shown</button>
              ${
                node.entry
                  ? html`<p class="text lead" dir="auto">${node.label}</p>
                      <${AboutItem} item=${node.entry} session=${session} />`
                  : html`<h2 class="statement" dir="auto">${node.label}</h2>`
              }
              ${node.concept && html`<${AboutConcept} concept=${node.concept} />`}
              ${[...related].map(
                ([title, links]) =>
                  html`<h2>${title}</h2>
                    ${list(links.map((link) => link.node))}`,
              )}
              ${
                more[node.key]?.goesOn &&
                html`<button onClick=${() => expand(node, 2 * more[node.key].limit)}>
                  Show more
                </button>`
              }`
          : html`<p class="muted">
                ${start.truncated ? "This is a part of the ledger. " : ""}Choose a fact or a name to
                read it and to see what is near it.
              </p>
              ${
                names.length > 0 &&
                html`<h2>${counted(names.length, "name")}</h2>
                  ${list(names)}`
              }
              <h2>${counted(entries.length, "entry", "entries")}</h2>
              ${list(entries)}`
      }
    </section>
  </div>`;
}
