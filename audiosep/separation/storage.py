"""model.npz: a model, and the input and settings that it came from. docs/formats.md describes it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import check_choice, check_integer, check_number
from ..io.archive import reading_archive, write_archive
from ..io.names import check_names
from ..io.samples import MAX_CHANNELS, check_rate
from ..marks import Marks
from ..nmf import History
from ..nmf.checks import check_matrix
from ..nmf.losses import BETAS
from ..signal.bands import Bands
from ..signal.stft import Framing
from ..spatial import MODELS, Places
from .bank import Bank
from .gate import Gate
from .grouping import KINDS
from .layer import Layer
from .migration import from_version_1
from .model import Model
from .refinement import HINTS, REFINERS, Refinement
from .routing import STAYS, Routing

VERSION = 2
BANK_NUMBERS = ("level", "floor", "smoothness", "sparsity")

Entry = dict[str, Any]  # a part of the index, with its arrays in place


class Stored(NamedTuple):
    model: Model
    input: dict[str, Any]
    settings: dict[str, Any]


def write_model(path: Path, stored: Stored) -> None:
    model = stored.model
    index = {
        "input": stored.input,
        "settings": stored.settings,
        "names": model.names,
        "n_fft": model.framing.n_fft,
        "hop_length": model.framing.hop_length,
        "band_edges": model.bands.edges,
        "places": {"kind": model.places.kind, "arrays": model.places.to_arrays()},
        "steadied": model.is_steadied,
        "marks": {label: marks for label, marks in model.marks.to_numbers().items() if marks},
        "layers": [_layer_entry(layer) for layer in model.layers],
    }
    arrays: dict[str, np.ndarray] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = f"array_{len(arrays)}"
        arrays[name] = array
        return {"$array": name}

    text = json.dumps(index, default=set_aside)
    write_archive(path, "model", VERSION, {"index": text, **arrays})


def _layer_entry(layer: Layer) -> Entry:
    return {
        "place": layer.place,
        "frames": [layer.frames.start, layer.frames.stop],
        "banks": [_bank_entry(bank) for bank in layer.banks],
        "membership": layer.membership,
        "exponent": layer.exponent,
        "refinement": layer.refinement and vars(layer.refinement),
        "kinds": layer.kinds,
        "group_sources": layer.routing.of_groups,
        "component_sources": layer.routing.of_components,
        "gates": [None if gate is None else gate.boxes for gate in layer.gates],
    }


def _bank_entry(bank: Bank) -> Entry:
    stages = [[label, history.cost, history.penalty, history.stopped] for label, history in bank.stages]
    return vars(bank) | {"stages": stages}


def read_model(path: Path) -> Stored:
    """Every shape and range is checked, because the compiled kernels check none."""
    with reading_archive(path, "model", VERSION) as arrays:

        def put_back(entry: Entry) -> Any:
            return arrays[entry["$array"]] if list(entry) == ["$array"] and entry["$array"] in arrays else entry

        index = json.loads(str(arrays["index"]), object_hook=put_back)
        if arrays["version"] == 1:
            index = from_version_1(index, arrays)
        return Stored(_read_index(index), index["input"], dict(index["settings"]))


def _read_index(index: Entry) -> Model:
    source = index["input"]
    sr = check_rate(source["sample_rate"])
    channels = check_integer("channels", source["channels"], 1, MAX_CHANNELS)
    length = check_integer("length", source["length"], 0, 2**53)
    _require(source.get("microphones") != [])
    for file in (source, *source.get("microphones", ())):
        check_rate(file["sample_rate"])
        check_integer("offset", file["offset"], 0, 2**53)
        check_integer("length", file["length"], 0, 2**53)
        _require(isinstance(file["sha256"], str) and isinstance(file["path"], str | None))

    framing = Framing.choose(sr, index["n_fft"], index["hop_length"])
    edges = _integers(index["band_edges"], 0, framing.bins + 1)
    _require(edges[0] == 0 and edges[-1] == framing.bins and all(np.diff(edges) > 0))
    bands = Bands(edges, sr / framing.n_fft)
    names = check_names(index["names"])
    places = _read_places(index["places"], channels)
    layers = tuple(_read_layer(entry, len(bands), len(names)) for entry in index["layers"])
    _require(all(layer.place < len(places) for layer in layers))
    for place in range(len(places)):  # its layers follow each other to the recording's end
        spans = [layer.frames for layer in layers if layer.place == place]
        starts = [span.start for span in spans]
        _require(all(spans) and [*starts, framing.frame_count(length)] == [0, *(span.stop for span in spans)])
    marks = Marks.from_numbers(index["marks"]) if index.get("marks") else Marks()
    return Model(sr, framing, bands, places, layers, names, bool(index["steadied"]), marks)


def _read_places(entry: Entry, channels: int) -> Places:
    models = {model.kind: model for model in MODELS}
    return models[entry["kind"]].from_arrays(entry["arrays"], channels)


def _read_layer(entry: Entry, bands: int, sources: int) -> Layer:
    components, *helpers = banks = [_read_bank(bank, bands) for bank in entry["banks"]]
    routing = Routing(
        of_groups=_integers(entry["group_sources"], 0, sources),
        of_components=_integers(entry["component_sources"], STAYS, sources),
    )
    _require(len(routing.of_components) == components.rank)
    groups = len(routing.of_groups)
    shape = groups, sum(bank.rank for bank in banks)
    return Layer(
        place=check_integer("place", entry["place"], 0),
        frames=range(*entry["frames"]),
        components=components,
        helpers=tuple(helpers),
        membership=check_matrix("membership", entry["membership"], shape).astype(np.float32),
        exponent=check_number("exponent", entry["exponent"], 0, 10),
        refinement=_read_refinement(entry["refinement"], groups) if entry["refinement"] else None,
        kinds=check_matrix("kinds", entry["kinds"], (groups, len(KINDS))),
        routing=routing,
        gates=_read_gates(entry.get("gates", []), groups),
    )


def _read_gates(entries: list[np.ndarray | None], groups: int) -> tuple[Gate | None, ...]:
    gates = tuple(None if boxes is None else Gate(np.asarray(boxes).astype(int, casting="safe")) for boxes in entries)
    _require(all(gate is None or (gate.boxes.shape[1:] == (4,) and np.all(gate.boxes >= 0)) for gate in gates))
    _require(not gates or (len(gates) == groups and None in gates))
    return gates


def _read_refinement(entry: Entry, groups: int) -> Refinement:
    return Refinement(
        level=check_number("level", entry["level"], 1e-20, 1e20),
        hints=check_matrix("hints", entry["hints"], (groups, HINTS)),
        network=check_choice("network", entry["network"], REFINERS),
    )


def _read_bank(entry: Entry, bands: int) -> Bank:
    span = check_integer("span", entry["span"])
    numbers: dict[str, Any] = {name: check_number(name, entry[name], 0, 1e20) for name in BANK_NUMBERS}
    _require(span % 2 == 1 and numbers["level"] > 0 and numbers["floor"] > 0)
    templates = check_matrix("templates", entry["templates"], (span * bands, None)).astype(np.float32)
    return Bank(
        templates=templates,
        brief=check_integer("brief", entry["brief"], 0, templates.shape[1] // 2),
        loss=check_choice("loss", entry["loss"], BETAS),
        span=span,
        stages=tuple((str(label), _read_history(*history)) for label, *history in entry["stages"]),
        iterations=check_integer("iterations", entry["iterations"], 0, 1000),
        **numbers,
    )


def _read_history(cost: np.ndarray, penalty: np.ndarray, stopped: str) -> History:
    _require(np.ndim(cost) == 1 and len(cost) and np.isfinite([cost, penalty]).all())
    return History(cost, penalty, str(stopped))


def _integers(values: np.ndarray, low: int, stop: int) -> np.ndarray:
    values = np.asarray(values).astype(int, casting="safe")
    _require(values.ndim == 1 and low <= values.min() and values.max() < stop)
    return values


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError("the model's parts do not fit together")
