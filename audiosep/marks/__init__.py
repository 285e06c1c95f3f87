"""Marks say when, and at which frequencies, a sound is heard. This reads and writes the files that hold them."""

from .files import (
    as_audacity_labels,
    check_marks_path,
    check_shared_marks,
    decode_marks,
    find_marks_file,
    given_marks,
    read_marks,
)
from .marks import MAX_MARKS, Mark, Marks

__all__ = [
    "MAX_MARKS",
    "Mark",
    "Marks",
    "as_audacity_labels",
    "check_marks_path",
    "check_shared_marks",
    "decode_marks",
    "find_marks_file",
    "given_marks",
    "read_marks",
]
