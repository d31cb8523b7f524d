"""Checks a draft's outline, and what it places: figures, tables and links."""

import difflib
import re
from collections import deque
from collections.abc import Iterable
from urllib.parse import unquote

from labwright.core.isolation import Unreadable
from labwright.core.media import check_picture
from labwright.evidence.facts import Figure, Table
from labwright.paper.constants import Constants
from labwright.paper.layout import split_supplement
from labwright.paper.marks import MARK, UNPRINTABLE, Formula, Lifted
from labwright.paper.materials import Materials, PrintedNumber
from labwright.paper.pandoc_tree import Node, heading_level, node, text_of, walk
from labwright.paper.prose_checks import check_text

KINDS = {"fig": "figure", "tbl": "table", "eq": "equation"}


def suggest(name: str, names: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, list(names), n=6, cutoff=0)
    return f"The closest: {', '.join(close)}." if close else "There are none."


def check_outline(blocks: list[Node], lifted: Lifted) -> None:
    if not blocks or heading_level(blocks[0]) != 1 or not text_of(blocks[0]).strip():
        lifted.fault(1, "The draft must start with its title, as `# Title`.")
    body = blocks[1:] if blocks and heading_level(blocks[0]) == 1 else blocks
    if not body or heading_level(body[0]) != 2 or text_of(body[0]).strip().lower() != "abstract":
        lifted.fault(body[0]["line"] if body else 1, "`## Abstract` must follow the title directly.")
    elif len(headings := [block for block in body if heading_level(block)]) < 2 or heading_level(headings[1]) != 2:
        lifted.fault(body[0]["line"], "A `##` section must follow the abstract.")
    for block, following in zip(body, [*body[1:], None], strict=False):
        if heading_level(block):
            _check_heading(block, following, lifted)
        for inner in walk(block.get("c")):
            if heading_level(inner):
                lifted.fault(inner["line"], "A heading stands within a list, quotation or footnote. Move it out.")
    _check_lists(blocks, lifted)


def check_supplement(blocks: list[Node], lifted: Lifted) -> None:
    main, supplement = split_supplement(blocks)
    if supplement and sum(heading_level(block) == 2 for block in main) < 2:
        lifted.fault(supplement[0]["line"], "A section of the main text must come before the supplement.")
    for block in supplement[1:]:
        if heading_level(block) == 2:
            lifted.fault(block["line"], "`## Supplement` is the last section. Move this before it, or make it `###`.")


def check_links(blocks: list[Node], lifted: Lifted, constants: Constants) -> None:
    for item in walk(blocks):
        if item["t"] == "Image":
            lifted.fault(item["line"], "A figure or table must be a paragraph of its own, between blank lines.")
        elif item["t"] == "Link":
            address = item["c"][2][0]
            item["c"][2][1] = ""
            if not (re.fullmatch(r"https?://[\w.~:/?#@!&+,;=%-]+", address) and constants.has_address(address)):
                message = f"The link to {lifted.spell(address)} is not a web address of the question, plan or code."
                lifted.fault(item["line"], f"{message} Cite a source, or remove the link.")


def check_places(blocks: list[Node], lifted: Lifted) -> None:
    for item in walk(blocks):
        if item["t"] in ("Code", "CodeBlock"):
            for thing in (lifted.marks[mark] for mark in MARK.findall(item["c"][1])):
                if not isinstance(thing, PrintedNumber):
                    lifted.fault(thing.line, "Indented text is code, with no mathematics or citation. Unindent it.")
        elif item["t"] in ("Header", "Exhibit", "Table", "Note"):
            for thing in (lifted.marks[mark] for mark in MARK.findall(text_of(item["c"]))):
                if isinstance(thing, Formula) and thing.display:
                    lifted.fault(thing.line, "A display equation cannot stand here. Use $...$, or move it to the text.")
            if any(inner["t"] == "Note" for inner in walk(item["c"])):
                lifted.fault(item["line"], "A footnote cannot stand here. Move it to the text.")


