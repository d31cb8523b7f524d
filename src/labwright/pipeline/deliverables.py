"""Fills deliverables/, and first sets aside what would be lost: venue exports, and files that the user changed."""

import filecmp
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labwright.core.disk import move, reporting_full_disk, sync_tree
from labwright.core.errors import BadInput, DiskFull
from labwright.core.files import write_bytes, write_text
from labwright.core.manifest import KEPT_FOR_THE_USER
from labwright.core.stages import Stage
from labwright.experiments.frozen_code import PLAN_FILE, Frozen, code_files, code_folder, copy_files, read_pins
from labwright.sandbox import collect, remove_tree

PDF = "paper.pdf"
VERDICT_FILE = "requirements_verdict.json"
RESULT_FILES = ("results_table.csv", "results_table.json", "analysis_summary.json", "facts.json")


def deliver_results(analysis: Path, out: Path) -> None:
    """Copy the analysis's result files into `out`."""
    for name in RESULT_FILES:
        write_bytes(out / name, (analysis / name).read_bytes())


def deliver_code(root: Path, frozen: Frozen, out: Path) -> None:
    """Write the frozen code, its plan and its pins as out/code/, a folder that `labwright experiment` runs."""
    with replacing(out / "code", root) as new:
        copy_files(code_files(code_folder(root, frozen.source)), new)
    write_text(out / "code" / PLAN_FILE, frozen.plan.to_yaml())
    write_text(out / "code" / "requirements.lock", read_pins(root, frozen.environment))


def deliver(built: Path, deliverables: Path, *, report: Path | None = None, passed: bool = True) -> str:
    """Replace deliverables/ by a copy of `built` and the `report`. Returns a notice of any files set aside.

    Until it has `passed` the last check, a paper comes without its PDF, and never takes the place of one that has.
    """
    if not passed and (deliverables / PDF).exists():
        return ""
    kept = keep_files_without_a_copy(deliverables.parent)
    with replacing(deliverables, deliverables.parent) as new:
        collect(built, new)
        if report:
            collect(report, new / report.name)
        if not passed:
            (new / PDF).unlink(missing_ok=True)
    return kept


@contextmanager
def replacing(folder: Path, root: Path) -> Iterator[Path]:
    """Yield a new folder, which takes the place of `folder`, in the run at `root`, once it is whole and on the disk."""
    scratch = root / ".scratch" / os.urandom(8).hex()
    try:
        with reporting_full_disk(folder):
            (scratch / "new").mkdir(parents=True)
            yield scratch / "new"
            sync_tree(scratch / "new")
            if os.path.lexists(folder):
                folder.rename(scratch / "old")
            move(scratch / "new", folder)
    except DiskFull as error:
        raise DiskFull(error.cause.replace(str(scratch / "new"), str(folder)), error.remedy) from error
    finally:
        with suppress(OSError):
            remove_tree(scratch)
            scratch.parent.rmdir()


def keep_files_without_a_copy(root: Path) -> str:
    """Set aside the files of deliverables/ that no stage and no earlier version holds, and say where."""
    deliverables = root / "deliverables"
    places = [
        *root.glob("stage-*/deliverables"),
        *root.glob("versions/*/deliverables"),
        *root.glob(f"stage-{Stage.citation_verify:02}*"),
    ]

    def has_a_copy(name: Path) -> bool:
        copies = filter(Path.is_file, (place / name for place in places))
        return any(filecmp.cmp(deliverables / name, copy, shallow=False) for copy in copies)

    files = (path.relative_to(deliverables) for path in deliverables.rglob("*") if path.is_file())
    return keep_files(root, (name for name in files if name.name != ".DS_Store" and not has_a_copy(name)))


def keep_files(root: Path, names: Iterable[Path]) -> str:
    """Copy these files of deliverables/ to a new folder. Returns a sentence that says where, if there are any."""
    names = [name for name in names if not (root / "deliverables" / name).is_symlink()]
    if not names or (root / "deliverables").is_symlink():
        return ""
    if (root / KEPT_FOR_THE_USER).resolve() != root.resolve() / KEPT_FOR_THE_USER:
        raise BadInput(f"{root / KEPT_FOR_THE_USER} leads through a link, so nothing is written there.")
    taken = [int(path.name) for path in (root / KEPT_FOR_THE_USER).glob("*") if path.name.isdecimal()]
    place = root / KEPT_FOR_THE_USER / str(max(taken, default=0) + 1)
    with reporting_full_disk(place):
        for name in names:
            collect(root / "deliverables" / name, place / name)
        sync_tree(place)
    return f"{len(names)} exported, added or changed file(s) of deliverables/ are kept in {place.relative_to(root)}/."
