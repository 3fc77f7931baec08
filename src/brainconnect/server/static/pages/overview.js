// The overview page: figures on the queue, the trusted facts, the proposers and recall.

import { callOperation } from "../common/api.js";
import { changes } from "../common/changes.js";
import { LoadingOrError, Meter } from "../common/components.js";
import { ProposerName } from "../common/entry-labels.js";
import { formatCount, formatDay, formatNumber, formatTimeAgo, truncate } from "../common/format.js";
import { useLoad, useRefreshCount, useRerenderOn, useTitle } from "../common/hooks.js";
import { html } from "../common/html.js";
import { entryUrl, pageUrl, useAddress } from "../common/router.js";
import { useScrollPlace } from "../common/scroll-place.js";
import { reviewSession } from "../review/session.js";
import { useState } from "../vendor/libraries.js";

const PERIOD_DAYS = [30, 90, 365];
const LINE_CHARACTERS = 140;
const REFRESH_MILLISECONDS = 15_000;

/** Loads the figures for the chosen period, and shows them as tiles and panels. */
export function OverviewPage() {
  useTitle("Overview");
  useRerenderOn(reviewSession);
  useRerenderOn(changes);
  const [address, setAddress] = useAddress({ days: "90" });
  const days = PERIOD_DAYS.find((period) => String(period) === address.days) ?? 90;
  const refreshCount = useRefreshCount(REFRESH_MILLISECONDS);
  const loaded = useLoad(
    () => callOperation("overview", { days }),
    [days, refreshCount, changes.count],
  );
  const figures = loaded.value;
  useScrollPlace(Boolean(figures));
  if (!figures)
    return html`<${LoadingOrError} error=${loaded.error} isRefused=${loaded.isRefused} onRetry=${loaded.retry} />`;
  const hasTrustedFacts = Boolean(figures.trusted.at(-1)?.trusted);

  return html`<div class="page wide" aria-busy=${figures.trusted.length !== days}>
    <header><h1>Overview</h1></header>
    <${SummaryTiles} figures=${figures} />
    <div class="columns">
      <section class="panel">
        <header>
          <h2>Trusted facts over time</h2>
          <div class="buttons" role="group" aria-label="Period">
            ${PERIOD_DAYS.map(
              (periodDays) =>
                html`<button
                  class="small"
                  aria-pressed=${periodDays === days}
                  onClick=${() => setAddress({ days: String(periodDays) }, { replace: true })}
                >
                  ${periodDays} days
                </button>`,
            )}
          </div>
        </header>
        <${TrustedChart} days=${figures.trusted} />
      </section>
      <section class="panel">
        <h2>Age of the queue</h2>
        <${QueueAges} bands=${figures.waiting} total=${figures.pending} />
      </section>
    </div>
    <section class="panel">
      <h2>Proposals by agent</h2>
      <${ProposerTable} rows=${figures.proposers} />
    </section>
    <div class="columns even">
      <section class="panel">
        <h2>Most recalled</h2>
        <${RecallCounts} uses=${figures.most_recalled}>
          No agent has recalled anything yet. Connect one with <code>brainconnect mcp info</code>.
        <//>
      </section>
      <section class="panel">
        <h2>Never recalled, oldest first</h2>
        <${RecallCounts} uses=${figures.never_recalled}>
          ${
            hasTrustedFacts
              ? "Every promoted fact has been used."
              : "Facts that you promote are listed here until an agent uses them."
          }
        <//>
      </section>
    </div>
  </div>`;
}

/**
 * Shows the four headline figures.
 * @param {{figures: Result<"overview">}} props
 */
function SummaryTiles({ figures }) {
  const dailyCounts = figures.trusted.map((day) => day.trusted);
  const trustedNow = dailyCounts.at(-1) ?? 0;
  const gain = trustedNow - dailyCounts[0];
  const sign = gain < 0 ? "−" : "+";
  const trend = `${sign}${formatNumber(Math.abs(gain))} in ${dailyCounts.length} days`;
  const oldest = figures.oldest_pending_at;
  return html`<div class="tiles">
    <${Tile}
      label="Waiting for review"
      value=${figures.pending}
      remark=${oldest ? `oldest: ${formatTimeAgo(oldest)}` : "all reviewed"}
      page="inbox"
    />
    <${Tile}
      label="To settle"
      value=${reviewSession.disputes.size}
      remark="contradictions and reports"
      page="disputes"
    />
    <${Tile} label="Trusted" value=${trustedNow} remark=${trend} page="facts" />
    <${Tile}
      label="Never recalled"
      value=${figures.never_recalled_count}
      remark="promoted, and not yet used"
    />
  </div>`;
}

/**
 * Shows one figure. With `page`, it is a link to that page.
 * @param {{label: string, value: number, remark: string, page?: string}} props
 */
function Tile({ label, value, remark, page }) {
  const content = html`<span>${label}</span>
    <strong>${formatNumber(value)}</strong>
    <span class="muted">${remark}</span>`;
  if (!page) return html`<div class="panel tile">${content}</div>`;
  return html`<a class="panel tile" href=${pageUrl(page)}>${content}</a>`;
}

