"""Fills deliverables/."""

import shutil
from pathlib import Path

from labwright.core.files import write_text
from labwright.lab.frozen import PLAN_FILE, Frozen, code_files, code_folder, copy_files
from labwright.lab.runner import read_pins

PDF = "paper.pdf"
VERDICT_FILE = "requirements_verdict.json"
RESULT_FILES = ("results_table.csv", "results_table.json", "analysis_summary.json", "facts.json")


def deliver_results(analysis: Path, out: Path) -> None:
    copy_files({name: analysis / name for name in RESULT_FILES}, out)


def deliver_code(root: Path, frozen: Frozen, out: Path) -> None:
    """The code as a folder that `labwright experiment` runs."""
    copy_files(code_files(code_folder(root, frozen.source)), out / "code")
    write_text(out / "code" / PLAN_FILE, frozen.plan.to_yaml())
    write_text(out / "code" / "requirements.lock", read_pins(root, frozen.environment))


def deliver(built: Path, deliverables: Path) -> None:
    """Everything but the PDF, which waits for the last check."""
    shutil.rmtree(deliverables, ignore_errors=True)
    shutil.copytree(built, deliverables, ignore=shutil.ignore_patterns(PDF))
