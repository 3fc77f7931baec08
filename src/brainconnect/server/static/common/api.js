// Calls the server. URLs are relative, so they also work for the viewer and behind a proxy.

import { keepStorageOf } from "./tab-storage.js";

const READ_MILLISECONDS = 60_000;
// A proxy may put several servers under one origin.
const CSRF_STORAGE_NAME = `brainconnect-key ${location.pathname}`;
// Read once, so that a tab never acts under a login that another tab has made since.
let csrfKey = localStorage.getItem(CSRF_STORAGE_NAME);
keepStorageOf(csrfKey);

/**
 * `key` is the idempotency key, and `milliseconds` is how long to wait for the whole reply.
 * @typedef {{key?: string, signal?: AbortSignal, milliseconds?: number}} CallOptions
 */

/** How this page is logged in to: "token", "link" or "viewer". */
export const loginKind = document.documentElement.dataset.login;

/** A request that the server refused or did not answer. */
export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status The HTTP status, or 0 if the server did not answer.
   * @param {number} retryAfter The seconds that the server asks for before another attempt.
   */
  constructor(message, status, retryAfter = 0) {
    super(message);
    this.status = status;
    this.retryAfter = retryAfter;
  }

  /** Whether the same request may soon get a real answer. A full review queue takes longer. */
  get isTemporary() {
    if (this.status === 429) return this.retryAfter <= 60;
    return this.status < 400 || this.status === 408 || this.status >= 500;
  }
}

/**
 * Returns the text to show for anything that was thrown.
 * @param {unknown} error
 */
export const errorMessage = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Returns whether an error says "forbidden" or "not found", which trying again will not mend.
 * @param {unknown} error
 */
export const isRefusal = (error) => error instanceof ApiError && [403, 404].includes(error.status);

/**
 * Posts JSON and returns the reply, or throws an `ApiError`.
 * When the login has ended, it also fires "loggedout" on the window.
 * @param {string} path
 * @param {object} body
 * @param {CallOptions} options
 * @returns {Promise<any>}
 */
async function post(path, body = {}, { key, signal, milliseconds = READ_MILLISECONDS } = {}) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), milliseconds);
  let response;
  let text;
  try {
    response = await fetch(path, {
      method: "POST",
      headers: {
        "Content-Type": "application/json",
        "BrainConnect-CSRF": csrfKey ?? "none",
        ...(key && { "Idempotency-Key": key }),
      },
      body: JSON.stringify(body),
      signal: signal ? AbortSignal.any([signal, timeout.signal]) : timeout.signal,
    });
    text = await response.text();
  } catch {
    if (timeout.signal.aborted)
      throw new ApiError(`The server did not answer within ${milliseconds / 1000} seconds.`, 0);
    const advice =
      loginKind === "link" ? "check that `brainconnect ui` is running" : "check your connection";
    throw new ApiError(`The server did not answer; ${advice}.`, 0);
  } finally {
    clearTimeout(timer);
  }
  const contentType = response.headers.get("Content-Type") ?? "";
  const reply = text && contentType === "application/json" ? JSON.parse(text) : null;
  if (response.ok && reply) return reply;
  const plainText = contentType.startsWith("text/plain") && text;
  const message = reply?.error?.message ?? (plainText || `The server answered ${response.status}.`);
  if (response.status === 401 && path !== "login") {
    if (csrfKey !== localStorage.getItem(CSRF_STORAGE_NAME)) location.reload();
    else dispatchEvent(new CustomEvent("loggedout", { detail: message }));
  }
  throw new ApiError(message, response.status, Number(response.headers.get("Retry-After")));
}

/**
 * Calls one of the ledger's operations, such as "recall", and returns its result.
 * A write goes through `changes.send`.
 * @type {<Name extends string>(name: Name, args?: Arguments<Name>, options?: CallOptions) =>
 *   Promise<Result<Name>>}
 */
export const callOperation = (name, args, options) => post(`v1/${name}`, args ?? {}, options);

/**
 * Returns who is logged in, or null if this browser has no login.
 * @returns {Promise<Session | null>}
 */
export async function fetchSession() {
  return loginKind === "viewer" || csrfKey ? post("session") : null;
}

/**
 * Exchanges a token for a login, and stores its CSRF key.
 * @param {string} token
 */
export async function logIn(token) {
  csrfKey = String((await post("login", { token })).key);
  localStorage.setItem(CSRF_STORAGE_NAME, csrfKey);
  keepStorageOf(csrfKey);
}

/** Ends the login, and forgets its CSRF key and all that the tab has stored. */
export async function logOut() {
  await post("logout");
  localStorage.removeItem(CSRF_STORAGE_NAME);
  keepStorageOf(null);
}

// Logging out in one tab empties the others too.
addEventListener("storage", ({ key, newValue }) => {
  if (key !== CSRF_STORAGE_NAME || newValue !== null) return;
  keepStorageOf(null);
  location.reload();
});
