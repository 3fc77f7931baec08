// Calls the server. Addresses are relative, so they hold for the viewer and behind a proxy.

const KEY = "brainconnect-key";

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
        "BrainConnect-CSRF": localStorage.getItem(KEY) ?? "none",
      },
      body: JSON.stringify(body),
    });
  } catch {
    const step = loginKind === "link" ? "run `brainconnect ui` again" : "check your connection";
    throw new Refusal(`The server did not answer; ${step}.`, 0);
  }
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  const message = reply?.error?.message ?? `The server answered ${response.status}; try again.`;
  if (response.status === 401 && path !== "login") {
    dispatchEvent(new CustomEvent("loggedout", { detail: message }));
  }
  throw new Refusal(message, response.status);
}

/** @type {<Name extends string>(name: Name, given?: Arguments<Name>) => Promise<Result<Name>>} */
export const call = (name, given) => post(`v1/${name}`, given ?? {});

/** @returns {Promise<Session | null>} */
export async function currentSession() {
  return loginKind === "viewer" || localStorage.getItem(KEY) ? post("session") : null;
}

/** @param {string} token */
export async function logIn(token) {
  localStorage.setItem(KEY, (await post("login", { token })).key);
}

export async function logOut() {
  await post("logout");
  localStorage.removeItem(KEY);
}
