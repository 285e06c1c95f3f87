// All that the parts of the page share. A part changes it with `update`, and follows it with `watch`.

import { Mixer } from "./shared/mixer.js";

export const state = {
  result: null, // as the server last described it
  view: null, // {start, end, low, high}
  picture: null, // of the view, as last fetched, with what it was asked for
  seconds: 0, // where the playhead is
  selection: null, // {start, end}
  isLooping: true,
  isMarking: false, // whether a drag draws a box, or selects time
  chosenMark: null, // its place among the result's marks
  listed: 0, // the key of the source whose components are listed
  mostListed: 24,
  picked: [], // components' numbers
  hearsPicked: false,
};

export const mixer = new Mixer();
mixer.addEventListener("change", () => update({ mixer }));

const watchers = [];

export function update(changes) {
  Object.assign(state, changes);
  for (const { names, react } of watchers) if (names.some((name) => name in changes)) react();
}

/** Calls `react` now, and whenever one of the fields with these names is updated. */
export function watch(names, react) {
  watchers.push({ names, react });
  react();
}

export const heardSources = () => state.result.sources.filter(({ key }) => !state.hearsPicked && mixer.isHeard(key));

export const pick = (picked) => update({ picked, hearsPicked: state.hearsPicked && picked.length > 0 });

export function describePicked() {
  const { picked } = state;
  return picked.length > 3 ? `${picked.length} components` : picked.map((number) => `c${number}`).join(", ");
}
