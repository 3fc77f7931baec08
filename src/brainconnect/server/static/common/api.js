// Calls the server. Addresses are relative, so they hold for the viewer and behind a proxy.

// A proxy may put several servers under one origin.
const KEY = `brainconnect-key ${location.pathname}`;
// Read once, so that a tab never acts under a login that another tab has made since.
let key = localStorage.getItem(KEY);

export const loginKind = document.documentElement.dataset.login;

export class Refusal extends Error {
  /** @param {string} message @param {number} status 0 if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status === 401 || this.status >= 429;
  }
}

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @type {(path: string, body?: object) => Promise<any>} */
async function post(path, body = {}) {
  let response;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        "BrainConnect-CSRF": key ?? "none",
      },
      body: JSON.stringify(body),
    });
  } catch {
    const step = loginKind === "link" ? "run `brainconnect ui` again" : "check your connection";
    throw new Refusal(`The server did not answer; ${step}.`, 0);
  }
  const text = await response.text().catch(() => "");
  const type = response.headers.get("Content-Type") ?? "";
  const reply = text && type === "application/json" ? JSON.parse(text) : null;
  if (response.ok && reply) return reply;
  const plain = type.startsWith("text/plain") && text;
  const message = reply?.error?.message ?? (plain || `The server answered ${response.status}.`);
  if (response.status === 401 && path !== "login") {
    if (key !== localStorage.getItem(KEY)) location.reload();
    else dispatchEvent(new CustomEvent("loggedout", { detail: message }));
  }
  throw new Refusal(message, response.status);
}

/** @type {<Name extends string>(name: Name, given?: Arguments<Name>) => Promise<Result<Name>>} */
export const call = (name, given) => post(`v1/${name}`, given ?? {});

/** @returns {Promise<Session | null>} */
export async function currentSession() {
  return loginKind === "viewer" || key ? post("session") : null;
}

/** @param {string} token */
export async function logIn(token) {
  key = String((await post("login", { token })).key);
  localStorage.setItem(KEY, key);
}

export async function logOut() {
  await post("logout");
  localStorage.removeItem(KEY);
}
