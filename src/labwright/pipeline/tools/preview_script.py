"""Prints what a file or a folder holds. It runs in the sandbox alone, since opening a pickle runs its code.

What it prints goes to the model's provider before any gate, so it prints no value that identifies a person.
"""

import codecs
import collections
import contextlib
import csv
import importlib
import itertools
import json
import multiprocessing
import pickle
import re
import sys
import tarfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from labwright.pipeline.tools.identifiers import (
    SAMPLE,
    identifies,
    identifying_columns,
    is_full_name,
    is_label,
    is_personal,
    labels_people,
)

ROWS = 100_000
FILES = 12
SECONDS = 25
CHARACTERS = 10_500
Lines = Iterator[str]
Rows = list[list[str]]
WITHHELD = "withheld, as they may identify people"


def short(value: object, length: int = 60) -> str:
    text = f"{value:.5g}" if isinstance(value, float | np.floating) else " ".join(str(value).split())
    return text if len(text) <= length else text[: length - 1] + "…"


def shown(value: object, length: int = 60) -> str:
    """A heading, a key or another single text from the file."""
    return "(withheld)" if is_personal(str(value)) else short(value, length)


def spread(values: Any) -> str:
    finite = values[np.isfinite(values)]
    if not finite.size:
        return "no finite value"
    gaps = f", {values.size - finite.size} NaN or infinite" if finite.size < values.size else ""
    return f"{short(finite.min())} to {short(finite.max())}, median {short(np.median(finite))}{gaps}"


