// The entry point: logs in, then renders the shell, or the login page if that fails.

import { errorMessage, fetchSession, logIn, loginKind } from "./common/api.js";
import { Callout, Problem, submitHandler } from "./common/components.js";
import { useTitle } from "./common/hooks.js";
import { html } from "./common/html.js";
import { Brand } from "./common/icons.js";
import { applySavedTheme } from "./common/preferences.js";
import { Shell } from "./shell.js";
import { render } from "./vendor/libraries.js";

let hasHadSession = false;

/**
 * Renders a view as the whole page.
 * @param {View} view
 */
const renderApp = (view) => render(view, /** @type {Element} */ (document.getElementById("app")));

/**
 * Logs in with `token` if there is one, and renders the shell or the login page.
 * @param {string | undefined} token
 */
async function startApp(token) {
  let problem = "";
  /** @param {unknown} error */
  function keepFirstError(error) {
    if (!problem) problem = errorMessage(error);
    return null;
  }
  // A link that is opened again is used up, though this browser is still logged in by it.
  if (token !== undefined) await logIn(token).catch(keepFirstError);
  const session = await fetchSession().catch(keepFirstError);
  if (!session) {
    renderApp(html`<${LoginPage} problem=${problem} />`);
  } else if (hasHadSession) {
    // Nothing that the last login saw may be shown to the next.
    location.reload();
  } else {
    hasHadSession = true;
    // A login link leads to the inbox, which only a reviewer has.
    if (token && loginKind === "link" && !session.reviews)
      history.replaceState(null, "", "#/facts");
    renderApp(html`<${Shell} session=${session} />`);
  }
}

/** Returns the token of a login link, if the URL is one, and removes it from the URL. */
function takeLinkToken() {
  // On a server, a link could log its reader in as somebody else.
  if (loginKind !== "link") return undefined;
  const token = location.hash.match(/^#login=(\w*)/)?.[1];
  if (token !== undefined) history.replaceState(null, "", "#/inbox");
  return token;
}

/**
 * Asks for a token or for the login link, whichever this server takes.
 * @param {{problem: string}} props
 */
function LoginPage({ problem }) {
  useTitle("Log in");
  return html`<main class="login">
    <${Brand} />
    <h1>${loginKind === "link" ? "Open your login link" : "Log in"}</h1>
    <${Problem} text=${problem} />
    ${
      loginKind === "link" &&
      html`<p>
        <code>brainconnect ui</code> prints a link that works once. Press Enter in its terminal for
        a new one.
      </p>`
    }
    ${loginKind === "token" && html`<${TokenForm} />`}
  </main>`;
}

/** The form for logging in to a server with a token. */
const TokenForm = () =>
  html`<form onSubmit=${submitHandler(({ token }) => startApp(token))}>
    ${
      !isSecureContext &&
      html`<${Callout} tone="warn">This is plain HTTP: the network can read your token.<//>`
    }
    <label class="field">
      <span>Token</span>
      <input name="token" type="password" autocomplete="current-password" required autofocus />
    </label>
    <button class="primary">Log in</button>
    <p class="muted">
      No token? An admin runs <code>brainconnect token create NAME --role reviewer</code>. On your
      own machine, <code>brainconnect ui</code> needs none.
    </p>
  </form>`;

addEventListener("loggedout", (event) => {
  renderApp(html`<${LoginPage} problem=${/** @type {CustomEvent} */ (event).detail} />`);
});
addEventListener("hashchange", () => {
  const token = takeLinkToken();
  if (token !== undefined) startApp(token);
});
applySavedTheme();
startApp(takeLinkToken());