/**
 * Returns a round, even top for a chart's axis, so that the middle line has a whole number too.
 * @param {number} highest
 */
function roundAxisTop(highest) {
  const digits = String(highest).length;
  const step = 2 * 10 ** Math.max(0, digits - 2);
  return Math.max(2, Math.ceil(highest / step) * step);
}

/**
 * Draws the number of trusted facts by day, and gives the figure for the day under the pointer.
 * @param {{days: Api["Day"][]}} props
 */
function TrustedChart({ days }) {
  const [hovered, setHovered] = useState(/** @type {Api["Day"] | undefined} */ (undefined));
  const top = roundAxisTop(Math.max(...days.map((day) => day.trusted)));
  const [first, last] = [days[0], days[days.length - 1]];
  const points = days
    .map((day, index) => `${(100 * index) / (days.length - 1)},${100 - (100 * day.trusted) / top}`)
    .join(" ");
  /** @param {PointerEvent & {currentTarget: Element}} event */
  function trackPointer({ currentTarget, clientX }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    setHovered(days[Math.round(((clientX - left) / width) * (days.length - 1))]);
  }
  const summary = `From ${first.trusted} on ${formatDay(first.day)} to ${last.trusted} today`;
  return html`<div class="chart">
    <div class="y-axis" aria-hidden="true">
      ${[top, top / 2, 0].map((value) => html`<span>${formatNumber(value)}</span>`)}
    </div>
    <svg
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      role="img"
      aria-label=${summary}
      onPointerMove=${trackPointer}
      onPointerLeave=${() => setHovered(undefined)}
    >
      <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
      <polygon points=${`0,100 ${points} 100,100`} />
      <polyline points=${points} />
    </svg>
    <div class="x-axis" aria-hidden="true">
      <span>${formatDay(first.day)}</span>
      <span class="strong">
        ${hovered && `${formatNumber(hovered.trusted)} on ${formatDay(hovered.day)}`}
      </span>
      <span>today</span>
    </div>
  </div>`;
}

/**
 * Shows how many proposals have waited for how long.
 * @param {{bands: Api["Waiting"][], total: number}} props
 */
function QueueAges({ bands, total }) {
  if (!total) return html`<p class="muted">Nothing waits. New proposals arrive in the inbox.</p>`;
  return html`<dl class="queue-ages">
    ${bands.map(
      ({ days, proposals }, index) =>
        html`<div>
          <dt>${formatAgeBand(bands[index - 1]?.days, days)}</dt>
          <dd>
            <${Meter} fraction=${proposals / total} /><span>${formatNumber(proposals)}</span>
          </dd>
        </div>`,
    )}
  </dl>`;
}

/**
 * Formats a range of ages. The first range has no start, and the last has no end.
 * @param {number | null | undefined} fromDays
 * @param {number | null | undefined} toDays
 */
function formatAgeBand(fromDays, toDays) {
  if (!fromDays) return `Under ${formatCount(toDays ?? 0, "day")}`;
  if (!toDays) return `Over ${fromDays} days`;
  return `${fromDays} to ${toDays} days`;
}

/**
 * Shows what became of each agent's proposals.
 * @param {{rows: Api["Proposer"][]}} props
 */
function ProposerTable({ rows }) {
  if (!rows.length) return html`<p class="muted">No agent has proposed anything yet.</p>`;
  return html`<table class="proposers">
    <thead>
      <tr>
        <th>Agent</th>
        <th>Promoted as proposed</th>
        ${["Promoted", "Reworded", "Rejected", "Waiting"].map(
          (name) => html`<th class="number">${name}</th>`,
        )}
      </tr>
    </thead>
    <tbody>
      ${rows.map(
        (row) =>
          html`<tr>
            <td><${ProposerName} who=${row} /></td>
            <td>
              ${
                row.acceptance === null
                  ? html`<span class="muted">none decided</span>`
                  : html`<span class="acceptance-rate">
                      <${Meter} fraction=${row.acceptance} />
                      <span>${Math.round(100 * row.acceptance)}%</span>
                    </span>`
              }
            </td>
            ${[row.promoted, row.reworded, row.rejected, row.pending].map(
              (count) => html`<td class="number">${formatNumber(count)}</td>`,
            )}
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/**
 * Lists facts with how often each was recalled, or shows `children` if there are none.
 * @param {{uses: Api["Use"][], children: View}} props
 */
function RecallCounts({ uses, children }) {
  if (!uses.length) return html`<p class="muted">${children}</p>`;
  return html`<ol class="recall-counts">
    ${uses.map(
      (use) =>
        html`<li key=${use.id}>
          <a href=${entryUrl(use.id)} dir="auto">${truncate(use.text, LINE_CHARACTERS)}</a>
          ${use.recalls > 0 && html`<span class="muted">${formatNumber(use.recalls)}×</span>`}
        </li>`,
    )}
  </ol>`;
}
