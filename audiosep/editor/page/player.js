// Play, pause and seek. When what is heard changes, the old sound goes on until the new one can take its place.

import { Playback, soonestFrame } from "./playback.js";
import { clamp } from "./shared/dom.js";

/** Times are seconds of the file. Events: "change" when it starts, stops or jumps, and "error". */
export class Player extends EventTarget {
  isPlaying = false;
  #feed;
  #loop = null;
  #volume = 1;
  #output; // made at the first Play, as browsers demand
  #playback = null;
  #held = 0; // the position while there is no playback
  #cue = 0; // counts the starts, so that a late one can tell that it is out of date

  constructor(recording) {
    super();
    this.recording = recording;
  }

  get seconds() {
    const { sampleRate, start } = this.recording;
    if (!this.#playback) return start + this.#held / sampleRate;
    const { currentTime } = this.#output.context; // reading outputLatency too can freeze Firefox
    return start + this.#playback.positionAt(currentTime * sampleRate) / sampleRate;
  }

  /** `span` is {start, end} to loop, or null. */
  setSound(feed, span) {
    this.#feed = feed;
    this.#loop = span && { start: this.#positionOf(span.start), stop: this.#positionOf(span.end) };
    if (this.isPlaying) this.#start();
  }

  setVolume(decibels) {
    this.#volume = 10 ** (decibels / 20);
    this.#output?.gain.setTargetAtTime(this.#volume, this.#output.context.currentTime, 0.01);
  }

  toggle() {
    this.isPlaying = !this.isPlaying;
    this.seek(this.seconds);
  }

  seek(seconds) {
    this.#cue++;
    this.#playback?.stop(soonestFrame(this.#output.context));
    this.#playback = null;
    this.#held = this.#positionOf(seconds);
    if (this.isPlaying) this.#start();
    this.dispatchEvent(new Event("change"));
  }

  #positionOf(seconds) {
    const { start, end, sampleRate } = this.recording;
    return Math.round((clamp(seconds, start, end) - start) * sampleRate);
  }

  async #start() {
    const cue = ++this.#cue;
    const error = await this.#playToEnd(cue).catch((error) => error);
    if (cue !== this.#cue) return;
    if (error) this.dispatchEvent(new ErrorEvent("error", { error }));
    this.isPlaying = false;
    this.seek(error ? this.seconds : this.recording.end);
  }

  async #playToEnd(cue) {
    const feed = this.#feed;
    this.#output ??= this.#open();
    const { context } = this.#output;
    await context.resume();
    while (cue === this.#cue) {
      const frame = soonestFrame(context);
      const position = this.#playable(this.#playback?.positionAt(frame) ?? this.#held);
      if (feed.has(position)) {
        this.#playback?.stop(frame);
        this.#playback = new Playback(this.#output, feed, this.#loop);
        return this.#playback.play(frame, position);
      }
      await feed.load(position);
    }
  }

  /** Inside the loop, or else before the end. */
  #playable(position) {
    const { start, stop } = this.#loop ?? { start: 0, stop: this.#feed.length };
    return position >= start && position < stop ? position : start;
  }

  #open() {
    const context = new AudioContext({ sampleRate: this.recording.sampleRate });
    const output = new GainNode(context, { gain: this.#volume });
    output.connect(context.destination);
    return output;
  }
}
