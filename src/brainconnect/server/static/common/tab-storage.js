// What a tab remembers across a reload. It belongs to one login, and ends with it.

// A proxy may put several servers under one origin.
const PREFIX = `brainconnect ${location.pathname} `;

/**
 * Returns a stored value, or undefined if there is none.
 * @param {string} name
 * @returns {any}
 */
export function readStored(name) {
  return JSON.parse(sessionStorage.getItem(PREFIX + name) ?? "null") ?? undefined;
}

/**
 * Stores a value as JSON. Undefined removes it.
 * @param {string} name
 * @param {unknown} value
 */
export function writeStored(name, value) {
  sessionStorage.removeItem(PREFIX + name);
  // A late reply must not store anything once the login has ended.
  if (value === undefined || (name !== "login" && !readStored("login"))) return;
  try {
    sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // It is too large for the browser's quota, so it lasts only until a reload.
  }
}

/**
 * Removes all that was stored under another login than this one. Null removes everything.
 * @param {string | null} login
 */
export function keepStorageOf(login) {
  if (login && readStored("login") === login) return;
  for (const name of Object.keys(sessionStorage)) {
    if (name.startsWith(PREFIX)) sessionStorage.removeItem(name);
  }
  writeStored("login", login ?? undefined);
}
