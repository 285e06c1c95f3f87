// One row of a page: a name and its buttons, beside a spectrogram with its axis and marks.

import { across, drawFrequencyAxis, up } from "./axes.js";
import { clamp, make, setPressed, setVariables } from "./dom.js";
import { percent } from "./format.js";

const MOST_MARKS = 1000; // drawn in a lane; more would be a blur

export const hueOf = (key) => (205 + 137.5 * key) % 360;

export class Lane {
  note = make("p.note");
  buttons = make("div.buttons");
  #axis = make("div.frequencies", { ariaHidden: true });
  #marks = make("div.marks");
  #playhead = make("div.playhead");

  /** `name` and `image` are elements. */
  constructor(name, image) {
    this.head = make("div.head", {}, name, this.note, this.buttons);
    this.picture = make("div.picture", {}, image, this.#axis, this.#marks, this.#playhead);
    this.element = make("section.lane", {}, this.head, this.picture);
  }

  drawAxis(view) {
    drawFrequencyAxis(this.#axis, view);
  }

  drawPlayhead(seconds, view) {
    this.#playhead.style.translate = `${100 * clamp(across(view, seconds), -1, 2)}%`;
  }

  /** Returns the boxes. Each has its `mark`. */
  drawMarks(marks, view) {
    const inView = marks.filter((mark) => mark.end > view.start && mark.start < view.end);
    const stride = Math.ceil(inView.length / MOST_MARKS);
    const boxes = inView.filter((_, index) => index % stride === 0).map((mark) => markBox(mark, view));
    this.#marks.replaceChildren(...boxes);
    return boxes;
  }
}

export class SourceLane extends Lane {
  #solo = make("button.solo", {}, "Solo");
  #mute = make("button.mute", {}, "Mute");

  constructor(name, image, key, mixer) {
    super(name, image);
    this.key = key;
    this.mixer = mixer;
    this.element.classList.add("source");
    setVariables(this.element, { hue: hueOf(key) });
    this.#solo.onclick = () => mixer.toggle("soloed", key);
    this.#mute.onclick = () => mixer.toggle("muted", key);
    this.buttons.append(this.#solo, this.#mute);
  }

  describe(share, kind) {
    this.note.textContent = percent(share) + (kind ? `, probably ${kind}` : "");
  }

  showHeard(isHeard) {
    setPressed(this.#solo, this.mixer.soloed.has(this.key));
    setPressed(this.#mute, this.mixer.muted.has(this.key));
    this.element.classList.toggle("silent", !isHeard);
  }
}

/** A mark's `high` is null if it has no upper limit. */
function markBox(mark, view) {
  const box = make("div.mark", { mark, title: mark.label }, make("span", {}, mark.label));
  const edges = {
    left: across(view, mark.start),
    right: across(view, mark.end),
    bottom: up(view, mark.low),
    top: up(view, mark.high ?? Infinity),
  };
  for (const [edge, fraction] of Object.entries(edges)) setVariables(box, { [edge]: clamp(fraction, 0, 1) });
  return box;
}
