// One unbroken stretch of playing: a feed's chunks, laid end to end on the audio clock.
//
// The clock runs at the recording's rate. A "frame" is a sample of that clock, and a "position" one of the recording.

import { sleep } from "./shared/dom.js";

const LEAD = 0.05; // seconds from scheduling a sound to its start
const AHEAD = 6; // seconds that are scheduled; a tab in the background wakes seldom
const FADE = 0.005; // seconds

export const soonestFrame = (context) => Math.ceil((context.currentTime + LEAD) * context.sampleRate);

export class Playback {
  #pieces = []; // {frame, position, length, node}
  #isStopped = false;

  /** `loop` is {start, stop} or null. */
  constructor(output, feed, loop) {
    this.context = output.context;
    this.feed = feed;
    this.loop = loop;
    this.fader = new GainNode(this.context, { gain: 0 });
    this.fader.connect(output);
  }

  /** Resolves when it has played to the end, or is stopped. */
  async play(frame, position) {
    const { context, feed, loop } = this;
    const secondsUntil = (frame) => frame / context.sampleRate - context.currentTime;
    this.#fade(frame, 0, 1);
    while (position < feed.length && !this.#isStopped) {
      if (!feed.has(position)) await feed.load(position);
      if (this.#isStopped) return;
      if (secondsUntil(frame) <= 0) frame = soonestFrame(context); // the sound came late, so go on after a gap
      const length = this.#schedule(frame, position);
      frame += length;
      position = position + length === loop?.stop ? loop.start : position + length;
      if (secondsUntil(frame) > AHEAD) await sleep(secondsUntil(frame) - AHEAD);
    }
    while (secondsUntil(frame) > 0 && !this.#isStopped) await sleep(secondsUntil(frame));
  }

  positionAt(frame) {
    const piece = this.#pieces.findLast((piece) => piece.frame <= frame) ?? this.#pieces[0];
    return piece.position + Math.min(Math.max(frame - piece.frame, 0), piece.length);
  }

  stop(frame) {
    this.#isStopped = true;
    this.#fade(frame, 1, 0);
    for (const { node } of this.#pieces) node.stop(frame / this.context.sampleRate + FADE);
    sleep(1).then(() => this.fader.disconnect());
  }

  #fade(frame, from, to) {
    const time = frame / this.context.sampleRate;
    this.fader.gain.setValueAtTime(from, time).linearRampToValueAtTime(to, time + FADE);
  }

  #schedule(frame, position) {
    const { context, feed, loop } = this;
    const { sampleRate } = context;
    const channels = feed.read(position, loop?.stop ?? feed.length);
    const { length } = channels[0];
    const buffer = new AudioBuffer({ length, sampleRate, numberOfChannels: channels.length });
    channels.forEach((samples, channel) => {
      if (loop) fadeAtSeam(samples, position, loop, FADE * sampleRate);
      buffer.copyToChannel(samples, channel);
    });
    const node = new AudioBufferSourceNode(context, { buffer });
    node.connect(this.fader);
    node.start(frame / sampleRate);

    const longPast = (context.currentTime - 1) * sampleRate;
    this.#pieces = this.#pieces.filter((piece) => piece.frame + piece.length > longPast);
    this.#pieces.push({ frame, position, length, node });
    return length;
  }
}

/** So that a loop does not click. */
function fadeAtSeam(samples, position, loop, fadeLength) {
  for (let index = 0; index < samples.length; index++) {
    const fromSeam = Math.min(position + index - loop.start, loop.stop - position - index);
    if (fromSeam < fadeLength) samples[index] *= fromSeam / fadeLength;
  }
}
