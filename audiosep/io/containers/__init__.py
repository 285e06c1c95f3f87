"""What a file's structure shows and its decoders overlook: joins, a stale header, a missing end."""

from pathlib import Path

from . import aiff, boxes, flac, mp3, ogg, wav
from .survey import Library, Survey, size_of

__all__ = ["Library", "Survey", "survey_file"]

# How they begin, and FFmpeg's names for them
_OTHERS_FOR_LIBSNDFILE = {b"riff": "w64", b"caff": "caf", b".snd": "au", b"NIST": "nistsphere"}


def survey_file(path: Path) -> Survey:
    """Look through the file at `path` without decoding it. Its name plays no part."""
    with path.open("rb") as file:
        head = file.read(12)
        if wav.is_wav(head):
            return wav.survey(file)
        if head[8:] in (b"AIFF", b"AIFC"):
            return aiff.survey(file)
        if head.startswith(b"fLaC"):
            return flac.survey(file)
        if head.startswith(b"OggS"):
            return ogg.survey(file)
        if head.startswith((b"ID3", b"\xff")):
            return mp3.survey(file)
        whole = ((0, size_of(file)),)
        if head[:4] in _OTHERS_FOR_LIBSNDFILE:
            return Survey(Library.LIBSNDFILE_UP_TO_STEREO, whole, _OTHERS_FOR_LIBSNDFILE[head[:4]])
        if head.startswith(boxes.MATROSKA):
            return Survey(Library.FFMPEG, whole, "matroska", damaged=boxes.matroska_is_cut(file))
        if head[4:8] == b"ftyp":
            return Survey(Library.FFMPEG, whole, "mp4", damaged=boxes.mp4_is_cut(file))
        if head[8:] == b"AVI ":
            return Survey(Library.FFMPEG, whole, "avi", damaged=boxes.avi_is_cut(file))
        if head.startswith(boxes.ASF):
            return Survey(Library.FFMPEG, whole, "asf", damaged=boxes.asf_is_cut(file))
        return Survey(Library.EITHER)
