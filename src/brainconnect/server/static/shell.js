// The frame around every page: navigation, the toolbar, notices and the global shortcuts.

import { errorMessage, loginKind, logOut } from "./common/api.js";
import { changes } from "./common/changes.js";
import { formatNumber } from "./common/format.js";
import { useRerenderOn } from "./common/hooks.js";
import { html } from "./common/html.js";
import { Brand, Icon } from "./common/icons.js";
import { Notices, showWarning } from "./common/notices.js";
import { toggleTheme } from "./common/preferences.js";
import { currentRoute, navigate, pageUrl } from "./common/router.js";
import { SavingStatus } from "./common/saving-status.js";
import { useShortcuts } from "./common/shortcuts.js";
import { EntryPage } from "./pages/entry.js";
import { FactsPage } from "./pages/facts.js";
import { GraphPage } from "./pages/graph.js";
import { HistoryPage } from "./pages/history.js";
import { OverviewPage } from "./pages/overview.js";
import { DisputesPage, InboxPage } from "./pages/queue.js";
import { SearchPage } from "./pages/search.js";
import { OpenEditDialog } from "./review/dialogs.js";
import { reviewSession } from "./review/session.js";
import { ShortcutHelp } from "./shortcut-help.js";
import { useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";

const isReviewer = (/** @type {Session} */ session) => session.reviews;
// A history is what one's own agents have recorded, and this role records nothing.
const hasHistory = (/** @type {Session} */ session) => session.role !== "readonly";

/**
 * The pages by their name in the URL. One with a `label` is in the navigation, and `g` followed by
 * its `shortcut` opens it. One with `isFor` is only for the logins that it accepts.
 * @type {Record<string, {component: unknown, label?: string, shortcut?: string,
 *   isFor?: (session: Session) => boolean}>}
 */
const PAGES = {
  inbox: { component: InboxPage, label: "Inbox", shortcut: "i", isFor: isReviewer },
  disputes: { component: DisputesPage, label: "To settle", shortcut: "t", isFor: isReviewer },
  facts: { component: FactsPage, label: "Facts", shortcut: "f" },
  search: { component: SearchPage, label: "Search", shortcut: "s" },
  graph: { component: GraphPage, label: "Graph", shortcut: "g" },
  history: { component: HistoryPage, label: "History", shortcut: "h", isFor: hasHistory },
  overview: { component: OverviewPage, label: "Overview", shortcut: "o", isFor: isReviewer },
  entry: { component: EntryPage },
};

/**
 * Returns the names of the pages that this login may open. The first is its default.
 * @param {Session} session
 */
function allowedPages(session) {
  if (loginKind === "viewer") return ["graph"];
  return Object.keys(PAGES).filter((name) => PAGES[name].isFor?.(session) ?? true);
}

/**
 * Renders the page that the URL names, inside the frame.
 * @param {{session: Session}} props
 */
export function Shell({ session }) {
  useRerenderOn(window, "hashchange");
  const [isHelpOpen, setHelpOpen] = useState(false);
  const main = useRef(/** @type {HTMLElement | null} */ (null));
  const allowed = allowedPages(session);
  const { page, id, query } = currentRoute();
  const pageName = allowed.includes(page) ? page : allowed[0];
  const navigationPages = allowed.filter((name) => PAGES[name].label);
  const openHelp = () => setHelpOpen(true);

  useLayoutEffect(() => changes.resume(), []);
  useEffect(() => (session.reviews ? reviewSession.startPolling() : undefined), [session]);
  useLayoutEffect(() => {
    if (!main.current?.contains(document.activeElement)) main.current?.focus();
  }, [pageName, id]);
  useLayoutEffect(() => {
    if (!page || page === pageName) return;
    const reason = Object.hasOwn(PAGES, page) ? "Your role cannot open" : "There is no page at";
    showWarning(`${reason} that link, so this is ${PAGES[pageName].label} instead.`);
    location.replace(pageUrl(pageName));
  }, [page]);

  /** @type {import("./common/shortcuts.js").Bindings} */
  const shortcuts = { "/": () => navigate("search"), "?": openHelp };
  for (const name of navigationPages) shortcuts[`g ${PAGES[name].shortcut}`] = () => navigate(name);
  if (session.reviews) shortcuts.u = () => changes.undoOneMore();
  useShortcuts(shortcuts);

  return html`<div class="shell ${loginKind}">
    <header class="sidebar">
      <button class="skip-link" onClick=${() => main.current?.focus()}>Skip to the page</button>
      <${Brand} />
      ${
        navigationPages.length > 1 &&
        html`<${Navigation} names=${navigationPages} current=${pageName} />`
      }
      <${Toolbar} session=${session} onHelp=${openHelp} />
    </header>
    <main ref=${main} tabindex="-1" key=${`${pageName}/${id}`}>
      <${PAGES[pageName].component} session=${session} id=${id} query=${query} />
    </main>
    <${OpenEditDialog} />
    <${Notices}><${SavingStatus} /><//>
    ${isHelpOpen && html`<${ShortcutHelp} onClose=${() => setHelpOpen(false)} />`}
  </div>`;
}

/**
 * The links to the pages, with the number of tasks that wait on each.
 * @param {{names: string[], current: string}} props
 */
function Navigation({ names, current }) {
  useRerenderOn(reviewSession);
  return html`<nav aria-label="Pages">
    ${names.map((name) => {
      const waiting = reviewSession.queues.find((queue) => queue.page === name)?.size;
      return html`<a href=${pageUrl(name)} aria-current=${name === current ? "page" : undefined}>
        <${Icon} name=${name} />
        <span>${PAGES[name].label}</span>
        ${waiting ? html`<span class="nav-count">${formatNumber(waiting)}</span>` : null}
      </a>`;
    })}
  </nav>`;
}

/**
 * Shows who is logged in, with buttons for undo, the theme, help and logging out.
 * @param {{session: Session, onHelp: () => void}} props
 */
function Toolbar({ session, onHelp }) {
  return html`<div class="toolbar">
    <p class="who">
      <bdi class="strong">${session.name}</bdi>
      <span>${roleLabel(session)}</span>
    </p>
    ${session.reviews && html`<${UndoButton} />`}
    <${IconButton} icon="theme" label="Switch between light and dark" onClick=${toggleTheme} />
    ${
      loginKind !== "viewer" &&
      html`<${IconButton} icon="keyboard" label="Keyboard shortcuts" onClick=${onHelp} />
        <${IconButton} icon="logout" label="Log out" onClick=${logOutAndReload} />`
    }
  </div>`;
}

/** Undoes this tab's last change, on any page and after a reload. */
function UndoButton() {
  useRerenderOn(changes);
  return html`<${IconButton}
    icon="undo"
    label="Undo the last change"
    disabled=${changes.undoStack.length === 0}
    onClick=${() => changes.undo()}
  />`;
}

/**
 * A toolbar button that shows only an icon.
 * @param {{icon: string, label: string, disabled?: boolean, onClick: () => void}} props
 */
const IconButton = ({ icon, label, ...button }) =>
  html`<button class="quiet ${icon}" aria-label=${label} title=${label} ...${button}>
    <${Icon} name=${icon} />
  </button>`;

/**
 * Returns the word that is shown under the user's name.
 * @param {Session} session
 */
function roleLabel(session) {
  if (loginKind === "viewer") return "read-only";
  return session.reviews ? "reviewer" : session.role;
}

/** Logs out, and reloads so that nothing of the ledger stays in the tab. */
async function logOutAndReload() {
  try {
    await logOut();
    location.reload();
  } catch (error) {
    showWarning(errorMessage(error));
  }
}
