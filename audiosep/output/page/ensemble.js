// Plays several files as one. A page opened from disk may not read its neighbours, so each gets an audio element.
//
// Elements that start together stay together if they are left alone, but they do not always start together.

import { sleep } from "./shared/dom.js";

const POLL = 0.01; // seconds
const PATIENCE = 3; // seconds; phones load nothing until they are told to play
const INAUDIBLE = 1e-9; // Chromium moves an element that is muted, or at zero, to another clock
const READINGS = 4; // of the clocks, that must agree before a lag is believed
const READING_INTERVAL = 0.04; // seconds
const TOLERANCE = 0.002; // seconds
const MOST_RESTARTS = 8;
const STEP_BACK = 0.5; // seconds
const MOST_FETCHED = 300e6; // bytes, over all the files

/** Events: "change" when it starts, stops or jumps, and "problem" with {index, reason} as its detail. */
export class Ensemble extends EventTarget {
  isPlaying = false;
  #tracks;
  #held = 0; // the position while the elements stand still, and null while they run
  #cue = 0; // counts the starts, so that a late one can tell that it is out of date
  #fetching = new Set();

  constructor(urls, duration) {
    super();
    this.duration = duration;
    this.#tracks = urls.map((url, index) => this.#open(url, index));
  }

  get position() {
    return this.#held ?? this.#usable[0]?.currentTime ?? 0;
  }

  isUsable(index) {
    return !this.#tracks[index].error;
  }

  setHeard(index, isHeard) {
    const audio = this.#tracks[index];
    audio.volume = isHeard ? 1 : INAUDIBLE;
    const hasFixedVolume = audio.matches(":is(:volume-locked)"); // as on iPhones; :is() forgives an unknown name
    if (hasFixedVolume) audio.muted = !isHeard;
  }

  toggle() {
    this.isPlaying = !this.isPlaying && this.#usable.length > 0;
    this.seek(this.isPlaying && this.position >= this.duration ? 0 : this.position);
  }

  /** All stop, all get ready at the new place, and only then do they all go on. */
  async seek(seconds, restarts = 0) {
    const cue = ++this.#cue;
    this.#held = seconds;
    for (const audio of this.#tracks) audio.pause();
    this.dispatchEvent(new Event("change"));
    if (!this.isPlaying) return;
    if (seconds >= this.duration) return this.#finish();

    while (this.#fetching.size) await sleep(POLL);
    if (cue !== this.#cue) return;
    for (const audio of this.#usable) if (seconds || audio.currentTime) audio.currentTime = seconds;
    const isReady = (audio) => !audio.seeking && audio.readyState >= audio.HAVE_FUTURE_DATA;
    for (let waited = 0; waited < PATIENCE && !this.#usable.every(isReady); waited += POLL) await sleep(POLL);
    if (cue !== this.#cue) return;
    this.#held = null;
    for (const audio of this.#usable) audio.play().catch(() => {}); // a pause that comes first rejects it

    while (restarts < MOST_RESTARTS && cue === this.#cue) {
      const isOutOfStep = await this.#hasSteadyLag();
      if (isOutOfStep && cue === this.#cue) return this.seek(this.position, restarts + 1);
    }
  }

  /** A real lag stays the same while the clocks run. Firefox's jitter and stall, and correcting that would stutter. */
  async #hasSteadyLag() {
    const tracks = this.#usable;
    const lags = tracks.map(() => []);
    let before = tracks.map((audio) => audio.currentTime);
    for (let reading = 0; reading < READINGS; reading++) {
      await sleep(READING_INTERVAL);
      const times = tracks.map((audio) => audio.currentTime);
      if (times.some((time, index) => time <= before[index])) return false;
      times.forEach((time, index) => lags[index].push(times[0] - time));
      before = times;
    }
    const isSteady = (lag) => Math.max(...lag) - Math.min(...lag) < TOLERANCE;
    return lags.some((lag) => isSteady(lag) && Math.abs(lag[0]) > 2 * TOLERANCE);
  }

  get #usable() {
    return this.#tracks.filter((audio) => !audio.error);
  }

  #open(url, index) {
    const audio = document.body.appendChild(new Audio(url));
    audio.onloadedmetadata = () => canSeek(audio) || this.#fetchWhole(audio, index);
    audio.onwaiting = () => this.#held === null && this.seek(this.position); // the others must wait too
    audio.onended = () => this.#held === null && audio === this.#usable[0] && this.#finish();
    audio.onerror = () => this.#recover(audio, index);
    return audio;
  }

  /** Chromium can fail to seek in the last frames of a FLAC. Then all start again, a little earlier. */
  #recover(audio, index) {
    if (audio.error.message.includes("seek failed")) {
      const seconds = Math.max(this.position - STEP_BACK, 0);
      audio.load();
      return this.seek(seconds);
    }
    this.#tell(index, "unplayable");
    if (this.isPlaying && !this.#usable.length) this.toggle();
  }

  #finish() {
    this.isPlaying = false;
    this.seek(this.duration);
  }

  /** From a server without range requests, a browser can seek only in a copy that it holds. */
  async #fetchWhole(audio, index) {
    if (!audio.src.startsWith("http")) return;
    this.#fetching.add(audio);
    if (this.isPlaying) this.seek(this.position);
    try {
      const response = await fetch(audio.src);
      if (response.headers.get("Content-Length") * this.#tracks.length > MOST_FETCHED) {
        await response.body.cancel();
        return this.#tell(index, "unseekable");
      }
      audio.src = URL.createObjectURL(await response.blob());
    } catch {
      this.#tell(index, "unseekable");
    } finally {
      this.#fetching.delete(audio);
    }
  }

  #tell(index, reason) {
    this.dispatchEvent(new CustomEvent("problem", { detail: { index, reason } }));
  }
}

function canSeek({ seekable, duration }) {
  return seekable.length > 0 && seekable.end(seekable.length - 1) > 0.99 * duration;
}
