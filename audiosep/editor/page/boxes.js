// Drawing marks on a spectrogram, and moving them or their edges.

import { drag } from "./drag.js";
import { addMark, changeMark, nextLabel } from "./marks.js";
import { pointed } from "./shared/axes.js";
import { clamp } from "./shared/dom.js";
import { state, update } from "./state.js";

const GRIP = 6; // pixels inside an edge that take hold of it

/**
 * A drag on the chosen mark changes it, and any other drag draws a new one. `showDraft` draws a mark in the making,
 * in place of the one that it was, or without arguments none.
 */
export function drawBox(down, showDraft, click) {
  const picture = down.currentTarget;
  const pointOf = (event) => pointed(event, picture, state.view);
  const box = down.target.closest(".mark");
  const index = state.result.marks.indexOf(box?.mark);
  const old = index === state.chosenMark ? box.mark : null;
  const edges = old && grippedEdges(box, down);
  const from = pointOf(down);
  const markAt = (event) => tidied(old ? dragged(old, edges, from, pointOf(event)) : between(from, pointOf(event)));
  drag(down, {
    move: (event) => showDraft(markAt(event), old),
    drop: async (event) => {
      const { label, ...area } = markAt(event);
      const isEmpty = area.end <= area.start || (area.high ?? Infinity) <= area.low;
      if (!isEmpty) await (old ? changeMark(area) : addMark({ label, ...area }));
      showDraft();
    },
    click: box ? () => update({ chosenMark: index }) : click,
    cancel: () => showDraft(),
  });
}

/** Shows what a drag from here would do. */
export function showGrip(event) {
  const box = event.target.closest(".mark.chosen");
  if (!box) return;
  const { start, end, low, high } = grippedEdges(box, event);
  const compass = (high ? "n" : low ? "s" : "") + (start ? "w" : end ? "e" : "");
  box.style.cursor = compass ? `${compass}-resize` : "move";
}

function grippedEdges(box, { clientX, clientY }) {
  const { left, right, top, bottom, width, height } = box.getBoundingClientRect();
  const [across, up] = [width, height].map((size) => Math.min(GRIP, size / 3));
  return {
    start: clientX < left + across,
    end: clientX > right - across,
    low: clientY > bottom - up,
    high: clientY < top + up,
  };
}

function between(from, to) {
  return { label: nextLabel(), start: from.seconds, end: to.seconds, low: from.hz, high: to.hz };
}

/** The gripped edges follow the pointer. If there are none, the whole mark does. */
function dragged(mark, edges, from, to) {
  const moved = { ...mark, high: mark.high ?? Infinity };
  if (edges.start || edges.end) moved[edges.start ? "start" : "end"] = to.seconds;
  if (edges.low || edges.high) moved[edges.low ? "low" : "high"] = to.hz;
  if (Object.values(edges).includes(true)) return moved;
  for (const edge of ["start", "end"]) moved[edge] += to.seconds - from.seconds;
  for (const edge of ["low", "high"]) moved[edge] *= to.hz / from.hz;
  return moved;
}

/** In order, and inside the recording. Beyond the usual picture, a mark takes all frequencies on that side. */
function tidied(mark) {
  const { recording, range } = state.result;
  const [start, end] = [mark.start, mark.end].map((time) => clamp(+time.toFixed(3), recording.start, recording.end));
  const [low, high] = [Math.min(mark.low, mark.high), Math.max(mark.low, mark.high)].map(Math.round);
  return {
    label: mark.label,
    start: Math.min(start, end),
    end: Math.max(start, end),
    low: low <= Math.min(range.low, state.view.low) ? 0 : low,
    high: high >= Math.max(range.high, state.view.high) ? null : high,
  };
}
