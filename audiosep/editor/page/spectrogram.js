// A canvas that shows one lane of a picture from the server.

import { across, hzAt } from "./shared/axes.js";
import { make } from "./shared/dom.js";

const ROWS = 256;
const COLOURS = [
  [0, 0, 4],
  [38, 16, 80],
  [110, 30, 128],
  [184, 54, 120],
  [242, 100, 92],
  [254, 176, 120],
  [252, 252, 190],
];

/** 256 opaque pixels, from silence to the loudest. */
const PALETTE = new Uint32Array(
  Uint8ClampedArray.from({ length: 4 * 256 }, (_, index) => {
    const channel = index % 4;
    const place = ((COLOURS.length - 1) * Math.floor(index / 4)) / 255;
    const [below, above] = [Math.floor(place), Math.ceil(place)].map((stop) => COLOURS[stop][channel] ?? 255);
    return below + (above - below) * (place % 1);
  }).buffer,
);

/** The server's reply, with its shades as bytes: by lane, then band, then column. */
export function decoded(picture) {
  const text = atob(picture.shades);
  const shades = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) shades[index] = text.charCodeAt(index);
  return { ...picture, shades };
}

export class Spectrogram {
  canvas = make("canvas", { role: "img", ariaLabel: "Spectrogram" });
  #span;

  /** A row shows the highest of its bands, between the frequencies of `range`. */
  paint({ start, end, columns, shades, hasSources }, lane, bandEdges, range) {
    const bands = bandEdges.length - 1;
    const image = new ImageData(columns, ROWS);
    const pixels = new Uint32Array(image.data.buffer);
    let lowest = 0;
    for (let row = 0; row < ROWS; row++) {
      while (lowest < bands - 1 && bandEdges[lowest + 1] <= hzAt(range, row / ROWS)) lowest++;
      const top = hzAt(range, (row + 1) / ROWS);
      const line = new Uint8Array(columns);
      for (let band = lowest; band < bands && bandEdges[band] < top; band++) {
        const first = (lane * bands + band) * columns;
        for (let column = 0; column < columns; column++) line[column] = Math.max(line[column], shades[first + column]);
      }
      const first = (ROWS - 1 - row) * columns;
      for (let column = 0; column < columns; column++) pixels[first + column] = PALETTE[line[column]];
    }
    const context = Object.assign(this.canvas, { width: columns, height: ROWS }).getContext("2d");
    context.putImageData(image, 0, 0);
    if (lane > 0) hasSources.forEach((isDrawn, column) => isDrawn || context.clearRect(column, 0, 1, ROWS));
    this.#span = { start, end };
  }

  /** Stretches what it has to where that lies in `view`, which is instant while a sharper picture is on its way. */
  place(view) {
    if (!this.#span) return;
    const [left, right] = [across(view, this.#span.start), across(view, this.#span.end)];
    this.canvas.style.transform = `translateX(${100 * left}%) scaleX(${right - left})`;
  }
}
