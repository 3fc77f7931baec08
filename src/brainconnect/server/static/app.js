// Logs in, then hands over to the shell.

import { currentSession, logIn, loginKind, messageOf } from "./common/api.js";
import { html } from "./common/html.js";
import { Brand } from "./common/icons.js";
import { Callout, Message, submitting } from "./common/parts.js";
import { useTitle } from "./common/state.js";
import { Shell } from "./shell.js";
import { render } from "./vendor/libraries.js";

let hasHadSession = false;

/** @param {View} view */
const show = (view) => render(view, /** @type {Element} */ (document.getElementById("app")));

/** @param {string | undefined} token */
async function start(token) {
  let problem = "";
  /** @param {unknown} error */
  const note = (error) => {
    problem ||= messageOf(error);
    return null;
  };
  // A link that is opened again is used up, though this browser is still logged in by it.
  if (token !== undefined) await logIn(token).catch(note);
  const session = await currentSession().catch(note);
  // Nothing that the last login saw may be shown to the next.
  if (session && hasHadSession) return location.reload();
  hasHadSession ||= Boolean(session);
  show(session ? html`<${Shell} session=${session} />` : html`<${Login} problem=${problem} />`);
}

function takeLink() {
  // On a server, a link could log its reader in as somebody else.
  const link = loginKind === "link" ? location.hash.match(/^#login=(\w*)/)?.[1] : undefined;
  if (link !== undefined) history.replaceState(null, "", "#/inbox");
  return link;
}

/** @param {{problem: string}} props */
function Login({ problem }) {
  useTitle("Log in");
  return html`<main class="login">
    <${Brand} />
    <h1>${loginKind === "link" ? "Open your login link" : "Log in"}</h1>
    <div role="alert">
      ${problem && html`<${Callout} tone="bad"><${Message} text=${problem} /><//>`}
    </div>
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

const TokenForm = () =>
  html`<form onSubmit=${submitting(({ token }) => start(token))}>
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
  show(html`<${Login} problem=${/** @type {CustomEvent} */ (event).detail} />`);
});
addEventListener("hashchange", () => {
  const link = takeLink();
  if (link !== undefined) start(link);
});
start(takeLink());
