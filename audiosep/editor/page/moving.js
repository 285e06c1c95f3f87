// Moving components to a source. A source is given by its key, and null stands for a new one.

import { change } from "./server.js";
import { $ } from "./shared/dom.js";
import { pick } from "./state.js";

export const DRAGGED = "application/x-audiosep-components";

/** A new source's name can then be typed at once. */
export async function moveComponents(components, source) {
  if (!(await change("move", { components, source }))) return;
  if (components.length) pick([]);
  if (source === null) $("input.name", $("#picked").previousElementSibling).focus();
}

/** Lets cards be dropped on an element, to move them to a source. */
export function acceptComponents(element, source) {
  element.ondragover = (event) => {
    if (!event.dataTransfer.types.includes(DRAGGED)) return;
    event.preventDefault();
    element.classList.add("target");
  };
  element.ondragleave = () => element.classList.remove("target");
  element.ondrop = (event) => {
    if (!event.dataTransfer.types.includes(DRAGGED)) return;
    event.preventDefault();
    element.classList.remove("target");
    moveComponents(JSON.parse(event.dataTransfer.getData(DRAGGED)), source);
  };
}
