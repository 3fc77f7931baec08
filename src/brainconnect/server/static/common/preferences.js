// The user's preferences: the colour theme, and whether shortcuts are on.
// They are cookies, which outlast a change of port: `brainconnect ui` takes a new one each time.

/**
 * Returns a saved preference, or undefined if there is none.
 * @param {string} name
 */
export function getPreference(name) {
  return document.cookie.match(`(?:^|; )brainconnect-${name}=(\\w*)`)?.[1];
}

/**
 * Saves a preference for a year.
 * @param {string} name
 * @param {string} value
 */
export function setPreference(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: cookieStore is missing on plain HTTP
  document.cookie = `brainconnect-${name}=${value}; max-age=31536000; samesite=strict`;
}

/** Applies the theme that the user chose. An empty one follows the system. */
export function applySavedTheme() {
  document.documentElement.dataset.theme = getPreference("theme") ?? "";
}

/** Switches from the system's theme to its opposite, or back to following the system. */
export function toggleTheme() {
  const { dataset } = document.documentElement;
  const opposite = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  dataset.theme = dataset.theme ? "" : opposite;
  setPreference("theme", dataset.theme);
}
