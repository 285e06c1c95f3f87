// Keeping a picture up to date: one request at a time, and again for as long as the server is still drawing.

import { ask, failed } from "./server.js";
import { $, clamp, sleep } from "./shared/dom.js";
import { decoded } from "./spectrogram.js";
import { state, update, watch } from "./state.js";

const SHORTEST_PAUSE = 0.15; // seconds
const MOST_COLUMNS = 2048;

export const columnsOf = (element) => clamp(Math.round(element.clientWidth * devicePixelRatio), 256, MOST_COLUMNS);

/** Returns a function to call whenever `question()` may have changed. `show` gets each picture, and its question. */
export function fetcher(path, question, show) {
  let answered;
  let isBusy = false;
  return async () => {
    if (isBusy) return;
    isBusy = true;
    try {
      while (JSON.stringify(question()) !== answered) {
        const asked = question();
        const began = performance.now();
        const picture = decoded(await (await ask(path, asked)).json());
        show(picture, asked);
        answered = picture.done === 1 ? JSON.stringify(asked) : null;
        // Asking takes time from the drawing, so wait the longer the more it took.
        const until = performance.now() + Math.max(1000 * SHORTEST_PAUSE, 3 * (performance.now() - began));
        const isUnchanged = () => JSON.stringify(question()) === JSON.stringify(asked);
        while (!answered && performance.now() < until && isUnchanged()) await sleep(0.03);
      }
    } catch (error) {
      failed(error);
    }
    isBusy = false;
  };
}

export function setUpPictures() {
  const question = () => ({
    number: state.result.number,
    start: state.view.start,
    end: state.view.end,
    columns: columnsOf($("#times")),
    components: state.picked,
    source: state.listed,
    most: state.mostListed,
  });

  function show(picture, asked) {
    if (asked.number !== state.result.number) return;
    $("#drawing").textContent = picture.done < 1 ? `Drawing… ${Math.floor(100 * picture.done)}%` : "";
    update({ picture: { ...picture, asked } });
  }

  watch(["result", "view", "picked", "listed", "mostListed"], fetcher("view", question, show));
}
