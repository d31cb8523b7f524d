"""A plain report of an analysis, written with no model."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from labwright.core.files import write_bytes, write_text
from labwright.core.isolation import Unreadable
from labwright.core.markdown import escape_line
from labwright.core.media import shrink_picture
from labwright.evidence.facts import Figure, Table
from labwright.evidence.summary import Analysis, HypothesisOutcome

_MOST_REPEATED_LINES = 60


def _verdict(name: str, outcome: HypothesisOutcome) -> str:
    mark = " (exploratory)" if outcome.exploratory else ""
    name, statement, reason = map(escape_line, (name, outcome.statement, outcome.reason))
    return f"**{name}: {outcome.verdict}**{mark}. {statement}\n\n{reason}"


def _table(table: Table) -> str:
    """Write a table as Markdown, under its caption."""
    header, *rows = (f"| {' | '.join(map(escape_line, row))} |" for row in [table.header, *table.rows])
    return "\n".join([escape_line(table.caption), "", header, "|" + "---|" * len(table.header), *rows])


def _tables(tables: Iterable[Table]) -> Iterator[str]:
    """Write the tables. Of one that many trials report, such as a learning curve, only the first lines are printed."""
    kinds: dict[tuple[str, ...], list[Table]] = {}
    for table in tables:
        words = table.name.split(".")  # a trial's own is EXPERIMENT.CONDITION.CELL.SEED.NAME
        kinds.setdefault((words[0], words[-1]) if len(table.trials) == 1 else (table.name,), []).append(table)
    for kind in kinds.values():
        if len({trial for table in kind for trial in table.trials}) == 1 or len(kind) == 1:
            yield from map(_table, kind)
            continue
        first, room = kind[0], _MOST_REPEATED_LINES
        shown = kind[: max(1, room // (5 + max(len(table.rows) for table in kind)))]
        yield from (_table(table.model_copy(update={"rows": table.rows[:room]})) for table in shown)
        if len(shown) < len(kind):
            part = f"the first {room} rows of 1" if len(first.rows) > room else len(shown)
            yield f"Shown: {part} of {len(kind):,} such tables. All are in the run's `trials/*/outputs/`."


def _figure(figure: Figure, root: Path, out: Path) -> str:
    source = root / figure.path
    suffix = source.suffix.lower()
    copy = out / "charts" / f"{figure.name}{'.jpg' if suffix in ('.jpg', '.jpeg') else '.png'}"
    if suffix not in (".png", ".jpg", ".jpeg"):
        try:
            write_bytes(copy, shrink_picture(source, None))
        except Unreadable as error:
            return escape_line(f"{figure.caption} ({figure.path} cannot be shown here: {error}.)")
    elif source.resolve() != copy.resolve():
        write_bytes(copy, source.read_bytes())
    return f"![{escape_line(figure.name)}](charts/{copy.name})\n\n{escape_line(figure.caption)}"


def write_report(
    analysis: Analysis, title: str, root: Path, out: Path, counted: str = "Trials", cautions: int = 0
) -> None:
    """Write out/report.md, and copy its figures into out/charts/. `counted` names what the summary counts.

    The first `cautions` of the notes stand above the results.
    """
    counts = ", ".join(f"{count} {status}" for status, count in analysis.summary.trials.items())
    if counted != "Trials" and len(analysis.summary.trials) == 1:
        counts = counts.removesuffix(" ok")
    sections = {
        "Verdicts": [_verdict(name, item) for name, item in analysis.summary.hypotheses.items()],
        "Tables": list(_tables(analysis.evidence.tables.values())),
        "Figures": [_figure(figure, root, out) for figure in analysis.evidence.figures.values()],
        "Notes": [escape_line(note) for note in analysis.notes[cautions:]],
    }
    blocks = [f"# {escape_line(title)}", f"{counted}: {escape_line(counts) or 'none'}."]
    blocks += [f"**{escape_line(note)}**" for note in analysis.notes[:cautions]]
    for heading, content in sections.items():
        if content:
            blocks += [f"## {heading}", *content]
    write_text(out / "report.md", "\n\n".join(blocks) + "\n")
