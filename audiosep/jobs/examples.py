"""The examples that a dictionary is learned from, where marks say which sound is meant."""

from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from ..io import Recording
from ..io.names import file_stems, folded
from ..marks import Marks
from ..separation import Request, Settings, learn_model
from ..separation.rendering import Rendering


def marked_sound(recording: Recording, marks: Marks, label: str, seed: int) -> Recording:
    """The sound of one label, without what lies under it. It is separated while it is gone through."""
    request = Request(Settings(seed=seed), marks=marks)
    model = learn_model(recording, request)
    source = model.names.index(request.label_names[label])
    return replace(recording, blocks=lambda: (block[source] for block in Rendering(model, recording, None)))


def chosen_label(labels: Sequence[str], name: str | None, remedy: str) -> str:
    """The only label, or else the one that has this `name`, as such or as a file's."""
    if len(labels) == 1:
        return labels[0]
    for label, stem in zip(labels, file_stems(labels), strict=True):
        if name is not None and folded(name) in (folded(label), folded(stem)):
            return label
    raise InputError(f"the marks have the labels {', '.join(map(repr, labels))}: {remedy}")
