"""Users' text, made fit to show."""


def printable(text: object) -> str:
    """On one line, with control characters and a file name's undecodable bytes written as escapes."""
    return "".join(
        repr(char)[1:-1] if ord(char) < 32 or 127 <= ord(char) < 160 or 0xD800 <= ord(char) < 0xE000 else char
        for char in str(text)
    )
