// What surrounds every page: navigation, the theme, help and notices.

import { loginKind, logOut, messageOf } from "./common/api.js";
import { number } from "./common/format.js";
import { html } from "./common/html.js";
import { Brand, Icon } from "./common/icons.js";
import { useKeys } from "./common/keys.js";
import { Notices, warn } from "./common/notices.js";
import { address, currentRoute, go } from "./common/route.js";
import { preferences, useUpdates } from "./common/state.js";
import { Help } from "./help.js";
import { EntryPage } from "./pages/entry.js";
import { GraphPage } from "./pages/graph.js";
import { OverviewPage } from "./pages/overview.js";
import { SearchPage } from "./pages/search.js";
import { DisputesPage, InboxPage } from "./review/queue.js";
import { sitting } from "./review/sitting.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

/** @type {Record<string, {view: unknown, label?: string, key?: string, forAll?: boolean}>} */
const PAGES = {
  inbox: { view: InboxPage, label: "Inbox", key: "i" },
  disputes: { view: DisputesPage, label: "To settle", key: "t" },
  search: { view: SearchPage, label: "Search", key: "s", forAll: true },
  graph: { view: GraphPage, label: "Graph", key: "g", forAll: true },
  overview: { view: OverviewPage, label: "Overview", key: "o" },
  entry: { view: EntryPage },
};

document.documentElement.dataset.theme = preferences.get("theme") ?? "";

function switchTheme() {
  const isSystemDark = matchMedia("(prefers-color-scheme: dark)").matches;
  // Switching back follows the system again.
  const theme = document.documentElement.dataset.theme ? "" : isSystemDark ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  preferences.set("theme", theme);
}

/** @param {Session} session */
function pagesFor(session) {
  if (loginKind === "viewer") return ["graph"];
  return Object.keys(PAGES).filter((name) => session.reviews || PAGES[name].forAll);
}

/** @param {{session: Session}} props */
export function Shell({ session }) {
  useUpdates(window, "hashchange");
  const [isHelping, setHelping] = useState(false);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const offered = pagesFor(session);
  const { page, id, query } = currentRoute();
  const name = offered.includes(page) ? page : offered[0];
  const listed = offered.filter((one) => PAGES[one].label);

  useEffect(() => (session.reviews ? sitting.begin() : undefined), [session]);
  useLayoutEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [name, id]);
  useKeys({
    ...Object.fromEntries(listed.map((one) => [`g ${PAGES[one].key}`, () => go(one)])),
    "/": () => go("search"),
    "?": () => setHelping(true),
    ...(session.reviews && { u: () => sitting.undo() }),
  });

  const leave = () =>
    logOut().then(
      () => location.reload(),
      (error) => warn(messageOf(error)),
    );
  /** @type {(icon: string, label: string, act: () => void) => View} */
  const tool = (icon, label, act) =>
    html`<button class="quiet ${icon}" aria-label=${label} title=${label} onClick=${act}>
      <${Icon} name=${icon} />
    </button>`;

  return html`<div class="shell ${loginKind}">
    <header class="side">
      <button class="skip" onClick=${() => main.current?.focus()}>Skip to the page</button>
      <${Brand} />
      ${listed.length > 1 && html`<${Navigation} names=${listed} current=${name} />`}
      <div class="tools">
        <p class="who">
          <bdi class="strong">${session.name}</bdi>
          <span>
            ${loginKind === "viewer" ? "read-only" : session.reviews ? "reviewer" : session.role}
          </span>
        </p>
        ${tool("theme", "Switch between light and dark", switchTheme)}
        ${loginKind !== "viewer" && tool("keys", "Keyboard shortcuts", () => setHelping(true))}
        ${loginKind !== "viewer" && tool("leave", "Log out", leave)}
      </div>
    </header>
    <main ref=${main} tabindex="-1" key=${`${name}/${id}`}>
      <${PAGES[name].view} session=${session} id=${id} query=${query} />
    </main>
    <${Notices} />
    ${isHelping && html`<${Help} onClose=${() => setHelping(false)} />`}
  </div>`;
}

/** @param {{names: string[], current: string}} props */
function Navigation({ names, current }) {
  useUpdates(sitting);
  return html`<nav aria-label="Pages">
    ${names.map((name) => {
      const waiting = sitting.piles.find((pile) => pile.page === name)?.size;
      return html`<a href=${address(name)} aria-current=${name === current ? "page" : undefined}>
        <${Icon} name=${name} />
        <span>${PAGES[name].label}</span>
        ${waiting ? html`<span class="count">${number(waiting)}</span>` : null}
      </a>`;
    })}
  </nav>`;
}