def private_columns(frame: Any) -> dict[int, str]:
    """What each column that identifies people seems to hold, by its position."""
    columns = []
    # Far more than are described, since any of them may show in a raw line.
    for name, column in itertools.islice(frame.items(), 300):
        values = column.dropna()
        sample = [*values.iloc[:8], *values.iloc[8 :: 1 + len(values) // SAMPLE]]
        if column.dtype.kind not in "iufM":
            sample += list(values.astype(str).value_counts().index[:3].difference(list(map(str, sample))))
        columns.append((str(name), sample))
    return identifying_columns(columns)


def lies_on_its_side(frame: Any) -> bool:
    """Whether its rows are labelled as the columns of a table of people would be."""
    if not frame.size:
        return False
    first, heads = [str(frame.columns[0]), *map(str, frame.iloc[:40, 0])], list(map(str, frame.columns[1:40]))
    if heads[1:] and all(map(is_name, heads)) and identifies(first[0], heads) and not any(map(is_value, first[1:])):
        return True
    # A dictionary of variables lists such labels too, but with no one's values beside them.
    return any(
        (labels_people(label) or label.lower() == "name") and identifies(label, cells) and any(map(is_value, cells))
        for label, row in zip(first[1:], frame.iloc[:40, 1:].itertuples(index=False), strict=False)
        if (cells := [str(cell) for cell in row if isinstance(cell, list | dict | np.ndarray) or pd.notna(cell)])
    )


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date, a code or a person's name, and so no heading."""
    return is_personal(cell) or bool(re.search(r"^[-+]?\.?\d[\d\s.,:/eE+-]*$|\d{5}", cell)) or is_name(cell)


def is_name(cell: str) -> bool:
    return is_full_name(cell) and not is_label(cell)


def table(frame: Any, rows: int | None = None) -> Lines:
    part = f" (described from the first {len(frame)})" if rows and rows > len(frame) else ""
    yield f"{rows or len(frame)} rows{part}, {frame.shape[1]} columns"
    if lies_on_its_side(frame):
        yield f"The first column labels the rows: {', '.join(shown(label, 30) for label in frame.iloc[:30, 0])}"
        yield f"The values beside it are {WITHHELD}."
        return
    private = private_columns(frame)
    for place, (name, column) in enumerate(itertools.islice(frame.items(), 30)):
        values = column.dropna()
        if place in private:
            about = f"{values.astype(str).nunique()} distinct; seems to hold {private[place]}, so values are withheld"
        elif column.dtype.kind in "iuf":
            about = spread(values.to_numpy())
        elif column.dtype.kind == "M":
            about = f"{values.min()} to {values.max()}"
        else:
            counts = values.astype(str).value_counts()
            about = f"{len(counts)} distinct, such as " + ", ".join(repr(shown(item, 30)) for item in counts.index[:3])
        missing = f", {len(column) - len(values)} missing" if len(values) < len(column) else ""
        yield f"- {shown(name)} ({column.dtype}): {about}{missing}"
    if frame.shape[1] > 30:
        yield f"- and {frame.shape[1] - 30} more, up to {shown(frame.columns[-1])}"


def find_header(rows: Rows) -> tuple[int, bool]:
    """The row at which a table starts, below any title, and whether that row is a header."""
    widths = [sum(map(bool, row[1:])) + 1 if any(row) and not row[0].startswith("# ") else 0 for row in rows]
    if not any(widths):
        return 0, True
    usual = max(filter(None, widths), key=lambda width: (widths.count(width), width))
    full = [place for place, width in enumerate(widths) if width > 0.6 * usual]
    headings = [place for place in full[:10] if is_heading(rows[place], [*rows, []][place + 1])]
    widest = max(headings[:3], key=lambda place: widths[place], default=full[0])
    start = widest if widths[widest] > widths[full[0]] else full[0]
    return start, start in headings


def is_heading(row: list[str], below: list[str]) -> bool:
    if any(map(is_personal, row)):
        return False
    if any(map(labels_people, row)):
        return True
    if any(is_name(cell) and is_full_name(under) for cell, under in zip(row, below, strict=False)):
        return False
    # Years and wavelengths head columns too, beside a first column that is labelled.
    return is_label(next(filter(None, row), "")) or not any(is_value(cell) and not is_name(cell) for cell in row)


def padded(rows: Any) -> Any:
    width = max(map(len, rows))
    return pd.DataFrame([[*row, *[None] * (width - len(row))] for row in rows])


def cells_of(frame: Any) -> Rows:
    return [["" if cell is None or cell != cell else str(cell).strip() for cell in row] for row in frame.to_numpy()]


def holds_people(frame: Any) -> bool:
    return bool(private_columns(frame)) or lies_on_its_side(frame)


def read_table(rows: Rows, read: Callable[[int, int | None], Any]) -> tuple[Any, str]:
    """A table, and where it starts. `rows` are its first cells, and `read` takes the rows to skip and the header."""
    start, has_header = find_header(rows)
    # Taken for a header, a person's row would be printed as the names of the columns.
    if not has_header and holds_people(frame := read(start, None)):
        return frame, f"It has no header, and starts on row {start + 1}."
    return read(start, 0), f"The header is on row {start + 1}."


def array(values: Any, name: str = "") -> str:
    """Of anything with a shape, which may be too large to read whole."""
    about = f"{values.dtype} {tuple(values.shape)}"
    if not values.shape:
        return f"{about}: {single(name, values[()])}"
    if not np.prod(values.shape):
        return about
    side = int(1e6 ** (1 / len(values.shape))) if np.prod(values.shape) > 1e6 else None
    corner = values[(slice(side),) * len(values.shape)]
    part = np.ma.compressed(corner) if np.ma.is_masked(corner) else np.asarray(corner).ravel()
    masked = f", {corner.mask.sum()} masked" if np.ma.is_masked(corner) else ""
    if part.dtype.names:
        private = identifying_columns([(field, part[field][:SAMPLE].tolist()) for field in part.dtype.names])
    else:
        private = {0: kind} if (kind := identifies(name, part[:SAMPLE].tolist())) else {}
    if private:
        return f"{about}: values {WITHHELD}"
    found = spread(part) if part.dtype.kind in "iuf" else "starts " + shown(part[:3].tolist(), 100)
    return f"{about}: {found}{masked}{' (in its first corner)' if side else ''}"


def single(name: str, value: object, length: int = 60) -> str:
    return "(withheld)" if identifies(name, [value]) else shown(value, length)


def own_values(key: str, value: Any) -> list[Any]:
    """What to judge a key by: its single value, or all the parts of a name, an address or an identifier."""
    if type(value) in (str, int):
        return [value]
    if isinstance(value, dict | list) and (labels_people(key) or key.lower() in ("name", "identifier")):
        parts = itertools.islice(value.values() if isinstance(value, dict) else value, 20)
        return [leaf for part in parts for leaf in own_values(key, part)]
    return []


def as_table(value: Any) -> Any:
    """The table that plain lists and dictionaries form, in any of the usual layouts; or None."""
    if isinstance(value, dict) and isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return as_table([value["columns"], *value["data"]])
    items = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list | tuple) else []
    if not items:
        return None
    if all(isinstance(item, dict) for item in items):
        if isinstance(value, dict) and any(labels_people(str(key)) or str(key).lower() == "name" for key in value):
            return pd.DataFrame({key: pd.Series(list(item.values())) for key, item in value.items()})
        if isinstance(value, dict) and not (len(items) > 1 and items[0].keys() == items[1].keys()):
            return None
        frame = pd.json_normalize(list(items[:ROWS]))
        if isinstance(value, dict):
            frame.insert(0, "(id)", list(map(str, value))[:ROWS], allow_duplicates=True)
        return frame
    if not all(isinstance(item, list | tuple) for item in items):
        return None
    if any(isinstance(cell, dict | list) for item in items[:50] for cell in item[:1]):
        return None
    if isinstance(value, dict):
        return pd.DataFrame({key: pd.Series(item[:ROWS]) for key, item in value.items()})
    return from_cells(padded(items[:ROWS]))[0] if 0 < max(map(len, items)) <= 300 else None


def from_cells(cells: Any) -> tuple[Any, str]:
    """The table in a sheet of cells, and where it starts."""

    def read(skip: int, header: int | None) -> Any:
        frame = cells.iloc[skip if header is None else skip + 1 :].dropna(how="all").infer_objects()
        if header is None or cells.empty:
            return frame
        names = [name or f"Unnamed: {place}" for place, name in enumerate(cells_of(cells.iloc[skip : skip + 1])[0])]
        return frame.set_axis(names, axis=1)

    return read_table(cells_of(cells.iloc[:50, :300]), read)


def structure(value: Any, name: str = "", depth: int = 0, label: str = "") -> Lines:
    """Describe nested values. `label` is the key, on the way here, that says what they are."""
    lead = f"{'  ' * depth}{shown(name)}: " if name else ""
    frame = None
    with contextlib.suppress(ValueError, TypeError):
        frame = as_table(value)
    is_records = not depth and isinstance(value, list) and all(isinstance(item, dict) for item in value)
    if isinstance(value, pd.DataFrame):
        yield lead + "\n".join(table(value))
    elif isinstance(value, np.ndarray):
        yield lead + array(value, label)
    elif frame is not None and (is_records or holds_people(frame)):
        yield (
            lead
            + (f"{len(value)} keys, as a table of " if isinstance(value, dict) else "")
            + "\n".join(table(frame, len(value) if len(frame) == ROWS else None))
        )
    elif isinstance(value, dict):
        yield f"{lead}{len(value)} keys"
        keys = [str(key) for key in itertools.islice(value, SAMPLE)]
        if identifies("" if all(map(is_value, keys)) else "key", keys) or (
            identifies(label, keys) and all(map(is_value, keys))
        ):
            yield f"{'  ' * (depth + 1)}the keys are {WITHHELD}"
            yield from structure(next(iter(value.values())), "the first", depth + 1, label)
            return
        items = list(itertools.islice(value.items(), (20, 8, 4, 0)[min(depth, 3)]))
        private = identifying_columns([(str(key), own_values(str(key), item)) for key, item in items])
        for place, (key, item) in enumerate(items):
            if place in private:
                yield f"{'  ' * (depth + 1)}{shown(key)}: (withheld)"
            else:
                inherited = label if labels_people(label) or not re.search(r"[A-Za-z]", str(key)) else ""
                yield from structure(item, str(key), depth + 1, inherited or str(key))
    elif isinstance(value, list | tuple) and value and all(type(item) in (int, float) for item in value):
        yield lead + array(np.array(value), label)
    elif isinstance(value, list | tuple):
        yield f"{lead}{len(value)} items"
        if identifies(label, [item for item in value[:SAMPLE] if isinstance(item, str)]):
            yield f"{'  ' * (depth + 1)}they are {WITHHELD}"
        elif value and depth < 4:
            yield from structure(value[0], "the first", depth + 1, label)
    elif isinstance(value, str | int | float | None):
        yield lead + ("(withheld)" if value and identifies(label, [value]) else shown(repr(value)))
    else:
        yield lead + type(value).__name__


def start_of(path: Path) -> tuple[str, str]:
    """A file's first text, and its encoding, chosen as `labwright.core.text.decode` does, which is not at hand here."""
    with path.open("rb") as file:
        start = file.read(1_000_000)
    encoding = "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"
    try:
        return codecs.getincrementaldecoder(encoding)().decode(start), encoding
    except UnicodeError:
        return start.decode("cp1252", "replace"), "cp1252"


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text.rstrip("\r\n"), maxsplit=200)[:200]


