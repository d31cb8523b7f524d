"""What a job's process does to an uploaded table or manuscript. Each action starts afresh, so it can be done again."""

import asyncio
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from labwright import api
from labwright.core.errors import BadInput, LabwrightError
from labwright.core.files import write_json, write_text
from labwright.core.settings import Settings
from labwright.core.spreadsheet import as_csv
from labwright.core.text import list_names, read_for_showing
from labwright.evidence.claims.records import Finding
from labwright.evidence.facts import Table
from labwright.evidence.results_table import ResultsTable, names, read_results
from labwright.evidence.results_table.outline import TableOutline, likely_outcomes, outline_table
from labwright.evidence.table_analysis import analyse_table
from labwright.sandbox import remove_tree
from labwright.web.analyses.results import OUT, RESULT, Answer, Choices, Result, ShownFigure, ShownTable, unit_in_words
from labwright.web.field_names import with_field_names

_MOST_ROWS, _MOST_TIMES = 100, 20
_MANUSCRIPTS = (".tex", ".qmd", ".rmd", ".docx", ".md", ".ipynb", ".pdf")
"""In the order in which an archive is searched."""
_LISTS = {"--by": "by", "--metric": "metrics"}


async def analyze(folder: Path, ceiling_usd: None, choices: dict[str, Any]) -> None:
    with _recording(folder, choices) as result:
        await asyncio.to_thread(_analyse, folder, result)


async def check(folder: Path, ceiling_usd: None, choices: dict[str, Any], settings: dict[str, Any]) -> None:
    from labwright.manuscripts.marking import mark_manuscript

    with _recording(folder, choices) as result:
        paper, given = _paper(folder / "manuscript"), sorted(folder.glob("references/*"))
        table = _read_table(folder, result, summaries=True) if (folder / "table").exists() else None
        task = api.PaperCheck(paper, given, table, (), folder / "manuscript", uploaded=True)
        report = await task.run(Settings(**settings), None)
        for item in (*report["findings"], *report["unchecked"]):
            item["message"] = item["message"].replace(". Copy it in, or name a wider folder with --project", "")
        found = (list(map(Finding.model_validate, report[kind])) for kind in ("findings", "unchecked"))
        result.manuscript = _without_paths(mark_manuscript(task.manuscript, *found).model_dump(), folder)
        result.report, result.notes = _without_paths(report, folder), list(map(with_field_names, task.notes))
        result.problem = report.get("error", "")
        result.checked = report["claims"] + report.get("references", 0)
        result.checked -= task.references.unconfirmed if task.references else 0
        write_json(folder / OUT / "findings.json", result.report)


@contextmanager
def _recording(folder: Path, choices: dict[str, Any]) -> Iterator[Result]:
    """Give an empty result to fill, and store it. If the block fails, the result says why."""
    (folder / RESULT).unlink(missing_ok=True)
    remove_tree(folder / OUT)
    result = Result(choices=Choices(**choices))
    try:
        yield result
    except LabwrightError as error:
        ways = error.facts.get("choices", "").splitlines()
        result.answers = [_answer(result.choices, shlex.split(way)) for way in ways]
        result.problem = with_field_names(error.cause if ways else str(error))
    result.problem, result.notes = _without_paths([result.problem, result.notes], folder)
    write_json(folder / RESULT, result)


