"""Compiles LaTeX with latexmk in the sandbox. Repairs touch only the preamble, so none can alter a number."""

import os
import re
import shutil
import subprocess
import tempfile
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from labwright.core.errors import RunFailed
from labwright.core.files import read_text, write_bytes, write_text
from labwright.paper.render.latex import END_OF_TEXT, XELATEX
from labwright.sandbox import JobLimits, Sandbox, SandboxJob, collect

MAX_REPAIRS = 4
_LIMITS = JobLimits(seconds=300, memory_mb=2000)
_TREES = "$TEXMFROOT\n$TEXMFSYSVAR\n$TEXMFSYSCONFIG\n$TEXMFLOCAL\n$SELFAUTOLOC"
# These change only how a page looks.
_COSMETIC = ("lmodern", "times", "microtype", "caption", "geometry")
_INSTALL = (
    "On Debian: apt install latexmk texlive-latex-recommended texlive-fonts-recommended texlive-publishers lmodern."
)


@dataclass(frozen=True)
class Compiled:
    tex: str
    """After the repairs."""
    pdf: bytes
    pages: int | None
    """Of the main text."""
    repairs: list[str]


def in_tex_live(name: str) -> bool:
    return bool(_kpsewhich(name))


async def compile_tex(tex: str, files: Mapping[str, bytes], sandbox: Sandbox) -> Compiled:
    if (latexmk := shutil.which("latexmk")) is None:
        raise RunFailed("latexmk is not installed, so the LaTeX was not compiled.", _INSTALL)
    repairs: list[str] = []
    with sandbox.temporary_folder() as place:
        while True:
            made = await _latexmk(Path(latexmk), tex, files, place / str(len(repairs)), sandbox)
            log = read_text(made / "paper.log")
            if not (fault := _fault(log, made)):
                label = re.search(rf"{{{END_OF_TEXT}}}{{{{.*?}}{{(\d+)}}", read_text(made / "paper.aux"))
                return Compiled(tex, (made / "paper.pdf").read_bytes(), int(label[1]) if label else None, repairs)
            head, begin, document = tex.partition(r"\begin{document}")
            repaired, repair = _repair(head, fault)
            if repaired == head or len(repairs) == MAX_REPAIRS:
                remedy = _INSTALL if "not found" in fault else ""
                raise RunFailed(f"LaTeX could not compile the paper: {fault}", remedy)
            tex = repaired + begin + document
            repairs.append(repair)


async def _latexmk(latexmk: Path, tex: str, files: Mapping[str, bytes], place: Path, sandbox: Sandbox) -> Path:
    work, made = place / "work", place / "made"
    for name, content in files.items():
        write_bytes(work / name, content)
    write_text(work / "paper.tex", tex)
    trees = [*_kpsewhich(f"-expand-var={_TREES}").splitlines(), "/etc/texmf", "/etc/perl", "/etc/papersize"]
    engine = "-xelatex" if tex.startswith(XELATEX) else "-pdf"
    job = SandboxJob(
        command=f"latexmk -norc {engine} -no-shell-escape -interaction=nonstopmode -halt-on-error paper.tex",
        folder=work,
        log=made / "printed.txt",
        limits=_LIMITS,
        readable=[latexmk.parent, *(Path(tree) for tree in trees if tree != "/" and Path(tree).is_dir())],
        variables={"PATH": os.pathsep.join([str(latexmk.parent), "/usr/bin", "/bin"]), "max_print_line": "1000"},
    )
    outcome = await sandbox.run(job)
    for name in ("paper.log", "paper.aux", *(["paper.pdf"] if outcome.status == "ok" else [])):
        collect(work / name, made / name)
    if outcome.status in ("timeout", "memory") or not (made / "paper.log").is_file():
        said = " ".join(read_text(job.log).split())[-300:]
        raise RunFailed(f"LaTeX could not compile the paper. {outcome.reason} It said: {said}")
    return made


def _fault(log: str, made: Path) -> str:
    """The first fault in LaTeX's log, or nothing. A dropped character or an undefined reference counts as one."""
    patterns = (
        r"^!.*(?:\n.*){0,2}",
        r"^Missing character: (?!.*nullfont).*",
        r"Warning: (?:Reference|Citation) .* undefined.*",
        r"Warning: Float too large for page by \d{2,}.*",
    )
    for pattern in patterns:
        if found := re.search(pattern, log, re.MULTILINE):
            return " ".join(found[0].split()).removeprefix("! ")
    return "" if (made / "paper.pdf").is_file() else "It wrote no PDF."


def _repair(preamble: str, fault: str) -> tuple[str, str]:
    """Change the preamble to fix a known fault, and say what was done. An unknown fault leaves it as it is."""
    if (found := re.search(r"File `(\w+)\.sty' not found", fault)) and found[1] in _COSMETIC:
        without = re.sub(rf"\\usepackage(\[[^]]*\])?{{{found[1]}}}\n?|,{found[1]}(?=}})", "", preamble)
        return without, f"The package {found[1]} is not installed, and was left out."
    if (found := re.search(r"Unicode character (.) \(U\+(\w+)\)", fault)) and found[1].isalpha():
        letters = unicodedata.normalize("NFKD", found[1]).encode("ascii", "ignore").decode()
        stand_in = r"\ensuremath{\hbar}" if found[1] == "ħ" else letters or f"[U+{found[2]}]"
        added = f"\\DeclareUnicodeCharacter{{{found[2]}}}{{{stand_in}}}\n"
        return preamble + added, f"The font lacks the letter {found[1]}, which is printed as {stand_in}."
    if "Too many unprocessed floats" in fault:
        return preamble + "\\extrafloats{200}\n", "LaTeX was given room for more figures and tables."
    return preamble, ""


def _kpsewhich(argument: str) -> str:
    if (program := shutil.which("kpsewhich")) is None:
        return ""
    # From an empty folder, since it would find a file in the working one, which the sandbox does not show.
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ.get("PATH", ""), "HOME": folder}
        done = subprocess.run([program, argument], cwd=folder, env=environment, capture_output=True, check=False)
    return os.fsdecode(done.stdout).strip()