def raw_lines(lines: list[str], count: int) -> Lines:
    if any(map(is_personal, lines[:count])):
        yield f"The first lines are {WITHHELD}."
    else:
        yield from (f"| {line[:160]}" for line in lines[:count])


def separator_of(lines: list[str]) -> str:
    return max(",;\t|", key=lambda sign: sum(sign in line for line in lines[:50]) * (1 if sign == "," else 1.01))


def read_delimited(path: Path, text: str, encoding: str, separator: str) -> tuple[Any, str]:
    lines = lines_of(text)
    rows = [[cell.strip() for cell in row] for row in itertools.islice(csv.reader(lines, delimiter=separator), 50)]
    width = max(map(len, rows), default=0)

    def read(skip: int, header: int | None) -> Any:
        options = {"sep": separator, "encoding": encoding, "encoding_errors": "replace", "skiprows": skip}
        comment = "#" if text.startswith("#") and "#" not in "".join(rows[skip]) else None
        names = range(width) if header is None else None  # so that a row may be longer than the first
        return pd.read_csv(path, header=header, names=names, comment=comment, nrows=ROWS, **options)

    return read_table(rows, read)


def delimited(path: Path) -> Lines:
    text, encoding = start_of(path)
    if encoding != "utf-8-sig":
        yield f"It is encoded as {encoding}."
    lines = lines_of(text)
    separator = separator_of(lines)
    try:
        frame, place = read_delimited(path, text, encoding, separator)
    except (ValueError, csv.Error):
        yield from other(path, 4)
        raise
    if holds_people(frame):
        yield f"The separator is {separator!r}. {place} The lines are {WITHHELD}."
    else:
        # The lines as they stand show a title above the header, or decimal commas, which a parser takes silently.
        yield from raw_lines(lines, 4)
        yield from () if place.endswith("row 1.") else [place]
    with path.open(encoding=encoding, errors="replace") as file:
        yield from table(frame, sum(1 for _ in file) - 1 if len(frame) == ROWS else None)


