// Talking to audiosep, which holds the result and its history.

import { tell } from "./notices.js";
import { mixer, state, update } from "./state.js";

const OUT_OF_DATE = 409;
let lastChange = Promise.resolve();

export async function send(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("audiosep edit has stopped: start it again, and open its new address");
  });
  if (response.ok) return response;
  const { error = `audiosep failed (${response.status}): see its terminal` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { isOutOfDate: response.status === OUT_OF_DATE });
}

/** Asks about the version on the page, unless `fields` has another's number. */
export function ask(path, fields = {}) {
  const body = JSON.stringify({ number: state.result.number, ...fields });
  return send(path, { method: "POST", headers: { "Content-Type": "application/json" }, body });
}

/** Resolves to whether it worked. `fields` may be a function, which is called once earlier changes are done. */
export function change(path, fields) {
  return inTurn(() => ask(path, typeof fields === "function" ? fields() : fields));
}

export const refresh = () => inTurn(() => send("state"));

export function uploadMarks(file) {
  const query = () => new URLSearchParams({ number: state.result.number, name: file.name });
  return inTurn(() => send(`marks-file?${query()}`, { method: "POST", body: file }));
}

/** For a request that the user did not make themselves. */
export const failed = (error) => (error.isOutOfDate ? refresh() : tell(error.message));

/** Changes go one at a time, so that each is made to the version that the last one left. */
function inTurn(request) {
  lastChange = lastChange.then(async () => {
    try {
      adopt(await (await request()).json());
      return true;
    } catch (error) {
      tell(error.message);
      if (error.isOutOfDate) refresh();
      return false;
    }
  });
  return lastChange;
}

/** Lets go of whatever the new version no longer has. */
function adopt(result) {
  const keys = result.sources.map((source) => source.key);
  const changes = { result };
  if (!keys.includes(state.listed)) changes.listed = keys[0];
  if (state.chosenMark >= result.marks.length) changes.chosenMark = null;
  const isNewFit = result.fit !== state.result?.fit;
  if (isNewFit) Object.assign(changes, { listed: keys[0], picked: [], hearsPicked: false, chosenMark: null });
  update(changes);
  mixer.keepOnly(isNewFit ? [] : keys);
}
