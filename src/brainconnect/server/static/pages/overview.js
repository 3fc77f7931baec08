import { call } from "../common/api.js";
import { ago, clipped, counted, day, number } from "../common/format.js";
import { html } from "../common/html.js";
import { Bar, Proposer, Unloaded } from "../common/parts.js";
import { address, entryAddress } from "../common/route.js";
import { useLoad, useTitle, useUpdates } from "../common/state.js";
import { sitting } from "../review/sitting.js";
import { useState } from "../vendor/libraries.js";

const SPANS_DAYS = [30, 90, 365];
const LINE_CHARACTERS = 140;

export function OverviewPage() {
  useTitle("Overview");
  useUpdates(sitting);
  const [days, setDays] = useState(90);
  const loaded = useLoad(() => call("overview", { days }), [days, sitting.changes]);
  const figures = loaded.value;
  if (!figures) return html`<${Unloaded} of=${loaded} />`;
  const trusted = figures.trusted.map((one) => one.trusted);
  const [now, gained] = [trusted.at(-1) ?? 0, (trusted.at(-1) ?? 0) - trusted[0]];
  const oldest = figures.oldest_pending_at;
  /** @type {(label: string, value: number, remark: string, page?: string) => View} */
  const tile = (label, value, remark, page) =>
    html`<${page ? "a" : "div"} class="panel tile" href=${page && address(page)}>
      <span>${label}</span><strong>${number(value)}</strong><span class="muted">${remark}</span>
    <//>`;

  return html`<div class="page wide" aria-busy=${loaded.isLoading}>
    <header><h1>Overview</h1></header>
    <div class="tiles">
      ${tile(
        "Waiting for review",
        figures.pending,
        oldest ? `oldest: ${ago(oldest)}` : "all reviewed",
        "inbox",
      )}
      ${tile("To settle", sitting.disputes.size, "contradictions and reports", "disputes")}
      ${tile(
        "Trusted",
        now,
        `${gained < 0 ? "−" : "+"}${number(Math.abs(gained))} in ${trusted.length} days`,
      )}
      ${tile("Never recalled", figures.never_recalled_count, "promoted, and not yet used")}
    </div>
    <div class="columns">
      <section class="panel">
        <header>
          <h2>Trusted facts over time</h2>
          <div class="buttons" role="group" aria-label="Period">
            ${SPANS_DAYS.map(
              (span) =>
                html`<button
                  class="small"
                  aria-pressed=${span === days}
                  onClick=${() => setDays(span)}
                >
                  ${span} days
                </button>`,
            )}
          </div>
        </header>
        <${Chart} days=${figures.trusted} />
      </section>
      <section class="panel">
        <h2>Age of the queue</h2>
        <${Ages} bands=${figures.waiting} total=${figures.pending} />
      </section>
    </div>
    <section class="panel">
      <h2>Proposals by agent</h2>
      <${Proposers} rows=${figures.proposers} />
    </section>
    <div class="columns even">
      <section class="panel">
        <h2>Most recalled</h2>
        <${Uses} uses=${figures.most_recalled}>
          No agent has recalled anything yet. Connect one with <code>brainconnect mcp info</code>.
        <//>
      </section>
      <section class="panel">
        <h2>Never recalled, oldest first</h2>
        <${Uses} uses=${figures.never_recalled}>
          ${
            now
              ? "Every promoted fact has been used."
              : "Facts that you promote are listed here until an agent uses them."
          }
        <//>
      </section>
    </div>
  </div>`;
}

/** @param {{days: Api["Day"][]}} props */
function Chart({ days }) {
  const [pointed, point] = useState(/** @type {Api["Day"] | undefined} */ (undefined));
  const most = Math.max(...days.map((one) => one.trusted));
  // A round, even top, so that the middle line has a whole number too.
  const step = 2 * 10 ** Math.max(0, String(most).length - 2);
  const top = Math.max(2, Math.ceil(most / step) * step);
  const [first, last] = [days[0], days[days.length - 1]];
  const line = days
    .map((one, index) => `${(100 * index) / (days.length - 1)},${100 - (100 * one.trusted) / top}`)
    .join(" ");
  /** @param {PointerEvent & {currentTarget: Element}} event */
  function follow({ currentTarget, clientX }) {
    const { left, width } = currentTarget.getBoundingClientRect();
    point(days[Math.round(((clientX - left) / width) * (days.length - 1))]);
  }
  const summary = `From ${first.trusted} on ${day(first.day)} to ${last.trusted} today`;
  return html`<div class="chart">
    <div class="scale" aria-hidden="true">
      ${[top, top / 2, 0].map((value) => html`<span>${number(value)}</span>`)}
    </div>
    <svg
      viewBox="0 0 100 100"
      preserveAspectRatio="none"
      role="img"
      aria-label=${summary}
      onPointerMove=${follow}
      onPointerLeave=${() => point(undefined)}
    >
      <path class="grid" d="M0 0H100M0 50H100M0 100H100" />
      <polygon points=${`0,100 ${line} 100,100`} />
      <polyline points=${line} />
    </svg>
    <div class="dates" aria-hidden="true">
      <span>${day(first.day)}</span>
      <span class="strong">${pointed && `${number(pointed.trusted)} on ${day(pointed.day)}`}</span>
      <span>today</span>
    </div>
  </div>`;
}

/** @param {{bands: Api["Waiting"][], total: number}} props */
function Ages({ bands, total }) {
  if (!total) return html`<p class="muted">Nothing waits. New proposals arrive in the inbox.</p>`;
  return html`<dl class="ages">
    ${bands.map(({ days, proposals }, index) => {
      const from = bands[index - 1]?.days;
      const label = !from
        ? `Under ${counted(days ?? 0, "day")}`
        : days
          ? `${from} to ${days} days`
          : `Over ${from} days`;
      return html`<div>
        <dt>${label}</dt>
        <dd><${Bar} share=${proposals / total} /><span>${number(proposals)}</span></dd>
      </div>`;
    })}
  </dl>`;
}

/** @param {{rows: Api["Proposer"][]}} props */
function Proposers({ rows }) {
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
            <td><${Proposer} who=${row} /></td>
            <td>
              ${
                row.acceptance === null
                  ? html`<span class="muted">none decided</span>`
                  : html`<span class="rate">
                      <${Bar} share=${row.acceptance} />
                      <span>${Math.round(100 * row.acceptance)}%</span>
                    </span>`
              }
            </td>
            ${[row.promoted, row.reworded, row.rejected, row.pending].map(
              (count) => html`<td class="number">${number(count)}</td>`,
            )}
          </tr>`,
      )}
    </tbody>
  </table>`;
}

/** @param {{uses: Api["Use"][], children: View}} props `children` is for an empty list. */
function Uses({ uses, children }) {
  if (!uses.length) return html`<p class="muted">${children}</p>`;
  return html`<ol class="uses">
    ${uses.map(
      (use) =>
        html`<li key=${use.id}>
          <a href=${entryAddress(use.id)} dir="auto">${clipped(use.text, LINE_CHARACTERS)}</a>
          ${use.recalls > 0 && html`<span class="muted">${number(use.recalls)}×</span>`}
        </li>`,
    )}
  </ol>`;
}