def _without_paths(value: Any, folder: Path) -> Any:
    """Name each uploaded file as its user knows it, in a text or in all the texts of lists and dictionaries."""
    if isinstance(value, dict):
        return {key: _without_paths(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_paths(item, folder) for item in value]
    if not isinstance(value, str):
        return value
    for above in (folder / "table", folder / "manuscript", folder / "references", folder, *folder.parents[:-2]):
        value = value.replace(f"{above}/", "")
    return value


def _read_table(folder: Path, result: Result, *, summaries: bool = False) -> ResultsTable:
    """Read the uploaded table, and add to the result its outline and what was guessed."""
    path, chosen = next(folder.glob("table/*")), result.choices
    outline = outline_table(path, chosen.condition, chosen.baseline, chosen.sheet)
    result.outline, chosen.condition, chosen.baseline = outline.model_dump(), outline.condition, outline.baseline
    if chosen.baseline is None and not summaries:
        raise BadInput(f"{path} does not show which groups to compare.", "Choose the groups and the baseline.")
    not_for_a_check = {"covariates", "event"} if summaries else set()
    named = chosen.model_dump(exclude={"correction", "average_times", *not_for_a_check})
    table = read_results(path, **named, summaries=summaries)
    if not (summaries or chosen.average_times) and (at_each_time := _read_at_each_time(path, named, outline, table)):
        chosen.by, table = at_each_time
        named["by"] = chosen.by
    layout = table.layout
    result.has_metrics = not (layout.wide or layout.counts or layout.replicates)
    if result.has_metrics and not summaries:
        if not chosen.metrics and (outcomes := likely_outcomes(layout.metrics)) != layout.metrics:
            named["metrics"] = outcomes
            table = read_results(path, **named)
            others = list_names([name for name in layout.metrics if name not in outcomes])
            table.notes.append(f"These seem to describe who was studied, so they are not compared: {others}.")
        spelt = {column.name for column in outline.columns}
        # A `status` column is known by another name once it has been read.
        chosen.metrics = [name if name in spelt else name.partition(" (")[0] for name in table.metrics]
    return table


def _read_at_each_time(
    path: Path, named: dict[str, Any], outline: TableOutline, table: ResultsTable
) -> tuple[list[str], ResultsTable] | None:
    """If each individual was averaged over a column of times, read the table with those apart. Returns its `by` too."""
    layout = table.layout
    taken = {layout.condition, *layout.by, *layout.unit, *layout.metrics, *named["covariates"]}
    for column in outline.columns if layout.unit and not layout.event else []:
        is_a_time = column.name in names.OCCASION or column.name in names.TIME
        if is_a_time and column.name not in taken and 1 < len(column.groups) <= _MOST_TIMES:
            with suppress(BadInput):
                by = [*layout.by, column.name]
                apart = read_results(path, **dict[str, Any](named, by=by))
                if len(apart.frame) > len(table.frame):
                    return by, apart
    return None


def _analyse(folder: Path, result: Result) -> None:
    table, out = _read_table(folder, result), folder / OUT
    analysed = analyse_table(table, result.choices.baseline or "", result.choices.correction)
    analysed.summary.notes = list(map(with_field_names, analysed.summary.notes))
    analysis = analysed.present(f"Analysis of {next(folder.glob('table/*')).name}", out)
    for name, each in analysis.evidence.tables.items():
        (result.comparisons if name.endswith(".comparisons") else result.tables).append(_save_table(each, out))
    result.figures = [ShownFigure(caption=each.caption, file=each.path) for each in analysis.evidence.figures.values()]
    cautions = len(table.layout.cautions)
    result.cautions, result.notes = analysis.notes[:cautions], analysis.notes[cautions:]
    Path(shutil.make_archive(str(folder / "analysis"), "zip", out)).replace(out / "analysis.zip")


def _save_table(table: Table, out: Path) -> ShownTable:
    # Without the mark, Excel takes the file for one of another encoding.
    write_text(out / (file := f"tables/{table.name}.csv"), "\ufeff" + as_csv([table.header, *table.rows]))
    rows = table.rows[:_MOST_ROWS]
    more = len(table.rows) - len(rows)
    return ShownTable(caption=table.caption, header=table.header, rows=rows, more_rows=more, file=file)


def _answer(chosen: Choices, words: list[str]) -> Answer:
    """Turn the flags that would settle a doubt about a table into choices, with a label in plain words."""
    given: dict[str, Any] = {"by": list(chosen.by), "metrics": []}
    for flag, value in zip(words[::2], words[1::2], strict=True):
        if flag in _LISTS:
            given[_LISTS[flag]].append(value)
        else:
            given[flag.removeprefix("--")] = value
    taken = [*given["by"], given.get("unit"), given.get("condition")]
    given["metrics"] = given["metrics"] or [name for name in chosen.metrics if name not in taken]
    return Answer(label=_label(given), choices=chosen.model_copy(update=given))


def _label(given: dict[str, Any]) -> str:
    if "sheet" in given:
        return f"Read the sheet “{given['sheet']}”"
    if "event" in given:
        column, _, value = given["event"].rpartition("=")
        return f"“{given['metrics'][0]}” is the time, and it ended in the event where “{column}” is {value}"
    if "condition" in given:
        return f"The groups are in “{given['condition']}”"
    if "unit" not in given:
        return f"Compare the groups separately for each “{'” and “'.join(given['by'])}”"
    return unit_in_words(given["unit"])


def _paper(folder: Path) -> Path:
    """Find the manuscript among the uploaded files: the only one, or the main file of an unpacked project."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    if len(files) == 1:
        return files[0]
    for suffix in _MANUSCRIPTS:
        found = [file for file in files if file.suffix.lower() == suffix and file.stem.lower() != "readme"]
        if suffix == ".tex":
            found = [file for file in found if _is_a_main_file(file)]
        found = [file for file in found if file.stem.lower() in ("main", "paper", "manuscript", "index")] or found
        if found[1:]:
            raise BadInput(
                f"The archive holds several manuscripts: {list_names(list(map(str, found)), 5)}.",
                f"Name the one to check main{suffix}, and upload the archive again.",
            )
        if found:
            return found[0]
    raise BadInput("The archive holds no manuscript.", "Give Word, PDF, LaTeX, Markdown, Quarto or a notebook.")


def _is_a_main_file(file: Path) -> bool:
    pattern = r"(?m)^\s*\\documentclass(?!.*\{(standalone|subfiles)\})"
    return file.stat().st_size < 10**7 and bool(re.search(pattern, read_for_showing(file)))
