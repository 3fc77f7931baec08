// One of the reader's own conversations, opened at a turn; or a hand-off.

import { callOperation } from "../common/api.js";
import { LoadingOrError } from "../common/components.js";
import { formatCount } from "../common/format.js";
import { useLoad } from "../common/hooks.js";
import { html } from "../common/html.js";
import { Icon } from "../common/icons.js";
import { useEffect, useRef } from "../vendor/libraries.js";
import { formatTime, groupByDay } from "./days.js";

const TURNS_ON_EACH_SIDE = 40;
const SPEAKER = /^(User|Assistant|Tool): /;

/**
 * Shows the turns around the one with this id, with links to the rest.
 * @param {{id: string, urlWith: (changes: {open: string}) => string}} props
 */
export function Conversation({ id, urlWith }) {
  const { value, error, isRefused, retry } = useLoad(
    () => callOperation("history_turns", { ref: id, around: TURNS_ON_EACH_SIDE, whole: true }),
    [id],
  );
  const page = useRef(/** @type {HTMLElement | null} */ (null));
  useEffect(() => {
    page.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
  }, [value]);

  const { turns = [], earlier = 0, later = 0 } = value ?? {};
  /** @type {(count: number, noun: string, turn?: Api["HistoryTurn"]) => View} */
  const linkToMore = (count, noun, turn) =>
    count > 0 &&
    turn &&
    html`<a class="button" href=${urlWith({ open: turn.id })}>${formatCount(count, noun)}</a>`;
  const isHandOff = turns.length === 1 && !SPEAKER.test(turns[0].text);
  return html`<div class="page history" ref=${page}>
    <header class="title conversation-title">
      <a class="button" href=${urlWith({ open: "" })}><${Icon} name="back" />History</a>
      <h1>${isHandOff ? "Hand-off" : "Conversation"}</h1>
    </header>
    ${!value && html`<${LoadingOrError} error=${error} isRefused=${isRefused} onRetry=${retry} />`}
    ${linkToMore(earlier, "earlier turn", turns[0])}
    ${groupByDay(turns).map(
      ([day, ofDay]) =>
        html`<section key=${day} class="day">
          <h2>${day}</h2>
          <ol class="stack">
            ${ofDay.map((turn) => html`<${Turn} key=${turn.id} turn=${turn} isOpened=${turn.id === id} />`)}
          </ol>
        </section>`,
    )}
    ${linkToMore(later, "later turn", turns.at(-1))}
  </div>`;
}

/**
 * Shows a turn under its speaker's name.
 * @param {{turn: Api["HistoryTurn"], isOpened: boolean}} props
 */
function Turn({ turn: { at, text }, isOpened }) {
  const speaker = text.match(SPEAKER)?.[1];
  return html`<li class="box turn" data-speaker=${speaker} aria-current=${isOpened || undefined}>
    <p class="meta">
      ${speaker && html`<span class="strong">${speaker === "User" ? "You" : speaker}</span>`}
      <time datetime=${at}>${formatTime(at)}</time>
    </p>
    <p class="text" dir="auto">${text.replace(SPEAKER, "")}</p>
  </li>`;
}
