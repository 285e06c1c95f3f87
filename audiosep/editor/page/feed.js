// The sound of some sources and components, fetched a chunk at a time. The server sums them, so they are in step.

import { ask } from "./server.js";

const CHUNK_SECONDS = 2;
const MOST_CHUNKS = 16; // that are kept

/** Positions are in samples. `choice` is {number, sources, components}. */
export class Feed {
  #chunks = new Map();

  constructor(recording, choice) {
    this.choice = choice;
    this.length = Math.round((recording.end - recording.start) * recording.sampleRate);
    this.channels = Math.min(recording.channels, 2);
    this.chunkLength = CHUNK_SECONDS * recording.sampleRate;
  }

  has(position) {
    return this.#chunks.has(this.#startOfChunk(position));
  }

  async load(position) {
    const start = this.#startOfChunk(position);
    if (this.#chunks.has(start)) return;
    const response = await ask("audio", {
      ...this.choice,
      start,
      stop: Math.min(start + this.chunkLength, this.length),
    });
    this.#chunks.set(start, new Float32Array(await response.arrayBuffer()));
    if (this.#chunks.size > MOST_CHUNKS) this.#chunks.delete(this.#chunks.keys().next().value);
  }

  /** A copy of each channel from `position` up to `stop`, or to the end of its chunk, which must be loaded. */
  read(position, stop) {
    const start = this.#startOfChunk(position);
    const chunk = this.#chunks.get(start);
    const length = chunk.length / this.channels;
    const channel = (index) => chunk.subarray(index * length, (index + 1) * length);
    return Array.from({ length: this.channels }, (_, index) => channel(index).slice(position - start, stop - start));
  }

  #startOfChunk(position) {
    const inside = Math.min(position, this.length - 1);
    return inside - (inside % this.chunkLength);
  }
}
