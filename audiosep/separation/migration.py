"""The index of a model in an earlier format, as today's would have it."""

from typing import Any

import numpy as np

from ..signal.stft import Framing
from .grouping import KINDS
from .routing import STAYS


def from_version_1(index: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Version 1 names its arrays by plain strings, and has one passage, with a layer for each direction."""
    places: dict[str, Any] = {"kind": "none", "arrays": {}}
    if index["directions"]:
        angles, delays, diffusion = index["directions"]
        stored = {"angles": arrays[angles], "delays": arrays[delays], "diffusion": np.asarray(diffusion)}
        places = {"kind": "panned", "arrays": stored | {"nmf_bins": np.array(0)}}
    frames = Framing(index["n_fft"], index["hop_length"]).frame_count(index["input"]["length"])
    layers = [
        _layer(layer, arrays) | {"place": place, "frames": [0, frames]} for place, layer in enumerate(index["layers"])
    ]
    return index | {"band_edges": arrays[index["band_edges"]], "places": places, "steadied": False, "layers": layers}


def _layer(layer: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    """Its routes are a table (groups, components), in which a moved component's column holds one source."""
    routes = arrays[layer["routes"]]
    stays = np.any(routes != routes[0], axis=0)
    return {
        "banks": [_bank(bank, arrays) for bank in layer["banks"]],
        "membership": np.hstack([arrays[bank["membership"]] for bank in layer["banks"]]),
        "exponent": layer["exponent"],
        "refinement": None,
        "kinds": np.zeros((len(routes), len(KINDS))),
        "group_sources": routes[:, stays.argmax()],
        "component_sources": np.where(stays, STAYS, routes[0]),
    }


def _bank(bank: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    stages = [[label, arrays[cost], arrays[penalty], stopped] for label, cost, penalty, stopped in bank["stages"]]
    return bank | {"templates": arrays[bank["templates"]], "stages": stages, "brief": 0}
