// A component as a card: its number, its share, and two small curves.

import { make } from "./dom.js";
import { counted, percent } from "./format.js";

const SVG = "http://www.w3.org/2000/svg";

export function componentCard(component) {
  const share = make("span.note", { title: "Its part in this source, of all the energy" }, percent(component.share));
  return make(
    "div.component",
    {},
    make("div.title", {}, make("b", {}, `c${component.number}`), share),
    curve("spectrum", component.spectrum),
    curve("activity", component.activity),
  );
}

export function describeListed(listed, count) {
  return listed < count ? `The strongest ${listed} of ${count} components` : counted(count, "component");
}

/** `heights` run from 0 to 99. */
function curve(name, heights) {
  const last = heights.length - 1;
  const polygon = document.createElementNS(SVG, "polygon");
  polygon.setAttribute("points", `0,100 ${heights.map((height, x) => `${x},${99 - height}`).join(" ")} ${last},100`);
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${last} 100`);
  svg.setAttribute("preserveAspectRatio", "none");
  svg.append(polygon);
  return make(`div.curve.${name}`, { title: `Its ${name}` }, svg);
}
