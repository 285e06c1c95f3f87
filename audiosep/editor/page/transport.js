// The controls for playing: Play, the clock, the selection and its loop, and the volume.

import { Feed } from "./feed.js";
import { bindField, readTime, showValue } from "./fields.js";
import { failed } from "./server.js";
import { $, clamp, setPressed } from "./shared/dom.js";
import { clock } from "./shared/format.js";
import { describeHeard } from "./shared/mixer.js";
import { describePicked, heardSources, state, update, watch } from "./state.js";
import { reveal } from "./timeline.js";

const SHORTEST_SELECTION = 0.05; // seconds
const USUAL_SELECTION = 5;

/** Selects between two times, as far as the recording has them. */
export function select(one, other) {
  const { recording } = state.result;
  const [start, end] = [one, other].map((time) => clamp(time, recording.start, recording.end)).sort((a, b) => a - b);
  update({ selection: end - start >= SHORTEST_SELECTION ? { start, end } : null });
}

export const toggleLoop = () => update({ isLooping: !state.isLooping });

/** A jump out of the loop ends it. */
export function jump(player, seconds) {
  const { selection } = state;
  if (selection && (seconds < selection.start || seconds >= selection.end)) update({ selection: null });
  player.seek(seconds);
}

export function setUpTransport(player) {
  $("#play").onclick = () => player.toggle();
  $("#loop").onclick = toggleLoop;
  player.addEventListener("error", (event) => failed(event.error));
  followWhatIsHeard(player);
  followPosition(player);
  setUpSelectionFields(player);
  setUpVolume(player);
}

function followWhatIsHeard(player) {
  let feed;
  let loop;
  watch(["result", "mixer", "picked", "hearsPicked", "selection", "isLooping"], () => {
    const { result, hearsPicked, picked, isLooping, selection } = state;
    const heard = heardSources();
    $("#heard").textContent = hearsPicked ? `Hearing only ${describePicked()}` : describeHeard(heard, result.sources);

    const choice = {
      number: result.number,
      sources: heard.map(({ key }) => key),
      components: hearsPicked ? picked : [],
    };
    const isSameSound = JSON.stringify(choice) === JSON.stringify(feed?.choice);
    const newLoop = isLooping ? selection : null;
    if (isSameSound && newLoop === loop) return;
    if (!isSameSound) feed = new Feed(result.recording, choice);
    loop = newLoop;
    player.setSound(feed, loop);
  });
}

function followPosition(player) {
  let nextFrame;
  function show() {
    $("#play").textContent = player.isPlaying ? "Pause" : "Play";
    $("#clock").textContent = clock(player.seconds, 2);
    update({ seconds: player.seconds });
    cancelAnimationFrame(nextFrame);
    if (player.isPlaying) nextFrame = requestAnimationFrame(show);
  }
  player.addEventListener("change", show);
  show();
}

function setUpSelectionFields(player) {
  function show() {
    const { selection, isLooping } = state;
    showValue($("#from"), selection ? clock(selection.start, 2) : "");
    showValue($("#to"), selection ? clock(selection.end, 2) : "");
    $("#loop").disabled = !selection;
    setPressed($("#loop"), isLooping && selection !== null);
  }

  /** An end that is missing, or on the wrong side, is put a few seconds from the one that was typed. */
  function take(text, other, direction) {
    if (!text) return update({ selection: null });
    const time = readTime(text);
    const { start, end } = state.result.recording;
    if (time < start || time > end + SHORTEST_SELECTION) throw new Error(`${text} is outside the recording`);
    select(time, direction * (other - time) > 0 ? other : time + direction * USUAL_SELECTION);
    if (!state.selection) return;
    player.seek(state.selection.start);
    reveal(state.selection);
  }

  bindField($("#from"), (text) => take(text, state.selection?.end, 1), show);
  bindField($("#to"), (text) => take(text, state.selection?.start, -1), show);
  watch(["selection", "isLooping"], show);
}

function setUpVolume(player) {
  function set(decibels) {
    $("#volume").value = decibels;
    $("#decibels").value = `${decibels > 0 ? "+" : ""}${decibels} dB`;
    player.setVolume(decibels);
  }
  $("#volume").oninput = (event) => set(event.target.valueAsNumber);
  $("#volume").ondblclick = () => set(0);
  set(0);
}
