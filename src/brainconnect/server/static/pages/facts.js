// The Facts page: all that the reader's scopes hold, with no query.

import { AddButton } from "../adding/add-button.js";
import { callOperation } from "../common/api.js";
import { changes } from "../common/changes.js";
import { Callout, EmptyState, LoadingOrError } from "../common/components.js";
import { formatCount, formatNumber } from "../common/format.js";
import { useLoad, useRerenderOn, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { useAddress } from "../common/router.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { ActionBar } from "../facts/action-bar.js";
import { BriefDialog } from "../facts/brief.js";
import { FactRow } from "../facts/fact-row.js";
import { Filters, NO_FILTER } from "../facts/filters.js";
import { SelectPage, useSelection } from "../facts/selection.js";

/**
 * Shows the filters and one page of facts. The URL holds the filters, the order and the page.
 * @param {PageProps} props
 */
export function FactsPage({ session }) {
  useTitle("Facts");
  useRerenderOn(changes);
  const [address, setAddress] = useAddress({ ...NO_FILTER, sort: "newest", page: "1", brief: "" });
  const { sort, page, brief, ...where } = address;
  const pageNumber = Math.max(1, Number.parseInt(page, 10) || 1);
  const view = JSON.stringify([where, sort, pageNumber]);
  const loaded = useLoad(async () => {
    const reply = await callOperation("browse", { where, sort, page: pageNumber, client: "ui" });
    return { view, ...reply };
  }, [view, changes.count]);
  const listing = loaded.value;
  // The last view's rows stay while the next load, and must not be taken for them.
  const isCurrent = listing?.view === view;
  const selection = useSelection(where);
  useScrollPlace(isCurrent);

  /** @param {Partial<typeof address>} values */
  const narrow = (values) => setAddress({ ...values, page: "1" });
  const isFiltered = Object.values(where).some(Boolean);
  const isWaiting = where.state === "waiting";
  const maySelect = session.reviews && !isWaiting;
  const noun = isWaiting ? "proposal" : "fact";

  function renderListing() {
    if (!listing)
      return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
    if (!listing.total) return html`<${NoFacts} isFiltered=${isFiltered} isWaiting=${isWaiting} />`;
    return html`<section class="facts" aria-label="Facts" aria-busy=${loaded.isLoading}
      inert=${!isCurrent}>
      <header>
        ${maySelect && html`<${SelectPage} listing=${listing} selection=${selection} />`}
        <p class="muted" role="status">
          ${formatCount(listing.total, noun)}${isWaiting && " of yours, waiting for a reviewer"}
        </p>
      </header>
      <ul>
        ${listing.facts.map(
          (fact) =>
            html`<${FactRow}
              key=${fact.id}
              fact=${fact}
              selection=${maySelect ? selection : undefined}
              onFilter=${narrow}
            />`,
        )}
      </ul>
      ${
        listing.withheld > 0 &&
        html`<${Callout} tone="warn">
          The safety scan holds back ${formatCount(listing.withheld, noun)} of this page.
        <//>`
      }
      <${Pager} listing=${listing} onGo=${(/** @type {number} */ to) => setAddress({ page: `${to}` })} />
    </section>`;
  }

  return html`<div class="page facts-page">
    <header class="title">
      <h1>Facts</h1>
      <div class="buttons">
        <button onClick=${() => setAddress({ brief: where.scope || session.scope })}>
          Agent's brief
        </button>
        <${AddButton} session=${session} scope=${where.scope || undefined} />
      </div>
    </header>
    <${Filters} where=${where} sort=${sort} onChange=${narrow} />
    ${renderListing()}
    ${listing && isCurrent && html`<${ActionBar} listing=${listing} selection=${selection} />`}
    ${
      brief &&
      html`<${BriefDialog}
        scope=${brief}
        budget=${session.start_budget}
        onScope=${(/** @type {string} */ scope) => setAddress({ brief: scope }, { replace: true })}
        onClose=${() => setAddress({ brief: "" }, { replace: true })}
      />`
    }
  </div>`;
}

/**
 * Says that there is nothing to list, and why.
 * @param {{isFiltered: boolean, isWaiting: boolean}} props
 */
function NoFacts({ isFiltered, isWaiting }) {
  if (isWaiting) {
    return html`<${EmptyState} icon="facts" title="No waiting proposal matches">
      <p>Your own proposals are listed here until a reviewer decides on them.</p>
    <//>`;
  }
  return html`<${EmptyState} icon="facts" title=${isFiltered ? "No fact matches" : "No facts yet"}>
    <p>A proposal is listed here once a reviewer has promoted it.</p>
  <//>`;
}

/**
 * The buttons that turn the pages, if there are several.
 * @param {{listing: Api["FactPage"], onGo: (page: number) => void}} props
 */
function Pager({ listing: { page, pages }, onGo }) {
  if (pages === 1) return null;
  return html`<footer>
    <button disabled=${page === 1} onClick=${() => onGo(page - 1)}>Previous</button>
    <span class="muted">Page ${formatNumber(page)} of ${formatNumber(pages)}</span>
    <button disabled=${page === pages} onClick=${() => onGo(page + 1)}>Next</button>
  </footer>`;
}
