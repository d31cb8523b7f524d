"""`labwright pack` and `relink`: copy a run's large data into its folder, or say where they are now."""

import hashlib
import os
import shutil
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

from labwright.core.disk import move, sync
from labwright.core.errors import BadInput, DiskFull
from labwright.core.file_stamp import Stamp, stamp_of
from labwright.core.files import hash_file
from labwright.core.large_data import LargeData, inputs_of_all_versions, remedy_for
from labwright.core.run_folder import RunFolder
from labwright.pipeline.intake.inputs import Inputs
from labwright.sandbox.inputs import link_or_copy

PathLike = str | os.PathLike[str]


def pack(run: PathLike) -> str:
    """Copy the large data that a run reads elsewhere into its folder, for every version, and say what was done.

    The folder then needs no other data file, and verifies as before. The originals are left alone. It works on any run
    that is not working, and goes on where it was if it is interrupted. An `--environment` is not copied.
    """
    folder = RunFolder.open(Path(run))
    with folder.hold():
        versions = _large_data(folder.root)
        LargeData(folder.inputs / "data").require(folder.root)
        lost = [
            f"{large.folder.parent.relative_to(folder.root)}/{fault}"
            for large in versions
            for fault in _drop_lost(large)
        ]
        sizes = {file.sha256: file.size for large in versions for file in large.files.values()}
        if (size := sum(sizes.values())) > (free := shutil.disk_usage(folder.root).free):
            raise DiskFull(
                f"The data take {size / 1e9:,.1f} GB, and the disk of {folder.root} has {free / 1e9:,.1f} free.",
                "Free some space, or move the run folder to a larger disk.",
            )
        copies: dict[str, Path] = {}
        for large in versions:
            for name, source in large.places.items():
                sha256, target = large.files[name].sha256, large.folder / name
                _copy_in(source, copies.get(sha256), target, sha256, folder.root)
                copies[sha256] = target
            LargeData(large.folder).save()
    copied = f"Copied {len(sizes):,} file(s) of {size / 1e6:,.0f} MB in. " if sizes else ""
    if lost:
        return f"{copied}The latest version has all its data. Earlier ones lack {len(lost):,} file(s): {lost[0]}"
    return f"{copied}{folder.root} holds all its data."


def relink(run: PathLike, data: PathLike | Iterable[PathLike]) -> str:
    """Tell a run where its large data are on this machine, and say what was found.

    `data` are files or folders. A file is recognised by its content, whatever its name is now. It is not copied.
    """
    folder = RunFolder.open(Path(run))
    by_size: dict[int, list[Path]] = defaultdict(list)
    by_name: dict[tuple[int, str], list[Path]] = defaultdict(list)
    for path in [data] if isinstance(data, str | os.PathLike) else data:
        given = Inputs()
        given.add("data", [Path(path)])
        for candidate in given.files.values():
            by_size[size := candidate.stat().st_size].append(real := candidate.resolve())
            by_name[size, candidate.name].append(real)
    measure, found, lacking = cache(_stamp_and_hash), 0, []
    with folder.hold():
        for large in _large_data(folder.root):
            for name in large.faults():
                file = large.files[name]
                alike = chain(by_name[file.size, Path(name).name], by_size[file.size])
                if place := next((path for path in alike if measure(path)[1] == file.sha256), None):
                    large.add(name, place, file.sha256, measure(place)[0])
                    found += 1
                else:
                    lacking.append(large.folder.relative_to(folder.root) / name)
            large.save()
    if lacking:
        raise BadInput(
            f"Found {found:,} file(s), and still lacks {len(lacking):,}. None of those given has the content of "
            f"{lacking[0].as_posix()}.",
            "Give the data as the run first had them. To use other data, update the run or start a new one.",
        )
    return f"Found {found:,} file(s). The run has all its data." if found else "The run has all its data already."


def _large_data(root: Path) -> list[LargeData]:
    for inputs in (found := inputs_of_all_versions(root)):
        _require_no_link(inputs)
    return [LargeData(inputs / "data") for inputs in found if inputs.is_dir()]


def _drop_lost(large: LargeData) -> list[str]:
    """Leave out the files that cannot be had, and return a sentence for each."""
    faults = large.faults()
    large.files = {name: file for name, file in large.files.items() if name not in faults}
    return list(faults.values())


def _require_no_link(path: Path) -> None:
    if path.resolve() != path:
        raise BadInput(f"{path} leads through a link, so nothing is written there.")


def _stamp_and_hash(path: Path) -> tuple[Stamp, str]:
    try:
        return stamp_of(path), hash_file(path)
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}.") from error


def _copy_in(source: Path, earlier: Path | None, target: Path, sha256: str, root: Path) -> None:
    """Copy a file whole or not at all, and check its hash on the way. An `earlier` copy of it is shared."""
    partial = root / ".scratch" / "pack.partial"
    for path in (partial, target):
        _require_no_link(path)
    partial.parent.mkdir(exist_ok=True)
    partial.unlink(missing_ok=True)
    try:
        if earlier:
            link_or_copy(earlier, partial)
        else:
            digest = hashlib.sha256()
            with source.open("rb") as original, partial.open("xb") as copy:
                while piece := original.read(2**20):
                    digest.update(piece)
                    copy.write(piece)
            if digest.hexdigest() != sha256:
                raise BadInput(f"{source} was changed.", remedy_for(root))
            partial.chmod(0o755 if source.stat().st_mode & 0o100 else 0o644)
        sync(partial)
        move(partial, target)
    finally:
        partial.unlink(missing_ok=True)
