"""Text that people wrote: decoding their files."""

import io
from pathlib import Path

from labwright.core.errors import BadInput


def decode(content: bytes, name: Path | str) -> str:
    """Decode what a person saved as UTF-8, UTF-16 or Windows-1252. Every line ends in a line feed."""
    from charset_normalizer import from_bytes

    matches = from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False)
    # Nearly any bytes are cp1252, and a short file gives the library too little to rank by.
    match = min(matches, key=lambda match: match.encoding == "cp1252", default=None)
    if match is None or "\0" in (text := str(match)):
        raise BadInput(f"{name} is not text in UTF-8, UTF-16 or Windows-1252.", "Save it as UTF-8.")
    return io.StringIO(text.removeprefix("\ufeff"), newline=None).read()


def read_user_text(path: Path) -> str:
    """Read a file that a person saved. `files.read_text` is for what Labwright or a program wrote."""
    try:
        return decode(path.read_bytes(), path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error
