// Which part of the recording is in view: zooming, panning, and following the playhead.

import { bindField, readHertz, showValue } from "./fields.js";
import { across, drawTimeAxis } from "./shared/axes.js";
import { $, clamp, setVariables } from "./shared/dom.js";
import { state, update, watch } from "./state.js";

const SHORTEST_VIEW = 0.25; // seconds
const MARGIN = 0.15; // of a span's length, on each side of it

export const lengthOf = (span) => span.end - span.start;
export const middleOf = (span) => (span.start + span.end) / 2;

export function showFrom(start, length = lengthOf(state.view)) {
  const { recording } = state.result;
  const shown = possibleLength(length);
  const first = clamp(start, recording.start, Math.max(recording.end - shown, recording.start));
  update({ view: { ...state.view, start: first, end: first + shown } });
}

/** By default it keeps the selection where it is, or else the playhead. */
export function zoom(factor, fixed = state.selection ? middleOf(state.selection) : state.seconds) {
  const { view } = state;
  const isInView = fixed >= view.start && fixed <= view.end;
  const anchor = isInView ? fixed : middleOf(view);
  const length = possibleLength(lengthOf(view) / factor);
  showFrom(anchor - across(view, anchor) * length, length);
}

export function zoomTo(span) {
  const length = possibleLength((1 + 2 * MARGIN) * lengthOf(span));
  showFrom(middleOf(span) - length / 2, length);
}

export const zoomToSelection = () => state.selection && zoomTo(state.selection);

export function showAll() {
  const { recording, range } = state.result;
  update({ view: { start: recording.start, end: recording.end, ...range } });
}

/** Brings a span into view, unless it is there and large enough to see. */
export function reveal(span) {
  const { view } = state;
  const isInView = span.start >= view.start && span.end <= view.end;
  if (!isInView || lengthOf(span) < lengthOf(view) / 50) zoomTo(span);
}

/** Sets the variables by which an element covers `span` of a picture of `view`. */
export function cover(element, span, view) {
  const [left, right] = [span.start, span.end].map((seconds) => clamp(across(view, seconds), -0.01, 1.01));
  setVariables(element, { left, right });
}

export function setUpTimeline() {
  $("#zoom-in").onclick = () => zoom(2);
  $("#zoom-out").onclick = () => zoom(1 / 2);
  $("#zoom-selection").onclick = zoomToSelection;
  $("#zoom-all").onclick = showAll;
  watch(["selection"], () => ($("#zoom-selection").disabled = !state.selection));
  watch(["view"], () => drawTimeAxis($("#times"), state.view));
  new ResizeObserver(() => update({ view: state.view })).observe($("#lanes"));
  setUpFrequencyFields();
  turnPages();
}

const possibleLength = (length) => Math.min(Math.max(length, SHORTEST_VIEW), lengthOf(state.result.recording));

function setUpFrequencyFields() {
  function show() {
    showValue($("#lowest"), Math.round(state.view.low));
    showValue($("#highest"), Math.round(state.view.high));
  }

  function take(edge, text) {
    const { range, bandEdges } = state.result;
    const view = { ...state.view, [edge]: text ? clamp(readHertz(text), bandEdges[1], bandEdges.at(-1)) : range[edge] };
    if (view.low >= view.high) throw new Error("the lowest frequency must be under the highest");
    update({ view });
  }

  $("#fit").onclick = () => update({ view: { ...state.view, ...state.picture?.suitedRange } });
  bindField($("#lowest"), (text) => take("low", text), show);
  bindField($("#highest"), (text) => take("high", text), show);
  watch(["view"], show);
}

/** When the playhead runs out of view. Someone who has looked elsewhere, or is looping, is left alone. */
function turnPages() {
  let before = state.seconds;
  watch(["seconds"], () => {
    const { view, seconds, selection, isLooping } = state;
    const hasLeft = before >= view.start && before <= view.end && seconds > view.end;
    before = seconds;
    if (hasLeft && !(selection && isLooping)) showFrom(seconds);
  });
}
