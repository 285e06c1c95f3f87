// The strip that shows the whole recording, and where the view lies in it.

import { drag } from "./drag.js";
import { columnsOf, fetcher } from "./pictures.js";
import { across, pointed } from "./shared/axes.js";
import { $ } from "./shared/dom.js";
import { Spectrogram } from "./spectrogram.js";
import { state, watch } from "./state.js";
import { cover, lengthOf, middleOf, showFrom } from "./timeline.js";

export function setUpNavigator() {
  const strip = $("#navigator");
  const { recording, range } = state.result;
  const whole = { ...recording, ...range };
  const spectrogram = new Spectrogram();
  strip.prepend(spectrogram.canvas);

  function show(picture, asked) {
    if (asked.number !== state.result.fit) return;
    spectrogram.paint(picture, 0, state.result.bandEdges, range);
    spectrogram.place(whole);
  }

  const question = () => ({ number: state.result.fit, columns: columnsOf(strip) });
  watch(["result", "view"], fetcher("outline", question, show));
  watch(["view"], () => cover($("#window"), state.view, whole));
  watch(["seconds"], () => ($("#needle").style.translate = `${100 * across(whole, state.seconds)}%`));

  strip.onpointerdown = (down) => {
    const secondsOf = (event) => pointed(event, strip, whole).seconds;
    const offset = secondsOf(down) - middleOf(state.view);
    const grip = Math.abs(offset) < lengthOf(state.view) / 2 ? offset : 0;
    const move = (event) => showFrom(secondsOf(event) - grip - lengthOf(state.view) / 2);
    drag(down, { move, click: move });
  };
}
