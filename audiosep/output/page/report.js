// The report: it lays out the data in its page, and plays the files beside it.

import { Ensemble } from "./ensemble.js";
import { drawTimeAxis, pointed } from "./shared/axes.js";
import { componentCard, describeListed } from "./shared/components.js";
import { $, clamp, make } from "./shared/dom.js";
import { clock, describeRecording } from "./shared/format.js";
import { bindKeys } from "./shared/keys.js";
import { Lane, SourceLane } from "./shared/lane.js";
import { describeHeard, Mixer } from "./shared/mixer.js";

const { recording, range, mixture, sources, marks, settings } = JSON.parse($("#data").textContent);
const view = { start: recording.start, end: recording.end, ...range };
const mixer = new Mixer();
const player = new Ensemble(
  sources.map((source) => source.url),
  view.end - view.start,
);
const problems = new Set();

const nameOf = (text) => make("div.name", { title: text }, text);
const imageOf = (src) => make("img", { src, alt: "Spectrogram" });

function mixtureLane() {
  const lane = new Lane(nameOf("Mixture"), imageOf(mixture));
  lane.element.id = "mixture";
  lane.note.textContent = "The sum of the sources";
  lane.buttons.append(make("button", { id: "all", onclick: () => mixer.hearAll() }, "Hear all"));
  lane.drawMarks(marks, view);
  return lane;
}

function sourceLane(source, index) {
  const lane = new SourceLane(nameOf(source.name), imageOf(source.image), index, mixer);
  lane.describe(source.share, source.kind);
  lane.drawMarks(
    marks.filter((mark) => mark.label === source.name),
    view,
  );
  const summary = make("summary.note", {}, describeListed(source.components.length, source.componentCount));
  lane.element.append(
    make("details", {}, summary, make("div.components", {}, ...source.components.map(componentCard))),
  );
  return lane;
}

function showHeard() {
  const isHeard = (index) => mixer.isHeard(index) && player.isUsable(index);
  sourceLanes.forEach((lane, index) => {
    player.setHeard(index, isHeard(index));
    lane.showHeard(isHeard(index));
  });
  $("#heard").textContent = describeHeard(
    sources.filter((_, index) => isHeard(index)),
    sources,
  );
}

let nextFrame;
function showPosition() {
  const now = view.start + player.position;
  for (const lane of lanes) lane.drawPlayhead(now, view);
  $("#seek").value = player.position;
  $("#clock").textContent = `${clock(now)} / ${clock(view.end)}`;
  $("#play").textContent = player.isPlaying ? "Pause" : "Play";
  cancelAnimationFrame(nextFrame);
  if (player.isPlaying) nextFrame = requestAnimationFrame(showPosition);
}

function showProblem({ index, reason }) {
  const texts = {
    unplayable: `${sources[index].file} cannot be played: it is not beside this page, or the browser cannot read it.`,
    unseekable: "This server cannot send part of a file, so seeking may fail. Download the folder and open it there.",
  };
  problems.add(texts[reason]);
  $("#problems").replaceChildren(...[...problems].map((text) => make("p", {}, text)));
  showHeard();
}

function drawAxes() {
  drawTimeAxis($("#times"), view);
  for (const lane of lanes) lane.drawAxis(view);
}

const seek = (seconds) => player.seek(clamp(seconds, 0, player.duration));
const sourceLanes = sources.map(sourceLane);
const lanes = [mixtureLane(), ...sourceLanes];

document.title = `${recording.title} – audiosep`;
$("h1").textContent = recording.title;
$("#summary").textContent = describeRecording(recording);
$("#lanes").append(...lanes.map((lane) => lane.element));
for (const [name, value] of Object.entries(settings)) {
  $("#settings").append(make("div", {}, make("dt.note", {}, name), make("dd", {}, value)));
}

for (const { picture } of lanes) picture.onclick = (event) => seek(pointed(event, picture, view).seconds - view.start);
$("#seek").max = player.duration;
$("#seek").oninput = (event) => seek(event.target.valueAsNumber);
$("#play").onclick = () => player.toggle();
bindKeys({ " ": () => player.toggle() });
mixer.addEventListener("change", showHeard);
player.addEventListener("change", showPosition);
player.addEventListener("problem", (event) => showProblem(event.detail));
new ResizeObserver(drawAxes).observe($("#times"));
showHeard();
showPosition();
