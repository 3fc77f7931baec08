// Shows the brief that an agent's conversation in a repository would start with.

import { callOperation } from "../common/api.js";
import { changes } from "../common/changes.js";
import { LoadingOrError, SelectField } from "../common/components.js";
import { Dialog } from "../common/dialog.js";
import { formatCount } from "../common/format.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";

// The ledger logs what a client of this name is shown, but does not count it as use.
const LISTING_CLIENT = "listed:ui";

/**
 * Shows the brief of one scope as an agent gets it, and a menu of the other scopes.
 * @param {{scope: string, budget: Session["start_budget"], onScope: (scope: string) => void,
 *   onClose: () => void}} props
 */
export function BriefDialog({ scope, budget, onScope, onClose }) {
  const scopes = useLoad(() => callOperation("scopes"), []).value;
  const brief = useLoad(async () => {
    if (budget === 0) return { text: "" };
    const request = { scopes: [scope], budget: budget ?? undefined, client: LISTING_CLIENT };
    return callOperation("briefing", request);
  }, [scope, budget, changes.count]);
  const length =
    budget === null
      ? "the default length, since a server cannot read your start_budget"
      : `your start_budget of ${formatCount(budget, "token")}`;

  function renderBrief() {
    if (!brief.value || brief.isLoading)
      return html`<${LoadingOrError} error=${brief.error} isRefused=${brief.isRefused} onRetry=${brief.retry} />`;
    if (!brief.value.text) return html`<p>An agent would be told nothing there.</p>`;
    return html`<pre class="brief" dir="auto" tabindex="0">${brief.value.text}</pre>`;
  }

  return html`<${Dialog} title="What an agent is told at the start" onClose=${onClose}>
    <${SelectField}
      label="Working in"
      value=${scope}
      options=${["global", ...Object.keys(scopes ?? {})]}
      onChange=${onScope}
    />
    ${renderBrief()}
    <p class="muted">
      This is the brief for your own agents, at ${length}. A real one leaves out the
      instruction files that the agent has read itself. Looking does not count as use.
    </p>
  <//>`;
}
