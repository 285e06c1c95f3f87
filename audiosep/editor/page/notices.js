// The line at the foot of the page that tells what went wrong, or what was done.

import { $ } from "./shared/dom.js";

const GOOD_NEWS_SECONDS = 5;
let timer;

/** A problem stays until it is dismissed. `overwrite` is a function to offer as its remedy. */
export function tell(text, { isProblem = true, overwrite = null } = {}) {
  $("#message-text").textContent = text;
  $("#message-text").classList.toggle("problem", isProblem);
  Object.assign($("#overwrite"), { hidden: !overwrite, onclick: overwrite });
  $("#message").hidden = false;
  clearTimeout(timer);
  if (!isProblem) timer = setTimeout(dismiss, 1000 * GOOD_NEWS_SECONDS);
}

export function dismiss() {
  $("#message").hidden = true;
}

$("#dismiss").onclick = dismiss;
