"""Text to show to a person or a model, from a file that may be long, damaged or no text at all."""

import codecs
import io
import re
from pathlib import Path
from typing import BinaryIO

from labwright.core.errors import BadInput
from labwright.core.text import decode

# The first part of a character, at the end of the bytes, by the byte-order mark.
_SPLIT_CHARACTER = {codecs.BOM_UTF16_LE: rb"(?s).[\xd8-\xdb]\Z", codecs.BOM_UTF16_BE: rb"(?s)[\xd8-\xdb].\Z"}
_SPLIT_IN_UTF_8 = rb"(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})\Z"


def decode_for_showing(content: bytes) -> str:
    """Decode as `text.decode` does, but show what it refuses, with marks for the bad bytes.

    A binary file can be told by a null character in the result.
    """
    try:
        return decode(content, "")
    except BadInput:
        return io.StringIO(content.decode("utf-8-sig", "replace"), newline=None).read()


def read_for_showing(path: Path) -> str:
    return decode_for_showing(path.read_bytes())


def read_start(file: BinaryIO, most_bytes: int) -> tuple[str, bool]:
    """Return the text at the start of a file, and whether there is more."""
    content = file.read(most_bytes + most_bytes % 2)
    if cut := bool(file.read(1)):
        # Half a character would make the whole pass for another encoding.
        content = content[:-4] + re.sub(_SPLIT_CHARACTER.get(content[:2], _SPLIT_IN_UTF_8), b"", content[-4:])
    return decode_for_showing(content), cut
