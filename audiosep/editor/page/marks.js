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

export async function changeMark(index, fields) {
  update({ chosenMark: index });
  await changeMarks((marks) => marks.with(index, { ...marks[index], ...fields }));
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

/** Of very many, those around the chosen one. A click on one loops it. */
function showList(player) {
  const { result, chosenMark } = state;
  const first = Math.max(Math.min(chosenMark - MOST_LISTED / 2, result.marks.length - MOST_LISTED), 0);
  const rows = result.marks.slice(first, first + MOST_LISTED).map((mark, place) => {
    const times = make("span.note", {}, `${clock(mark.start)} – ${clock(mark.end)}`);
    const row = make("button", { title: "Loop it" }, make("b", {}, mark.label), times);
    setPressed(row, first + place === chosenMark);
    row.onclick = () => {
      update({ chosenMark: first + place });
      select(mark.start, mark.end);
      player.seek(mark.start);
      reveal(mark);
    };
    return row;
  });
  if (rows.length < result.marks.length) rows.push(make("p.note", {}, `${rows.length} of ${result.marks.length} marks`));
  $("#marks").replaceChildren(...rows);
  $("#marks-hint").hidden = rows.length > 0;
  $("#labels").replaceChildren(...[...new Set(result.marks.map((mark) => mark.label))].map((label) => new Option(label)));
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
  for (const [id, read] of Object.entries(readers)) bindField($(id), (text) => changeMark(state.chosenMark, read(text)), show);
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
