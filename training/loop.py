"""The training loop that the PyTorch networks share, and their export."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

REPORTS = 25
WARM_UP = 0.02  # of the steps
SMALLEST_MATRIX = 24  # rows or columns, for Muon

Losses = Callable[[np.random.Generator], dict[str, Tensor]]  # the terms of the objective on a new batch


def train(
    network: nn.Module,
    losses: Losses,
    validate: Callable[[], object],
    *,
    steps: int,
    rate: float,
    decay: float,
    checkpoint: Path,
) -> None:
    """Muon (Jordan et al. 2024) for the matrices and AdamW for the rest. It resumes from `checkpoint`."""
    optimisers = _optimisers(network, decay)
    stateful = [network, *optimisers]
    done = 0
    if checkpoint.exists():
        done, states = torch.load(checkpoint)
        for part, state in zip(stateful, states, strict=True):
            part.load_state_dict(state)

    recent: list[list[float]] = []
    for step in range(done + 1, steps + 1):
        torch.manual_seed(step)
        terms = losses(np.random.default_rng(step))
        network.zero_grad()
        torch.stack(list(terms.values())).sum().backward()
        if math.isfinite(nn.utils.clip_grad_norm_(network.parameters(), 2)):
            for optimiser in optimisers:
                optimiser.param_groups[0]["lr"] = rate * _schedule(step / steps)
                optimiser.step()
        recent.append([term.item() for term in terms.values()])
        if step % math.ceil(steps / REPORTS) == 0 or step == steps:
            torch.save((step, [part.state_dict() for part in stateful]), checkpoint)
            means = "  ".join(f"{name} {mean:.3f}" for name, mean in zip(terms, np.mean(recent, axis=0), strict=True))
            with torch.no_grad():
                print(f"{step}  {time.process_time():.0f} s  {means}  held out: {validate()}", flush=True)
            recent.clear()


def export(network: nn.Module, inputs: Mapping[str, Tensor], axes: Mapping[str, Sequence], path: Path) -> None:
    """As ONNX. `axes` names each input's axes that may vary, and has None for the others."""
    import onnx

    shapes = {name: {axis: label for axis, label in enumerate(axes[name]) if label} for name in inputs}
    torch.onnx.export(
        network.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_axes=shapes,
        opset_version=17,
        dynamo=False,  # its graphs hold no stack traces, and so no paths
    )
    model = onnx.load(path)
    _store_in_half_precision(model.graph)
    onnx.checker.check_model(model)
    onnx.save(model, path)


def _store_in_half_precision(graph: Any) -> None:
    """That halves the file. The runtime casts the weights back once, as it loads them."""
    from onnx import TensorProto, helper, numpy_helper

    for tensor in graph.initializer:
        weights = numpy_helper.to_array(tensor)
        if weights.dtype == np.float32 and weights.size >= SMALLEST_MATRIX**2:
            name = tensor.name
            tensor.CopyFrom(numpy_helper.from_array(weights.astype(np.float16), f"{name}.half"))
            graph.node.insert(0, helper.make_node("Cast", [tensor.name], [name], to=TensorProto.FLOAT))


def _optimisers(network: nn.Module, decay: float) -> list[torch.optim.Optimizer]:
    matrices = []
    others = []
    for name, weights in network.named_parameters():
        is_matrix = weights.ndim == 2 and min(weights.shape) >= SMALLEST_MATRIX and "weight" in name
        (matrices if is_matrix else others).append(weights)
    return [
        torch.optim.Muon(matrices, weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0, fused=True),
    ]


def _schedule(progress: float) -> float:
    return min(progress / WARM_UP, 1, (1.01 - progress) / 0.8)
