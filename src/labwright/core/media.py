"""PDFs and pictures: their text, their pages as pictures, smaller copies, and a PDF made from pictures and text.

They are decoded only in a confined process (see isolation.py). Every function raises `Unreadable` with the reason.
"""

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple, TypeVar

from labwright.core.isolation import Unreadable, isolated

if TYPE_CHECKING:
    from PIL.Image import Image
    from pypdfium2 import PdfDocument

MAX_MEGAPIXELS = 180
PNG_OR_JPEG = ("PNG", "JPEG")
_PDFIUM = ("pypdfium2",)
_PILLOW = tuple(f"PIL.{name}ImagePlugin" for name in ("Png", "Jpeg", "Gif", "Bmp", "Ppm", "WebP"))

Content = bytes | BinaryIO
Source = Path | Content
T = TypeVar("T")


class Picture(NamedTuple):
    format: Literal["PNG", "JPEG"]
    width: int
    height: int


def pdf_text(source: Source, max_pages: int) -> list[str]:
    """Extract the text of each page."""
    # PDFium marks a hyphen at the end of a line with U+FFFE or U+0002.
    return [re.sub("[\r\ufffe\x00-\x08]", "", text) for text in parse(_page_texts, source, max_pages)]


def count_pages(source: Source) -> int:
    return parse(_count_pages, source)


def draw_page(source: Source, number: int, side: int) -> bytes:
    """Draw a PDF's page, counted from 1, as a PNG whose longer side has `side` pixels."""
    return parse(_draw_page, source, number, side, imports=_PDFIUM + _PILLOW)


def check_picture(source: Source) -> Picture:
    """Decode the whole of a PNG or JPEG file, and return its format and size."""
    return parse(_describe, source, imports=_PILLOW)


def shrink_picture(
    source: Source, side: int | None, to: Literal["PNG", "JPEG"] = "PNG", formats: tuple[str, ...] = PNG_OR_JPEG
) -> bytes:
    """Encode a picture anew, at most `side` pixels long, and on white: some providers show transparency as black."""
    return parse(_shrink, source, side, to, formats, imports=_PILLOW)


def fit_picture(content: bytes, side: int, most_bytes: int) -> tuple[bytes, str]:
    """Return a PNG or JPEG as it is if it is within both limits, or else a smaller JPEG; and "png" or "jpeg"."""
    found = check_picture(content)
    if max(found.width, found.height) <= side and len(content) <= most_bytes:
        return content, found.format.lower()
    return shrink_picture(content, side, "JPEG"), "jpeg"


def compile_typst(main: Path, font_folders: list[Path]) -> bytes:
    """Build a PDF from a Typst file and the pictures in its folder, which Typst decodes."""
    reads = [main.parent, *font_folders]
    return isolated(_compile_typst, main, font_folders, seconds=300, result_mb=1000, imports=["typst"], reads=reads)


def parse(function: Callable[..., T], source: Source, *arguments: object, imports: tuple[str, ...] = _PDFIUM) -> T:
    """Call `function(content, *arguments)` in a confined process."""
    if not isinstance(source, Path):
        return isolated(function, source, *arguments, imports=imports)
    try:
        if not source.is_file():  # opening a named pipe would wait for ever
            raise Unreadable("there is no such file")
        file = source.open("rb")
    except OSError as error:
        raise Unreadable(f"it cannot be opened: {error.strerror}") from error
    with file:
        return isolated(function, file, *arguments, imports=imports)


# What follows runs in the confined process.


def open_pdf(content: Content) -> "PdfDocument":
    """Open a PDF. Call this only in a function that `parse` runs."""
    import pypdfium2

    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
        raise Unreadable("it is encrypted; save a copy without the password" if locked else "it is broken") from error


def _page_texts(content: Content, max_pages: int) -> list[str]:
    pdf, texts = open_pdf(content), []
    if len(pdf) > max_pages:
        raise Unreadable(f"it is over the limit of {max_pages} pages")
    for page in pdf:
        texts.append(page.get_textpage().get_text_range())
        page.close()
    return texts


def _count_pages(content: Content) -> int:
    return len(open_pdf(content))


def _draw_page(content: Content, number: int, side: int) -> bytes:
    pdf = open_pdf(content)
    if not 1 <= number <= len(pdf):
        raise Unreadable(f"it has no page {number}")
    page = pdf[number - 1]
    return _encode(page.render(scale=side / max(*page.get_size(), 1)).to_pil(), "PNG")


def _compile_typst(main: Path, font_folders: list[Path]) -> bytes:
    import typst

    try:
        return typst.compile(main, root=main.parent, font_paths=[*font_folders], ignore_system_fonts=True)
    except typst.TypstError as error:
        raise Unreadable(error.message) from error


def _open_picture(content: Content, formats: tuple[str, ...]) -> "Image":
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 10**6 // 2  # Pillow refuses at twice this
    try:
        picture = Image.open(io.BytesIO(content) if isinstance(content, bytes) else content, formats=formats)
        picture.load()
    except Image.DecompressionBombError as error:
        raise Unreadable(f"it is over the limit of {MAX_MEGAPIXELS} megapixels") from error
    except (OSError, SyntaxError, ValueError) as error:
        kinds = f"{', '.join(formats[:-1])} or {formats[-1]}".replace("WEBP", "WebP")
        raise Unreadable(f"it is no {kinds} image, or it is damaged") from error
    return picture


def _describe(content: Content) -> Picture:
    picture = _open_picture(content, PNG_OR_JPEG)
    return Picture("PNG" if picture.format == "PNG" else "JPEG", *picture.size)


def _shrink(content: Content, side: int | None, to: str, formats: tuple[str, ...]) -> bytes:
    from PIL import Image

    picture = _open_picture(content, formats)
    if picture.mode.startswith("I"):  # 16 bits, which converting would clip to white
        picture = picture.point(lambda value: value / 257)
    picture = picture.convert("RGBA")
    if side:
        picture.thumbnail((side, side))
    on_white = Image.new("RGB", picture.size, "white")
    on_white.paste(picture, mask=picture)
    return _encode(on_white, to)


def _encode(picture: "Image", to: str) -> bytes:
    content = io.BytesIO()
    picture.save(content, to, compress_level=3, quality=90)
    return content.getvalue()
