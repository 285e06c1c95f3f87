// The editor: it loads the result, starts each part of the page, and binds the keys.

import { setUpComponents } from "./components.js";
import { setUpGestures } from "./gestures.js";
import { redo, save, setUpHistory, undo } from "./history.js";
import { setUpLanes } from "./lanes.js";
import { deleteMark, setUpMarks, toggleMarking } from "./marks.js";
import { setUpNavigator } from "./navigator.js";
import { setUpPictures } from "./pictures.js";
import { Player } from "./player.js";
import { refresh } from "./server.js";
import { $ } from "./shared/dom.js";
import { describeRecording } from "./shared/format.js";
import { bindKeys } from "./shared/keys.js";
import { pick, state, update } from "./state.js";
import { lengthOf, setUpTimeline, showAll, showFrom, zoom, zoomToSelection } from "./timeline.js";
import { setUpTransport, toggleLoop } from "./transport.js";

function start() {
  const { recording } = state.result;
  document.title = `${recording.title} – audiosep`;
  $("h1").textContent = recording.title;
  $("#summary").textContent = describeRecording(recording);

  const player = new Player(recording);
  showAll();
  setUpTransport(player);
  setUpTimeline();
  setUpGestures(player);
  setUpLanes(player);
  setUpComponents(player);
  setUpMarks(player);
  setUpHistory();
  setUpPictures();
  setUpNavigator();

  const pan = (views) => showFrom(state.view.start + views * lengthOf(state.view));
  bindKeys({
    " ": () => player.toggle(),
    Home: () => player.seek(state.selection?.start ?? state.view.start),
    ArrowLeft: () => pan(-1 / 4),
    ArrowRight: () => pan(1 / 4),
    "+": () => zoom(2),
    "=": () => zoom(2),
    "-": () => zoom(1 / 2),
    z: zoomToSelection,
    f: showAll,
    l: toggleLoop,
    m: toggleMarking,
    Delete: deleteMark,
    Backspace: deleteMark,
    Escape: () => (state.picked.length ? pick([]) : update({ selection: null, chosenMark: null })),
    "Ctrl+z": undo,
    "Ctrl+Shift+z": redo,
    "Ctrl+y": redo,
    "Ctrl+s": () => save(),
  });
}

if (await refresh()) start();
