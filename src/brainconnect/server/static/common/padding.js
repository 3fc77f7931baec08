// Shortens the padding that would push part of a text out of a reviewer's sight.
// The terminal does the same in `padding.py`.

import { formatNumber } from "./format.js";

const WHITE_SPACE = /\s{3,}/g;
const REPEATS = /(.{1,80}?)\1{4,}/gsu;
const MAX_BLANK_LINES = 2;
const MAX_GAP_WIDTH = 60;
const MAX_REPEATED_LINES = 7;
const MAX_REPEATED_CHARACTERS = 500;
// A screenful, past which a card says how long its text is.
const SCREEN_LINES = 15;
const SCREEN_CHARACTERS = 1_200;

/** Matches the notes that `collapsePadding` writes. A split by it has them at the odd indexes. */
export const PADDING_NOTE = /(\[… (?:[\d,]+ (?:blank lines|spaces)|repeated [\d,]+ times) …\])/;

/**
 * Replaces many blank lines, spaces or repeats of one piece with a note of how many they are.
 * @param {string} text
 */
export const collapsePadding = (text) =>
  text.replace(WHITE_SPACE, collapseWhiteSpace).replace(REPEATS, collapseRepeats);

/**
 * Returns whether a text is more than a screenful.
 * @param {string} text
 */
export const isLongerThanScreen = (text) =>
  text.length > SCREEN_CHARACTERS || text.split("\n").length > SCREEN_LINES;

/**
 * Shortens one run of white space that has too many blank lines or too wide a gap.
 * @param {string} run
 */
function collapseWhiteSpace(run) {
  const gaps = run.split("\n");
  const blank = gaps.length - 2;
  const note = `[… ${formatNumber(blank)} blank lines …]`;
  const kept = blank > MAX_BLANK_LINES ? ["", note, gaps[gaps.length - 1]] : gaps;
  return kept.map(collapseGap).join("\n");
}

/**
 * Replaces the white space within one line with a note, if it is too wide.
 * @param {string} gap
 */
function collapseGap(gap) {
  const width = gap.replaceAll("\t", " ".repeat(8)).length;
  return width > MAX_GAP_WIDTH ? ` [… ${formatNumber(gap.length)} spaces …] ` : gap;
}

/**
 * Replaces many repeats of a piece of text with one copy and a note.
 * @param {string} repeats
 * @param {string} piece
 */
function collapseRepeats(repeats, piece) {
  const lines = repeats.split("\n").length - 1;
  if (lines <= MAX_REPEATED_LINES && repeats.length <= MAX_REPEATED_CHARACTERS) return repeats;
  const note = `[… repeated ${formatNumber(repeats.length / piece.length)} times …]`;
  return piece.endsWith("\n") ? `${piece}${note}\n` : `${piece} ${note}`;
}
