"""Figures, their text and their PNG form."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.figure import Figure

from ..errors import InputError
from ..io.text import printable

DPI = 100
LONGEST = 60  # characters in a title


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it without pyplot."""
        return png(self)


def grid(
    axes: Any, shape: tuple[int, int], size: tuple[float, float], title: str = "", **spacing: Any
) -> tuple[Figure, Any]:
    """A figure and its axes as an array of `shape`: the caller's, or new ones with `size` in inches.

    Margins are fixed, because fitting them takes longer than drawing.
    """
    if axes is not None:
        if np.size(axes) != shape[0] * shape[1]:
            raise InputError(f"axes holds {np.size(axes)} axes: give {shape[0]} by {shape[1]}")
        axes = np.reshape(axes, shape)
        return axes[0, 0].figure, axes
    (width, height), figure = size, Picture(size, DPI)
    figure.set_layout_engine("none")
    margins = {"left": 0.9 / width, "right": 1 - 0.25 / width, "bottom": 0.55 / height, "top": 1 - 0.7 / height}
    text, families = literal(title)
    figure.suptitle(text, y=1 - 0.1 / height, family=families)
    return figure, figure.subplots(*shape, squeeze=False, gridspec_kw=margins | spacing)


def literal(text: str) -> tuple[str, list[str]]:
    """Users' text as matplotlib will show it unchanged, and the font families that it takes.

    A character that no installed font has is written as an escape.
    """
    text = printable(text if len(text) <= LONGEST else f"{text[: LONGEST - 20]}…{text[-19:]}")
    families, missing = ["DejaVu Sans"], {char for char in text if not char.isascii()}
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != families[0]) if missing else []
    for font in fonts:
        if (
            missing
            and (font.weight, font.style) == (400, "normal")
            and "Last Resort" not in font.name
            and Path(font.fname).exists()
        ):
            face = font_manager.get_font(font.fname)
            covered = {char for char in missing if face.get_char_index(ord(char))}
            families += [font.name] * bool(covered)
            missing -= covered
    return "".join(ascii(char)[1:-1] if char in missing else char for char in text).replace("$", r"\$"), families


def png(figure: Figure) -> bytes:
    figure.savefig(file := io.BytesIO(), format="png", dpi=DPI, pil_kwargs={"compress_level": 1})
    return file.getvalue()


def write_png(figure: Figure, path: Path) -> None:
    path.write_bytes(png(figure))
