// Undo, Redo and Save, and the progress of whatever takes time.

import { dismiss, tell } from "./notices.js";
import { change, refresh } from "./server.js";
import { $ } from "./shared/dom.js";
import { counted } from "./shared/format.js";
import { state, watch } from "./state.js";

const POLL = 150; // milliseconds
const TASKS = { save: "Saving", separate: "Separating" };

export const undo = () => change("undo");
export const redo = () => change("redo");
export const save = (overwrite = false) => change("save", { overwrite });

export function setUpHistory() {
  $("#undo").onclick = undo;
  $("#redo").onclick = redo;
  $("#save").onclick = () => save();
  $("#save").title = `Write the sources into ${state.result.folder} (Ctrl+S)`;
  $("#cancel").onclick = () => change("cancel");
  watch(["result"], showButtons);
  followTasks();
}

const isAtWork = ({ task }) => ["running", "cancelling"].includes(task?.status);

function showButtons() {
  const { result } = state;
  $("#undo").disabled = !result.canUndo || isAtWork(result);
  $("#redo").disabled = !result.canRedo || isAtWork(result);
  $("#save").disabled = isAtWork(result);
  $("#saved").textContent = !result.isSaved ? "Not saved" : result.hasUnusedMarks ? "Marks not used yet" : "Saved";
}

function followTasks() {
  let told = isAtWork(state.result) ? null : state.result.task?.number;
  let timer;
  watch(["result"], () => {
    const { result } = state;
    const { task } = result;
    $("#task").hidden = !isAtWork(result);
    clearTimeout(timer);
    if (isAtWork(result)) {
      $("#task-name").textContent = task.status === "running" ? `${TASKS[task.kind]}…` : "Cancelling…";
      if (task.fraction) $("#progress").value = task.fraction;
      else $("#progress").removeAttribute("value");
      dismiss();
      timer = setTimeout(refresh, POLL);
    } else if (task && task.number !== told) {
      told = task.number;
      tellOutcome(result);
    }
  });
}

function tellOutcome({ task, folder, sources }) {
  if (task.status === "failed") return tell(task.error, { overwrite: task.canOverwrite && (() => save(true)) });
  const done = task.kind === "save" ? `Saved to ${folder}` : `Separated into ${counted(sources.length, "source")}`;
  tell(task.status === "done" ? done : "Cancelled. Nothing was changed.", { isProblem: false });
}
