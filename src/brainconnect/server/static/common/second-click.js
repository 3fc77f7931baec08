// Ignores the second half of a double click or tap, whatever has moved under it by then.

const DOUBLE_TAP_MILLISECONDS = 400;
const DOUBLE_TAP_PIXELS = 30;

/** @type {MouseEvent | undefined} */
let lastClick;
let isGuarded = false;

/** Makes the click that is being handled count once, even if it turns out to be a double one. */
export function ignoreSecondClick() {
  isGuarded = true;
}

/**
 * Returns whether a click repeats the one before it. Not every browser counts taps in `detail`.
 * @param {MouseEvent} click
 * @param {MouseEvent} first
 */
function isRepeat(click, first) {
  if (click.detail > 1) return true;
  const distance = Math.hypot(click.clientX - first.clientX, click.clientY - first.clientY);
  const isSoon = click.timeStamp - first.timeStamp < DOUBLE_TAP_MILLISECONDS;
  return matchMedia("(hover: none)").matches && isSoon && distance < DOUBLE_TAP_PIXELS;
}

addEventListener(
  "click",
  (click) => {
    if (isGuarded && lastClick && isRepeat(click, lastClick)) {
      click.preventDefault();
      click.stopPropagation();
    } else {
      lastClick = click;
      isGuarded = false;
    }
  },
  { capture: true },
);
