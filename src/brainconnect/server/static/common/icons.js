// The icons and the logo.

import { html } from "./html.js";

const ICON_PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  disputes: "M12 4v16M8 20h8M5 7h14M5 7l-3 7a3.5 3.5 0 0 0 6 0zM19 7l-3 7a3.5 3.5 0 0 0 6 0z",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM15.5 15.5L20.5 20.5",
  graph:
    "M8.5 7a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM21 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0z" +
    "M14 18a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0zM8.5 7.2l7.5.6M7.1 9.3l3.3 6.4M17 10l-4 6",
  overview: "M4 20h16M7 16v-4M12 16V5M17 16V9",
  facts: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  history: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0zM12 7.5V12l3 2",
  add: "M12 5v14M5 12h14",
  theme: "M20 12a8 8 0 1 1-16 0 8 8 0 0 1 16 0zM12 4v16M12 9l4-3M12 14l7-5M12 19l7.5-5.5",
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  logout: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  document: "M6 3h8l4 4v14H6zM14 3v4h4M9 12h6M9 16h6",
  check: "M5 12.5l4.5 4.5L19 7",
  back: "M14 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  undo: "M8 5L4 9l4 4M4 9h10a5 5 0 0 1 0 10h-4",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
};

/**
 * Draws one of the icons. Screen readers skip it.
 * @param {{name: keyof typeof ICON_PATHS}} props
 */
export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
    <path d=${ICON_PATHS[name]} />
  </svg>`;

/** The logo with the product's name. */
export const Brand = () =>
  html`<span class="brand">
    <img src=${new URL("../icon.svg", import.meta.url).href} alt="" width="26" height="26" />
    BrainConnect
  </span>`;
