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
LONGEST_TITLE = 60  # characters
KEPT_ENDING = 19  # characters at the end of a title that is shortened
MAIN_FONT = "DejaVu Sans"


class Picture(Figure):
    def _repr_png_(self) -> bytes:
        """So that a notebook shows it without pyplot."""
        return png(self)


def grid(
    axes: Any, shape: tuple[int, int], size: tuple[float, float], title: str = "", **spacing: Any
) -> tuple[Figure, Any]:
    """A figure and its axes as an array of `shape`: the caller's `axes`, or new ones with `size` in inches.

    Margins are fixed, because fitting them takes longer than drawing.
    """
    rows, columns = shape
    if axes is not None:
        if np.size(axes) != rows * columns:
            raise InputError(f"axes holds {np.size(axes)} axes: give {rows} by {columns}")
        axes = np.reshape(axes, shape)
        return axes[0, 0].figure, axes

    width, height = size
    figure = Picture(size, DPI)
    figure.set_layout_engine("none")
    text, families = literal(title)
    figure.suptitle(text, y=1 - 0.1 / height, family=families)
    margins = {"left": 0.9 / width, "right": 1 - 0.25 / width, "bottom": 0.55 / height, "top": 1 - 0.7 / height}
    return figure, figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | spacing)


def literal(text: str) -> tuple[str, list[str]]:
    """Users' text as matplotlib will show it unchanged, and the font families that it takes.

    A character that no installed font has is written as an escape.
    """
    if len(text) > LONGEST_TITLE:
        text = f"{text[: LONGEST_TITLE - KEPT_ENDING - 1]}…{text[-KEPT_ENDING:]}"
    text = printable(text)
    families, missing = _fonts_for({char for char in text if not char.isascii()})
    text = "".join(ascii(char)[1:-1] if char in missing else char for char in text)
    return text.replace("$", r"\$"), families


def png(figure: Figure) -> bytes:
    """`figure` as the content of a PNG file."""
    file = io.BytesIO()
    figure.savefig(file, format="png", dpi=DPI, pil_kwargs={"compress_level": 1})
    return file.getvalue()


def write_png(figure: Figure, path: Path) -> None:
    """Save `figure` at `path`."""
    path.write_bytes(png(figure))


def _fonts_for(characters: set[str]) -> tuple[list[str], set[str]]:
    """Installed font families that cover the characters, and the characters that none has."""
    families = [MAIN_FONT]
    missing = set(characters)
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != MAIN_FONT):
        if not missing:
            break
        if not _is_usable(font):
            continue
        face = font_manager.get_font(font.fname)
        covered = {char for char in missing if face.get_char_index(ord(char))}
        if covered:
            families.append(font.name)
            missing -= covered
    return families, missing


def _is_usable(font: font_manager.FontEntry) -> bool:
    is_regular = font.weight == 400 and font.style == "normal"
    draws_placeholders = "Last Resort" in font.name
    return is_regular and not draws_placeholders and Path(font.fname).exists()
