"""What a file's structure shows and its decoders overlook: joins, a stale header, a missing end."""

from pathlib import Path

from . import boxes, flac, mp3, ogg, wav
from .survey import Library, Survey

__all__ = ["Library", "Survey", "survey_file"]

# AIFF, W64, CAF, AU and NIST SPHERE
_OTHERS_FOR_LIBSNDFILE = (b"FORM", b"riff", b"caff", b".snd", b"dns.", b"NIST")


def survey_file(path: Path) -> Survey:
    """Look through the file at `path` without decoding it. Its name plays no part."""
    with path.open("rb") as file:
        head = file.read(12)
        if wav.is_wav(head):
            return wav.survey(file)
        if head.startswith(b"fLaC"):
            return flac.survey(file)
        if head.startswith(b"OggS"):
            return ogg.survey(file)
        if head.startswith((b"ID3", b"\xff")):
            return mp3.survey(file)
        if head.startswith(_OTHERS_FOR_LIBSNDFILE):
            return Survey(Library.LIBSNDFILE_UP_TO_STEREO)
        if head.startswith(boxes.MATROSKA):
            return Survey(Library.FFMPEG, damaged=boxes.matroska_is_cut(file))
        if head[4:8] == b"ftyp":
            return Survey(Library.FFMPEG, damaged=boxes.mp4_is_cut(file))
        if head[8:] == b"AVI ":
            return Survey(Library.FFMPEG, damaged=boxes.avi_is_cut(file))
        if head.startswith(boxes.ASF):
            return Survey(Library.FFMPEG, damaged=boxes.asf_is_cut(file))
        return Survey(Library.EITHER)
