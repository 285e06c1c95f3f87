// What the pointer does on a spectrogram or the ruler: seek, select, zoom and pan.

import { drag } from "./drag.js";
import { pointed } from "./shared/axes.js";
import { $, setVariables } from "./shared/dom.js";
import { state, watch } from "./state.js";
import { cover, lengthOf, showFrom, zoom } from "./timeline.js";
import { jump, select } from "./transport.js";

const ZOOM_A_PIXEL = 1.006; // of the wheel's travel
const PIXELS_A_LINE = 30;

export function selectTime(down, player) {
  const surface = down.currentTarget;
  const secondsOf = (event) => pointed(event, surface, state.view).seconds;
  const anchor = secondsOf(down);
  drag(down, {
    move: (event) =>
      showSelection({ start: Math.min(anchor, secondsOf(event)), end: Math.max(anchor, secondsOf(event)) }),
    drop: (event) => {
      select(anchor, secondsOf(event));
      if (state.selection) player.seek(state.selection.start);
    },
    click: () => jump(player, anchor),
    cancel: () => showSelection(state.selection),
  });
}

/** Ctrl, or a pinch, zooms. Shift, or a sideways stroke, pans. A plain wheel is left to scroll the page. */
export function followWheel(surface) {
  function turn(event) {
    const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_A_LINE;
    const { view } = state;
    if (event.ctrlKey || event.metaKey) {
      zoom(ZOOM_A_PIXEL ** (-scale * event.deltaY), pointed(event, surface, view).seconds);
    } else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
      showFrom(view.start + (scale * (event.deltaX || event.deltaY) * lengthOf(view)) / surface.clientWidth);
    } else {
      return;
    }
    event.preventDefault();
  }
  surface.addEventListener("wheel", turn, { passive: false });
}

export function setUpGestures(player) {
  $("#ruler").onpointerdown = (down) => selectTime(down, player);
  followWheel($("#ruler"));
  watch(["selection", "view"], () => showSelection(state.selection));
}

function showSelection(span) {
  setVariables($("main"), { shown: span ? "block" : "none" });
  if (span) cover($("main"), span, state.view);
}