def other(path: Path, count: int = 8) -> Lines:
    """The first lines of any file. They may be a table's, whatever the file's ending."""
    text, encoding = start_of(path)
    if "\0" in text[:20_000]:
        yield f"binary, starting {text[:8].encode(encoding.removesuffix('-sig'), 'replace')!r}"
        return
    lines = [line[:5000] for line in lines_of(text)[:50]]
    for pattern in (rf"\s*{re.escape(separator_of(lines))}\s*", r"\s{2,}|\t", r"\s+"):
        rows = [[cell.strip("\"'") for cell in re.split(pattern, line.strip())] for line in lines if line.strip()]
        widths = [len(row) for row in rows]
        is_table = widths and max(widths.count(width) for width in widths) > 0.6 * len(rows)
        if is_table and holds_people(frame := from_cells(padded(rows))[0]):
            yield f"The first lines are {WITHHELD}."
            if frame.shape[1] > 2 and widths.count(frame.shape[1]) > 0.9 * len(rows):
                yield "They hold these columns, read as text:"
                yield from itertools.islice(table(frame), 1, None)
            return
    yield from raw_lines(lines, count)


def columns_of_numbers(path: Path) -> Lines:
    lines = list(other(path))
    yield from lines
    with contextlib.suppress(ValueError):  # it is some other text
        if lines[0].startswith("|"):
            yield from table(pd.DataFrame(np.loadtxt(path, ndmin=2, encoding=start_of(path)[1])))


def excel(path: Path) -> Lines:
    sheets = pd.read_excel(path, sheet_name=None, header=None, engine="calamine")
    yield f"sheets: {short([shown(name) for name in sheets], 400)}"
    for name, cells in itertools.islice(sheets.items(), 6):
        frame, place = from_cells(cells)
        yield from structure(frame, name)
        yield from () if place.startswith("The header is on row 1.") else [place]


def json_file(path: Path) -> Lines:
    with path.open(encoding=start_of(path)[1]) as file:
        if path.suffix.lower() in (".jsonl", ".ndjson"):
            rows = [json.loads(line) for line in itertools.islice(file, ROWS) if line.strip()]
            return table(pd.json_normalize(rows), len(rows) + sum(1 for _ in file))
        return structure(json.load(file))


def parquet(path: Path) -> Lines:
    file = importlib.import_module("pyarrow.parquet").ParquetFile(path)
    return table(next(file.iter_batches(ROWS)).to_pandas(), file.metadata.num_rows)


def attributes(pairs: dict[str, Any]) -> str:
    return "".join(f"; {name}={single(name, value, 40)}" for name, value in itertools.islice(pairs.items(), 5))


def hdf5(path: Path) -> Lines:
    def walk(group: Any) -> Lines:
        for item in itertools.islice(group.values(), 15):
            is_array = hasattr(item, "shape")
            about = array(item, item.name.rpartition("/")[2]) if is_array else f"{len(item)} members"
            yield f"- {shown(item.name)}: {about}{attributes(item.attrs)}"
            yield from () if is_array else itertools.islice(walk(item), 8)

    with importlib.import_module("h5py").File(path) as file:
        yield f"{len(file)} members{attributes(file.attrs)}"
        yield from walk(file)


