// Shortens the padding that would push part of a text out of a reviewer's sight.
// The terminal does the same in `domain/padding.py`.

import { number } from "./format.js";

const WHITE_SPACE = /\s{3,}/g;
const REPEATS = /(.{1,80}?)\1{4,}/gsu;
const MOST_BLANK_LINES = 2;
const WIDEST_GAP = 60;
const MOST_REPEATED_LINES = 7;
const LONGEST_REPEATS = 500;
// A screenful, past which a card says how long its text is.
const SCREEN_LINES = 15;
const SCREEN_CHARACTERS = 1_200;

/** Splitting by this puts the notes that `collapsePadding` wrote at the odd places. */
export const PADDING_NOTE = /(\[… (?:[\d,]+ (?:blank lines|spaces)|repeated [\d,]+ times) …\])/;

/**
 * Replaces many blank lines, spaces or repeats of one piece with a note of how many they are.
 * @param {string} text
 */
export const collapsePadding = (text) =>
  text.replace(WHITE_SPACE, collapseWhiteSpace).replace(REPEATS, collapseRepeats);

/** @param {string} text */
export const isLong = (text) =>
  text.length > SCREEN_CHARACTERS || text.split("\n").length > SCREEN_LINES;

/** @param {string} run */
function collapseWhiteSpace(run) {
  const gaps = run.split("\n");
  const blank = gaps.length - 2;
  const note = `[… ${number(blank)} blank lines …]`;
  const kept = blank > MOST_BLANK_LINES ? ["", note, gaps[gaps.length - 1]] : gaps;
  return kept.map(collapseGap).join("\n");
}

/** @param {string} gap */
function collapseGap(gap) {
  const width = gap.replaceAll("\t", " ".repeat(8)).length;
  return width > WIDEST_GAP ? ` [… ${number(gap.length)} spaces …] ` : gap;
}

/** @param {string} repeats @param {string} piece */
function collapseRepeats(repeats, piece) {
  const lines = repeats.split("\n").length - 1;
  if (lines <= MOST_REPEATED_LINES && repeats.length <= LONGEST_REPEATS) return repeats;
  const note = `[… repeated ${number(repeats.length / piece.length)} times …]`;
  return piece.endsWith("\n") ? `${piece}${note}\n` : `${piece} ${note}`;
}
