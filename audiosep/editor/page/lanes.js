// The lanes: the mixture, each source, and the picked components.

import { drawBox, showGrip } from "./boxes.js";
import { bindField, showValue } from "./fields.js";
import { followWheel, selectTime } from "./gestures.js";
import { acceptComponents, moveComponents } from "./moving.js";
import { change } from "./server.js";
import { pointed } from "./shared/axes.js";
import { $, make, setPressed, setVariables } from "./shared/dom.js";
import { Lane, SourceLane } from "./shared/lane.js";
import { Spectrogram } from "./spectrogram.js";
import { describePicked, heardSources, mixer, state, update, watch } from "./state.js";
import { jump } from "./transport.js";

const sourceLanes = new Map(); // by key
let mixture;
let picked;
let player;

const allLanes = () => [mixture, ...sourceLanes.values(), picked];
const sourceOf = (lane) => state.result.sources.find(({ key }) => key === lane.key);

export function setUpLanes(itsPlayer) {
  player = itsPlayer;
  mixture = mixtureLane();
  picked = pickedLane();
  $("#lanes").append(mixture.element, picked.element);
  $("#add").onclick = () => moveComponents([], null);
  acceptComponents($("#add"), null);
  mixer.addEventListener("choice", () => update({ hearsPicked: false }));

  watch(["result"], showSources);
  watch(["result", "mixer", "hearsPicked", "picked", "listed"], showButtons);
  watch(["picture", "view"], showPictures);
  watch(["result", "view", "chosenMark"], () => allLanes().forEach((lane) => showMarks(lane)));
  watch(["result", "view", "seconds"], () =>
    allLanes().forEach((lane) => lane.drawPlayhead(state.seconds, state.view)),
  );
}

/** A lane of this class, with a spectrogram that follows the pointer. */
function makeLane(LaneClass, name, ...more) {
  const spectrogram = new Spectrogram();
  const lane = Object.assign(new LaneClass(name, spectrogram.canvas, ...more), { spectrogram });
  const { picture } = lane;
  picture.append(make("div.selection"));
  picture.onpointerdown = (down) => {
    document.activeElement.blur(); // so that a name that is being typed goes to the mark that it was meant for
    if (!state.isMarking) return selectTime(down, player);
    const click = () => jump(player, pointed(down, picture, state.view).seconds);
    drawBox(down, (draft, old) => showMarks(lane, draft, old), click);
  };
  picture.onpointermove = showGrip;
  followWheel(picture);
  return lane;
}

function mixtureLane() {
  const lane = makeLane(Lane, make("div.name", {}, "Mixture"));
  lane.element.id = "mixture";
  lane.note.textContent = "The sum of the sources";
  lane.buttons.append(make("button", { id: "all", onclick: () => mixer.hearAll() }, "Hear all"));
  return lane;
}

function pickedLane() {
  const lane = makeLane(Lane, make("div.name", {}, "Picked"));
  lane.element.id = "picked";
  lane.buttons.append(make("button.solo", { onclick: () => update({ hearsPicked: !state.hearsPicked }) }, "Solo"));
  return lane;
}

function sourceLane(key) {
  const name = make("input.name", { ariaLabel: "Name", title: "Rename", maxLength: 200, spellcheck: false });
  const lane = makeLane(SourceLane, name, key, mixer);
  bindField(name, (text) => change("rename", { source: key, name: text }), showSources);
  const menu = make("select.merge", { ariaLabel: "Merge or remove", title: "Merge or remove" });
  menu.onchange = async () => {
    await change("merge", { source: key, into: Number(menu.value) });
    menu.selectedIndex = 0;
  };
  lane.buttons.append(menu);
  lane.head.onclick = (event) => event.target.closest(".buttons > *") || update({ listed: key });
  acceptComponents(lane.element, key);
  return lane;
}

function showSources() {
  const { sources } = state.result;
  for (const [key, lane] of sourceLanes) {
    if (sourceOf(lane)) continue;
    lane.element.remove();
    sourceLanes.delete(key);
  }
  let above = mixture;
  for (const source of sources) {
    if (!sourceLanes.has(source.key)) {
      sourceLanes.set(source.key, sourceLane(source.key));
      above.element.after(sourceLanes.get(source.key).element);
    }
    above = sourceLanes.get(source.key);
    showValue($("input", above.head), source.name);
    $("select", above.head).replaceChildren(...mergeOptions(source, sources));
  }
}

function mergeOptions(source, sources) {
  const others = sources.filter((other) => other !== source);
  const title = make("option", { hidden: true, selected: true }, "⋯");
  if (source.isEmpty) return [title, new Option("Remove", others.find((other) => !other.isEmpty).key)];
  return [title, ...others.map(({ name, key }) => new Option(`Merge into ${name}`, key))];
}

function showButtons() {
  const heard = heardSources();
  for (const lane of sourceLanes.values()) {
    lane.showHeard(heard.includes(sourceOf(lane)));
    lane.element.classList.toggle("listed", lane.key === state.listed);
  }
  picked.element.hidden = state.picked.length === 0;
  picked.note.textContent = describePicked();
  setPressed($(".solo", picked.head), state.hearsPicked);
  setVariables($("#lanes"), { lanes: sourceLanes.size + 2 }); // with room for the picked, so that nothing jumps
}

let painted;
function showPictures() {
  const { picture, view, result } = state;
  const isCurrent = picture?.asked.number === result.number;
  if (isCurrent && (picture !== painted?.picture || view.low !== painted.low || view.high !== painted.high)) {
    const lanes = [mixture, ...result.sources.map(({ key }) => sourceLanes.get(key))];
    if (picture.asked.components.length) lanes.push(picked);
    lanes.forEach((lane, index) => lane.spectrogram.paint(picture, index, result.bandEdges, view));
    result.sources.forEach((source, index) => describe(source, picture.shares[index]));
    painted = { picture, ...view };
  }
  for (const lane of allLanes()) {
    lane.spectrogram.place(view);
    lane.drawAxis(view);
  }
}

function describe(source, share) {
  const lane = sourceLanes.get(source.key);
  lane.describe(share, source.kind);
  lane.note.title = `${lane.note.textContent}. The share is of the energy in view.`;
  if (source.isEmpty) lane.note.textContent = "Empty";
}

/** The mixture shows them all, and a source those with its name. A `draft` stands in for the `old` mark. */
function showMarks(lane, draft, old) {
  const { marks } = state.result;
  const own = marks.filter((mark) => mark !== old && (lane === mixture || mark.label === sourceOf(lane)?.name));
  for (const box of lane.drawMarks(draft ? [...own, draft] : own, state.view)) {
    box.classList.toggle("chosen", box.mark === (draft ?? marks[state.chosenMark]));
  }
}
