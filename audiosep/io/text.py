"""Users' text, made fit to show."""

import re

UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """`text` on one line, with control characters and a file name's undecodable bytes written as escapes."""
    return UNPRINTABLE.sub(lambda found: repr(found[0])[1:-1], str(text))
