"""model.npz: a model, and the input and settings that it came from. docs/formats.md describes it."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import check_choice, check_integer, check_number
from ..io.archive import reading_archive, write_archive
from ..io.names import check_names
from ..io.samples import MAX_CHANNELS, check_rate
from ..nmf import History
from ..nmf.checks import check_matrix
from ..nmf.losses import BETAS
from ..signal.bands import Bands
from ..signal.stft import Framing
from ..spatial.directions import Directions
from .bank import Bank
from .layer import Layer
from .model import Model

VERSION = 1
BANK_NUMBERS = ("level", "floor", "smoothness", "sparsity")


class Stored(NamedTuple):
    model: Model
    input: dict[str, Any]
    settings: dict[str, Any]


def write_model(path: Path, stored: Stored) -> None:
    model, arrays = stored.model, dict[str, np.ndarray]()

    def put(array: np.ndarray) -> str:
        arrays[name := f"array_{len(arrays)}"] = array
        return name

    def bank(bank: Bank, membership: np.ndarray) -> dict[str, Any]:
        stages = [[label, put(fit.cost), put(fit.penalty), fit.stopped] for label, fit in bank.stages]
        described = {name: getattr(bank, name) for name in ("loss", "span", "iterations", *BANK_NUMBERS)}
        return described | {"templates": put(bank.templates), "membership": put(membership), "stages": stages}

    directions = model.directions
    index = {
        "input": stored.input,
        "settings": stored.settings,
        "names": model.names,
        "n_fft": model.framing.n_fft,
        "hop_length": model.framing.hop_length,
        "band_edges": put(model.bands.edges),
        "directions": directions and [put(directions.angles), put(directions.delays), directions.diffusion],
        "layers": [
            {
                "exponent": layer.exponent,
                "routes": put(routes),
                "banks": list(map(bank, layer.banks, layer.memberships)),
            }
            for layer, routes in zip(model.layers, model.routes, strict=True)
        ],
    }
    write_archive(path, "model", VERSION, {"index": json.dumps(index), **arrays})


def read_model(path: Path) -> Stored:
    """Every shape and range is checked, because the compiled kernels check none."""
    with reading_archive(path, "model", VERSION) as arrays:
        index = json.loads(str(arrays["index"]))
        source, names = index["input"], check_names(index["names"])
        sr, channels = (
            check_rate(source["sample_rate"]),
            check_integer("channels", source["channels"], 1, MAX_CHANNELS),
        )
        for name in ("offset", "length"):
            check_integer(name, source[name], 0, 2**53)
        _require(isinstance(source["sha256"], str) and isinstance(source["path"], str | None))
        framing = Framing.choose(sr, index["n_fft"], index["hop_length"])
        edges = arrays[index["band_edges"]].astype(int, casting="safe")
        _require(edges.ndim == 1 and edges[0] == 0 and edges[-1] == framing.bins and all(np.diff(edges) > 0))
        layers = tuple(_read_layer(layer, arrays, len(edges) - 1) for layer in index["layers"])
        routes = tuple(arrays[layer["routes"]].astype(int, casting="safe") for layer in index["layers"])
        for layer, route in zip(layers, routes, strict=True):
            _require(route.shape == layer.memberships[0].shape and route.min() >= 0 and route.max() < len(names))
        directions = None
        if index["directions"]:
            angles, delays, diffusion = index["directions"]
            directions = Directions(arrays[angles], arrays[delays], check_number("diffusion", diffusion, 1e-6, 10))
            _require(channels == 2 and np.isfinite([arrays[angles], arrays[delays]]).reshape(2, len(layers)).all())
        _require(len(layers) == (len(directions) if directions else 1))
        model = Model(sr, framing, Bands(edges, sr / framing.n_fft), directions, layers, routes, names)
        return Stored(model, source, dict(index["settings"]))


def _read_layer(layer: dict[str, Any], arrays: dict[str, np.ndarray], bands: int) -> Layer:
    banks, memberships = [], list[np.ndarray]()
    for bank in layer["banks"]:
        span, groups = check_integer("span", bank["span"]), len(memberships[0]) if memberships else None
        templates = check_matrix("templates", arrays[bank["templates"]], (span * bands, None)).astype(np.float32)
        membership = check_matrix("membership", arrays[bank["membership"]], (groups, templates.shape[1]))
        numbers: dict[str, Any] = {name: check_number(name, bank[name], 0, 1e20) for name in BANK_NUMBERS}
        numbers["iterations"] = check_integer("iterations", bank["iterations"], 0, 1000)
        _require(span % 2 == 1 and numbers["level"] > 0 and numbers["floor"] > 0)
        stages = tuple(
            (str(label), _read_history(arrays[cost], arrays[penalty], stopped))
            for label, cost, penalty, stopped in bank["stages"]
        )
        banks.append(Bank(templates, check_choice("loss", bank["loss"], BETAS), span=span, stages=stages, **numbers))
        memberships.append(membership.astype(np.float32))
    return Layer(tuple(banks), tuple(memberships), check_number("exponent", layer["exponent"], 0, 10))


def _read_history(cost: np.ndarray, penalty: np.ndarray, stopped: str) -> History:
    _require(cost.ndim == 1 and cost.size and cost.shape == penalty.shape and np.isfinite([cost, penalty]).all())
    return History(cost, penalty, str(stopped))


def _require(condition: Any) -> None:
    if not condition:
        raise ValueError("the model's parts do not fit together")
