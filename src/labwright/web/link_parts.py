"""The parts of a run that a shared link can give, and the files of each. A file that none names is in `record` alone.

In a pattern, `*` is any name and `**` any depth of folders. `{paper}` is the folder of each version that the link
gives, and `{trial}` and `{code}` are those that the numbers of these versions rest on.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

Extra = Literal["versions", "reviews", "code", "data", "record"]
Part = Literal["paper"] | Extra

# A folder of code can hold data too.
_SOURCE = "|".join(
    [f"*.{suffix}" for suffix in ("py", "r", "R", "jl", "m", "sh", "c", "h", "cpp", "hpp", "cu", "rs", "f90", "stan")]
    + ["plan.yaml", "requirements.lock", "matplotlibrc", "Makefile"]
)
ALL_VALUES = ("{paper}/results_table.csv", "trials/{trial}/results.json")
"""All that the trials measured, printed or not. It may be people's values, unless the study was given no data."""


@dataclass(frozen=True)
class LinkPart:
    label: str
    about: str
    files: tuple[str, ...] = ()


PARTS: dict[Part, LinkPart] = {
    "paper": LinkPart(
        "The paper and its evidence",
        "Your question, and the latest paper as printed, with any authors' e-mail addresses. Behind each number, "
        "its measured values and, unless you uploaded code, the code; behind each citation, the quoted passage.",
        (
            "{paper}/paper.pdf|paper.html|paper.tex|paper_final.md|report.md|references.bib",
            "{paper}/provenance.json|verification_report.json",
            "{paper}/charts/*",
            "{paper}/venues/*/paper.pdf|paper.docx|source.zip",
            f"{{paper}}/code/**/{_SOURCE}",
            f"code/{{code}}/**/{_SOURCE}",
            "trials/{trial}/trial.json",
        ),
    ),
    "versions": LinkPart(
        "Earlier versions",
        "Each earlier paper with its evidence, and what changed between them.",
        ("{paper}/difference.html",),  # changes.md lists numbers that no paper prints
    ),
    "reviews": LinkPart(
        "Reviews and responses",
        "The referees' reports, your feedback, and the answers to them.",
        ("{paper}/reviews.md|response.md|response.json", "versions/*/feedback/**/*"),
    ),
    "code": LinkPart("Your code", "If you uploaded code: the programs that the study ran, but no data among them."),
    "data": LinkPart(
        "Data",
        "The data, papers and code that you gave, with their real values even in a blinded study, and all that "
        "the paper's trials measured, wrote and printed.",
        (
            *ALL_VALUES,
            "inputs|datasets/**/*",
            "{paper}/facts.json|analysis_summary.json|results_table.json",
            "{paper}/code/**/*",
            "code/{code}/**/*",
            "trials/{trial}/log.txt",
            "trials/{trial}/outputs/**/*",
        ),
    ),
    "record": LinkPart(
        "Everything",
        "All of the above, with the progress, every prompt and reply, your questions, notes from your other runs, "
        "replaced data, the spend, and the names of this server's folders. A reader needs it to verify the run.",
    ),
}
EVERYTHING = frozenset(PARTS)


def parts_given(chosen: Iterable[str]) -> frozenset[Part]:
    """Return what a link gives with these choices. The record quotes all the rest, so it cannot be given alone."""
    wanted = {"paper", *chosen}
    wanted |= {"code"} if "data" in wanted else set()
    return EVERYTHING if "record" in wanted else frozenset(part for part in PARTS if part in wanted)
