"""Pictures at a size that every provider accepts."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

from PIL import Image

from labwright.core.files import hash_file, write_bytes

MAX_PICTURES = 12
_SIDE = 1400


def for_model(path: Path, folder: Path) -> Path:
    """A PNG copy under `folder`, with the same name."""
    target = folder / "pictures" / hash_file(path)[:8] / f"{path.stem}.png"
    if not target.exists():
        write_bytes(target, _small_png(path))
    return target


def _small_png(path: Path) -> bytes:
    with Image.open(path, formats=("PNG", "JPEG")) as original:
        if original.format == "PNG" and original.mode in ("RGB", "RGBA") and max(original.size) <= _SIDE:
            return path.read_bytes()
        picture = original.convert("RGBA")
    picture.thumbnail((_SIDE, _SIDE))
    content = BytesIO()
    picture.save(content, "PNG", compress_level=3)
    return content.getvalue()


def several_for_model(paths: Iterable[Path], folder: Path) -> list[Path]:
    return [for_model(path, folder) for path in list(paths)[:MAX_PICTURES]]
