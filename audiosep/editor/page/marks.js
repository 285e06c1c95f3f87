// The marks panel: naming and listing marks, their files, and separating again from them.

import { bindField, readHertz, readTime, showValue } from "./fields.js";
import { change, failed, send, uploadMarks } from "./server.js";
import { $, make, setPressed } from "./shared/dom.js";
import { clock } from "./shared/format.js";
import { state, update, watch } from "./state.js";
import { reveal } from "./timeline.js";
import { select } from "./transport.js";

const MOST_LISTED = 200;
let lastLabel = "sound";

export const nextLabel = () => lastLabel;
export const toggleMarking = () => update({ isMarking: !state.isMarking });

const changeMarks = (changed) => change("marks", () => ({ marks: changed(state.result.marks) }));

/** Then its name can be typed at once. */
export async function addMark(mark) {
  if (!(await changeMarks((marks) => [...marks, mark]))) return;
  update({ chosenMark: state.result.marks.length - 1 });
  $("#label").focus({ preventScroll: true });
}

/** The chosen one. */
export function changeMark(fields) {
  const index = state.chosenMark;
  return changeMarks((marks) => marks.with(index, { ...marks[index], ...fields }));
}

export function deleteMark() {
  const index = state.chosenMark;
  if (index === null) return;
  update({ chosenMark: null });
  changeMarks((marks) => marks.toSpliced(index, 1));
}

export function setUpMarks(player) {
  $("#select-tool").onclick = () => update({ isMarking: false });
  $("#mark-tool").onclick = () => update({ isMarking: true });
  watch(["isMarking"], () => {
    setPressed($("#select-tool"), !state.isMarking);
    setPressed($("#mark-tool"), state.isMarking);
    document.body.classList.toggle("marking", state.isMarking);
  });
  $("#delete").onclick = deleteMark;
  $("#mark-selection").onclick = () => addMark({ label: lastLabel, ...state.selection, low: 0, high: null });
  watch(["selection"], () => ($("#mark-selection").disabled = !state.selection));
  watch(["result", "chosenMark"], () => showList(player));
  setUpFields();
  setUpFiles();
  setUpSeparating();
}

/** Of very many, those around the chosen one. Rows are used again, since one may be in the middle of a click. */
function showList(player) {
  const { marks } = state.result;
  const first = Math.max(Math.min(state.chosenMark - MOST_LISTED / 2, marks.length - MOST_LISTED), 0);
  const listed = marks.slice(first, first + MOST_LISTED);
  const list = $("#marks");
  while (list.children.length > listed.length) list.lastChild.remove();
  listed.forEach((mark, place) => {
    const row =
      list.children[place] ?? list.appendChild(make("button", { title: "Loop it" }, make("b"), make("span.note")));
    $("b", row).textContent = mark.label;
    $("span", row).textContent = `${clock(mark.start)} – ${clock(mark.end)}`;
    setPressed(row, first + place === state.chosenMark);
    row.onclick = () => loopMark(first + place, player);
  });
  $("#marks-count").textContent = listed.length < marks.length ? `${listed.length} of ${marks.length} listed` : "";
  $("#marks-hint").hidden = marks.length > 0;
  const labels = [...new Set(marks.map((mark) => mark.label))];
  $("#labels").replaceChildren(...labels.map((label) => new Option(label)));
}

function loopMark(index, player) {
  const mark = state.result.marks[index];
  update({ chosenMark: index });
  select(mark.start, mark.end);
  player.seek(mark.start);
  reveal(mark);
}

function setUpFields() {
  function show() {
    const mark = state.result.marks[state.chosenMark];
    $("#mark-fields").hidden = !mark;
    if (!mark) return;
    showValue($("#label"), mark.label);
    showValue($("#mark-start"), clock(mark.start, 2));
    showValue($("#mark-end"), clock(mark.end, 2));
    showValue($("#mark-low"), Math.round(mark.low));
    showValue($("#mark-high"), mark.high === null ? "" : Math.round(mark.high));
  }

  const readers = {
    "#label": (text) => ({ label: (lastLabel = text) }),
    "#mark-start": (text) => ({ start: readTime(text) }),
    "#mark-end": (text) => ({ end: readTime(text) }),
    "#mark-low": (text) => ({ low: text ? readHertz(text) : 0 }),
    "#mark-high": (text) => ({ high: text ? readHertz(text) : null }),
  };
  for (const [id, read] of Object.entries(readers)) bindField($(id), (text) => changeMark(read(text)), show);
  watch(["result", "chosenMark"], show);
}

function setUpFiles() {
  async function download() {
    const href = URL.createObjectURL(await (await send("marks-file")).blob());
    make("a", { href, download: `${state.result.recording.title.replace(/\.[^.]*$/, "")}.txt` }).click();
  }
  $("#export-marks").onclick = () => download().catch(failed);
  $("#load-marks").onclick = () => $("#marks-file").click();
  $("#marks-file").onchange = async ({ target }) => {
    if (target.files.length && (await uploadMarks(target.files[0]))) update({ chosenMark: null });
    target.value = ""; // so that the same file can be loaded again
  };
}

function setUpSeparating() {
  const isEverywhere = () => $("#everywhere").getAttribute("aria-pressed") === "true";
  $("#everywhere").onclick = () => setPressed($("#everywhere"), !isEverywhere());
  $("#separate").onclick = () => change("separate", { everywhere: isEverywhere(), others: Number($("#others").value) });
  let fit;
  watch(["result"], () => {
    const { result } = state;
    if (result.fit !== fit) setPressed($("#everywhere"), false); // what was found is among the marks now
    fit = result.fit;
    $("#separate").disabled = $("#export-marks").disabled = result.marks.length === 0;
    $("#dictionaries").hidden = !result.hasDictionaries;
  });
}
