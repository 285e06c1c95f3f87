// The components panel: those of one source that sound in the view, to hear, pick and move.

import { DRAGGED, moveComponents } from "./moving.js";
import { ask, failed } from "./server.js";
import { componentCard, describeListed } from "./shared/components.js";
import { $, make, setPressed, setVariables } from "./shared/dom.js";
import { hueOf } from "./shared/lane.js";
import { pick, state, update, watch } from "./state.js";

const RUN_UP = 0.4; // seconds that are played before a component's loudest moment

export function setUpComponents(player) {
  $("#listed").onchange = ({ target }) => {
    update({ listed: Number(target.value) });
    target.blur();
  };
  $("#destination").onchange = ({ target }) => {
    moveComponents(state.picked, JSON.parse(target.value));
    target.selectedIndex = 0;
    target.blur();
  };
  $("#more").onclick = () => update({ mostListed: 4 * state.mostListed });
  $("#unpick").onclick = () => pick([]);
  $("#similar").onclick = () => pickSimilar().catch(failed);
  watch(["result", "listed"], showMenus);
  watch(["picture"], () => showCards(player));
  watch(["picture", "picked", "hearsPicked"], showPicked);
}

async function pickSimilar() {
  const { components } = await (await ask("similar", { components: state.picked })).json();
  pick(components);
}

let menusShown;
function showMenus() {
  const { result, listed } = state;
  $("#similar").hidden = !result.hasPassages;
  setVariables($("#components-panel"), { hue: hueOf(listed) });
  const sources = JSON.stringify(result.sources);
  if (sources !== menusShown) {
    const options = () => result.sources.map(({ name, key }) => new Option(name, key));
    const title = make("option", { hidden: true, selected: true }, "Move to…");
    $("#listed").replaceChildren(...options());
    $("#destination").replaceChildren(title, ...options(), new Option("A new source", null));
  }
  menusShown = sources;
  $("#listed").value = listed;
}

/** Cards that are the same are left in place, since one may have the focus or be under way. */
let cardsShown;
function showCards(player) {
  if (!state.picture) return;
  const { components, componentCount } = state.picture;
  $("#count").textContent = `${describeListed(components.length, componentCount)} in view`;
  $("#more").hidden = components.length === componentCount;
  const cards = JSON.stringify(components);
  if (cards !== cardsShown) $("#components").replaceChildren(...components.map((component) => card(component, player)));
  cardsShown = cards;
}

function card(component, player) {
  const { number } = component;
  const element = Object.assign(componentCard(component), { number, draggable: true });
  const hear = make("button.hear", { ariaLabel: `Hear c${number}`, title: "Hear it alone" }, "▶\uFE0E");
  $("b", element).replaceWith(make("button.pick", { ariaLabel: `Pick c${number}` }, `c${number}`));
  $(".title", element).append(hear);

  element.onclick = (event) => {
    const others = state.picked.filter((other) => other !== number);
    if (event.target === hear) audition(component, player);
    else pick(others.length < state.picked.length ? others : [...others, number]);
  };
  element.ondragstart = (event) => {
    event.dataTransfer.setData(DRAGGED, JSON.stringify(state.picked.includes(number) ? state.picked : [number]));
  };
  return element;
}

const isHeardAlone = (number) => state.hearsPicked && state.picked.length === 1 && state.picked[0] === number;

/** A component may sound only briefly, so unless there is a loop, go to where it is loudest. */
function audition({ number, loudest }, player) {
  if (isHeardAlone(number)) return update({ hearsPicked: false });
  update({ picked: [number], hearsPicked: true });
  if (!(state.selection && state.isLooping)) player.seek(loudest - RUN_UP);
  if (!player.isPlaying) player.toggle();
}

function showPicked() {
  for (const element of $("#components").children) {
    const isPicked = state.picked.includes(element.number);
    element.classList.toggle("picked", isPicked);
    setPressed($(".pick", element), isPicked);
    setPressed($(".hear", element), isHeardAlone(element.number));
  }
  for (const id of ["#destination", "#similar", "#unpick"]) $(id).disabled = state.picked.length === 0;
}