def place_exhibits(blocks: list[Node], lifted: Lifted, materials: Materials, constants: Constants) -> list[Node]:
    """Turn each paragraph of images into nodes of our own type, Exhibit, which hold a target and a caption.

    A table's name that the evidence lacks names the pipe table after it, which becomes the Exhibit's third part.
    """
    placed: set[str] = set()
    result = []
    waiting = deque(blocks)
    while waiting:
        block = waiting.popleft()
        images = _images(block)
        if not images:
            result.append(block)
        for image in images:
            line, caption, target = image["line"], image["c"][1], unquote(image["c"][2][0])
            if target in placed:
                lifted.fault(line, f"{target} is placed twice. Place it once, and mention it as @{target}.")
            placed.add(target)
            is_new = re.fullmatch(r"tbl:\w+(?:[-.]\w+)*", target) and target[4:] not in materials.evidence.tables
            if is_new and image is images[-1] and waiting and waiting[0]["t"] == "Table":
                if not text_of(caption).strip():
                    lifted.fault(line, f"Write a caption for {target}.")
                content = [target, caption, waiting.popleft()]
            else:
                exhibit = _find(target, line, lifted, materials)
                if exhibit and not text_of(caption).strip():
                    caption = _own_caption(exhibit, line, lifted, constants)
                content = [target, caption]
            result.append({**node("Exhibit", content), "line": line})
    return result


def _images(block: Node) -> list[Node]:
    """The images of a paragraph that holds nothing else."""
    if block["t"] != "Para":
        return []
    parts = [part for part in block["c"] if text_of(part).strip() or part["t"] != "Str"]
    return parts if all(part["t"] == "Image" for part in parts) else []


def _check_heading(heading: Node, following: Node | None, lifted: Lifted) -> None:
    title, line = lifted.spell(text_of(heading)).strip(), heading["line"]
    if heading_level(heading) not in (2, 3) or not title:
        lifted.fault(line, "A section's heading is `##` or `###`, and some words.")
    if title.lower() in ("references", "bibliography", "works cited"):
        lifted.fault(line, "Remove this section: the references are added by code.")
    elif following is None or 0 < heading_level(following) <= heading_level(heading):
        lifted.fault(line, f"The section “{title}” is empty. Write it, or remove it.")


def _check_lists(blocks: list[Node], lifted: Lifted) -> None:
    """Report a numbered list that neither starts at 1 nor continues an earlier one.

    A list may go on after an equation, but `91. per cent` at the start of a line is a typed number.
    """
    starts = {0, 1}
    for item in walk(blocks):
        if item["t"] == "OrderedList":
            start = item["c"][0][0]
            if start not in starts:
                lifted.fault(item["line"], f"A list starts at {start}. Start it at 1, or begin the line otherwise.")
            starts.add(start + len(item["c"][1]))


def _find(target: str, line: int, lifted: Lifted, materials: Materials) -> Figure | Table | None:
    kind, _, name = target.partition(":")
    if kind not in ("fig", "tbl"):
        lifted.fault(line, f"“{lifted.spell(target)}” cannot be placed. Use fig:NAME or tbl:NAME from the evidence.")
        return None
    known = materials.evidence.figures if kind == "fig" else materials.evidence.tables
    exhibit = known.get(name)
    if exhibit is None:
        lifted.fault(line, f"No {KINDS[kind]} is named {lifted.spell(name)}. {suggest(name, known)}")
    elif isinstance(exhibit, Figure) and (reason := _why_unprintable(exhibit, materials)):
        lifted.fault(line, f"{exhibit.path} cannot be printed: {reason}. Leave {target} out.")
    elif isinstance(exhibit, Table) and not exhibit.header:
        lifted.fault(line, f"{target} has no columns. Leave it out.")
    return exhibit


def _why_unprintable(figure: Figure, materials: Materials) -> str:
    path = materials.root / (figure.vector or figure.path)
    if not path.resolve().is_relative_to(materials.root.resolve()):
        return "it is not in the run folder"
    try:
        if materials.typeset:
            check_picture(path)
    except Unreadable as error:
        return str(error)
    return ""


def _own_caption(exhibit: Figure | Table, line: int, lifted: Lifted, constants: Constants) -> list[Node]:
    """The evidence's caption for a figure or table that the draft gives none. A fault if it has typed numbers."""
    caption = " ".join(UNPRINTABLE.sub(" ", exhibit.caption).split())
    if not caption or check_text(caption, lifted, constants, is_code=True):
        lifted.fault(line, f"Write a caption for {exhibit.name}: its own, “{caption}”, is empty or has typed numbers.")
        return []
    return [{**node("Str", caption), "line": line, "is_checked": True}]