def netcdf(path: Path) -> Lines:
    with importlib.import_module("netCDF4").Dataset(path) as file:
        for group in (file, *file.groups.values()):
            sizes = ", ".join(f"{name}={len(size)}" for name, size in group.dimensions.items())
            yield f"{group.path} dimensions: {sizes}{attributes(group.__dict__)}"
            for name, item in itertools.islice(group.variables.items(), 25):
                yield f"- {name}[{', '.join(item.dimensions)}]: {array(item, name)}{attributes(item.__dict__)}"


def numpy_file(path: Path) -> Lines:
    try:
        value = np.load(path, mmap_mode="r", allow_pickle=True)
    except ValueError:  # an array of objects cannot be mapped
        value = np.load(path, allow_pickle=True)
    if not isinstance(value, np.ndarray):
        yield f"{len(value)} arrays"
        yield from (f"- {name}: {array(value[name], name)}" for name in list(value)[:25])
    else:
        yield from structure(value if value.shape else value.item(), label=path.stem)


def pickled(path: Path) -> Lines:
    with path.open("rb") as file:
        return structure(pickle.load(file))


def archive(path: Path) -> Lines:
    return kinds(
        zipfile.ZipFile(path).namelist() if zipfile.is_zipfile(path) else tarfile.TarFile.open(path).getnames()
    )


READERS: dict[str, Callable[[Path], Lines]] = {
    suffix: reader
    for suffixes, reader in (
        (".csv .tsv", delimited),
        (".dat .txt", columns_of_numbers),
        (".xlsx .xlsm .xls .ods", excel),
        (".json .jsonl .ndjson .geojson", json_file),
        (".parquet .pq", parquet),
        (".h5 .hdf5 .hdf .h5ad", hdf5),
        (".nc .nc4", netcdf),
        (".npy .npz", numpy_file),
        (".pkl .pickle", pickled),
        (".zip .tar .tgz", archive),
    )
    for suffix in suffixes.split()
}


def group(names: list[str]) -> dict[str, list[str]]:
    """Files whose names differ only in numbers are of one kind. If that leaves too many, the ending alone counts."""
    groups: dict[str, list[str]] = {}
    patterns: tuple[Callable[[str], str], ...] = (
        str,
        lambda name: re.sub(r"\d+(?=.*\.)", "#", name),
        lambda name: f"{Path(name).parent}/*{Path(name).suffix}",
        lambda name: f"*{Path(name).suffix}",
    )
    for pattern in patterns:
        groups = collections.defaultdict(list)
        for name in names:
            groups[pattern(name)].append(name)
        if len(groups) <= FILES:
            break
    return groups


def kinds(names: list[str]) -> Lines:
    yield f"{len(names)} files"
    for pattern, members in itertools.islice(group(names).items(), 2 * FILES):
        yield f"- {pattern}: {len(members)} files, {members[0]} to {members[-1]}" if members[1:] else f"- {members[0]}"


def show(path: Path, room: int) -> None:
    lines = []
    try:
        for line in READERS.get(".tar" if ".tar" in path.suffixes[-2:] else path.suffix.lower(), other)(path):
            lines.append(line)
    except Exception as error:
        lines.append(f"It could not be read: {type(error).__name__}: {shown(error, 200)}")
    text = "\n".join(lines)
    print(text if len(text) <= room else text[:room] + "… (preview this file alone for more)", flush=True)


def main(path: Path) -> None:
    warnings.simplefilter("ignore")
    names = sorted(str(file) for file in path.rglob("*") if file.is_file()) if path.is_dir() else [str(path)]
    chosen = [Path(members[0]) for members in group(names).values()][:FILES]
    if len(chosen) < len(names) or not names:
        print("\n".join(kinds(names)), "One of each kind follows.", sep="\n")
    for file in chosen:
        print(f"\n## {file} ({file.stat().st_size} bytes)", flush=True)
        # A process of its own, so that a file which hangs or crashes its reader costs only its own preview.
        reader = multiprocessing.get_context("fork").Process(target=show, args=(file, CHARACTERS // len(chosen)))
        reader.start()
        reader.join(SECONDS)
        if reader.exitcode != 0:
            reader.kill()
            print(f"Its reader {'crashed' if reader.exitcode else f'took more than {SECONDS} s'}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
