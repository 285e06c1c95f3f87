// Time and frequency on a picture. A view is {start, end} in seconds of the file, and {low, high} in Hz.

import { make, setVariables } from "./dom.js";
import { clock, hertz } from "./format.js";

const TIME_STEPS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TIME_SPACING = 76; // pixels between labels, at least
const FREQUENCY_SPACING = 24;
const EDGE = 7; // pixels, in which a frequency's label would be cut off

/** From 0 at the left to 1 at the right. */
export const across = (view, seconds) => (seconds - view.start) / (view.end - view.start);
export const secondsAt = (view, fraction) => view.start + fraction * (view.end - view.start);

/** From 0 at the bottom to 1 at the top. */
export const up = (view, hz) => Math.log(hz / view.low) / Math.log(view.high / view.low);
export const hzAt = (view, fraction) => view.low * (view.high / view.low) ** fraction;

/** Where a pointer's `event` is on a picture of `view`. */
export function pointed(event, picture, view) {
  const box = picture.getBoundingClientRect();
  return {
    seconds: secondsAt(view, (event.clientX - box.left) / box.width),
    hz: hzAt(view, (box.bottom - event.clientY) / box.height),
  };
}

export function drawTimeAxis(axis, view) {
  const shortest = ((view.end - view.start) * TIME_SPACING) / (axis.clientWidth || 1);
  const step = TIME_STEPS.find((seconds) => seconds >= shortest) ?? 3600 * Math.ceil(shortest / 3600);
  const decimals = Math.max(Math.ceil(-Math.log10(step)), 0);
  const ticks = [];
  for (let count = Math.ceil(view.start / step); count * step < view.end; count++) {
    ticks.push(tick(clock(count * step, decimals), across(view, count * step)));
  }
  axis.replaceChildren(...ticks);
}

/** Labels the roundest frequencies first, and others where there is room. */
export function drawFrequencyAxis(axis, view) {
  const pixels = (hz) => up(view, hz) * axis.clientHeight;
  const chosen = [];
  for (const digit of [1, 3, 2, 5, 7, 1.5, 4, 6, 8]) {
    for (let hz = digit; hz < view.high; hz *= 10) {
      const isInside = pixels(hz) > EDGE && pixels(hz) < axis.clientHeight - EDGE;
      const hasRoom = chosen.every((other) => Math.abs(pixels(other) - pixels(hz)) > FREQUENCY_SPACING);
      if (isInside && hasRoom) chosen.push(hz);
    }
  }
  axis.replaceChildren(...chosen.map((hz) => tick(`${hertz(hz)} Hz`.replace("k ", " k"), up(view, hz))));
}

function tick(label, fraction) {
  const element = make("span", {}, label);
  setVariables(element, { at: fraction });
  return element;
}
